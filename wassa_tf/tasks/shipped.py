"""The tasks that the shipped models predict: for essays, and then for replies."""

from wassa_tf.tasks.classes import OneOf
from wassa_tf.tasks.score import Score
from wassa_tf.tasks.task import Task

BATSON_SCALE = (1.0, 7.0)

EMPATHY = Score("empathy", BATSON_SCALE)
DISTRESS = Score("distress", BATSON_SCALE)
EMOTION = OneOf("emotion", ("anger", "disgust", "fear", "joy", "neutral", "sadness", "surprise"))

# What `--task all` stands for.
SHIPPED: dict[str, Task] = {task.name: task for task in (EMPATHY, DISTRESS, EMOTION)}

# The conversation track's, in the order of its submission, with the names that its files use.
TURN_TASKS = (
    Score("intensity", (0.0, 5.0), column="Emotion"),
    Score("polarity", (0.0, 3.0), column="EmotionalPolarity"),
    Score("shown_empathy", (0.0, 5.0), column="Empathy"),
)
# EPITOME's three ways of showing empathy, each as its expected level.
SUPPORT_TASKS = (
    Score("warmth", (0.0, 2.0), column="emotional_reactions"),
    Score("understanding", (0.0, 2.0), column="interpretations"),
    Score("exploration", (0.0, 2.0), column="explorations"),
)
# How a reply answers its message. Each is its expected level, but `fit`, which is a probability.
RESPONSIVENESS = Score("responsiveness", (0.0, 2.0))
FIT = Score("fit", (0.0, 1.0), needs_context=True)
MOVE_TASKS = tuple(Score(name, (0.0, 2.0)) for name in ("reflection", "advice", "self_focus"))
