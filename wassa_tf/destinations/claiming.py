"""Checking a path before the slow work, and again just before a finished draft takes its place."""

import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from wassa_tf.destinations import earlier_tables, seals
from wassa_tf.errors import InputError
from wassa_tf.files import check_writable, draft_folder, flush_to_disk
from wassa_tf.tables import writing
from wassa_tf.tables.reading import Table

# Given an existing file, says why it must be kept, or gives None if it may be replaced.
Objection = Callable[[Path], str | None]


class Destinations:
    """The files that one command writes.

    Args:
        inputs: Every table or path that the command reads. None is skipped. These are never
            replaced, and whoever may not read one of them may not read the outputs.
        force: Replace a file even if it is read-only, or is not an earlier output.
    """

    def __init__(self, inputs: Iterable[Table | str | Path | None], force: bool = False) -> None:
        given = [it for it in inputs if it is not None]
        self.tables = [it for it in given if isinstance(it, Table)]
        self.inputs = [status for it in given for status in _statuses_of(it)]
        self.force = force
        self._options: dict[Path, str] = {}

    def table(
        self, path: str | Path, source: Table, *, same_essays: Sequence[str] = ()
    ) -> "TableDestination":
        """Claim the path for `source`'s rows with our columns added. "-" is standard output.

        Args:
            path: Its suffix picks the format.
            source: The table whose rows will be written.
            same_essays: The text columns, if `path` is a default name (a CSV). The user did not
                choose that, so only an output for the same essays is replaced.
        """
        objection = partial(earlier_tables.objection, source=source, same_essays=same_essays)
        destination = TableDestination(Path(path), "-o", self, objection, source)
        if not writing.is_standard_output(path):
            self._claim(destination, tuple(writing.WRITERS))
            writing.check_fits(source, path)
        return destination

    def report(self, path: str | Path) -> "Destination":
        """Claim `path` for an HTML report."""
        destination = Destination(
            Path(path), "--report", self, seals.report_objection, seals.seal_report
        )
        self._claim(destination, (".html", ".htm"))
        return destination

    def submission(self, path: str | Path) -> "Destination":
        """Claim `path` for a shared task's zip."""
        destination = Destination(
            Path(path), "--submission", self, seals.zip_objection, seals.seal_zip
        )
        self._claim(destination, (".zip",))
        return destination

    def _claim(self, destination: "Destination", suffixes: tuple[str, ...]) -> None:
        path, option = destination.path, destination.option
        destination.refuse_an_input()
        if path.suffix.lower() not in suffixes and not path.is_dir():
            raise InputError(
                f"The name {path} does not end in a format that {option} can write. "
                f"Use {', '.join(suffixes)}."
            )
        if other := self._options.get(destination.target):
            raise InputError(f"{other} and {option} both lead to {path}. Give each its own file.")
        self._options[destination.target] = option
        check_writable(destination.target if path.is_symlink() else path, option)
        destination.check()


class Destination:
    """One claimed path. `path` is as the user gave it, and `target` is where its links lead."""

    def __init__(
        self,
        path: Path,
        option: str,
        command: Destinations,
        objection: Objection,
        seal: Callable[[Path], None] | None = None,
    ) -> None:
        self.path, self.option = path, option
        self.target = Path(os.path.realpath(path))
        self._command, self._objection, self._seal = command, objection, seal
        self._approved: tuple[int, ...] | None = None

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yield a path to write, which takes this one's place only if the block succeeds."""
        with draft_folder(self.target.parent) as folder:
            folder.chmod(0o700)  # until the draft has its own mode
            draft = folder / f"draft{self.path.suffix}"
            yield draft
            if self._seal is not None:
                self._seal(draft)
            flush_to_disk(draft)
            self.check()  # a file may have appeared, or been edited, during a long run
            self._set_permissions(draft)
            draft.replace(self.target)

    def check(self) -> None:
        """Refuse if what is at the path now must be kept."""
        self.refuse_an_input()
        if (found := self._status()) is None:
            return
        if not stat.S_ISREG(found.st_mode):
            raise InputError(f"{self.path} is not a plain file. Name another with {self.option}.")
        version = found.st_ino, found.st_size, found.st_mtime_ns, found.st_mode
        if self._command.force or version == self._approved:
            return
        # The mode counts too, because an administrator has access to everything.
        writable = found.st_mode & stat.S_IWUSR and os.access(self.target, os.W_OK)
        if reason := (self._objection(self.path) if writable else "is read-only"):
            raise InputError(
                f"{self.path} already exists, and {reason}. Name another file with "
                f"{self.option}, or add --force to replace it."
            )
        self._approved = version

    def refuse_an_input(self) -> None:
        found = self._status()
        if found and (
            any(os.path.samestat(found, it) for it in self._command.inputs)
            or any(table.is_same_file(self.target) for table in self._command.tables)
        ):
            raise InputError(
                f"{self.path} is an input, and is never overwritten. "
                f"Name another with {self.option}."
            )

    def _status(self) -> os.stat_result | None:
        try:
            return self.target.stat()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise InputError(
                f"{self.path} cannot be written: {error.strerror}. Name another with {self.option}."
            ) from None

    def _set_permissions(self, draft: Path) -> None:
        """Those of the file that it replaces, less any that would show an input to more people."""
        old = self._status()
        if old and sys.platform == "win32":
            self.target.chmod(stat.S_IWRITE)  # or a read-only file could not be replaced
        elif old:
            with suppress(PermissionError):  # only a member may give a file to a group
                os.chown(draft, -1, old.st_gid)
        new = draft.stat()
        mode = stat.S_IMODE((old or new).st_mode)
        for source in self._command.inputs:
            if not source.st_mode & stat.S_IROTH:
                same_group = source.st_mode & stat.S_IRGRP and source.st_gid == new.st_gid
                mode &= ~(stat.S_IRWXO if same_group else stat.S_IRWXO | stat.S_IRWXG)
        draft.chmod(mode)


class TableDestination(Destination):
    """A claimed path for a table, or standard output."""

    def __init__(
        self, path: Path, option: str, command: Destinations, objection: Objection, source: Table
    ) -> None:
        super().__init__(path, option, command, objection)
        self.source = source
        self.is_standard_output = writing.is_standard_output(path)

    def write_table(self, chunks: writing.Chunks, labels: Mapping[str, str] | None = None) -> None:
        """Write the table, with the source's own labels where the format has room for them.

        Args:
            chunks: The rows, in frames that all have the same columns.
            labels: What each added column holds.
        """
        if self.is_standard_output:
            writing.write_table(chunks, self.path)
            return
        labels = {**self.source.column_labels, **(labels or {})}
        with self.writing() as draft:
            writing.write_table(chunks, draft, labels, self.source.value_labels)


def _statuses_of(source: Table | str | Path) -> list[os.stat_result]:
    """The file or folder behind an input, if it has one. `- < in.csv` has, and a pipe has not."""
    path = source.path if isinstance(source, Table) else source
    try:
        status = os.fstat(sys.stdin.fileno()) if path in (None, "-") else Path(str(path)).stat()
    except (OSError, ValueError):
        return []
    return [status] if stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode) else []
