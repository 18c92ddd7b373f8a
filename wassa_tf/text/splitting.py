"""Splitting and rewriting strings by a pattern, which TensorFlow's core has no one op for."""

from collections.abc import Callable

import tensorflow as tf

# No valid UTF-8 holds this byte, so it can mark the places to split at.
_CUT = b"\xff"
SPACE = r"\t-\r\x{85}\p{Z}"  # for a character class: RE2's \s is ASCII only


def split_around(texts: tf.Tensor, keep: str = "", drop: str = "") -> tuple[tf.Tensor, tf.Tensor]:
    """The texts' pieces, none of them empty, and the index of the text that each came from.

    A match of the pattern `keep` is a piece of its own. A match of `drop` only parts two pieces.
    """
    marked = texts
    if keep:
        marked = tf.strings.regex_replace(marked, keep, _CUT + rb"\0" + _CUT)
    if drop:
        marked = tf.strings.regex_replace(marked, drop, _CUT)
    split = tf.raw_ops.StringSplit(input=marked, delimiter=_CUT, skip_empty=True)
    return split.values, tf.cast(split.indices[:, 0], tf.int32)


def rewrite_pieces(
    texts: tf.Tensor, pattern: str, rewrite: Callable[[tf.Tensor], tf.Tensor]
) -> tf.Tensor:
    """Split around `pattern`, pass all the pieces through `rewrite`, and join them again."""
    pieces, segment_ids = split_around(texts, pattern)
    joined = tf.strings.unsorted_segment_join(rewrite(pieces), segment_ids, tf.size(texts))
    return tf.reshape(joined, [-1])
