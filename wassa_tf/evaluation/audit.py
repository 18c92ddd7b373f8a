"""How well predictions hold for each demographic group of writers."""

from itertools import pairwise

import numpy as np
import pandas as pd

from wassa_tf.evaluation import bootstrap
from wassa_tf.evaluation.metrics import Figures, paired, task_metrics
from wassa_tf.schema import AGE_BANDS, SCORE_TASKS, TASKS

SMALL_GROUP = 10  # writers
INCOME_BANDS = (25_000, 50_000, 100_000)

_BANDS = {"age": AGE_BANDS, "income": INCOME_BANDS}
_CODES = {
    "gender": {1: "male", 2: "female", 5: "other"},
    "race": {
        1: "White",
        2: "Hispanic",
        3: "Black",
        4: "Native American",
        5: "Asian or Pacific Islander",
        6: "other",
    },
    "education": {
        1: "less than high school",
        2: "high school",
        3: "technical school",
        4: "some college",
        5: "associate",
        6: "bachelor",
        7: "postgraduate",
    },
}


def audit(corpus: pd.DataFrame, predictions: pd.DataFrame, writers: np.ndarray) -> Figures:
    """Task -> detail -> the figures of each group. Details that nobody gave are left out."""
    found: Figures = {}
    for task in TASKS:
        rows, true, predicted = paired(corpus, predictions, task)
        for detail in (*_CODES, *_BANDS):
            if detail not in corpus:
                continue
            groups = _groups(detail, corpus[detail].to_numpy(dtype=float)[rows])
            if groups:
                found.setdefault(task, {})[detail] = [
                    {"group": name, **_figures(task, true[it], predicted[it], writers[rows][it])}
                    for name, it in groups.items()
                ]
    return found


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
            _CODES[detail].get(code, f"code {code:g}"): values == code
            for code in np.unique(values[known])
        }
    groups["unknown"] = ~known
    return {name: rows for name, rows in groups.items() if rows.any()}


def _figures(task: str, true: np.ndarray, predicted: np.ndarray, writers: np.ndarray) -> Figures:
    names = ("rmse", "ccc") if task in SCORE_TASKS else ("accuracy", "macro_f1")
    measured = task_metrics(task, true, predicted)
    figures = {name: measured[name] for name in names}
    if task in SCORE_TASKS:
        figures["bias"] = float(np.mean(predicted - true))
    intervals = bootstrap.intervals(true, predicted, writers)
    count = len(np.unique(writers))
    return {
        **figures,
        "intervals": {name: intervals.get(name) for name in names},
        "n": len(true),
        "writers": count,
        "too_small": count < SMALL_GROUP,
    }
