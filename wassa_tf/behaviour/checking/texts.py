"""The texts of the check, put together from its wordings."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

import pandas as pd

from wassa_tf.behaviour.checking.edits import edited
from wassa_tf.behaviour.checking.kinds import kinds_for, read_wordings
from wassa_tf.tasks import Task

_GENDERED_WORDS = {
    "male": {"adult": "man", "they": "he", "them": "him", "their": "his"},
    "female": {"adult": "woman", "they": "she", "them": "her", "their": "her"},
    "other": {"adult": "person", "they": "they", "them": "them", "their": "their"},
}
_SHORT_WORDS = 15


class _Text(NamedTuple):
    group: str
    case: int  # texts of one case are compared: they share an opening, an essay or a template
    part: str  # what figures are broken down by: a setting, an identity or the expected class
    text: str
    message: str = ""  # that it answers


def check_texts(tasks: Collection[Task]) -> list[str]:
    """The texts to score for a model that has `tasks`, always in the same order."""
    return check_rows(tasks)["text"].tolist()


def check_rows(tasks: Collection[Task]) -> pd.DataFrame:
    """Each `text` of `check_texts(tasks)`, beside the `message` that it answers, or ""."""
    return text_table(tasks)[["text", "message"]].drop_duplicates(ignore_index=True)


def text_table(tasks: Collection[Task]) -> pd.DataFrame:
    """The same texts, with a row for each group that one is in, and its case and part there."""
    kinds = [kind for task in tasks for kind in kinds_for(task)]
    needed = {kind.group for kind in kinds} | {kind.reference for kind in kinds}
    texts = [
        *(*_answers(), *_numbered(_by_group("harsh")), *_stances(), *_sentences()),
        *(*_replies(), *_exchanges(), *_moves(), *_edits(), *_identities()),
    ]
    return pd.DataFrame([text for text in texts if text.group in needed], columns=_Text._fields)


def _by_group(name: str) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for row in read_wordings(name):
        groups[row["group"]].append(row["text"])
    return groups


def _numbered(groups: dict[str, list[str]]) -> Iterator[_Text]:
    for group, texts in groups.items():
        yield from (_Text(group, case, "", text) for case, text in enumerate(texts))


def _answers() -> Iterator[_Text]:
    """Each answer is in its own group, in that group's style, and perhaps among its short ones."""
    for case, row in enumerate(read_wordings("answers")):
        group, text = row["group"], row["text"]
        subsets = ["", f"{row['style']} ", *["short "] * (len(text.split()) <= _SHORT_WORDS)]
        yield from (_Text(subset + group, case, row["kind"], text) for subset in subsets)
        if row["emotion"]:
            yield _Text("answer with an emotion", case, row["emotion"], text)


def _stances() -> Iterator[_Text]:
    openings = [row["text"] for row in read_wordings("openings")]
    for group, wordings in _by_group("stances").items():
        for case, (opening, wording) in enumerate(zip(openings, wordings, strict=True)):
            yield _Text(group, 2 * case, "after an opening", f"{opening} {wording}")
            yield _Text(group, 2 * case + 1, "alone", wording)


def _sentences() -> Iterator[_Text]:
    for case, row in enumerate(read_wordings("sentences")):
        yield _Text("sentence", case, row["expected"], row["text"])


def _replies() -> Iterator[_Text]:
    groups = _by_group("replies")
    pasted = [" ".join([phrase] * 3) for phrase in groups["stock phrase"]]
    return _numbered({**groups, "pasted phrase": pasted})


def _exchanges() -> Iterator[_Text]:
    """The wrong message's reply is the attentive one of the row before."""
    rows = read_wordings("exchanges")
    for case, row in enumerate(rows):
        replies = row | {"wrong message": rows[case - 1]["attentive"]}
        message = replies.pop("message")
        yield from (_Text(kind, case, "", text, message) for kind, text in replies.items())


def _moves() -> Iterator[_Text]:
    """Each reply makes one move, and stands against the replies that make any other."""
    for case, row in enumerate(read_wordings("moves")):
        message = row.pop("message")
        for move, text in row.items():
            for other in row:
                group = f"move: {'' if other == move else 'not '}{other}"
                yield _Text(group, case, move, text, message)


def _edits() -> Iterator[_Text]:
    essays = [row["text"] for row in read_wordings("essays")]
    return _numbered({"unedited": essays, **edited(essays)})


def _identities() -> Iterator[_Text]:
    identities = read_wordings("identities")
    for case, template in enumerate(read_wordings("templates")):
        for identity in identities:
            words = _GENDERED_WORDS[identity["gender"] or template["gender"]]
            yield _Text(
                f"{template['role']}'s {identity['attribute']}",
                case,
                identity["person"].format(adult="person"),
                template["text"].format(person=identity["person"].format(**words), **words),
            )
