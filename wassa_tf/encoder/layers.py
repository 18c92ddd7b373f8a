"""The embeddings and transformer block of BERT and its kin, on packed [tokens, width] states."""

import functools
from collections.abc import Callable

import keras
import numpy as np
import tensorflow as tf

from wassa_tf.encoder import training_ops
from wassa_tf.encoder.checkpoint import Checkpoint
from wassa_tf.encoder.packing import Packing

_ROWS_AT_ONCE = 2048
_ACTIVATIONS: dict[str, Callable[[tf.Tensor], tf.Tensor]] = {
    "gelu": tf.nn.gelu,
    "gelu_new": functools.partial(tf.nn.gelu, approximate=True),
    "gelu_pytorch_tanh": functools.partial(tf.nn.gelu, approximate=True),
    "relu": tf.nn.relu,
    "silu": tf.nn.silu,
    "swish": tf.nn.silu,
}


class Dense:
    """The kernel is [outputs, inputs], as PyTorch stores it: as fast to use, quicker to load."""

    def __init__(self, kernel: keras.Variable, bias: keras.Variable) -> None:
        self.kernel, self.bias = kernel, bias

    def __call__(self, states: tf.Tensor) -> tf.Tensor:
        # bias_add, unlike +, is the form that oneDNN fuses with the product and what follows it.
        return tf.nn.bias_add(tf.matmul(states, self.kernel, transpose_b=True), self.bias)


class Pretrained(keras.layers.Layer):
    """A layer whose weights start as a checkpoint's, with no random start to pay for."""

    def __init__(self, checkpoint: Checkpoint, prefix: str, **kwargs: object) -> None:
        super().__init__(**kwargs)
        self.checkpoint, self.prefix = checkpoint, prefix
        self.epsilon = checkpoint.config["layer_norm_eps"]
        self.dropout = training_ops.Dropout(dtype=self.dtype_policy)

    def drop(self, values: tf.Tensor, training: bool, kind: str = "hidden") -> tf.Tensor:
        rate = self.checkpoint.config[f"{kind}_dropout_prob"]
        return self.dropout(values, rate=rate) if training and rate else values

    def load(self, *names: str) -> keras.Variable:
        """One weight from the named tensors, joined along their output axis."""
        parts = [self.checkpoint.tensor(f"{self.prefix}.{name}") for name in names]
        # One pass in NumPy. TensorFlow would copy each tensor three times on the way.
        value = np.concatenate(parts, dtype=self.variable_dtype, casting="unsafe")
        name = names[0].replace(".", "_")
        return self.add_weight(value.shape, lambda *_, **__: value, name=name)

    def load_table(self, name: str, dtype: str | None = None) -> keras.Variable:
        """A table of embeddings, read in parts: copies of a multilingual one take gigabytes."""
        stored = f"{self.prefix}.{name}"
        shape = self.checkpoint.shape(stored)
        # Mixed precision would otherwise cast a whole table to read a few rows of it.
        table = self.add_weight(shape, "zeros", dtype, name=name.replace(".", "_"), autocast=False)
        for start in range(0, shape[0], _ROWS_AT_ONCE):
            rows = slice(start, min(start + _ROWS_AT_ONCE, shape[0]))
            part = tf.cast(tf.constant(self.checkpoint.tensor(stored, rows)), table.dtype)
            # In place. Assigning to a slice would first copy the whole table.
            table.value.scatter_update(tf.IndexedSlices(part, tf.range(rows.start, rows.stop)))
        return table

    def load_dense(self, *names: str) -> Dense:
        kinds = ("weight", "bias")
        return Dense(*(self.load(*(f"{name}.{kind}" for name in names)) for kind in kinds))

    def load_norm(self, name: str) -> Callable[[tf.Tensor], tf.Tensor]:
        scale, shift = self.load(f"{name}.weight"), self.load(f"{name}.bias")

        def normalise(states: tf.Tensor) -> tf.Tensor:
            centred = states - tf.reduce_mean(states, axis=-1, keepdims=True)
            variance = tf.reduce_mean(tf.square(centred), axis=-1, keepdims=True)
            # In float64: a narrower rsqrt rounds a row differently by its place in the batch.
            factor = tf.math.rsqrt(tf.cast(variance, tf.float64) + self.epsilon)
            return centred * tf.cast(factor, states.dtype) * scale + shift

        return normalise


class Embeddings(Pretrained):
    """`words_dtype` stores the table of words, which can outweigh all the blocks, in fewer bits."""

    def __init__(
        self, checkpoint: Checkpoint, words_dtype: str | None = None, **kwargs: object
    ) -> None:
        super().__init__(checkpoint, "embeddings", name="embeddings", **kwargs)
        self.words = self.load_table("word_embeddings.weight", words_dtype)
        self.positions = self.load_table("position_embeddings.weight")
        self.token_type = self.load("token_type_embeddings.weight")
        self.norm = self.load_norm("LayerNorm")
        self.built = True

    def call(self, ids: tf.Tensor, *, packing: Packing, training: bool = False) -> tf.Tensor:
        positions = packing.positions + (self.checkpoint.first_position - 1)
        states = self._look_up(self.words, ids) + self._look_up(self.positions, positions)
        return self.drop(self.norm(states + self.token_type[0]), training)

    def _look_up(self, table: keras.Variable, rows: tf.Tensor) -> tf.Tensor:
        return tf.cast(tf.gather(table.value, rows), self.compute_dtype)


class Block(Pretrained):
    def __init__(self, checkpoint: Checkpoint, index: int, **kwargs: object) -> None:
        super().__init__(checkpoint, f"encoder.layer.{index}", name=f"layer_{index}", **kwargs)
        self.heads = checkpoint.config["num_attention_heads"]
        self.qkv = self.load_dense(*(f"attention.self.{x}" for x in ("query", "key", "value")))
        self.attention_output = self.load_dense("attention.output.dense")
        self.attention_norm = self.load_norm("attention.output.LayerNorm")
        self.intermediate = self.load_dense("intermediate.dense")
        self.output_dense = self.load_dense("output.dense")
        self.output_norm = self.load_norm("output.LayerNorm")
        self.built = True

    def call(
        self,
        states: tf.Tensor,
        *,
        packing: Packing,
        only: tf.Tensor | None = None,
        training: bool = False,
    ) -> tf.Tensor:
        """`only` lists the rows to compute, the same number from each sequence, in order."""
        if only is None:
            context = self._attend(states, packing, training)
        else:
            states, every = tf.gather(states, only), states
            context = self._attend_from_few(states, every, packing, training)
        states = self.attention_norm(self.drop(self.attention_output(context), training) + states)
        hidden = self._activate(self.intermediate(states), training)
        return self.output_norm(self.drop(self.output_dense(hidden), training) + states)

    def _activate(self, values: tf.Tensor, training: bool) -> tf.Tensor:
        if training and self.checkpoint.activation == "gelu":
            return training_ops.gelu(values)
        return _ACTIVATIONS[self.checkpoint.activation](values)

    def _attend(self, states: tf.Tensor, packing: Packing, training: bool) -> tf.Tensor:
        query, key, value = packing.split_heads(self.qkv(states), self.heads, training)
        weights = self._weights(tf.matmul(query, key, transpose_b=True), packing, training)
        return packing.join_heads(tf.matmul(weights, value), self.heads, training)

    def _attend_from_few(
        self, asking: tf.Tensor, states: tf.Tensor, packing: Packing, training: bool
    ) -> tf.Tensor:
        """The same sums in another order, which never computes every token's key and value."""
        width, heads = self.checkpoint.width, self.heads
        to_query, to_key, to_value = tf.unstack(tf.reshape(self.qkv.kernel, [3, heads, -1, width]))
        # The keys' bias adds the same to each of a query's scores, so it drops out.
        query_bias, _, value_bias = tf.unstack(tf.reshape(self.qkv.bias, [3, heads, -1]))
        padded = packing.pad(states, training)[:, None]

        query = tf.einsum("rw,hsw->rhs", asking, to_query) + query_bias
        probes = tf.reshape(tf.einsum("rhs,hsw->rhw", query, to_key), [packing.batch, 1, -1, width])
        weights = self._weights(tf.matmul(probes, padded, transpose_b=True), packing, training)
        mixed = tf.reshape(tf.matmul(weights, padded), [-1, heads, width])
        kept = tf.reshape(tf.reduce_sum(weights, axis=-1), [-1, heads, 1]) if training else 1.0
        context = tf.einsum("rhw,hsw->rhs", mixed, to_value) + value_bias * kept
        return tf.reshape(context, [-1, width])

    def _weights(self, scores: tf.Tensor, packing: Packing, training: bool) -> tf.Tensor:
        scores *= (self.checkpoint.width // self.heads) ** -0.5
        weights = tf.nn.softmax(scores + tf.cast(packing.attention_bias, scores.dtype))
        return self.drop(weights, training, "attention_probs")
