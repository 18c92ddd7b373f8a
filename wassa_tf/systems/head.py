"""What the graph asks of a system's trained part."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from wassa_tf.encoder.pooling import Pool
from wassa_tf.errors import WassaError
from wassa_tf.systems.preprocessor import Encoded
from wassa_tf.systems.spec import HeadSpec
from wassa_tf.tasks import Task

# Outputs that a head may add: which essays need a note. No task's name has a space.
SHORT, NO_CONTEXT, UNFAMILIAR = "is short", "has no context", "is unfamiliar"


@dataclass
class Record:
    """How a head's training went, for the model's metrics.json."""

    essays: int = 0
    history: dict[str, list[float]] = field(default_factory=dict)  # the losses, epoch by epoch
    picked_epoch: bool = False  # whether the held-out essays chose when to stop
    resume_folder: Path | None = None  # to be removed once the model is safely saved


class Head(keras.layers.Layer):
    pool: Pool

    def __init__(self, spec: HeadSpec) -> None:
        super().__init__()
        self.spec, self.record = spec, Record()
        self.checkpoint = spec.recipe.reading.checkpoint()
        self.built = True

    @property
    def pools(self) -> Sequence[Pool]:
        """`outputs` gets the features of each."""
        return [self.pool]

    def outputs(self, read: Encoded, writer: tf.Tensor) -> dict[str, tf.Tensor]:
        """Each task's raw outputs, [batch, units], under its name."""
        raise NotImplementedError

    def calibrate(
        self, task: Task, raw: np.ndarray, targets: np.ndarray, weights: np.ndarray | None = None
    ) -> None:
        """Set `task`'s intervals or probabilities, from essays that the head has not seen."""
        if not np.isfinite(raw).all():
            raise WassaError(f"Training for {task.name} diverged. Try a lower --learning-rate.")
        weights = np.ones(len(raw)) if weights is None else weights
        self.spec.calibration[task.name] = task.calibrate(raw, targets, weights)

    def has_learnt(self, task: Task) -> bool:
        """Whether its weights can start `task`: a scale may differ, but not a kind or a class."""
        return any(own.kind == task.kind and own.outputs == task.outputs for own in self.spec.tasks)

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
