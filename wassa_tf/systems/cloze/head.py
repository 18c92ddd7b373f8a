"""A linear layer for each task on an encoder's features, read at an added sentence's blanks.

RoBERTa was trained to fill blanks, so its states at "makes me feel very ___" already hold a guess
at the writer's feelings. One pass gives every task. A recipe may add `Attention` to the linear
layers. For replies, each window holds the message too, in place of that sentence.

One linear layer cannot fit both the studies' essays, whose self-ratings follow their words loosely,
and brief or indirect answers. So the shipped models are a mixture of two experts: a learnt gate
says how far each text is like such an answer, and adds that share of a second layer's output.
"""

import math
from collections.abc import Sequence

import keras
import tensorflow as tf

from wassa_tf.encoder.pooling import FrozenPool, Pool
from wassa_tf.schema import CONTEXT_TURNS
from wassa_tf.systems.cloze.attention import Attention
from wassa_tf.systems.cloze.recipe import ClozeRecipe
from wassa_tf.systems.cloze.stance import Stance
from wassa_tf.systems.details import writer_columns
from wassa_tf.systems.head import NO_CONTEXT, SHORT, UNFAMILIAR, Head
from wassa_tf.systems.preprocessor import Encoded
from wassa_tf.systems.spec import HeadSpec
from wassa_tf.tasks import Score, Task


class Standard(keras.layers.Layer):
    """Standardises features, then brings them to unit length.

    At unit length, an odd essay neither sways the fit nor gets an extreme score.
    """

    def __init__(self, size: int) -> None:
        super().__init__(name="standard", trainable=False)
        self.mean = self.add_weight((size,), "zeros", name="mean")
        self.deviation = self.add_weight((size,), "ones", name="deviation")
        self.built = True

    def call(self, features: tf.Tensor) -> tf.Tensor:
        return tf.math.l2_normalize((features - self.mean) / self.deviation, axis=-1)


class ClozeHead(Head):
    def __init__(self, spec: HeadSpec) -> None:
        super().__init__(spec)
        assert isinstance(spec.recipe, ClozeRecipe)
        self.recipe = recipe = spec.recipe
        self.pool = FrozenPool.of(recipe.pooling, recipe.reading, self.checkpoint)
        size, width = self.pool.size, self.checkpoint.width
        self.standard = Standard(size)
        self.gate = _dense("gate", size, 1) if recipe.gated else None
        self.linear, self.expert, self.attention, self.context = {}, {}, {}, {}
        # Layers are numbered, since a task's name could be any layer's.
        for number, task in enumerate(spec.tasks):
            inputs = size + len(recipe.writer_columns)
            self.linear[task.name] = _dense(f"linear_{number}", inputs, task.units)
            if recipe.gated:
                self.expert[task.name] = _dense(f"expert_{number}", size, task.units)
            is_attended = task.name in (recipe.attention_only or [task.name])
            if recipe.attention_layer is not None and is_attended and self._weights_of(task)[1]:
                name = f"attention_{number}"
                self.attention[task.name] = Attention(self.checkpoint, recipe, task.units, name)
            if recipe.with_context and not recipe.reading.with_message:
                inputs = CONTEXT_TURNS * (size + 1)
                self.context[task.name] = _dense(f"context_{number}", inputs, task.units)
        self.stance = Stance(size, recipe.stances, spec.tasks) if recipe.stances else None
        # A whitened mean state's length is its Mahalanobis distance from the training essays.
        self.whitening = _dense("whitening", width, width)
        self.whitening.trainable = False

    @property
    def pools(self) -> Sequence[Pool]:
        return [self.pool, *self.attention.values()]

    def linear_inputs(self, features: tf.Tensor, writer: tf.Tensor) -> tf.Tensor:
        inputs = self.standard(features)
        if columns := self.recipe.writer_columns:
            inputs = tf.concat([inputs, writer_columns(writer, columns)], axis=1)
        return inputs

    def gated(self, task: Task, inputs: tf.Tensor) -> tf.Tensor:
        """What the second expert adds to the raw outputs for `task`, from `linear_inputs`."""
        if self.gate is None:
            return tf.zeros([tf.shape(inputs)[0], task.units])
        return self.second_share(inputs) * self.expert[task.name](inputs[:, : self.pool.size])

    def second_share(self, inputs: tf.Tensor) -> tf.Tensor:
        """[essays, 1]: how much of each text's outputs is the second expert's, from 0 to 1."""
        if self.gate is None:
            return tf.zeros([tf.shape(inputs)[0], 1])
        return tf.sigmoid(self.gate(inputs[:, : self.pool.size]))

    def context_inputs(self, read: Encoded) -> tf.Tensor:
        """Each earlier turn's features and a 1, or zeros where there is no such turn."""
        assert read.context is not None
        given = tf.cast(read.context.given, tf.float32)[:, :, None]
        turns = tf.concat([self.standard(read.context.features) * given, given], axis=2)
        return tf.reshape(turns, [-1, CONTEXT_TURNS * (self.pool.size + 1)])

    def blend(
        self, task: Task, inputs: tf.Tensor, linear: tf.Tensor, attended: tf.Tensor
    ) -> tf.Tensor:
        """The raw outputs for `task`, from those of its linear layers and of its attention."""
        of_linear, of_attention = self._weights_of(task)
        if not isinstance(task, Score):
            # Attention looks for telling words, which can mislead in an ironic or indirect answer.
            attended = attended * (1 - self.second_share(inputs) / 2)
        return of_linear * linear + of_attention * attended

    def _weights_of(self, task: Task) -> tuple[float, float]:
        # Logits add up, as evidence does. Two estimates of one score are averaged.
        share = self.recipe.attention_share
        return (1 - share, share) if isinstance(task, Score) else (1, self.recipe.attention_weight)

    def outputs(self, read: Encoded, writer: tf.Tensor) -> dict[str, tf.Tensor]:
        pooled, *attended = read.features
        inputs, outputs = self.linear_inputs(pooled, writer), {}
        attention = dict(zip(self.attention, attended, strict=True))
        context = self.context_inputs(read) if self.context else None
        for task in self.spec.tasks:
            raw = self.linear[task.name](inputs) + self.gated(task, inputs)
            if task.name in attention:
                raw = self.blend(task, inputs, raw, attention[task.name])
            if context is not None:
                raw += self.context[task.name](context)
            if self.recipe.with_context and isinstance(task, Score) and task.needs_context:
                raw = tf.where(read.has_message[:, None], raw, math.nan)
            outputs[task.name] = raw
        if self.stance is not None:
            outputs = self.stance.pull(outputs, inputs[:, : self.pool.size])
        distance = tf.norm(self.whitening(pooled[:, : self.checkpoint.width]), axis=1)
        if self.recipe.with_context and self.recipe.reading.with_message:
            outputs[NO_CONTEXT] = ~read.has_message
        return outputs | {
            UNFAMILIAR: distance > self.spec.familiar_within,
            SHORT: read.lengths < self.recipe.reliable_tokens,
        }

    def stored_layers(self) -> Sequence[keras.layers.Layer]:
        parts = self.linear, self.expert, self.attention, self.context
        by_task = [layer for part in parts for layer in part.values()]
        return [self.standard, self.whitening, *by_task, *filter(None, [self.gate, self.stance])]


def _dense(name: str, inputs: int, units: int) -> keras.layers.Dense:
    layer = keras.layers.Dense(units, kernel_initializer="zeros", name=name)
    layer.build((None, inputs))
    return layer
