"""Reading a column as groups or as a number."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from wassa_tf.analysis.times import in_time_order
from wassa_tf.errors import InputError
from wassa_tf.tables.cells import colliding_decimals, folded, listed, number_in, quoted, text_of
from wassa_tf.tables.columns import cells_of
from wassa_tf.tasks import Score

log = logging.getLogger(__name__)

# Surveys code conditions, genders and the like as 1, 2, 3. A rating from 1 to 7 is a number.
MOST_CODES = 6
KINDS = ("groups", "slope")

# Fewer than a label's ways to be missing: "none" and "unknown" are fair names for a group.
_EMPTY = frozenset(("", ".", "na", "n/a", "nan", "<na>", "null", "#n/a", "#null!"))
# Among words or ids there is no scale to judge a code by, so only -9, -99 and the like count.
MISSING_CODE = re.compile(r"-9+(?:\.0+)?")
# The names of columns whose numbers are labels and not amounts, however many there are.
_NAME_OF_CODES = re.compile(
    r"(.*[\W_])?(id|code)|(?-i:.*[a-z](ID|Id|Code))|(participant|subject|writer|site|school"
    r"|classroom|clinic|lab|team|country|region|zip|postcode)[\W_]?(id|code|number|no)?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Variable:
    name: str
    values: np.ndarray  # a number or a position in `groups` for each row, and NaN for missing
    groups: tuple[str, ...] = ()  # in sorted order, and empty for a number
    coded: bool = False  # whether the groups are numbers
    value_labels: dict[str, str] = field(default_factory=dict)  # from SPSS or Stata
    notices: tuple[str, ...] = ()  # of values that were merged, or taken for missing
    reference: str | None = None  # the group that the user put first

    @property
    def present(self) -> np.ndarray:
        return ~np.isnan(self.values)

    @property
    def shown(self) -> dict[str, str]:
        """Each group's label, in the order for display: the reference, then by time or name."""
        rest = self._times or (self.groups if self.coded else naturally_sorted(self.groups))
        ordered = sorted(rest, key=lambda group: group != self.reference)
        return {group: self.value_labels.get(group, group) for group in ordered}

    @property
    def is_time(self) -> bool:
        """Whether the groups are times, and are shown from the earliest on."""
        return self._times == list(self.shown)

    @property
    def _times(self) -> list[str] | None:
        labels = {group: self.value_labels.get(group, group) for group in self.groups}
        return in_time_order(self.name, labels)

    def starting_with(self, value: str, source: str) -> Variable:
        """The same variable, with the group that `value` names as its first."""
        keys = _Keys(self.groups)
        meant = keys.meant_by(value, self.value_labels)
        first = next((group for group in self.groups if keys.of(group) in meant), None)
        if first is None:
            held = f"the groups {listed(self.shown.values())}" if self.groups else "no groups"
            raise InputError(
                f"--reference names {quoted(value)}, but {source}, column {quoted(self.name)} has "
                f"{held}. Name one of its groups."
            )
        groups = (first, *(group for group in self.groups if group != first))
        places = np.array([*map(groups.index, self.groups), np.nan])
        values = places[np.nan_to_num(self.values, nan=-1).astype(int)]
        return replace(self, values=values, groups=groups, reference=first)


def naturally_sorted(names: Iterable[str]) -> list[str]:
    """With "site 2" before "site 10"."""

    def key(name: str) -> str:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold())

    return sorted(names, key=key)


def read_variable(
    frame: pd.DataFrame, column: str, source: str, kind: str | None = None
) -> Variable:
    """A column of `frame`. `kind` is one of KINDS, or None to go by its name and what it holds."""
    if kind not in (None, *KINDS):
        raise InputError(f"--by-as is {kind!r}. Give groups or slope.")
    cells = cells_of(frame, column)
    positions, spellings = pd.factorize(
        np.array([text_of(cell) for cell in cells.tolist()], object)
    )
    keys = [folded(spelling) for spelling in spellings]
    numbers = np.array([number_in(key) for key in keys])
    is_word = np.isnan(numbers) & ~np.isin(keys, list(_EMPTY))
    mostly_numbers = np.isfinite(numbers[positions]).sum() > is_word[positions].sum()
    is_code = np.array([bool(MISSING_CODE.fullmatch(key)) for key in keys], bool)
    if mostly_numbers and kind != "groups":
        is_code = Score(column).is_missing_code(pd.Series(numbers)).to_numpy()
    elif kind == "groups":
        is_code &= numbers != -9  # which can be a condition, as -99 cannot
    notices = [_of_missing(column, spellings[is_code])] if is_code.any() else []
    numbers[is_code] = np.nan

    codes = np.unique(numbers[np.isfinite(numbers)])
    labels = _value_labels(frame, column)
    as_typed = _Keys(spellings).as_typed
    named = isinstance(cells.dtype, pd.CategoricalDtype) or set(map(text_of, codes)) <= set(labels)
    are_labels = named or as_typed or _NAME_OF_CODES.fullmatch(column.strip())
    if kind == "slope" or (
        not kind and mostly_numbers and len(codes) > MOST_CODES and not are_labels
    ):
        # Among numbers, a word is a way to say "missing" or else a slip, which is refused.
        values = read_numbers(cells, source) if is_word.any() else numbers[positions]
        return Variable(column, values, notices=tuple(notices))

    # "Control" and "control " are one group, under its commonest spelling.
    uses = Counter(dict(enumerate(np.bincount(positions))))
    commonest = {keys[place]: spellings[place].strip() for place, _ in reversed(uses.most_common())}
    names = [
        commonest[key] if word or (as_typed and number % 1 > 0) else text_of(number)
        for key, word, number in zip(keys, is_word, numbers, strict=True)
    ]
    ranks = dict(zip(names, np.nan_to_num(numbers, nan=np.inf), strict=True))
    groups = tuple(sorted(set(names) - {""}, key=lambda name: (ranks[name], name)))
    places = {name: place for place, name in enumerate(groups)}
    values = np.array([places.get(name, np.nan) for name in names], float)[positions]
    notices += _of_merging(column, names, spellings)
    return Variable(column, values, groups, not (is_word.any() or as_typed), labels, tuple(notices))


def _of_missing(column: str, codes: np.ndarray) -> str:
    found = f"In {column}, {listed(codes)} was taken for a code that means missing."
    if all(number_in(folded(code)) <= -99 for code in codes):
        return found
    return f"{found} If it is a group, give --by-as {column}=groups."


def _of_merging(column: str, names: Sequence[str], spellings: np.ndarray) -> Iterator[str]:
    typed: dict[str, set[str]] = {}
    for name, spelling in zip(names, spellings, strict=True):
        typed.setdefault(name, set()).add(spelling.strip())
    if merged := [listed(sorted(ways)) for name, ways in typed.items() if name and len(ways) > 1]:
        yield f"In {column}, these were taken for one group: {'; '.join(merged[:5])}."


def _value_labels(frame: pd.DataFrame, column: str) -> dict[str, str]:
    labels = frame.attrs.get("value_labels", {}).get(column, {})
    return {text_of(code): str(label) for code, label in labels.items()}


def read_numbers(cells: pd.Series, source: str) -> np.ndarray:
    """Floats on any scale. Empty cells and codes such as -99 are NaN, and words are refused."""
    filled = cells[cells.notna() & ~cells.isin([""])]  # few, in a column of labels
    return Score(str(cells.name)).parse(filled, source).reindex(cells.index).to_numpy(float)


class _Keys:
    """Matching a typed value to a column's `cells`, as they are matched to each other in groups."""

    def __init__(self, cells: Iterable[str]) -> None:
        distinct = set(cells)
        self.as_typed = bool(colliding_decimals(distinct))  # as 4.1 and 4.10 do
        self._held = set(map(self.of, distinct))

    def of(self, text: str) -> str:
        """The same for "Bot" and "bot ", and for 1.0 and 1."""
        number = number_in(folded(text))
        return (
            folded(text) if np.isnan(number) or (self.as_typed and number % 1) else text_of(number)
        )

    def meant_by(self, value: str, labels: Mapping[str, str]) -> set[str]:
        """An SPSS or Stata label stands for its code, unless the column holds that very value."""
        codes = {
            self.of(code) for code, label in labels.items() if self.of(label) == self.of(value)
        }
        return self._held & {self.of(value)} or self._held & codes


def rows_where(frame: pd.DataFrame, where: Mapping[str, Sequence[str]], source: str) -> np.ndarray:
    """A mask of the rows that hold, in each column of `where`, one of that column's values."""
    rows = np.ones(len(frame), bool)
    for column, values in where.items():
        texts = np.array([text_of(cell) for cell in cells_of(frame, column).tolist()], object)
        positions, spellings = pd.factorize(texts)
        keys, labels = _Keys(spellings), _value_labels(frame, column)
        meant = {value: keys.meant_by(value, labels) for value in values}
        if absent := [value for value, found in meant.items() if not found]:
            shown = dict.fromkeys(labels.get(spelling, spelling) for spelling in spellings)
            raise InputError(
                f"{source}, column {quoted(column)} never holds {listed(absent)}. Give --where one "
                f"of its values: {listed(shown, 8)}."
            )
        wanted = set().union(*meant.values())
        matched = np.array([keys.of(spelling) in wanted for spelling in spellings])
        if len(typed := dict.fromkeys(map(str.strip, spellings[matched]))) > len(wanted):
            log.info("--where takes %s in column %s.", listed(typed), quoted(column))
        rows &= matched[positions]
    if where and not rows.any():
        raise InputError(f"No row of {source} meets every --where at once. Leave one out.")
    return rows
