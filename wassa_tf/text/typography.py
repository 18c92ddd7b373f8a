"""Reading the marks that phones and word processors put in as those that the writer typed."""

import tensorflow as tf

from wassa_tf.text.cleaning import rewrite

# The encoders give each its own tokens, so a score would otherwise depend on the writer's device.
_MARKS = (("[‘’‛ʼ´`′]", "'"), ("[“”„‟″]", '"'), ("…", "..."))


def with_plain_punctuation(texts: tf.Tensor) -> tf.Tensor:
    """`texts` with straight quotes and apostrophes, and with three stops for an ellipsis."""
    return rewrite(texts, _MARKS)
