"""95% intervals from resampling writers, since one writer's essays are not independent.

A resample is a row of weights: how often each essay's writer was drawn. With each task's weighted
metrics, a thousand resamples are a few matrix products.
"""

from collections.abc import Callable, Iterator

import numpy as np

from wassa_tf.tasks import Task
from wassa_tf.tasks.task import Draws

RESAMPLES = 1000
MIN_WRITERS = 5  # with fewer, the resamples are too alike for their spread to mean anything
_CELLS_AT_ONCE = 1_000_000


def resample(task: Task, true: np.ndarray, predicted: np.ndarray, writers: np.ndarray) -> Draws:
    """Each metric in each resample. The same writers give the same resamples, so calls pair up."""
    if len(np.unique(writers)) < MIN_WRITERS:
        return {}
    with np.errstate(invalid="ignore", divide="ignore"):
        blocks = [task.weighted_metrics(true, predicted, weights) for weights in _weights(writers)]
    return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}


def interval(draws: np.ndarray) -> list[float] | None:
    """The middle 95% of the draws, or None if the metric is undefined in many of them."""
    defined = draws[np.isfinite(draws)]
    if len(defined) < 0.9 * len(draws):
        return None
    return np.percentile(defined, [2.5, 97.5]).tolist()


def intervals(
    task: Task, true: np.ndarray, predicted: np.ndarray, writers: np.ndarray
) -> dict[str, list[float] | None]:
    """The interval of each of `task`'s metrics, or nothing if there are too few `writers`."""
    draws = resample(task, true, predicted, writers)
    return {name: interval(draws[name]) for name in draws}


def draws_of(metric: Callable[[np.ndarray], np.ndarray], writers: np.ndarray) -> np.ndarray:
    """Any `metric` of a block of weights, in each resample. It is NaN with too few `writers`."""
    if len(np.unique(writers)) < MIN_WRITERS:
        return np.full(RESAMPLES, np.nan)
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.concatenate([metric(weights) for weights in _weights(writers)])


def _weights(writers: np.ndarray) -> Iterator[np.ndarray]:
    names, writer_of_row = np.unique(writers, return_inverse=True)
    random = np.random.default_rng(0)
    block = max(_CELLS_AT_ONCE // len(writers), 1)
    for done in range(0, RESAMPLES, block):
        drawn = random.integers(len(names), size=(min(block, RESAMPLES - done), len(names)))
        counts = np.array([np.bincount(row, minlength=len(names)) for row in drawn], dtype=float)
        yield counts[:, writer_of_row]
