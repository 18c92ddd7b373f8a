"""The head of IUCL and LLMPathy: tuned RoBERTa layers, the first token, one linear layer."""

from collections.abc import Sequence

import keras
import tensorflow as tf

from wassa_tf.encoder.checkpoint import Checkpoint
from wassa_tf.encoder.layers import Block, Embeddings
from wassa_tf.encoder.roberta import States
from wassa_tf.systems.head import Head
from wassa_tf.systems.preprocessor import Encoded
from wassa_tf.systems.spec import HeadSpec
from wassa_tf.systems.tuned.recipe import TuningRecipe


class TunedLayers(keras.layers.Layer):
    """A head's own copy of the top `count` layers, or of the whole encoder."""

    def __init__(self, checkpoint: Checkpoint, count: int | None, policy: str) -> None:
        super().__init__()
        self.size = checkpoint.width
        self.depth = None if count is None else max(checkpoint.depth - count, 0)
        self.embeddings = Embeddings(checkpoint, dtype=policy) if count is None else None
        indices = range(self.depth or 0, checkpoint.depth)
        self.blocks = [Block(checkpoint, index, dtype=policy) for index in indices]
        self.built = True

    def pool(self, batch: States) -> tf.Tensor:
        shared = {"packing": batch.packing, "training": batch.training}
        if self.embeddings is not None:
            states = self.embeddings(batch.ids, **shared)
        else:
            states = batch.after(self.depth or 0)
        for block in self.blocks[:-1]:
            states = block(states, **shared)
        first_tokens = batch.packing.rows[:, 0]
        return tf.cast(self.blocks[-1](states, only=first_tokens, **shared), tf.float32)


class TunedHead(Head):
    pool: TunedLayers

    def __init__(self, spec: HeadSpec, policy: str) -> None:
        super().__init__(spec)
        assert isinstance(spec.recipe, TuningRecipe)
        self.pool = TunedLayers(self.checkpoint, spec.recipe.train_layers, policy)
        units = spec.tasks[0].units
        start = keras.initializers.RandomNormal(stddev=0.02)  # as RoBERTa's own layers began
        self.linear = keras.layers.Dense(units, kernel_initializer=start, name="linear")
        self.linear.build((None, self.pool.size))

    def outputs(self, read: Encoded, writer: tf.Tensor) -> dict[str, tf.Tensor]:
        return {self.spec.tasks[0].name: self.linear(read.features[0])}

    def stored_layers(self) -> Sequence[keras.layers.Layer]:
        embeddings = [] if self.pool.embeddings is None else [self.pool.embeddings]
        return [*embeddings, *self.pool.blocks, self.linear]
