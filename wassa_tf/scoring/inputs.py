"""What the library takes as essays."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from wassa_tf.errors import InputError
from wassa_tf.tables.cells import first_marked
from wassa_tf.tables.reticulate import from_r, is_within_r

Essays = str | bytes | Iterable[str | bytes | None]

ESSAY = "essay"


def is_table(essays: object) -> bool:
    return isinstance(essays, pd.DataFrame | Mapping)


def as_frame(essays: Essays | pd.DataFrame | Mapping[str, Any]) -> pd.DataFrame:
    """A table as it is, and anything else as a table whose one column is `essay`."""
    if isinstance(essays, pd.DataFrame):
        return from_r(essays)
    if isinstance(essays, Mapping):
        # R has no scalars, so a list of columns with one row arrives as single values.
        is_one_row = is_within_r() and all(map(pd.api.types.is_scalar, essays.values()))
        return from_r(_frame(essays, pd.RangeIndex(1) if is_one_row else None))
    if isinstance(essays, str | bytes | bytearray | memoryview):
        essays = [essays]
    if not isinstance(essays, Iterable):
        raise InputError(
            f"The essays are a {type(essays).__name__}. Give a string, a list of strings or a "
            "DataFrame, such as pandas reads from a file."
        )
    index = essays.index if isinstance(essays, pd.Series) else None
    cells = [_decoded(cell, number) for number, cell in enumerate(essays, 1)]
    if cells and isinstance(cells[0], Mapping):
        raise InputError("The essays are a list of records. Give pandas.DataFrame(records).")
    require_text(pd.Series(cells, dtype=object, name=ESSAY), "The essays")
    return _frame({ESSAY: cells}, index)


def require_text(cells: pd.Series, source: str) -> None:
    """Refuse a list or a record in place of an essay: only its owner knows which part to score."""
    if cells.dtype == "str":
        return
    values = cells.tolist()
    is_other = pd.Series([not pd.api.types.is_scalar(cell) for cell in values], dtype=bool)
    if is_other.any():
        kind = type(values[is_other.argmax()]).__name__
        raise InputError(
            f"{first_marked(cells, is_other, source)} is a {kind}, and not text. "
            "Give one string for each essay."
        )


def _decoded(cell: object, number: int) -> object:
    if not isinstance(cell, bytes | bytearray | memoryview):
        return cell
    try:
        return bytes(cell).decode()
    except UnicodeDecodeError:
        raise InputError(f"Essay {number} is bytes that are not UTF-8. Decode it first.") from None


def _frame(columns: Mapping[str, Any], index: pd.Index | None = None) -> pd.DataFrame:
    try:
        return pd.DataFrame(columns, index)
    except UnicodeEncodeError:
        # Half an emoji, as in a text that was cut short, does not fit pandas's own string type.
        return pd.DataFrame(columns, index, dtype=object)
    except (ValueError, TypeError) as error:
        raise InputError(
            f"A dict is read as a table, and this one is not ({error}). "
            'Give a list for each column, as in {"essay": ["..."]}.'
        ) from None
