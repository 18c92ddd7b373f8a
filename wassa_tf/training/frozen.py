"""Training PVG's head on cached features."""

import warnings
from collections.abc import Callable

import keras
import numpy as np
import pandas as pd
import tensorflow as tf
from sklearn.feature_selection import r_regression
from sklearn.preprocessing import StandardScaler

from wassa_tf.progress import progress
from wassa_tf.schema import IRI, PERSONALITY
from wassa_tf.systems.pvg import TABLE_2, PvgHead, lexical_scorers
from wassa_tf.systems.recipes import PvgRecipe
from wassa_tf.systems.spec import HeadSpec
from wassa_tf.text import lexicons
from wassa_tf.training.calibration import calibrate
from wassa_tf.training.job import Fitted, Job, graph_inputs

Tensors = dict[str, tf.Tensor]
_HIGH_SCORE = 4.0


def fit_pvg(job: Job, task: str, recipe: PvgRecipe) -> Fitted:
    job = job.usable(task, recipe.writer_columns)
    reads = [job.read(corpus, recipe) for corpus in (job.train, job.dev)]
    spec = job.spec((task,), recipe)
    _describe_writers(spec, recipe, job.train)
    if recipe.lexicons:
        _describe_words(spec, recipe, job, reads[0].text)

    keras.utils.set_random_seed(job.seed)
    head = PvgHead(spec, job.official_nrc)
    train, dev = (
        head.network_inputs(read.features[0], read.text, graph_inputs(corpus)[1])
        for read, corpus in zip(reads, (job.train, job.dev), strict=True)
    )
    labels, dev_labels = (
        {name: tf.constant(job.targets(corpus, name)) for name in dict.fromkeys((task, "emotion"))}
        for corpus in (job.train, job.dev)
    )
    epoch = _compile_epoch(head.network, recipe, task, (train, labels), (dev, dev_labels))
    history = _run_epochs(head.network, epoch, recipe, len(job.train), job.seed, task)

    predicted = head.outputs(reads[1].features[0], reads[1].text, graph_inputs(job.dev)[1])
    calibrate(spec, task, predicted[task].numpy(), dev_labels[task].numpy())
    return Fitted(head, history, picked_epoch=True)


def _scaler(values: np.ndarray) -> tuple[tuple[float, ...], ...]:
    scaler = StandardScaler().fit(np.asarray(values, float))
    return tuple(scaler.mean_.tolist()), tuple(scaler.scale_.tolist())


def _describe_writers(spec: HeadSpec, recipe: PvgRecipe, train: pd.DataFrame) -> None:
    if recipe.demographics:
        for name in ("gender", "education", "race"):
            spec.codes[name] = tuple(sorted(set(train[name].astype(int))))
    if recipe.traits:
        spec.scalers["personality"] = _scaler(train[list(PERSONALITY)])
        spec.scalers["iri"] = _scaler(train[list(IRI)])


def _describe_words(spec: HeadSpec, recipe: PvgRecipe, job: Job, cleaned: tf.Tensor) -> None:
    (task,) = spec.tasks
    source = "official" if job.official_nrc else "emolex"
    names = {"nrc": TABLE_2[task][source].split(), "empath": TABLE_2[task]["empath"].split()}
    whole = {"nrc": job.official_nrc or lexicons.emolex(), "empath": lexicons.empath_categories()}
    if recipe.select_features:
        for kind, scorer in lexical_scorers(**whole).items():
            with warnings.catch_warnings(action="ignore"):  # a feature that never occurs has r 0
                r = r_regression(scorer(cleaned).numpy().astype(float), job.train[task])
            best = np.argsort(-r, kind="stable")[: len(names[kind])]
            names[kind] = [list(whole[kind])[index] for index in best]

    chosen = {kind: lexicons.select(whole[kind], names[kind]) for kind in whole}
    spec.lexicons = {"source": source, **names, "sha256": lexicons.digest(*chosen.values())}
    for kind, scorer in lexical_scorers(**chosen).items():
        spec.scalers[kind] = _scaler(scorer(cleaned))


def _losses(outputs: Tensors, labels: Tensors, task: str) -> Tensors:
    """Each output's loss for each essay. An essay without an emotion adds nothing to that one."""
    losses = {}
    if "score" in outputs:
        losses["score"] = tf.square(outputs["score"][:, 0] - labels[task])
    if "high" in outputs:
        high = tf.cast(labels[task] >= _HIGH_SCORE, tf.float32)
        losses["high"] = tf.nn.sigmoid_cross_entropy_with_logits(high, outputs["high"][:, 0])
    if "emotion" in outputs:
        known = labels["emotion"][:, None] == tf.range(float(outputs["emotion"].shape[1]))
        log_p = tf.nn.log_softmax(outputs["emotion"])
        losses["emotion"] = -tf.reduce_sum(tf.where(known, log_p, 0.0), axis=1)
    return losses


def _compile_epoch(
    network: keras.Model,
    recipe: PvgRecipe,
    task: str,
    train: tuple[Tensors, Tensors],
    dev: tuple[Tensors, Tensors],
) -> Callable[[np.ndarray], tuple[tf.Tensor, tf.Tensor]]:
    """A whole epoch as one XLA program: steps this small are all overhead under `fit`."""
    network.compile(optimizer=keras.optimizers.Adam(recipe.learning_rate))
    network.optimizer.build(network.trainable_weights)
    weights = dict(zip(("score", "high", "emotion"), recipe.loss_weights, strict=True))
    watched = "emotion" if task == "emotion" else "score"
    weights[watched] = recipe.loss_weights[0]

    def step(train: tuple[Tensors, Tensors], rows: tf.Tensor) -> tf.Tensor:
        real = tf.cast(rows >= 0, tf.float32)  # -1 fills up the last batch
        inputs, labels = tf.nest.map_structure(lambda x: tf.gather(x, tf.maximum(rows, 0)), train)
        with tf.GradientTape() as tape:
            losses = _losses(network(inputs, training=True), labels, task)
            each = tf.add_n([weights[name] * loss for name, loss in losses.items()])
            total = tf.reduce_sum(each * real) / tf.reduce_sum(real) + tf.add_n(network.losses)
        gradients = map(tf.convert_to_tensor, tape.gradient(total, network.trainable_weights))
        network.optimizer.apply(list(gradients))
        return tf.reduce_sum(losses[watched] * real)

    @tf.function(autograph=False)
    def epoch(
        train: tuple[Tensors, Tensors], dev: tuple[Tensors, Tensors], batches: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        _, summed = tf.while_loop(
            lambda done, _: done < batches.shape[0],
            lambda done, summed: (done + 1, summed + step(train, batches[done])),
            (0, 0.0),
        )
        dev_loss = _losses(network(dev[0], training=False), dev[1], task)[watched]
        return summed / train[1][task].shape[0], tf.reduce_mean(dev_loss)

    return lambda batches: epoch(train, dev, tf.constant(batches, tf.int32))


def _run_epochs(
    network: keras.Model,
    epoch: Callable[[np.ndarray], tuple[tf.Tensor, tf.Tensor]],
    recipe: PvgRecipe,
    essays: int,
    seed: int,
    task: str,
) -> dict[str, list[float]]:
    history = keras.callbacks.History()
    slow_down = keras.callbacks.ReduceLROnPlateau(factor=0.2, patience=10, mode="min")
    stop = keras.callbacks.EarlyStopping(patience=20, mode="min", restore_best_weights=True)
    callbacks = keras.callbacks.CallbackList([history, slow_down, stop], model=network)
    random = np.random.default_rng(seed)
    filler = np.full(-essays % recipe.batch_size, -1)

    network.stop_training = False
    callbacks.on_train_begin()
    with progress(f"Training for {task}", recipe.epochs) as advance:
        for number in range(recipe.epochs):
            order = np.concatenate([random.permutation(essays), filler])
            loss, dev_loss = epoch(order.reshape(-1, recipe.batch_size))
            callbacks.on_epoch_end(number, {"loss": float(loss), "val_loss": float(dev_loss)})
            advance(1)
            if network.stop_training:
                break
    callbacks.on_train_end()
    return {name: history.history[name] for name in ("loss", "val_loss")}
