"""Contrasts from the mixed model, with intervals that hold for few writers and unequal spread.

A contrast's variance has two parts. The stimuli's comes from the model. The writers' is measured
from their residuals, so it holds whatever the model gets wrong about them: it is the
cluster-robust variance, corrected for leverage as Bell and McCaffrey's is. The degrees of freedom
are Satterthwaite's. For two groups with one essay to a writer that is Welch's test, and for before
and after, the paired t test.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse, special

from wassa_tf.analysis.mixed import MixedModel, RandomEffects, Solution, Weights, dense

CONFIDENCE = 0.95
_TINY = 1e-9


def margin_of(error: float, df: float) -> float:
    """Half the width of the interval, for a standard `error`."""
    return float(special.stdtrit(df, (1 + CONFIDENCE) / 2)) * error


@dataclass(frozen=True)
class Estimate:
    """One contrast, or several that are tested together."""

    values: np.ndarray  # [contrasts]
    shares: np.ndarray  # [writers, contrasts]: each writer's share of the error
    # The writers who are taken to vary alike, with the degrees of freedom of their variance.
    peers: list[tuple[np.ndarray, float]]
    # The stimuli's part of the covariance comes last, after its derivative by each variance ratio.
    of_stimuli: np.ndarray  # [ratios + 1, contrasts, contrasts]
    uncertainty: np.ndarray  # [ratios + 1, ratios + 1]: see `Solution.uncertainty`
    weights_tuned: int = 0  # on these shares, each at the cost of a degree of freedom

    @property
    def value(self) -> float:
        return float(self.values[0])

    @cached_property
    def covariance(self) -> np.ndarray:
        return self.shares.T @ self.shares + self.of_stimuli[-1]

    @property
    def error(self) -> float:
        """The standard error, or the root of the sum of their squares."""
        return float(np.sqrt(np.trace(self.covariance)))

    @property
    def df(self) -> float:
        return self._test[1]

    @property
    def margin(self) -> float:
        return margin_of(self.error, self.df)

    @property
    def interval(self) -> list[float]:
        return [self.value - self.margin, self.value + self.margin]

    @property
    def f(self) -> float | None:
        return self._test[0]

    @property
    def p(self) -> float | None:
        """Two-sided. Values that never vary give nothing to test against."""
        return None if self.f is None else float(special.fdtrc(len(self.values), self.df, self.f))

    @cached_property
    def _test(self) -> tuple[float | None, float]:
        """Wald's F and its degrees of freedom, allowing for the error in `covariance` itself.

        The allowance uses Kenward and Roger's two moments of that error, in a form that is exact
        for Hotelling's test and a balanced analysis of variance, and close to Welch's.
        """
        count = len(self.values)
        sizes, directions = np.linalg.eigh(self.covariance)
        if sizes[0] <= 1e-12 * sizes[-1]:
            return None, max(1.0, sum(df for _, df in self.peers))
        whiten = directions / np.sqrt(sizes)
        parts = whiten.T @ self.of_stimuli @ whiten
        traces = np.trace(parts, axis1=1, axis2=2)
        of_trace = traces @ self.uncertainty @ traces
        of_cells = np.einsum("kij,kl,lij->", parts, self.uncertainty, parts)
        for writers, df in self.peers:
            shares = self.shares[writers] @ whiten
            part = shares.T @ shares
            of_trace += 2 * (part**2).sum() / df
            of_cells += ((part**2).sum() + np.trace(part) ** 2) / df
        scale = 1 - (of_cells - of_trace / count) / (count + 2)
        df = scale * 2 * count * (count + 2) / (of_trace + 2 * of_cells) - self.weights_tuned
        f = scale * ((self.values @ whiten) ** 2).sum() / count
        return float(f) if scale > 0 else None, max(float(df), 1.0)


class Regression:
    """One design, to be fitted to any number of outcomes.

    Args:
        design: [rows, terms]. A contrast is [contrasts, terms] of weights on these.
        levels: [rows, any]: columns that stand in for writers' own levels. They are fitted, but
            what they explain still counts as variation between writers.
        writers: Their random effects, which may be none. Errors are clustered by these units.
        stimuli: Theirs, which may be none.
        peers: For each writer, the number of the group whose variance they are taken to share.
    """

    def __init__(
        self,
        design: np.ndarray,
        levels: np.ndarray,
        writers: RandomEffects,
        stimuli: RandomEffects,
        peers: np.ndarray,
    ) -> None:
        self._parts = design, levels, writers, stimuli
        self.writers, self.peers = writers.units, peers
        self.members = [np.flatnonzero(peers == group) for group in range(peers.max() + 1)]
        # An orthonormal basis lets terms repeat each other, as two controls may.
        columns = np.column_stack([design, levels])
        basis, sizes, directions = np.linalg.svd(columns, full_matrices=False)
        kept = sizes > _TINY * sizes[0]
        self._directions = directions[kept]
        self.to_terms = (self._directions.T / sizes[kept])[: design.shape[1]]  # [terms, rank]
        self.model = MixedModel(basis[:, kept], writers, stimuli)
        self.explaining = self.model.columns
        if levels.size:
            self.explaining = self.model.beside_stimuli(design @ self.to_terms)
        self.unweighted = self.weighted(np.zeros(self.model.term_count))

    def of_rows(self, rows: np.ndarray) -> Regression:
        """The same design on the rows that a mask marks. Writers keep their numbers."""
        design, levels, writers, stimuli = self._parts
        effects = writers.of_rows(rows), stimuli.of_rows(rows)
        design, levels = design[rows], levels[rows]
        # The few who dropped out may have no row here. They are then taken to be like the rest.
        left = levels - design @ np.linalg.lstsq(design, levels)[0]
        sizes, directions = np.linalg.eigh(left.T @ left)
        return Regression(design, levels @ directions[:, sizes > 1e-6], *effects, self.peers)

    def can_estimate(self, contrast: np.ndarray) -> bool:
        """False if other terms stand in for the contrast, or leave nothing to measure noise by."""
        wanted = np.pad(contrast, [(0, 0), (0, self._directions.shape[1] - contrast.shape[1])])
        reachable = wanted @ self._directions.T @ self._directions
        exact = np.allclose(reachable, wanted, atol=1e-6 * np.abs(contrast).max())
        return exact and bool(self.unweighted.influence(contrast).peers)

    def weighted(self, ratios: np.ndarray) -> Estimator:
        """An estimator that takes the variances as given."""
        return Estimator(self, Weights(self.model, ratios))

    def fit(self, outcome: np.ndarray) -> Fit:
        """Estimate the variances from `outcome`, and then its fixed effects."""
        if not self.model.term_count:
            return self.unweighted.fit(outcome)
        solution = self.model.fit(outcome)
        return Fit(Estimator(self, solution.weights), solution, outcome)


@dataclass(frozen=True)
class Influence:
    """How contrasts depend on the rows, whatever the outcome."""

    of_rows: np.ndarray  # [rows, contrasts]: times the residuals, these sum to writers' shares
    peers: list[tuple[np.ndarray, float]]  # empty if single writers decide the contrasts
    of_stimuli: np.ndarray  # [ratios, contrasts, contrasts]: the covariance for a ratio of 1


class Estimator:
    """A `regression` with its `weights` settled, so that each contrast is a sum over the rows."""

    def __init__(self, regression: Regression, weights: Weights) -> None:
        self.regression, self.weights = regression, weights
        self._influences: dict[bytes, Influence] = {}
        self._stimuli = len(regression.model.stimulus_terms)
        self._leaning = regression.explaining, weights.root
        # With over 100 rows to a stimulus, the stimuli's effects shrink the residuals by under 1%.
        # The correction for leverage then leaves them out, as they would take most of its time.
        if 0 < 100 * self._stimuli < len(regression.writers):
            fixed = slice(self._stimuli, None)
            root = np.linalg.inv(np.linalg.cholesky(weights.gram[fixed, fixed])).T
            self._leaning = dense(regression.explaining[:, fixed]), root

    def fit(self, outcome: np.ndarray) -> Fit:
        return Fit(self, Solution(self.weights, outcome), outcome)

    def influence(self, contrast: np.ndarray) -> Influence:
        key = contrast.tobytes()
        if key not in self._influences:
            self._influences[key] = self._influence(contrast)
        return self._influences[key]

    def _influence(self, contrast: np.ndarray) -> Influence:
        regression, model, root = self.regression, self.weights.model, self.weights.root
        writers, peers = regression.writers, regression.peers
        unweighted = model.columns @ (
            root @ (contrast @ regression.to_terms @ root[self._stimuli :]).T
        )
        of_rows = self.weights.weigh(unweighted)  # the estimate is of_rows.T @ outcome
        loads = model.stimuli.T @ of_rows
        by_term = [loads[model.stimulus_terms == term] for term in range(model.term_count)]
        of_stimuli = np.reshape([part.T @ part for part in by_term], (-1, *[len(contrast)] * 2))

        # The shares' covariance is diag(own) - shared @ shared.T, and too large to build.
        columns, leaning_root = self._leaning
        totals, squares = np.zeros((2, peers.max() + 1))
        adjusted, measurable = np.empty_like(of_rows), True
        for place, weights in enumerate(of_rows.T):
            own = np.bincount(writers, weights * unweighted[:, place], len(peers))
            parts = weights, writers, np.arange(len(writers) + 1)
            by_writer = sparse.csc_array(parts, shape=(len(peers), len(writers)))
            shared = by_writer @ columns @ leaning_root
            # A fit leans towards each writer, so their residuals are too small. This undoes that.
            left = own - np.einsum("wc,wc->w", shared, shared)
            seen = (left > 1e-7 * own) & (own > 1e-14 * own.max())
            measurable &= own[seen].sum() > 0.95 * own.sum()
            stretch = np.sqrt(np.divide(own, left, out=np.zeros_like(own), where=seen))
            adjusted[:, place] = weights * stretch[writers]
            shared *= stretch[:, None]
            with_all = np.einsum("wc,wc->w", shared @ (shared.T @ shared), shared)
            with_others = with_all - np.einsum("wc,wc->w", shared, shared) ** 2
            totals += np.bincount(peers, own * seen) ** 2
            squares += np.bincount(peers, own**2 * seen + with_others)
        groups = np.flatnonzero(measurable & (totals > 1e-14 * totals.max()))
        dfs = [
            (regression.members[group], float(totals[group] / squares[group])) for group in groups
        ]
        return Influence(adjusted, dfs, of_stimuli)


class Fit:
    """One `outcome`, as `estimator` fitted it in `solution`."""

    def __init__(self, estimator: Estimator, solution: Solution, outcome: np.ndarray) -> None:
        self.estimator, self.ratios, self._solution = estimator, solution.weights.ratios, solution
        self.outcome, regression = outcome, estimator.regression
        self._stimuli = len(regression.model.stimulus_terms)
        self._coefficients = regression.to_terms @ solution.coefficients[self._stimuli :]
        self.residuals = outcome - regression.explaining @ solution.coefficients
        # Rounding leaves a constant outcome with residuals near 1e-16, which would pass for noise.
        self._rounding = 1e-10 * np.abs(outcome).max()

    def explained_by_levels(self) -> np.ndarray:
        """What the regression's `levels` explain in each row, in deviations of the noise."""
        regression, solution = self.estimator.regression, self._solution
        explained = regression.model.columns @ solution.coefficients - self.outcome + self.residuals
        return explained / np.sqrt(max(solution.noise, self._rounding**2))

    def estimate(self, contrast: np.ndarray) -> Estimate:
        regression, influence = self.estimator.regression, self.estimator.influence(contrast)
        by_row = influence.of_rows.T * self.residuals
        count = len(regression.peers)
        shares = np.column_stack([np.bincount(regression.writers, row, count) for row in by_row])
        if np.linalg.norm(shares) <= self._rounding * np.linalg.norm(influence.of_rows):
            shares[:] = 0
        of_stimuli, uncertainty = np.zeros((1, *[len(contrast)] * 2)), np.zeros((1, 1))
        if self._stimuli and self._solution.noise > self._rounding**2:
            parts = self._solution.noise * influence.of_stimuli
            of_stimuli = np.concatenate([parts, np.tensordot(self.ratios, parts, 1)[None]])
            uncertainty = self._solution.uncertainty
        values = contrast @ self._coefficients
        return Estimate(values, shares, influence.peers, of_stimuli, uncertainty)
