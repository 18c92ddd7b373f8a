"""Fitting a cloze head. Its own folds by writer calibrate it."""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.preprocessing import StandardScaler

from wassa_tf.encoder.cache import rows_of
from wassa_tf.corpora.leaks import writer_groups
from wassa_tf.corpora.splits import Split, writer_folds
from wassa_tf.progress import progress
from wassa_tf.schema import SCORE_TASKS
from wassa_tf.systems.attention import MEMBERS
from wassa_tf.systems.cloze import ClozeHead
from wassa_tf.systems.reader import reader_for
from wassa_tf.systems.recipes import ClozeRecipe, cloze_recipe
from wassa_tf.training.attention import fit_attention
from wassa_tf.training.calibration import calibrate
from wassa_tf.training.job import Fitted, Job, graph_inputs
from wassa_tf.training.ridge import Linear, Problem

_SMALLEST_STUDY = 100  # essays: a file with fewer counts for less
_SHARE_FLAGGED = 0.02  # of essays like the training ones
_SHRINKAGE = 0.1  # of the covariance, whose smallest directions a few thousand essays cannot tell


def fit_cloze(job: Job, tasks: tuple[str, ...], recipe: ClozeRecipe) -> Fitted:
    train = job.train.dropna(subset=list(recipe.writer_columns))
    head = ClozeHead(job.spec(tasks, recipe))
    spec = head.spec
    if head.attention is not None:  # now, so that one pass through the encoder serves both pools
        _, windows = reader_for(recipe.reading).windows(*graph_inputs(train))
        job.encoders.fill(head.checkpoint, head.pools, rows_of(windows))
    features, inputs = _read(job, train, head)
    own_labels = train.assign(**{task: train[f"own_{task}"] for task in SCORE_TASKS})
    if recipe.teacher:
        teacher = replace(cloze_recipe(recipe.teacher), with_traits=recipe.with_traits)
        _, teacher_inputs = _read(job, train, ClozeHead(job.spec(tasks, teacher)))

    with progress("Fitting", len(tasks) + 1) as advance:
        for task, layer in zip(tasks, head.linear, strict=True):
            rows = job.labelled(train, task)
            labels, own = (job.targets(it[rows], task) for it in (train, own_labels))
            weights, start = _writer_weights(train[rows], recipe), job.start.get(f"{task}/kernel")
            problem = Problem(inputs[rows], labels[:, None], weights, recipe.penalty, recipe, start)
            if task == "emotion":
                problem = problem.of_classes(len(spec.emotions))

            # Without the teacher, who has seen every writer. That errs on the wide side.
            folds, by_people = _folds(train[rows]), ~np.isnan(own)
            held_out = problem.held_out(folds)
            if task != "emotion":
                held_out = held_out[:, 0]
            elif head.attention is not None:
                attended = fit_attention(job, head, train[rows], problem.weights, folds)
                held_out += recipe.attention_weight * attended
            by_study = _study_weights(train[rows][by_people])
            calibrate(spec, task, held_out[by_people], own[by_people], by_study)

            if recipe.teacher and task != "emotion":  # soft labels blur the rare emotions
                problem = problem.taught_from(teacher_inputs[rows])
            layer.set_weights(list(problem.solve()))
            advance(1)

        means = features[:, : head.checkpoint.width]
        head.whitening.set_weights(list(_whitening(means)))
        held_out = np.zeros(len(train))
        for inside, outside in _folds(train):
            held_out[outside] = np.linalg.norm(_whitening(means[inside])(means[outside]), axis=1)
        spec.familiar_within = float(np.quantile(held_out, 1 - _SHARE_FLAGGED))
    return Fitted(head, {}, len(train), picked_epoch=False)


def _read(job: Job, train: pd.DataFrame, head: ClozeHead) -> tuple[np.ndarray, np.ndarray]:
    """These essays' features and the linear layers' inputs. The head learns to standardise them."""
    features = job.read(train, head.recipe).features[0].numpy()
    if job.start:  # whose kernels are in its own units
        head.standard.set_weights([job.start["standard/mean"], job.start["standard/deviation"]])
    else:
        scaler = StandardScaler().fit(features)
        head.standard.set_weights([scaler.mean_, scaler.scale_])
    return features, head.linear_inputs(features, graph_inputs(train)[1]).numpy()


def _writer_weights(corpus: pd.DataFrame, recipe: ClozeRecipe) -> np.ndarray:
    writers = writer_groups(corpus)
    return np.minimum(1, recipe.most_essays_a_writer / np.bincount(writers)[writers])


def _study_weights(corpus: pd.DataFrame) -> np.ndarray:
    """Each file counts the same, so that intervals hold in a small, hard study too."""
    sizes = corpus.groupby("source")["source"].transform("size").clip(lower=_SMALLEST_STUDY)
    return (1 / sizes / (1 / sizes).mean()).to_numpy()


def _folds(corpus: pd.DataFrame) -> list[Split]:
    return writer_folds(corpus, max(min(MEMBERS, len(set(writer_groups(corpus)))), 2))


def _whitening(states: np.ndarray) -> Linear:
    scaler = StandardScaler().fit(states)
    standard = scaler.transform(states)
    variances, directions = np.linalg.eigh(standard.T @ standard / len(states))
    kernel = (
        directions / np.sqrt((variances + _SHRINKAGE) * len(variances)) / scaler.scale_[:, None]
    )
    return Linear(kernel, -scaler.mean_ @ kernel)
