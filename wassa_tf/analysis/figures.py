"""The figures for one score: its effects, groups and contrasts, and their corrected estimates."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from wassa_tf.analysis.correction import Corrector
from wassa_tf.analysis.design import Contrast, Design
from wassa_tf.analysis.regression import CONFIDENCE, Estimate, Fit
from wassa_tf.analysis.sample import Sample
from wassa_tf.tasks import Figures

# With fewer labelled writers in a group, their spread is mostly luck, and so is the interval.
FEWEST_LABELLED_WRITERS = 5
LEVEL = 0.05  # of every test
_Z = float(special.ndtri((1 + CONFIDENCE) / 2))
META = "_meta"  # the one key of the results that is not a score's name


class Line(NamedTuple):
    rows: np.ndarray  # a mask of those that it passes through
    x: np.ndarray
    fitted: np.ndarray  # [3, x]: the mean, and the ends of its interval


@dataclass(frozen=True)
class Points:
    """What a plot of one score needs, beside the results."""

    scores: np.ndarray
    design: Design
    fit: Fit | None  # kept only for a slope, as it is large

    def lines(self, name: str) -> tuple[np.ndarray, dict[str | float, Line]]:
        """Each row's value of the number `name`, and the fit along it at the other's points."""
        assert self.fit is not None
        along, *others = sorted(self.design.factors, key=lambda factor: factor.name != name)
        held = {value: {one: at} for one in others for value, at in one.points.items()}
        lines = {}
        for value, chosen in (held or {"": {}}).items():
            rows = self.design.rows_in({other.name: value for other in others})
            x = np.linspace(along.values[rows].min(), along.values[rows].max(), 15)
            columns = (np.array([1, z]) for z in (x - along.values.mean()) / along.unit)
            means = (self.fit.estimate(self.design.weights(chosen | {along: at})) for at in columns)
            fitted = [[one.value, *(one.interval if one.peers else [np.nan] * 2)] for one in means]
            lines[value] = Line(rows, x, np.transpose(fitted))
        return along.values, lines


@dataclass(frozen=True)
class Comparison:
    results: Figures
    points: dict[str, Points]  # for each score that is not a class


class LabelledRows:
    """The rows of `sample` that have a label, which `rows` marks among its used ones."""

    def __init__(self, sample: Sample, rows: np.ndarray) -> None:
        self.rows, self.writers = rows, np.array(sample.count_writers(rows))
        enough = self.writers.max() >= FEWEST_LABELLED_WRITERS
        self.regression = sample.design.regression.of_rows(rows) if enough else None

    def suffice_for(self, contrast: Contrast) -> bool:
        return (
            self.writers[contrast.cells].min() >= FEWEST_LABELLED_WRITERS
            and self.regression is not None
            and self.regression.can_estimate(contrast.weights)
        )


def cell_name(cell: Iterable[str]) -> str:
    return ", ".join(cell) or "all"


def of_scores(sample: Sample, fit: Fit) -> Figures:
    """`fit` is of a score, in the used rows."""
    design, scores = sample.design, fit.outcome
    writers = sample.count_writers(np.ones(len(scores), bool))
    groups = []
    for place, cell in enumerate(filter(None, design.cells)):
        part, adjusted = scores[design.cell_of_row == place], fit.estimate(design.mean_of(cell))
        groups.append(
            {
                "group": cell_name(cell),
                **({"levels": list(cell)} if len(cell) > 1 else {}),
                "n": len(part),
                "writers": writers[place],
                "mean": float(part.mean()),
                "sd": float(part.std(ddof=1)),
                "adjusted_mean": adjusted.value,
                "interval": adjusted.interval if adjusted.peers else None,
            }
        )
    effects = [
        _name(effect)
        | _of_estimate(fit.estimate(effect.weights))
        | {"df_effect": len(effect.weights)}
        for effect in design.effects
    ]
    figures: Figures = {"n": len(scores), "effects": effects, "groups": groups, "contrasts": []}
    for contrast in design.contrasts:
        estimate = fit.estimate(contrast.weights)
        entry = {**_name(contrast), **_of_estimate(estimate)}
        if contrast.groups:
            sides = [design.rows_in(contrast.at | {contrast.term: one}) for one in contrast.groups]
            figures["contrasts"].append(entry | _cohens_d(estimate, *map(scores.compress, sides)))
            continue
        spread = next(factor.unit for factor in design.factors if factor.name == contrast.term)
        entry["beta"] = float(estimate.value * spread / scores.std()) if np.ptp(scores) else None
        if contrast.at:
            figures.setdefault("slopes", []).append(entry)
        else:
            figures["slope"] = entry
    return figures | _reliability(design, fit, len(scores) / (sample.writers.max() + 1))


def add_corrections(
    figures: Figures,
    sample: Sample,
    labelled: LabelledRows,
    fit: Fit,
    labels: np.ndarray,
    use_scores: bool,
) -> None:
    """Put `corrected` into each effect and contrast of `figures` that has enough `labels`.

    Without `use_scores` it rests on the labels alone, as it must if the model learnt from them.
    """
    design, rows = sample.design, labelled.rows
    figures["labels"] = {
        "n": int(rows.sum()),
        "writers": dict(zip(map(cell_name, design.cells), labelled.writers.tolist(), strict=True)),
        **_correlation(fit.outcome[rows], labels[rows], len(np.unique(sample.writers[rows]))),
    }
    if labelled.regression is None:
        return
    corrector = Corrector(labelled.regression, rows, labels, fit, use_scores)
    contrasts = [*design.effects, *sorted(design.contrasts, key=lambda one: not one.groups)]
    for contrast, entry in zip(contrasts, figures["effects"] + estimates_in(figures), strict=True):
        if not labelled.suffice_for(contrast):
            continue
        correction = corrector.correct(contrast.weights)
        if correction.labels_alone.p is None:  # labels that never vary would claim certainty
            continue
        relevant = contrast.cells[design.cell_of_row]
        have, total = int((rows & relevant).sum()), int(relevant.sum())
        gain = (correction.labels_alone.error / correction.estimate.error) ** 2
        entry["corrected"] = {
            **_of_estimate(correction.estimate),
            "labels_alone": _of_estimate(correction.labels_alone),
            "labels": have,
        }
        if len(contrast.weights) == 1:
            entry["corrected"] |= {
                "weight": float(correction.weights[0]),
                "worth_labels": min(round(have * gain), total),
                "with_more_labels": [
                    {"labels": more, "margin": correction.margin_with(more / total, have / total)}
                    for more in sorted({min(2 * have, total), min(4 * have, total)} - {have})
                ],
            }


def scores_in(results: Figures) -> dict[str, Figures]:
    return {name: figures for name, figures in results.items() if name != META}


def estimates_in(figures: Figures) -> list[Figures]:
    """One score's contrasts and slopes. With two factors, these are the simple effects."""
    slopes = [figures["slope"]] if "slope" in figures else figures.get("slopes", [])
    return figures["contrasts"] + slopes


def corrections_in(entries: Iterable[Figures]) -> Iterator[Figures]:
    return (entry["corrected"] for entry in entries if "corrected" in entry)


def adjust_p_values(family: Iterable[Figures]) -> None:
    """Give each estimate `p_holm`, which allows for all the others in `family`."""
    tested = sorted((one for one in family if one["p"] is not None), key=lambda one: one["p"])
    adjusted = 0.0
    for rank, entry in enumerate(tested):
        entry["p_holm"] = adjusted = min(1.0, max(adjusted, (len(tested) - rank) * entry["p"]))


def adjust_families(scores: list[Figures]) -> dict[str, int]:
    """Adjust the p values of each table of tests among themselves, and count each table's."""
    families = {
        "effects": [effect for figures in scores for effect in figures["effects"]],
        "estimates": [entry for figures in scores for entry in estimates_in(figures)],
    }
    families |= {f"corrected_{key}": [*corrections_in(tests)] for key, tests in families.items()}
    for family in families.values():
        adjust_p_values(family)
    # With two groups or one slope, each effect is its one estimate again.
    repeats = all(len(estimates_in(figures)) == 1 for figures in scores)
    return {
        key: sum(test["p"] is not None for test in family)
        for key, family in families.items()
        if not (repeats and key.endswith("effects"))
    }


def _name(contrast: Contrast) -> Figures:
    name = {"term": contrast.term, "groups": list(contrast.groups), "at": contrast.at}
    return {key: value for key, value in name.items() if value}


def _of_estimate(estimate: Estimate) -> Figures:
    test = {"f": estimate.f, "df": estimate.df, "p": estimate.p, "p_holm": None}
    if len(estimate.values) > 1:
        return test
    size = {"difference": estimate.value, "interval": estimate.interval, "se": estimate.error}
    return size | test


def _reliability(design: Design, fit: Fit, answers_each: float) -> Figures:
    icc = design.intraclass_correlation(fit)
    if icc is None:
        return {}
    # Spearman and Brown's formula, for a writer with the average number of answers.
    of_mean = answers_each * icc / (1 + (answers_each - 1) * icc)
    return {"icc": icc, "reliability": float(of_mean), "answers_each": float(answers_each)}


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
