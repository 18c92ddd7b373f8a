"""How well predictions hold for each demographic group of writers."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from wassa_tf.corpora.groups import GROUP_COLUMNS
from wassa_tf.metrics import bootstrap
from wassa_tf.metrics.measures import paired
from wassa_tf.tasks import Metrics, Score, Task

SMALL_GROUP = 10  # writers


def audit(corpus: pd.DataFrame, predictions: pd.DataFrame, tasks: Sequence[Task]) -> Metrics:
    """Task -> detail -> the figures of each group. Details that nobody gave are left out.

    Args:
        corpus: The essays, with `GROUP_COLUMNS`, `writer_group` to resample and `person` to count.
        predictions: Their pred_* columns.
        tasks: What to measure.
    """
    found: Metrics = {}
    for task in tasks:
        rows, true, predicted = paired(corpus, predictions, task)
        scored = corpus.iloc[rows]
        for detail, column in GROUP_COLUMNS.items():
            if column in scored and (groups := _groups(scored[column], scored[detail])):
                found.setdefault(task.name, {})[detail] = [
                    {"group": name, **_figures(task, true[mask], predicted[mask], scored[mask])}
                    for name, mask in groups.items()
                ]
    return found


def audited_metrics(task: Task) -> tuple[str, ...]:
    """The metrics of `task` that are given for each group."""
    return ("rmse", "ccc") if isinstance(task, Score) else ("accuracy", "macro_f1")


def _groups(names: pd.Series, numbers: pd.Series) -> dict[str, np.ndarray]:
    """Each group's name and row mask, in the order of their codes or bands."""
    names = names.fillna("")
    order = numbers.groupby(names.to_numpy()).min().sort_values(kind="stable").index
    groups = {name: (names == name).to_numpy() for name in order if name}
    return groups | {"unknown": (names == "").to_numpy()} if groups and "" in order else groups


def _figures(task: Task, true: np.ndarray, predicted: np.ndarray, rows: pd.DataFrame) -> Metrics:
    names, measured = audited_metrics(task), task.metrics(true, predicted)
    figures = {name: measured[name] for name in names}
    if isinstance(task, Score):
        figures["bias"] = float(np.mean(predicted - true))
    intervals = bootstrap.intervals(task, true, predicted, rows["writer_group"].to_numpy())
    count = rows["person"].nunique()
    return {
        **figures,
        "intervals": {name: intervals.get(name) for name in names},
        "n": len(true),
        "writers": count,
        "too_small": count < SMALL_GROUP,
    }
