"""AdamW, with the schedule for fine-tuning."""

from collections.abc import Sequence

import keras
import tensorflow as tf

from wassa_tf.systems.tuned.recipe import TuningRecipe

_NOT_DECAYED = ("bias", "LayerNorm")


class FusedAdamW:
    """Keras's AdamW makes a dozen passes over the weights. TensorFlow's fused op makes one.

    The rate rises for the recipe's share of the `steps`, and then falls in a line to zero.
    """

    def __init__(self, recipe: TuningRecipe, weights: Sequence[keras.Variable], steps: int) -> None:
        self.recipe, self.weights, self.steps = recipe, weights, steps
        self.done = tf.Variable(0.0, trainable=False)
        self.momentums, self.velocities = (
            [tf.Variable(tf.zeros(weight.shape), trainable=False) for weight in weights]
            for _ in range(2)
        )

    @property
    def variables(self) -> list[tf.Variable]:
        return [self.done, *self.momentums, *self.velocities]

    def apply(self, gradients: Sequence[tf.Tensor]) -> None:
        """Every replica makes the same update to its own copy, from the sum of `gradients`."""
        gradients = tf.distribute.get_replica_context().all_reduce("SUM", gradients)
        recipe, done = self.recipe, self.done.read_value()
        warm_up = max(round(recipe.warm_up * self.steps), 1)
        falling = tf.minimum((self.steps - done) / max(self.steps - warm_up, 1), 1.0)
        rate = recipe.learning_rate * tf.minimum((done + 1) / warm_up, falling)
        states = zip(self.weights, self.momentums, self.velocities, gradients, strict=True)
        for weight, momentum, velocity, gradient in states:
            if recipe.weight_decay and not any(part in weight.name for part in _NOT_DECAYED):
                _assign(weight.value, weight.value * (1 - rate * recipe.weight_decay))
            tf.raw_ops.ResourceApplyAdam(
                var=weight.value.handle,
                m=momentum.handle,
                v=velocity.handle,
                beta1_power=recipe.betas[0] ** (done + 1),
                beta2_power=recipe.betas[1] ** (done + 1),
                lr=rate,
                beta1=recipe.betas[0],
                beta2=recipe.betas[1],
                epsilon=recipe.epsilon,
                grad=gradient,
            )
        _assign(self.done, done + 1)


def _assign(variable: tf.Variable, value: tf.Tensor) -> None:
    """To this replica's copy. A mirrored variable's own `assign` would gather the replicas."""
    tf.raw_ops.AssignVariableOp(resource=variable.handle, value=value)
