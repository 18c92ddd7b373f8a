"""Preparing a dense layer for int8, so that rounding moves its outputs as little as it can.

LiteRT rounds each token's inputs to 256 levels between their least and their greatest, and each
output's weights likewise. A transformer has a few channels that are tens of times larger than the
rest, and those would leave the rest only a few levels. Three published remedies are combined here,
none of which changes the layer's function before it is rounded.
"""

import math
from collections.abc import Sequence

import numpy as np
import tensorflow as tf
from scipy import linalg

from wassa_tf.encoder.layers import Dense

_LEVELS = 127  # on each side of zero
# The share of a channel's excess size that smoothing moves into the weights.
_SMOOTHING = 0.55
# Channels are mixed in groups of this many. The converter leaves a matrix this small in float.
_GROUP = 16
_DAMPING = 0.03  # of the inputs' covariance, which a few thousand tokens only estimate
_COLUMNS_AT_ONCE = 64
_TINY = 1e-6  # stands in for a size of zero


class Int8Dense:
    """Computes what `dense` does, with weights that the converter can store in int8 exactly.

    Args:
        dense: The float layer.
        batches: What it was given on some typical texts, each [tokens, inputs].
    """

    def __init__(self, dense: Dense, batches: Sequence[np.ndarray]) -> None:
        kernel, tokens = dense.kernel.numpy(), sum(map(len, batches))
        self.mean = np.sum([it.sum(axis=0) for it in batches], axis=0) / tokens
        self.bias = dense.bias.numpy() + kernel @ self.mean

        # SmoothQuant (Xiao et al., 2023): shrink the large channels, and grow their weights.
        # A channel's size is its fourth norm, which lies between its usual value and its peak.
        powers = [np.square(np.square(_unit_rows(it - self.mean))).sum(axis=0) for it in batches]
        sizes = np.maximum(np.sum(powers, axis=0) ** 0.25, _TINY)
        weights = np.maximum(np.linalg.norm(kernel, axis=0), _TINY)
        self.scale = weights ** (1 - _SMOOTHING) / sizes**_SMOOTHING

        covariance = np.zeros((len(self.mean), len(self.mean)), np.float32)
        for batch in batches:
            rows = _unit_rows(self._evened(batch).numpy())
            covariance += rows.T @ rows
        self.kernel = _rounded(_mixed(kernel / self.scale).numpy(), covariance)

    def __call__(self, states: tf.Tensor) -> tf.Tensor:
        return Dense(self.kernel, self.bias)(self._evened(states))

    def _evened(self, states: tf.Tensor) -> tf.Tensor:
        return _mixed((states - self.mean) * self.scale)


def _mixed(rows: tf.Tensor) -> tf.Tensor:
    """QuaRot (Ashkboos et al., 2024): spread each peak over its group of channels.

    It is a rotation, so doing it to both the inputs and the weights leaves their product as it was.
    """
    group = math.gcd(_GROUP, rows.shape[-1])
    rotation = linalg.hadamard(group).astype(np.float32) / group**0.5
    return tf.reshape(tf.reshape(rows, [-1, group]) @ rotation, [-1, rows.shape[-1]])


def _unit_rows(rows: np.ndarray) -> np.ndarray:
    """Each token is rounded on a scale of its own, so each must count the same."""
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), _TINY)


def _rounded(kernel: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """`kernel`, [outputs, inputs], with each row on its grid of 255 values.

    GPTQ (Frantar et al., 2023): the weights are rounded one input at a time, and each makes up for
    the errors so far, as far as the inputs' `covariance` lets it. That array is used up.
    """
    covariance[np.diag_indices_from(covariance)] += _DAMPING * covariance.diagonal().mean()
    makes_up = linalg.cholesky(covariance.T, lower=True, overwrite_a=True, check_finite=False).T
    makes_up /= makes_up.diagonal()[:, None].copy()  # [input, each input that is rounded before it]

    steps = np.maximum(np.abs(kernel).max(axis=1), _TINY) / _LEVELS
    exact = np.ascontiguousarray(kernel.T / steps)  # [inputs, outputs], in steps
    # The converter finds a row's step from its largest weight, so that one must not move.
    is_free = np.abs(exact) < _LEVELS - 1e-3
    errors = np.zeros_like(exact)
    for end in range(len(exact), 0, -_COLUMNS_AT_ONCE):  # in blocks, to use matrix products
        start = max(end - _COLUMNS_AT_ONCE, 0)
        from_other_blocks = makes_up[start:end, end:] @ errors[end:]
        for row in reversed(range(start, end)):
            owed = from_other_blocks[row - start] + makes_up[row, row:end] @ errors[row:end]
            wanted = exact[row] + owed * is_free[row]
            errors[row] = exact[row] - np.rint(wanted).clip(-_LEVELS, _LEVELS)
    return ((exact - errors) * steps).T
