"""How well predictions hold for each demographic group of writers."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from wassa_tf.corpora.codings import CODES
from wassa_tf.metrics import bootstrap
from wassa_tf.metrics.measures import paired
from wassa_tf.schema import AGE_BANDS
from wassa_tf.tasks import Figures, Score, Task

SMALL_GROUP = 10  # writers
INCOME_BANDS = (25_000, 50_000, 100_000)

_BANDS = {"age": AGE_BANDS, "income": INCOME_BANDS}


def audit(corpus: pd.DataFrame, predictions: pd.DataFrame, tasks: Sequence[Task]) -> Figures:
    """Task -> detail -> the figures of each group. Details that nobody gave are left out.

    Args:
        corpus: The essays, with each row's `writer_group` to resample and `person` to count.
        predictions: Their pred_* columns.
        tasks: What to measure.
    """
    found: Figures = {}
    for task in tasks:
        rows, true, predicted = paired(corpus, predictions, task)
        scored = corpus.iloc[rows]
        for detail in (*CODES, *_BANDS):
            if detail in scored and (groups := _groups(detail, scored[detail].to_numpy(float))):
                found.setdefault(task.name, {})[detail] = [
                    {"group": name, **_figures(task, true[it], predicted[it], scored[it])}
                    for name, it in groups.items()
                ]
    return found


def audited_metrics(task: Task) -> tuple[str, ...]:
    """The metrics of `task` that are given for each group."""
    return ("rmse", "ccc") if isinstance(task, Score) else ("accuracy", "macro_f1")


def _groups(detail: str, values: np.ndarray) -> dict[str, np.ndarray]:
    """The name and the row mask of each group that has rows."""
    known = np.isfinite(values)
    if not known.any():
        return {}
    if detail in _BANDS:
        edges = _BANDS[detail]
        names = [f"up to {edges[0]:,}"]
        names += [f"{low + 1:,} to {high:,}" for low, high in pairwise(edges)]
        names += [f"over {edges[-1]:,}"]
        bands = np.digitize(values, edges, right=True)
        groups = {name: known & (bands == band) for band, name in enumerate(names)}
    else:
        groups = {
            CODES[detail].get(code, f"code {code:g}").split("|")[0]: values == code
            for code in np.unique(values[known])
        }
    groups["unknown"] = ~known
    return {name: rows for name, rows in groups.items() if rows.any()}


def _figures(task: Task, true: np.ndarray, predicted: np.ndarray, rows: pd.DataFrame) -> Figures:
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
