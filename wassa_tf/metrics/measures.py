"""The figures for one set of predictions. An undefined figure is None, so all of it is JSON."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd

from wassa_tf.errors import InputError
from wassa_tf.tasks import Metrics, OneOf, Score, SeveralOf, Task, task_from_json
from wassa_tf.tasks.classes import split_label
from wassa_tf.tasks.metrics import finite, weighted_auc


def measure(corpus: pd.DataFrame, predictions: pd.DataFrame, tasks: Sequence[Task]) -> Metrics:
    """The figures of each task that has labels and predictions, under the task's name.

    Args:
        corpus: The essays, with each task's labels in `Task.true`.
        predictions: Their pred_* columns. Rows are paired by position.
        tasks: What to measure. Those that could be measured are listed under "tasks".
    """
    tasks = as_measured(tasks, corpus, predictions)
    results: Metrics = {}
    for task in tasks:
        rows, true, predicted = paired(corpus, predictions, task)
        figures = task.metrics(true, predicted)
        figures["unscored"] = int(task.values(corpus, task.true)[1].sum()) - len(rows)
        if isinstance(task, Score) and all(f"pred_{name}" in predictions for name in task.outputs):
            figures["coverage"] = _coverage(true, predictions.iloc[rows], task)
        if isinstance(task, OneOf | SeveralOf):
            given, actual = (_classes_in(labels, task) for labels in (predicted, true))
            figures["never_predicted"] = sorted(actual - given)
        if auc := auc_of(task, true, predictions.iloc[rows]):
            figures["auc"] = finite(auc(np.ones((1, len(rows))))[0])
        results[task.name] = figures
    correlations = [results[task.name]["pearson"] for task in tasks if isinstance(task, Score)]
    if len(correlations) > 1:
        results["average_pearson"] = None if None in correlations else float(np.mean(correlations))
    return {**results, "tasks": [task.to_json() for task in tasks]}


def auc_of(
    task: Task, true: np.ndarray, predictions: pd.DataFrame
) -> Callable[[np.ndarray], np.ndarray] | None:
    """AUC as a function of a bootstrap's weights, or None without a probability in every row.

    Args:
        task: What to measure. A score has no AUC.
        true: Its labels.
        predictions: The pred_* columns of the same rows.
    """
    if not isinstance(task, OneOf | SeveralOf) or not len(true):
        return None
    classes = [name for name in task.classes if f"{task.predicted}_{name}" in predictions]
    columns = [f"{task.predicted}_{name}" for name in classes]
    probabilities = predictions[columns].to_numpy(dtype=float, na_value=np.nan)
    if not classes or np.isnan(probabilities).any():
        return None
    is_true = np.array([[name in names for name in classes] for names in map(task.names_in, true)])
    return partial(weighted_auc, is_true, probabilities)


def tasks_of(results: Metrics) -> list[Task]:
    """The tasks that `results` hold figures for."""
    return [task_from_json(saved) for saved in results["tasks"] if saved["name"] in results]


def as_measured(
    tasks: Sequence[Task], corpus: pd.DataFrame, *predictions: pd.DataFrame
) -> list[Task]:
    """Those of `tasks` that have labels in `corpus` and a column in each of `predictions`.

    Where either side joins labels, a task of one class becomes a task of several. "Sadness" is
    then partly right for "hope/sadness", and no row has to be left out.
    """
    measured = []
    for task in tasks:
        true, labelled = task.values(corpus, task.true)
        if not labelled.any() or not all(task.predicted in side for side in predictions):
            continue
        if isinstance(task, OneOf):
            predicted = (task.values(side, task.predicted)[0] for side in predictions)
            if _joins_classes(set(true).union(*predicted), task):
                task = SeveralOf(task.name, task.classes, column=task.column)
        measured.append(task)
    return measured


def _classes_in(labels: np.ndarray, task: OneOf | SeveralOf) -> set[str]:
    return {name for label in set(labels.tolist()) for name in task.names_in(label)}


def _joins_classes(labels: set[str], task: OneOf) -> bool:
    """A slash can also be part of one class's name, as in "friends/family"."""
    known = labels.union(task.classes)
    parts = (split_label(label) for label in labels.difference(task.classes))
    return any(len(names) > 1 and not known.isdisjoint(names) for names in parts)


def require_same_length(
    corpus: pd.DataFrame, predictions: pd.DataFrame, name: str = "The table of predictions"
) -> None:
    """Refuse `predictions`, which a message calls `name`, unless they match `corpus` in rows."""
    if len(corpus) != len(predictions):
        raise InputError(
            f"{name} has {len(predictions):,} rows, but there are {len(corpus):,} essays to "
            "evaluate. Give one prediction for each essay, in the same order."
        )


def paired(
    corpus: pd.DataFrame, predictions: pd.DataFrame, task: Task
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The positions of the rows with both a label and a prediction, and those two values."""
    require_same_length(corpus, predictions)
    true, labelled = task.values(corpus, task.true)
    predicted, scored = task.values(predictions, task.predicted)
    rows = np.flatnonzero(labelled & scored)
    return rows, true[rows], predicted[rows]


def _coverage(true: np.ndarray, predictions: pd.DataFrame, task: Score) -> float | None:
    low, has_low = task.values(predictions, f"{task.predicted}_low")
    high, has_high = task.values(predictions, f"{task.predicted}_high")
    inside = ((low <= true) & (true <= high))[has_low & has_high]
    return float(inside.mean()) if len(inside) else None
