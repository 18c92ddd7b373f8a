"""The scores to compare: a table's own pred_* columns, or else a model's, question by question."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from wassa_tf.analysis.variables import Variable, read_numbers
from wassa_tf.errors import InputError
from wassa_tf.scoring.columns import MODEL, NOTE, NOTE_CODES, TEXT_COLUMN, prefix_of
from wassa_tf.scoring.conversations import ContextColumns
from wassa_tf.tables.cells import first_marked, listed, parse_numbers
from wassa_tf.tables.columns import (
    SAMPLE_ROWS,
    cells_of,
    essays_of,
    find_column,
    find_text_column,
)
from wassa_tf.tasks import Score, Task, tasks_in_columns

if TYPE_CHECKING:
    from wassa_tf.scoring.predictor import Predictor

# The note codes of answers that are compared although their scores are in doubt, and what such
# answers are.
FLAGS = {
    "unfamiliar": "unlike the texts that the model was checked on",
    "short": "too short for a reliable score",
}
# Scoring a table again keeps its earlier scores under "previous_".
_SCORE_COLUMN = re.compile(r"(?!previous_)(.+?_)??pred_.+", re.DOTALL)


@dataclass(frozen=True)
class Question:
    """One column of answers, with its scores."""

    prefix: str  # "Q4_" if the table has several questions, and otherwise empty
    text_column: str | None  # a scored table may have lost its text
    tasks: list[Task]
    scores: dict[str, np.ndarray]  # by task: [rows, units], NaN where there is no score
    essays: list[str] | None
    notes: pd.Series  # each row's note codes, or a note in words from release 0.2.0
    model: str | None
    score_column: str | None = None  # the user's own column of numbers, in place of a model's
    copies: tuple[str, ...] = ()  # the columns that it was joined from, if it was

    def names_for(self, output: str) -> list[str]:
        """What a user may call its `output`, the most exact name first."""
        return [self.prefix + output, output, *(f"{column}_{output}" for column in self.copies)]

    @property
    def scored(self) -> np.ndarray:
        return _any_score(self.scores)

    @cached_property
    def words(self) -> np.ndarray | None:
        if self.essays is None:
            return None
        return np.array([len(essay.split()) for essay in self.essays], float)

    @cached_property
    def flagged(self) -> dict[str, np.ndarray]:
        """For each of FLAGS, a mask of the scored rows that have it."""
        return {
            code: self.scored & self.notes.str.contains(rf"(?:^|;) ?{code}\b").to_numpy(bool)
            for code in FLAGS
        }


def units_of(task: Task) -> tuple[str, ...]:
    """What is compared: a score itself, or the probability of each class."""
    return task.outputs[:1] if isinstance(task, Score) else task.outputs[1:]


def own_questions(frame: pd.DataFrame, text_columns: Sequence[str], source: str) -> list[Question]:
    """The questions that `frame` has scores for. Empty unless that covers all `text_columns`."""
    matches = filter(None, map(_SCORE_COLUMN.fullmatch, frame.columns))
    tasks = {}
    sample = frame.head(SAMPLE_ROWS).drop(columns=TEXT_COLUMN, errors="ignore")
    for prefix in dict.fromkeys(match[1] or "" for match in matches):
        if found := tasks_in_columns(sample, f"{prefix}pred_"):
            tasks[prefix] = found
    if "" in tasks and len(tasks) > 1:  # two runs, of which pred_model describes only the last
        plain_last = list(tasks)[-1] == ""
        tasks = {prefix: own for prefix, own in tasks.items() if (prefix == "") == plain_last}
    texts = {prefix: find_column(frame.columns, prefix[:-1]) for prefix in tasks if prefix}
    if "" in tasks:
        texts[""] = _scored_column(frame, text_columns, source)
    if text_columns:
        prefixes = {text: prefix for prefix, text in texts.items()}
        if not set(text_columns) <= set(prefixes):
            return []
        texts = {prefixes[text]: text for text in text_columns}
    return [_question(frame, prefix, text, tasks[prefix], source) for prefix, text in texts.items()]


def scored_questions(
    frame: pd.DataFrame,
    rows: np.ndarray,
    text_columns: Sequence[str],
    context: ContextColumns,
    predictor: "Predictor",
    source: str,
) -> list[Question]:
    """Each of `text_columns`, scored now, in the `rows` of `frame` that a mask marks."""
    # A turn that is not compared is still the context of the next.
    read = np.ones_like(rows) if context.conversation_column else rows
    scored = predictor.predict(
        without_scores(frame[read]),
        text_columns,
        conversation_column=context.conversation_column,
        context_column=context.context_column,
    )[rows[read]]
    tasks = list(predictor.tasks.values())
    return [
        _question(scored, prefix_of(text, text_columns), text, tasks, source)
        for text in text_columns
    ]


def column_questions(
    frame: pd.DataFrame, columns: Sequence[str], text_columns: Sequence[str], source: str
) -> list[Question]:
    """Each of `columns`, which hold any numbers, as a score of the same name."""
    if not columns:
        return []
    text = text_columns[0] if len(text_columns) == 1 else _scored_column(frame, (), source)
    essays = None if text is None else essays_of(frame, text)
    notes = pd.Series("", frame.index, "str")
    scores = {name: read_numbers(cells_of(frame, name), source)[:, None] for name in columns}
    if empty := [name for name, values in scores.items() if np.isnan(values).all()]:
        raise InputError(f"{source}, column {listed(empty)} is empty. Give --score another.")
    return [
        Question("", text, [Score(name)], {name: values}, essays, notes, None, name)
        for name, values in scores.items()
    ]


def joined_across_groups(questions: list[Question], by: Sequence[Variable]) -> list[Question]:
    """One question in place of several, if they are the conditions' own copies of it.

    They are if no row answers two, and some question was not asked in every group.
    """
    if len(questions) < 2 or any(one.tasks != questions[0].tasks for one in questions):
        return questions
    scored = np.array([question.scored for question in questions])  # [questions, rows]
    asked_of_all = all(
        len(np.unique(factor.values[rows & factor.present]))
        == len(np.unique(factor.values[scored.any(axis=0) & factor.present]))
        for rows in scored
        for factor in by
        if factor.groups
    )
    models = {question.model for question in questions if question.scored.any()}
    if asked_of_all or scored.sum(axis=0).max() > 1 or len(models) > 1:
        return questions
    chosen = scored.argmax(axis=0), np.arange(scored.shape[1])
    first, essays = questions[0], [question.essays for question in questions]
    scores = {
        name: np.array([one.scores[name] for one in questions])[chosen] for name in first.scores
    }
    notes = pd.Series(np.array([one.notes for one in questions], object)[chosen], dtype="str")
    texts = None if None in essays else np.array(essays, object)[chosen].tolist()
    copies = tuple(question.text_column or question.prefix[:-1] for question in questions)
    return [
        Question(
            "", " or ".join(copies), first.tasks, scores, texts, notes, models.pop(), copies=copies
        )
    ]


def without_scores(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.loc[:, [not _SCORE_COLUMN.fullmatch(name) for name in frame.columns]]


def _scored_column(frame: pd.DataFrame, requested: Sequence[str], source: str) -> str | None:
    """The text behind plain pred_* columns. `predict` names it unless it was the obvious one."""
    if TEXT_COLUMN in frame:
        return find_column(frame.columns, essays_of(frame.head(1), TEXT_COLUMN)[0])
    try:
        return find_text_column(frame, None, source)
    except InputError:  # the text was deleted, or the scores are from before `predict` named it
        return requested[0] if len(requested) == 1 else None


def _question(
    frame: pd.DataFrame,
    prefix: str,
    text_column: str | None,
    tasks: list[Task],
    source: str,
) -> Question:
    start = f"{prefix}pred_"

    def texts(*names: str) -> pd.Series:
        column = next((name for name in names if name in frame), None)
        return pd.Series("" if column is None else essays_of(frame, column), frame.index, "str")

    scores = {}
    for number, task in enumerate(tasks):
        if units_of(task):
            columns = [_numbers(frame[start + unit], source) for unit in units_of(task)]
            scores[task.name] = np.column_stack(columns)
        else:  # the probabilities were deleted, which leaves each class as 0 or 1
            classes = task.parse(frame[start + task.name], source)
            tasks = [*tasks[:number], task.fitted_to(classes), *tasks[number + 1 :]]
            scores[task.name] = tasks[number].targets(classes).astype(float)

    models = sorted(set(texts(prefix + MODEL, MODEL)[_any_score(scores)]))
    if len(models) > 1:
        raise InputError(
            f"{source} holds scores from more than one model: "
            f"{listed(one or '(not named)' for one in models)}. A difference between models would "
            "pass for one between groups. Score every row with one model. --model NAME does that."
        )
    essays = None if text_column is None else essays_of(frame, text_column)
    notes = texts(prefix + NOTE_CODES, prefix + NOTE)
    return Question(prefix, text_column, tasks, scores, essays, notes, "".join(models) or None)


def _any_score(scores: dict[str, np.ndarray]) -> np.ndarray:
    return np.any([np.isfinite(values).all(axis=1) for values in scores.values()], axis=0)


def _numbers(cells: pd.Series, source: str) -> np.ndarray:
    try:  # a tenth of the time, for the usual column
        numbers = (
            cells.mask(cells.isin([""])).astype("double[pyarrow]").to_numpy(float, na_value=np.nan)
        )
    except ValueError, TypeError:
        parsed, unreadable = parse_numbers(cells)
        if unreadable.any():
            where = first_marked(cells, unreadable, source)
            raise InputError(f"{where} is not a score. Empty the cell, or score again.") from None
        numbers = parsed.to_numpy()
    return np.where(np.isfinite(numbers), numbers, np.nan)
