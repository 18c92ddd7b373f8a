"""Encoding for training: each window goes through the frozen encoder once, and is kept on disk."""

import hashlib
import logging
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager

import numpy as np
import tensorflow as tf

from wassa_tf.encoder.checkpoint import Checkpoint
from wassa_tf.encoder.packing import TOKENS_IN_A_BATCH, Packing
from wassa_tf.encoder.pooling import FrozenPool, Pool
from wassa_tf.encoder.roberta import RobertaEncoder, States
from wassa_tf.encoder.windows import Windows
from wassa_tf.errors import WassaError
from wassa_tf.files import cache_dir
from wassa_tf.progress import progress

logger = logging.getLogger(__name__)

# Raise this whenever the same settings and token ids would give other numbers.
_CACHE_VERSION = 1
_WORTH_A_NOTICE = 1e8  # bytes

Rows = Sequence[np.ndarray]  # the token ids of each window, without padding
Batch = tuple[np.ndarray, np.ndarray, np.ndarray]  # packed token ids, lengths and packed states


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
        self.fill(checkpoint, pools, rows)
        features = {pool: self._pooled(checkpoint, pool, rows) for pool in dict.fromkeys(pools)}
        return [tf.constant(features[pool]) for pool in pools]

    def fill(self, checkpoint: Checkpoint, pools: Sequence[Pool], rows: Rows) -> None:
        """One pass stores each frozen pool's features, and the states that each other reads."""
        wanted = {_stored_as(pool): pool for pool in pools if pool.depth is not None}
        distinct = list({row.tobytes(): row for row in rows}.values())
        absent = {what: self._absent(checkpoint, what, distinct) for what in wanted}
        if wanted := {what: pool for what, pool in wanted.items() if absent[what]}:
            lacking = sorted(set().union(*absent.values()))
            self._store(checkpoint, wanted, [distinct[index] for index in lacking])

    def batch(self, checkpoint: Checkpoint, pool: Pool, rows: Rows) -> Batch:
        """With the states that `fill` has stored: none if the whole model is being tuned."""
        stored = b"" if pool.depth is None else self._read(checkpoint, pool, rows)
        dtype = tf.as_dtype(self.precision).as_numpy_dtype
        return *packed(rows), np.frombuffer(stored, dtype).reshape(-1, checkpoint.width)

    def _pooled(self, checkpoint: Checkpoint, pool: Pool, rows: Rows) -> np.ndarray:
        if isinstance(pool, FrozenPool):
            stored = self._read(checkpoint, pool, rows)
            return np.frombuffer(stored, np.float32).reshape(-1, pool.size)
        features = np.zeros((len(rows), pool.size), np.float32)
        for batch in batches_by_length(rows):
            ids, lengths, states = self.batch(checkpoint, pool, [rows[index] for index in batch])
            features[batch] = pool.pool(States.resumed(ids, lengths, pool.depth, states))
        return features

    def _keys(self, checkpoint: Checkpoint, what: str, rows: Rows) -> list[bytes]:
        prefix = f"{_CACHE_VERSION} {checkpoint.revision} {self.precision} {what} ".encode()
        return [hashlib.sha256(prefix + row.tobytes()).digest() for row in rows]

    def _absent(self, checkpoint: Checkpoint, what: str, rows: Rows) -> list[int]:
        query = "SELECT 1 FROM features WHERE key = ?"
        with _database() as database:
            keys = enumerate(self._keys(checkpoint, what, rows))
            return [index for index, key in keys if not database.execute(query, (key,)).fetchone()]

    def _read(self, checkpoint: Checkpoint, pool: Pool, rows: Rows) -> bytes:
        query = "SELECT value FROM features WHERE key = ?"
        with _database() as database:
            keys = self._keys(checkpoint, _stored_as(pool), rows)
            return b"".join(database.execute(query, (key,)).fetchone()[0] for key in keys)

    def _store(self, checkpoint: Checkpoint, wanted: Mapping[str, Pool], rows: Rows) -> None:
        tokens = sum(map(len, rows))
        logger.info("Encoding %s texts with %s.", f"{len(rows):,}", checkpoint.name)
        layers = sum(not isinstance(pool, FrozenPool) for pool in wanted.values())
        size = layers * tokens * checkpoint.width * tf.as_dtype(self.precision).size
        if size > _WORTH_A_NOTICE:
            logger.info("That adds about %.1f GB to %s.", size / 1e9, cache_dir("features"))
        depth = max(pool.depth or 0 for pool in wanted.values())
        encoder = RobertaEncoder(
            checkpoint.name, checkpoint.revision, depth, dtype=self.precision, trainable=False
        )

        @tf.function(input_signature=[tf.TensorSpec([None], tf.int32)] * 2, autograph=False)
        def encode(ids: tf.Tensor, lengths: tf.Tensor) -> dict[str, tf.Tensor]:
            packing = Packing.rounded(lengths)
            batch = States(encoder, tf.gather(ids, packing.pack(packing.rows)), packing)
            return {
                what: pool.pool(batch)
                if isinstance(pool, FrozenPool)
                else batch.after(pool.depth or 0)
                for what, pool in wanted.items()
            }

        # Traced here: TensorFlow would warn of retracing if a run encoded a few new texts often.
        traced = encode.get_concrete_function()
        with progress("Encoding", tokens) as advance:
            for batch in batches_by_length(rows):
                chosen = [rows[index] for index in batch]
                ids, lengths = packed(chosen)
                entries: list[tuple[bytes, bytes]] = []
                for what, tensor in traced(tf.constant(ids), tf.constant(lengths)).items():
                    values = tensor.numpy()
                    if not isinstance(wanted[what], FrozenPool):
                        values = np.split(values, np.cumsum(lengths))[:-1]  # the last is filler
                    keys = self._keys(checkpoint, what, chosen)
                    entries += zip(keys, (it.tobytes() for it in values), strict=True)
                with _database() as database:
                    database.executemany("INSERT OR IGNORE INTO features VALUES (?, ?)", entries)
                advance(len(ids))


def _stored_as(pool: Pool) -> str:
    return repr(pool) if isinstance(pool, FrozenPool) else f"states {pool.depth}"
