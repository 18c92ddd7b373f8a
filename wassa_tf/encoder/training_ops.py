"""Cheaper forms of the ops that, with TensorFlow's stock gradients, take half of a CPU's step."""

import math
from collections.abc import Callable

import keras
import tensorflow as tf

Gradient = Callable[[tf.Tensor], tf.Tensor]


@tf.custom_gradient
def gelu(x: tf.Tensor) -> tuple[tf.Tensor, Gradient]:
    """Exact GELU. Unless it is fused, `tf.nn.gelu` runs an erfc that is not vectorised."""
    below = 0.5 + 0.5 * tf.math.erf(x * math.sqrt(0.5))

    def gradient(upstream: tf.Tensor) -> tf.Tensor:
        return upstream * (below + x * tf.exp(-0.5 * tf.square(x) - 0.5 * math.log(2 * math.pi)))

    return x * below, gradient


def rearrange(rows: tf.Tensor, index: tf.Tensor, inverse: Callable[[], tf.Tensor]) -> tf.Tensor:
    """`tf.gather`, whose gradient is a gather too, in place of a slow scattered sum.

    `inverse()` gives each row's place in the result, or the result's size if it has none.
    """

    @tf.custom_gradient
    def gather(rows: tf.Tensor) -> tuple[tf.Tensor, Gradient]:
        def gradient(upstream: tf.Tensor) -> tf.Tensor:
            flat = tf.reshape(upstream, [-1, rows.shape[-1]])
            return tf.gather(tf.concat([flat, tf.zeros_like(flat[:1])], axis=0), inverse())

        return tf.gather(rows, index), gradient

    return gather(rows)


class Dropout(keras.layers.Layer):
    """Dropout that draws 8 random bits for each value, not 32. The rate is rounded to 1/256."""

    def __init__(self, **kwargs: object) -> None:
        super().__init__(**kwargs)
        self.seeds = keras.random.SeedGenerator()
        self.built = True

    def call(self, values: tf.Tensor, *, rate: float) -> tf.Tensor:
        size, threshold = tf.size(values), round(rate * 256)
        seed = tf.cast(tf.convert_to_tensor(self.seeds.next()), tf.int64)
        words = tf.random.stateless_uniform([size // 4 + 1], seed, None, None, tf.int32)
        draws = tf.reshape(tf.reshape(tf.bitcast(words, tf.uint8), [-1])[:size], tf.shape(values))
        return tf.where(draws >= threshold, values * (256 / (256 - threshold)), 0.0)
