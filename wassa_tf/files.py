"""Writing files and folders so that nobody ever sees half of one."""

import errno
import hashlib
import itertools
import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from wassa_tf.errors import InputError


def cache_dir(name: str) -> Path:
    """A private folder under WASSA_CACHE, or else under the user's cache folder."""
    root = Path(os.environ.get("WASSA_CACHE") or platformdirs.user_cache_dir("wassa_tf"))
    (root / name).mkdir(mode=0o700, parents=True, exist_ok=True)
    return root / name


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield a hidden path to write, which becomes `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield draft
        with draft.open("rb") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def draft_folder(parent: Path) -> Iterator[Path]:
    """Yield a hidden folder to fill and publish. It is removed if it is still there afterwards."""
    draft = parent / f".{uuid.uuid4().hex}.partial"
    draft.mkdir(parents=True)
    try:
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def require_unused(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} already exists, and is never overwritten. Name a new folder.")


def publish(draft: Path, folder: Path) -> Path:
    """Rename `draft` to `folder`. A rename cannot replace a folder that holds anything."""
    require_unused(folder)
    return draft.rename(folder)


def publish_numbered(draft: Path, name: Callable[[int], str]) -> Path:
    """Rename `draft` to the sibling `name(n)`, one past the highest number in use there."""
    suffixes = (path.name.rpartition("-")[2] for path in draft.parent.iterdir())
    highest = max((int(suffix) for suffix in suffixes if suffix.isdecimal()), default=0)
    numbers = itertools.count(highest + 1)
    while True:
        try:
            return draft.rename(draft.with_name(name(next(numbers))))
        except OSError as error:
            # Another run took this number first.
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                raise
