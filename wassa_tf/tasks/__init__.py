"""What a model predicts: a score on a scale, one of some classes, or several of them.

A new kind of task is a subclass of `Task`, and an entry in `KINDS`. `kind_of_labels`,
`corpora.labels.draft_task` and `tasks_in_columns` must then learn to recognise it. The systems
treat any task that is not a `Score` as logits. Importing this package does not import TensorFlow,
SciPy or scikit-learn.
"""

from wassa_tf.tasks.classes import OneOf, SeveralOf
from wassa_tf.tasks.columns import check_names, output_names, tasks_in_columns
from wassa_tf.tasks.kinds import KINDS, kind_of_labels, task_from_json
from wassa_tf.tasks.score import Scale, Score
from wassa_tf.tasks.shipped import SHIPPED
from wassa_tf.tasks.task import Calibration, Metrics, Task

Figures = Metrics  # where results are not metrics, as in a comparison of groups

__all__ = [
    "KINDS",
    "SHIPPED",
    "Calibration",
    "Figures",
    "Metrics",
    "OneOf",
    "Scale",
    "Score",
    "SeveralOf",
    "Task",
    "check_names",
    "kind_of_labels",
    "output_names",
    "task_from_json",
    "tasks_in_columns",
]
