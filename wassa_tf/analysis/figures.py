"""The figures for one score: its groups, its contrasts, and their corrected estimates."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import special

from wassa_tf.analysis.correction import correct
from wassa_tf.analysis.regression import CONFIDENCE, Estimate, Regression
from wassa_tf.analysis.sample import Contrast, Sample
from wassa_tf.tasks import Figures

# With fewer labelled writers in a group, their spread is mostly luck, and so is the interval.
FEWEST_LABELLED_WRITERS = 5
_Z = float(special.ndtri((1 + CONFIDENCE) / 2))
META = "_meta"  # the one key of the results that is not a score's name


@dataclass(frozen=True)
class Comparison:
    results: Figures
    points: dict[str, tuple[np.ndarray, np.ndarray]]  # by score: each row's group or x, and score


class LabelledRows:
    """The rows of `sample` that have a label, which `rows` marks among its used ones."""

    def __init__(self, sample: Sample, rows: np.ndarray) -> None:
        self.rows = rows
        self.writers = [
            sample.count_writers(rows & (sample.group_of_row == group))
            for group in range(len(sample.groups) or 1)
        ]
        self.regression = None
        if rows.any():
            parts = sample.design[rows], sample.group_of_row[rows], sample.writers[rows]
            self.regression = Regression(*parts, sample.writers.max() + 1)

    def suffice_for(self, contrast: Contrast) -> bool:
        fewest = min(self.writers[group] for group in contrast.groups or (0,))
        return (
            fewest >= FEWEST_LABELLED_WRITERS
            and self.regression is not None
            and self.regression.can_estimate(contrast.weights)
        )


def of_scores(sample: Sample, scores: np.ndarray) -> Figures:
    """`scores` has a value for each used row."""
    fit = sample.regression.fit(scores)
    parts = [scores[sample.group_of_row == group] for group in range(len(sample.groups))]
    groups = []
    for group, (name, part) in enumerate(zip(sample.groups, parts, strict=True)):
        weights = np.eye(sample.design.shape[1])[group]
        adjusted = fit.estimate(weights)
        groups.append(
            {
                "group": name,
                "n": len(part),
                "writers": sample.count_writers(sample.group_of_row == group),
                "mean": float(part.mean()),
                "sd": float(part.std(ddof=1)),
                "adjusted_mean": adjusted.value,
                "interval": adjusted.interval if adjusted.df else None,
            }
        )
    figures: Figures = {"n": len(scores), "groups": groups, "contrasts": []}
    for contrast in sample.contrasts:
        estimate = fit.estimate(contrast.weights)
        if contrast.groups:
            figures["contrasts"].append(
                {
                    "groups": [sample.groups[group] for group in contrast.groups],
                    **_of_estimate(estimate),
                    **_cohens_d(estimate, *(parts[group] for group in contrast.groups)),
                }
            )
        else:
            spread = sample.by.values[sample.used].std()
            beta = float(estimate.value * spread / scores.std()) if np.ptp(scores) else None
            figures["slope"] = {**_of_estimate(estimate), "beta": beta}
    return figures


def add_corrections(
    figures: Figures,
    sample: Sample,
    labelled: LabelledRows,
    scores: np.ndarray,
    labels: np.ndarray,
    use_scores: bool,
) -> None:
    """Put `corrected` into each contrast of `figures` that has enough `labels`.

    Without `use_scores` it rests on the labels alone, as it must if the model learnt from them.
    """
    rows = labelled.rows
    figures["labels"] = {
        "n": int(rows.sum()),
        "writers": dict(zip(sample.groups or ["all"], labelled.writers, strict=True)),
        **_correlation(scores[rows], labels[rows], sample.count_writers(rows)),
    }
    if labelled.regression is None:
        return
    if not use_scores:
        scores = np.zeros_like(scores)
    fits = (
        labelled.regression.fit(labels[rows]),
        labelled.regression.fit(scores[rows]),
        sample.regression.fit(scores),
    )
    for contrast, entry in zip(sample.contrasts, estimates_in(figures), strict=True):
        if not labelled.suffice_for(contrast):
            continue
        correction = correct(*fits, contrast.weights)
        if not correction.labels_alone.error:  # labels that never vary would claim certainty
            continue
        relevant = np.isin(sample.group_of_row, contrast.groups or (0,))
        have, total = int((rows & relevant).sum()), int(relevant.sum())
        gain = (correction.labels_alone.error / correction.estimate.error) ** 2
        entry["corrected"] = {
            **_of_estimate(correction.estimate),
            "labels_alone": _of_estimate(correction.labels_alone),
            "weight": correction.weight,
            "labels": have,
            "worth_labels": min(round(have * gain), total),
            "with_more_labels": [
                {"labels": more, "margin": correction.margin_with(more / total, have / total)}
                for more in sorted({min(2 * have, total), min(4 * have, total)} - {have})
            ],
        }


def scores_in(results: Figures) -> dict[str, Figures]:
    return {name: figures for name, figures in results.items() if name != META}


def estimates_in(figures: Figures) -> list[Figures]:
    """One score's contrasts, or else its slope."""
    return [figures["slope"]] if "slope" in figures else figures["contrasts"]


def corrections_in(figures: Figures) -> Iterator[Figures]:
    return (entry["corrected"] for entry in estimates_in(figures) if "corrected" in entry)


def adjust_p_values(family: Iterable[Figures]) -> None:
    """Give each estimate `p_holm`, which allows for all the others in `family`."""
    # Not statsmodels' multipletests, which collects garbage: seconds, once TensorFlow is loaded.
    tested = sorted((it for it in family if it["p"] is not None), key=lambda it: it["p"])
    adjusted = 0.0
    for rank, entry in enumerate(tested):
        entry["p_holm"] = adjusted = min(1.0, max(adjusted, (len(tested) - rank) * entry["p"]))


def _of_estimate(estimate: Estimate) -> Figures:
    return {
        "difference": estimate.value,
        "interval": estimate.interval,
        "se": estimate.error,
        "df": estimate.df,
        "p": estimate.p,
        "p_holm": None,
    }


def _cohens_d(estimate: Estimate, first: np.ndarray, second: np.ndarray) -> Figures:
    if not np.ptp(first) and not np.ptp(second):
        return {"d": None, "d_interval": None}
    squares = first.var() * len(first) + second.var() * len(second)
    pooled = float(np.sqrt(squares / (len(first) + len(second) - 2)))
    d = estimate.value / pooled
    # The usual normal approximation. The second term is for the error in `pooled` itself.
    error = float(np.sqrt((estimate.error / pooled) ** 2 + d**2 / (2 * estimate.df)))
    return {"d": d, "d_interval": [d - _Z * error, d + _Z * error]}


def _correlation(scores: np.ndarray, labels: np.ndarray, writers: int) -> Figures:
    if writers < FEWEST_LABELLED_WRITERS or not np.ptp(scores) or not np.ptp(labels):
        return {"r": None, "r_interval": None}
    r = float(np.corrcoef(scores, labels)[0, 1])
    # Fisher's interval. Counting writers, and not their essays, errs on the wide side.
    margin = _Z / np.sqrt(writers - 3)
    ends = np.tanh(np.arctanh(np.clip(r, -0.999999, 0.999999)) + np.array([-margin, margin]))
    return {"r": r, "r_interval": ends.tolist()}
