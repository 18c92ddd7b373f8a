"""Scoring a table of any size in flat memory, and carrying on after an interruption.

Scores go first to a journal in a hidden folder beside the output. Only when all are there are
they joined to the input, so an interrupted run leaves neither essays nor half an output.
"""

import hashlib
import logging
import shutil
import struct
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pyarrow as pa

from wassa_tf.destinations import FileInUse, TableDestination
from wassa_tf.errors import WassaError
from wassa_tf.files import locked
from wassa_tf.progress import is_watched, progress
from wassa_tf.scoring.columns import set_aside, with_scores
from wassa_tf.tables.cells import listed
from wassa_tf.tables.reading import Table

log = logging.getLogger(__name__)


class _Pace(NamedTuple):
    seconds: float  # that a chunk should take
    first_rows: int
    fewest_rows: int
    fewest_chunks: int


# A chunk is the most that an interruption can cost, and each has a fixed overhead.
_UNWATCHED = _Pace(seconds=10, first_rows=256, fewest_rows=64, fewest_chunks=1)
# The bar moves, and a run can be cancelled, only between chunks.
_WATCHED = _Pace(seconds=2, first_rows=4, fewest_rows=4, fewest_chunks=10)
_MOST_ROWS = 4096

Score = Callable[[pd.DataFrame], pd.DataFrame]
Finish = Callable[[pd.DataFrame], pd.DataFrame]
Scored = Iterator[tuple[pd.DataFrame, pd.DataFrame]]


def score_table(
    table: Table,
    score: Score,
    out: TableDestination,
    fingerprint: Callable[[], str],
    finish: Finish = lambda chunk: chunk,
    labels: Mapping[str, str] | None = None,
    skip: Callable[[pd.DataFrame], None] | None = None,
) -> None:
    """Write each row of `table` with the new columns that `score` gives its chunk.

    `fingerprint()` identifies the model and options, and may be slow. `finish` gets each output
    chunk, in order, and returns it as it should be written. `labels` describe the new columns.
    `skip` gets the chunks that an interrupted run had scored, if later scores depend on them.
    """
    if out.is_standard_output:
        out.write_table(_joined(_scored(table, score, 0), finish))
        return
    # The name matters because it can decide the format.
    key = hashlib.sha256(ascii((table.fingerprint, table.name, fingerprint())).encode()).hexdigest()
    try:
        with _workspace(out.target, key) as journal:
            if done := journal.recover():
                log.info("Carrying on after row %s of %s.", f"{done:,}", f"{table.rows:,}")
                if skip is not None:
                    for chunk in table.chunks(_MOST_ROWS, stop=done):
                        skip(chunk)
            for _, scores in _scored(table, score, done):
                journal.append(scores)
            out.write_table(_joined(_replayed(table, journal), finish), labels)
            journal.path.unlink()
    except FileInUse as error:
        raise WassaError(f"{error} The scores are kept, so that will be quick.") from error
    except OSError as error:
        raise WassaError(
            f"Could not finish {out.path}: {error.strerror or error}. "
            "Once that is put right, the same command carries on where it stopped."
        ) from error


def _joined(scored: Scored, finish: Finish) -> Iterator[pd.DataFrame]:
    for number, (chunk, scores) in enumerate(scored):
        if number == 0 and (kept := set_aside(chunk, scores)):
            log.info("Keeping the input's earlier scores as %s.", listed(kept.values()))
        yield finish(with_scores(chunk, scores))


def _scored(table: Table, score: Score, done: int) -> Scored:
    pace = _WATCHED if is_watched() else _UNWATCHED
    size, most = pace.first_rows, min(table.rows / pace.fewest_chunks, _MOST_ROWS)
    with progress("Scoring", table.rows, done) as advance:
        chunks = table.chunks(lambda: size, skip=done)
        for chunk in chunks:
            start = time.monotonic()
            scores = score(chunk)
            if not scores.index.equals(chunk.index):
                raise ValueError("score() must return one row for each row, with the same index")
            rate = len(chunk) / max(time.monotonic() - start, 1e-6)
            size = int(max(min(rate * pace.seconds, 2 * size, most), pace.fewest_rows))
            yield chunk, scores
            advance(len(chunk))


def _replayed(table: Table, journal: Iterable[pd.DataFrame]) -> Scored:
    """Each of the journal's chunks beside its rows, which the table may cut into smaller ones."""
    wanted = 0
    chunks = table.chunks(lambda: wanted)
    with progress("Writing", table.rows) as advance:
        for scores in journal:
            wanted = len(scores)
            while wanted:
                chunk = next(chunks)
                yield chunk, scores.tail(wanted).head(len(chunk)).set_axis(chunk.index)
                wanted -= len(chunk)
                advance(len(chunk))


_decode = partial(pa.ipc.deserialize_pandas, use_threads=False)


class _Journal:
    """Chunks of scores in Arrow's format, each behind its length and checksum."""

    _PREFIX = struct.Struct("<QI")

    def __init__(self, path: Path) -> None:
        self.path = path

    def recover(self) -> int:
        """Cut off a chunk that was only partly written, and return the rows before it."""
        self.path.touch()
        rows = size = 0
        for record in self._records():
            rows += len(_decode(record))
            size += self._PREFIX.size + len(record)
        with self.path.open("r+b") as file:
            file.truncate(size)
        return rows

    def append(self, scores: pd.DataFrame) -> None:
        record = pa.ipc.serialize_pandas(scores, nthreads=1, preserve_index=False).to_pybytes()
        with self.path.open("ab") as file:
            file.write(self._PREFIX.pack(len(record), zlib.crc32(record)) + record)

    def __iter__(self) -> Iterator[pd.DataFrame]:
        return map(_decode, self._records())

    def _records(self) -> Iterator[bytes]:
        size = self.path.stat().st_size
        with self.path.open("rb") as file:
            while len(prefix := file.read(self._PREFIX.size)) == self._PREFIX.size:
                length, checksum = self._PREFIX.unpack(prefix)
                record = file.read(min(length, size))
                if not record or zlib.crc32(record) != checksum:
                    return
                yield record


@contextmanager
def _workspace(out: Path, key: str) -> Iterator[_Journal]:
    """Hold the hidden folder of `out`, emptied of all but this run's journal."""
    # A digest keeps the name short enough beside the longest name that a file can have.
    name = f".wassa-{hashlib.sha256(ascii(out.name).encode()).hexdigest()[:16]}"
    folder = out.with_name(f"{name}.resume")
    journal = folder / f"{key}.scores"
    out.parent.mkdir(parents=True, exist_ok=True)
    with _in_turn(out.with_name(f"{name}.lock"), out):
        folder.mkdir(mode=0o700, exist_ok=True)
        for path in set(folder.iterdir()) - {journal}:
            if path.suffix == ".scores":
                log.info("The input or the model changed since the last run, so starting afresh.")
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        try:
            yield _Journal(journal)
        except KeyboardInterrupt:
            log.info("Stopped. The same command carries on from here.")
            raise
        finally:
            if not journal.exists() or not journal.stat().st_size:
                shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _in_turn(lock: Path, out: Path) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(lock, wait=False))
        except TimeoutError:
            log.info("Waiting for another run that is writing %s.", out.name)
            stack.enter_context(locked(lock))
        yield
