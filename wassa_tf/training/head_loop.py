"""PVG's training loop. Its steps are so small that Keras's `fit` would be nearly all overhead."""

import keras
import numpy as np
import tensorflow as tf

from wassa_tf.progress import progress
from wassa_tf.systems.recipes import PvgRecipe
from wassa_tf.training.optimizer import FusedAdamW

Tensors = dict[str, tf.Tensor]
Examples = tuple[Tensors, Tensors]  # the network's inputs, and the labels by task

_HIGH_SCORE = 4.0
# XLA compiles for each shape, which takes longer than a run. Folds round up to the same one.
_ROW_MULTIPLE = 256
_FEWEST_FOR_XLA = 1000
_loops: dict[object, "_Loop"] = {}


def train_network(
    network: keras.Model, recipe: PvgRecipe, task: str, train: Examples, dev: Examples, seed: int
) -> dict[str, list[float]]:
    """Leave `network` with its best epoch's weights, and return the watched loss's history."""
    essays, dev_essays = len(train[1][task]), len(dev[1][task])
    xla = essays >= _FEWEST_FOR_XLA
    key = (recipe, task, xla, tuple(tuple(weight.shape) for weight in network.weights))
    if key not in _loops:
        _loops[key] = _Loop(keras.models.clone_model(network), recipe, task, xla)
    loop = _loops[key]
    loop.restart(network.get_weights())

    history = keras.callbacks.History()
    slow_down = keras.callbacks.ReduceLROnPlateau(factor=0.2, patience=10, mode="min")
    stop = keras.callbacks.EarlyStopping(patience=20, mode="min", restore_best_weights=True)
    callbacks = keras.callbacks.CallbackList([history, slow_down, stop], model=loop.network)
    (inputs, labels), dev = _rounded_up(train), _rounded_up(dev)
    filler = np.full(len(labels[task]) - essays + -len(labels[task]) % recipe.batch_size, -1)
    steps = tf.constant(-(-essays // recipe.batch_size))
    random = np.random.default_rng(seed)

    callbacks.on_train_begin()
    with progress(f"Training for {task}", recipe.epochs) as advance:
        for number in range(recipe.epochs):
            order = np.concatenate([random.permutation(essays), filler]).astype(np.int32)
            # The one dropout is on the input, so it runs out here: XLA's random numbers are slow.
            text = network.get_layer("dropout")(inputs["text"], training=True)
            batches = order.reshape(-1, recipe.batch_size)
            summed, dev_losses = loop.epoch((inputs | {"text": text}, labels), dev, batches, steps)
            dev_loss = float(np.mean(dev_losses.numpy()[:dev_essays]))
            callbacks.on_epoch_end(number, {"loss": float(summed) / essays, "val_loss": dev_loss})
            advance(1)
            if loop.network.stop_training:
                break
    callbacks.on_train_end()
    network.set_weights(loop.network.get_weights())
    return {name: history.history[name] for name in ("loss", "val_loss")}


def _rounded_up(examples: Examples) -> Examples:
    def pad(values: tf.Tensor) -> tf.Tensor:
        filler = tf.zeros((-len(values) % _ROW_MULTIPLE, *values.shape[1:]), values.dtype)
        return tf.concat([values, filler], axis=0)

    return tf.nest.map_structure(pad, examples)


class _Loop:
    """An epoch as one graph, on a network of its own that runs of one shape take turns on."""

    def __init__(self, network: keras.Model, recipe: PvgRecipe, task: str, xla: bool) -> None:
        self.network, self.task = network, task
        self.watched = "emotion" if task == "emotion" else "score"
        self.loss_weights = dict(
            zip(("score", "high", "emotion"), recipe.loss_weights, strict=True)
        )
        self.loss_weights[self.watched] = recipe.loss_weights[0]
        network.compile(optimizer=FusedAdamW(0.0, learning_rate=recipe.learning_rate))
        network.optimizer.build(network.trainable_weights)
        self._fresh_optimizer = [variable.numpy() for variable in network.optimizer.variables]
        self.epoch = tf.function(self._epoch, jit_compile=xla, autograph=False)

    def restart(self, weights: list[np.ndarray]) -> None:
        self.network.set_weights(weights)
        self.network.optimizer.set_weights(self._fresh_optimizer)
        self.network.stop_training = False

    def _epoch(
        self, train: Examples, dev: Examples, batches: tf.Tensor, steps: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        _, summed = tf.while_loop(
            lambda done, _: done < steps,
            lambda done, summed: (done + 1, summed + self._step(train, tf.gather(batches, done))),
            (0, 0.0),
        )
        return summed, self._losses(*dev)[self.watched]

    def _step(self, train: Examples, rows: tf.Tensor) -> tf.Tensor:
        real = tf.cast(rows >= 0, tf.float32)  # -1 fills up the last batch
        batch = tf.nest.map_structure(lambda values: tf.gather(values, tf.maximum(rows, 0)), train)
        with tf.GradientTape() as tape:
            losses = self._losses(*batch)
            each = tf.add_n([self.loss_weights[name] * loss for name, loss in losses.items()])
            total = tf.reduce_sum(each * real) / tf.reduce_sum(real) + tf.add_n(self.network.losses)
        gradients = tape.gradient(total, self.network.trainable_weights)
        self.network.optimizer.apply(list(map(tf.convert_to_tensor, gradients)))
        return tf.reduce_sum(losses[self.watched] * real)

    def _losses(self, inputs: Tensors, labels: Tensors) -> Tensors:
        """Each output's loss for each essay. An essay with no emotion adds nothing to that one."""
        outputs, losses = self.network(inputs, training=False), {}
        if "score" in outputs:
            losses["score"] = tf.square(outputs["score"][:, 0] - labels[self.task])
        if "high" in outputs:
            high = tf.cast(labels[self.task] >= _HIGH_SCORE, tf.float32)
            losses["high"] = tf.nn.sigmoid_cross_entropy_with_logits(high, outputs["high"][:, 0])
        if "emotion" in outputs:
            known = labels["emotion"][:, None] == tf.range(float(outputs["emotion"].shape[1]))
            log_p = tf.nn.log_softmax(outputs["emotion"])
            losses["emotion"] = -tf.reduce_sum(tf.where(known, log_p, 0.0), axis=1)
        return losses
