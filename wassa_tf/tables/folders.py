"""A folder or zip archive with one .txt file for each essay."""

import hashlib
import io
import logging
import os
import zipfile
from collections.abc import Callable, Iterator
from functools import cached_property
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
        self.rows = _read_texts(names, self._open, self.name)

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

    def is_same_file(self, status: os.stat_result) -> bool:
        return any(os.path.samestat(it, status) for it in (self.path.stat(), *self._files.values()))

    def require_unchanged(self) -> None:
        """Each file is checked as it is opened."""

    def close(self) -> None:
        """No file stays open."""


def _files_under(folder: Path) -> Iterator[str]:
    def fail(error: OSError) -> None:
        raise error  # os.walk would pass over a subfolder that it cannot read

    for parent, subfolders, names in os.walk(folder, onerror=fail):
        subfolders[:] = [name for name in subfolders if not is_hidden(name)]
        paths = (Path(parent, name) for name in names if not is_hidden(name))
        yield from (path.relative_to(folder).as_posix() for path in paths if path.is_file())


def read_zipped_texts(content: Content) -> Rows:
    archive = zipfile.ZipFile(content.open())
    return _read_texts(files_in(archive), archive.open, content.name)


def _read_texts(names: list[str], open_file: Callable[[str], IO[bytes]], source: str) -> Rows:
    texts, _ = texts_and_tables(names)
    log.info("Reading the %d .txt file(s) of %s, as one essay each.", len(texts), source)
    if others := sorted(set(names).difference(texts)):
        log.info("Skipping its other files: %s.", listed(others, 5))
    encodings: dict[str, str] = {}

    def read() -> Iterator[Row]:
        for name in texts:
            with open_file(name) as file:
                if name not in encodings:
                    encodings[name] = encoding_of(file, name)
                    file.seek(0)
                try:
                    text = io.TextIOWrapper(file, encodings[name]).read(MAX_LINE_CHARACTERS)
                except UnicodeError:
                    raise undecodable(f"{source}/{name}", encodings[name]) from None
            if len(text) == MAX_LINE_CHARACTERS:
                raise InputError(
                    f"{source}/{name} is over the limit of {MAX_LINE_CHARACTERS:,} characters. "
                    "Shorten or remove it."
                )
            yield [text_of(name), text.rstrip("\n")]

    return Rows(["file", "essay"], *count_and_sample(read()), read)
