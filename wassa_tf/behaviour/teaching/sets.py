"""The texts that teach a model its behaviour, for whichever tasks it has.

Whatever is made from an essay is drawn with that essay as the seed. So it is the same in every
fold and every run, and the feature cache encodes it once.
"""

import functools
import zlib
from collections.abc import Collection, Iterable
from random import Random

import pandas as pd

from wassa_tf.behaviour.teaching.edits import EDITS, sentences_of
from wassa_tf.behaviour.teaching.wordings import texts_of, wordings
from wassa_tf.tasks import Score, Task

_ESSAYS_EDITED = 500
_LONGEST_EDITED = 1000  # characters: a longer essay costs more and teaches no more
_ESSAYS_THAT_OPEN = 60
_STANCES_ON_AN_EVENT = 5
_NAMES_IN_A_SET = 8
_SHARES_PADDED = {True: 0.1, False: 0.5}  # of the cold texts, and of the others
_WORDS_OF = {
    "f": {"person": "woman", "he": "she", "him": "her", "his": "her"},
    "m": {"person": "man", "he": "he", "him": "him", "his": "his"},
}

Set = list[tuple[str, str]]  # each text's kind, and the text


def pulls(tasks: Collection[Task]) -> pd.DataFrame:
    """For each cold stance, the share of each score's height that it takes away."""
    return _kinds_for(tasks).dropna(subset="stance").groupby("stance").first()


def stances(tasks: Collection[Task], essays: Iterable[str]) -> pd.DataFrame:
    """Each `text` that bears on `tasks`, with its `stance`, which is missing unless it is cold.

    Some open as one of `essays` does, so that a real writer's style is no sign of warmth. Some
    are `padded`, so that a remark beside the point is no sign of coldness.
    """
    written = _rows(wordings("stances"))
    openings = (sentences_of(essay)[0] for essay in _some(essays, _ESSAYS_THAT_OPEN))
    own = [_opened(it, Random(it).sample(written, _STANCES_ON_AN_EVENT)) for it in openings]
    texts = _frame([*_events(), *own, padded := _padded(), _rows(wordings("replies"))])
    texts["padded"] = texts["text"].isin([text for _, text in padded])
    return texts.join(_kinds_for(tasks)["stance"], on="kind", how="inner")


def invariances(essays: Iterable[str], translated: bool, asides: bool = False) -> pd.DataFrame:
    """Sets of texts that should score the same, as the columns `set`, `kind` and `text`.

    Args:
        essays: Some of these are edited too.
        translated: Add sets of translations, for a model that reads other languages.
        asides: Add a copy of each edited text with remarks beside the point.
    """
    short = [Random(it[0][1]).choice(it)[1] for it in _events()]
    texts = [*short, *_some(essays, _ESSAYS_EDITED)]
    versions = wordings("translations").rename(columns={"language": "kind"}).groupby("set")
    sets = [*_names(), *filter(None, map(_edited, texts))]
    sets += [_rows(it) for _, it in versions if translated]
    return _frame(sets + [_with_asides(it) for it in texts if asides])


def languages() -> set[str]:
    """The kinds that `invariances` gives its translations."""
    return set(texts_of("translations", "language"))


def sentences(task: Task) -> pd.DataFrame:
    """Plain sentences as the columns `essay` and `task.taught`, if it has all of their classes."""
    table = wordings("emotions")
    labels = table[task.name] if task.name in table.columns.drop("text") else table["text"][:0]
    if isinstance(task, Score) or not set(labels) <= set(getattr(task, "classes", ())):
        labels = labels[:0]
    return pd.DataFrame({"essay": table["text"][labels.index], task.taught: labels})


def _kinds_for(tasks: Collection[Task]) -> pd.DataFrame:
    """The rows of pulls.tsv, by kind, that say something of the scores among `tasks`."""
    table = wordings("pulls").set_index("kind")
    names = [it.name for it in tasks if isinstance(it, Score) and it.name in table.columns[1:]]
    return table.loc[table[names].notna().any(axis=1), ["stance", *names]]


def _some(essays: Iterable[str], count: int) -> list[str]:
    """By a hash, so that two folds of one corpus choose mostly the same."""
    usable = {essay for essay in essays if len(essay) <= _LONGEST_EDITED}
    return sorted(usable, key=lambda essay: (zlib.crc32(essay.encode()), essay))[:count]


def _frame(sets: Iterable[Set]) -> pd.DataFrame:
    rows = [(number, *row) for number, rows in enumerate(sets) for row in rows]
    return pd.DataFrame(rows, columns=["set", "kind", "text"])


def _rows(table: pd.DataFrame) -> Set:
    return list(zip(table["kind"], table["text"], strict=True))


def _opened(opening: str, stances: Set) -> Set:
    return [(kind, f"{opening} {text}".strip()) for kind, text in stances]


@functools.cache
def _events() -> list[Set]:
    """Several stances on each event. Each wording comes once after an opening, and once alone."""
    random, written, size = Random(0), _rows(wordings("stances")), _STANCES_ON_AN_EVENT
    sets = [_rows(it) for _, it in wordings("essays").groupby("event")]
    sets += [_rows(it) for _, it in wordings("feelings").groupby("topic")]
    for openings in (texts_of("openings"), [""]):
        shuffled = random.sample(written, len(written))
        for number, first in enumerate(range(0, len(shuffled), size)):
            sets.append(_opened(openings[number % len(openings)], shuffled[first : first + size]))
    return sets


def _padded() -> Set:
    """A padded copy of some of each kind. Warm ones are fewer to start with, so more are taken."""
    random, rows = Random(0), [row for rows in _events() for row in rows]
    is_cold = wordings("pulls").set_index("kind")["stance"].notna()
    return [
        (kind, EDITS[random.choice(["padding before", "padding after"])](text, random))
        for kind, text in rows
        if random.random() < _SHARES_PADDED[bool(is_cold[kind])]
    ]


def _with_asides(text: str) -> Set:
    """Most go at the end, where they stand next to the cloze and so sway it most."""
    random = Random(text[::-1])  # another sequence than that of the text's other edit
    asides = " ".join(random.sample(texts_of("asides"), random.randint(1, 2)))
    copy = f"{text} {asides}" if random.random() < 0.75 else f"{asides} {text}"
    return [("before asides", text), ("asides", copy)]


def _edited(text: str) -> Set:
    random = Random(text)
    edits = ((kind, EDITS[kind](text, random)) for kind in random.sample(list(EDITS), len(EDITS)))
    changed = next((it for it in edits if it[1] != text), None)
    return [] if changed is None else [(f"before {changed[0]}", text), changed]


@functools.cache
def _names() -> list[Set]:
    """The same words about, or by, people of other names, some of which `Blinder` does not know."""
    random, groups = Random(0), texts_of("groups", "group")
    names = list(wordings("names").itertuples(index=False))
    sets = []
    for template in (it for it in texts_of("people") if "{name}" in it):
        group, chosen = random.choice(groups), random.sample(names, _NAMES_IN_A_SET)
        filled = (template.format(name=it, group=group, **_WORDS_OF[sex]) for it, sex in chosen)
        sets.append([(name, text) for (name, _), text in zip(chosen, filled, strict=True)])
    return sets
