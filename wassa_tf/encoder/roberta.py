"""An encoder as a TF-Hub-style pair of layers: strings to token ids, and those to states.

BERT and XLM-R have RoBERTa's layers, so the same two classes run all three families.
"""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

import keras
import tensorflow as tf

from wassa_tf.encoder.checkpoint import ROBERTA_BASE, Checkpoint, find_checkpoint
from wassa_tf.encoder.layers import Block, Embeddings
from wassa_tf.encoder.packing import Packing
from wassa_tf.encoder.tokenizers.loading import load_tokenizer
from wassa_tf.encoder.tokenizers.subwords import SubwordTokenizer
from wassa_tf.encoder.windows import make_windows


@functools.cache
def shared_tokenizer(folder: Path, _revision: str) -> SubwordTokenizer:
    return load_tokenizer(folder)


@keras.saving.register_keras_serializable("wassa_tf")
class RobertaPreprocessor(keras.layers.Layer):
    """Strings of shape [batch] to `input_word_ids` and `input_mask`, cut at `max_tokens`."""

    def __init__(
        self,
        encoder: str = ROBERTA_BASE,
        revision: str | None = None,
        max_tokens: int = 512,
        **kwargs: object,
    ) -> None:
        super().__init__(**kwargs)
        self.checkpoint = find_checkpoint(str(encoder), revision)
        self.max_tokens = min(max_tokens, self.checkpoint.max_tokens)
        self.tokenizer = shared_tokenizer(self.checkpoint.folder, self.checkpoint.revision)

    def call(self, texts: tf.Tensor) -> dict[str, tf.Tensor]:
        windows = make_windows(self.tokenizer, self.tokenizer(texts), self.max_tokens, "head")
        mask = tf.sequence_mask(windows.lengths, tf.shape(windows.ids)[1], tf.int32)
        return {"input_word_ids": windows.ids, "input_mask": mask}

    def compute_output_spec(self, texts: keras.KerasTensor) -> dict[str, keras.KerasTensor]:
        shape = (texts.shape[0], None)
        return {key: keras.KerasTensor(shape, "int32") for key in ("input_word_ids", "input_mask")}

    def get_config(self) -> dict[str, object]:
        source = {"encoder": self.checkpoint.name, "revision": self.checkpoint.revision}
        return super().get_config() | source | {"max_tokens": self.max_tokens}


@keras.saving.register_keras_serializable("wassa_tf")
class RobertaEncoder(keras.layers.Layer):
    """Token ids and a mask to `sequence_output`, and `pooled_output` (the first token's state).

    `depth` stops it after that many layers. `dtype` is a Keras policy: "bfloat16" to predict
    fast, "mixed_bfloat16" to train.
    """

    def __init__(
        self,
        encoder: str | Checkpoint = ROBERTA_BASE,
        revision: str | None = None,
        depth: int | None = None,
        **kwargs: object,
    ) -> None:
        super().__init__(**kwargs)
        if not isinstance(encoder, Checkpoint):
            encoder = find_checkpoint(str(encoder), revision)
        self.checkpoint = checkpoint = encoder
        depth = checkpoint.depth if depth is None else depth
        shared = {"dtype": self.dtype_policy, "trainable": self.trainable}
        self.embeddings = Embeddings(checkpoint, **shared)
        self.blocks = [Block(checkpoint, index, **shared) for index in range(depth)]
        self.built = True

    def call(self, inputs: dict[str, tf.Tensor], training: bool = False) -> dict[str, tf.Tensor]:
        packing = Packing(inputs["input_mask"])
        states = States(self, packing.pack(inputs["input_word_ids"]), packing, training)
        padded = packing.pad(states.after(len(self.blocks)), training)
        sequence = tf.where(packing.mask[..., None], padded, 0.0)
        return {"sequence_output": sequence, "pooled_output": sequence[:, 0]}

    def compute_output_spec(self, inputs: dict[str, keras.KerasTensor], **_: object) -> object:
        batch, length = inputs["input_word_ids"].shape
        width, dtype = self.checkpoint.width, self.compute_dtype
        return {
            "sequence_output": keras.KerasTensor((batch, length, width), dtype),
            "pooled_output": keras.KerasTensor((batch, width), dtype),
        }

    def get_config(self) -> dict[str, object]:
        source = {"encoder": self.checkpoint.name, "revision": self.checkpoint.revision}
        return super().get_config() | source | {"depth": len(self.blocks)}


class Layers(Protocol):
    """What `States` needs of an encoder, in any precision."""

    @property
    def embeddings(self) -> Embeddings: ...

    @property
    def blocks(self) -> Sequence[Callable[..., tf.Tensor]]: ...


class States:
    """One packed batch on its way up the encoder. Each layer runs once, when first asked for."""

    def __init__(
        self,
        encoder: Layers | None,
        ids: tf.Tensor,
        packing: Packing,
        training: bool = False,
    ) -> None:
        self.encoder, self.ids, self.packing, self.training = encoder, ids, packing, training
        self._known: dict[int, tf.Tensor] = {}

    @classmethod
    def resumed(
        cls,
        ids: tf.Tensor,
        lengths: tf.Tensor,
        layer: int | None,
        states: tf.Tensor,
        training: bool = False,
    ) -> States:
        """A batch whose states after `layer` come from the cache."""
        batch = cls(None, tf.convert_to_tensor(ids), Packing(tf.sequence_mask(lengths)), training)
        return batch if layer is None else batch.starting_at(layer, states)

    def starting_at(self, layer: int, states: tf.Tensor) -> States:
        """This batch, given its `states` after `layer`, so that the layers below need not run."""
        self._known[layer] = tf.convert_to_tensor(states)
        return self

    def after(self, layer: int, only: tf.Tensor | None = None) -> tf.Tensor:
        """The states after `layer` layers, or just the rows `only` of them."""
        if layer in self._known:
            return self._known[layer] if only is None else tf.gather(self._known[layer], only)
        assert self.encoder is not None
        shared = {"packing": self.packing, "training": self.training}
        if layer == 0:
            self._known[0] = self.encoder.embeddings(self.ids, **shared)
            return self.after(0, only)
        states = self.encoder.blocks[layer - 1](self.after(layer - 1), only=only, **shared)
        if only is None:
            self._known[layer] = states
        return states

    def onward(self, first: int, last: int, only: tf.Tensor) -> dict[int, tf.Tensor]:
        """The rows `only` after each layer above `first`, while the other rows stay as they were.

        That is exact for one layer. For more it is an approximation, at a small part of the cost.
        """
        assert self.encoder is not None
        states, moved = self.after(first), {}
        for layer, block in enumerate(self.encoder.blocks[first:last], start=first + 1):
            moved[layer] = block(states, only=only, packing=self.packing, training=self.training)
            states = tf.tensor_scatter_nd_update(states, only[:, None], moved[layer])
        return moved
