"""Writing files and folders so that nobody ever sees half of one."""

import errno
import functools
import hashlib
import os
import re
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import platformdirs

from wassa_tf.errors import InputError

_DRAFT_OR_LOCK = re.compile(r"\.[0-9a-f]{32}\.(partial|lock)")


def cache_dir(name: str) -> Path:
    """A private folder under WASSA_CACHE, or else under the user's cache folder."""
    root = Path(os.environ.get("WASSA_CACHE") or platformdirs.user_cache_dir("wassa_tf"))
    (root / name).mkdir(mode=0o700, parents=True, exist_ok=True)
    return root / name


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_writable(out: Path, option: str) -> None:
    """Refuse, before any slow work, a file that could not be written."""
    advice = f"Name another with {option}."
    try:
        if out.is_dir():
            raise InputError(f"{out} is a folder, not a file. {advice}")
        folder = next(parent for parent in out.absolute().parents if parent.exists())
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"{out} cannot be written: {error.strerror}. {advice}") from None


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield a hidden path to write, which becomes `path` only if the block succeeds.

    This replaces whatever is there. For a path that a user chose, see `destinations`.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    _clear_dead_drafts_once(path.parent.absolute())
    with _draft_in(path.parent) as draft:
        yield draft
        flush_to_disk(draft)
        draft.replace(path)


def flush_to_disk(path: Path) -> None:
    with path.open("r+b") as file:  # Windows flushes only a handle that can write
        os.fsync(file.fileno())


@contextmanager
def draft_folder(parent: Path) -> Iterator[Path]:
    """Yield a hidden folder to fill and publish. It is removed if it is still there afterwards."""
    with ExitStack() as stack:
        try:
            parent.mkdir(parents=True, exist_ok=True)
            clear_dead_drafts(parent)
            draft = stack.enter_context(_draft_in(parent))
            draft.mkdir()
        except OSError as error:
            raise InputError(f"Nothing can be written in {parent}: {error.strerror}.") from None
        yield draft


@contextmanager
def locked(path: Path, wait: bool = True) -> Iterator[None]:
    """Hold the lock file `path`, which the system lets go of if this process is killed.

    Without `wait`, a lock that is held already raises TimeoutError.
    """
    from filelock import FileLock

    with FileLock(path, blocking=wait):
        try:
            yield
        finally:
            # Safe while held: filelock tries again if the file that it locked has lost its name.
            # Windows refuses to delete an open file, and there filelock deletes it on release.
            with suppress(OSError):
                path.unlink()


@contextmanager
def _draft_in(parent: Path) -> Iterator[Path]:
    """A new name for a draft, with a lock beside it that tells other runs that it is in use."""
    draft = parent / f".{uuid.uuid4().hex}.partial"
    with locked(draft.with_suffix(".lock")):
        try:
            yield draft
        finally:
            _remove(draft)


def clear_dead_drafts(parent: Path) -> None:
    """Remove the drafts that killed runs left in `parent`. A live run's is locked, and stays."""
    for path in parent.glob(".*"):
        if _DRAFT_OR_LOCK.fullmatch(path.name):
            with suppress(OSError), locked(path.with_suffix(".lock"), wait=False):
                _remove(path.with_suffix(".partial"))


# A cache writes thousands of files to one folder, and must not list it for each.
_clear_dead_drafts_once = functools.lru_cache(maxsize=1024)(clear_dead_drafts)


def _remove(draft: Path) -> None:
    if draft.is_dir():
        shutil.rmtree(draft, ignore_errors=True)
    else:
        draft.unlink(missing_ok=True)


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
