"""Metrics with their uncertainty: intervals, the audit, paired comparisons and seeds."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from wassa_tf.corpora.leaks import knows_writers, people, writer_groups
from wassa_tf.metrics import bootstrap
from wassa_tf.metrics.audit import audit
from wassa_tf.metrics.measures import as_measured, auc_of, measure, paired, tasks_of
from wassa_tf.tasks import Metrics, Task

_LOWER_IS_BETTER = ("rmse",)


def assess(
    corpus: pd.DataFrame,
    predictions: pd.DataFrame,
    tasks: Sequence[Task],
    unseen: np.ndarray | None = None,
) -> Metrics:
    """`measure`, with intervals and the audit.

    Args:
        corpus: As for `measure`.
        predictions: As for `measure`.
        tasks: As for `measure`.
        unseen: Marks the rows whose writers the model was not trained on. When only some are,
            the figures are theirs, and those of all the rows are under "all_rows".
    """
    tasks = as_measured(tasks, corpus, predictions)
    corpus = corpus.assign(writer_group=writer_groups(corpus), person=people(corpus))
    rows = headline_rows(corpus, predictions, tasks, unseen)
    results = _with_intervals(corpus[rows], predictions[rows], tasks)
    if unseen is not None and not np.all(unseen):
        results["seen_rows"] = len(corpus) - int(np.sum(unseen))
    if not rows.all():
        results["all_rows"] = _with_intervals(corpus, predictions, tasks)
    return {**results, "audit": audit(corpus[rows], predictions[rows], tasks)}


def headline_rows(
    corpus: pd.DataFrame,
    predictions: pd.DataFrame,
    tasks: Sequence[Task],
    unseen: np.ndarray | None,
) -> np.ndarray:
    """The `unseen` rows if any of them can be measured, or else all the rows."""
    if unseen is not None:
        unseen = np.asarray(unseen, dtype=bool)
        if any(unseen[paired(corpus, predictions, task)[0]].any() for task in tasks):
            return unseen
    return np.ones(len(corpus), dtype=bool)


def _with_intervals(
    corpus: pd.DataFrame, predictions: pd.DataFrame, tasks: Sequence[Task]
) -> Metrics:
    results = measure(corpus, predictions, tasks)
    for task in tasks_of(results):
        rows, true, predicted = paired(corpus, predictions, task)
        writers = corpus["writer_group"].to_numpy()[rows]
        results[task.name]["writers"] = corpus["person"].iloc[rows].nunique()
        results[task.name]["intervals"] = bootstrap.intervals(task, true, predicted, writers)
        if auc := auc_of(task, true, predictions.iloc[rows]):
            draws = bootstrap.draws_of(auc, writers)
            results[task.name]["intervals"]["auc"] = bootstrap.interval(draws)
    return {**results, "by_writer": knows_writers(corpus)}


def compare(
    corpus: pd.DataFrame, a: pd.DataFrame, b: pd.DataFrame, tasks: Sequence[Task]
) -> Metrics:
    """By task, each metric of one side minus the other's, on the rows that both scored.

    Args:
        corpus: As for `measure`.
        a: One side's predictions.
        b: The other's. Both sides get the same resamples, so a small but steady gain shows.
        tasks: As for `measure`.
    """
    writers = writer_groups(corpus)
    results: Metrics = {}
    for task in as_measured(tasks, corpus, a, b):
        rows = np.intersect1d(paired(corpus, a, task)[0], paired(corpus, b, task)[0])
        if not len(rows):
            continue
        true = task.values(corpus, task.true)[0][rows]
        sides = [task.values(side, task.predicted)[0][rows] for side in (a, b)]
        first, second = (task.metrics(true, side) for side in sides)
        draws_a, draws_b = (bootstrap.resample(task, true, side, writers[rows]) for side in sides)
        results[task.name] = {"n": len(rows)}
        for name in task.metric_names:
            defined = first[name] is not None and second[name] is not None
            interval = bootstrap.interval(draws_a[name] - draws_b[name]) if draws_a else None
            results[task.name][name] = {
                "a": first[name],
                "b": second[name],
                "difference": first[name] - second[name] if defined else None,
                "interval": interval,
                "better": _better(name, interval),
            }
    return results


def compare_fairly(
    corpus: pd.DataFrame,
    sides: Sequence[pd.DataFrame],
    unseen: Sequence[np.ndarray],
    tasks: Sequence[Task],
) -> Metrics:
    """`compare` under "comparison", on the rows new to both sides, with counts under "compared".

    If there are no such rows, the figures are those of all the rows, and neither side is better:
    the one that had seen the answers would win.

    Args:
        corpus: As for `measure`.
        sides: The two sides' predictions.
        unseen: For each side, the rows that it was not trained on.
        tasks: As for `measure`.
    """
    (a, b), rows = sides, unseen[0] & unseen[1]
    tasks = as_measured(tasks, corpus, a, b)
    comparison = compare(corpus[rows], a[rows], b[rows], tasks) if rows.any() else {}
    fair = bool(comparison) or bool(rows.all())
    if not fair:
        comparison = compare(corpus, a, b, tasks)
        for task in tasks:
            for name in task.metric_names if task.name in comparison else ():
                comparison[task.name][name]["better"] = None
    seen = {"seen_by_a": int((~unseen[0]).sum()), "seen_by_b": int((~unseen[1]).sum())}
    return {"comparison": comparison, "compared": {"of": len(corpus), **seen, "fair": fair}}


def _better(metric: str, interval: list[float] | None) -> str | None:
    """The side that wins, if the interval of the difference leaves out zero."""
    if interval is None or (interval[0] <= 1e-9 and interval[1] >= -1e-9):
        return None
    return "a" if (interval[0] > 0) != (metric in _LOWER_IS_BETTER) else "b"


def summarise_seeds(runs: Sequence[Metrics]) -> Metrics:
    """The median of each figure across `runs`, with each metric's best value under "peak"."""
    tasks = {task.name: task for run in runs for task in tasks_of(run)}
    median: Metrics = {name: {} for name in tasks}
    peak: Metrics = {name: {} for name in tasks}
    for task in tasks.values():
        measured = [run[task.name] for run in runs if task.name in run]
        for name in measured[0]:
            values = [figures.get(name) for figures in measured]
            if name in task.metric_names:
                peak[task.name][name] = _across(values, min if name in _LOWER_IS_BETTER else max)
            if name in (*task.metric_names, "coverage", "auc"):
                median[task.name][name] = _across(values, np.median)
            elif name in ("n", "unscored", "writers"):
                median[task.name][name] = values[0]
    if averages := [run["average_pearson"] for run in runs if "average_pearson" in run]:
        median["average_pearson"] = _across(averages, np.median)
        peak["average_pearson"] = _across(averages, max)
    median["tasks"] = peak["tasks"] = [task.to_json() for task in tasks.values()]
    return {**median, "peak": peak, "runs": len(runs)}


def _across(values: list[float | None], summary: Callable[[list[float]], float]) -> float | None:
    defined = [value for value in values if value is not None]
    return float(summary(defined)) if defined else None
