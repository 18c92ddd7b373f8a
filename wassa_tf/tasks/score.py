"""A number on a scale, such as the mean of a questionnaire's items."""

import logging
import math
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
import pandas as pd

from wassa_tf.errors import InputError
from wassa_tf.tables.cells import first_marked, folded, listed, parse_numbers, quoted, text_of
from wassa_tf.tasks.task import Calibration, Metrics, Task

if TYPE_CHECKING:
    import tensorflow as tf

log = logging.getLogger(__name__)

Scale = tuple[float, float]

# Heads compute on this scale whatever the labels' own, so one set of penalties and rates suits all.
HEAD_SCALE = (1.0, 7.0)
COVERAGE = 0.9  # of the interval around each score

# The mean of a questionnaire's items can miss the end of its scale by a rounding error.
_ROUNDING = 1e-6
# What survey tools and codebooks write for "no answer", "refused" or "does not apply".
_MISSING_CODE = r"-9|-?(66+|77+|88+|9+[5-9])"


@dataclass(frozen=True)
class Score(Task):
    """A number on a scale.

    Args:
        name: As for `Task`.
        scale: The lowest and the highest possible label. None lets any number pass.
        column: As for `Task`.
        needs_context: It is about a reply and its message together, so a lone reply gets none.
    """

    scale: Scale | None = None
    needs_context: bool = field(default=False, kw_only=True)

    kind: ClassVar[str] = "score"
    no_label: ClassVar[float] = math.nan
    metric_names: ClassVar[tuple[str, ...]] = ("pearson", "spearman", "ccc", "rmse")

    @property
    def outputs(self) -> tuple[str, ...]:
        return self.name, f"{self.name}_low", f"{self.name}_high"

    @property
    def units(self) -> int:
        return 1

    @property
    def ends(self) -> Scale:
        """`scale`, which a trained task always has."""
        assert self.scale is not None
        return self.scale

    def parse(self, cells: pd.Series, source: str) -> pd.Series:
        scores, unreadable = parse_numbers(cells)
        if unreadable.any():
            where = first_marked(cells, unreadable, source)
            raise InputError(f"{where} is not a number. Correct or empty the cell.")
        if (coded := self.is_missing_code(scores)).any():
            codes = listed(scores[coded].unique())
            notice = "%s, column %s: taking %s for a missing label, in %d cell(s)."
            log.info(notice, source, quoted(cells.name), codes, coded.sum())
            scores = scores.mask(coded)
        low, high = self.scale or (-math.inf, math.inf)
        if self.scale is None:
            _refuse_total(cells, scores, source)
        if high >= 1000:
            _refuse_unclear_commas(cells, source)
        if (off := self.is_off_scale(scores)).any():
            raise InputError(
                f"{first_marked(cells, off, source)} is off the scale {low:g} to {high:g}. "
                "Correct or empty the cell, or give your own scale with --scale LOW HIGH."
            )
        return scores

    def is_off_scale(self, scores: pd.Series) -> pd.Series:
        """Which of `scores` lie outside `scale`."""
        low, high = self.scale or (-math.inf, math.inf)
        return (scores < low - _ROUNDING) | (scores > high + _ROUNDING)

    def is_missing_code(self, scores: pd.Series) -> pd.Series:
        """Which of `scores` mean "no answer". 99 can be a real age, so it must stand apart."""
        codes = scores.map(text_of).astype(str).str.fullmatch(_MISSING_CODE)
        if self.scale is not None:
            return codes & self.is_off_scale(scores)
        low, high = scores[~codes].min(), scores[~codes].max()
        # Few real scales reach -9, so a negative code needs less of a gap.
        negative = (scores < 0) & ((low >= 0) | (low - scores > max(2, (high - low) / 4)))
        # On a scale from 1, a lone negative number can only be a code, as -1 often is.
        others = scores[~codes]
        lone = others[others <= 0].nunique() == 1 and others.max() >= 4
        stray = lone & scores.isin(range(-8, 0))
        return stray | (codes & (negative | (scores > high + (high - low))))

    def values(self, frame: pd.DataFrame, column: str) -> tuple[np.ndarray, np.ndarray]:
        cells = frame[column] if column in frame else pd.Series(np.nan, index=frame.index)
        scores = cells.to_numpy(dtype=float, na_value=np.nan)
        return scores, np.isfinite(scores)

    def fitted_to(self, labels: pd.Series) -> Self:
        if self.scale is not None:
            return self
        scale = float(labels.min()), float(labels.max())
        notice = "Taking the range of %s, %g to %g, as its scale. --scale sets another."
        log.info(notice, self.name, *scale)
        return replace(self, scale=scale)

    def targets(self, labels: pd.Series) -> np.ndarray:
        (low, high), (bottom, top) = self.ends, HEAD_SCALE
        scores = bottom + (labels.to_numpy(float) - low) * (top - bottom) / (high - low)
        return scores.astype(np.float32)[:, None]

    def loss(self, targets: "tf.Tensor", raw: "tf.Tensor") -> "tf.Tensor":
        return (raw - targets)[:, 0] ** 2

    def calibrate(self, raw: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> Calibration:
        # Conformal prediction: the next essay's error counts as the worst possible.
        errors = np.append(np.abs(np.clip(raw, *HEAD_SCALE) - targets), np.ptp(HEAD_SCALE))
        margin = np.quantile(errors, COVERAGE, weights=np.append(weights, 1), method="inverted_cdf")
        return {"margin": float(margin)}

    def finish(self, raw: "tf.Tensor", calibration: Calibration) -> dict[str, "tf.Tensor"]:
        import tensorflow as tf

        (low, high), (bottom, top) = self.ends, HEAD_SCALE
        score, margin = tf.clip_by_value(raw[:, 0], bottom, top), calibration["margin"]
        stretch = (high - low) / (top - bottom)
        values = score, score - margin, score + margin
        return {
            name: tf.clip_by_value(low + (value - bottom) * stretch, low, high)
            for name, value in zip(self.outputs, values, strict=True)
        }

    def metrics(self, true: np.ndarray, predicted: np.ndarray) -> Metrics:
        from wassa_tf.tasks import metrics  # which imports this file

        return metrics.of_scores(true, predicted)

    def weighted_metrics(
        self, true: np.ndarray, predicted: np.ndarray, weights: np.ndarray
    ) -> dict[str, np.ndarray]:
        from wassa_tf.tasks import metrics

        return metrics.of_weighted_scores(true, predicted, weights)


def _refuse_total(cells: pd.Series, scores: pd.Series, source: str) -> None:
    """With no scale to break, a row of totals would pass for the highest score."""
    others = scores.iloc[:-1]
    if (others > 0).sum() > 3 and others.min() >= 0 and math.isclose(scores.iloc[-1], others.sum()):
        where = first_marked(cells.tail(1), pd.Series([True]), source)
        raise InputError(f"{where} is the sum of the scores above it. Remove the row of totals.")


def _refuse_unclear_commas(cells: pd.Series, source: str) -> None:
    texts = cells.map(folded).astype(str)
    unclear = texts.str.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}")
    if unclear.any() and unclear.sum() == texts.str.contains(",").sum():
        raise InputError(
            f"{first_marked(cells, unclear, source)} could hold a decimal comma or a thousands "
            "separator. For decimals, give the scale with --scale LOW HIGH. Otherwise remove "
            "the commas."
        )
