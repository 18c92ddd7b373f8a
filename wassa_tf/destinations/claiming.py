"""Checking a path before the slow work, and again just before a finished draft takes its place."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from wassa_tf.destinations import records
from wassa_tf.errors import InputError
from wassa_tf.files import check_writable, draft_folder, flush_to_disk, sha256_of
from wassa_tf.tables import writing
from wassa_tf.tables.folders import statuses_in
from wassa_tf.tables.reading import Table


class FileInUse(InputError):
    """Windows lets no one replace a file that another program, such as Excel, has open."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} is open in another program. Close it, and run the command again.")


class Destinations:
    """The files that one command writes.

    Args:
        inputs: Every table or path that the command reads. None is skipped. These are never
            replaced, and whoever may not read one of them may not read the outputs.
        force: Replace a file even if it is read-only, or is not an unedited output.
    """

    def __init__(self, inputs: Iterable[Table | str | Path | None], force: bool = False) -> None:
        given = [source for source in inputs if source is not None]
        self.inputs = [status for source in given for status in _statuses_of(source)]
        self.force = force
        self._options: dict[Path, str] = {}

    def table(
        self, path: str | Path, source: Table, essays: Sequence[str] = (), *, chosen: bool = True
    ) -> TableDestination:
        """Claim the path for `source`'s rows with our columns added. "-" is standard output.

        Args:
            path: Its suffix picks the format.
            source: The table whose rows will be written.
            essays: The columns of text that the results are for.
            chosen: Whether the user chose `path`. Two studies can share a default name, so under
                such a name only an output for the same essays is replaced.
        """
        destination = TableDestination(Path(path), self, source, essays, chosen)
        if not writing.is_standard_output(path):
            self._claim(destination, tuple(writing.WRITERS))
            writing.check_fits(source, path)
        return destination

    def report(self, path: str | Path) -> Destination:
        """Claim `path` for an HTML report."""
        return self._claim(Destination(Path(path), "--report", self), (".html", ".htm"))

    def submission(self, path: str | Path) -> Destination:
        """Claim `path` for a shared task's zip."""
        return self._claim(Destination(Path(path), "--submission", self), (".zip",))

    def _claim(self, destination: Destination, suffixes: tuple[str, ...]) -> Destination:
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
        return destination


class Destination:
    """One claimed path. `path` is as the user gave it, and `target` is where its links lead."""

    _only_same_essays = False

    def __init__(self, path: Path, option: str, command: Destinations) -> None:
        self.path, self.option, self._command = path, option, command
        self.target = Path(os.path.realpath(path))

    @cached_property
    def _essay_hashes(self) -> list[str]:
        return []

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yield a path to write, which takes this one's place only if the block succeeds."""
        with draft_folder(self.target.parent) as folder:
            folder.chmod(0o700)  # until the draft has its own mode
            draft = folder / f"draft{self.path.suffix}"
            yield draft
            flush_to_disk(draft)
            entry = {sha256_of(draft): self._essay_hashes}
            self.check()  # a file may have appeared, or been edited, during a long run
            mode = self._set_permissions(draft)
            # The old file stays on record until it is gone, in case this run is killed first.
            records.write_record(self.target, records.read_record(self.target) | entry, mode)
            try:
                draft.replace(self.target)
            except PermissionError:
                raise FileInUse(self.path) from None
            records.write_record(self.target, entry, mode)

    def check(self) -> None:
        """Refuse if what is at the path now must be kept, or cannot be replaced."""
        self.refuse_an_input()
        if (found := self._status()) is None:
            return
        if not stat.S_ISREG(found.st_mode):
            raise InputError(f"{self.path} is not a plain file. Name another with {self.option}.")
        # The mode counts too, because an administrator has access to everything.
        writable = found.st_mode & stat.S_IWUSR and os.access(self.target, os.R_OK | os.W_OK)
        try:
            if writable:
                self.target.open("r+b").close()
        except PermissionError:
            raise FileInUse(self.path) from None
        if self._command.force:
            return
        if reason := (self._objection() if writable else "is read-only"):
            raise InputError(
                f"{self.path} already exists, and {reason}. Name another file with "
                f"{self.option}, or add --force to replace it."
            )

    def _objection(self) -> str | None:
        """Why the file that is there must be kept, or None if it may be replaced."""
        if not (record := records.read_record(self.target)):
            return "there is no record that wassa wrote it"
        if (essays := record.get(sha256_of(self.target))) is None:
            return "has been edited since wassa wrote it"
        if self._only_same_essays and not (essays and set(essays) <= set(self._essay_hashes)):
            return "holds the results for other essays"
        return None

    def refuse_an_input(self) -> None:
        found = self._status()
        if found and any(os.path.samestat(found, source) for source in self._command.inputs):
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

    def _set_permissions(self, draft: Path) -> int:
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
        return mode


class TableDestination(Destination):
    """A claimed path for a table, or standard output."""

    def __init__(
        self, path: Path, command: Destinations, source: Table, essays: Sequence[str], chosen: bool
    ) -> None:
        super().__init__(path, "-o", command)
        self.source, self._essays, self._only_same_essays = source, essays, not chosen
        self.is_standard_output = writing.is_standard_output(path)

    @cached_property
    def _essay_hashes(self) -> list[str]:
        return records.essay_hashes(self.source, self._essays)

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
    """The files and folders behind an input. `- < in.csv` has one, and a pipe has none."""
    path = source.path if isinstance(source, Table) else source
    try:
        status = os.fstat(sys.stdin.fileno()) if path in (None, "-") else Path(str(path)).stat()
        if stat.S_ISDIR(status.st_mode):
            return statuses_in(Path(str(path)))
    except OSError, ValueError:
        return []
    return [status] if stat.S_ISREG(status.st_mode) else []
