"""The names that an export and its client agree on."""

from collections.abc import Sequence

from wassa_tf.schema import WRITER_COLUMNS

MODEL_NAME = "wassa"  # as deploy/models.config serves it
TEXT_ONLY, WITH_WRITER, DESCRIBE = "serving_default", "with_writer", "describe"
# The same two, for clients whose JSON has no NaN.
STRICT, STRICT_WITH_WRITER = "strict", "strict_with_writer"

# The layout of `describe`'s JSON. Exports by 0.2.0 have no such number, and count as 1.
DESCRIPTION_FORMAT = 2


def writer_inputs(read: Sequence[str]) -> tuple[str, ...]:
    """`with_writer` takes PVG's columns whatever the model, so that clients outlive an update."""
    return tuple(name for name in WRITER_COLUMNS if name != "income" or name in read)
