"""A file's bytes and lines, as often as they are needed, whatever they came from."""

import gzip
import hashlib
import io
import logging
import os
import shutil
import sys
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import IO, Any, cast

from wassa_tf.errors import InputError
from wassa_tf.tables.limits import MAX_LINE_CHARACTERS

log = logging.getLogger(__name__)

_BLOCK = 1 << 16


class Content:
    """A file, a pipe or standard input ("-"), unpacked if it is gzip."""

    def __init__(self, path: str | Path) -> None:
        self.path = None if str(path) == "-" else Path(path)
        self.name = "standard input" if self.path is None else self.path.name
        self._on_disk: os.stat_result | None = None
        self._file = self._hold()
        self.close = weakref.finalize(self, self._file.close)
        self._stamp = self._current_stamp()
        self._packed = _Cursor(self._file).read(2) == b"\x1f\x8b"

    def _hold(self) -> IO[bytes]:
        if self.path is None:
            if sys.stdin is None or sys.stdin.isatty():
                raise InputError(
                    "Nothing is piped to standard input. Pipe a table, or name a file."
                )
            with suppress(io.UnsupportedOperation):  # a stream in memory is no file
                self._on_disk = os.fstat(sys.stdin.fileno())
            return _spooled(sys.stdin.buffer)
        try:
            file = self.path.open("rb")
        except FileNotFoundError:
            raise InputError(f"There is no file {self.path}. Check the path.") from None
        except IsADirectoryError:
            raise InputError(f"{self.path} is a folder. Name a file in it.") from None
        except OSError as error:
            raise InputError(f"{self.path} cannot be read: {error.strerror}.") from None
        self._on_disk = os.fstat(file.fileno())
        if file.seekable():
            return file
        with file:
            return _spooled(file)

    def is_same_file(self, status: os.stat_result) -> bool:
        return self._on_disk is not None and os.path.samestat(self._on_disk, status)

    def _current_stamp(self) -> tuple[int, int] | None:
        if isinstance(self._file, tempfile.SpooledTemporaryFile):
            return None
        status = os.fstat(self._file.fileno())
        return status.st_size, status.st_mtime_ns

    def require_unchanged(self) -> None:
        if self._current_stamp() != self._stamp:
            raise InputError(f"{self.name} changed while it was being read. Run the command again.")

    def open(self) -> IO[bytes]:
        stream = io.BufferedReader(_Cursor(self._file), _BLOCK)
        return cast(IO[bytes], gzip.GzipFile(fileobj=stream) if self._packed else stream)

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.file_digest(_Cursor(self._file), "sha256").hexdigest()

    @cached_property
    def encoding(self) -> str:
        import chardet

        # Plain ASCII says nothing, and a large file can begin with megabytes of it.
        stream = self.open()
        blocks = iter(partial(stream.read, _BLOCK), b"")
        telling = next((block for block in blocks if not block.isascii() or b"\0" in block), b"")
        sample = telling + stream.read(4 * _BLOCK)
        # What spreadsheets save today. DOS and mainframe code pages only add wrong guesses.
        era = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_MAC
        found = chardet.detect(sample, encoding_era=era, prefer_superset=True)["encoding"]
        if found and not found.lower().startswith("utf"):
            log.info("Reading %s as %s text.", self.name, found)
        return found or "utf-8"

    def lines(self) -> Iterator[str]:
        """Each line with its own line end."""
        text = io.TextIOWrapper(self.open(), self.encoding, newline="")
        number = 0
        try:
            for number, line in enumerate(iter(partial(text.readline, MAX_LINE_CHARACTERS), ""), 1):
                if len(line) == MAX_LINE_CHARACTERS:
                    raise InputError(
                        f"{self.name}, line {number} is over the limit of "
                        f"{MAX_LINE_CHARACTERS:,} characters. Shorten or remove it."
                    )
                yield line
        except UnicodeError:
            where = f" after line {number}" if number else ""
            raise InputError(
                f"{self.name} holds bytes{where} that are not {self.encoding} text. "
                "Save it as CSV UTF-8 or as an Excel workbook."
            ) from None


def _spooled(pipe: IO[bytes]) -> IO[bytes]:
    """A pipe can be read only once. Its copy has no name on disk, so no kill can leave it."""
    copy = tempfile.SpooledTemporaryFile(max_size=1 << 23)  # noqa: SIM115
    shutil.copyfileobj(pipe, copy)
    return copy


class _Cursor(io.RawIOBase):
    """A reading position of its own in a shared file."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._position = file, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._file.seek(self._position)
        self._position = self._file.seek(offset, whence)
        return self._position

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self._position)
        data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
