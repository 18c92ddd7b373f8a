"""Fitting PVG on cached features: its scalers and lexical features, then its network."""

import warnings

import keras
import numpy as np
import pandas as pd
import tensorflow as tf
from sklearn.feature_selection import r_regression
from sklearn.preprocessing import StandardScaler

from wassa_tf.encoder.pooling import FrozenPool
from wassa_tf.progress import progress
from wassa_tf.schema import IRI, PERSONALITY
from wassa_tf.systems.job import Job, graph_inputs
from wassa_tf.systems.preprocessor import Encoded, preprocessor_for
from wassa_tf.systems.pvg.head import TABLE_2, PvgHead, lexical_scorers
from wassa_tf.systems.pvg.network import Examples, main_output, train_network
from wassa_tf.systems.pvg.recipe import PvgRecipe, emotion_targets
from wassa_tf.systems.spec import HeadSpec
from wassa_tf.text import lexicons

_HIGH_SCORE = 4.0  # the middle of the scale, from which the side task calls a score high
_FEATURES = {"nrc": 6, "empath": 15}  # as many as Table 2 has


def fit_pvg(recipe: PvgRecipe, job: Job) -> PvgHead:
    (task,) = job.tasks
    preprocessor = preprocessor_for(recipe.reading)
    pool = FrozenPool.of(recipe.pooling, recipe.reading, preprocessor.checkpoint)
    train, dev = (
        preprocessor.read(*graph_inputs(rows), job.encoders, [pool])
        for rows in (job.train, job.dev)
    )
    spec, nrc = HeadSpec(job.tasks, recipe), lexicons.official_nrc(job.nrc) if job.nrc else None
    _describe_writers(spec, recipe, job.train)
    if recipe.lexicons:
        _describe_words(spec, recipe, nrc, train.text, job.train[task.taught])
    with job.seeded():
        head = PvgHead(spec, nrc)

    def examples(corpus: pd.DataFrame, read: Encoded, labels: str) -> Examples:
        values = task.targets(corpus[labels])
        targets = {
            main_output(task): values,
            "high": (values >= _HIGH_SCORE).astype(np.float32),
            "emotion": emotion_targets(corpus),
        }
        inputs = head.network_inputs(read.features[0], read.text, graph_inputs(corpus)[1])
        return inputs, {name: tf.constant(targets[name]) for name in head.network.output}

    shuffled = _batches(examples(job.train, train, task.taught), recipe.batch_size, job.seed)
    held_out = tf.data.Dataset.from_tensors(examples(job.dev, dev, task.true))
    with progress(f"Training for {task.name}", recipe.epochs) as advance:
        bar = keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: advance(1))
        history = train_network(head.network, recipe, task, shuffled, held_out, bar)
    head.record.history, head.record.picked_epoch = history, True

    raw = head.outputs(dev, graph_inputs(job.dev)[1])[task.name]
    head.calibrate(task, raw.numpy(), task.targets(job.dev[task.true]))
    return head


def _batches(examples: Examples, size: int, seed: int) -> tf.data.Dataset:
    """In a new order each epoch. Shuffling row numbers is far quicker than shuffling rows."""
    count = len(examples[0]["text"])
    rows = tf.data.Dataset.range(count).shuffle(count, seed).batch(size)
    return rows.map(lambda batch: tf.nest.map_structure(lambda x: tf.gather(x, batch), examples))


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


def _describe_words(
    spec: HeadSpec,
    recipe: PvgRecipe,
    official_nrc: lexicons.Lexicon | None,
    cleaned: tf.Tensor,
    labels: pd.Series,
) -> None:
    """Table 2's features, or for a task that it lacks, those that go most with the labels."""
    source = "official" if official_nrc else "emolex"
    whole = {"nrc": official_nrc or lexicons.emolex(), "empath": lexicons.empath_categories()}
    papers = TABLE_2.get(spec.tasks[0].name)
    if papers and not recipe.select_features:
        names = {"nrc": papers[source].split(), "empath": papers["empath"].split()}
    else:
        names = {}
        for kind, scorer in lexical_scorers(**whole).items():
            with warnings.catch_warnings(action="ignore"):  # a feature that never occurs has r 0
                r = r_regression(scorer(cleaned).numpy().astype(float), labels)
            best = np.argsort(-r, kind="stable")[: _FEATURES[kind]]
            names[kind] = [list(whole[kind])[index] for index in best]

    chosen = {kind: lexicons.select(whole[kind], names[kind]) for kind in whole}
    spec.lexicons = {"source": source, **names, "sha256": lexicons.digest(*chosen.values())}
    for kind, scorer in lexical_scorers(**chosen).items():
        spec.scalers[kind] = _scaler(scorer(cleaned))
