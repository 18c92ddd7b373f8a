"""Writing files and folders so that nobody ever sees half of one."""

import errno
import hashlib
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterable, Iterator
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


def check_writable(
    out: Path, inputs: Iterable[str | Path | None], option: str, suffixes: tuple[str, ...] = ()
) -> None:
    """Refuse, before any slow work, a file that could not or must not be written."""
    advice = f"Name another with {option}."
    try:
        if out.is_dir():
            raise InputError(f"{out} is a folder, not a file. {advice}")
        existing = [path for path in inputs if path and Path(path).exists()]
        if out.exists() and any(map(out.samefile, existing)):
            raise InputError(f"{out} is an input, and is never overwritten. {advice}")
        if suffixes and out.suffix.lower() not in suffixes:
            raise InputError(f"{out} does not end in {suffixes[0]}. {advice}")
        folder = next(parent for parent in out.absolute().parents if parent.exists())
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"{out} cannot be written: {error.strerror}. {advice}") from None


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
    try:
        draft.mkdir(parents=True)
    except OSError as error:
        raise InputError(f"Nothing can be written in {parent}: {error.strerror}.") from None
    try:
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def require_unused(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} already exists, and is never overwritten. Name a new folder.")


def publish_numbered(draft: Path, prefix: str = "") -> Path:
    """Rename `draft` to its sibling `<prefix><n>`, one past the highest number in use."""
    suffixes = (path.name.removeprefix(prefix) for path in draft.parent.glob(f"{prefix}*"))
    number = max((int(suffix) for suffix in suffixes if suffix.isdecimal()), default=0)
    while True:
        number += 1
        try:
            return draft.rename(draft.with_name(f"{prefix}{number}"))
        except OSError as error:
            # Another run took this number first.
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                raise


def shipped_file(name: str) -> Path:
    """Something that sits inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parent
    return package / name if (package / name).exists() else package.parent / name
