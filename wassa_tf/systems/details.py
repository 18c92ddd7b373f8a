"""The writers' details as the graph holds them: one matrix, with NaN for unknown."""

from collections.abc import Sequence

import tensorflow as tf

from wassa_tf.schema import WRITER_COLUMNS


def writer_columns(writer: tf.Tensor, names: Sequence[str]) -> tf.Tensor:
    """The named columns of a [batch, WRITER_COLUMNS] matrix."""
    return tf.gather(writer, [WRITER_COLUMNS.index(name) for name in names], axis=1)
