"""Finding columns as people name them."""

import logging
import re
from collections.abc import Collection, Iterable

import pandas as pd

from wassa_tf.errors import InputError
from wassa_tf.schema import PERSONALITY, WRITER_COLUMNS
from wassa_tf.tables.cells import folded, listed, quoted, text_of
from wassa_tf.tables.nested import strings_in, without_reasoning
from wassa_tf.tables.rows import SAMPLE_ROWS

log = logging.getLogger(__name__)

TEXT_NAMES = ("essay", "essays", "essay_text", "text")
ALIASES = {
    "sex": "gender",
    "personality_openess": "personality_openness",
    "personality_extroversion": "personality_extraversion",
    "personality_emotional_stability": "personality_stability",
    "iri_empathatic_concern": "iri_empathic_concern",
    "iri_empathetic_concern": "iri_empathic_concern",
    **{name.removeprefix("personality_"): name for name in PERSONALITY},
}
# Corpora call a column x "gold_x" or "person_x". But "person_id" is a writer, and "id" a row.
_PREFIX = re.compile(r"^\s*(?i:gold|person)([\W_]++|(?=[A-Z][a-z]))(?!(?i:id)\s*$)(?=.)")
# Columns that we add to a table: pred_note, Q4_pred_note, previous_pred_note.
_ADDED = re.compile(r"(^|_)pred_|^llm_(note|settings|model|construct)$")

_PSYCHOPY = re.compile(r"\.this(N|RepN|TrialN|Index)$|^psychopyVersion$")
_LETTER = re.compile(r"[^\W\d_]")
# How a text ends that was cut short. Twitter adds a link to the rest.
_CUT_MARK = re.compile(r"\s*\[?(…|\.\.\.)\]?(\s*https?://\S+)?\s*$")
_RETWEET = re.compile(r"^RT @\w+: ")
# Chinese, Japanese and Thai put no spaces between words.
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]{6}")


def name_key(name: object) -> str:
    """A column's name without differences of case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", folded(name)) or folded(name)


_MEANINGS = {name_key(alias): name_key(name) for alias, name in ALIASES.items()}


def _meaning(name: object) -> str:
    key = name_key(_PREFIX.sub("", text_of(name)))
    return _MEANINGS.get(key, key)


_TEXT_KEYS = frozenset(map(name_key, TEXT_NAMES))
_KNOWN_KEYS = _TEXT_KEYS.union(map(name_key, (*WRITER_COLUMNS, "id", "response_id")))


def is_text_name(cell: str) -> bool:
    return len(cell) < 60 and _meaning(cell) in _TEXT_KEYS


def is_known_name(cell: str) -> bool:
    return len(cell) < 60 and _meaning(cell) in _KNOWN_KEYS


def is_added_name(name: str) -> bool:
    """Whether `name` is that of a column which we add to a table."""
    return _ADDED.search(name) is not None


def matching_columns(columns: Iterable[object], name: str) -> list[str]:
    """Every column that `name` could mean. Aliases count only when the name itself is absent."""
    names = [str(column) for column in columns]
    for simplify in (name_key, _meaning):
        wanted = simplify(name)
        if found := [column for column in names if simplify(column) == wanted]:
            # A repeated header is read as "age", "age.1".
            repeats = [column for column in names if re.sub(r"\.\d+$", "", column) in found]
            return found + [column for column in repeats if column not in found]
    return []


def find_column(columns: Iterable[object], name: str) -> str | None:
    """The column called `name`, ignoring case, spaces, punctuation and known other spellings."""
    found = matching_columns(columns, name)
    return name if name in found else next(iter(found), None)


def first_column(columns: Collection[object], names: Iterable[str]) -> str | None:
    """The column of the first of `names` that `find_column` finds."""
    return next(filter(None, (find_column(columns, name) for name in names)), None)


def only_column(columns: Iterable[object], name: str, source: str) -> str | None:
    """Like `find_column`, for a column whose values matter: two matches are refused."""
    found = matching_columns(columns, name)
    if len(found) > 1:
        raise InputError(
            f"{source} has more than one column for {name}: {listed(found)}. "
            "Rename or remove all but one."
        )
    return next(iter(found), None)


def requested_column(columns: Iterable[object], name: str, option: str, source: str) -> str:
    """The column that the user named with `option`."""
    names = [str(column) for column in columns]
    found = name if names.count(name) == 1 else only_column(names, name, source)
    if found is None:
        raise InputError(
            f"{source} has no column {quoted(name)}. Its columns are {listed(names)}: "
            f"give one of them to {option}."
        )
    return found


def cells_of(frame: pd.DataFrame, column: str) -> pd.Series:
    """One column, even in a user's frame whose names are repeated or are not strings."""
    return frame.iloc[:, [str(name) for name in frame.columns].index(str(column))]


def essays_of(frame: pd.DataFrame, column: str) -> list[str]:
    """A column's cells as text. A cell that holds JSON gives the answer in it."""
    return [_essay_in(cell) for cell in cells_of(frame, column).tolist()]


def texts_of(frame: pd.DataFrame, column: str | None) -> pd.Series:
    """`essays_of` as a Series with the frame's index. With no `column`, every text is empty."""
    return pd.Series("" if column is None else essays_of(frame, column), frame.index, str)


def _essay_in(cell: object) -> str:
    strings = strings_in(cell)
    if strings is None:
        return without_reasoning(text_of(cell))
    # A form's other fields, such as an age, are no part of the essay.
    return "\n\n".join(list(filter(is_prose, strings)) or strings)


def find_text_column(frame: pd.DataFrame, requested: str | None, source: str) -> str:
    """The column of essays: the one requested, one named for it, or the only one with prose."""
    sample = frame.sample(SAMPLE_ROWS, random_state=0) if len(frame) > SAMPLE_ROWS else frame
    if requested is None:
        column = _likely_text_column(sample, source)
    else:
        column = requested_column(frame.columns, requested, "--text-column", source)
    if whole := _uncut_column(sample, column):
        found = f"In {source}, column {quoted(column)} holds cut copies of {quoted(whole)}."
        if requested is None:
            raise InputError(f"{found} Choose one with --text-column.")
        log.info(found)
    _check_nested_answers(sample, column, source)
    if requested is None and _meaning(column) != "essay":
        log.info(
            "Taking the text of %s from column %s. --text-column chooses another.",
            source,
            quoted(column),
        )
    return column


def text_candidates(sample: pd.DataFrame) -> list[str]:
    """The columns that could be the essays: one named for them, or else all that hold prose.

    Args:
        sample: Some of the table's rows, such as `Table.sample()`.
    """
    for name in TEXT_NAMES:
        named = matching_columns(sample.columns, name)
        if candidates := [column for column in named if _may_be_text(_answers(sample, column))]:
            return candidates + _rivals(sample, candidates)
    return prose_columns(sample)


def _rivals(sample: pd.DataFrame, named: list[str]) -> list[str]:
    """The columns that may hold the answers, while the `named` one holds what people were shown.

    Stimuli repeat, or are mere names, and answers vary. PsychoPy's typed answers are a sign too.
    """
    if {"turn", "role"} <= set(sample.columns):  # a chat log's prompts and canned replies repeat
        return []
    others = [column for column in _own_columns(sample) if column not in named]
    is_psychopy = any(map(_PSYCHOPY.search, others))
    rivals = [
        column
        for column in others
        if "textbox" in name_key(column) or (is_psychopy and column.endswith(".text"))
    ]
    shown = list(filter(is_prose, _answers(sample, named[0])))
    if len(shown) >= 1.5 * len(set(shown)) and (shown or _meaning(named[0]) == "text"):
        # A nested field, such as a retweet's user.description, is no one's answer to the text.
        plain = (column for column in others if not re.search(r"\w\.(?!text$)[a-z]", column))
        most = max(len(set(shown)), 1)
        rivals += [column for column in plain if len(set(_answers(sample, column))) > most]
    return [column for column in prose_columns(sample) if column in rivals] if rivals else []


def _likely_text_column(sample: pd.DataFrame, source: str) -> str:
    candidates = text_candidates(sample)
    if not candidates:
        raise InputError(
            f"{source} has the columns {listed(sample.columns)}, and none of them holds text. "
            "If one does, name it with --text-column."
        )
    if len(candidates) > 1:
        raise InputError(
            f"{source} has more than one column of text: {listed(candidates)}. "
            "Choose one with --text-column."
        )
    return candidates[0]


def _own_columns(frame: pd.DataFrame) -> list[str]:
    return [str(name) for name in frame.columns if not is_added_name(str(name))]


def _uncut_column(sample: pd.DataFrame, column: str) -> str | None:
    """Another column that holds in full a text which `column` holds cut short."""
    essays = essays_of(sample, column)
    starts = [_RETWEET.sub("", essay[:-200] + _CUT_MARK.sub("", essay[-200:])) for essay in essays]
    for other in _own_columns(sample):
        for essay, start, cell in zip(
            essays, starts, cells_of(sample, other).tolist(), strict=True
        ):
            if isinstance(cell, str) and len(cell) > len(start) >= 20 and cell.startswith(start):
                # A column that merely adds to a whole text goes on after the end of a word.
                mid_word = cell[len(start) - 1 : len(start) + 1].isalpha()
                marked = not essay.endswith(start) and not cell.startswith(essay.rstrip())
                if mid_word or (marked and _LETTER.search(cell, len(start))):
                    return other
    return None


def _check_nested_answers(sample: pd.DataFrame, column: str, source: str) -> None:
    """Refuse a column of JSON forms with several answers each, as two columns of text are."""
    cells = cells_of(sample, column).tolist()
    forms = [strings_in(cell) for cell in cells]
    plain = [text_of(cell)[:300] for cell, form in zip(cells, forms, strict=True) if form is None]
    several = [form for form in forms if form and sum(map(is_prose, form)) > 1]
    if len(several) > sum(map(is_prose, plain)):
        answers = filter(is_prose, several[0])
        raise InputError(
            f"{source}, column {quoted(column)} holds JSON with several answers to a cell, such "
            f"as {listed(answers, 2)}. Give each answer a column or a row of its own."
        )
    if any(forms):
        log.info("Column %s of %s holds JSON. Taking the text inside it.", quoted(column), source)


def _answers(sample: pd.DataFrame, column: str) -> list[str]:
    texts = (text[:300].strip() for text in essays_of(sample, column))
    return [text for text in texts if text]


def _may_be_text(answers: list[str]) -> bool:
    """False for a column that is named like text but holds numbers, such as an essay's number."""
    return any(map(_LETTER.search, answers)) or not any(map(str.isdigit, "".join(answers)))


def is_prose(answer: str) -> bool:
    """Whether `answer` is running text, and not a name, a code or a number."""
    words = [word for word in answer.split() if _LETTER.search(word)]
    return len(words) >= 3 or bool(_UNSPACED.search(answer))


def prose_columns(sample: pd.DataFrame) -> list[str]:
    """The columns that hold free text, in the table's order, and never one that we added.

    Args:
        sample: Some of the table's rows, such as `Table.sample()`.
    """
    names = _own_columns(sample)
    if len(names) == 1:
        return names if _may_be_text(_answers(sample, names[0])) else []
    free: list[str] = []
    repeated: list[str] = []
    for name in names:
        answers = _answers(sample, name)
        if answers and sum(map(is_prose, answers)) >= len(answers) / 4:
            # A closed question repeats a few answers, such as "Neither agree nor disagree".
            distinct = len(set(answers))
            closed = distinct <= 12 and len(answers) >= 3 * distinct
            (repeated if closed else free).append(name)
    return free or repeated
