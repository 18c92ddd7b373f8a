"""A class from the few tokens that carry it.

An essay's class often turns on a phrase ("it scares me"), which a mean over all its tokens
drowns. Each head here learns which tokens to weigh, and what each says for every class.
"""

import keras
import tensorflow as tf

from wassa_tf.encoder.checkpoint import Checkpoint
from wassa_tf.encoder.roberta import States
from wassa_tf.systems.cloze.recipe import ClozeRecipe

# Each is trained without one fold of the writers, so the same run gives held-out predictions.
MEMBERS = 5


class Attention(keras.layers.Layer):
    """A pool that gives logits: the mean of its members', each the mean of its own heads'."""

    def __init__(
        self, checkpoint: Checkpoint, recipe: ClozeRecipe, classes: int, name: str
    ) -> None:
        super().__init__(name=name)
        assert recipe.attention_layer is not None
        self.depth, self.size = checkpoint.layer(recipe.attention_layer), classes
        # For each token, a head gives how much it matters, and then its logits.
        shape = (MEMBERS, recipe.attention_heads, 1 + classes)
        self.kernel = self.add_weight((checkpoint.width, *shape), "zeros", name="kernel")
        self.bias = self.add_weight(shape, "zeros", name="bias")
        self.built = True

    def pool(self, batch: States) -> tf.Tensor:
        return tf.reduce_mean(self.of_members(batch, self.kernel, self.bias), axis=1)

    def of_members(self, batch: States, kernel: tf.Tensor, bias: tf.Tensor) -> tf.Tensor:
        """[windows, members, classes], with weights that training may still be changing."""
        states, packing = batch.after(self.depth), batch.packing
        kernel = tf.cast(tf.reshape(kernel, [kernel.shape[0], -1]), states.dtype)
        projected = tf.cast((states @ kernel)[: packing.tokens], tf.float32)
        projected = tf.nn.bias_add(projected, tf.reshape(bias, [-1]))
        padded = tf.transpose(packing.pad(projected, batch.training), [0, 2, 1])
        heads = tf.reshape(padded, [packing.batch, -1, 1 + self.size, packing.length])
        weights = tf.nn.softmax(heads[:, :, :1] + packing.attention_bias)
        logits = tf.reduce_sum(weights * heads[:, :, 1:], axis=-1)
        return tf.reduce_mean(tf.reshape(logits, [-1, *bias.shape[:2], self.size]), axis=2)
