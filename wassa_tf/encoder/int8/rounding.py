"""Rounding a dense layer's kernel to int8, to the same bytes on every machine.

A sum of floats depends on its order, and a matrix product chooses that by the CPU and its threads.
So each step here either works on one element at a time, which IEEE 754 defines to the last bit, or
multiplies fixed-point numbers whose sums a float64 holds exactly. Saved models record the hash of
the result, so any change to this arithmetic needs a new format of model folder.
"""

import math
from typing import NamedTuple

import numpy as np

LEVELS = 127  # on each side of zero
FIXED_POINT = 1024  # a fixed-point number is a whole number divided by this
GROUP = 16  # channels are rotated, and then rounded, this many at a time


class DenseCalibration(NamedTuple):
    """The layer computes `rotated((x - mean) * scale) @ (int8 kernel * steps).T + bias`."""

    mean: np.ndarray  # [inputs]
    scale: np.ndarray  # [inputs]
    steps: np.ndarray  # [outputs]
    bias: np.ndarray  # [outputs]
    directions: np.ndarray  # [inputs, rank], in fixed point: where the inputs vary most
    feedback: np.ndarray  # [inputs, rank], in fixed point: how to cancel an error along each


def group_size(channels: int) -> int:
    return math.gcd(GROUP, channels)


def rotated(values: np.ndarray) -> np.ndarray:
    """The Hadamard transform of each group of rows. Twice over, it multiplies by the group's size.

    This spreads a large channel over its group (QuaRot; Ashkboos et al., 2024).
    """
    values, columns = np.array(values, order="C"), values.shape[1]
    for level in range(group_size(len(values)).bit_length() - 1):
        pairs = values.reshape(-1, 2, 2**level * columns)
        pairs[:, 0], pairs[:, 1] = pairs[:, 0] + pairs[:, 1], pairs[:, 0] - pairs[:, 1]
    return values


def for_rotated_inputs(kernel: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """`kernel`, [outputs, inputs], as the [inputs, outputs] one that reads the changed inputs."""
    return rotated((kernel / (scale * group_size(len(scale)))).T)


def rounded(kernel: np.ndarray, calibration: DenseCalibration) -> np.ndarray:
    """The float32 `kernel`, [outputs, inputs], in int8.

    Each group of inputs makes up for the rounding errors of the groups before it, as in GPTQ
    (Frantar et al., 2023), but only along a few directions, so that little has to be stored.
    """
    in_steps = for_rotated_inputs(kernel, calibration.scale) / calibration.steps
    directions, feedback = calibration.directions / FIXED_POINT, calibration.feedback / FIXED_POINT
    errors = np.zeros((directions.shape[1], len(kernel)))  # so far, along each direction
    result = np.empty(in_steps.shape, np.int8)
    for start in range(0, len(in_steps), GROUP):
        group = slice(start, start + GROUP)
        wanted = np.rint(in_steps[group] * FIXED_POINT).astype(np.float64) / FIXED_POINT
        result[group] = np.rint(wanted + feedback[group] @ errors).clip(-LEVELS, LEVELS)
        errors += directions[group].T @ (wanted - result[group])
    return result.T
