"""Encoding for training: each window goes through the frozen encoder once, and is kept on disk."""

import hashlib
import logging
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import compress

import numpy as np
import tensorflow as tf

from wassa_tf.encoder.checkpoint import Checkpoint
from wassa_tf.encoder.packing import TOKENS_IN_A_BATCH, Packing
from wassa_tf.encoder.pooling import FrozenPool, Pool, TokenStates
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
Stored = FrozenPool | TokenStates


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
    """As `LiveEncoders`, but eager, and loading the encoder only if something is not cached.

    A key covers the encoder's weights, the precision, what is read, and the token ids, which in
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

    def fill(self, checkpoint: Checkpoint, pools: Sequence[Pool | Stored], rows: Rows) -> None:
        """One pass stores each frozen pool's features, and the states that each other reads."""
        wanted = dict.fromkeys(_stored_as(pool) for pool in pools if pool.depth is not None)
        distinct = list({row.tobytes(): row for row in rows}.values())
        absent = {what: self._absent(checkpoint, what, distinct) for what in wanted}
        if missing := [what for what in wanted if absent[what]]:
            lacking = sorted(set().union(*absent.values()))
            self._store(checkpoint, missing, [distinct[index] for index in lacking])

    def batch(self, checkpoint: Checkpoint, pool: Pool | Stored, rows: Rows) -> Batch:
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

    def _keys(self, checkpoint: Checkpoint, what: Stored, rows: Rows) -> list[bytes]:
        name = repr(what) if isinstance(what, FrozenPool) else f"states {what.depth}"
        weights = checkpoint.identity(what.depth)
        prefix = f"{_CACHE_VERSION} {weights} {self.precision} {name} ".encode()
        return [hashlib.sha256(prefix + row.tobytes()).digest() for row in rows]

    def _absent(self, checkpoint: Checkpoint, what: Stored, rows: Rows) -> list[int]:
        query = "SELECT 1 FROM features WHERE key = ?"
        with _database() as database:
            keys = enumerate(self._keys(checkpoint, what, rows))
            return [index for index, key in keys if not database.execute(query, (key,)).fetchone()]

    def _read(self, checkpoint: Checkpoint, pool: Pool | Stored, rows: Rows) -> bytes:
        query = "SELECT value FROM features WHERE key = ?"
        with _database() as database:
            keys = self._keys(checkpoint, _stored_as(pool), rows)
            return b"".join(database.execute(query, (key,)).fetchone()[0] for key in keys)

    def _store(self, checkpoint: Checkpoint, wanted: Sequence[Stored], rows: Rows) -> None:
        tokens = sum(map(len, rows))
        logger.info("Encoding %s texts with %s.", f"{len(rows):,}", checkpoint.name)
        layers = sum(isinstance(what, TokenStates) for what in wanted)
        size = layers * tokens * checkpoint.width * tf.as_dtype(self.precision).size
        if size > _WORTH_A_NOTICE:
            logger.info("That adds about %.1f GB to %s.", size / 1e9, cache_dir("features"))
        depth = max(what.depth for what in wanted)
        encoder = RobertaEncoder(checkpoint, depth=depth, dtype=self.precision, trainable=False)

        # An earlier run may have cached the states below all that is wanted, as tuning does with
        # those below its tuned layers. Going on from them saves most of a pass.
        lowest = min(what.lowest if isinstance(what, FrozenPool) else what.depth for what in wanted)
        below = TokenStates(checkpoint.tuning.first_layer if checkpoint.tuning else lowest)
        resumes = np.full(len(rows), 0 < below.depth <= lowest)
        if resumes.any():
            resumes[self._absent(checkpoint, below, rows)] = False
        with progress("Encoding", tokens) as advance:
            for start, chosen in ((None, ~resumes), (below, resumes)):
                if part := list(compress(rows, chosen)):
                    self._encode(encoder, wanted, part, start, advance)

    def _encode(
        self,
        encoder: RobertaEncoder,
        wanted: Sequence[Stored],
        rows: Rows,
        start: TokenStates | None,
        advance: Callable[[int], None],
    ) -> None:
        checkpoint = encoder.checkpoint

        def encode(ids: tf.Tensor, lengths: tf.Tensor, *known: tf.Tensor) -> list[tf.Tensor]:
            packing = Packing.rounded(lengths)
            order = packing.pack(packing.rows)
            batch = States(encoder, tf.gather(ids, order), packing)
            if start is not None:
                batch.starting_at(start.depth, tf.gather(known[0], order))
            return [
                what.pool(batch) if isinstance(what, FrozenPool) else batch.after(what.depth)
                for what in wanted
            ]

        signature = [tf.TensorSpec([None], tf.int32)] * 2
        if start is not None:
            signature.append(tf.TensorSpec([None, checkpoint.width], self.precision))
        # Traced here: TensorFlow would warn of retracing if a run encoded a few new texts often.
        traced = tf.function(encode, autograph=False).get_concrete_function(*signature)
        for batch in batches_by_length(rows):
            chosen = [rows[index] for index in batch]
            inputs = packed(chosen) if start is None else self.batch(checkpoint, start, chosen)
            entries: list[tuple[bytes, bytes]] = []
            for what, tensor in zip(wanted, traced(*map(tf.constant, inputs)), strict=True):
                values = tensor.numpy()
                if isinstance(what, TokenStates):
                    values = np.split(values, np.cumsum(inputs[1]))[:-1]  # the last is filler
                keys = self._keys(checkpoint, what, chosen)
                entries += zip(keys, (value.tobytes() for value in values), strict=True)
            with _database() as database:
                database.executemany("INSERT OR IGNORE INTO features VALUES (?, ?)", entries)
            advance(len(inputs[0]))


def _stored_as(pool: Pool | Stored) -> Stored:
    return pool if isinstance(pool, FrozenPool) else TokenStates(pool.depth or 0)
