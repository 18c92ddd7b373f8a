"""The figures for one set of predictions. An undefined figure is None, so all of it is JSON."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats
from sklearn import metrics

from wassa_tf.errors import InputError
from wassa_tf.schema import SCORE_TASKS, TASKS

Figures = dict[str, Any]

SCORE_METRICS = ("pearson", "spearman", "ccc", "rmse")
EMOTION_METRICS = (
    "macro_f1",
    "accuracy",
    "macro_precision",
    "macro_recall",
    "micro_f1",
    "micro_precision",
    "micro_recall",
)


def finite(value: Any) -> float | None:
    return float(value) if value is not None and np.isfinite(value) else None


def concordance(true: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Lin's CCC, which neither SciPy nor scikit-learn has, for each row of `weights`."""
    shares = weights / weights.sum(axis=-1, keepdims=True)
    true, predicted = true - true[0], predicted - true[0]  # keeps a constant exactly constant
    chance = shares @ (true**2 + predicted**2) - 2 * (shares @ true) * (shares @ predicted)
    return 1 - shares @ (true - predicted) ** 2 / np.where(chance > 1e-12, chance, np.nan)


def score_metrics(true: ArrayLike, predicted: ArrayLike) -> Figures:
    """Pearson, Spearman, CCC and RMSE, over the rows that have both numbers."""
    x, y = np.asarray(true, dtype=float), np.asarray(predicted, dtype=float)
    both = np.isfinite(x) & np.isfinite(y)
    x, y = x[both], y[both]
    figures: Figures = dict.fromkeys(SCORE_METRICS)
    if len(x) > 0:
        figures["rmse"] = finite(metrics.root_mean_squared_error(x, y))
    if len(x) > 1:
        figures["ccc"] = finite(concordance(x, y, np.ones(len(x))))
        with warnings.catch_warnings(action="ignore", category=stats.DegenerateDataWarning):
            figures["pearson"] = finite(stats.pearsonr(x, y).statistic)
            figures["spearman"] = finite(stats.spearmanr(x, y).statistic)
    return {**figures, "n": len(x)}


def emotion_metrics(true: ArrayLike, predicted: ArrayLike) -> Figures:
    """Precision, recall and F1 over the labels on either side, for rows that have both."""
    x, y = np.asarray(true, dtype=str), np.asarray(predicted, dtype=str)
    both = (x != "") & (y != "")
    x, y = x[both], y[both]
    figures: Figures = dict.fromkeys(EMOTION_METRICS)
    if len(x) > 0:
        figures["accuracy"] = float(metrics.accuracy_score(x, y))
        for average in ("macro", "micro"):
            found = metrics.precision_recall_fscore_support(x, y, average=average, zero_division=0)
            for name, value in zip(("precision", "recall", "f1"), found, strict=False):
                figures[f"{average}_{name}"] = float(value)
    return {**figures, "n": len(x)}


def task_metrics(task: str, true: ArrayLike, predicted: ArrayLike) -> Figures:
    return (score_metrics if task in SCORE_TASKS else emotion_metrics)(true, predicted)


def values_of(frame: pd.DataFrame, column: str) -> tuple[np.ndarray, np.ndarray]:
    """A column of labels or predictions, and the mask of the rows that have one."""
    cells = frame[column] if column in frame else pd.Series(np.nan, index=frame.index)
    if column.endswith("emotion"):
        labels = cells.astype(object).fillna("").to_numpy(dtype=str)
        return labels, labels != ""
    scores = cells.to_numpy(dtype=float, na_value=np.nan)
    return scores, np.isfinite(scores)


def require_same_length(
    corpus: pd.DataFrame, predictions: pd.DataFrame, name: str = "The table of predictions"
) -> None:
    if len(corpus) != len(predictions):
        raise InputError(
            f"{name} has {len(predictions):,} rows, but there are {len(corpus):,} essays to "
            "evaluate. Give one prediction for each essay, in the same order."
        )


def paired(
    corpus: pd.DataFrame, predictions: pd.DataFrame, task: str
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The positions of the rows with both a label and a prediction, and those two values."""
    require_same_length(corpus, predictions)
    true, labelled = values_of(corpus, task)
    predicted, scored = values_of(predictions, f"pred_{task}")
    rows = np.flatnonzero(labelled & scored)
    return rows, true[rows], predicted[rows]


def measure(corpus: pd.DataFrame, predictions: pd.DataFrame) -> Figures:
    """The figures of each task that has labels and predictions. Rows are paired by position."""
    results: Figures = {}
    for task in TASKS:
        labelled = int(values_of(corpus, task)[1].sum())
        if not labelled or f"pred_{task}" not in predictions:
            continue
        rows, true, predicted = paired(corpus, predictions, task)
        figures = task_metrics(task, true, predicted)
        figures["unscored"] = labelled - len(rows)
        if {f"pred_{task}_low", f"pred_{task}_high"} <= set(predictions):
            figures["coverage"] = _coverage(true, predictions.iloc[rows], task)
        results[task] = figures
    if all(task in results for task in SCORE_TASKS):
        both = [results[task]["pearson"] for task in SCORE_TASKS]
        results["average_pearson"] = None if None in both else float(np.mean(both))
    return results


def _coverage(true: np.ndarray, predictions: pd.DataFrame, task: str) -> float | None:
    low, has_low = values_of(predictions, f"pred_{task}_low")
    high, has_high = values_of(predictions, f"pred_{task}_high")
    inside = ((low <= true) & (true <= high))[has_low & has_high]
    return float(inside.mean()) if len(inside) else None
