"""What each format's reader returns: named columns, and rows that can be read again."""

import datetime
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import pandas as pd

from wassa_tf.errors import InputError
from wassa_tf.tables.limits import MAX_COLUMNS

Row = Sequence[Any]

SAMPLE_ROWS = 2_000
# Long essays and wide rows make a chunk or a sample smaller, so that memory stays flat.
CHUNK_CHARACTERS = 4_000_000
_CELL_OVERHEAD = 16
_GOLDEN_RATIO = (math.sqrt(5) - 1) / 2


@dataclass(frozen=True)
class Rows:
    names: list[str]
    count: int
    # Some rows from all over the file, by position.
    sample: dict[int, Row]
    read: Callable[[], Iterator[Row]]
    # One for each column, so that every chunk has the same types. None is all text.
    dtypes: list[Any] | None = None
    # What SPSS and Stata say that a column's codes mean.
    value_labels: dict[str, dict[Any, str]] = field(default_factory=dict)
    # The wording of each column's question, or "" where the file has none.
    labels: Sequence[str] = ()
    conversation_column: str | None = None

    def records(self) -> Iterator[dict[str, Any]]:
        """Each row, with its cells by name."""
        names = unique_names(self.names)
        return (dict(zip(names, row, strict=True)) for row in self.read())

    def without(self, columns: Iterable[int]) -> Self:
        """The same rows, less the columns at these positions."""
        kept = sorted(set(range(len(self.names))).difference(columns))
        if len(kept) == len(self.names):
            return self

        def only(row: Row) -> list[Any]:
            return [row[column] for column in kept]

        return replace(
            self,
            names=only(self.names),
            sample={position: only(row) for position, row in self.sample.items()},
            read=lambda: map(only, self.read()),
            dtypes=self.dtypes and only(self.dtypes),
            labels=self.labels and only(self.labels),
        )


def size_of(row: Row) -> int:
    """Roughly how many bytes a row takes."""
    return _CELL_OVERHEAD * len(row) + sum([len(cell) for cell in row if type(cell) is str])


def count_and_sample(rows: Iterable[Row]) -> tuple[int, dict[int, Row]]:
    """Go through the rows once, keeping a bounded sample so that it needs no pass of its own."""
    sample: dict[int, Row] = {}
    position, size, share = -1, 0, 1.0
    for position, row in enumerate(rows):
        # Multiples of the golden ratio spread evenly. Every second row, by contrast, would miss
        # all the answers of an experiment that alternates between two kinds of trial.
        if position * _GOLDEN_RATIO % 1 < share:
            sample[position] = row
            size += size_of(row)
        while len(sample) > SAMPLE_ROWS or (size > CHUNK_CHARACTERS and len(sample) > 1):
            share *= 0.75
            sample = {at: kept for at, kept in sample.items() if at * _GOLDEN_RATIO % 1 < share}
            size = sum(map(size_of, sample.values()))
    return position + 1, sample


def unique_names(names: Sequence[str]) -> list[str]:
    """Names as typed. Empty and repeated ones are named as pandas names them."""
    typed, result = set(names), dict[str, None]()
    repeats: dict[str, int] = {}
    for position, name in enumerate(names):
        base = unique = name if name.strip() else f"Unnamed: {position}"
        while unique in result or (unique != name and unique in typed):
            repeats[base] = repeats.get(base, 0) + 1
            unique = f"{base}.{repeats[base]}"
        result[unique] = None
    return list(result)


def check_width(width: int, source: str) -> None:
    if width > MAX_COLUMNS:
        raise InputError(
            f"{source} has {width:,} columns, over the limit of {MAX_COLUMNS:,}. "
            "Keep the ones that you need."
        )


def kind_of(cell: object) -> type:
    # A float column would round a long id.
    return object if isinstance(cell, int) and abs(cell) > 2**53 else type(cell)


def dtype_for(kinds: Iterable[type]) -> Any:
    """The type that holds cells of these kinds without changing any."""
    found = set(kinds) - {type(None)}
    options: tuple[tuple[set[type], Any], ...] = (
        ({str}, "str"),
        ({bool}, "boolean"),
        ({int}, "Int64"),
        ({int, float}, "float64"),
        ({datetime.date}, "date32[pyarrow]"),
        ({datetime.date, datetime.datetime}, "datetime64[us]"),
    )
    fitting = (dtype for fits, dtype in options if found <= fits)
    return pd.api.types.pandas_dtype(next(fitting, object))


def typed_rows(names: list[str], read: Callable[[], Iterator[Row]]) -> Rows:
    """Rows whose columns take their types from their cells."""
    kinds: list[set[type]] = [set() for _ in names]

    def noting_kinds(row: Row) -> Row:
        for seen, cell in zip(kinds, row, strict=True):
            seen.add(kind_of(cell))
        return row

    count, sample = count_and_sample(map(noting_kinds, read()))
    return Rows(names, count, sample, read, [dtype_for(seen) for seen in kinds])
