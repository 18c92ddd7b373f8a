"""Scoring a whole file, with every check made before the slow part."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from wassa_tf import __version__
from wassa_tf.destinations import Destinations
from wassa_tf.errors import InputError
from wassa_tf.scoring.columns import (
    EXPLANATION,
    choose_text_columns,
    is_obvious,
    one_question,
    prefix_of,
    variable_labels,
)
from wassa_tf.scoring.conversations import ContextColumns, conversation_advice
from wassa_tf.scoring.engine import Engine, check_details
from wassa_tf.scoring.rows import RowScorer
from wassa_tf.scoring.stream import score_table
from wassa_tf.scoring.summary import Summary, Tally, language_advice
from wassa_tf.tables.cells import needs_guard, text_of
from wassa_tf.tables.columns import cells_of
from wassa_tf.tables.reading import Table
from wassa_tf.tables.writing import default_output, guards_formulas

logger = logging.getLogger(__name__)


def score_file(
    table: Table,
    start_engine: Callable[[], Engine],
    out: str | Path | None = None,
    *,
    text_column: str | Sequence[str] | None = None,
    explain: bool = False,
    report: Path | None = None,
    submission: Path | None = None,
    force: bool = False,
    conversation_column: str | None = None,
    context_column: str | None = None,
    on_rows: Callable[[pd.DataFrame], None] | None = None,
) -> Summary:
    """Write `table` with its scores, carrying on from where an interrupted run stopped.

    Args:
        table: The essays.
        start_engine: Gives the model. It is called only once the table and paths have passed.
        out: The file to write, or "-". The default is `<name>.predictions.csv`.
        text_column: The column of essays, or several. The default is the one that holds text.
        explain: Add how far each sentence moves each score.
        report: Where to write an HTML report too.
        submission: Where to write a shared task's zip too.
        force: Replace files that are not unedited outputs.
        conversation_column: Give each row the earlier rows with its id here. A chat log's is known.
        context_column: Give each row the message that it answers, from this column.
        on_rows: Gets each chunk of rows, with its scores, as it is written.
    """
    sample = table.sample()
    context = ContextColumns.find(
        table.columns, table.name, conversation_column, context_column, table.conversation_column
    )
    columns = choose_text_columns(context.candidates(sample, text_column), text_column, table.name)
    if submission and len(columns) > 1:
        raise InputError("A submission is for one column of essays. Give --text-column once.")
    destinations = Destinations([table], force)
    to_table = destinations.table(out or default_output(table), table, columns, chosen=bool(out))
    to_report = destinations.report(report) if report else None
    to_submission = destinations.submission(submission) if submission else None
    engine = start_engine()
    check_details(table, engine)
    name_column = len(columns) == 1 and not is_obvious(sample, columns[0])
    score = RowScorer(engine, columns, explain, name_column, context)
    tasks = list(engine.tasks.values())

    # Each of these takes in the rows as they are written, so that memory stays flat.
    tallies = [Tally(column, tasks) for column in columns]
    collectors: list[tuple[str, Any]] = list(zip(columns, tallies, strict=True))
    if to_report:
        from wassa_tf.reports.predictions import PredictionSummary, write_predictions_report

        wording = table.column_labels
        sections = [PredictionSummary(name, tasks, wording.get(name, "")) for name in columns]
        collectors += zip(columns, sections, strict=True)
    if to_submission:
        from wassa_tf.scoring.submission import SubmissionWriter

        entry = SubmissionWriter(tasks)
        collectors.append((columns[0], entry))

    def finish(chunk: pd.DataFrame) -> pd.DataFrame:
        for column, collector in collectors:
            collector.add(one_question(chunk, column, columns))
        if on_rows is not None:
            on_rows(chunk)
        if explain and guards_formulas(to_table.path):
            return _with_offsets_as_written(chunk, columns)
        return chunk

    options = (columns, explain, score.context.conversation_column, score.context.context_column)
    score_table(
        table,
        score,
        to_table,
        lambda: repr((__version__, engine.fingerprint, engine.identity, options)),
        finish,
        variable_labels(tasks, columns),
        score.skip if score.context.conversation_column else None,
    )
    if to_report:
        with to_report.writing() as draft:
            write_predictions_report(draft, sections, table.name, engine.describe())
        logger.info("Wrote %s", report)
    if to_submission:
        with to_submission.writing() as draft:
            entry.write(draft)
        logger.info("Wrote %s", submission)
    advice = conversation_advice(table.columns, context, engine.reads_context)
    return Summary(to_table.path, tallies, advice + language_advice(tallies, tasks))


def _with_offsets_as_written(chunk: pd.DataFrame, text_columns: Sequence[str]) -> pd.DataFrame:
    """Offsets count from the start of the cell, where the formula guard may put an apostrophe."""
    from wassa_tf.scoring.explaining import shifted

    chunk = chunk.copy()
    for column in text_columns:
        name = prefix_of(column, text_columns) + EXPLANATION
        chunk[name] = [
            shifted(explanation, 1) if explanation and needs_guard(text_of(cell)) else explanation
            for cell, explanation in zip(cells_of(chunk, column), chunk[name], strict=True)
        ]
    return chunk
