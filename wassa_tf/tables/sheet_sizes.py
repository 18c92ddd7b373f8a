"""Refusing a workbook that would fill the memory, before it is loaded.

A sheet is held whole, with every empty cell up to its far corner. The size that a sheet declares
may be absent or count cells that are only formatted, so the cells themselves are measured.
"""

import re
import zipfile
from dataclasses import dataclass
from typing import IO
from xml.etree import ElementTree

from wassa_tf.errors import InputError
from wassa_tf.tables.content import Content
from wassa_tf.tables.limits import MAX_SHEET_CELLS, MAX_SPARSE_SHEET_CELLS, MAX_UNPACKED_BYTES

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c (?:[^>]* )?r="([A-Z]+)(\d+)"[^>]*(?<!/)>(?!</)')
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


@dataclass
class Extent:
    rows: int = 0
    columns: int = 0
    filled: int = 0


def check_size(content: Content) -> None:
    if not zipfile.is_zipfile(content.open()):
        return  # an old .xls, which cannot be large
    with zipfile.ZipFile(content.open()) as archive:
        size = sum(member.file_size for member in archive.infolist())
        if size > MAX_UNPACKED_BYTES:
            raise InputError(
                f"{content.name} unpacks to {size / 1e6:,.0f} MB, over the limit of "
                f"{MAX_UNPACKED_BYTES / 1e6:,.0f} MB. Save it as CSV, which can be any size."
            )
        for name in archive.namelist():
            if name == "content.xml" or re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                measure = _ods_extent if name == "content.xml" else _xlsx_extent
                with archive.open(name) as sheet:
                    _check_extent(measure(sheet), content.name)


def _check_extent(extent: Extent, source: str) -> None:
    cells = extent.rows * extent.columns
    sparse = extent.filled < cells / 100
    limit = MAX_SPARSE_SHEET_CELLS if sparse else MAX_SHEET_CELLS
    if cells > limit:
        raise InputError(
            f"{source} has a sheet that reaches row {extent.rows:,} and column {extent.columns:,}, "
            f"over the limit of {limit:,} cells{' for a nearly empty sheet' if sparse else ''}. "
            "Delete any stray cell out there (Ctrl+End goes to it), or save the table as CSV."
        )


def _xlsx_extent(sheet: IO[bytes]) -> Extent:
    extent, rest = Extent(), b""
    while block := sheet.read(1 << 20):
        block = rest + block
        cells = _FILLED_CELL.findall(block)
        rest = block[block.rfind(b">") + 1 :][:1000]  # a tag may go on in the next block
        if cells:
            letters, numbers = map(set, zip(*cells, strict=True))
            last = max(letters, key=lambda name: (len(name), name))
            column = sum((code - 64) * 26**place for place, code in enumerate(last[::-1]))
            extent.columns = max(extent.columns, column)
            extent.rows = max(extent.rows, *map(int, numbers))
            extent.filled += len(cells)
    return extent


def _ods_extent(sheets: IO[bytes]) -> Extent:
    """The far corner over all sheets. OpenDocument writes a run of like rows or cells once."""
    extent, row = Extent(), 0
    for _, element in ElementTree.iterparse(sheets):
        if element.tag == f"{_ODS}table":
            row = 0
        elif element.tag == f"{_ODS}table-row":
            row += int(element.get(f"{_ODS}number-rows-repeated", 1))
            column = 0
            for cell in element:
                column += int(cell.get(f"{_ODS}number-columns-repeated", 1))
                if len(cell) or any(name.endswith("value-type") for name in cell.attrib):
                    extent.rows, extent.columns = max(extent.rows, row), max(extent.columns, column)
                    extent.filled += 1
            element.clear()
    return extent
