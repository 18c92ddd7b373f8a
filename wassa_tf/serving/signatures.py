"""The names that an export and its client agree on."""

from collections.abc import Sequence

from wassa_tf.schema import CONTEXT_TURNS, WRITER_COLUMNS

MODEL_NAME = "wassa"  # as deploy/models.config serves it
TEXT_ONLY, WITH_WRITER, DESCRIBE = "serving_default", "with_writer", "describe"
# The same two, for clients whose JSON has no NaN.
STRICT, STRICT_WITH_WRITER = "strict", "strict_with_writer"
# Only a model that reads context has these two.
WITH_CONTEXT, STRICT_WITH_CONTEXT = "with_context", "strict_with_context"
# The message before the one to score, then the one before that.
CONTEXT_INPUTS = tuple(f"context_{turn + 1}" for turn in range(CONTEXT_TURNS))

# The layout of `describe`'s JSON. Exports by 0.2.0 have no such number, and count as 1.
DESCRIPTION_FORMAT = 2


def writer_inputs(read: Sequence[str]) -> tuple[str, ...]:
    """`with_writer` takes PVG's columns whatever the model, so that clients outlive an update."""
    return tuple(name for name in WRITER_COLUMNS if name != "income" or name in read)
