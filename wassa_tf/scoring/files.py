"""Scoring a whole file, with every check made before the slow part."""

import logging
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from wassa_tf.destinations import Destinations
from wassa_tf.errors import InputError
from wassa_tf.schema import SCORE_TASKS, TASKS
from wassa_tf.scoring.engine import Engine, check_details
from wassa_tf.scoring.rows import RowScorer
from wassa_tf.scoring.stream import score_table
from wassa_tf.tables.columns import essays_of, find_text_column
from wassa_tf.tables.reading import Table
from wassa_tf.tables.writing import default_output, is_standard_output

logger = logging.getLogger(__name__)

_ROWS_SHOWN = 10


class Tally:
    """What a run has to say for itself: its first rows, and how many rows got each kind of note."""

    def __init__(self, text_column: str, out: str | Path) -> None:
        self.text_column, self.out = text_column, out
        self.rows = 0
        self.notes: Counter[str] = Counter()
        self.first_rows = pd.DataFrame()

    def add(self, chunk: pd.DataFrame) -> None:
        if not self.rows:
            top = chunk.head(_ROWS_SHOWN)
            names = [name for name in (*TASKS, "note") if f"pred_{name}" in top]
            shown = {name: top[f"pred_{name}"].tolist() for name in names}
            self.first_rows = pd.DataFrame({"essay": essays_of(top, self.text_column), **shown})
        self.rows += len(chunk)
        for note, count in chunk["pred_note"].value_counts().items():
            # Lists of columns differ from row to row, and would make a line each.
            kinds = (part for part in note.split("; ") if not part.startswith(("missing", "value")))
            self.notes.update(dict.fromkeys(filter(None, kinds), count))

    def describe(self) -> str:
        where = "standard output" if is_standard_output(self.out) else self.out
        lines = [f"  {n:,} ({n / self.rows:.0%}): {note}" for note, n in self.notes.most_common()]
        return "\n".join([f"Wrote {self.rows:,} row{'s' * (self.rows != 1)} to {where}", *lines])


def score_file(
    table: Table,
    start_engine: Callable[[], Engine],
    out: str | Path | None = None,
    *,
    text_column: str | None = None,
    explain: bool = False,
    report: Path | None = None,
    submission: Path | None = None,
    force: bool = False,
) -> Tally:
    column = find_text_column(table.sample(), text_column, table.name)
    destinations = Destinations([table], force)
    to_table = destinations.table(
        out or default_output(table), table, same_essays=() if out else [column]
    )
    to_report = destinations.report(report) if report else None
    to_submission = destinations.submission(submission) if submission else None
    engine = start_engine()
    check_details(table, engine)

    tally = Tally(column, to_table.path)
    watchers: dict[str, Any] = {"tally": tally}
    if report is not None:
        from wassa_tf.evaluation.report import PredictionSummary

        watchers["report"] = PredictionSummary(column)
    if submission is not None:
        from wassa_tf.evaluation.submission import SubmissionWriter

        if len(set(SCORE_TASKS) & set(engine.tasks)) == 1:
            raise InputError("A submission needs both empathy and distress. This model gives one.")
        watchers["submission"] = SubmissionWriter()

    def watch(chunk: pd.DataFrame) -> None:
        for watcher in watchers.values():
            watcher.add(chunk)

    score_table(
        table,
        RowScorer(engine, column, explain),
        to_table,
        lambda: repr((engine.fingerprint, column, explain)),
        watch,
    )
    if to_report is not None:
        with to_report.writing() as draft:
            watchers["report"].write_report(draft, table.name)
        logger.info("Wrote %s", report)
    if to_submission is not None:
        with to_submission.writing() as draft:
            watchers["submission"].write(draft)
        logger.info("Wrote %s", submission)
    return tally
