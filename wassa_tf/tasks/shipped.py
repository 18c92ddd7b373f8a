"""The tasks of the WASSA shared tasks' essays, which the default models predict."""

from wassa_tf.tasks.classes import OneOf
from wassa_tf.tasks.score import Score
from wassa_tf.tasks.task import Task

BATSON_SCALE = (1.0, 7.0)

EMPATHY = Score("empathy", BATSON_SCALE)
DISTRESS = Score("distress", BATSON_SCALE)
EMOTION = OneOf("emotion", ("anger", "disgust", "fear", "joy", "neutral", "sadness", "surprise"))

# What `--task all` stands for.
SHIPPED: dict[str, Task] = {task.name: task for task in (EMPATHY, DISTRESS, EMOTION)}
