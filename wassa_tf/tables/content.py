"""A file's bytes and lines, as often as they are needed, whatever they came from."""

import hashlib
import io
import logging
import os
import shutil
import sys
import tempfile
import weakref
import zipfile
from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from wassa_tf.errors import InputError
from wassa_tf.tables import archives
from wassa_tf.tables.limits import MAX_LINE_CHARACTERS

log = logging.getLogger(__name__)

_BLOCK = 1 << 16


class Content:
    """A file, a pipe or standard input ("-"), unpacked if it is compressed."""

    def __init__(self, path: str | Path) -> None:
        self.path = None if str(path) == "-" else Path(path)
        self.name = "standard input" if self.path is None else self.path.name
        self._file = self._hold()
        self.close = weakref.finalize(self, self._file.close)
        self._stamp = self._current_stamp()
        # The file to read in a zip archive.
        self.member: str | None = None
        unpacked = Path("stdin" if self.path is None else self.name)
        if unpacked.suffix.lower() in archives.SUFFIXES:
            unpacked = Path(unpacked.stem)
        self.stem, self.suffix = unpacked.stem, unpacked.suffix.lower()

    def enter(self, member: str) -> None:
        """From now on, read this file of the zip archive."""
        self.member, self.suffix = member, PurePosixPath(member).suffix.lower()

    def _hold(self) -> IO[bytes]:
        if self.path is None:
            if sys.stdin is None or sys.stdin.isatty():
                raise InputError(
                    "Nothing is piped to standard input. Pipe a table, or name a file."
                )
            return _spooled(sys.stdin.buffer)
        try:
            file = self.path.open("rb")
        except FileNotFoundError:
            raise InputError(f"There is no file {self.path}. Check the path.") from None
        except OSError as error:
            raise InputError(f"{self.path} cannot be read: {error.strerror}.") from None
        if file.seekable():
            return file
        with file:
            return _spooled(file)

    def _current_stamp(self) -> tuple[int, int] | None:
        if isinstance(self._file, tempfile.SpooledTemporaryFile):
            return None
        return stamp_of(os.fstat(self._file.fileno()))

    def require_unchanged(self) -> None:
        if self._current_stamp() != self._stamp:
            raise changed(self.name)

    def open(self) -> IO[bytes]:
        stream = archives.decompressed(io.BufferedReader(_Cursor(self._file), _BLOCK))
        if self.member is None:
            return stream
        return archives.decompressed(zipfile.ZipFile(stream).open(self.member))

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.file_digest(_Cursor(self._file), "sha256").hexdigest()

    @cached_property
    def encoding(self) -> str:
        return encoding_of(self.open(), self.name)

    def lines(self, newline: str = "") -> Iterator[str]:
        """Each line with its own line end. `newline` is the one to split at, or "" for any."""
        text = io.TextIOWrapper(self.open(), self.encoding, newline=newline)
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
            where = f"{self.name}, after line {number}," if number else self.name
            raise undecodable(where, self.encoding) from None


def encoding_of(stream: IO[bytes], source: str) -> str:
    import chardet

    # Plain ASCII says nothing, and a large file can begin with megabytes of it.
    blocks = iter(partial(stream.read, _BLOCK), b"")
    telling = next((block for block in blocks if not block.isascii() or b"\0" in block), b"")
    sample = telling + stream.read(4 * _BLOCK)
    # What spreadsheets save today. DOS's code pages and the Mac's rare ones only add wrong guesses.
    era = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_MAC
    rare = ("mac-cyrillic", "mac-greek", "mac-iceland", "mac-latin2", "mac-turkish")
    found = chardet.detect(sample, encoding_era=era, exclude_encodings=rare, prefer_superset=True)[
        "encoding"
    ]
    if found and not found.lower().startswith("utf"):
        log.info("Reading %s as %s text.", source, found)
    return found or "utf-8"


def undecodable(where: str, encoding: str) -> InputError:
    return InputError(f"{where} holds bytes that are not {encoding} text. Save it again as UTF-8.")


def stamp_of(status: os.stat_result) -> tuple[int, int]:
    """What changes when a file is written to."""
    return status.st_size, status.st_mtime_ns


def changed(source: str) -> InputError:
    return InputError(f"{source} changed while it was being read. Run the command again.")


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
