"""Figures with their uncertainty: intervals, the audit, paired comparisons and seeds."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from wassa_tf.evaluation import bootstrap
from wassa_tf.evaluation.audit import audit
from wassa_tf.corpora.leaks import writer_groups
from wassa_tf.evaluation.metrics import (
    EMOTION_METRICS,
    SCORE_METRICS,
    Figures,
    measure,
    paired,
    task_metrics,
    values_of,
)
from wassa_tf.schema import SCORE_TASKS, TASKS

_METRICS = (*SCORE_METRICS, *EMOTION_METRICS)


def assess(
    corpus: pd.DataFrame, predictions: pd.DataFrame, unseen: np.ndarray | None = None
) -> Figures:
    """`measure`, with intervals and the audit.

    `unseen` marks the rows whose writers the model was not trained on. When only some are, the
    figures are theirs, and those of all the rows are under "all_rows".
    """
    writers = writer_groups(corpus)
    rows = headline_rows(corpus, predictions, unseen)
    headline = corpus[rows], predictions[rows], writers[rows]
    results = _with_intervals(*headline)
    if unseen is not None and not np.all(unseen):
        results["seen_rows"] = len(corpus) - int(np.sum(unseen))
    if not rows.all():
        results["all_rows"] = _with_intervals(corpus, predictions, writers)
    return {**results, "audit": audit(*headline)}


def headline_rows(
    corpus: pd.DataFrame, predictions: pd.DataFrame, unseen: np.ndarray | None
) -> np.ndarray:
    """The unseen rows if any of them can be measured, or else all the rows."""
    measurable = np.concatenate([paired(corpus, predictions, task)[0] for task in TASKS])
    if unseen is not None and np.asarray(unseen)[measurable].any():
        return np.asarray(unseen, dtype=bool)
    return np.ones(len(corpus), dtype=bool)


def _with_intervals(
    corpus: pd.DataFrame, predictions: pd.DataFrame, writers: np.ndarray
) -> Figures:
    results = measure(corpus, predictions)
    for task in TASKS:
        if task in results:
            rows, true, predicted = paired(corpus, predictions, task)
            results[task]["writers"] = len(np.unique(writers[rows]))
            results[task]["intervals"] = bootstrap.intervals(true, predicted, writers[rows])
    return results


def compare(corpus: pd.DataFrame, a: pd.DataFrame, b: pd.DataFrame) -> Figures:
    """Each metric of `a` minus that of `b`, on the rows both scored and the same resamples."""
    writers = writer_groups(corpus)
    results: Figures = {}
    for task in TASKS:
        rows = np.intersect1d(paired(corpus, a, task)[0], paired(corpus, b, task)[0])
        if not len(rows):
            continue
        true = values_of(corpus, task)[0][rows]
        sides = [values_of(side, f"pred_{task}")[0][rows] for side in (a, b)]
        first, second = (task_metrics(task, true, side) for side in sides)
        draws_a, draws_b = (bootstrap.resample(true, side, writers[rows]) for side in sides)
        results[task] = {"n": len(rows)}
        for name in SCORE_METRICS if task in SCORE_TASKS else EMOTION_METRICS:
            defined = first[name] is not None and second[name] is not None
            interval = bootstrap.interval(draws_a[name] - draws_b[name]) if draws_a else None
            results[task][name] = {
                "a": first[name],
                "b": second[name],
                "difference": first[name] - second[name] if defined else None,
                "interval": interval,
                "better": _better(name, interval),
            }
    return results


def _better(metric: str, interval: list[float] | None) -> str | None:
    """The side that wins, if the interval of the difference leaves out zero."""
    if interval is None or (interval[0] <= 1e-9 and interval[1] >= -1e-9):
        return None
    return "a" if (interval[0] > 0) != (metric == "rmse") else "b"


def summarise_seeds(runs: Sequence[Figures]) -> Figures:
    """The median of each figure across runs, with each metric's best value under "peak"."""
    median: Figures = {}
    peak: Figures = {}
    for task in TASKS:
        measured = [run[task] for run in runs if task in run]
        for name in measured[0] if measured else ():
            values = [figures.get(name) for figures in measured]
            if name in _METRICS:
                peak.setdefault(task, {})[name] = _across(values, min if name == "rmse" else max)
            if name in (*_METRICS, "coverage"):
                median.setdefault(task, {})[name] = _across(values, np.median)
            elif name in ("n", "unscored", "writers"):
                median.setdefault(task, {})[name] = values[0]
    if averages := [run["average_pearson"] for run in runs if "average_pearson" in run]:
        median["average_pearson"] = _across(averages, np.median)
        peak["average_pearson"] = _across(averages, max)
    return {**median, "peak": peak, "runs": len(runs)}


def _across(values: list[float | None], summary: Callable[[list[float]], float]) -> float | None:
    defined = [value for value in values if value is not None]
    return float(summary(defined)) if defined else None
