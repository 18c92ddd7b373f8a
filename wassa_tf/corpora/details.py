"""Writers' details as numbers, and the checks that they are coded as the corpus codes them."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial

import pandas as pd

from wassa_tf.corpora.codings import CODES, MISSING_DETAIL, SCALES, coding_of, detail_in
from wassa_tf.errors import InputError
from wassa_tf.schema import IRI, PERSONALITY
from wassa_tf.tables.cells import first_marked, folded, listed, parse_numbers, quoted
from wassa_tf.tables.columns import cells_of, find_column, only_column
from wassa_tf.tables.reading import Table

log = logging.getLogger(__name__)

# Less than this says nothing about a spread.
ENOUGH_ROWS = 30
ENOUGH_PROFILES = 8
_OR_TEXT_ALONE = "or remove the column to go by the text alone."


def has_columns(columns: Iterable[object], needed: Sequence[str]) -> bool:
    names = list(columns)
    return all(find_column(names, name) is not None for name in needed)


def parse_details(
    frame: pd.DataFrame, names: Sequence[str], source: str | None = None
) -> pd.DataFrame:
    """Floats, with NaN for unknown. A bad value is refused if there is a `source` to name."""
    details = pd.DataFrame(float("nan"), index=frame.index, columns=list(names))
    for name in names:
        if source is None:
            column = find_column(frame.columns, name)
        else:
            column = only_column(frame.columns, name, source)
        if column is not None:
            cells = cells_of(frame, column)
            values, unreadable = _parse(name, cells)
            if source is not None:
                _check_values(name, cells, values, unreadable, source)
            details[name] = values.to_numpy()
    return details


def _parse(name: str, cells: pd.Series) -> tuple[pd.Series, pd.Series]:
    return parse_numbers(cells, partial(detail_in, name), MISSING_DETAIL)


def _check_values(
    name: str, cells: pd.Series, values: pd.Series, unreadable: pd.Series, source: str
) -> None:
    if name in CODES:
        bad = (values % 1 > 0) | (values.abs() > 1e6)
        problem = f"is not a code ({coding_of(name)}). Correct it,"
    else:
        low, high = SCALES[name]
        bad = unreadable | (values < low) | (values > high)
        hint = " A summed score is the usual cause: use the mean of the items."
        summed = name in (*PERSONALITY, *IRI) and (values > high).any()
        problem = (
            f"is not a number on the scale {coding_of(name)}.{hint if summed else ''} "
            "Correct or empty the cell,"
        )
    if bad.any():
        raise InputError(f"{first_marked(cells, bad, source)} {problem} {_OR_TEXT_ALONE}")


def check_writer_columns(table: Table | pd.DataFrame, needed: Sequence[str]) -> None:
    """Refuse details that are coded in another way than the corpus's, and log that coding."""
    if not needed or not has_columns(table.columns, needed):
        return
    if isinstance(table, pd.DataFrame):
        check_coding([table], needed, "the table")
    else:
        check_coding(table.chunks(10_000), needed, table.name)
    log_coding(needed)


def log_coding(names: Sequence[str]) -> None:
    groups = {**dict.fromkeys(PERSONALITY, "personality"), **dict.fromkeys(IRI, "IRI")}
    codings = {groups.get(name, name): coding_of(name) for name in names}
    lines = "".join(f"\n  {name}: {coding}" for name, coding in codings.items())
    log.info("Reading writers' details with this coding:%s", lines)


def check_coding(chunks: Iterable[pd.DataFrame], needed: Sequence[str], source: str) -> None:
    """Check every value, then each column as a whole. All of `needed` must be there."""
    tallies = [_CodeTally(name, source) for name in needed if name in CODES]
    personality = [name for name in needed if name in PERSONALITY]
    profiles: set[tuple[float, ...]] = set()
    above_five = False
    for chunk in chunks:
        details = parse_details(chunk, needed, source)
        for tally in tallies:
            tally.add(chunk)
        above_five |= bool((details[personality] > 5).any(axis=None))
        if personality and len(profiles) < ENOUGH_PROFILES:
            profiles.update(details[personality].dropna().itertuples(index=False, name=None))
    for tally in tallies:
        tally.check()
    if len(profiles) >= ENOUGH_PROFILES and not above_five:
        raise InputError(
            f"{source}: no score in {listed(personality)} is above 5, which suggests a scale of "
            "1 to 5. The model reads 1 to 7. Rescale each score to 1 + (score - 1) * 1.5, "
            "or remove the columns to go by the text alone."
        )


class _CodeTally:
    """How often a column holds each numeric code. Words say what they mean, so are not counted."""

    def __init__(self, name: str, source: str) -> None:
        self.name, self.source = name, source
        self.column = name
        self.codes: Counter[int] = Counter()
        self.labels: dict[float, str] = {}
        self.known = self.unknown = 0
        self.first_unknown = ""

    def add(self, chunk: pd.DataFrame) -> None:
        self.column = find_column(chunk.columns, self.name) or self.name
        cells = cells_of(chunk, self.column)
        self.labels = chunk.attrs.get("value_labels", {}).get(self.column, {})
        numbers, _ = parse_numbers(cells, missing=MISSING_DETAIL)
        self.codes.update(numbers.dropna().astype(int).tolist())
        values, unknown = _parse(self.name, cells)
        self.known += int(values.count())
        self.unknown += int(unknown.sum())
        if unknown.any() and not self.first_unknown:
            self.first_unknown = first_marked(cells, unknown, self.source)

    def check(self) -> None:
        coding = f"The model reads {self.name} as {coding_of(self.name)}."
        advice = f"{coding} Use those codes or words, {_OR_TEXT_ALONE}"
        if self.unknown > max(2, self.known):
            raise InputError(
                f"{self.first_unknown} is not a known word, nor are most others there. {advice}"
            )
        for code, label in self.labels.items():
            meant = detail_in(self.name, folded(label))
            if code in self.codes and meant in CODES[self.name] and meant != code:
                raise InputError(
                    f"{self.source}, column {quoted(self.column)} labels the code {code:g} as "
                    f"{quoted(label)}. {advice}"
                )
        if self._is_another_coding():
            counts = ", ".join(f"{code} ({n:,})" for code, n in sorted(self.codes.most_common(12)))
            raise InputError(
                f"{self.source}, column {quoted(self.column)}: the codes and their counts, "
                f"{counts}, suggest the survey's own coding. {advice}"
            )
        if self.unknown:
            log.info(
                "%s is not a known word. Such cells (%d) count as missing.",
                self.first_unknown,
                self.unknown,
            )

    def _is_another_coding(self) -> bool:
        codes, rows = self.codes, self.codes.total()
        outside = [count for code, count in codes.items() if code not in CODES[self.name]]
        if len(outside) > 1 or sum(outside) > max(2, self.known / 10):
            return True
        if self.name == "gender":
            return set(codes) == {0, 1}
        if rows < ENOUGH_ROWS:
            return False
        if self.name == "race":
            # Alphabetical lists put White, the usual majority, near the end.
            return max(codes[4], codes[5], codes[6]) > rows / 2 and codes[1] < rows / 10
        # Levels of education that stop short of any degree are a shorter ladder.
        return len(codes) >= 4 and max(codes) <= 5
