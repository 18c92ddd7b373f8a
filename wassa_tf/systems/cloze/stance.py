"""Lowering the scores of a text whose words are those of a feeling that its writer lacks.

Real essays are almost never cruel or sarcastic, so a regression learns that words of suffering mean
concern. Teaching the same regression otherwise costs much of its accuracy on those essays. So a
classifier of its own recognises the cold stances, and leaves every other text as it was.
"""

from collections.abc import Mapping, Sequence

import keras
import tensorflow as tf

from wassa_tf.tasks import Score, Task
from wassa_tf.tasks.score import HEAD_SCALE


class Stance(keras.layers.Layer):
    """A softmax over "none" and `stances`, and how far each pulls each score down."""

    def __init__(self, features: int, stances: Sequence[str], tasks: Sequence[Task]) -> None:
        super().__init__(name="stance")
        self.scores = [task.name for task in tasks if isinstance(task, Score)]
        classes = 1 + len(stances)
        self.kernel = self.add_weight((features, classes), "zeros", name="kernel")
        self.bias = self.add_weight((classes,), "zeros", name="bias")
        shape = classes, len(self.scores)
        self.pulls = self.add_weight(shape, "zeros", name="pulls", trainable=False)
        self.built = True

    def pull(self, raw: Mapping[str, tf.Tensor], inputs: tf.Tensor) -> dict[str, tf.Tensor]:
        """The `raw` outputs by task, with each score lowered. `inputs` are at unit length."""
        shares = tf.nn.softmax(tf.matmul(inputs, self.kernel) + self.bias) @ self.pulls
        lowered = {
            name: raw[name] - shares[:, column, None] * (raw[name] - HEAD_SCALE[0])
            for column, name in enumerate(self.scores)
            if name in raw
        }
        return {**raw, **lowered}
