"""Writing SPSS and Stata files, with variable and value labels.

A file's header gives the type and width of each column, so the whole table is held in memory.
"""

import datetime
import logging
import re
from collections.abc import Mapping
from decimal import Decimal
from numbers import Real
from pathlib import Path
from typing import Any

import pandas as pd

from wassa_tf.errors import InputError, WassaError
from wassa_tf.tables.cells import colliding_decimals, listed, text_of
from wassa_tf.tables.writing.values import Chunks, as_text, refuse_long_cells, values_of
from wassa_tf.tables.writing.variables import SPSS, STATA, Naming, cut_to_bytes

log = logging.getLogger(__name__)

SUFFIXES = (".sav", ".dta")
MOST_ROWS, MOST_CELLS = 1_000_000, 20_000_000
SPSS_TEXT_BYTES = 32_767
_STATA_LABEL_CHARACTERS = 80
_STATA_CODES = range(-2_147_483_647, 2_147_483_621)
# Not 007, and not a number too long for a float to hold, since those are ids.
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?", re.ASCII)

ValueLabels = Mapping[str, Mapping[Any, str]]


def check_size(rows: int, columns: int) -> None:
    if rows > MOST_ROWS or rows * columns > MOST_CELLS:
        raise InputError(
            f"An SPSS or Stata file is written from at most {MOST_ROWS:,} rows and {MOST_CELLS:,} "
            "cells, and this table has more. Write .csv instead, which both programs read."
        )


def check_spss_cells(chunk: pd.DataFrame, source: str) -> None:
    limit = f"the {SPSS_TEXT_BYTES:,} bytes that an SPSS string holds"
    problem = f"is over {limit}. Write .csv, .dta or .parquet instead."
    refuse_long_cells(chunk, source, lambda text: len(text.encode()) > SPSS_TEXT_BYTES, problem)


def write_spss(
    chunks: Chunks, path: Path, column_labels: Mapping[str, str], value_labels: ValueLabels
) -> None:
    frame, labels, codes = _variables(chunks, SPSS, column_labels, value_labels)
    check_spss_cells(frame, "The table")
    _write(
        "write_sav",
        frame,
        path,
        column_labels={name: cut_to_bytes(label, 256) for name, label in labels.items()},
        variable_value_labels={
            name: {code: cut_to_bytes(label, 120) for code, label in meanings.items()}
            for name, meanings in codes.items()
        },
        row_compress=True,  # or every essay is padded to the length of the longest
    )


def write_stata(
    chunks: Chunks, path: Path, column_labels: Mapping[str, str], value_labels: ValueLabels
) -> None:
    frame, labels, codes = _variables(chunks, STATA, column_labels, value_labels)
    whole = {
        name: {int(code): label for code, label in meanings.items() if _is_stata_code(code)}
        for name, meanings in codes.items()
    }
    if lost := [name for name in codes if len(whole[name]) < len(codes[name])]:
        log.info("Stata labels only whole numbers, so some values of %s have none.", listed(lost))
    _write(
        "write_dta",
        frame,
        path,
        column_labels={name: label[:_STATA_LABEL_CHARACTERS] for name, label in labels.items()},
        variable_value_labels={name: meanings for name, meanings in whole.items() if meanings},
    )


def _is_stata_code(code: str | float) -> bool:
    return isinstance(code, float) and code.is_integer() and int(code) in _STATA_CODES


def _write(writer: str, frame: pd.DataFrame, path: Path, **options: Any) -> None:
    import pyreadstat

    try:
        getattr(pyreadstat, writer)(frame, path, **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise WassaError(
            f"The table could not be written in this format ({error}). Write .csv instead."
        ) from error


def _variables(
    chunks: Chunks, naming: Naming, column_labels: Mapping[str, str], value_labels: ValueLabels
) -> tuple[pd.DataFrame, dict[str, str], ValueLabels]:
    """The whole table, its variable labels and its value labels, all under valid names."""
    table = pd.concat(chunks, ignore_index=True)
    columns = list(map(text_of, table.columns))
    names = naming.names_for(columns)
    if renamed := [name for name, column in zip(names, columns, strict=True) if name != column]:
        log.info("Giving these variables names that the format allows: %s.", listed(renamed, 5))
    variables, labels, codes = {}, {}, {}
    for name, column, (_, cells) in zip(names, columns, table.items(), strict=True):
        meanings = value_labels.get(column, {})
        has_text_codes = bool(meanings) and all(isinstance(code, str) for code in meanings)
        variables[name] = _typed(cells, has_text_codes)
        # A column that loses its name keeps it as its label.
        if label := column_labels.get(column, "" if name == column else column):
            labels[name] = label
        if variables[name].dtype.kind == "f":
            meanings = {float(code): meanings[code] for code in meanings if isinstance(code, Real)}
        elif not has_text_codes:
            meanings = {}
        if meanings:
            codes[name] = meanings
    return pd.DataFrame(variables), labels, codes


def _typed(cells: pd.Series, keep_text: bool) -> pd.Series:
    """Numbers if every cell is one, as in a CSV's column of ages. Else dates or times, or text."""
    if cells.dtype == "float64":
        return cells
    values = [None if isinstance(cell, str) and not cell else cell for cell in values_of(cells)]
    filled = [cell for cell in values if cell is not None]
    keep_text = keep_text or (all(map(_is_number, filled)) and bool(colliding_decimals(filled)))
    # An empty column of text, such as the notes of a clean run, is still text.
    if (filled or cells.dtype != "str") and not keep_text and all(map(_is_number, filled)):
        return pd.Series([None if cell is None else float(cell) for cell in values], dtype=float)
    kinds = {type(cell) for cell in filled}
    is_time = kinds in ({datetime.date}, {datetime.time}, {datetime.datetime}, {pd.Timestamp})
    # Neither program has time zones.
    if is_time and not any(getattr(cell, "tzinfo", None) for cell in filled):
        return pd.Series(values)
    # In both formats a zero byte ends the text.
    return pd.Series([as_text(cell).replace("\0", " ") for cell in values], dtype=object)


def _is_number(cell: object) -> bool:
    if isinstance(cell, int):
        return abs(cell) <= 2**53
    is_numeral = isinstance(cell, str | Decimal) and _NUMBER.fullmatch(str(cell))
    return isinstance(cell, float) or bool(is_numeral)
