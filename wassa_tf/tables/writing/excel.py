"""Writing an Excel workbook."""

import math
import re
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from wassa_tf.errors import InputError
from wassa_tf.tables.cells import text_of
from wassa_tf.tables.writing.values import Chunks, as_text, refuse_long_cells, rows_of

XLSX_ROWS = 1_048_575  # below the header
XLSX_COLUMNS = 16_384
XLSX_CHARACTERS = 32_767

_PLAIN_NUMBER = re.compile(r"0|-?[1-9]\d{0,14}|-?(0|[1-9]\d{0,5})\.\d{0,8}[1-9]", re.ASCII)


def check_size(rows: int, columns: int) -> None:
    if rows > XLSX_ROWS or columns > XLSX_COLUMNS:
        raise InputError(
            f"An Excel sheet holds at most {XLSX_ROWS:,} rows and {XLSX_COLUMNS:,} columns, and "
            "this table has more. Write .csv or .parquet instead."
        )


def check_cells(chunk: pd.DataFrame, source: str) -> None:
    limit = f"the {XLSX_CHARACTERS:,} characters that an Excel cell holds"
    problem = f"is over {limit}. Write .csv or .parquet instead."
    refuse_long_cells(chunk, source, lambda text: len(text) > XLSX_CHARACTERS, problem)


def write_xlsx(chunks: Chunks, path: Path) -> None:
    import xlsxwriter

    # The library spools rows to named files, which belong with the output and not in /tmp.
    with tempfile.TemporaryDirectory(prefix=".", dir=path.parent) as spool:
        options = {"constant_memory": True, "tmpdir": spool, "use_zip64": True}
        workbook = xlsxwriter.Workbook(path, options)
        sheet = workbook.add_worksheet()
        written = 0
        for chunk in chunks:
            check_size(written + len(chunk), chunk.shape[1])
            check_cells(chunk, "The table")
            if not written:
                _write_xlsx_row(sheet, 0, map(text_of, chunk.columns))
            for row in rows_of(chunk, _xlsx_value):
                written += 1
                _write_xlsx_row(sheet, written, row)
        try:
            workbook.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None


def _xlsx_value(cell: object) -> str | float:
    """A number where Excel would show it as it was typed, and otherwise text, as for 007."""
    if isinstance(cell, bool) or (isinstance(cell, float) and math.isfinite(cell)):
        return cell
    text = as_text(cell)
    return float(text) if _PLAIN_NUMBER.fullmatch(text) else text


def _write_xlsx_row(sheet: Any, row: int, cells: Iterable[str | float]) -> None:
    for column, cell in enumerate(cells):
        if not isinstance(cell, str):
            sheet.write(row, column, cell)
        elif cell.startswith("<r>") and cell.endswith("</r>"):
            # The library would take this for its own markup, and leave it unescaped.
            sheet.write_rich_string(row, column, cell[0], cell[1], cell[2:])
        elif cell:
            sheet.write_string(row, column, cell)
