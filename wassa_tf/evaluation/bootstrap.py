"""95% intervals from resampling writers, since one writer's essays are not independent.

A resample is a row of weights: how often each essay's writer was drawn. The metrics here are the
weighted forms of those in `metrics`, which makes a thousand resamples a few matrix products.
"""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import coo_array

from wassa_tf.evaluation.metrics import concordance

RESAMPLES = 1000
MIN_WRITERS = 5  # with fewer, the resamples are too alike for their spread to mean anything
_CELLS_AT_ONCE = 1_000_000

Draws = dict[str, np.ndarray]


def resample(true: np.ndarray, predicted: np.ndarray, writers: np.ndarray) -> Draws:
    """Each metric in each resample. The same writers give the same resamples, so calls pair up."""
    if len(np.unique(writers)) < MIN_WRITERS:
        return {}
    weighted = weighted_scores if true.dtype.kind == "f" else weighted_emotions
    with np.errstate(invalid="ignore", divide="ignore"):
        blocks = [weighted(true, predicted, weights) for weights in _weights(writers)]
    return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}


def interval(draws: np.ndarray) -> list[float] | None:
    """The middle 95% of the draws, or None if the metric is undefined in many of them."""
    defined = draws[np.isfinite(draws)]
    if len(defined) < 0.9 * len(draws):
        return None
    return np.percentile(defined, [2.5, 97.5]).tolist()


def intervals(
    true: np.ndarray, predicted: np.ndarray, writers: np.ndarray
) -> dict[str, list[float] | None]:
    return {name: interval(draws) for name, draws in resample(true, predicted, writers).items()}


def _weights(writers: np.ndarray) -> Iterator[np.ndarray]:
    names, writer_of_row = np.unique(writers, return_inverse=True)
    random = np.random.default_rng(0)
    block = max(_CELLS_AT_ONCE // len(writers), 1)
    for done in range(0, RESAMPLES, block):
        drawn = random.integers(len(names), size=(min(block, RESAMPLES - done), len(names)))
        counts = np.array([np.bincount(row, minlength=len(names)) for row in drawn], dtype=float)
        yield counts[:, writer_of_row]


def weighted_scores(true: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> Draws:
    return {
        "pearson": _correlation(true - true[0], predicted - predicted[0], weights),
        "spearman": _correlation(_ranks(true, weights), _ranks(predicted, weights), weights),
        "ccc": concordance(true, predicted, weights),
        "rmse": np.sqrt(weights @ (true - predicted) ** 2 / weights.sum(axis=1)),
    }


def weighted_emotions(true: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> Draws:
    labels, codes = np.unique([true, predicted], return_inverse=True)
    actual = _totals(weights, codes[0], len(labels))
    chosen = _totals(weights, codes[1], len(labels))
    right = _totals(weights * (codes[0] == codes[1]), codes[0], len(labels))
    labels_present = (actual + chosen > 0).sum(axis=1)
    accuracy = right.sum(axis=1) / weights.sum(axis=1)
    return {
        "macro_f1": np.nansum(2 * right / (actual + chosen), axis=1) / labels_present,
        "macro_precision": np.nansum(right / chosen, axis=1) / labels_present,
        "macro_recall": np.nansum(right / actual, axis=1) / labels_present,
        # With one label for each essay, these four are the same number.
        **dict.fromkeys(("accuracy", "micro_f1", "micro_precision", "micro_recall"), accuracy),
    }


def _correlation(x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    shares = weights / weights.sum(axis=1, keepdims=True)
    x = x - np.vecdot(shares, x)[:, None]
    y = y - np.vecdot(shares, y)[:, None]
    spread = np.vecdot(shares, x * x), np.vecdot(shares, y * y)
    varies = np.minimum(*spread) > 1e-20
    return np.where(varies, np.vecdot(shares, x * y) / np.sqrt(spread[0] * spread[1]), np.nan)


def _ranks(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each row's rank within each resample, with ties sharing their mean rank."""
    distinct, codes = np.unique(values, return_inverse=True)
    tied = _totals(weights, codes, len(distinct))
    return (tied.cumsum(axis=1) - tied / 2)[:, codes]


def _totals(weights: np.ndarray, codes: np.ndarray, count: int) -> np.ndarray:
    """The weight that each resample gives to each code."""
    rows = np.arange(len(codes))
    return weights @ coo_array((np.ones(len(codes)), (rows, codes)), shape=(len(codes), count))
