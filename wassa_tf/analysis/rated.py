"""People's ratings, from a column or from filled sheets, and which scores they correct."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from wassa_tf.analysis.questions import Question, units_of
from wassa_tf.analysis.variables import MISSING_CODE, read_numbers
from wassa_tf.corpora.model_labels import class_columns, source_of
from wassa_tf.errors import InputError
from wassa_tf.labelling.ratings import FilledSheets, Ratings
from wassa_tf.tables.cells import listed, quoted
from wassa_tf.tasks import Score, Task


def ratings_for(
    sheets: FilledSheets, frame: pd.DataFrame, tasks: Sequence[tuple[Question, Task]]
) -> dict[str, Ratings]:
    """What `sheets`, drawn from `frame`, have for any of `tasks`, by its prefix and name."""
    compared = [(question, task.name) for question, task in tasks]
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


def by_rater(task: Task, ratings: Ratings) -> np.ndarray:
    """[raters, rows, units], with NaN where a rater gave none."""
    if not isinstance(task, Score):
        raters = (cells.rename(ratings.name) for _, cells in ratings.by_rater.items())
        return np.array([read_labels(task, cells, "A sheet") for cells in raters])
    if not ratings.are_numbers:
        raise InputError(f"{task.name} is a score, but the sheets hold words. Rate it in numbers.")
    return ratings.by_rater.to_numpy(float).T[..., None]


def read_labels(task: Task, cells: pd.Series, source: str) -> np.ndarray:
    """[rows, units], with NaN where a row has no label."""
    if isinstance(task, Score):  # on the user's own scale, whatever the model's is
        return read_numbers(cells, source)[:, None]
    parsed = task.parse(cells, source)
    parsed = parsed.mask(parsed.str.fullmatch(MISSING_CODE.pattern), "")
    hot = task.targets(parsed).astype(float)
    if (unknown := (parsed != "").to_numpy() & np.isnan(hot[:, 0])).any():
        # Dropping them would leave a sample that is no longer random.
        raise InputError(
            f"{source}, column {quoted(cells.name)} has labels that are not one of the classes of "
            f"{task.name}: {listed(parsed[unknown].unique(), 5)}. Recode them as "
            f"{listed(unit.removeprefix(f'{task.name}_') for unit in units_of(task))}."
        )
    return hot
