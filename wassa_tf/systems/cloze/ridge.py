"""Weighted ridge regression, with its held-out predictions from the same factorisation.

scikit-learn's has one intercept and no starting point, and would be solved again for each fold.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg


class Linear(NamedTuple):
    kernel: np.ndarray  # [features, outputs]
    bias: np.ndarray

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return inputs @ self.kernel + self.bias


class Rows(NamedTuple):
    inputs: np.ndarray  # [rows, features]
    targets: np.ndarray  # [rows, outputs]
    weights: np.ndarray


class Ridge:
    """Minimises the weighted squared error, plus w' P w for the kernel w and the penalty matrix P.

    Args:
        essays: The labelled essays.
        levels: Each essay's intercept, counted from 0, or None for no intercept. The bias that it
            gives is level 0's.
        penalty: P, [features, features].
        start: The kernel to pull towards, in place of zero.
    """

    def __init__(
        self,
        essays: Rows,
        levels: np.ndarray | None,
        penalty: np.ndarray,
        start: np.ndarray | None = None,
    ) -> None:
        count, features = essays.inputs.shape
        self._essays = essays
        self._intercepts = (
            np.zeros((count, 0)) if levels is None else np.eye(levels.max() + 1)[levels]
        )
        if start is None:
            start = np.zeros((features, essays.targets.shape[1]), np.float32)
        root = np.sqrt(essays.weights, dtype=np.float32)[:, None]
        weighted = self._design(slice(None)) * root
        normal = weighted.T @ weighted
        normal[:features, :features] += penalty
        moments = weighted.T @ (root * (essays.targets - essays.inputs @ start)).astype(np.float32)
        self._factor = linalg.cholesky(normal, lower=True, overwrite_a=True, check_finite=False)
        self._solution = linalg.cho_solve((self._factor, True), moments, check_finite=False)
        self._solution[:features] += start
        self.linear = Linear(self._solution[:features], self._solution[features:][:1].sum(axis=0))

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
        return np.hstack([self._essays.inputs[rows], self._intercepts[rows]], dtype=np.float32)
