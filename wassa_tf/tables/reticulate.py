"""Data frames as R's reticulate hands them to us, and as it can take them back."""

import sys

import numpy as np
import pandas as pd

# How R stores NA. reticulate passes on these very bits, in both directions.
_NA_INTEGER = -(2**31)
_NA_REAL = np.uint64(0x7FF8_0000_0000_07A2).view(np.float64)


def is_within_r() -> bool:
    """Whether reticulate started this Python, into which it builds a module of its own."""
    return "rpycall" in sys.modules


def from_r(frame: pd.DataFrame) -> pd.DataFrame:
    """`frame` with R's NA in a column of integers as missing, and not as minus two billion."""
    frame = frame.copy(deep=False)
    for place, kind in enumerate(frame.dtypes):
        if kind in ("int32", "int64") and (cells := frame.iloc[:, place]).min() == _NA_INTEGER:
            frame.isetitem(place, cells.convert_dtypes().mask(cells == _NA_INTEGER))
    return frame


def for_caller(frame: pd.DataFrame) -> pd.DataFrame:
    """`frame` as it is, or within R in the types that reticulate turns into R's own.

    It has no conversion for pandas's string type, whether in cells, factor levels or row names.
    """
    if not is_within_r():
        return frame
    frame = frame.set_axis(_plain(frame.index))
    for place, (_, cells) in enumerate(list(frame.items())):
        if isinstance(cells.dtype, pd.CategoricalDtype):
            frame.isetitem(place, cells.cat.rename_categories(_plain(cells.cat.categories)))
        elif isinstance(cells.dtype, pd.StringDtype):
            frame.isetitem(place, cells.astype(object).where(cells.notna(), None))
        elif cells.dtype == "float64":
            frame.isetitem(place, np.where(cells.isna(), _NA_REAL, cells))
    return frame


def _plain(labels: pd.Index) -> pd.Index:
    return labels.astype(object) if isinstance(labels.dtype, pd.StringDtype) else labels
