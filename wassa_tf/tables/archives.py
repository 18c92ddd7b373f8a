"""Compressed files and zip archives, unpacked as they are read and never onto the disk."""

import bz2
import gzip
import lzma
import re
import zipfile
from collections.abc import Callable
from operator import attrgetter
from pathlib import PurePosixPath
from typing import IO, Any

SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".zstd", ".zip")
_SYSTEM_NAMES = ("__macosx", "thumbs.db", "desktop.ini")


def _open_zstandard(stream: IO[bytes]) -> Any:
    from compression import zstd  # here, since a Python can be built without it

    # Reddit's dumps are packed with the largest window, which is refused unless asked for.
    return zstd.open(stream, options={zstd.DecompressionParameter.window_log_max: 31})


_COMPRESSIONS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": _open_zstandard,
}


def decompressed(stream: IO[bytes]) -> IO[bytes]:
    """The stream unpacked, if its first bytes say that it is compressed."""
    start = stream.read(8)
    stream.seek(0)
    unpack = next((opener for mark, opener in _COMPRESSIONS.items() if re.match(mark, start)), None)
    return stream if unpack is None else unpack(stream)


def files_in(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """An archive's files, less those that macOS and Windows add. Two may have the same name."""
    files = (file for file in archive.infolist() if not file.is_dir())
    return sorted(
        (file for file in files if not is_hidden(file.filename)), key=attrgetter("filename")
    )


def is_hidden(name: str) -> bool:
    parts = PurePosixPath(name.lower()).parts
    return any(part.startswith(".") or part in _SYSTEM_NAMES for part in parts)
