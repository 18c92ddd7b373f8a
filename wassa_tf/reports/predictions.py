"""The report on essays that were scored, and have no labels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from markupsafe import Markup

from wassa_tf.reports import plots
from wassa_tf.reports.highlights import highlighted_essay
from wassa_tf.reports.pages import write_page
from wassa_tf.tasks import Score, Task

ESSAYS_SHOWN = 5
CHARACTERS_SHOWN = 2000
_NOTES_KEPT = 20


@dataclass(frozen=True)
class Example:
    row: int  # counted from 1
    predicted: float
    essay: Markup
    true: float | None = None


class PredictionSummary:
    """What the report on unlabelled essays needs, in memory that does not grow with the file."""

    def __init__(self, text_column: str, tasks: Sequence[Task], wording: str = "") -> None:
        self.text_column, self.tasks, self.wording = text_column, list(tasks), wording
        self.rows = 0
        self.scored = 0
        self.counts: dict[str, Counter] = {task.name: Counter() for task in tasks}
        self.notes: Counter[str] = Counter()
        self.explained = False
        self.extremes: dict[str, dict[str, list[Example]]] = {}

    def add(self, chunk: pd.DataFrame) -> None:
        """Take in the next rows: the input's columns and the pred_* ones."""
        any_task = np.zeros(len(chunk), dtype=bool)
        for task in self.tasks:
            values, scored = task.values(chunk, task.predicted)
            any_task |= scored
            if not isinstance(task, Score):
                self.counts[task.name].update(values[scored].tolist())
            elif scored.any():
                self.counts[task.name].update(values[scored].round(3).tolist())
                self._keep_extremes(chunk, task.name, values, np.flatnonzero(scored))
        for note in chunk["pred_note"].dropna() if "pred_note" in chunk else ():
            if note:
                room = note in self.notes or len(self.notes) < _NOTES_KEPT
                self.notes[note if room else "other notes"] += 1
        self.explained |= "pred_explanation" in chunk
        self.scored += int(any_task.sum())
        self.rows += len(chunk)

    def _keep_extremes(
        self, chunk: pd.DataFrame, task: str, scores: np.ndarray, scored: np.ndarray
    ) -> None:
        for end, sign in (("Highest", -1), ("Lowest", 1)):
            kept = self.extremes.setdefault(task, {}).setdefault(end, [])
            for at in scored[np.argsort(sign * scores[scored], kind="stable")[:ESSAYS_SHOWN]]:
                row = chunk.iloc[at]
                essay = highlighted_essay(
                    str(row[self.text_column]), row.get("pred_explanation"), task, CHARACTERS_SHOWN
                )
                kept.append(Example(self.rows + at + 1, scores[at], essay))
            kept.sort(key=lambda example: sign * example.predicted)
            del kept[ESSAYS_SHOWN:]

    def spread(self, task: Score) -> tuple[float, float]:
        return _mean_and_deviation(self.counts[task.name])

    def chart(self, task: Task) -> Markup:
        counts, position = self.counts[task.name], self.tasks.index(task)
        if isinstance(task, Score):
            return plots.to_svg(plots.histogram(counts, task, position))
        return plots.to_svg(plots.class_mix(counts, position))


def write_predictions_report(
    out: str | Path,
    summaries: Sequence[PredictionSummary],
    title: str,
    accuracy: Sequence[str] = (),
) -> None:
    """One page for `summaries`, one to a text column. `accuracy` has a line for each task."""
    values = {"title": title, "summaries": summaries, "accuracy": accuracy}
    write_page(out, "predictions.html", values)


def _mean_and_deviation(counts: Counter[float]) -> tuple[float, float]:
    scores, weights = np.array(list(counts)), list(counts.values())
    mean = np.average(scores, weights=weights)
    return float(mean), float(np.sqrt(np.average((scores - mean) ** 2, weights=weights)))
