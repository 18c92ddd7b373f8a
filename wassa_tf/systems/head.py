"""What the graph asks of a system's trained part."""

from collections.abc import Mapping, Sequence

import keras
import numpy as np
import tensorflow as tf

from wassa_tf.encoder.checkpoint import find_checkpoint
from wassa_tf.encoder.pooling import Pool
from wassa_tf.schema import WRITER_COLUMNS
from wassa_tf.systems.spec import HeadSpec

UNFAMILIAR = "unfamiliar"  # an output that a head may add: which essays are unlike its own


def writer_columns(writer: tf.Tensor, names: Sequence[str]) -> tf.Tensor:
    """The named columns of a [batch, WRITER_COLUMNS] matrix."""
    return tf.gather(writer, [WRITER_COLUMNS.index(name) for name in names], axis=1)


class Head(keras.layers.Layer):
    pool: Pool

    def __init__(self, spec: HeadSpec) -> None:
        super().__init__()
        self.spec = spec
        self.checkpoint = find_checkpoint(spec.recipe.reading.encoder, spec.recipe.reading.revision)
        self.built = True

    @property
    def pools(self) -> Sequence[Pool]:
        """`outputs` gets their features side by side."""
        return [self.pool]

    def outputs(
        self, features: tf.Tensor, text: tf.Tensor, writer: tf.Tensor
    ) -> dict[str, tf.Tensor]:
        """For each task, scores on 1 to 7 of shape [batch], or logits [batch, emotions]."""
        raise NotImplementedError

    def stored_layers(self) -> Sequence[keras.layers.Layer]:
        """The layers that a model folder holds. Their names are part of its format."""
        raise NotImplementedError

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: weight.numpy() for name, weight in self._named_weights().items()}

    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        for name, weight in self._named_weights().items():
            weight.assign(tf.cast(arrays[name], weight.dtype))

    def _named_weights(self) -> dict[str, keras.Variable]:
        layers = self.stored_layers()
        return {f"{layer.name}/{w.name}": w for layer in layers for w in layer.weights}
