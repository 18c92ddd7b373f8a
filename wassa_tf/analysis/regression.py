"""Least squares with intervals that hold for few writers, several essays each and unequal spread.

statsmodels fits the model. Its own clustered errors run small with few or uneven writers, so the
errors here are Bell and McCaffrey's (CR2), with Satterthwaite's degrees of freedom. For two groups
with one essay to a writer that is Welch's test, and for before and after, the paired t test.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special
from statsmodels.regression.linear_model import OLS

CONFIDENCE = 0.95
_TINY = 1e-9
# Past this, unequal spreads change an interval by under 0.2%, which is not worth the time.
_PLENTY_OF_DF = 1000


@dataclass(frozen=True)
class Estimate:
    value: float
    error: float  # the standard error
    df: float

    @property
    def margin(self) -> float:
        return float(special.stdtrit(self.df, (1 + CONFIDENCE) / 2)) * self.error

    @property
    def interval(self) -> list[float]:
        return [self.value - self.margin, self.value + self.margin]

    @property
    def p(self) -> float | None:
        """Two-sided. Values that never vary give nothing to test against."""
        if self.error == 0:
            return None
        return float(2 * special.stdtr(self.df, -abs(self.value) / self.error))


class Regression:
    """One design, to be fitted to any number of outcomes.

    `design` is [rows, terms], and `groups` and `writers` number each row's from 0.
    `writer_count` keeps room for writers who have no row here. A contrast is a vector of weights
    on the terms.
    """

    def __init__(
        self, design: np.ndarray, groups: np.ndarray, writers: np.ndarray, writer_count: int = 0
    ) -> None:
        self._groups = groups
        rows = len(design)
        self._by_writer = sparse.csr_array(
            (np.ones(rows), (writers, np.arange(rows))),
            shape=(max(writer_count, writers.max() + 1), rows),
        )
        # An orthonormal basis lets terms repeat each other, as two controls may.
        basis, sizes, directions = np.linalg.svd(design, full_matrices=False)
        kept = sizes > _TINY * sizes[0]
        self._basis, self._directions = basis[:, kept], directions[kept]
        self._to_terms = self._directions.T / sizes[kept]  # [terms, rank]
        self._adjusted = _adjust_for_leverage(self._basis, writers)
        self._df: dict[bytes, float] = {}

    def can_estimate(self, contrast: np.ndarray) -> bool:
        """False if other terms stand in for the contrast, or leave nothing to measure noise by."""
        reachable = self._directions.T @ (self._directions @ contrast)
        exact = np.allclose(reachable, contrast, atol=1e-6 * np.abs(contrast).max())
        return exact and self._df_of_design(contrast) > 0

    def fit(self, outcome: np.ndarray) -> "Fit":
        # Rounding leaves a constant outcome with residuals near 1e-16, which would pass for noise.
        fitted = OLS(outcome, self._basis, hasconst=False).fit()
        residuals = np.where(np.abs(fitted.resid) > 1e-12 * np.abs(outcome).max(), fitted.resid, 0)
        influence = self._by_writer @ (self._adjusted * residuals[:, None]) @ self._to_terms.T
        rows = np.maximum(np.bincount(self._groups) - 1, 1)
        spreads = np.sqrt(np.bincount(self._groups, residuals**2) / rows)
        return Fit(self, self._to_terms @ fitted.params, influence, spreads)

    def df(self, contrast: np.ndarray, spreads: np.ndarray) -> float:
        """Satterthwaite's degrees of freedom, given each group's standard deviation."""
        if not 0 < (even := self._df_of_design(contrast)) < _PLENTY_OF_DF:
            return even
        trace, squared = self._traces(contrast, spreads[self._groups])
        return trace**2 / squared if squared > 0 else even

    def _df_of_design(self, contrast: np.ndarray) -> float:
        """The degrees of freedom if every group varied alike, and 0 if there are none."""
        key = contrast.tobytes()
        if key not in self._df:
            trace, squared = self._traces(contrast, 1.0)
            # The adjustment restores the whole variance, unless one writer alone decides a term.
            whole = trace > (1 - 1e-6) * ((contrast @ self._to_terms) ** 2).sum()
            self._df[key] = trace**2 / squared if whole else 0.0
        return self._df[key]

    def _traces(self, contrast: np.ndarray, spreads: np.ndarray | float) -> tuple[float, float]:
        """Of M and of M squared, where M is the covariance of the writers' shares of the error.

        M = diag(own) - shared @ shared.T is [writers, writers], and too large to build.
        """
        weights = spreads * (self._adjusted @ (contrast @ self._to_terms))
        own = self._by_writer @ weights**2
        shared = self._by_writer @ (self._basis * weights[:, None])
        lengths = (shared**2).sum(axis=1)
        squared = own @ own - 2 * own @ lengths + ((shared.T @ shared) ** 2).sum()
        return float(own.sum() - lengths.sum()), float(squared)


@dataclass(frozen=True)
class Fit:
    regression: Regression
    coefficients: np.ndarray
    influence: np.ndarray  # [writers, terms]: each writer's share of the coefficients' error
    spreads: np.ndarray  # [groups]: the residuals' standard deviation

    def estimate(self, contrast: np.ndarray) -> Estimate:
        error = float(np.linalg.norm(self.influence @ contrast))
        df = self.regression.df(contrast, self.spreads)
        return Estimate(float(self.coefficients @ contrast), error, df)


def _adjust_for_leverage(basis: np.ndarray, writers: np.ndarray) -> np.ndarray:
    """Each writer's rows times (I - H)^(-1/2), where H is their block of the hat matrix.

    A fit leans towards each writer, so their residuals are too small. This undoes that.
    """
    adjusted = np.empty_like(basis)
    order = np.argsort(writers, kind="stable")
    essays = np.bincount(writers)[writers[order]]
    for count in np.unique(essays):  # writers with as many essays go through as one batch
        rows = order[essays == count].reshape(-1, count)
        left, sizes, right = np.linalg.svd(basis[rows], full_matrices=False)
        room = 1 - sizes**2
        scaled = np.where(room > _TINY, sizes / np.sqrt(np.maximum(room, _TINY)), 0)
        adjusted[rows] = (left * scaled[:, None, :]) @ right
    return adjusted
