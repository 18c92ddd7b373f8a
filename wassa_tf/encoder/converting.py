"""Converting an encoder's Keras blocks to LiteRT models in int8, once for each machine."""

import gc
import logging
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import tensorflow as tf

from wassa_tf.encoder.cache import Rows, batches_by_length, packed, rows_of
from wassa_tf.encoder.layers import Block, Dense, Embeddings
from wassa_tf.encoder.packing import Packing
from wassa_tf.encoder.quantising import Int8Dense
from wassa_tf.encoder.windows import Windows
from wassa_tf.progress import progress
from wassa_tf.runtime import chatter_dropped

logger = logging.getLogger(__name__)

# A block's other dense layer, `attention_output`, has no peaks, so plain rounding will do.
_SENSITIVE_LAYERS = ("qkv", "intermediate", "output_dense")
_TOKENS_AT_ONCE = 512  # small batches keep the peak of memory low


class _OneWindow(Packing):
    """What a block asks of `Packing`, for a window alone, in the ops that LiteRT runs quickly."""

    attention_bias = 0.0

    def __init__(self, width: int) -> None:
        self.width = width

    def split_heads(self, projected: tf.Tensor, heads: int, training: bool) -> list[tf.Tensor]:
        pieces = tf.reshape(projected, [-1, 3 * heads, self.width // heads])
        return tf.split(tf.transpose(pieces, [1, 0, 2]), 3)

    def join_heads(self, context: tf.Tensor, heads: int, training: bool) -> tf.Tensor:
        return tf.reshape(tf.transpose(context, [1, 0, 2]), [-1, self.width])


@dataclass
class _Batch:
    states: tf.Tensor
    packing: Packing


@dataclass
class _Watched:
    """A dense layer that remembers its inputs."""

    dense: Dense
    inputs: list[np.ndarray] = field(default_factory=list)

    def __call__(self, states: tf.Tensor) -> tf.Tensor:
        self.inputs.append(states.numpy())
        return self.dense(states)


def converted(embeddings: Embeddings, depth: int, samples: Windows) -> Iterator[bytes]:
    """A LiteRT model of each of the first `depth` blocks, from one window's states to the next.

    Args:
        embeddings: The encoder's, which know its checkpoint.
        depth: How many of its blocks to convert.
        samples: Typical texts, which show where rounding must be careful.
    """
    checkpoint = embeddings.checkpoint
    logger.info("Converting %s to int8. This is done once.", checkpoint.name)
    batches = _embedded(embeddings, rows_of(samples))
    with progress("Converting", depth) as advance:
        for index in range(depth):
            yield _as_litert(_calibrated(Block(checkpoint, index, dtype="float32"), batches))
            advance(1)
    _free_memory()


def _free_memory() -> None:
    """Or a first run would need a third more memory than any later one."""
    gc.collect()  # layers and graphs are cycles
    pa.system_memory_pool().release_unused()  # which asks malloc to give its free pages back


def _embedded(embeddings: Embeddings, rows: Rows) -> list[_Batch]:
    batches = []
    for batch in batches_by_length(rows, _TOKENS_AT_ONCE):
        ids, lengths = packed([rows[index] for index in batch])
        packing = Packing(tf.sequence_mask(lengths))
        batches.append(_Batch(embeddings(tf.constant(ids), packing=packing), packing))
    return batches


def _calibrated(block: Block, batches: list[_Batch]) -> Block:
    """`block` with dense layers that are ready for int8. `batches` move on to its outputs."""
    for name in _SENSITIVE_LAYERS:
        setattr(block, name, _Watched(getattr(block, name)))
    for batch in batches:
        batch.states = block(batch.states, packing=batch.packing)
    for name in _SENSITIVE_LAYERS:
        watched = getattr(block, name)
        setattr(block, name, Int8Dense(watched.dense, watched.inputs))
    return block


def _as_litert(block: Block) -> bytes:
    _free_memory()  # the converter is the peak
    width = block.checkpoint.width
    block.rsqrt_dtype = tf.float32  # LiteRT has no float64, and a window alone needs none
    graph = tf.function(lambda it: block.call(it, packing=_OneWindow(width)), autograph=False)
    traced = graph.get_concrete_function(tf.TensorSpec([None, width]))
    with chatter_dropped():
        converter = tf.lite.TFLiteConverter.from_concrete_functions([traced])
        converter.optimizations = [tf.lite.Optimize.DEFAULT]  # int8 weights, inputs rounded live
        return converter.convert()
