"""Encoding windows now, with one copy of each frozen encoder however many pools read it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

import keras
import numpy as np
import tensorflow as tf

from wassa_tf.encoder.checkpoint import Checkpoint
from wassa_tf.encoder.packing import TOKENS_IN_A_BATCH, Packing, map_by_length
from wassa_tf.encoder.pooling import FrozenPool, Pool
from wassa_tf.encoder.roberta import Layers, RobertaEncoder, States
from wassa_tf.encoder.windows import Windows
from wassa_tf.runtime import INT8


class Encoders(Protocol):
    def encode(
        self, checkpoint: Checkpoint, pools: Sequence[Pool], windows: Windows
    ) -> list[tf.Tensor]:
        """For each pool, its features: [windows, size]."""


class Need(NamedTuple):
    """What one head asks of a frozen encoder."""

    checkpoint: Checkpoint
    pools: Sequence[Pool]


class LiveEncoders(keras.layers.Layer):
    """`int8` is the calibration from the model's folder, which only that precision needs."""

    def __init__(
        self, needs: Iterable[Need], precision: str, int8: Mapping[str, np.ndarray] | None = None
    ) -> None:
        super().__init__(name="encoders")
        shared: dict[str, list[Need]] = {}
        for need in needs:
            if any(pool.depth is not None for pool in need.pools):
                shared.setdefault(need.checkpoint.identity(), []).append(need)
        self.by_identity = {
            key: _encoder_for(group, precision, int8) for key, group in shared.items()
        }
        # In int8 a window runs alone anyway. Any float layers above gain from more at once.
        pools = [pool for group in shared.values() for need in group for pool in need.pools]
        is_mixed = precision == INT8 and any(
            (pool.depth or 0) > whole_depth(pools) for pool in pools
        )
        self.tokens = TOKENS_IN_A_BATCH * (4 if is_mixed else 1)
        self.built = True

    def encode(
        self, checkpoint: Checkpoint, pools: Sequence[Pool], windows: Windows
    ) -> list[tf.Tensor]:
        distinct = list(dict.fromkeys(pools))
        sizes = [pool.size for pool in distinct]

        def encode_batch(ids: tf.Tensor, packing: Packing) -> tf.Tensor:
            states = States(self.by_identity.get(checkpoint.identity()), ids, packing)
            return tf.concat([pool.pool(states) for pool in distinct], axis=1)

        joined = map_by_length(encode_batch, windows.ids, windows.lengths, sum(sizes), self.tokens)
        features = tf.split(joined, sizes, axis=1)
        return [features[distinct.index(pool)] for pool in pools]


def _encoder_for(
    needs: Sequence[Need], precision: str, int8: Mapping[str, np.ndarray] | None
) -> Layers:
    checkpoint, pools = needs[0].checkpoint, [pool for need in needs for pool in need.pools]
    depth = max(pool.depth or 0 for pool in pools)
    if int8 is None:
        return RobertaEncoder(checkpoint, depth=depth, dtype=precision, trainable=False)
    from wassa_tf.encoder.int8.encoder import Int8Encoder  # only this loads LiteRT

    return Int8Encoder(checkpoint, whole_depth(pools), depth, int8)


def whole_depth(pools: Sequence[Pool]) -> int:
    """How many frozen layers every token must pass for `pools`."""
    return max(pool.whole if isinstance(pool, FrozenPool) else pool.depth or 0 for pool in pools)
