"""The kinds of task by name, and telling the kind from the labels."""

from collections import Counter
from typing import Any

import pandas as pd

from wassa_tf.tables.cells import MISSING, folded, parse_numbers
from wassa_tf.tasks.classes import OneOf, SeveralOf, split_label
from wassa_tf.tasks.score import Score
from wassa_tf.tasks.task import Task

KINDS: dict[str, type[Task]] = {"score": Score, "class": OneOf, "labels": SeveralOf}


def task_from_json(saved: dict[str, Any]) -> Task:
    """The task that `Task.to_json` gave as `saved`."""
    fields: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value for name, value in saved.items()
    }
    return KINDS[fields.pop("kind")](**fields)


def kind_of_labels(cells: pd.Series) -> type[Task]:
    """The kind of task that a column of `cells` holds the labels of."""
    numbers, is_word = parse_numbers(cells)
    if numbers.count() > is_word.sum():
        # Two values, such as 0 and 1, are a yes and a no, and not a scale.
        return OneOf if numbers[~Score("").is_missing_code(numbers)].nunique() == 2 else Score
    # "Hope/sadness" joins two classes if they also occur apart. "Friends/family" never does.
    labels = [split_label(label) for label in cells.map(folded).unique() if label not in MISSING]
    uses = Counter(name for names in labels for name in names)
    joined = any(len(names) > 1 and all(uses[name] > 1 for name in names) for names in labels)
    return SeveralOf if joined else OneOf
