"""Reading a column as groups or as a number."""

import logging
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from wassa_tf.corpora.writers import find_writer_column, writer_ids
from wassa_tf.errors import InputError
from wassa_tf.tables.cells import colliding_decimals, folded, listed, number_in, quoted, text_of
from wassa_tf.tables.columns import cells_of, find_column
from wassa_tf.tasks import Score

log = logging.getLogger(__name__)

# Surveys code conditions, genders and the like as 1, 2, 3. A rating from 1 to 7 is a number.
MOST_CODES = 6
KINDS = ("groups", "slope")
NO_WRITERS = "none"  # as the column of writers: every row is a different person

# Fewer than a label's ways to be missing: "none" and "unknown" are fair names for a group.
_EMPTY = frozenset(("", ".", "na", "n/a", "nan", "<na>", "null", "#n/a", "#null!"))
# Among words or ids there is no scale to judge a code by, so only -9, -99 and the like count.
MISSING_CODE = re.compile(r"-9+(?:\.0+)?")


@dataclass(frozen=True)
class Variable:
    name: str
    values: np.ndarray  # a number or a position in `groups` for each row, and NaN for missing
    groups: tuple[str, ...] = ()  # in sorted order, and empty for a number
    coded: bool = False  # whether the groups are numbers
    value_labels: dict[str, str] = field(default_factory=dict)  # from SPSS or Stata

    @property
    def present(self) -> np.ndarray:
        return ~np.isnan(self.values)


def read_variable(
    frame: pd.DataFrame, column: str, source: str, kind: str | None = None
) -> Variable:
    """A column of `frame`. `kind` is one of KINDS, or None to go by what the column holds."""
    if kind not in (None, *KINDS):
        raise InputError(f"--by-as is {kind!r}. Give groups or slope.")
    cells = cells_of(frame, column)
    positions, spellings = pd.factorize(np.array([text_of(it) for it in cells.tolist()], object))
    keys = [folded(spelling) for spelling in spellings]
    numbers = np.array([number_in(key) for key in keys])
    is_word = np.isnan(numbers) & ~np.isin(keys, list(_EMPTY))
    mostly_numbers = np.isfinite(numbers[positions]).sum() > is_word[positions].sum()
    if mostly_numbers:
        numbers[positions] = read_numbers(cells.astype(object).mask(is_word[positions]), source)
    else:
        numbers[np.array([bool(MISSING_CODE.fullmatch(key)) for key in keys], bool)] = np.nan

    codes = np.unique(numbers[np.isfinite(numbers)])
    labels = _value_labels(frame, column)
    named = isinstance(cells.dtype, pd.CategoricalDtype) or set(map(text_of, codes)) <= set(labels)
    if kind == "slope" or (not kind and mostly_numbers and len(codes) > MOST_CODES and not named):
        # Among numbers, a word is a way to say "missing" or else a slip, which is refused.
        return Variable(
            column, read_numbers(cells, source) if is_word.any() else numbers[positions]
        )

    # "Control" and "control " are one group, under its commonest spelling.
    uses = Counter(dict(enumerate(np.bincount(positions))))
    commonest = {keys[it]: spellings[it].strip() for it, _ in reversed(uses.most_common())}
    names = [
        commonest[key] if word else text_of(number)
        for key, word, number in zip(keys, is_word, numbers, strict=True)
    ]
    groups = (*map(text_of, codes), *sorted(set(names) - {"", *map(text_of, codes)}))
    places = {name: place for place, name in enumerate(groups)}
    values = np.array([places.get(name, np.nan) for name in names], float)[positions]
    return Variable(column, values, groups, not is_word.any(), labels)


def _value_labels(frame: pd.DataFrame, column: str) -> dict[str, str]:
    labels = frame.attrs.get("value_labels", {}).get(column, {})
    return {text_of(code): str(label) for code, label in labels.items()}


def read_numbers(cells: pd.Series, source: str) -> np.ndarray:
    """Floats on any scale. Empty cells and codes such as -99 are NaN, and words are refused."""
    filled = cells[cells.notna() & ~cells.isin([""])]  # few, in a column of labels
    return Score(str(cells.name)).parse(filled, source).reindex(cells.index).to_numpy(float)


def rows_where(frame: pd.DataFrame, where: Mapping[str, Sequence[str]], source: str) -> np.ndarray:
    """A mask of the rows that hold, in each column of `where`, one of that column's values.

    An SPSS or Stata label stands for its code, unless the column holds that very value.
    """

    def key(cell: object) -> str:  # as for groups: "Bot" is "bot ", and 1.0 is 1
        return folded(cell) if is_text else text_of(number_in(folded(cell))) or folded(cell)

    rows = np.ones(len(frame), bool)
    for column, values in where.items():
        cells = cells_of(frame, column).tolist()
        is_text = bool(colliding_decimals(cells))
        keys = np.array([key(cell) for cell in cells], object)
        labels = _value_labels(frame, column)
        held = set(keys)
        meant = {
            value: held & {key(value)}
            or held & {key(code) for code, label in labels.items() if key(label) == key(value)}
            for value in values
        }
        if absent := [value for value, found in meant.items() if not found]:
            shown = dict.fromkeys(labels.get(it, it) for it in map(text_of, cells))
            raise InputError(
                f"{source}, column {quoted(column)} never holds {listed(absent)}. Give --where one "
                f"of its values: {listed(shown, 8)}."
            )
        matched = np.isin(keys, [it for found in meant.values() for it in found])
        spellings = dict.fromkeys(text_of(cells[row]).strip() for row in np.flatnonzero(matched))
        if len(spellings) > len(set(keys[matched])):
            log.info("--where takes %s in column %s.", listed(spellings), quoted(column))
        rows &= matched
    if where and not rows.any():
        raise InputError(f"No row of {source} meets every --where at once. Leave one out.")
    return rows


def read_writers(
    frame: pd.DataFrame, requested: str | None, source: str, conversations: str | None = None
) -> tuple[str | None, np.ndarray]:
    """The writers' column, and each row's writer from 0. A row with no id is its own writer.

    With no column of writers, several `conversations` serve: one's turns are not independent.
    """
    if requested and folded(requested) == NO_WRITERS and not find_column(frame.columns, requested):
        return None, _numbered(frame, None)
    column = find_writer_column(frame, requested, source)
    if column is None and _numbered(frame, conversations).any():
        column = conversations
    writers = _numbered(frame, column)
    # A bare "id" may number the rows, which does no harm. If it repeats, it names people.
    if requested is None and writers.max() + 1 == len(frame) and (it := find_column(frame, "id")):
        by_id = _numbered(frame, it)
        if by_id.max() > 0 and (column is None or by_id.max() < writers.max()):
            return it, by_id
    return column, writers


def _numbered(frame: pd.DataFrame, column: str | None) -> np.ndarray:
    if column is None:
        return np.arange(len(frame))
    ids = ["" if MISSING_CODE.fullmatch(it) else it for it in writer_ids(frame, column).tolist()]
    return pd.factorize(np.array([it or row for row, it in enumerate(ids)], object))[0]
