"""The columns of a whole list of tasks: their order, their clashes, and reading the list back."""

from collections import Counter
from collections.abc import Collection

import pandas as pd

from wassa_tf.errors import InputError
from wassa_tf.tables.cells import parse_numbers, quoted
from wassa_tf.tasks.classes import OneOf, SeveralOf
from wassa_tf.tasks.kinds import kind_of_labels
from wassa_tf.tasks.score import Score
from wassa_tf.tasks.task import Task

# Outputs that every model has.
_OTHER_OUTPUTS = ("note", "note_codes", "status", "model", "explanation", "text_column")
# Keys that stand beside the tasks' names in the JSON of figures and of explanations.
_OTHER_KEYS = (
    *("tasks", "data", "audit", "comparison", "history", "peak", "runs", "warnings", "version"),
    *("evaluated", "against", "by_writer", "all_rows", "seen_rows", "models", "compared"),
    *("system", "folds", "seeds", "studies", "check", "left_out", "start", "end", "input"),
)


def output_names(tasks: Collection[Task]) -> list[str]:
    """The outputs of `tasks` in the order of their columns: scores, classes, then intervals."""
    scores = [task for task in tasks if isinstance(task, Score)]
    return [
        *(task.name for task in scores),
        *(name for task in tasks if task not in scores for name in task.outputs),
        *(name for task in scores for name in task.outputs[1:]),
    ]


def check_names(tasks: Collection[Task]) -> None:
    """Refuse `tasks` if two outputs would have one name."""
    names = Counter([*output_names(tasks), *_OTHER_OUTPUTS, *_OTHER_KEYS])
    for name, count in names.items():
        if count > 1:
            raise InputError(
                f"The output {quoted(name)} would stand for two things. Give that task another "
                "name, and its column with --label-column."
            )


def tasks_in_columns(frame: pd.DataFrame, prefix: str = "pred_") -> list[Task]:
    """The tasks that a scored table holds. Their scales are not known.

    Args:
        frame: The table, or enough of its rows to tell numbers from words.
        prefix: What its predictions' columns start with, such as "Q4_pred_" for one question.
    """
    columns = {str(it).removeprefix(prefix): it for it in frame if str(it).startswith(prefix)}
    names = [name for name in columns if name not in _OTHER_OUTPUTS]
    tasks: dict[str, Task] = {}
    for name in sorted(names, key=len):  # a task comes before the columns that belong to it
        if any(name in task.outputs for task in tasks.values()):
            continue
        below = [it.removeprefix(f"{name}_") for it in names if it.startswith(f"{name}_")]
        # A longer name with an interval of its own is another score, and so is that interval.
        others = [it for it in below if {f"{it}_low", f"{it}_high"} <= set(below)]
        below = [it for it in below if not any(it in Score(other).outputs for other in others)]
        cells = frame[columns[name]]
        numbers, is_word = parse_numbers(cells)
        if set(below) <= {"low", "high"} and numbers.count() >= is_word.sum():
            tasks[name] = Score(name)
        else:
            joined = kind_of_labels(cells) is SeveralOf
            tasks[name] = (SeveralOf if joined else OneOf)(name, tuple(below))
    return [tasks[name] for name in names if name in tasks]
