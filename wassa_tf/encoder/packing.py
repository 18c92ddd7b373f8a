"""Batches without padding: dense layers see only real tokens, and attention pads for itself."""

from collections.abc import Callable

import numpy as np
import tensorflow as tf

from wassa_tf.encoder.training_ops import rearrange

# Enough rows for matrix products to reach full speed, few enough to stay in the CPU's cache.
TOKENS_IN_A_BATCH = 2048
# Two half-size batches at once are quicker: one uses the cores while the other runs small ops.
_AT_ONCE = 2
# oneDNN compiles a kernel for each shape that it meets, and keeps it: about 0.5 MB each.
_ROWS_STEP, _LENGTH_STEP = 32, 8


class Packing:
    """Maps between padded [batch, length] places and the rows of a [tokens, width] matrix."""

    def __init__(self, mask: tf.Tensor, rows_step: int = 1) -> None:
        """Copies of the last token round the rows up to a multiple of `rows_step`."""
        self.mask = tf.cast(mask, tf.bool)
        ones = tf.cast(mask, tf.int32)
        self.batch, self.length = tf.unstack(tf.shape(mask))
        places = tf.cast(tf.where(tf.reshape(self.mask, [-1]))[:, 0], tf.int32)
        self.tokens = tf.size(places)
        self.places = tf.concat([places, tf.tile(places[-1:], [-self.tokens % rows_step])], axis=0)
        self.segment_ids = self.places // self.length
        self.positions = self.pack(tf.cumsum(ones, axis=1))  # counted from 1
        # A padded place points at some real row, which attention then masks.
        rows = tf.maximum(tf.cumsum(tf.reshape(ones, [-1])) - 1, 0)
        self.rows = tf.reshape(rows, tf.shape(mask))
        self.attention_bias = tf.where(self.mask, 0.0, -1e4)[:, None, None, :]
        self._spread_rows = self.rows[None, :, None, :]
        self._spread_segment_ids = self.segment_ids[:, None, None]
        self._spread_columns = (self.places % self.length)[:, None, None]

    @classmethod
    def rounded(cls, lengths: tf.Tensor) -> Packing:
        """For a frozen pass: its shapes come from a small set."""
        return cls(tf.sequence_mask(lengths, _padded(tf.reduce_max(lengths))), _ROWS_STEP)

    def pack(self, padded: tf.Tensor) -> tf.Tensor:
        return tf.gather(tf.reshape(padded, [-1]), self.places)

    def pad(self, states: tf.Tensor, training: bool) -> tf.Tensor:
        """[batch, length, width]. Padded places hold junk, and must be masked."""
        if training:
            return rearrange(states, self.rows, lambda: self.places)
        return tf.gather(states, self.rows)

    def mean(self, states: tf.Tensor) -> tf.Tensor:
        # In float32: a bfloat16 sum stops growing after a few hundred terms.
        real = slice(self.tokens)
        return tf.math.segment_mean(tf.cast(states[real], tf.float32), self.segment_ids[real])

    def split_heads(self, projected: tf.Tensor, heads: int, training: bool) -> list[tf.Tensor]:
        """[tokens, 3 * width] to query, key and value, each [batch, heads, length, head size]."""
        pieces = tf.reshape(projected, [-1, projected.shape[-1] // (3 * heads)])
        index = self._to_heads(3, heads)  # one gather both pads and transposes
        if not training:
            return tf.unstack(tf.gather(pieces, index), num=3)
        split = rearrange(pieces, index, lambda: tf.reshape(self._from_heads(3, heads), [-1]))
        return tf.unstack(split, num=3)

    def join_heads(self, context: tf.Tensor, heads: int, training: bool) -> tf.Tensor:
        """[batch, heads, length, head size] to [tokens, width]."""
        pieces = tf.reshape(context, [-1, context.shape[-1]])
        index = self._from_heads(1, heads)

        def inverse() -> tf.Tensor:
            places = tf.where(self.mask[:, None, :], self._to_heads(1, heads), tf.size(index))
            return tf.reshape(places, [-1])

        joined = rearrange(pieces, index, inverse) if training else tf.gather(pieces, index)
        return tf.reshape(joined, [-1, heads * context.shape[-1]])

    # Every layer asks for the same indices. TensorFlow's graph optimiser computes them once.
    def _to_heads(self, parts: int, heads: int) -> tf.Tensor:
        """[parts, batch, heads, length]: each place's row in [tokens * parts * heads, size]."""
        slots = np.arange(parts * heads, dtype=np.int32).reshape(parts, 1, heads, 1)
        return self._spread_rows * (parts * heads) + slots

    def _from_heads(self, parts: int, heads: int) -> tf.Tensor:
        """[tokens, parts, heads]: each piece's row in [parts * batch * heads * length, size]."""
        part, head = np.indices((parts, heads), np.int32)
        sequence = (self.batch * part + self._spread_segment_ids) * heads + head
        return sequence * self.length + self._spread_columns


def _padded(length: tf.Tensor) -> tf.Tensor:
    return length + -length % _LENGTH_STEP


def map_by_length(
    encode: Callable[[tf.Tensor, Packing], tf.Tensor],
    ids: tf.Tensor,
    lengths: tf.Tensor,
    size: int,
    tokens: int,
) -> tf.Tensor:
    """Run `encode` on batches of similar length, with at most `tokens` under way at a time.

    Gives [rows, size] in the original order.
    """
    order = tf.argsort(lengths, direction="DESCENDING")
    ids = tf.pad(ids, [[0, 0], [0, _LENGTH_STEP]])

    def next_batch(done: tf.Tensor, results: tf.TensorArray) -> tuple[tf.Tensor, tf.TensorArray]:
        longest = _padded(lengths[order[done]])
        rows = order[done : done + tf.maximum(tokens // _AT_ONCE // longest, 1)]
        packing = Packing.rounded(tf.gather(lengths, rows))
        encoded = encode(packing.pack(tf.gather(ids, rows)[:, :longest]), packing)
        return done + tf.size(rows), results.write(results.size(), encoded)

    results = tf.TensorArray(
        tf.float32, 0, dynamic_size=True, infer_shape=False, element_shape=[None, size]
    )
    _, results = tf.while_loop(
        lambda done, _: done < tf.size(lengths),
        next_batch,
        (0, results.write(0, tf.zeros([0, size]))),
        parallel_iterations=_AT_ONCE,
    )
    return tf.gather(results.concat(), tf.math.invert_permutation(order))
