"""One reader for every command: any usual format in, rows as they were typed out."""

import logging
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Self

import pandas as pd

from wassa_tf.errors import InputError
from wassa_tf.tables import chats
from wassa_tf.tables.cells import listed
from wassa_tf.tables.content import Content
from wassa_tf.tables.delimited import read_delimited
from wassa_tf.tables.folders import Folder, read_zipped_texts
from wassa_tf.tables.formats import FORMATS, format_of
from wassa_tf.tables.json_files import read_json, read_turns
from wassa_tf.tables.rows import (
    CHUNK_CHARACTERS,
    Row,
    Rows,
    check_width,
    size_of,
    typed_rows,
    unique_names,
)
from wassa_tf.tables.typed_formats import read_parquet, read_statistics
from wassa_tf.tables.whatsapp import conversation_in
from wassa_tf.tables.workbooks import read_workbook

log = logging.getLogger(__name__)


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

    def __init__(self, content: Content | Folder, rows: Rows) -> None:
        self._content, self._rows = content, rows
        self.name = content.name
        self.path = content.path
        self.stem = content.stem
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

    @property
    def fingerprint(self) -> str:
        return self._content.fingerprint

    def chunks(
        self, size: int | Callable[[], int], skip: int = 0, stop: int | None = None
    ) -> Iterator[pd.DataFrame]:
        """Frames of at most `size` rows, indexed by row from 0. A function is asked each time."""
        rows = islice(self._rows.read(), skip, stop)
        while batch := _take(rows, size if isinstance(size, int) else size()):
            yield self._frame(batch, range(skip, skip + len(batch)))
            skip += len(batch)

    def frame(self) -> pd.DataFrame:
        frame = self._frame(list(self._rows.read()), range(self.rows))
        if self.column_labels:
            frame.attrs["column_labels"] = self.column_labels
        return frame

    def sample(self) -> pd.DataFrame:
        """A bounded number of rows from all over the file."""
        return self._frame(list(self._rows.sample.values()), list(self._rows.sample))

    def _frame(self, rows: list[Row], positions: range | list[int]) -> pd.DataFrame:
        self._content.require_unchanged()
        dtypes = self._rows.dtypes or ["str"] * len(self.columns)
        columns = zip(self.columns, zip(*rows, strict=True), dtypes, strict=True)
        frame = pd.DataFrame(
            {name: pd.Series(list(cells), dtype=dtype) for name, cells, dtype in columns}
        ).set_axis(pd.Index(positions))
        if self._rows.value_labels:
            frame.attrs["value_labels"] = self._rows.value_labels
        return frame


def _take(rows: Iterator[Row], most: int) -> list[Row]:
    batch, characters = [], 0
    for row in islice(rows, most):
        batch.append(row)
        characters += size_of(row)
        if characters > CHUNK_CHARACTERS:
            break
    return batch


def open_table(path: str | Path, *, header: bool = True) -> Table:
    """Read a whole table once to check it, so that a fault is found before any slow work.

    Args:
        path: A file, a folder of .txt files, or "-" for standard input.
        header: Whether a text table or workbook names its columns. If not, they are numbered.
    """
    try:
        if str(path) != "-" and Path(path).is_dir():
            folder = Folder(Path(path))
            return Table(folder, folder.rows)
    except OSError as error:
        raise InputError(f"{error.filename} cannot be read: {error.strerror}.") from None
    content = Content(path)
    try:
        return _checked(content, header)
    except BaseException:
        content.close()
        raise


def _checked(content: Content, header: bool) -> Table:
    kind = "file"
    try:
        kind = format_of(content)
        rows = _read(content, kind, header)
        # The reader of JSON has looked for conversations already.
        if kind != "JSON file" and set(rows.names).intersection(chats.LISTS):
            rows = read_turns(rows.records, content.name) or rows
    except InputError, MemoryError:
        raise
    except Exception as error:
        # Each library has its own errors for a damaged file, with no base in common.
        raise InputError(
            f"{content.name} is not a {kind} that can be read ({str(error).strip()[:200]}). It may "
            f"be damaged, cut short or locked by a password. Save it again as {FORMATS}."
        ) from error
    check_width(len(rows.names), content.name)
    if not rows.count or not rows.names:
        found = f"the header {listed(rows.names)} and no rows" if rows.names else "no rows"
        raise InputError(f"{content.name} has {found}. Check that the export finished.")
    table = Table(content, rows)
    if renamed := [new for new, old in zip(table.columns, rows.names, strict=True) if new != old]:
        log.info("Naming the empty or repeated headers of %s: %s.", table.name, listed(renamed))
    return table


def _read(content: Content, kind: str, header: bool) -> Rows:
    match kind:
        case "workbook":
            return read_workbook(content, header=header)
        case "Parquet file":
            return read_parquet(content)
        case "SPSS file" | "Stata file":
            return read_statistics(content, stata=kind == "Stata file")
        case "JSON file":
            return read_json(content)
        case "WhatsApp chat":
            chat = conversation_in(content.lines(), content.name)
            return typed_rows(list(chat), [list(chat.values())].__iter__)
        case "zip archive of texts":
            return read_zipped_texts(content)
        case _:
            return read_delimited(content, header=header, may_be_plain=kind == "text file")
