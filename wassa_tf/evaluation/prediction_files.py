"""Reading anyone's predictions, and checking that they line up with the essays."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd

from wassa_tf.errors import InputError
from wassa_tf.corpora.leaks import essay_hashes
from wassa_tf.evaluation.metrics import require_same_length
from wassa_tf.evaluation.submission import read_submission
from wassa_tf.schema import SCORE_TASKS, TASKS
from wassa_tf.tables.cells import listed, quoted
from wassa_tf.tables.columns import cells_of, essays_of, find_column, only_column
from wassa_tf.corpora.companions import ID_NAMES, Source, frame_of, name_of
from wassa_tf.tables.labels import emotion_labels, score_labels

log = logging.getLogger(__name__)


def has_predictions(frame: pd.DataFrame) -> bool:
    return any(find_column(frame.columns, f"pred_{task}") for task in TASKS)


def read_predictions(source: Source, essays: pd.DataFrame, text_column: str | None) -> pd.DataFrame:
    """The pred_* columns of a table or a submission, for the table `essays`."""
    name = name_of(source)
    frame = None if isinstance(source, pd.DataFrame) else read_submission(Path(source))
    frame = frame_of(source) if frame is None else frame
    predictions = parse_predictions(frame, name)
    require_same_length(essays, predictions, name)
    _require_same_rows(essays, frame, text_column, name)
    return predictions


def parse_predictions(frame: pd.DataFrame, source: str) -> pd.DataFrame:
    predictions = pd.DataFrame(index=frame.index)
    for task in TASKS:
        column = only_column(frame.columns, f"pred_{task}", source)
        if column is None and (column := only_column(frame.columns, f"llm_{task}", source)):
            log.info("Taking column %s of %s as the predictions.", quoted(column), source)
        if column is None:
            continue
        cells = cells_of(frame, column)
        if task not in SCORE_TASKS:
            # Joined labels are read as the gold ones are. One that fits no class counts as wrong.
            read = zip(emotion_labels(cells, False), emotion_labels(cells, True), strict=True)
            predictions["pred_emotion"] = [single or whole for single, whole in read]
            continue
        predictions[f"pred_{task}"] = score_labels(cells, None, source)
        for end in (f"pred_{task}_low", f"pred_{task}_high"):
            if column := find_column(frame.columns, end):
                predictions[end] = score_labels(cells_of(frame, column), None, source)
    if predictions.columns.empty:
        raise InputError(
            f"{source} has the columns {listed(frame.columns)}, and no predictions. "
            "Name them pred_empathy, pred_distress or pred_emotion, or give a submission."
        )
    return predictions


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
