"""`base`, `large` and `fast`: a linear layer on frozen RoBERTa, read at an added sentence's blanks.

RoBERTa was trained to fill blanks, so its states at "makes me feel very ___" already hold a guess
at the writer's feelings. One pass gives every task. Emotion also gets the logits of `Attention`.
"""

from collections.abc import Sequence

import keras
import tensorflow as tf

from wassa_tf.encoder.pooling import FrozenPool, Pool
from wassa_tf.systems.attention import Attention
from wassa_tf.systems.head import UNFAMILIAR, Head, writer_columns
from wassa_tf.systems.recipes import ClozeRecipe
from wassa_tf.systems.spec import HeadSpec


class Standard(keras.layers.Layer):
    def __init__(self, size: int) -> None:
        super().__init__(name="standard", trainable=False)
        self.mean = self.add_weight((size,), "zeros", name="mean")
        self.deviation = self.add_weight((size,), "ones", name="deviation")
        self.built = True

    def call(self, features: tf.Tensor) -> tf.Tensor:
        return (features - self.mean) / self.deviation


class ClozeHead(Head):
    def __init__(self, spec: HeadSpec) -> None:
        super().__init__(spec)
        assert isinstance(spec.recipe, ClozeRecipe)
        self.recipe = spec.recipe
        self.pool = FrozenPool.of(spec.recipe.pooling, spec.recipe.reading, self.checkpoint)
        self.standard = Standard(self.pool.size)
        inputs = self.pool.size + len(spec.recipe.writer_columns)
        self.linear = [
            _dense(task, inputs, len(spec.emotions) if task == "emotion" else 1)
            for task in spec.tasks
        ]
        # Maps the training essays' first mean state to a unit ball: length there is unfamiliarity.
        self.whitening = _dense("whitening", self.checkpoint.width, self.checkpoint.width)
        self.whitening.trainable = False
        self.attention = None
        if "emotion" in spec.tasks and spec.recipe.attention_layer is not None:
            self.attention = Attention(self.checkpoint, spec.recipe, len(spec.emotions))

    @property
    def pools(self) -> Sequence[Pool]:
        return [self.pool] if self.attention is None else [self.pool, self.attention]

    def linear_inputs(self, features: tf.Tensor, writer: tf.Tensor) -> tf.Tensor:
        # At unit length, an odd essay neither sways the fit nor gets an extreme score.
        inputs = tf.math.l2_normalize(self.standard(features), axis=1)
        if columns := self.spec.recipe.writer_columns:
            inputs = tf.concat([inputs, writer_columns(writer, columns)], axis=1)
        return inputs

    def outputs(
        self, features: tf.Tensor, text: tf.Tensor, writer: tf.Tensor
    ) -> dict[str, tf.Tensor]:
        distance = tf.norm(self.whitening(features[:, : self.checkpoint.width]), axis=1)
        outputs = {UNFAMILIAR: distance > self.spec.familiar_within}
        inputs = self.linear_inputs(features[:, : self.pool.size], writer)
        for layer in self.linear:
            values = layer(inputs)
            outputs[layer.name] = values if layer.name == "emotion" else values[:, 0]
        if self.attention is not None:
            outputs["emotion"] += self.recipe.attention_weight * features[:, self.pool.size :]
        return outputs

    def stored_layers(self) -> Sequence[keras.layers.Layer]:
        attention = [] if self.attention is None else [self.attention]
        return [self.standard, *self.linear, self.whitening, *attention]


def _dense(name: str, inputs: int, units: int) -> keras.layers.Dense:
    layer = keras.layers.Dense(units, kernel_initializer="zeros", name=name)
    layer.build((None, inputs))
    return layer
