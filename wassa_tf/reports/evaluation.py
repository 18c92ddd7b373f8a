"""The report on predictions that were measured against labels."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from wassa_tf.evaluation.assessment import headline_rows
from wassa_tf.evaluation.metrics import paired, tasks_of
from wassa_tf.reports import layout, plots
from wassa_tf.reports.highlights import highlighted_essay
from wassa_tf.reports.pages import write_page
from wassa_tf.reports.predictions import CHARACTERS_SHOWN, ESSAYS_SHOWN, Example
from wassa_tf.tasks import Figures, Score


def write_evaluation_report(
    out: str | Path,
    corpus: pd.DataFrame,
    predictions: pd.DataFrame,
    results: Figures,
    title: str,
    history: Mapping[str, Mapping[str, Sequence[float]]] | None = None,
    unseen: np.ndarray | None = None,
) -> None:
    """`results` come from `assess`. With the same `unseen`, the charts show the same rows."""
    tasks = tasks_of(results)
    headline = headline_rows(corpus, predictions, tasks, unseen)
    charts, worst = {}, {}
    for position, task in enumerate(tasks):
        columns = paired(corpus, predictions, task)
        rows, true, predicted = (column[headline[columns[0]]] for column in columns)
        if not len(rows):
            continue
        if not isinstance(task, Score):
            charts[task.name] = plots.to_svg(plots.confusion(true, predicted, task, position))
            continue
        charts[task.name] = plots.to_svg(plots.scatter(true, predicted, task, position))
        worst[task.name] = [
            Example(
                rows[at] + 1,
                predicted[at],
                highlighted_essay(corpus["essay"].iloc[rows[at]], "", task.name, CHARACTERS_SHOWN),
                true[at],
            )
            for at in np.argsort(-np.abs(true - predicted), kind="stable")[:ESSAYS_SHOWN]
        ]
    values = {
        "title": title,
        "rows": len(corpus),
        "results": results,
        "tasks": tasks,
        "metric_names": layout.METRIC_NAMES,
        "brackets": layout.interval_note(results),
        "tables": layout.result_tables(results),
        "audit": layout.audit_tables(results),
        "charts": charts,
        "worst": worst,
        "curves": {name: plots.to_svg(plots.curves(it)) for name, it in (history or {}).items()},
    }
    write_page(out, "evaluation.html", values)
