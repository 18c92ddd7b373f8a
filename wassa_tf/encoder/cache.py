"""Encoding for training: each window goes through the frozen encoder once, and is kept on disk."""

import hashlib
import logging
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager

import numpy as np
import tensorflow as tf

from wassa_tf.encoder.checkpoint import Checkpoint
from wassa_tf.encoder.packing import TOKENS_IN_A_BATCH, Packing
from wassa_tf.encoder.pooling import FrozenPool, Pool
from wassa_tf.encoder.roberta import RobertaEncoder, States
from wassa_tf.errors import WassaError
from wassa_tf.files import cache_dir
from wassa_tf.progress import progress
from wassa_tf.text.windows import Windows

logger = logging.getLogger(__name__)

# Raise this whenever the same settings and token ids would give other numbers.
_CACHE_VERSION = 1

Rows = Sequence[np.ndarray]  # the token ids of each window, without padding


def rows_of(windows: Windows) -> list[np.ndarray]:
    pairs = zip(windows.ids.numpy(), windows.lengths.numpy(), strict=True)
    return [ids[:length] for ids, length in pairs]


def batches_by_length(rows: Rows, tokens: int = TOKENS_IN_A_BATCH) -> Iterator[list[int]]:
    order = sorted(range(len(rows)), key=lambda index: -len(rows[index]))
    done = 0
    while done < len(order):
        size = max(tokens // len(rows[order[done]]), 1)
        yield order[done : done + size]
        done += size


def packed(rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """The rows' token ids end to end, and their lengths."""
    return np.concatenate(rows), np.array([len(row) for row in rows], np.int32)


@contextmanager
def _database() -> Iterator[sqlite3.Connection]:
    # SQLite keeps the cache whole through a kill, a full disk, and two runs at once.
    path = cache_dir("features") / "features.sqlite"
    try:
        with closing(sqlite3.connect(path, timeout=600)) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS features (key BLOB PRIMARY KEY, value)")
            yield database
    except sqlite3.Error as error:
        raise WassaError(f"The feature cache failed: {error}. {path} is safe to delete.") from error


class CachedEncoders:
    """The eager twin of `LiveEncoders`. The encoder is loaded only if something is not cached.

    A key covers the encoder's revision, the precision, what is read, and the token ids, which in
    turn cover the cleaning, the cloze and the length limit.
    """

    def __init__(self, precision: str) -> None:
        self.precision = precision

    def encode(
        self, checkpoint: Checkpoint, pools: Sequence[Pool], windows: Windows
    ) -> list[tf.Tensor]:
        rows = rows_of(windows)
        features = {pool: self._pooled(checkpoint, pool, rows) for pool in dict.fromkeys(pools)}
        return [tf.constant(features[pool]) for pool in pools]

    def fill_states(self, checkpoint: Checkpoint, depth: int | None, rows: Rows) -> None:
        if depth is not None:
            self._fill(checkpoint, f"states {depth}", depth, rows, lambda s: s.after(depth), True)

    def states(self, checkpoint: Checkpoint, depth: int | None, rows: Rows) -> np.ndarray:
        """Packed states that `fill_states` has stored: none if the whole model is being tuned."""
        stored = b"" if depth is None else self._read(checkpoint, f"states {depth}", rows)
        dtype = tf.as_dtype(self.precision).as_numpy_dtype
        return np.frombuffer(stored, dtype).reshape(-1, checkpoint.width)

    def _pooled(self, checkpoint: Checkpoint, pool: Pool, rows: Rows) -> np.ndarray:
        if isinstance(pool, FrozenPool):
            self._fill(checkpoint, repr(pool), pool.depth, rows, pool.pool, False)
            stored = self._read(checkpoint, repr(pool), rows)
            return np.frombuffer(stored, np.float32).reshape(-1, pool.size)

        self.fill_states(checkpoint, pool.depth, rows)
        features = np.zeros((len(rows), pool.size), np.float32)
        for batch in batches_by_length(rows):
            chosen = [rows[index] for index in batch]
            states = self.states(checkpoint, pool.depth, chosen)
            features[batch] = pool.pool(States.resumed(*packed(chosen), pool.depth, states))
        return features

    def _keys(self, checkpoint: Checkpoint, what: str, rows: Rows) -> list[bytes]:
        prefix = f"{_CACHE_VERSION} {checkpoint.revision} {self.precision} {what} ".encode()
        return [hashlib.sha256(prefix + row.tobytes()).digest() for row in rows]

    def _read(self, checkpoint: Checkpoint, what: str, rows: Rows) -> bytes:
        query = "SELECT value FROM features WHERE key = ?"
        with _database() as database:
            keys = self._keys(checkpoint, what, rows)
            return b"".join(database.execute(query, (key,)).fetchone()[0] for key in keys)

    def _fill(
        self,
        checkpoint: Checkpoint,
        what: str,
        depth: int,
        rows: Rows,
        read: Callable[[States], tf.Tensor],
        for_each_token: bool,
    ) -> None:
        with _database() as database:
            absent = {
                key: row
                for key, row in zip(self._keys(checkpoint, what, rows), rows, strict=True)
                if not database.execute("SELECT 1 FROM features WHERE key = ?", (key,)).fetchone()
            }
        if not absent:
            return
        logger.info("Encoding %s texts with %s.", f"{len(absent):,}", checkpoint.name)
        encoder = RobertaEncoder(
            checkpoint.name, checkpoint.revision, depth, dtype=self.precision, trainable=False
        )

        @tf.function(input_signature=[tf.TensorSpec([None], tf.int32)] * 2, autograph=False)
        def encode(ids: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
            return read(States(encoder, ids, Packing(tf.sequence_mask(lengths))))

        keys, rows = list(absent), list(absent.values())
        with progress("Encoding", sum(map(len, rows))) as advance:
            for batch in batches_by_length(rows):
                ids, lengths = packed([rows[index] for index in batch])
                values = encode(ids, lengths).numpy()
                if for_each_token:
                    values = np.split(values, np.cumsum(lengths)[:-1])
                entries = [(keys[i], v.tobytes()) for i, v in zip(batch, values, strict=True)]
                with _database() as database:
                    database.executemany("INSERT OR IGNORE INTO features VALUES (?, ?)", entries)
                advance(len(ids))
