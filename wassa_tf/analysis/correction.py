"""Prediction-powered inference (PPI++): a contrast on the labels' scale, sharpened by the scores.

    corrected = labels' contrast + weight * (scores' contrast in all rows - in the labelled rows)

If the labelled rows are a random sample, the bracket is zero on average, whatever the model gets
wrong. So any weight gives a valid estimate, and the one with the least variance is taken.

Angelopoulos, Duchi and Zrnic (2023) set the labelled rows against the unlabelled ones. For means,
that is this estimate with their lambda = weight * the unlabelled share, and this form also works
for a group with every row labelled. The weight is not held between 0 and 1, as it is in their
package, because labels may be on any scale, or run the other way.
"""

from dataclasses import dataclass, replace

import numpy as np

from wassa_tf.analysis.regression import Estimate, Fit, Regression, margin_of


@dataclass(frozen=True)
class Correction:
    estimate: Estimate
    labels_alone: Estimate
    weights: np.ndarray  # for each contrast that is tested
    error_if_all_labelled: float

    def margin_with(self, share: float, share_now: float) -> float:
        """About how wide the interval's half would be, with this share of the rows labelled."""
        floor = self.error_if_all_labelled**2
        left = (1 / share - 1) / (1 / share_now - 1)
        error = np.sqrt(floor + left * (self.estimate.error**2 - floor))
        # More labels bring no more stimuli.
        growth = 1 if self.estimate.of_stimuli.any() else share / share_now
        return margin_of(float(error), self.estimate.df * growth)


class Corrector:
    """The three fits behind the corrected estimates of one score.

    Args:
        labelled: The design in the labelled rows.
        rows: A mask of those.
        labels: A value for every row, of which theirs are used.
        scores: The fit of the scores in every row.
        use_scores: False to rest on the labels alone.
    """

    def __init__(
        self,
        labelled: Regression,
        rows: np.ndarray,
        labels: np.ndarray,
        scores: Fit,
        use_scores: bool,
    ) -> None:
        # The three fits share their variances, so that they weight the rows alike. These come from
        # the scores, which are many. With stimuli they come from the labels, since the scores
        # cannot show how much the labels vary between stimuli.
        values = scores.outcome * use_scores
        if len(labelled.model.stimulus_terms):
            self._labels = labelled.fit(labels[rows])
            self._every = scores.estimator.regression.weighted(self._labels.ratios).fit(values)
        else:
            self._labels = labelled.weighted(scores.ratios).fit(labels[rows])
            self._every = scores.estimator.fit(values)
        self._few = self._labels.estimator.fit(values[rows])

    def correct(self, contrast: np.ndarray) -> Correction:
        alone = self._labels.estimate(contrast)
        few, every = self._few.estimate(contrast), self._every.estimate(contrast)
        # Summing by writer first allows for one writer's essays being alike, labelled or not.
        noise, gap = alone.shares, few.shares - every.shares
        products, squares = (noise * gap).sum(axis=0), (gap**2).sum(axis=0)
        best, weights = alone, np.zeros(len(contrast))
        others = squares - gap**2
        if alone.df > 2 and others.min() > 1e-12 * few.error**2:  # else the scores add nothing
            # Each writer's error is judged with the weight that the other writers give. With the
            # weight that was tuned on them, the interval would be too narrow when labels are few.
            shares = noise - (products - noise * gap) / others * gap
            values = alone.values + products / squares * (every.values - few.values)
            powered = replace(alone, values=values, shares=shares, weights_tuned=1)
            if powered.margin < alone.margin:
                best, weights = powered, products / squares
        # Labelling every row would shrink the labels' error as much as it does the scores'.
        ratio = (every.shares**2).sum() / (few.shares**2).sum() if few.shares.any() else 0.0
        floor = np.sqrt((noise**2).sum() * ratio + np.trace(alone.of_stimuli[-1]))
        return Correction(best, alone, weights, min(float(floor), best.error))
