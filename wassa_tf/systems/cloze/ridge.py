"""Weighted ridge regression, with its held-out predictions from the same factorisation.

scikit-learn's has one intercept and no starting point, and would be solved again for each fold.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg


class Linear(NamedTuple):
    kernel: np.ndarray  # [features, outputs]
    bias: np.ndarray

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return inputs @ self.kernel + self.bias


class Rows(NamedTuple):
    """Some of a regression's equations."""

    inputs: np.ndarray  # [rows, features]
    targets: np.ndarray  # [rows, outputs]
    weights: np.ndarray


class Ridge:
    """Fits `essays` with an intercept for each level, and `differences` with none.

    Args:
        essays: The labelled essays.
        levels: Each essay's intercept, counted from 0. The fitted bias is level 0's.
        differences: Equations between texts, such as "these two must score the same".
        penalties: Each feature's.
        start: The kernel to pull towards, in place of zero.
    """

    def __init__(
        self,
        essays: Rows,
        levels: np.ndarray,
        differences: Sequence[Rows],
        penalties: np.ndarray,
        start: np.ndarray | None = None,
    ) -> None:
        features, intercepts = len(penalties), int(levels.max()) + 1
        if start is None:
            start = np.zeros((features, essays.targets.shape[1]), np.float32)
        self._essays, self._levels = essays, levels
        normal = np.diag(np.pad(penalties, (0, intercepts)).astype(np.float32))
        moments = np.zeros((len(normal), start.shape[1]), np.float32)
        for rows in (essays._replace(inputs=self._design(slice(None))), *differences):
            root, size = np.sqrt(rows.weights, dtype=np.float32)[:, None], rows.inputs.shape[1]
            weighted = rows.inputs * root
            normal[:size, :size] += weighted.T @ weighted
            moments[:size] += weighted.T @ (
                root * (rows.targets - rows.inputs[:, :features] @ start)
            )
        self._factor = linalg.cholesky(normal, lower=True, overwrite_a=True, check_finite=False)
        self._solution = linalg.cho_solve((self._factor, True), moments, check_finite=False)
        self._solution[:features] += start
        self.linear = Linear(self._solution[:features], self._solution[features])

    def fitted(self) -> np.ndarray:
        """The predictions for the essays, each at its own level."""
        return self._design(slice(None)) @ self._solution

    def held_out(self, folds: np.ndarray) -> np.ndarray:
        """Each essay's prediction from a fit without its fold. Fold -1 is never held out.

        Leaving rows out turns their residuals r into (I - H)^-1 r, where H is their block of the
        hat matrix. That is exact, and far cheaper than another fit.
        """
        predictions = np.full(self._essays.targets.shape, np.nan)
        for fold in range(folds.max() + 1):
            rows = folds == fold
            design, targets = self._design(rows), self._essays.targets[rows]
            root = np.sqrt(self._essays.weights[rows], dtype=np.float32)[:, None]
            half = linalg.solve_triangular(
                self._factor, (design * root).T, lower=True, check_finite=False
            )
            residuals = root * (targets - design @ self._solution)
            grown = np.linalg.solve(np.eye(len(root)) - half.T @ half, residuals)
            predictions[rows] = targets - grown / root
        return predictions

    def _design(self, rows: np.ndarray | slice) -> np.ndarray:
        intercepts = np.eye(self._levels.max() + 1, dtype=np.float32)[self._levels[rows]]
        return np.hstack([self._essays.inputs[rows], intercepts])
