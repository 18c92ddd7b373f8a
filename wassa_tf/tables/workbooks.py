"""Excel and OpenDocument workbooks."""

import logging
import re
import zipfile
from dataclasses import dataclass
from typing import Any

from wassa_tf.errors import InputError
from wassa_tf.tables import headers
from wassa_tf.tables.cells import listed, quoted, text_of
from wassa_tf.tables.columns import is_text_name
from wassa_tf.tables.content import Content
from wassa_tf.tables.limits import MAX_SHEET_CELLS, MAX_UNPACKED_BYTES
from wassa_tf.tables.rows import Rows, dtypes_of

log = logging.getLogger(__name__)

_LAST_CELL = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]+)(\d+)"')


@dataclass(frozen=True)
class _Sheet:
    name: str
    cells: list[list[Any]]
    head: list[list[str]]

    def promise(self) -> tuple[bool, int]:
        """A sheet that names a column of essays comes first. Failing that, the largest."""
        named = any(map(is_text_name, self.head[headers.find_header(self.head).position]))
        wide = len(self.cells[0]) > 1
        return named, wide if named else len(self.cells) * len(self.cells[0])


def read_workbook(content: Content, *, header: bool) -> Rows:
    _check_size(content)
    sheets = _visible_sheets(content)
    if not sheets:
        raise InputError(f"{content.name} is empty: no visible sheet holds anything.")
    sheet = max(sheets, key=_Sheet.promise)
    if others := [other.name for other in sheets if other is not sheet]:
        log.info(
            "Reading sheet %s of %s, not %s.", quoted(sheet.name), content.name, listed(others)
        )
    if header:
        found = headers.find_header(sheet.head)
        headers.accept_header(sheet.head, found, content.name)
        names, body = sheet.head[found.position], sheet.cells[found.first_data :]
    else:
        found = headers.Header(0, 0)
        names, body = [str(number + 1) for number in range(len(sheet.head[0]))], sheet.cells
    kept, _ = headers.without_empty_columns(names, body)
    rows = [[_as_typed(cell) for cell in row] for row in headers.only(kept, body)]
    if len(kept) > 1:
        rows = [row for row in rows if any(text_of(cell).strip() for cell in row)]
    dtypes, labels = dtypes_of(rows, len(kept)), headers.labels_of(sheet.head, found, kept)
    return Rows([names[i] for i in kept], len(rows), rows.__iter__, dtypes, labels=labels)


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


def _check_size(content: Content) -> None:
    """A sheet is held in memory whole, with every empty cell up to its far corner."""
    if not zipfile.is_zipfile(content.open()):
        return
    with zipfile.ZipFile(content.open()) as archive:
        size = sum(member.file_size for member in archive.infolist())
        if size > MAX_UNPACKED_BYTES:
            raise InputError(
                f"{content.name} unpacks to {size / 1e6:,.0f} MB, over the limit of "
                f"{MAX_UNPACKED_BYTES / 1e6:,.0f} MB. Save it as CSV, which can be any size."
            )
        for name in archive.namelist():
            with archive.open(name) as member:
                corner = _LAST_CELL.search(member.read(4096))
            if corner is None:
                continue
            width = sum((code - 64) * 26**place for place, code in enumerate(corner[1][::-1]))
            if width * int(corner[2]) > MAX_SHEET_CELLS:
                raise InputError(
                    f"{content.name} has a sheet that reaches row {int(corner[2]):,} and column "
                    f"{width:,}, over the limit of {MAX_SHEET_CELLS:,} cells. Delete the stray "
                    "rows and columns, or save it as CSV."
                )
