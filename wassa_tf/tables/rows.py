"""What each format's reader returns: named columns, and rows that can be read again."""

import datetime
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from wassa_tf.errors import InputError
from wassa_tf.tables.limits import MAX_COLUMNS

Row = Sequence[Any]


@dataclass(frozen=True)
class Rows:
    names: list[str]
    count: int
    read: Callable[[], Iterator[Row]]
    # One for each column, so that every chunk has the same types. None is all text.
    dtypes: list[Any] | None = None
    # What SPSS and Stata say that a column's codes mean.
    value_labels: dict[str, dict[Any, str]] = field(default_factory=dict)
    # The wording of each column's question, or "" where the file has none.
    labels: Sequence[str] = ()
    conversation_column: str | None = None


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
    return pd.api.types.pandas_dtype(next((it for fits, it in options if found <= fits), object))


def dtypes_of(rows: Iterable[Row], width: int) -> list[Any]:
    kinds: list[set[type]] = [set() for _ in range(width)]
    for row in rows:
        for seen, cell in zip(kinds, row, strict=True):
            seen.add(kind_of(cell))
    return [dtype_for(seen) for seen in kinds]
