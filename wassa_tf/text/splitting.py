"""Splitting and rewriting strings by a pattern, which TensorFlow's core has no one op for."""

from collections.abc import Callable

import tensorflow as tf

# No valid UTF-8 holds this byte, so it can mark the places to split at.
_CUT = b"\xff"


def split_around(texts: tf.Tensor, pattern: str) -> tuple[tf.Tensor, tf.Tensor]:
    """Each match and each stretch between matches, and the index of the text that it came from."""
    marked = tf.strings.regex_replace(texts, pattern, _CUT + rb"\0" + _CUT)
    split = tf.raw_ops.StringSplit(input=marked, delimiter=_CUT, skip_empty=True)
    return split.values, tf.cast(split.indices[:, 0], tf.int32)


def rewrite_pieces(
    texts: tf.Tensor, pattern: str, rewrite: Callable[[tf.Tensor], tf.Tensor]
) -> tf.Tensor:
    """Split around `pattern`, pass all the pieces through `rewrite`, and join them again."""
    pieces, owners = split_around(texts, pattern)
    joined = tf.strings.unsorted_segment_join(rewrite(pieces), owners, tf.size(texts))
    return tf.reshape(joined, [-1])
