"""Prediction-powered inference (PPI++): a contrast on the labels' scale, sharpened by the scores.

    corrected = labels' contrast + weight * (scores' contrast in all rows - in the labelled rows)

If the labelled rows are a random sample, the bracket is zero on average, whatever the model gets
wrong. So any weight gives a valid estimate, and the one with the least variance is taken.

Angelopoulos, Duchi and Zrnic (2023) set the labelled rows against the unlabelled ones. For means,
that is this estimate with their lambda = weight * the unlabelled share, and this form also works
for a group with every row labelled. The weight is not held between 0 and 1, as it is in their
package, because labels may be on any scale, or run the other way.
"""

from dataclasses import dataclass

import numpy as np

from wassa_tf.analysis.regression import Estimate, Fit


@dataclass(frozen=True)
class Correction:
    estimate: Estimate
    labels_alone: Estimate
    weight: float
    error_if_all_labelled: float

    def margin_with(self, share: float, share_now: float) -> float:
        """About how wide the interval's half would be, with this share of the rows labelled."""
        floor = self.error_if_all_labelled**2
        left = (1 / share - 1) / (1 / share_now - 1)
        error = np.sqrt(floor + left * (self.estimate.error**2 - floor))
        return Estimate(0, float(error), self.estimate.df * share / share_now).margin


def correct(labels: Fit, scores: Fit, all_scores: Fit, contrast: np.ndarray) -> Correction:
    """`labels` and `scores` are fitted to the labelled rows, and `all_scores` to every row."""
    alone = labels.estimate(contrast)
    few, every = scores.estimate(contrast), all_scores.estimate(contrast)
    # Summing by writer first is what allows for one writer's essays being alike, labelled or not.
    noise = labels.influence @ contrast
    gap = (scores.influence - all_scores.influence) @ contrast
    best, weight = alone, 0.0
    others = gap @ gap - gap**2
    if alone.df > 2 and others.min() > 1e-12 * few.error**2:  # else the scores have nothing to add
        # Each writer's error is judged with the weight that the other writers give. With the
        # weight that was tuned on them, the interval would be too narrow when labels are few.
        weights_without = (noise @ gap - noise * gap) / others
        error = float(np.linalg.norm(noise - weights_without * gap))
        tuned = float(noise @ gap / (gap @ gap))
        powered = Estimate(alone.value + tuned * (every.value - few.value), error, alone.df - 1)
        if powered.margin < alone.margin:
            best, weight = powered, tuned
    # Labelling every row would shrink the labels' error as much as it does the scores'.
    floor = alone.error * every.error / few.error if few.error else 0.0
    return Correction(best, alone, weight, min(floor, best.error))
