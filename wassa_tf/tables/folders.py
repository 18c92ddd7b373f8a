"""A folder or zip archive with one .txt file for each essay."""

import hashlib
import io
import logging
import os
import zipfile
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import IO

from wassa_tf.errors import InputError
from wassa_tf.tables.archives import files_in, is_hidden
from wassa_tf.tables.cells import listed, text_of
from wassa_tf.tables.content import Content, changed, encoding_of, stamp_of, undecodable
from wassa_tf.tables.formats import texts_and_tables
from wassa_tf.tables.limits import MAX_LINE_CHARACTERS
from wassa_tf.tables.rows import Row, Rows, count_and_sample

log = logging.getLogger(__name__)


class Folder:
    """The .txt files in a folder and its subfolders. A `Table` uses it as it does a `Content`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = self.stem = path.resolve().name
        names = sorted(_files_under(path))
        texts, tables = texts_and_tables(names)
        # A few notes beside a study's tables are not its essays.
        if len(texts) <= len(tables):
            found = f"that holds {listed(tables, 5)}" if tables else "with no .txt file"
            raise InputError(
                f"{path} is a folder {found}. Name a table, or a folder with one .txt file for "
                "each essay."
            )
        self._files = {name: (path / name).stat() for name in texts}
        self.rows = _read_texts([(name, partial(self._open, name)) for name in names], self.name)

    def _open(self, name: str) -> IO[bytes]:
        file = self.path / name
        if not file.is_file() or stamp_of(file.stat()) != stamp_of(self._files[name]):
            raise changed(str(file))
        return file.open("rb")

    @cached_property
    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for row in self.rows.read():
            digest.update(ascii(row).encode())
        return digest.hexdigest()

    def require_unchanged(self) -> None:
        """Each file is checked as it is opened."""

    def close(self) -> None:
        """No file stays open."""


def statuses_in(folder: Path) -> list[os.stat_result]:
    """The status of each essay's file in `folder`, and of the folders that hold them."""
    texts, _ = texts_and_tables(list(_files_under(folder)))
    paths = {path for name in texts for path in (Path(name), *Path(name).parents)}
    return [(folder / path).stat() for path in paths]


def _files_under(folder: Path) -> Iterator[str]:
    def fail(error: OSError) -> None:
        raise error  # os.walk would pass over a subfolder that it cannot read

    seen = set()  # a link may lead to a folder that is read anyway, even to its own parent
    for parent, subfolders, names in os.walk(folder, onerror=fail, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            subfolders.clear()
            continue
        seen.add(real)
        subfolders[:] = sorted(name for name in subfolders if not is_hidden(name))
        paths = (Path(parent, name) for name in names if not is_hidden(name))
        yield from (path.relative_to(folder).as_posix() for path in paths)


def read_zipped_texts(content: Content) -> Rows:
    archive = zipfile.ZipFile(content.open())
    files = [(file.filename, partial(archive.open, file)) for file in files_in(archive)]
    return _read_texts(files, content.name)


def _read_texts(files: Sequence[tuple[str, Callable[[], IO[bytes]]]], source: str) -> Rows:
    """One row for each .txt file among `files`, which are names and the ways to open them."""
    names = [name for name, _ in files]
    wanted = set(texts_and_tables(names)[0])
    texts = [(name, open_file) for name, open_file in files if name in wanted]
    log.info("Reading the %d .txt file(s) of %s, as one essay each.", len(texts), source)
    if others := sorted(set(names) - wanted):
        log.info("Skipping its other files: %s.", listed(others, 5))
    encodings: dict[int, str] = {}

    def read() -> Iterator[Row]:
        for row, (name, open_file) in enumerate(texts):
            with open_file() as file:
                if row not in encodings:
                    encodings[row] = encoding_of(file, name)
                    file.seek(0)
                try:
                    text = io.TextIOWrapper(file, encodings[row]).read(MAX_LINE_CHARACTERS)
                except UnicodeError:
                    raise undecodable(f"{source}/{name}", encodings[row]) from None
            if len(text) == MAX_LINE_CHARACTERS:
                raise InputError(
                    f"{source}/{name} is over the limit of {MAX_LINE_CHARACTERS:,} characters. "
                    "Shorten or remove it."
                )
            yield [text_of(name), text.rstrip("\n")]

    return Rows(["file", "essay"], *count_and_sample(read()), read)
