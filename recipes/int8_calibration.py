"""Measuring, on typical texts, how an encoder's dense layers can be rounded with little harm.

LiteRT rounds each token's inputs to 256 levels between their least and their greatest. A
transformer has a few channels that are tens of times larger than the rest, and those would leave
the rest only a few levels. So the inputs are centred, scaled and rotated first, and the kernel is
changed to match. This need not repeat exactly, since a model's folder stores the result.
"""

import hashlib
from collections.abc import Callable

import numpy as np
import tensorflow as tf
from sklearn.utils.extmath import randomized_svd

from wassa_tf.encoder.cache import Rows, batches_by_length, packed
from wassa_tf.encoder.checkpoint import Checkpoint
from wassa_tf.encoder.int8 import rounding
from wassa_tf.encoder.int8.encoder import KERNELS_HASH, kernel_bytes
from wassa_tf.encoder.int8.litert import DENSE_LAYERS
from wassa_tf.encoder.int8.rounding import FIXED_POINT, GROUP, LEVELS, DenseCalibration
from wassa_tf.encoder.layers import Block, Dense, Embeddings
from wassa_tf.encoder.packing import Packing
from wassa_tf.progress import progress

_SMOOTHING = 0.65  # the share of a channel's excess size that is moved into the weights
_RANK = 8  # four times as many directions would take only a tenth more off the features' error
_TINY = 1e-6  # stands in for a size of zero


def calibrate(checkpoint: Checkpoint, depth: int, rows: Rows) -> dict[str, np.ndarray]:
    """What `Int8Encoder` needs for the first `depth` blocks, from typical windows' token ids."""
    embeddings, packings, states = Embeddings(checkpoint, dtype="float32"), [], []
    for batch in batches_by_length(rows):
        ids, lengths = packed([rows[index] for index in batch])
        packings.append(Packing(tf.sequence_mask(lengths)))
        states.append(embeddings(tf.constant(ids), packing=packings[-1]))

    arrays: dict[str, np.ndarray] = {}
    digest = hashlib.sha256()
    with progress("Calibrating", depth) as advance:
        for index in range(depth):
            block = Block(checkpoint, index, dtype="float32")
            layers = {name: getattr(block, name) for name in DENSE_LAYERS}
            inputs: dict[str, list[np.ndarray]] = {name: [] for name in layers}
            for name, dense in layers.items():
                setattr(block, name, _recording(dense, inputs[name]))
            states = [block(x, packing=p) for x, p in zip(states, packings, strict=True)]
            for name, dense in layers.items():
                setattr(block, name, dense)
                found = _calibrate_dense(dense, np.concatenate(inputs[name]))._asdict()
                arrays |= {f"{index}/{name}/{field}": array for field, array in found.items()}
            arrays |= {f"{index}/{w.name}": w.numpy() for w in block.weights if "Norm" in w.name}
            digest.update(kernel_bytes(block, index, arrays))
            advance(1)
    return arrays | {KERNELS_HASH: np.frombuffer(digest.digest(), np.uint8)}


def _recording(dense: Dense, inputs: list[np.ndarray]) -> Callable[[tf.Tensor], tf.Tensor]:
    def call(states: tf.Tensor) -> tf.Tensor:
        inputs.append(states.numpy())
        return dense(states)

    return call


def _calibrate_dense(dense: Dense, inputs: np.ndarray) -> DenseCalibration:
    kernel, mean = dense.kernel.numpy(), inputs.mean(axis=0)
    centred = _unit_rows(inputs - mean)

    # SmoothQuant (Xiao et al., 2023): shrink the large channels, and grow their weights.
    # A channel's size is its fourth norm, which lies between its usual value and its peak.
    sizes = np.maximum(np.square(np.square(centred)).mean(axis=0) ** 0.25, _TINY)
    scale = np.maximum(np.linalg.norm(kernel, axis=0), _TINY) ** (1 - _SMOOTHING)
    scale /= sizes**_SMOOTHING

    largest = np.abs(rounding.for_rotated_inputs(kernel, scale)).max(axis=0)
    steps, bias = np.maximum(largest, _TINY) / LEVELS, dense.bias.numpy() + kernel @ mean
    evened = _unit_rows(rounding.rotated((centred * scale).T).T)
    return DenseCalibration(mean, scale, steps, bias, *map(_fixed_point, _error_feedback(evened)))


def _error_feedback(inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The inputs' principal directions, and each group's part in cancelling an error along them.

    That part is a ridge regression on the groups still to be rounded. Its penalty is the variance
    in all other directions, where a change to the weights does harm.
    """
    _, singular, components = randomized_svd(inputs, _RANK, random_state=0)
    directions, variances = components.T.astype(float), singular**2 / len(inputs)
    penalty = np.diag(max(1 - variances.sum(), _TINY) / len(directions) / (variances + _TINY))
    remaining = (directions[start:] for start in range(0, len(directions), GROUP))
    parts = [rest[:GROUP] @ np.linalg.inv(rest.T @ rest + penalty) for rest in remaining]
    return directions, np.concatenate(parts)


def _fixed_point(values: np.ndarray) -> np.ndarray:
    return np.rint(values * FIXED_POINT).clip(-(2**15), 2**15 - 1).astype(np.int16)


def _unit_rows(rows: np.ndarray) -> np.ndarray:
    """Each token is rounded on a scale of its own, so each must count the same."""
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), _TINY)
