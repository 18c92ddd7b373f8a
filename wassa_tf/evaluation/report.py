"""The two HTML reports. Each is one file that loads nothing and runs no script."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd
from markupsafe import Markup

from wassa_tf.evaluation import layout, plots
from wassa_tf.evaluation.assessment import headline_rows
from wassa_tf.evaluation.highlights import highlighted_essay
from wassa_tf.evaluation.metrics import Figures, paired, values_of
from wassa_tf.files import atomic_file
from wassa_tf.schema import SCORE_TASKS, TASKS

ESSAYS_SHOWN = 5
_CHARACTERS_SHOWN = 2000
_NOTES_KEPT = 20


@dataclass(frozen=True)
class _Example:
    row: int  # counted from 1
    predicted: float
    essay: Markup
    true: float | None = None


def templates() -> jinja2.Environment:
    """The reports' frame, style and parts. Whatever is put into them is escaped."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("wassa_tf.evaluation"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": layout.number, "span": layout.span, "count": "{:,}".format}
    return environment


def _write(out: str | Path, template: str, **values: Any) -> None:
    page = templates().get_template(template).render(**values)
    with atomic_file(Path(out)) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")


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
    headline = headline_rows(corpus, predictions, unseen)
    charts, worst = {}, {}
    for task in TASKS:
        columns = paired(corpus, predictions, task)
        rows, true, predicted = (column[headline[columns[0]]] for column in columns)
        if not len(rows):
            continue
        if task not in SCORE_TASKS:
            charts[task] = plots.to_svg(plots.confusion(true, predicted))
            continue
        charts[task] = plots.to_svg(plots.scatter(true, predicted, task))
        worst[task] = [
            _Example(
                rows[at] + 1,
                predicted[at],
                highlighted_essay(corpus["essay"].iloc[rows[at]], "", task, _CHARACTERS_SHOWN),
                true[at],
            )
            for at in np.argsort(-np.abs(true - predicted), kind="stable")[:ESSAYS_SHOWN]
        ]
    _write(
        out,
        "evaluation.html",
        title=title,
        rows=len(corpus),
        results=results,
        tasks=[task for task in TASKS if task in results],
        tables=layout.result_tables(results),
        audit=layout.audit_tables(results),
        charts=charts,
        worst=worst,
        curves={name: plots.to_svg(plots.curves(loss)) for name, loss in (history or {}).items()},
    )


class PredictionSummary:
    """What the report on unlabelled essays needs, in memory that does not grow with the file."""

    def __init__(self, text_column: str = "essay") -> None:
        self.text_column = text_column
        self.rows = 0
        self.scored = 0
        self.scores: dict[str, Counter[float]] = {task: Counter() for task in SCORE_TASKS}
        self.emotions: Counter[str] = Counter()
        self.notes: Counter[str] = Counter()
        self._explained = False
        self._extremes: dict[str, dict[str, list[_Example]]] = {}

    def add(self, chunk: pd.DataFrame) -> None:
        """Take in the next rows: the input's columns and the pred_* ones."""
        any_task = np.zeros(len(chunk), dtype=bool)
        for task in TASKS:
            values, scored = values_of(chunk, f"pred_{task}")
            any_task |= scored
            if task not in SCORE_TASKS:
                self.emotions.update(values[scored].tolist())
            elif scored.any():
                self.scores[task].update(values[scored].round(3).tolist())
                self._keep_extremes(chunk, task, values, np.flatnonzero(scored))
        for note in chunk["pred_note"].dropna() if "pred_note" in chunk else ():
            if note:
                room = note in self.notes or len(self.notes) < _NOTES_KEPT
                self.notes[note if room else "other notes"] += 1
        self._explained |= "pred_explanation" in chunk
        self.scored += int(any_task.sum())
        self.rows += len(chunk)

    def _keep_extremes(
        self, chunk: pd.DataFrame, task: str, scores: np.ndarray, scored: np.ndarray
    ) -> None:
        for end, sign in (("Highest", -1), ("Lowest", 1)):
            kept = self._extremes.setdefault(task, {}).setdefault(end, [])
            for at in scored[np.argsort(sign * scores[scored], kind="stable")[:ESSAYS_SHOWN]]:
                row = chunk.iloc[at]
                essay = highlighted_essay(
                    str(row[self.text_column]), row.get("pred_explanation"), task, _CHARACTERS_SHOWN
                )
                kept.append(_Example(self.rows + at + 1, scores[at], essay))
            kept.sort(key=lambda example: sign * example.predicted)
            del kept[ESSAYS_SHOWN:]

    def write_report(self, out: str | Path, title: str) -> None:
        scores = {task: counts for task, counts in self.scores.items() if counts}
        charts = {task: plots.histogram(counts, task) for task, counts in scores.items()}
        if self.emotions:
            charts["emotion"] = plots.emotion_mix(self.emotions)
        _write(
            out,
            "predictions.html",
            title=title,
            summary=self,
            spreads={task: _mean_and_deviation(counts) for task, counts in scores.items()},
            charts={task: plots.to_svg(figure) for task, figure in charts.items()},
            extremes=self._extremes,
            explained=self._explained,
        )


def _mean_and_deviation(counts: Counter[float]) -> tuple[float, float]:
    scores, weights = np.array(list(counts)), list(counts.values())
    mean = np.average(scores, weights=weights)
    return float(mean), float(np.sqrt(np.average((scores - mean) ** 2, weights=weights)))
