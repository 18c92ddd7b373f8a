"""Fitting a cloze head. Its own folds by writer calibrate it."""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.preprocessing import StandardScaler

from wassa_tf.corpora import splits
from wassa_tf.corpora.leaks import people
from wassa_tf.encoder.cache import rows_of
from wassa_tf.progress import progress
from wassa_tf.systems.cloze.attention import MEMBERS
from wassa_tf.systems.cloze.fit_attention import fit_attention
from wassa_tf.systems.cloze.head import ClozeHead
from wassa_tf.systems.cloze.recipe import ClozeRecipe, recipe_for
from wassa_tf.systems.cloze.ridge import Linear, Ridge, Rows
from wassa_tf.systems.job import Job, graph_inputs
from wassa_tf.systems.reader import reader_for
from wassa_tf.systems.spec import HeadSpec
from wassa_tf.tasks import Score, Task

_SMALLEST_STUDY = 100  # essays: a file with fewer counts for less
_SHARE_FLAGGED = 0.02  # of essays like the training ones
_SHRINKAGE = 0.1  # of the covariance, whose smallest directions a few thousand essays cannot tell
_LOGIT_SCALE = 8.0  # brings a least-squares fit of one-hot labels near to a temperature of 1


def fit_cloze(recipe: ClozeRecipe, job: Job) -> ClozeHead:
    head, train = ClozeHead(HeadSpec(job.tasks, recipe)), job.train
    if head.attention:  # now, so that one pass through the encoder serves every pool
        _, windows = reader_for(recipe.reading).windows(*graph_inputs(train))
        job.encoders.fill(head.checkpoint, head.pools, rows_of(windows))
    features, inputs = _read(job, head)
    teacher_inputs = None
    if recipe.teacher and any(isinstance(task, Score) for task in job.tasks):
        teacher = replace(recipe_for(recipe.teacher), with_traits=recipe.with_traits)
        _, teacher_inputs = _read(job, ClozeHead(HeadSpec((), teacher)))

    with progress("Fitting", len(job.tasks) + 1) as advance:
        for task in job.tasks:
            _fit_task(job, head, task, inputs, teacher_inputs)
            advance(1)
        means = features[:, : head.checkpoint.width]
        head.whitening.set_weights(list(_whitening(means)))
        folds, held_out = (
            splits.inner_folds(train, np.ones(len(train), bool), MEMBERS),
            np.zeros(len(train)),
        )
        for fold in set(folds):
            outside = folds == fold
            held_out[outside] = np.linalg.norm(_whitening(means[~outside])(means[outside]), axis=1)
        head.spec.familiar_within = float(np.quantile(held_out, 1 - _SHARE_FLAGGED))
    return head


def _fit_task(
    job: Job, head: ClozeHead, task: Task, inputs: np.ndarray, teacher_inputs: np.ndarray | None
) -> None:
    recipe, rows = head.recipe, splits.labelled(job.train, task)
    essays, inputs = job.train[rows], inputs[rows]
    targets, true = task.targets(essays[task.taught]), task.targets(essays[task.true])
    measured = ~np.isnan(true).any(axis=1)
    folds = splits.inner_folds(essays, measured, MEMBERS)
    writers = people(essays)
    weights = essays["weight"].to_numpy() * np.minimum(
        1, recipe.most_essays_a_writer / np.bincount(writers)[writers]
    )
    levels, penalty, scale = np.zeros(len(essays), int), recipe.penalty, 1.0
    if not isinstance(task, Score):
        rarity = (
            targets @ np.maximum(targets.sum(axis=0), 1) ** -recipe.class_balance
        ) / targets.sum(axis=1)
        weights, penalty, scale = (
            weights * rarity / rarity.mean(),
            recipe.class_penalty,
            _LOGIT_SCALE,
        )
    start = None
    if isinstance(job.start, ClozeHead) and job.start.has_learnt(task):
        kernel = job.start.linear[task.name].kernel.numpy()
        start = np.pad(kernel, [(0, inputs.shape[1] - len(kernel)), (0, 0)])

    def ridge(inputs: np.ndarray, targets: np.ndarray, penalty: float) -> Ridge:
        penalties = np.full(inputs.shape[1], penalty)
        if traits := len(recipe.writer_columns):
            penalties[-traits:] *= (
                StandardScaler().fit(inputs[:, -traits:]).scale_ ** 2 * traits / recipe.trait_weight
            )
        return Ridge(Rows(inputs, targets, weights), levels, [], penalties, start)

    fit = ridge(inputs, scale * targets, penalty)
    held_out = fit.held_out(folds)
    if task.name in head.attention:
        held_out += recipe.attention_weight * fit_attention(job, head, task, essays, weights, folds)
    head.calibrate(task, held_out[measured], true[measured], _study_weights(essays[measured]))
    if teacher_inputs is not None and isinstance(task, Score):
        fit = ridge(
            inputs, ridge(teacher_inputs[rows], targets, penalty).fitted(), recipe.taught_penalty
        )
    head.linear[task.name].set_weights(list(fit.linear))


def _read(job: Job, head: ClozeHead) -> tuple[np.ndarray, np.ndarray]:
    features = job.read(job.train, head).features[0].numpy()
    if isinstance(job.start, ClozeHead):  # whose kernels are in its own units
        head.standard.set_weights(job.start.standard.get_weights())
    else:
        scaler = StandardScaler().fit(features)
        head.standard.set_weights([scaler.mean_, scaler.scale_])
    return features, head.linear_inputs(features, graph_inputs(job.train)[1]).numpy()


def _study_weights(corpus: pd.DataFrame) -> np.ndarray:
    """Each study counts the same, so that intervals hold in a small, hard one too."""
    sizes = corpus.groupby("study")["study"].transform("size").clip(lower=_SMALLEST_STUDY)
    return (1 / sizes / (1 / sizes).mean()).to_numpy()


def _whitening(states: np.ndarray) -> Linear:
    scaler = StandardScaler().fit(states)
    standard = scaler.transform(states)
    variances, directions = np.linalg.eigh(standard.T @ standard / len(states))
    kernel = (
        directions / np.sqrt((variances + _SHRINKAGE) * len(variances)) / scaler.scale_[:, None]
    )
    return Linear(kernel, -scaler.mean_ @ kernel)
