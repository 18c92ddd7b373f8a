"""A linear layer for each task on a frozen encoder, read at an added sentence's blanks.

RoBERTa was trained to fill blanks, so its states at "makes me feel very ___" already hold a guess
at the writer's feelings. One pass gives every task. Classes also get the logits of `Attention`.
"""

from collections.abc import Sequence

import keras
import tensorflow as tf

from wassa_tf.encoder.pooling import FrozenPool, Pool
from wassa_tf.systems.cloze.attention import Attention
from wassa_tf.systems.cloze.recipe import ClozeRecipe
from wassa_tf.systems.head import UNFAMILIAR, Head, writer_columns
from wassa_tf.systems.spec import HeadSpec
from wassa_tf.tasks import Score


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
        self.recipe = recipe = spec.recipe
        self.pool = FrozenPool.of(recipe.pooling, recipe.reading, self.checkpoint)
        self.standard = Standard(self.pool.size)
        inputs = self.pool.size + len(recipe.writer_columns)
        # Layers are numbered, since a task's name could be any layer's.
        self.linear = {
            task.name: _dense(f"linear_{number}", inputs, task.units)
            for number, task in enumerate(spec.tasks)
        }
        self.attention = {
            task.name: Attention(self.checkpoint, recipe, task.units, f"attention_{number}")
            for number, task in enumerate(spec.tasks)
            if recipe.attention_layer is not None and not isinstance(task, Score)
        }
        # Maps the training essays' first mean state to a unit ball: length there is unfamiliarity.
        self.whitening = _dense("whitening", self.checkpoint.width, self.checkpoint.width)
        self.whitening.trainable = False

    @property
    def pools(self) -> Sequence[Pool]:
        return [self.pool, *self.attention.values()]

    def linear_inputs(self, features: tf.Tensor, writer: tf.Tensor) -> tf.Tensor:
        # At unit length, an odd essay neither sways the fit nor gets an extreme score.
        inputs = tf.math.l2_normalize(self.standard(features), axis=1)
        if columns := self.spec.recipe.writer_columns:
            inputs = tf.concat([inputs, writer_columns(writer, columns)], axis=1)
        return inputs

    def outputs(
        self, features: Sequence[tf.Tensor], text: tf.Tensor, writer: tf.Tensor
    ) -> dict[str, tf.Tensor]:
        pooled, *attended = features
        inputs = self.linear_inputs(pooled, writer)
        outputs = {name: layer(inputs) for name, layer in self.linear.items()}
        for name, logits in zip(self.attention, attended, strict=True):
            outputs[name] += self.recipe.attention_weight * logits
        distance = tf.norm(self.whitening(pooled[:, : self.checkpoint.width]), axis=1)
        return outputs | {UNFAMILIAR: distance > self.spec.familiar_within}

    def stored_layers(self) -> Sequence[keras.layers.Layer]:
        return [self.standard, *self.linear.values(), self.whitening, *self.attention.values()]


def _dense(name: str, inputs: int, units: int) -> keras.layers.Dense:
    layer = keras.layers.Dense(units, kernel_initializer="zeros", name=name)
    layer.build((None, inputs))
    return layer
