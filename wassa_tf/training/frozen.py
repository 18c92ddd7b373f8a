"""Fitting PVG on cached features: its scalers and lexical features, then its network."""

import warnings

import keras
import numpy as np
import pandas as pd
import tensorflow as tf
from sklearn.feature_selection import r_regression
from sklearn.preprocessing import StandardScaler

from wassa_tf.schema import IRI, PERSONALITY
from wassa_tf.systems.pvg import TABLE_2, PvgHead, lexical_scorers
from wassa_tf.systems.recipes import PvgRecipe
from wassa_tf.systems.spec import HeadSpec
from wassa_tf.text import lexicons
from wassa_tf.training.calibration import calibrate
from wassa_tf.training.head_loop import train_network
from wassa_tf.training.job import Fitted, Job, graph_inputs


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
    history = train_network(
        head.network, recipe, task, (train, labels), (dev, dev_labels), job.seed
    )

    predicted = head.outputs(reads[1].features[0], reads[1].text, graph_inputs(job.dev)[1])
    calibrate(spec, task, predicted[task].numpy(), dev_labels[task].numpy())
    return Fitted(head, history, len(job.train), picked_epoch=True)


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
