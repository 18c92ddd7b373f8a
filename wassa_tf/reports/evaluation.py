"""The report on predictions that were measured against labels."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from wassa_tf.metrics.assessment import headline_rows
from wassa_tf.metrics.measures import paired, tasks_of
from wassa_tf.reports import layout, plots
from wassa_tf.reports.highlights import CHARACTERS_SHOWN, ESSAYS_SHOWN, Quote, highlighted_essay
from wassa_tf.reports.pages import write_page
from wassa_tf.tables.cells import text_of
from wassa_tf.tasks import Metrics, Score, SeveralOf


def write_evaluation_report(
    out: str | Path,
    corpus: pd.DataFrame,
    predictions: pd.DataFrame,
    results: Metrics,
    title: str,
    history: Mapping[str, Mapping[str, Sequence[float]]] | None = None,
    unseen: np.ndarray | None = None,
) -> None:
    """Write one page for an evaluation.

    Args:
        out: Where to write it.
        corpus: The essays and their labels.
        predictions: Their pred_* columns.
        results: What `assess` or `evaluate` made of those two.
        title: The page's heading.
        history: By task, the model's losses in each epoch.
        unseen: As given to `assess`, so that the charts show the same rows as the figures.
    """
    tasks = tasks_of(results)
    headline = headline_rows(corpus, predictions, tasks, unseen)
    charts, worst = {}, {}
    for position, task in enumerate(tasks):
        columns = paired(corpus, predictions, task)
        rows, true, predicted = (column[headline[columns[0]]] for column in columns)
        if not len(rows):
            continue
        if isinstance(task, Score):
            figure = plots.scatter(true, predicted, task, position)
            worst[task.name] = [
                _quote(corpus, predictions, task, rows[at])
                for at in np.argsort(-np.abs(true - predicted), kind="stable")[:ESSAYS_SHOWN]
                if corpus["essay"].iloc[rows[at]]
            ]
        elif isinstance(task, SeveralOf):
            figure = plots.hits_and_misses(true, predicted, task, position)
        else:
            figure = plots.confusion(true, predicted, task, position)
        charts[task.name] = plots.to_svg(figure)
    values = {
        "title": title,
        "rows": len(corpus),
        "results": results,
        "tasks": tasks,
        "metric_names": layout.METRIC_NAMES,
        "provenance": layout.provenance(results),
        "brackets": layout.interval_note(results),
        "verdicts": layout.verdicts(results),
        "tables": layout.result_tables(results),
        "audit": layout.audit_tables(results),
        "charts": charts,
        "worst": {name: quotes for name, quotes in worst.items() if quotes},
        "curves": {name: plots.to_svg(plots.curves(run)) for name, run in (history or {}).items()},
    }
    write_page(out, "evaluation.html", values)


def _quote(corpus: pd.DataFrame, predictions: pd.DataFrame, task: Score, at: int) -> Quote:
    row, scores = corpus.iloc[at], predictions.iloc[at]
    return Quote(
        row=at + 1,
        id=row["id"] or row["writer"],
        predicted=scores[task.predicted],
        essay=highlighted_essay(row["essay"], None, task.name, CHARACTERS_SHOWN),
        true=row[task.true],
        note=text_of(scores.get("pred_note")),
    )
