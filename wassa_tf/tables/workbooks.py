"""Excel and OpenDocument workbooks."""

import logging
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from wassa_tf.errors import InputError
from wassa_tf.tables import headers
from wassa_tf.tables.cells import listed, quoted, text_of
from wassa_tf.tables.columns import find_column, is_text_name
from wassa_tf.tables.content import Content
from wassa_tf.tables.formats import format_of
from wassa_tf.tables.rows import Rows, typed_rows
from wassa_tf.tables.sheet_sizes import check_size

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Sheet:
    name: str
    cells: list[list[Any]]
    head: list[list[str]]

    @property
    def names(self) -> list[str]:
        return headers.find_header(self.head).names

    def promise(self) -> tuple[bool, int]:
        """A sheet that names a column of essays comes first. Failing that, the largest."""
        named = any(map(is_text_name, self.names))
        wide = len(self.cells[0]) > 1
        return named, wide if named else len(self.cells) * len(self.cells[0])


def read_workbook(content: Content, *, header: bool) -> Rows:
    check_size(content)
    sheets = _visible_sheets(content)
    if not sheets:
        raise InputError(f"{content.name} is empty: no visible sheet holds anything.")
    sheet = max(sheets, key=_Sheet.promise)
    if others := [other.name for other in sheets if other is not sheet]:
        log.info(
            "Reading sheet %s of %s, not %s.", quoted(sheet.name), content.name, listed(others)
        )
    found = headers.find_header(sheet.head) if header else headers.no_header(sheet.head)
    if header:
        headers.accept_header(sheet.head, found, content.name)
    body = sheet.cells[found.first_data :]
    unnamed = [column for column, name in enumerate(found.names) if not name.strip()]
    empty = [column for column in unnamed if all(row[column] == "" for row in body)]
    if len(found.names) - len(empty) > 1:
        body = [row for row in body if any(text_of(cell).strip() for cell in row if cell != "")]
    rows = [[_as_typed(cell) for cell in row] for row in body]
    return replace(typed_rows(found.names, rows.__iter__), labels=found.labels).without(empty)


def tabs_with_column(path: Path, column: str) -> list[str]:
    """The names of the visible sheets that have `column`, in the workbook at `path`."""
    with closing(Content(path)) as content:
        sheets = _visible_sheets(content) if format_of(content) == "workbook" else []
    return [sheet.name for sheet in sheets if find_column(sheet.names, column)]


def _as_typed(cell: object) -> object:
    # A workbook stores every number as a float.
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return None if cell == "" else cell


def _visible_sheets(content: Content) -> list[_Sheet]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    sheets = []
    with CalamineWorkbook.from_filelike(content.open()) as workbook:
        for about in workbook.sheets_metadata:
            if about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet:
                cells = workbook.get_sheet_by_name(about.name, load_merged_cells=False).to_python()
                head = [[text_of(cell) for cell in row] for row in cells[: headers.HEAD_ROWS]]
                if any(map(headers.filled, head)):
                    sheets.append(_Sheet(about.name, cells, head))
    return sheets
