"""Writing a table chunk by chunk, so that no reader ever sees half of one."""

import csv
import json
import math
import re
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pandas as pd

from wassa_tf.errors import InputError
from wassa_tf.files import atomic_file, check_writable
from wassa_tf.tables.cells import NUMBER, first_marked, is_null, text_of
from wassa_tf.tables.reading import Table

XLSX_ROWS = 1_048_575  # below the header
XLSX_COLUMNS = 16_384
XLSX_CHARACTERS = 32_767

Chunks = Iterable[pd.DataFrame]

_FORMULA = re.compile(r"\s*(=|[-+@]\s*\S)")
_PLAIN_NUMBER = re.compile(r"0|-?[1-9]\d{0,14}|-?(0|[1-9]\d{0,5})\.\d{0,8}[1-9]", re.ASCII)


def default_output(table: Table) -> Path:
    return Path(f"{table.stem}.predictions.csv")


def is_standard_output(out: Path | str) -> bool:
    return str(out) == "-"


def check_output(out: Path | str, inputs: Sequence[Path | None], rows: int = 0) -> None:
    """Refuse, before any slow work, an output that could not or must not be written."""
    if is_standard_output(out):
        return
    out = Path(out)
    check_writable(out, inputs, "-o")
    _writer_for(out)
    if _is_xlsx(out):
        _check_xlsx_size(rows, 0)


def check_fits(table: Table, out: Path | str) -> None:
    """Refuse early a table that the format of `out` could not hold whole."""
    if _is_xlsx(out):
        _check_xlsx_size(table.rows, len(table.columns))
    check_cells_fit(table, out)


def check_cells_fit(table: Table, out: Path | str) -> None:
    """Refuse early a table that Excel could hold only by cutting a cell short."""
    if _is_xlsx(out):
        for chunk in table.chunks(10_000):
            _check_xlsx_cells(chunk, table.name)


def write_table(chunks: Chunks, out: Path | str) -> None:
    """Write in the format that the suffix names. "-" is CSV on standard output."""
    if is_standard_output(out):
        sys.stdout.flush()
        # Bytes, so that the locale cannot change the encoding.
        _write_rows(chunks, lambda line: sys.stdout.buffer.write(line.encode()), ",")
        sys.stdout.buffer.flush()
        return
    write = _writer_for(Path(out))
    with atomic_file(Path(out)) as draft:
        write(chunks, draft)


def _writer_for(out: Path) -> Callable[[Chunks, Path], None]:
    if out.suffix.lower() not in WRITERS:
        raise InputError(
            f"The name {out} does not end in a format that can be written. "
            f"Use {', '.join(WRITERS)}, or - for standard output."
        )
    return WRITERS[out.suffix.lower()]


def _values(column: pd.Series) -> list[Any]:
    """Python values, with None for every kind of null."""
    if column.dtype == "float32":
        import pyarrow as pa

        # By way of text, or 3.7 would be written as 3.700000047683716.
        return pa.array(column).cast("string").cast("float64").to_pylist()
    return [None if is_null(cell) else cell for cell in column.tolist()]


def _rows(chunk: pd.DataFrame, convert: Callable[[Any], Any]) -> Iterator[tuple[Any, ...]]:
    return zip(*(map(convert, _values(column)) for _, column in chunk.items()), strict=True)


def as_text(cell: object) -> str:
    if isinstance(cell, list | dict):
        cell = json.dumps(cell, ensure_ascii=False, default=str)
    return text_of(cell)


def _inert(cell: object) -> str:
    """Text that no spreadsheet runs as a formula. Numbers such as -3 are left as they are."""
    if type(cell) is float:
        return repr(cell).removesuffix(".0")
    text = as_text(cell)
    runs = _FORMULA.match(text) and not NUMBER.fullmatch(text.strip().removesuffix("%"))
    return f"'{text}" if runs else text


def _write_delimited(chunks: Chunks, path: Path, separator: str) -> None:
    # Excel reads UTF-8 only after a byte-order mark.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        _write_rows(chunks, file.write, separator)


def _write_rows(chunks: Chunks, write: Callable[[str], object], separator: str) -> None:
    # csv quotes only the line breaks in its own terminator, so it keeps "\r\n" and we trim it.
    lines = SimpleNamespace(write=lambda line: write(line[:-2] + "\n"))
    writer = csv.writer(lines, delimiter=separator)
    for number, chunk in enumerate(chunks):
        if number == 0:
            writer.writerow(map(_inert, chunk.columns))
        writer.writerows(_rows(chunk, _inert))


def _write_json_lines(chunks: Chunks, path: Path) -> None:
    def finite(cell: object) -> object:
        return str(cell) if isinstance(cell, float) and math.isinf(cell) else cell

    encode = json.JSONEncoder(ensure_ascii=False, default=text_of).encode
    # A lone surrogate becomes the escape that JSON has for it.
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        for chunk in chunks:
            names = list(map(text_of, chunk.columns))
            for row in _rows(chunk, finite):
                file.write(encode(dict(zip(names, row, strict=True))) + "\n")


def _write_parquet(chunks: Chunks, path: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def array(column: pd.Series) -> Any:
        if column.dtype != object and column.dtype != "str":
            return pa.array(column, from_pandas=True)
        # A Parquet column has one type, and only text can hold a mixture.
        return pa.array([None if it is None else as_text(it) for it in _values(column)], "string")

    with ExitStack() as stack:
        writer = None
        for chunk in chunks:
            arrays = [array(column) for _, column in chunk.items()]
            table = pa.table(arrays, names=list(map(text_of, chunk.columns)))
            writer = writer or stack.enter_context(pq.ParquetWriter(path, table.schema))
            writer.write_table(table.cast(writer.schema))
        if writer is None:
            pq.write_table(pa.table({}), path)


def _is_xlsx(out: Path | str) -> bool:
    return Path(out).suffix.lower() == ".xlsx"


def _check_xlsx_size(rows: int, columns: int) -> None:
    if rows > XLSX_ROWS or columns > XLSX_COLUMNS:
        raise InputError(
            f"An Excel sheet holds at most {XLSX_ROWS:,} rows and {XLSX_COLUMNS:,} columns, and "
            "this table has more. Write .csv or .parquet instead."
        )


def _check_xlsx_cells(chunk: pd.DataFrame, source: str) -> None:
    for _, column in chunk.items():
        long = pd.Series([len(as_text(cell)) > XLSX_CHARACTERS for cell in column.tolist()])
        if long.any():
            raise InputError(
                f"{first_marked(column, long, source)} is over the {XLSX_CHARACTERS:,} characters "
                "that an Excel cell holds. Write .csv or .parquet instead."
            )


def _write_xlsx(chunks: Chunks, path: Path) -> None:
    import xlsxwriter

    # The library spools rows to named files, which belong with the output and not in /tmp.
    with tempfile.TemporaryDirectory(prefix=".", dir=path.parent) as spool:
        options = {"constant_memory": True, "tmpdir": spool, "use_zip64": True}
        workbook = xlsxwriter.Workbook(path, options)
        sheet = workbook.add_worksheet()
        written = 0
        for chunk in chunks:
            _check_xlsx_size(written + len(chunk), chunk.shape[1])
            _check_xlsx_cells(chunk, "The table")
            if not written:
                _write_xlsx_row(sheet, 0, map(text_of, chunk.columns))
            for row in _rows(chunk, _xlsx_value):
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


WRITERS: dict[str, Callable[[Chunks, Path], None]] = {
    ".csv": partial(_write_delimited, separator=","),
    ".tsv": partial(_write_delimited, separator="\t"),
    ".xlsx": _write_xlsx,
    ".parquet": _write_parquet,
    ".jsonl": _write_json_lines,
}
