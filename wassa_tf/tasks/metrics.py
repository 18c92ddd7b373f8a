"""Each kind of task's metrics, and their weighted forms.

A bootstrap resample is a row of weights: how often each essay was drawn. With the weighted forms,
a thousand resamples are a few matrix products.
"""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from wassa_tf.tasks.classes import OneOf, split_label
from wassa_tf.tasks.score import Score
from wassa_tf.tasks.task import Draws, Metrics


def finite(value: Any) -> float | None:
    return float(value) if value is not None and np.isfinite(value) else None


def of_scores(true: ArrayLike, predicted: ArrayLike) -> Metrics:
    from scipy import stats  # slow to import, and a refusal of bad input must not wait for it

    x, y = np.asarray(true, dtype=float), np.asarray(predicted, dtype=float)
    both = np.isfinite(x) & np.isfinite(y)
    x, y = x[both], y[both]
    figures: Metrics = dict.fromkeys(Score.metric_names)
    if len(x) > 0:
        figures["rmse"] = finite(np.sqrt(np.mean((x - y) ** 2)))
    if len(x) > 1:
        figures["ccc"] = finite(_concordance(x, y, np.ones(len(x))))
        with warnings.catch_warnings(action="ignore", category=stats.DegenerateDataWarning):
            figures["pearson"] = finite(stats.pearsonr(x, y).statistic)
            figures["spearman"] = finite(stats.spearmanr(x, y).statistic)
    return {**figures, "n": len(x)}


def of_weighted_scores(true: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> Draws:
    return {
        "pearson": _correlation(true - true[0], predicted - predicted[0], weights),
        "spearman": _correlation(_ranks(true, weights), _ranks(predicted, weights), weights),
        "ccc": _concordance(true, predicted, weights),
        "rmse": np.sqrt(weights @ (true - predicted) ** 2 / weights.sum(axis=1)),
    }


def of_classes(true: ArrayLike, predicted: ArrayLike, several: bool) -> Metrics:
    x, y = np.asarray(true, dtype=str), np.asarray(predicted, dtype=str)
    both = (x != "") & (y != "")
    figures: Metrics = dict.fromkeys(OneOf.metric_names)
    if both.any():
        draws = of_weighted_classes(x[both], y[both], np.ones((1, both.sum())), several)
        figures = {name: finite(draws[name][0]) for name in figures}
    return {**figures, "n": int(both.sum())}


def of_weighted_classes(
    true: np.ndarray, predicted: np.ndarray, weights: np.ndarray, several: bool
) -> Draws:
    """Averages are over the classes on either side, as scikit-learn's are.

    Where a label may name `several` classes, they are over the true classes alone, as in the
    official scorer of 2023. Accuracy always counts every class.
    """
    labels, codes = np.unique([true, predicted], return_inverse=True)
    named = [set(split_label(label)) if several else {label} for label in labels]
    classes = sorted(set().union(*named))
    is_true, is_chosen = np.array([[name in names for name in classes] for names in named])[codes]
    actual, chosen, right = (weights @ hot for hot in (is_true, is_chosen, is_true & is_chosen))
    if several:
        chosen = chosen * (actual > 0)
    present = (actual + chosen > 0).sum(axis=1)
    with np.errstate(invalid="ignore"):
        return {
            "macro_f1": np.nansum(2 * right / (actual + chosen), axis=1) / present,
            "accuracy": weights @ (is_true == is_chosen).all(axis=1) / weights.sum(axis=1),
            "macro_precision": np.nansum(right / chosen, axis=1) / present,
            "macro_recall": np.nansum(right / actual, axis=1) / present,
            "micro_f1": 2 * right.sum(axis=1) / (actual + chosen).sum(axis=1),
            "micro_precision": right.sum(axis=1) / chosen.sum(axis=1),
            "micro_recall": right.sum(axis=1) / actual.sum(axis=1),
            "micro_jaccard": right.sum(axis=1) / (actual + chosen - right).sum(axis=1),
        }


def weighted_auc(is_true: np.ndarray, probabilities: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The mean AUC of each class against the rest, for each row of `weights`.

    Args:
        is_true: Whether each essay has each class, [essays, classes].
        probabilities: Of the same shape.
        weights: [resamples, essays]. A class that all or none of a resample has is left out of it.
    """
    areas = []
    with np.errstate(invalid="ignore", divide="ignore"):
        for has, probability in zip(is_true.T, probabilities.T, strict=True):
            positives, negatives = weights @ has, weights @ ~has
            # Mann and Whitney's U, with ranks that start at one half.
            wins = (weights * _ranks(probability, weights)) @ has - positives**2 / 2
            areas.append(np.where(positives * negatives, wins / (positives * negatives), np.nan))
        return np.nansum(areas, axis=0) / np.isfinite(areas).sum(axis=0)


def _concordance(true: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Lin's CCC, which neither SciPy nor scikit-learn has, for each row of `weights`."""
    shares = weights / weights.sum(axis=-1, keepdims=True)
    true, predicted = true - true[0], predicted - true[0]  # keeps a constant exactly constant
    chance = shares @ (true**2 + predicted**2) - 2 * (shares @ true) * (shares @ predicted)
    return 1 - shares @ (true - predicted) ** 2 / np.where(chance > 1e-12, chance, np.nan)


def _correlation(x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    shares = weights / weights.sum(axis=1, keepdims=True)
    x = x - np.vecdot(shares, x)[:, None]
    y = y - np.vecdot(shares, y)[:, None]
    spread = np.vecdot(shares, x * x), np.vecdot(shares, y * y)
    varies = np.minimum(*spread) > 1e-20
    return np.where(varies, np.vecdot(shares, x * y) / np.sqrt(spread[0] * spread[1]), np.nan)


def _ranks(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each row's rank within each resample, with ties sharing their mean rank."""
    from scipy.sparse import coo_array

    distinct, codes = np.unique(values, return_inverse=True)
    places = np.arange(len(codes)), codes
    tied = weights @ coo_array((np.ones(len(codes)), places), shape=(len(codes), len(distinct)))
    return (tied.cumsum(axis=1) - tied / 2)[:, codes]
