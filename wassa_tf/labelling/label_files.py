"""Reading the files that hold an LLM's labels."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from wassa_tf.corpora.companions import ID_NAMES, frame_of
from wassa_tf.corpora.model_labels import class_columns, constructs_in
from wassa_tf.errors import InputError
from wassa_tf.labelling.constructs import SHIPPED_FILES
from wassa_tf.tables.cells import first_marked, folded, parse_numbers
from wassa_tf.tables.columns import TEXT_NAMES, first_column, texts_of
from wassa_tf.tasks.shipped import BATSON_SCALE

LABEL_COLUMNS = {task: f"llm_{task}" for task in SHIPPED_FILES}


def read_labels(path: Path) -> pd.DataFrame:
    """`id` and `essay` ("" if absent), `LABEL_COLUMNS` (NaN if absent) and any other construct."""
    frame = frame_of(path)
    labels = pd.DataFrame({"id": _text(frame, ID_NAMES), "essay": _text(frame, TEXT_NAMES)})
    for column in LABEL_COLUMNS.values():
        labels[column] = _scores(_text(frame, [column]).rename(column), path)
    for name in constructs_in(frame):
        if (column := f"llm_{name}") in frame and column not in labels:
            numbers, is_word = parse_numbers(frame[column])
            names = frame[column].astype(object).map(folded)
            are_classes = is_word.any() or class_columns(frame, column)
            labels[column] = names.mask(names == "") if are_classes else numbers
    return labels


def require_labels(labels: pd.DataFrame, path: Path) -> None:
    columns = list(LABEL_COLUMNS.values())
    if labels[columns].isna().all(axis=None):
        raise InputError(
            f"{path} has no values under {' or '.join(columns)}. "
            "Give a file that `wassa label` wrote."
        )


def require_unique_ids(ids: pd.Series, where: object) -> None:
    repeated = ids[ids.duplicated()]
    if len(repeated):
        raise InputError(
            f"The id {repeated.iloc[0]!r} is on more than one row of {where}, so its label "
            "could belong to either. Give each essay an id of its own."
        )


def require_same_essays(ours: pd.Series, theirs: pd.Series, where: object, path: Path) -> None:
    """Both series are indexed alike, by id. An empty essay is one that a file does not hold."""
    ours, theirs = ours.map(_comparable), theirs.map(_comparable)
    differing = ours.index[(ours != theirs) & (ours != "") & (theirs != "")]
    if len(differing):
        raise InputError(
            f"The id {differing[0]!r} has one essay in {where} and another in {path} "
            f"({len(differing):,} ids do). Give labels that were made from these essays."
        )


def _comparable(essay: str) -> str:
    # A written CSV puts an apostrophe before text that a spreadsheet would run as a formula.
    return folded(essay).lstrip("' ")


def _text(frame: pd.DataFrame, names: Sequence[str]) -> pd.Series:
    return texts_of(frame, first_column(frame.columns, names)).str.strip()


def _scores(cells: pd.Series, path: Path) -> pd.Series:
    low, high = BATSON_SCALE
    scores, unreadable = parse_numbers(cells)
    bad = unreadable | (scores < low) | (scores > high)
    if bad.any():
        raise InputError(
            f"{first_marked(cells, bad, str(path))} is not a label. "
            f"Give a number from {low:g} to {high:g}, or leave the cell empty."
        )
    return scores
