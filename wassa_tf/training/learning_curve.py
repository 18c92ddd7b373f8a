"""Whether more labels would help: the same measurement, after learning from fewer of them."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from wassa_tf.corpora.leaks import writer_groups
from wassa_tf.errors import InputError
from wassa_tf.metrics import bootstrap
from wassa_tf.metrics.measures import auc_of, paired
from wassa_tf.tasks import Metrics, Score, Task
from wassa_tf.tasks.metrics import finite

_MOST_LABELS = 2000  # with more, the further fits cost minutes and the answer seldom matters
_LABELS_FOR_A_QUARTER = 160
_WORTHWHILE_GAIN = 0.02  # in r or AUC, from doubling the labels


def some_writers(train: pd.DataFrame, share: float, seed: int) -> pd.DataFrame:
    """The rows of a `share` of the writers in `train`. A smaller share is part of a larger one."""
    writers = writer_groups(train)
    order = np.random.default_rng(seed).permutation(writers.max() + 1)
    return train[order[writers] < share * len(order)]


def learning_curves(
    tasks: Sequence[Task],
    train: pd.DataFrame,
    tested: pd.DataFrame,
    predictions: pd.DataFrame,
    predict_with: Callable[[float], pd.DataFrame],
    share_trained_on: float = 1.0,
) -> dict[str, Metrics]:
    """For each task, r or AUC at a few numbers of labels, and a verdict.

    Args:
        tasks: What was learnt.
        train: All the training essays.
        tested: The held-out essays.
        predictions: For `tested`, after learning from all the labels.
        predict_with: Gives the same after learning from a share of the writers.
        share_trained_on: How much of `train` each fit behind `predictions` had, as in a fold.
    """
    counts = {task.name: int(task.values(train, task.taught)[1].sum()) for task in tasks}
    most, runs = max(counts.values()), {1.0: predictions}
    if most > _MOST_LABELS:
        return {}
    for share in (0.5, 0.25) if most >= _LABELS_FOR_A_QUARTER else (0.5,):
        with suppress(InputError):  # too few labels or writers are left to learn from
            runs = {share: predict_with(share), **runs}
    curves = {}
    for task in tasks if 0.5 in runs else ():
        rows, true, _ = paired(tested, predictions, task)
        metrics = {share: _metric(task, true, run.iloc[rows]) for share, run in runs.items()}
        if measured := {share: metric for share, metric in metrics.items() if metric}:
            writers, labels = writer_groups(tested)[rows], counts[task.name] * share_trained_on
            half, whole = (bootstrap.draws_of(measured[share], writers) for share in (0.5, 1.0))
            with np.errstate(invalid="ignore", divide="ignore"):
                values = {at: metric(np.ones((1, len(rows))))[0] for at, metric in measured.items()}
            gain, interval = finite(values[1.0] - values[0.5]), bootstrap.interval(whole - half)
            curves[task.name] = {
                "metric": "pearson" if isinstance(task, Score) else "auc",
                "points": [[round(at * labels), finite(value)] for at, value in values.items()],
                "gain": gain,
                "interval": interval,
                "more_labels_help": _verdict(gain, interval),
            }
    return curves


def _metric(
    task: Task, true: np.ndarray, predictions: pd.DataFrame
) -> Callable[[np.ndarray], np.ndarray] | None:
    """AUC is far steadier than F1 on a few essays, since no threshold comes into it."""
    if not isinstance(task, Score) or not len(true):
        return auc_of(task, true, predictions)
    scores = task.values(predictions, task.predicted)[0]
    return lambda weights: task.weighted_metrics(true, scores, weights)["pearson"]


def _verdict(gain: float | None, interval: list[float] | None) -> str:
    if gain is None or interval is None:
        return "unclear"
    if interval[1] < _WORTHWHILE_GAIN and interval[1] - interval[0] < 5 * _WORTHWHILE_GAIN:
        return "no"
    if interval[0] > 0:
        return "yes"
    return "likely" if gain > _WORTHWHILE_GAIN else "unclear"
