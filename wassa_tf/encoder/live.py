"""Encoding windows now, with one copy of each frozen encoder however many pools read it."""

from collections.abc import Iterable, Sequence
from typing import Protocol

import keras
import tensorflow as tf

from wassa_tf.encoder.checkpoint import Checkpoint
from wassa_tf.encoder.packing import Packing, map_by_length
from wassa_tf.encoder.pooling import Pool
from wassa_tf.encoder.roberta import RobertaEncoder, States
from wassa_tf.text.windows import Windows


class Encoders(Protocol):
    def encode(
        self, checkpoint: Checkpoint, pools: Sequence[Pool], windows: Windows
    ) -> list[tf.Tensor]:
        """For each pool, its features: [windows, size]."""


class LiveEncoders(keras.layers.Layer):
    def __init__(self, needs: Iterable[tuple[Checkpoint, int | None]], precision: str) -> None:
        super().__init__(name="encoders")
        depths: dict[Checkpoint, int] = {}
        for checkpoint, depth in needs:
            if depth is not None:
                depths[checkpoint] = max(depth, depths.get(checkpoint, 0))
        self.by_revision = {
            checkpoint.revision: RobertaEncoder(
                checkpoint.name, checkpoint.revision, depth, dtype=precision, trainable=False
            )
            for checkpoint, depth in depths.items()
        }
        self.built = True

    def encode(
        self, checkpoint: Checkpoint, pools: Sequence[Pool], windows: Windows
    ) -> list[tf.Tensor]:
        distinct = list(dict.fromkeys(pools))
        sizes = [pool.size for pool in distinct]

        def encode_batch(ids: tf.Tensor, packing: Packing) -> tf.Tensor:
            states = States(self.by_revision.get(checkpoint.revision), ids, packing)
            return tf.concat([pool.pool(states) for pool in distinct], axis=1)

        joined = map_by_length(encode_batch, windows.ids, windows.lengths, sum(sizes))
        features = tf.split(joined, sizes, axis=1)
        return [features[distinct.index(pool)] for pool in pools]
