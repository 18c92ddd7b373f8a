"""A frame's cells as plain Python values, which every format starts from."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import pandas as pd
import pyarrow as pa

from wassa_tf.errors import InputError
from wassa_tf.tables.cells import first_marked, is_null, text_of

Chunks = Iterable[pd.DataFrame]


def values_of(column: pd.Series) -> list[Any]:
    """Python values, with None for every kind of null."""
    if column.dtype == "float32":
        # By way of text, or 3.7 would be written as 3.700000047683716.
        return pa.array(column).cast("string").cast("float64").to_pylist()
    if column.dtype in ("str", "float64"):  # most columns, and far quicker than cell by cell
        return column.to_numpy(object, na_value=None).tolist()
    return [None if is_null(cell) else cell for cell in column.tolist()]


def rows_of(chunk: pd.DataFrame, convert: Callable[[Any], Any]) -> Iterator[tuple[Any, ...]]:
    return zip(*(map(convert, values_of(column)) for _, column in chunk.items()), strict=True)


def refuse_long_cells(
    chunk: pd.DataFrame, source: str, is_long: Callable[[str], bool], problem: str
) -> None:
    for _, column in chunk.items():
        long = pd.Series([is_long(as_text(cell)) for cell in column.tolist()])
        if long.any():
            raise InputError(f"{first_marked(column, long, source)} {problem}")


def as_text(cell: object) -> str:
    if isinstance(cell, list | dict):
        cell = json.dumps(cell, ensure_ascii=False, default=str)
    return text_of(cell)
