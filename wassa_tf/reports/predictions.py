"""The report on essays that were scored, and have no labels."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from markupsafe import Markup

from wassa_tf.corpora.companions import ID_NAMES
from wassa_tf.corpora.writers import find_writer_column
from wassa_tf.reports import plots
from wassa_tf.reports.highlights import CHARACTERS_SHOWN, ESSAYS_SHOWN, Quote, highlighted_essay
from wassa_tf.reports.pages import write_page
from wassa_tf.schema import NOTES
from wassa_tf.tables.cells import text_of
from wassa_tf.tables.columns import cells_of, essays_of, find_column
from wassa_tf.tasks import OneOf, Score, SeveralOf, Task

# Each reason has its own room in the list, so that a common one cannot crowd out a rare one.
_LISTED_FOR_A_REASON, _BLANKS_LISTED = 50, 5
_CHARACTERS_LISTED = 100


@dataclass(frozen=True)
class _UnscoredRow:
    row: int  # counted from 1
    id: str
    reason: str
    text: str


class _Scores:
    """The distribution of one score, and the essays at its two ends."""

    def __init__(self, task: Score) -> None:
        self.task = task
        self.counts: Counter[float] = Counter()
        self.highest: list[Quote] = []
        self.lowest: list[Quote] = []
        self._widths, self._intervals = 0.0, 0

    def add(self, chunk: pd.DataFrame) -> None:
        scores, scored = self.task.values(chunk, self.task.predicted)
        low, high = self.task.scale or (0, 1)
        # At most 10,000 distinct values, however wide the scale.
        decimals = 3 - math.floor(math.log10(high - low))
        self.counts.update(scores[scored].round(decimals).tolist())
        widths = np.diff(_interval_ends(chunk, self.task))
        self._widths += np.nansum(widths)
        self._intervals += np.isfinite(widths).sum()

    @property
    def mean(self) -> float:
        return float(np.average(list(self.counts), weights=list(self.counts.values())))

    @property
    def deviation(self) -> float | None:
        """The sample's standard deviation, which one essay does not have."""
        if self.counts.total() < 2:
            return None
        return math.sqrt(np.cov(list(self.counts), fweights=list(self.counts.values())))

    @property
    def width(self) -> float | None:
        """The mean width of an essay's 90% interval."""
        return self._widths / self._intervals if self._intervals else None

    @property
    def ends(self) -> dict[str, list[Quote]]:
        """The quotes under each heading. No essay and no score is both highest and lowest."""
        if len(self.counts) == 1:
            return {"All have one score": self.highest}
        half = self.counts.total() // 2
        highest, lowest = self.highest[:half], self.lowest[:half]
        tie = {highest[-1].predicted} & {lowest[-1].predicted}
        return {
            "Highest": [quote for quote in highest if quote.predicted not in tie] or highest,
            "Lowest": [quote for quote in lowest if quote.predicted not in tie] or lowest,
        }

    def chart(self, position: int) -> Markup:
        return plots.to_svg(plots.histogram(self.counts, self.task, position))


class _Classes:
    """How many essays got each class."""

    def __init__(self, task: OneOf | SeveralOf) -> None:
        self.task = task
        self.counts: Counter[str] = Counter()
        self.essays = 0

    def add(self, chunk: pd.DataFrame) -> None:
        labels, scored = self.task.values(chunk, self.task.predicted)
        for label, count in Counter(labels[scored].tolist()).items():
            self.counts.update(dict.fromkeys(self.task.names_in(label), count))
            self.essays += count

    def chart(self, position: int) -> Markup:
        return plots.to_svg(plots.class_mix(self.counts, position, self.essays))


class PredictionSummary:
    """What the report needs of one column of essays, in memory that does not grow with the file.

    Args:
        text_column: The column that is scored.
        tasks: What the model predicts.
        wording: The question that the column answers, if the file gives it.
    """

    def __init__(self, text_column: str, tasks: Sequence[Task], wording: str = "") -> None:
        self.text_column, self.wording = text_column, wording
        self.parts = [
            _Scores(task) if isinstance(task, Score) else _Classes(task)
            for task in tasks
            if isinstance(task, Score | OneOf | SeveralOf)
        ]
        self.rows = self.scored = 0
        self.model = ""
        self.explained = False
        self.id_column: str | None = None
        self._unscored: dict[str, list[_UnscoredRow]] = {}  # by reason, and blank rows under ""
        self._codes: Counter[str] = Counter()

    def add(self, chunk: pd.DataFrame) -> None:
        """Take in the next rows, `chunk`: the input's columns, and unprefixed pred_* ones."""
        if not self.rows and len(chunk):
            self.id_column = _find_id_column(chunk)
            self.model = _cell(chunk, "pred_model", 0)
            self.explained = "pred_explanation" in chunk
        scored = np.zeros(len(chunk), dtype=bool)
        for part in self.parts:
            part.add(chunk)
            scored |= part.task.values(chunk, part.task.predicted)[1]
            if isinstance(part, _Scores):
                self._keep_ends(chunk, part)
        if "pred_note_codes" in chunk:
            for codes, count in chunk["pred_note_codes"].value_counts().items():
                self._codes.update(dict.fromkeys(filter(None, str(codes).split(";")), count))
        self._keep_unscored(chunk, np.flatnonzero(~scored))
        self.scored += int(scored.sum())
        self.rows += len(chunk)

    @property
    def notes(self) -> list[tuple[str, int]]:
        """Each kind of note in words, and how many essays have it, commonest first."""
        return [(NOTES.get(code, code), count) for code, count in self._codes.most_common()]

    @property
    def unscored(self) -> list[_UnscoredRow]:
        """The first rows for each reason. Rare reasons come first, and blank rows last."""
        reasons = sorted(self._unscored, key=lambda name: (not name, len(self._unscored[name])))
        return [row for reason in reasons for row in self._unscored[reason]]

    def _keep_unscored(self, chunk: pd.DataFrame, positions: np.ndarray) -> None:
        rows = chunk.iloc[positions]
        texts = essays_of(rows, self.text_column)
        notes = essays_of(rows, "pred_note") if "pred_note" in rows else [""] * len(rows)
        for at, text, note in zip(positions, texts, notes, strict=True):
            reason = note.removeprefix("not scored: ")
            kept = self._unscored.setdefault(reason if text.strip() else "", [])
            if len(kept) < (_LISTED_FOR_A_REASON if text.strip() else _BLANKS_LISTED):
                start = text[:_CHARACTERS_LISTED] + "…" * (len(text) > _CHARACTERS_LISTED)
                row_id = _cell(chunk, self.id_column, at)
                kept.append(_UnscoredRow(self.rows + at + 1, row_id, reason, start))

    def _keep_ends(self, chunk: pd.DataFrame, part: _Scores) -> None:
        scores, scored = part.task.values(chunk, part.task.predicted)
        intervals, rows = _interval_ends(chunk, part.task), np.flatnonzero(scored)
        for kept, sign in ((part.highest, -1), (part.lowest, 1)):
            for at in rows[np.argsort(sign * scores[rows], kind="stable")[:ESSAYS_SHOWN]]:
                if len(kept) >= ESSAYS_SHOWN and (
                    sign * scores[at] >= sign * kept[ESSAYS_SHOWN - 1].predicted
                ):
                    break  # nor would the rest displace a quote from an earlier chunk
                # The text as it was scored, which is what an explanation's offsets count in.
                (text,), task = essays_of(chunk.iloc[[at]], self.text_column), part.task
                moves = _cell(chunk, "pred_explanation", at)
                low, high = intervals[at]
                quote = Quote(
                    row=self.rows + at + 1,
                    id=_cell(chunk, self.id_column, at),
                    predicted=scores[at],
                    essay=highlighted_essay(text, moves, task.name, CHARACTERS_SHOWN, task.scale),
                    interval=(low, high) if np.isfinite(high - low) else None,
                    note=_cell(chunk, "pred_note", at),
                )
                kept.append(quote)
            kept.sort(key=lambda quote: sign * quote.predicted)
            del kept[ESSAYS_SHOWN:]


def _interval_ends(chunk: pd.DataFrame, task: Score) -> np.ndarray:
    """[essays, 2], with NaN where there is no interval."""
    return np.column_stack([task.values(chunk, f"pred_{end}")[0] for end in task.outputs[1:]])


def _find_id_column(chunk: pd.DataFrame) -> str | None:
    """The column that tells a reader which row this is, or failing that, whose it is."""
    found = (find_column(chunk.columns, name) for name in (*ID_NAMES, "response_id", "file"))
    return next(filter(None, found), None) or find_writer_column(chunk, None, "")


def _cell(chunk: pd.DataFrame, column: str | None, at: int) -> str:
    if column is None or column not in map(str, chunk.columns):
        return ""
    return text_of(cells_of(chunk, column).iloc[at])


def write_predictions_report(
    out: str | Path,
    summaries: Sequence[PredictionSummary],
    title: str,
    accuracy: Sequence[str] = (),
) -> None:
    """Write one page for a scored file.

    Args:
        out: Where to write it.
        summaries: One for each column of essays.
        title: The page's heading.
        accuracy: For each task, a line with the model's validation figure.
    """
    values = {"title": title, "summaries": summaries, "accuracy": accuracy}
    write_page(out, "predictions.html", values)
