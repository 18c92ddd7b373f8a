"""Fitting a cloze head in closed form. Its own folds by writer calibrate it."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.preprocessing import StandardScaler

from wassa_tf.evaluation.leaks import writer_groups
from wassa_tf.evaluation.splits import Split, writer_folds
from wassa_tf.progress import progress
from wassa_tf.schema import SCORE_TASKS
from wassa_tf.systems.cloze import ClozeHead
from wassa_tf.systems.recipes import ClozeRecipe, cloze_recipe
from wassa_tf.training.calibration import calibrate
from wassa_tf.training.job import Fitted, Job, graph_inputs
from wassa_tf.training.ridge import Linear, Problem

_FOLDS = 5
_SMALLEST_STUDY = 100  # essays: a file with fewer counts for less
_SHARE_FLAGGED = 0.02  # of essays like the training ones
_SHRINKAGE = 0.1  # of the covariance, whose smallest directions a few thousand essays cannot tell


def fit_cloze(job: Job, tasks: tuple[str, ...], recipe: ClozeRecipe) -> Fitted:
    train = job.train.dropna(subset=list(recipe.writer_columns))
    head, features, inputs = _read(job, train, tasks, recipe)
    spec = head.spec
    own_labels = train.assign(**{task: train[f"own_{task}"] for task in SCORE_TASKS})
    if recipe.teacher:
        teacher = replace(cloze_recipe(recipe.teacher), with_traits=recipe.with_traits)
        *_, teacher_inputs = _read(job, train, tasks, teacher)

    with progress("Fitting", len(tasks) + 1) as advance:
        for task, layer in zip(tasks, head.linear, strict=True):
            rows = job.labelled(train, task)
            labels, own = (job.targets(it[rows], task) for it in (train, own_labels))
            weights = _writer_weights(train[rows], recipe)
            problem = Problem(inputs[rows], labels[:, None], weights, recipe.penalty, recipe)
            if task == "emotion":
                problem = problem.of_classes(len(spec.emotions))
            start = _start(job.start, task, layer.kernel.shape)

            # Without the teacher, who has seen every writer. That errs on the wide side.
            held_out, by_people = problem.held_out(_folds(train[rows]), start), ~np.isnan(own)
            held_out = held_out if task == "emotion" else held_out[:, 0]
            by_study = _study_weights(train[rows][by_people])
            calibrate(spec, task, held_out[by_people], own[by_people], by_study)

            if recipe.teacher and task != "emotion":  # soft labels blur the rare emotions
                problem = problem.taught_from(teacher_inputs[rows])
            layer.set_weights(list(problem.solve(start=start)))
            advance(1)

        means = features[:, : head.checkpoint.width]
        head.whitening.set_weights(list(_whitening(means)))
        held_out = np.zeros(len(train))
        for inside, outside in _folds(train):
            held_out[outside] = np.linalg.norm(_whitening(means[inside])(means[outside]), axis=1)
        spec.familiar_within = float(np.quantile(held_out, 1 - _SHARE_FLAGGED))
    return Fitted(head, {}, len(train), picked_epoch=False)


def _read(
    job: Job, train: pd.DataFrame, tasks: tuple[str, ...], recipe: ClozeRecipe
) -> tuple[ClozeHead, np.ndarray, np.ndarray]:
    """A head that standardises these essays' features, those, and its linear layers' inputs."""
    head, features = ClozeHead(job.spec(tasks, recipe)), job.read(train, recipe).features[0].numpy()
    if job.start:  # whose kernels are in its own units
        head.standard.set_weights([job.start["standard/mean"], job.start["standard/deviation"]])
    else:
        scaler = StandardScaler().fit(features)
        head.standard.set_weights([scaler.mean_, scaler.scale_])
    return head, features, head.linear_inputs(features, graph_inputs(train)[1]).numpy()


def _start(arrays: Mapping[str, np.ndarray], task: str, shape: tuple[int, int]) -> np.ndarray:
    """The kernel that the penalty pulls towards: another model's, or else zero."""
    kernel = np.zeros(shape, np.float32)
    if (known := arrays.get(f"{task}/kernel")) is not None:
        kernel[: len(known)] = known
    return kernel


def _writer_weights(corpus: pd.DataFrame, recipe: ClozeRecipe) -> np.ndarray:
    writers = writer_groups(corpus)
    return np.minimum(1, recipe.most_essays_a_writer / np.bincount(writers)[writers])


def _study_weights(corpus: pd.DataFrame) -> np.ndarray:
    """Each file counts the same, so that intervals hold in a small, hard study too."""
    sizes = corpus.groupby("source")["source"].transform("size").clip(lower=_SMALLEST_STUDY)
    return (1 / sizes / (1 / sizes).mean()).to_numpy()


def _folds(corpus: pd.DataFrame) -> list[Split]:
    return writer_folds(corpus, max(min(_FOLDS, len(set(writer_groups(corpus)))), 2))


def _whitening(states: np.ndarray) -> Linear:
    scaler = StandardScaler().fit(states)
    standard = scaler.transform(states)
    variances, directions = np.linalg.eigh(standard.T @ standard / len(states))
    kernel = (
        directions / np.sqrt((variances + _SHRINKAGE) * len(variances)) / scaler.scale_[:, None]
    )
    return Linear(kernel, -scaler.mean_ @ kernel)
