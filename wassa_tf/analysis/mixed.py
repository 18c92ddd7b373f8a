"""A linear mixed model with writers and stimuli as crossed random effects, fitted by REML.

    outcome = fixed effects + writers' effects + stimuli's effects + noise

A writer's effects touch only that writer's rows, so they are eliminated in small blocks. That
leaves one dense system, for the stimuli and the fixed effects. statsmodels' MixedLM treats crossed
effects as a single block, which is too slow for thousands of writers.

Every variance is held as its ratio to the noise's. R is the rows' covariance from noise and
writers, and P is the matrix that turns an outcome into its weighted residuals.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg, optimize, sparse

Matrix = Any  # a NumPy array, or a sparse one where most cells are zero

# Writers who repeat their answers word for word would otherwise get infinite weight.
_LARGEST_RATIO = 1e4
_MOST_STEPS = 50


@dataclass(frozen=True)
class RandomEffects:
    """What each unit, a writer or a stimulus, adds to its rows: an intercept, then any slopes."""

    units: np.ndarray  # [rows], numbered from 0
    columns: np.ndarray  # [rows, effects]
    terms: np.ndarray  # [effects], numbered from 0. A term's effects share one variance.
    names: tuple[str, ...]  # of the terms

    @property
    def term_count(self) -> int:
        return len(self.names)

    def of_rows(self, rows: np.ndarray) -> RandomEffects:
        return replace(self, units=self.units[rows], columns=self.columns[rows])

    def matrix(self) -> sparse.csr_array:
        """[rows, units * effects]"""
        return _in_blocks(self.columns, self.units, self.units.max() + 1)


class MixedModel:
    """The products of a design that no variance changes. `fixed` is [rows, terms], of full rank."""

    def __init__(self, fixed: np.ndarray, writers: RandomEffects, stimuli: RandomEffects) -> None:
        self.fixed, self.stimuli = fixed, stimuli.matrix()
        self.writers = writers.matrix()
        self.writer_terms, self.term_count = writers.terms, writers.term_count + stimuli.term_count
        self.stimulus_terms = np.tile(stimuli.terms + writers.term_count, stimuli.units.max() + 1)
        count, effects = writers.units.max() + 1, len(writers.terms)
        self.blocks = (self.writers.T @ writers.columns).reshape(count, effects, effects)
        self.columns = self.beside_stimuli(fixed)
        self.gram = dense(self.columns.T @ self.columns)
        self.by_writer = _dense_if_quicker(self.writers.T @ self.columns)

    def beside_stimuli(self, fixed: np.ndarray) -> Matrix:
        """The dense system's columns: the stimuli's effects, and then `fixed`."""
        if not len(self.stimulus_terms):
            return fixed
        return _dense_if_quicker(sparse.hstack([self.stimuli, sparse.csr_array(fixed)], "csr"))

    def fit(self, outcome: np.ndarray) -> Solution:
        """The solution at the variances with the highest restricted likelihood."""
        best = Solution(Weights(self, np.full(self.term_count, 0.3)), outcome)
        if best.noise < 1e-20 * np.mean(outcome**2) or not best.noise:
            return best  # a perfect fit has no variance to share out
        for _ in range(2):  # Fellner and Schall's update finds each ratio's order of size
            growth = best.squares / np.maximum(best.weights.traces, 1e-6)
            best = Solution(Weights(self, best.weights.ratios * growth), outcome)
        for _ in range(_MOST_STEPS):
            step = best.newton_step()
            if step @ best.gradient < 1e-4:
                break
            tries = (Weights(self, best.weights.ratios + step / 3**cut) for cut in range(6))
            solutions = (Solution(weights, outcome) for weights in tries)
            better = next((one for one in solutions if one.deviance < best.deviance - 1e-6), None)
            if better is None:
                break
            best = better
        return best


class Weights:
    """Generalised least squares for `model`, with each variance at its value in `ratios`."""

    def __init__(self, model: MixedModel, ratios: np.ndarray) -> None:
        self.model, self.ratios = model, np.clip(ratios, 0, _LARGEST_RATIO)
        of_writer = self.ratios[model.writer_terms]
        count, effects = model.blocks.shape[:2]
        blocks = np.eye(effects) + model.blocks * of_writer
        self._inverses = np.linalg.inv(blocks)  # [writers, effects, effects]
        rows = self._inverses.reshape(count * effects, effects)
        self._shrink = _in_blocks(rows, np.arange(count).repeat(effects), count)
        self._scale = sparse.diags_array(np.tile(of_writer, count))
        self._shrunk = self._shrink @ model.by_writer
        self.gram = model.gram - dense(model.by_writer.T @ (self._scale @ self._shrunk))

        # Scaling the stimuli's columns by their deviations lets a variance be zero, as in lme4.
        terms = model.fixed.shape[1]
        deviations = np.append(np.sqrt(self.ratios[model.stimulus_terms]), np.ones(terms))
        penalty = np.append(np.ones(len(model.stimulus_terms)), np.zeros(terms))
        lower = np.linalg.cholesky(self.gram * np.outer(deviations, deviations) + np.diag(penalty))
        # root @ root.T is the covariance of the errors in the stimuli's and the fixed effects.
        self.root = linalg.lapack.dtrtri(lower, lower=True)[0].T * deviations[:, None]
        self.log_determinant = np.linalg.slogdet(blocks)[1].sum() + 2 * np.log(np.diag(lower)).sum()

    def weigh(self, values: np.ndarray) -> np.ndarray:
        """The inverse of R, times `values`."""
        writers = self.model.writers
        return values - writers @ (self._scale @ (self._shrink @ (writers.T @ values)))

    def solve(self, outcome: np.ndarray) -> np.ndarray:
        """The stimuli's effects on `outcome`, and then the fixed ones."""
        return self.root @ (self.root.T @ (self.model.columns.T @ self.weigh(outcome)))

    @cached_property
    def traces(self) -> np.ndarray:
        """For each term, with Z its columns, the trace of Z'PZ."""
        model, effects = self.model, len(self.model.writer_terms)
        traces = np.zeros(model.term_count)
        covariance = self.root @ self.root.T
        whole = np.einsum("wij,wji->i", self._inverses, model.blocks)
        for effect, term in enumerate(model.writer_terms):
            rows = self._shrunk[effect::effects]
            traces[term] += whole[effect] - (dense(rows.T @ rows) * covariance).sum()
        count = len(model.stimulus_terms)
        left = np.diag(self.gram)[:count] - ((self.gram[:count] @ self.root) ** 2).sum(axis=1)
        return traces + np.bincount(model.stimulus_terms, left, model.term_count)


class Solution:
    """One `outcome` under `weights`, with what is needed to improve them."""

    def __init__(self, weights: Weights, outcome: np.ndarray) -> None:
        self.weights, self.coefficients = weights, weights.solve(outcome)
        model = weights.model
        self._outcome = outcome - model.fixed @ self.coefficients[len(model.stimulus_terms) :]
        self._weighted = weights.weigh(outcome - model.columns @ self.coefficients)
        self._df = max(len(outcome) - model.fixed.shape[1], 1)
        self.noise = float(self._outcome @ self._weighted) / self._df  # its variance

    @property
    def deviance(self) -> float:
        return self._df * np.log(self.noise) + self.weights.log_determinant

    @cached_property
    def _variates(self) -> np.ndarray:
        """[rows, terms]: ZZ'Py for each term."""
        model = self.weights.model
        terms = np.eye(model.term_count)
        of_writers = np.tile(terms[model.writer_terms], (len(model.blocks), 1))
        by_writer = of_writers * (model.writers.T @ self._weighted)[:, None]
        by_stimulus = terms[model.stimulus_terms] * (model.stimuli.T @ self._weighted)[:, None]
        return model.writers @ by_writer + model.stimuli @ by_stimulus

    @property
    def squares(self) -> np.ndarray:
        """What `Weights.traces` are the expected values of. At the best ratios they are equal."""
        return self._weighted @ self._variates / self.noise

    @property
    def gradient(self) -> np.ndarray:
        return (self.squares - self.weights.traces) / 2

    @cached_property
    def information(self) -> np.ndarray:
        """On the ratios and, last, the logarithm of the noise: Gilmour's average information."""
        variates = np.column_stack([self._variates, self._outcome])
        residuals = variates - self.weights.model.columns @ self.weights.solve(variates)
        found = variates.T @ self.weights.weigh(residuals) / (2 * self.noise)
        # A little more on the diagonal, for variances that the design cannot tell apart.
        return found + np.diag(1e-6 * np.abs(np.diag(found)) + 1e-9)

    def newton_step(self) -> np.ndarray:
        """The best change to the ratios, by a quadratic model, that leaves none below zero."""
        whole, ratios = self.information, self.weights.ratios
        curvature = whole[:-1, :-1] - np.outer(whole[-1, :-1], whole[-1, :-1]) / whole[-1, -1]
        sizes, directions = np.linalg.eigh(curvature)
        roots = np.sqrt(np.maximum(sizes, 1e-14 * sizes.max() + 1e-12))
        factor = roots[:, None] * directions.T
        target = factor @ ratios + directions.T @ self.gradient / roots
        return optimize.nnls(factor, target, maxiter=1000)[0] - ratios

    @cached_property
    def uncertainty(self) -> np.ndarray:
        """The covariance of the estimates that `information` is about."""
        free = np.append(self.weights.ratios > 1e-9, True)
        # lmerTest takes a variance of zero as known, so its degrees of freedom leap there, and
        # with few stimuli it finds too much. Here the uncertainty fades as zero fits better.
        nearness = np.minimum(self.squares / np.maximum(self.weights.traces, 1e-6), 1)
        covariance = np.diag(np.append(nearness, 1) ** 2 / np.diag(self.information))
        covariance[np.ix_(free, free)] = np.linalg.inv(self.information[np.ix_(free, free)])
        return covariance


def dense(matrix: Matrix) -> np.ndarray:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def _dense_if_quicker(matrix: Matrix) -> Matrix:
    if not sparse.issparse(matrix):
        return matrix
    return matrix.toarray() if np.prod(matrix.shape) < max(1e5, 8 * matrix.nnz) else matrix.tocsr()


def _in_blocks(values: np.ndarray, blocks: np.ndarray, count: int) -> sparse.csr_array:
    """Each row of `values`, placed in its one of `count` blocks of columns."""
    rows, width = values.shape
    places = blocks[:, None] * width + np.arange(width)
    parts = values.ravel(), places.ravel(), np.arange(rows + 1) * width
    return sparse.csr_array(parts, shape=(rows, count * width))
