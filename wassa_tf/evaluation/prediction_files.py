"""Reading anyone's predictions, and checking that they line up with the essays."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from wassa_tf.corpora.companions import ID_NAMES, Source, frame_of, name_of
from wassa_tf.corpora.leaks import essay_hashes
from wassa_tf.corpora.model_labels import constructs_in
from wassa_tf.errors import InputError
from wassa_tf.metrics.measures import require_same_length
from wassa_tf.scoring.submission import read_submission
from wassa_tf.tables.cells import first_marked, folded, listed, parse_numbers, quoted
from wassa_tf.tables.columns import cells_of, essays_of, find_column
from wassa_tf.tasks import SHIPPED, Score, Task, tasks_in_columns

log = logging.getLogger(__name__)

# How programs write an empty cell. "Unknown" or "refused" is a prediction, and a wrong one.
_EMPTY = ("", ".", "na", "n/a", "nan", "<na>", "null", "#n/a")


def read_predictions(source: Source, essays: pd.DataFrame, text_column: str | None) -> pd.DataFrame:
    """The pred_* columns, as typed, of the table or submission `source` for the table `essays`."""
    name = name_of(source)
    frame = None if isinstance(source, pd.DataFrame) else read_submission(Path(source))
    frame = frame_of(source) if frame is None else frame
    made = prediction_columns(frame, text_column, name)
    for column, cells in _columns_after("llm", frame, name).items():
        if column not in made and column.removeprefix("pred_") in (*SHIPPED, *constructs_in(frame)):
            log.info("Taking column %s of %s as the predictions.", quoted(cells.name), name)
            made[column] = cells
    if made.columns.empty:
        raise InputError(
            f"{name} has the columns {listed(frame.columns)}, and no predictions. "
            "Put pred_ before each task's name, or give a submission."
        )
    require_same_length(essays, made, name)
    _require_same_rows(essays, frame, text_column, name)
    return made


def prediction_columns(frame: pd.DataFrame, text_column: str | None, source: str) -> pd.DataFrame:
    """The pred_* columns of `frame`, or those of `text_column` if several questions were scored."""
    columns = _columns_after("pred", frame, source)
    names = [str(name) for name in frame.columns]
    starts = [name.removesuffix("_pred_note") for name in names if name.endswith("_pred_note")]
    questions = [start for start in starts if find_column(names, start)]
    if text_column and (question := find_column(questions, text_column)):
        columns |= _columns_after(f"{question}_pred", frame, source)
    columns.pop("pred_text_column", None)  # which would pass for a task
    made = pd.DataFrame(columns, frame.index)
    if tasks_in_columns(made):
        return made
    if questions:
        raise InputError(
            f"{source} has scores for {listed(questions)}. Choose one with --text-column."
        )
    return made[[]]


def _columns_after(prefix: str, frame: pd.DataFrame, source: str) -> dict[str, pd.Series]:
    """The columns whose names start with `prefix`, however typed, under their pred_* names."""
    found: dict[str, pd.Series] = {}
    for column in map(str, frame.columns):
        start = re.match(rf"\s*(?i:{re.escape(prefix)})([\W_]+|(?=[A-Z][a-z]))", column)
        if start is None:
            continue
        rest = re.sub(r"\.\d+$", "", column[start.end() :].strip())  # a repeated header
        usual = [name for task in SHIPPED.values() for name in task.outputs]
        name = f"pred_{find_column(usual, rest) or column[start.end() :].strip()}"
        if name in found:
            raise InputError(
                f"{source} has more than one column for {name}: "
                f"{listed([found[name].name, column])}. Rename or remove all but one."
            )
        found[name] = cells_of(frame, column)
    return found


def tasks_in(made: pd.DataFrame) -> list[Task]:
    """The tasks of the pred_* columns `made`. One like a shipped task has its scale or classes."""

    def as_shipped(task: Task) -> Task:
        shipped = SHIPPED.get(task.name, task)
        # Only an interval or probabilities beside it show that a column is of another kind.
        whole = len(task.outputs) > 1 and all(f"pred_{name}" in made for name in task.outputs)
        return task if whole and isinstance(shipped, Score) != isinstance(task, Score) else shipped

    return list(map(as_shipped, tasks_in_columns(made)))


def parse_predictions(made: pd.DataFrame, tasks: Sequence[Task], source: str) -> pd.DataFrame:
    """The columns of `tasks` in `made`, which came from `source`, as numbers and labels."""
    parsed = {}
    for task in tasks:
        numeric = [f"pred_{name}" for name in task.outputs]
        if not isinstance(task, Score):
            numeric.remove(task.predicted)
            words = made[task.predicted].map(folded).astype(str)
            labels = task.parse(made[task.predicted], source)
            parsed[task.predicted] = labels.mask((labels == "") & ~words.isin(_EMPTY), words)
        for column in filter(made.__contains__, numeric):
            parsed[column], unreadable = parse_numbers(made[column])
            if unreadable.any():
                where = first_marked(made[column], unreadable, source)
                raise InputError(f"{where} is not a number. Correct or empty the cell.")
    return pd.DataFrame(parsed, made.index)


def _require_same_rows(
    essays: pd.DataFrame, predictions: pd.DataFrame, text_column: str | None, source: str
) -> None:
    """Whichever ids and essays both tables hold must agree, row by row."""
    for name in (*ID_NAMES, "response_id", "article_id", text_column or "essay"):
        ours, theirs = find_column(essays.columns, name), find_column(predictions.columns, name)
        if ours is None or theirs is None:
            continue
        wanted, given = essays_of(essays, ours), essays_of(predictions, theirs)
        keys = essay_hashes if name == text_column else _plain_ids
        if len(wrong := np.flatnonzero(keys(wanted) != keys(given))):
            row = wrong[0]
            raise InputError(
                f"{source} does not line up with the essays in {len(wrong):,} of {len(given):,} "
                f"rows. In row {row + 1:,}, column {quoted(theirs)} is {quoted(given[row])}, and "
                f"the essays have {quoted(wanted[row])}. Put both files in the same order."
            )


def _plain_ids(ids: list[str]) -> np.ndarray:
    """A trip through a spreadsheet turns 7 into 7.0."""
    return np.array([text.strip().removesuffix(".0") for text in ids], dtype=object)
