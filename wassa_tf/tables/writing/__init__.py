"""Writing a table chunk by chunk, so that no reader ever sees half of one."""

import sys
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from wassa_tf.errors import InputError
from wassa_tf.files import atomic_file
from wassa_tf.tables.reading import Table
from wassa_tf.tables.writing import excel, parquet, statistics, text
from wassa_tf.tables.writing.values import Chunks

WRITERS: dict[str, Callable[..., None]] = {
    ".csv": partial(text.write_delimited, separator=","),
    ".tsv": partial(text.write_delimited, separator="\t"),
    ".xlsx": excel.write_xlsx,
    ".parquet": parquet.write_parquet,
    ".jsonl": text.write_json_lines,
    ".sav": statistics.write_spss,
    ".dta": statistics.write_stata,
}
_CHECKED_ROWS = 10_000


def default_output(table: Table) -> Path:
    return Path(f"{table.stem}.predictions.csv")


def is_standard_output(out: Path | str) -> bool:
    return str(out) == "-"


def guards_formulas(out: Path | str) -> bool:
    """Whether, in this format, text that `needs_guard` gets a leading apostrophe."""
    return is_standard_output(out) or _suffix(out) in (".csv", ".tsv")


def check_fits(table: Table, out: Path | str) -> None:
    """Refuse early a table that the format of `out` could hold only by cutting it short."""
    if _suffix(out) == ".xlsx":
        excel.check_size(table.rows, len(table.columns))
        for chunk in table.chunks(_CHECKED_ROWS):
            excel.check_cells(chunk, table.name)
    if _suffix(out) in statistics.SUFFIXES:
        statistics.check_size(table.rows, len(table.columns))
    if _suffix(out) == ".sav":
        for chunk in table.chunks(_CHECKED_ROWS):
            statistics.check_spss_cells(chunk, table.name)


def write_table(
    chunks: Chunks,
    out: Path | str,
    column_labels: Mapping[str, str] | None = None,
    value_labels: Mapping[str, Mapping[Any, str]] | None = None,
) -> None:
    """Write a table, replacing whatever is there. For a user's path, see `destinations`.

    Args:
        chunks: The rows, in frames that all have the same columns.
        out: Its suffix picks the format. "-" is CSV on standard output.
        column_labels: What each column holds, for SPSS and Stata.
        value_labels: What the codes in each column mean, for SPSS and Stata.
    """
    if is_standard_output(out):
        sys.stdout.flush()
        # Bytes, so that the locale cannot change the encoding.
        text.write_rows(chunks, lambda line: sys.stdout.buffer.write(line.encode()), ",")
        sys.stdout.buffer.flush()
        return
    if _suffix(out) not in WRITERS:
        raise InputError(f"The name {out} ends in none of {', '.join(WRITERS)}.")
    has_labels = _suffix(out) in statistics.SUFFIXES
    labels = (column_labels or {}, value_labels or {}) if has_labels else ()
    with atomic_file(Path(out)) as draft:
        WRITERS[_suffix(out)](chunks, draft, *labels)


def _suffix(out: Path | str) -> str:
    return Path(out).suffix.lower()
