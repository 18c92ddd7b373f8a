"""Which filled sheets correct which scores, and how far the raters and the scores agree."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from wassa_tf.analysis.questions import Question
from wassa_tf.corpora.model_labels import class_columns, source_of
from wassa_tf.errors import InputError
from wassa_tf.labelling.ratings import FilledSheets, Ratings
from wassa_tf.tables.cells import listed
from wassa_tf.tasks import Figures


def ratings_for(
    sheets: FilledSheets, frame: pd.DataFrame, compared: Sequence[tuple[Question, str]]
) -> dict[str, Ratings]:
    """The ratings in `sheets` for those of the `compared` tasks that they rate.

    Args:
        sheets: Drawn from `frame`.
        frame: The whole table.
        compared: Each question with the name of one of its tasks.

    Returns:
        Ratings by the question's prefix and the task's name, joined.
    """
    # Each class of an LLM's construct is a score of its own, but raters named just one class.
    classes = {
        column: (str(parent), name)
        for parent in frame.columns
        for name, column in class_columns(frame, str(parent)).items()
    }
    wanted = {
        question.prefix + task: classes[task][0] if task in classes else task
        for question, task in compared
        if not question.prefix or question.text_column == sheets.text_column
    }
    names = list(dict.fromkeys(wanted.values()))
    # The name of a user's own column need not say what it measures.
    is_own = all(one.score_column and not source_of(frame, task) for one, task in compared)
    matched = sheets.match(names, any_name=is_own)
    found = {}
    for key, name in wanted.items():
        if name in matched:
            found[key] = sheets.ratings(matched[name])
            if key in classes:
                found[key] = found[key].of_class(classes[key][1], list(class_columns(frame, name)))
    for question, task in compared:
        is_known = question.text_column and not (question.copies or question.score_column)
        other_text = is_known and question.text_column != sheets.text_column
        if question.prefix + task in found and other_text:
            raise InputError(
                f"The sheets rate the answers in {listed([sheets.text_column])}, and the scores "
                f"are of {listed([question.text_column])}. Draw sheets with that --text-column."
            )
    return found


def agreement(ratings: Ratings, by_rater: np.ndarray, scores: pd.Series) -> Figures:
    """`Ratings.summary` for one score or class.

    Args:
        ratings: What it was rated with.
        by_rater: Those ratings as numbers, [raters, rows of the table].
        scores: Of the rows that were compared, with the table's index.
    """
    numbers = pd.DataFrame(by_rater.T, ratings.by_rater.index)
    return replace(ratings, by_rater=numbers).summary(scores)
