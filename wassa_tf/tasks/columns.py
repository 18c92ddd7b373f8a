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
    *("text_only", "measured_on", "limits", "training_essays", "trainable_weights", "by_seed"),
    *("average_pearson", "never_predicted", "learning_curve"),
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
    columns = {str(key).removeprefix(prefix): key for key in frame if str(key).startswith(prefix)}
    names = [name for name in columns if name not in _OTHER_OUTPUTS]
    parsed = {name: parse_numbers(frame[columns[name]]) for name in names}
    worded = {
        name for name, (numbers, is_word) in parsed.items() if is_word.sum() > numbers.count()
    }

    def is_probability(name: str) -> bool:
        return name not in worded and bool(parsed[name][0].dropna().between(0, 1).all())

    # Classes can be called low and high too, but then the task's own column holds words.
    numeric = (Score(name) for name in names if name not in worded)
    scores = [task for task in numeric if set(task.outputs) <= set(names)]
    tasks: dict[str, Task] = {task.name: task for task in scores}
    for name in sorted(names, key=len):  # a task comes before the columns that belong to it
        taken = {output for task in tasks.values() for output in task.outputs}
        if name in taken:
            continue
        # Another task of classes, such as mood_later beside mood, has columns of its own.
        longer = [other for other in worded if other.startswith(f"{name}_")]
        classes = tuple(
            part.removeprefix(f"{name}_")
            for part in names
            if part.startswith(f"{name}_") and part not in taken and is_probability(part)
            if not any(part.startswith(f"{other}_") for other in longer)
        )
        if name in worded or len(classes) > 1:
            joined = kind_of_labels(frame[columns[name]]) is SeveralOf
            tasks[name] = (SeveralOf if joined else OneOf)(name, classes)
        else:
            tasks[name] = Score(name)
    return [tasks[name] for name in names if name in tasks]
