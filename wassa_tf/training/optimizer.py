"""AdamW, and the schedule for fine-tuning."""

import keras
import tensorflow as tf

from wassa_tf.systems.recipes import TuningRecipe

_NOT_DECAYED = ("bias", "LayerNorm")


class FusedAdamW(keras.optimizers.Adam):
    """Keras's AdamW makes a dozen passes over the weights. This one makes two."""

    def __init__(self, decay_rate: float, **kwargs: object) -> None:
        super().__init__(**kwargs)
        self.decay_rate = decay_rate

    def update_step(
        self, gradient: tf.Tensor, variable: tf.Variable, learning_rate: tf.Tensor
    ) -> None:
        index = self._get_variable_index(variable)
        step = tf.cast(self.iterations + 1, tf.float32)
        name = self._trainable_variables[index].name
        if self.decay_rate and not any(part in name for part in _NOT_DECAYED):
            variable.assign(variable * (1 - learning_rate * self.decay_rate))
        tf.raw_ops.ResourceApplyAdam(
            var=_handle(variable),
            m=_handle(self._momentums[index]),
            v=_handle(self._velocities[index]),
            beta1_power=self.beta_1**step,
            beta2_power=self.beta_2**step,
            lr=learning_rate,
            beta1=self.beta_1,
            beta2=self.beta_2,
            epsilon=self.epsilon,
            grad=gradient,
        )


def _handle(variable: keras.Variable | tf.Variable) -> tf.Tensor:
    return (variable.value if isinstance(variable, keras.Variable) else variable).handle


def make_optimizer(recipe: TuningRecipe, weights: list[keras.Variable], steps: int) -> FusedAdamW:
    warm_up = max(round(recipe.warm_up * steps), 1)

    def warm_up_then_decay() -> tf.Tensor:
        step = tf.cast(optimizer.iterations, tf.float32)
        falling = (steps - step) / max(steps - warm_up, 1)
        return recipe.learning_rate * tf.minimum((step + 1) / warm_up, tf.minimum(falling, 1.0))

    optimizer = FusedAdamW(
        recipe.weight_decay,
        learning_rate=warm_up_then_decay,
        beta_1=recipe.betas[0],
        beta_2=recipe.betas[1],
        epsilon=recipe.epsilon,
    )
    optimizer.build(weights)
    return optimizer
