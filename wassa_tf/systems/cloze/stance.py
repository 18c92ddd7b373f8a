"""The classifier of cold stances in models of format 3, which lowers the scores of such texts.

Nothing fits one now. It is here so that those models, and any adapted from them, score as they did.
"""

from collections.abc import Mapping, Sequence

import keras
import pandas as pd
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

    def copy(self, other: Stance) -> None:
        """Take the classifier of `other`, and its pulls on the scores that the two share."""
        kernel, bias, pulls = other.get_weights()
        shared = pd.DataFrame(pulls, columns=other.scores).reindex(columns=self.scores)
        self.set_weights([kernel, bias, shared.fillna(0).to_numpy()])

    def pull(self, raw: Mapping[str, tf.Tensor], inputs: tf.Tensor) -> dict[str, tf.Tensor]:
        """The `raw` outputs by task, with each score lowered. `inputs` are at unit length."""
        shares = tf.nn.softmax(tf.matmul(inputs, self.kernel) + self.bias) @ self.pulls
        lowered = {
            name: raw[name] - shares[:, column, None] * (raw[name] - HEAD_SCALE[0])
            for column, name in enumerate(self.scores)
            if name in raw
        }
        return {**raw, **lowered}
