"""PVG's network, which follows the paper's Figures 1 and 2, and how Keras trains it."""

import keras
import tensorflow as tf
from keras import layers

from wassa_tf.schema import AGE_BANDS, DEMOGRAPHICS
from wassa_tf.systems.pvg.recipe import PvgRecipe
from wassa_tf.systems.spec import HeadSpec
from wassa_tf.tasks import Score, Task

Tensors = dict[str, tf.Tensor]
Examples = tuple[Tensors, Tensors]  # the network's inputs, and each output's targets

# What the callbacks watch: the task's own loss, without the side tasks or the l2 penalties.
WATCHED = "task_loss"
# A step takes well under a millisecond, so one call from Python runs up to this many.
_STEPS_PER_EXECUTION = 1024


def build_network(spec: HeadSpec, recipe: PvgRecipe, width: int) -> keras.Model:
    """The outputs are "score", with the side tasks "high" and "emotion", or else "classes"."""
    (task,) = spec.tasks
    inputs, outputs = {}, {}

    def dense(units: int, name: str, x: keras.KerasTensor, l2: bool = False) -> keras.KerasTensor:
        penalty = keras.regularizers.L2(5e-4) if l2 else None
        return layers.Dense(units, "tanh", kernel_regularizer=penalty, name=name)(x)

    def numeric(name: str, units: int) -> keras.KerasTensor:
        inputs[name] = keras.Input((len(spec.scalers[name][0]),), name=name)
        return dense(units, f"{name}_dense", inputs[name])

    def embedded(name: str) -> keras.KerasTensor:
        inputs[name] = keras.Input((), dtype="int32", name=name)
        size = len(AGE_BANDS) + 1 if name == "age" else len(spec.codes[name])
        return layers.Embedding(size, 3, name=f"{name}_embedding")(inputs[name])

    inputs["text"] = keras.Input((width,), name="text")
    H = dense(128, "H", layers.Dropout(0.2, name="dropout")(inputs["text"]), l2=True)
    if not isinstance(task, Score):
        logits = layers.Dense(task.units, name="classes")(dense(16, "T2", H, l2=True))
        return keras.Model(inputs, {"classes": logits}, name="pvg")

    views = [T1 := dense(16, "T1", H, l2=True)]
    if recipe.high_low_task:
        outputs["high"] = layers.Dense(1, name="high")(T1)
    if recipe.emotion_task:
        views.append(T2 := dense(16, "T2", H, l2=True))
        outputs["emotion"] = layers.Dense(recipe.emotions, name="emotion")(T2)
    if recipe.demographics:
        entities = layers.concatenate([embedded(name) for name in DEMOGRAPHICS])
        views.append(dense(16, "C", dense(32, "entities_dense", entities, l2=True), l2=True))
    if recipe.traits:
        traits = layers.concatenate([numeric("personality", 8), numeric("iri", 8)])
        views.append(dense(32, "N", traits, l2=True))
    if recipe.lexicons:
        lexical = layers.concatenate([numeric("nrc", 8), numeric("empath", 16)])
        views.append(dense(48, "L", lexical, l2=True))
    F = layers.concatenate(views) if len(views) > 1 else views[0]
    outputs["score"] = layers.Dense(1, name="score")(dense(16, "F_dense", F))
    return keras.Model(inputs, outputs, name="pvg")


def main_output(task: Task) -> str:
    return "score" if isinstance(task, Score) else "classes"


def train_network(
    network: keras.Model,
    recipe: PvgRecipe,
    task: Task,
    train: tf.data.Dataset,
    dev: tf.data.Dataset,
    progress: keras.callbacks.Callback,
) -> dict[str, list[float]]:
    """Leave `network` with its best epoch's weights, and return the watched loss's history."""
    main = main_output(task)
    losses = {
        main: task.loss,
        "high": keras.losses.BinaryCrossentropy(from_logits=True),
        "emotion": keras.losses.CategoricalCrossentropy(from_logits=True),
    }
    weights = dict(zip(losses, recipe.loss_weights, strict=True))
    network.compile(
        optimizer=keras.optimizers.Adam(recipe.learning_rate),
        loss={name: losses[name] for name in network.output},
        loss_weights={name: weights[name] for name in network.output},
        metrics={main: keras.metrics.MeanMetricWrapper(task.loss, name=WATCHED)},
        steps_per_execution=_STEPS_PER_EXECUTION,
    )
    # Keras puts the output's name before a metric's when there are several outputs.
    watched = f"{main}_{WATCHED}" if len(network.output) > 1 else WATCHED
    watching = {"monitor": f"val_{watched}", "mode": "min"}
    history = network.fit(
        train,
        validation_data=dev,
        epochs=recipe.epochs,
        callbacks=[
            keras.callbacks.ReduceLROnPlateau(factor=0.2, patience=10, **watching),
            keras.callbacks.EarlyStopping(patience=20, restore_best_weights=True, **watching),
            progress,
        ],
        shuffle=False,  # `train` shuffles itself, from the run's seed
        verbose=0,
    ).history
    return {"loss": history[watched], "val_loss": history[f"val_{watched}"]}
