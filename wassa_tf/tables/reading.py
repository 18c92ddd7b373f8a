"""One reader for every command: any usual format in, rows as they were typed out."""

import logging
import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Self

import pandas as pd

from wassa_tf.errors import InputError
from wassa_tf.tables.cells import listed
from wassa_tf.tables.columns import SAMPLE_ROWS
from wassa_tf.tables.content import Content
from wassa_tf.tables.delimited import read_delimited
from wassa_tf.tables.rows import Row, Rows, check_width, unique_names
from wassa_tf.tables.typed_formats import read_json_lines, read_parquet, read_statistics
from wassa_tf.tables.workbooks import read_workbook

log = logging.getLogger(__name__)

# Long essays and wide rows make a chunk end early, so that memory stays flat.
CHUNK_CHARACTERS = 4_000_000
_CELL_OVERHEAD = 16

# A format is known by its first bytes, since a pipe has no suffix and a suffix can be wrong.
_SIGNATURES = {
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "Parquet file": rb"PAR1[\x00-\x1f]",
    "SPSS file": rb"\$FL[23]",
    "Stata file": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
    "JSON Lines file": rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"',
    "document": rb"%PDF-|\{\\rtf|\x89PNG|\xff\xd8\xff|BZh\d1AY|\xfd7zXZ|<(\?xml|!DOCTYPE|html)",
}
_BINARY_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".ods", ".parquet", ".sav", ".zsav", ".dta")
_FORMATS = "CSV, TSV, Excel, SPSS, Stata, Parquet, JSON Lines or plain text"


class Table:
    """A checked file whose rows can be read any number of times, until it is closed.

    Attributes:
        name: The file's name, for messages.
        path: Where it is, or None for standard input.
        stem: Its name without suffixes, to name an output after.
        columns: The columns' names, all different.
        rows: The number of rows.
        column_labels: The wording of a column's question, where the file gives one.
        value_labels: What the codes in a column mean, where an SPSS or Stata file says.
        conversation_column: In a chat log, the column that numbers the conversations.
    """

    def __init__(self, content: Content, rows: Rows) -> None:
        self._content, self._rows = content, rows
        self.name = content.name
        self.path = content.path
        self.stem = _unpacked_name(content).stem
        self.columns = unique_names(rows.names)
        self.rows = rows.count
        labels = zip(self.columns, rows.labels, strict=False)
        self.column_labels = {name: label.strip() for name, label in labels if label.strip()}
        self.value_labels = rows.value_labels
        self.conversation_column = rows.conversation_column

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the file, which Windows cannot delete or replace while it is open."""
        self._content.close()

    def is_same_file(self, path: str | Path) -> bool:
        """Whether the rows come from the file at `path`, under any name or as standard input."""
        try:
            return self._content.is_same_file(Path(path).stat())
        except OSError:
            return False

    @property
    def fingerprint(self) -> str:
        return self._content.fingerprint

    def chunks(self, size: int | Callable[[], int], skip: int = 0) -> Iterator[pd.DataFrame]:
        """Frames of at most `size` rows, indexed by row from 0. A function is asked each time."""
        rows = islice(self._rows.read(), skip, None)
        while batch := _take(rows, size if isinstance(size, int) else size()):
            yield self._frame(batch, range(skip, skip + len(batch)))
            skip += len(batch)

    def frame(self) -> pd.DataFrame:
        return self._frame(list(self._rows.read()), range(self.rows))

    def sample(self) -> pd.DataFrame:
        """A bounded number of rows from all over the file."""
        step = -(-self.rows // SAMPLE_ROWS)
        rows = _take(islice(self._rows.read(), 0, None, step), SAMPLE_ROWS)
        return self._frame(rows, range(0, len(rows) * step, step))

    def _frame(self, rows: list[Row], positions: range) -> pd.DataFrame:
        self._content.require_unchanged()
        dtypes = self._rows.dtypes or ["str"] * len(self.columns)
        columns = zip(self.columns, zip(*rows, strict=True), dtypes, strict=True)
        frame = pd.DataFrame(
            {name: pd.Series(list(cells), dtype=dtype) for name, cells, dtype in columns}
        ).set_axis(pd.RangeIndex.from_range(positions))
        if self._rows.value_labels:
            frame.attrs["value_labels"] = self._rows.value_labels
        return frame


def _take(rows: Iterator[Row], most: int) -> list[Row]:
    batch, characters = [], 0
    for row in islice(rows, most):
        batch.append(row)
        characters += _CELL_OVERHEAD * len(row) + sum([len(c) for c in row if type(c) is str])
        if characters > CHUNK_CHARACTERS:
            break
    return batch


def open_table(path: str | Path, *, header: bool = True) -> Table:
    """Check a whole file, or standard input for "-". Without `header`, columns are numbered."""
    content = Content(path)
    try:
        return _checked(content, header)
    except BaseException:
        content.close()
        raise


def _checked(content: Content, header: bool) -> Table:
    kind = "file"
    try:
        kind = _format_of(content)
        rows = _read(content, kind, header)
    except (InputError, MemoryError):
        raise
    except Exception as error:
        # Each library has its own errors for a damaged file, with no base in common.
        raise InputError(
            f"{content.name} is not a {kind} that can be read ({str(error).strip()[:200]}). It may "
            f"be damaged, cut short or locked by a password. Save it again as {_FORMATS}."
        ) from error
    check_width(len(rows.names), content.name)
    if not rows.count or not rows.names:
        found = f"the header {listed(rows.names)} and no rows" if rows.names else "no rows"
        raise InputError(f"{content.name} has {found}. Check that the export finished.")
    table = Table(content, rows)
    if renamed := [new for new, old in zip(table.columns, rows.names, strict=True) if new != old]:
        log.info("Naming the empty or repeated headers of %s: %s.", table.name, listed(renamed))
    return table


def _unpacked_name(content: Content) -> Path:
    name = Path("stdin" if content.path is None else content.name)
    return Path(name.stem) if name.suffix.lower() == ".gz" else name


def _format_of(content: Content) -> str:
    start = content.open().read(1024)
    if not start:
        raise InputError(f"{content.name} is empty. Check that the export finished.")
    suffix = _unpacked_name(content).suffix.lower()
    signed = next((kind for kind, mark in _SIGNATURES.items() if re.match(mark, start)), None)
    if signed == "document" or (signed is None and suffix in _BINARY_SUFFIXES):
        raise InputError(f"{content.name} does not hold a table. Save it as {_FORMATS}.")
    if signed is None and suffix in (".jsonl", ".ndjson", ".json"):
        return "JSON Lines file"
    return signed or ("table" if suffix in (".csv", ".tsv", ".tab") else "text file")


def _read(content: Content, kind: str, header: bool) -> Rows:
    match kind:
        case "workbook":
            return read_workbook(content, header=header)
        case "Parquet file":
            return read_parquet(content)
        case "SPSS file" | "Stata file":
            return read_statistics(content, stata=kind == "Stata file")
        case "JSON Lines file":
            return read_json_lines(content)
        case _:
            return read_delimited(content, header=header, may_be_plain=kind == "text file")
