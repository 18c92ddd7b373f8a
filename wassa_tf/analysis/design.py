"""A study's design as one model: its fixed and random effects, and the contrasts to report."""

import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import linalg

from wassa_tf.analysis.mixed import RandomEffects
from wassa_tf.analysis.regression import Fit, Regression
from wassa_tf.analysis.variables import Variable
from wassa_tf.errors import InputError

# The fit solves a dense system with a row for each stimulus's intercept and slopes.
MOST_STIMULUS_EFFECTS = 3000
# More would only refine the weights: writers' errors come from their residuals in any case.
_MOST_WRITER_EFFECTS = 8
_MANY_STIMULI = 500
INTERCEPT = "(intercept)"


class Factor:
    """A variable in the `used` rows, as columns: one for each group, or 1 and its standard score.

    Attributes:
        average: The weights on the columns that average over the variable.
        changes: [degrees of freedom, columns]: orthogonal ways in which it can matter.
        points: Where the other factor's simple effects are taken: each group, or a standard
            deviation either side of the mean.
    """

    def __init__(self, variable: Variable, used: np.ndarray) -> None:
        self.name, self.values = variable.name, variable.values[used]
        distinct, self.codes = np.unique(self.values, return_inverse=True)
        self.groups = [variable.groups[int(place)] for place in distinct] if variable.groups else []
        self.points: dict[str | float, np.ndarray]
        if self.groups:
            count = len(self.groups)
            self.columns, self.average = np.eye(count)[self.codes], np.full(count, 1 / count)
            self.changes = -np.sqrt(2) * linalg.helmert(count)  # for two, the second less the first
            self.points = dict(zip(self.groups, np.eye(count), strict=True))
        else:
            mean, spread = self.values.mean(), self.values.std() if len(distinct) > 1 else np.inf
            self.columns = np.column_stack(
                [np.ones(len(self.values)), (self.values - mean) / spread]
            )
            self.average, self.changes = np.array([1.0, 0]), np.array([[0, 1.0]])
            self.points = {float(mean + side * spread): np.array([1.0, side]) for side in (-1, 1)}
        self.unit = 1.0 if self.groups else spread  # a slope is reported for one unit

    @property
    def varying(self) -> np.ndarray:
        """[rows, degrees of freedom]: the columns less their constant."""
        return self.columns @ self.changes.T

    def differences(self) -> Iterator[tuple[tuple[str, ...], np.ndarray]]:
        """Each pair of groups with the weights of the second less the first, or else the slope."""
        if not self.groups:
            yield (), self.changes / self.unit
        for first, second in itertools.combinations(self.groups, 2):
            yield (first, second), self.points[second] - self.points[first]

    def count_changing(self, units: np.ndarray) -> int:
        """How many of `units` have more than one value."""
        return int((np.bincount(_distinct(units, self.codes)[0]) > 1).sum())

    def changes_within(self, units: np.ndarray) -> bool:
        """Whether it is usual for a unit to have several values, and not a few units' accident.

        Units that have only the commonest value are not counted: they may have dropped out.
        """
        unit, code = _distinct(units, self.codes)
        others = len(np.unique(unit[code != np.bincount(code).argmax()]))
        return self.count_changing(units) > max(1, others / 3)


@dataclass(frozen=True)
class Contrast:
    term: str
    weights: np.ndarray  # [degrees of freedom, the design's columns]
    cells: np.ndarray  # a mask of the cells that it compares
    groups: tuple[str, ...] = ()  # the two of `term`, if it is a difference between them
    at: dict[str, str | float] = field(default_factory=dict)  # the other factor's value


class Design:
    """The model for `factors`, crossed with each other, and then `controls`.

    Each cell, or combination of groups, has a column of its own and the controls are centred. So a
    cell's coefficient is its mean at the controls' averages.

    Args:
        factors: One or two.
        controls: The variables to hold constant.
        writers: Each row's, numbered from 0.
        stimuli: Each row's, numbered from 0, or None.
        always_within: Estimate a factor within writers however few of them it changes in.
    """

    def __init__(
        self,
        factors: Sequence[Factor],
        controls: Sequence[Factor],
        writers: np.ndarray,
        stimuli: np.ndarray | None,
        always_within: bool = False,
    ) -> None:
        self.factors, self._writers = factors, writers
        self._grouped = [factor for factor in factors if factor.groups]
        self.cells = list(itertools.product(*(factor.groups for factor in self._grouped)))
        self.cell_of_row = _cells(self._grouped, len(writers))
        self.within = [
            factor
            for factor in factors
            if factor.changes_within(writers) or (always_within and factor.count_changing(writers))
        ]
        held = [control.varying for control in controls]
        if self.within:  # so that a control's changes within writers get a slope of their own
            changing = [control for control in controls if control.changes_within(writers)]
            held += [_means(control.varying, writers)[writers] for control in changing]
        crossed = _products(factor.columns for factor in factors)
        self.columns = np.column_stack([crossed, *(part - part.mean(axis=0) for part in held)])

        # With one stimulus to a condition, the conditions leave stimuli nothing to differ in.
        if stimuli is not None and (_explains(self.columns, stimuli) or (stimuli == writers).all()):
            stimuli = None
        self.regression = self._regression(stimuli)
        self.effects, self.contrasts = list(self._effects()), list(self._simple_effects())

    def mean_of(self, cell: tuple[str, ...]) -> np.ndarray:
        """The weights that give a cell's mean."""
        chosen = zip(self._grouped, cell, strict=True)
        return self.weights({factor: factor.points[group] for factor, group in chosen})

    def rows_in(self, groups: dict[str, str | float]) -> np.ndarray:
        """A mask of the rows that are in these groups, which are given by their factors' names."""
        return self._cells_in(groups)[self.cell_of_row]

    def intraclass_correlation(self, fit: Fit) -> float | None:
        """Writers' own levels as a share of the variance that the design does not explain."""
        if self._writer_term is None or not np.ptp(fit.outcome):
            return None
        # The writers' means in `_levels` explain part of the variance between writers. That part is
        # added back, less what so many columns would explain by chance.
        taken = _means(fit.explained_by_levels()[:, None], self._writers)
        own = fit.ratios[self._writer_term]
        back = taken.var() - own * self._level_count / len(taken)
        return float((own + back) / (1 + fit.ratios @ self._sizes + back))

    def weights(self, chosen: dict[Factor, np.ndarray]) -> np.ndarray:
        """Weights on all the columns, which average over any factor that is not `chosen`."""
        parts = (np.atleast_2d(chosen.get(factor, factor.average)) for factor in self.factors)
        weights = functools.reduce(np.kron, parts)
        return np.pad(weights, [(0, 0), (0, self.columns.shape[1] - weights.shape[1])])

    def _cells_in(self, groups: dict[str, str | float]) -> np.ndarray:
        wanted = [(place, groups.get(factor.name)) for place, factor in enumerate(self._grouped)]
        return np.array(
            [all(group in (None, cell[place]) for place, group in wanted) for cell in self.cells]
        )

    def _effects(self) -> Iterator[Contrast]:
        for term in _terms(self.factors):
            weights = self.weights({factor: factor.changes / factor.unit for factor in term})
            groups = term[0].groups if len(term) == len(weights) == 1 else ()
            name = ":".join(factor.name for factor in term)
            yield Contrast(name, weights, self._cells_in({}), tuple(groups))

    def _simple_effects(self) -> Iterator[Contrast]:
        for factor in self.factors:
            others = [other for other in self.factors if other is not factor]
            for points in itertools.product(*(other.points for other in others)):
                held = dict(zip(others, points, strict=True))
                at = {other.name: point for other, point in held.items()}
                chosen = {other: other.points[point] for other, point in held.items()}
                for pair, weights in factor.differences():
                    sides = [at | {factor.name: group} for group in pair] or [at]
                    cells = np.any([self._cells_in(side) for side in sides], axis=0)
                    whole = self.weights(chosen | {factor: weights})
                    yield Contrast(factor.name, whole, cells, pair, at)

    def _regression(self, stimuli: np.ndarray | None) -> Regression:
        writers = self._random_effects(self._writers, _MOST_WRITER_EFFECTS)
        clusters, crossed = writers, self._random_effects(stimuli)
        self.random_effects = {"writers": list(writers.names), "stimuli": list(crossed.names)}
        # Writers and stimuli can swap roles in the model, whose time depends on how many are
        # crossed. So with very many stimuli, those become the clusters.
        count = crossed.units.max() + 1
        if count > _MANY_STIMULI and (not writers.term_count or count > self._writers.max()):
            clusters, crossed = crossed, writers
        if (size := (crossed.units.max() + 1) * len(crossed.terms)) > MOST_STIMULUS_EFFECTS:
            raise InputError(
                f"These writers and stimuli need {size:,} effects to be estimated together, over "
                f"the limit of {MOST_STIMULUS_EFFECTS:,}. Compare fewer groups at once, or give "
                "--stimulus-column none for a result about these stimuli alone."
            )
        first = 0 if clusters is writers else clusters.term_count
        self._writer_term = first if writers.term_count else None
        self._sizes = np.concatenate(
            [np.bincount(one.terms, (one.columns**2).mean(axis=0)) for one in (clusters, crossed)]
        )
        between = [factor for factor in self._grouped if not factor.changes_within(clusters.units)]
        peers = np.zeros(clusters.units.max() + 1, int)
        peers[clusters.units] = _cells(between, len(self._writers))
        levels = self._levels()
        self._level_count = levels.shape[1]
        return Regression(self.columns, levels, clusters, crossed, peers)

    def _random_effects(self, units: np.ndarray | None, most: float = np.inf) -> RandomEffects:
        """An intercept, and every slope that the design allows, up to `most` effects."""
        rows = len(self._writers)
        parts: dict[str, np.ndarray] = {}
        if units is None:
            units = np.zeros(rows, int)
        elif units.max() < 0.9 * rows:  # a few repeats would give a variance that is mostly luck
            parts[INTERCEPT] = np.ones((rows, 1))
            changing = [factor for factor in self.factors if factor.changes_within(units)]
            for term in _terms(changing):
                slopes = _products(factor.varying for factor in term)
                width = sum(part.shape[1] for part in (*parts.values(), slopes))
                # Without rows to spare, a unit's slopes cannot be told from noise.
                cells = np.bincount(_distinct(units, _cells(changing, rows))[0])
                if width <= most and np.minimum(cells, width).sum() < 0.9 * rows:
                    parts[":".join(factor.name for factor in term)] = slopes
        terms = np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts.values()])
        columns = np.column_stack([np.empty((rows, 0)), *parts.values()])
        return RandomEffects(units, columns, terms, tuple(parts))

    def _levels(self) -> np.ndarray:
        """Each writer's means of the factors that change within writers (Mundlak, 1978).

        With these in the model, such a factor is estimated from its changes alone, so it does not
        matter if those who drop out are a different kind of person. What goes with the other
        factors is taken out of the means, which leaves those to be estimated between writers.
        """
        writers, rows = self._writers, len(self._writers)
        if not self.within:
            return np.empty((rows, 0))
        means = _means(self.columns, writers)
        changes = self.columns - means[writers]
        sizes, directions = np.linalg.eigh(changes.T @ changes)
        constant = means @ directions[:, sizes < 1e-10 * rows]
        others = [factor.columns for factor in self.factors if factor not in self.within]
        between = np.column_stack([constant, *(_means(part, writers) for part in others)])
        own = means[:, : np.prod([len(factor.average) for factor in self.factors])]
        left = own - between @ np.linalg.lstsq(between, own, rcond=1e-8)[0]
        basis, sizes, _ = np.linalg.svd(left, full_matrices=False)
        return basis[:, sizes > 1e-6][writers] * np.sqrt(len(means))


def _terms(factors: Sequence[Factor]) -> list[tuple[Factor, ...]]:
    """Each factor alone, and then their interaction."""
    return [*((factor,) for factor in factors), *itertools.combinations(factors, 2)]


def _products(parts: Iterable[np.ndarray]) -> np.ndarray:
    """Each column of one part times each column of the next."""
    return functools.reduce(
        lambda left, right: (left[:, :, None] * right[:, None, :]).reshape(len(left), -1), parts
    )


def _cells(factors: Sequence[Factor], rows: int) -> np.ndarray:
    """Each row's combination of the factors' values, as one number."""
    cells = np.zeros(rows, int)
    for factor in factors:
        cells = cells * (factor.codes.max() + 1) + factor.codes
    return cells


def _distinct(units: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The units and the codes of the pairs that occur."""
    count = codes.max() + 1
    return np.divmod(pd.unique(units * count + codes), count)


def _means(columns: np.ndarray, units: np.ndarray) -> np.ndarray:
    sums = np.column_stack([np.bincount(units, column) for column in columns.T])
    return sums / np.bincount(units)[:, None]


def _explains(columns: np.ndarray, units: np.ndarray) -> bool:
    """Whether `columns` can fit any differences between `units`, as one arbitrary set shows."""
    effects = np.random.default_rng(0).normal(size=units.max() + 1)[units]
    return np.allclose(columns @ np.linalg.lstsq(columns, effects)[0], effects)
