"""RoBERTa's embeddings and transformer block, on packed [tokens, width] states."""

from collections.abc import Callable

import keras
import tensorflow as tf

from wassa_tf.encoder import training_ops
from wassa_tf.encoder.checkpoint import Checkpoint
from wassa_tf.encoder.packing import Packing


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

    def load(self, *names: str, autocast: bool = True) -> keras.Variable:
        """One weight from the named tensors, joined along their output axis."""
        parts = [self.checkpoint.tensor(f"{self.prefix}.{name}") for name in names]
        value = tf.concat([tf.cast(part, self.variable_dtype) for part in parts], axis=0)
        name = names[0].replace(".", "_")
        shape = tuple(value.shape)
        return self.add_weight(shape, lambda *_, **__: value, name=name, autocast=autocast)

    def load_dense(self, *names: str) -> Callable[[tf.Tensor], tf.Tensor]:
        # Kept as PyTorch stores it, [outputs, inputs]: as fast to multiply, and quicker to load.
        kernel = self.load(*(f"{name}.weight" for name in names))
        bias = self.load(*(f"{name}.bias" for name in names))
        # bias_add, unlike +, is the form that oneDNN fuses with the product and what follows it.
        return lambda states: tf.nn.bias_add(tf.matmul(states, kernel, transpose_b=True), bias)

    def load_norm(self, name: str) -> Callable[[tf.Tensor], tf.Tensor]:
        scale, shift = self.load(f"{name}.weight"), self.load(f"{name}.bias")

        def normalise(states: tf.Tensor) -> tf.Tensor:
            centred = states - tf.reduce_mean(states, axis=-1, keepdims=True)
            variance = tf.reduce_mean(tf.square(centred), axis=-1, keepdims=True)
            return centred * tf.math.rsqrt(variance + self.epsilon) * scale + shift

        return normalise


class Embeddings(Pretrained):
    def __init__(self, checkpoint: Checkpoint, **kwargs: object) -> None:
        super().__init__(checkpoint, "embeddings", name="embeddings", **kwargs)
        # Mixed precision would otherwise cast a whole table to read a few rows of it.
        self.words = self.load("word_embeddings.weight", autocast=False)
        self.positions = self.load("position_embeddings.weight", autocast=False)
        self.token_type = self.load("token_type_embeddings.weight")
        self.norm = self.load_norm("LayerNorm")
        self.built = True

    def call(self, ids: tf.Tensor, *, packing: Packing, training: bool = False) -> tf.Tensor:
        positions = packing.positions + self.checkpoint.config["pad_token_id"]
        states = self._look_up(self.words, ids) + self._look_up(self.positions, positions)
        return self.drop(self.norm(states + self.token_type[0]), training)

    def _look_up(self, table: keras.Variable, rows: tf.Tensor) -> tf.Tensor:
        return tf.cast(tf.gather(table.value, rows), self.compute_dtype)


class Block(Pretrained):
    def __init__(self, checkpoint: Checkpoint, index: int, **kwargs: object) -> None:
        super().__init__(checkpoint, f"encoder.layer.{index}", name=f"layer_{index}", **kwargs)
        self.heads = checkpoint.config["num_attention_heads"]
        self.project = self.load_dense(*(f"attention.self.{x}" for x in ("query", "key", "value")))
        self.mix = self.load_dense("attention.output.dense")
        self.attention_norm = self.load_norm("attention.output.LayerNorm")
        self.expand = self.load_dense("intermediate.dense")
        self.contract = self.load_dense("output.dense")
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
        """With `only`, compute just those rows: a last layer that is read at a few tokens."""
        query, key, value = packing.split_heads(self.project(states), self.heads, training)
        scores = tf.matmul(query, key, transpose_b=True) * query.shape[-1] ** -0.5
        weights = tf.nn.softmax(scores + tf.cast(packing.attention_bias, scores.dtype))
        weights = self.drop(weights, training, "attention_probs")
        context = packing.join_heads(tf.matmul(weights, value), self.heads, training)
        if only is not None:
            context, states = tf.gather(context, only), tf.gather(states, only)

        states = self.attention_norm(self.drop(self.mix(context), training) + states)
        hidden = (training_ops.gelu if training else tf.nn.gelu)(self.expand(states))
        return self.output_norm(self.drop(self.contract(hidden), training) + states)
