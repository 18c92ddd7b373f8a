"""Fitting a cloze head in closed form. Its own folds by writer calibrate it."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler

from wassa_tf.evaluation.leaks import writer_groups
from wassa_tf.evaluation.splits import Split, writer_folds
from wassa_tf.progress import progress
from wassa_tf.schema import SCORE_TASKS
from wassa_tf.systems.cloze import ClozeHead
from wassa_tf.systems.recipes import ClozeRecipe
from wassa_tf.training.calibration import calibrate
from wassa_tf.training.job import Fitted, Job

_FOLDS = 5
_LOGIT_SCALE = 8.0  # brings a least-squares fit of one-hot labels near to a temperature of 1
_SHARE_FLAGGED = 0.02  # of essays like the training ones
_SHRINKAGE = 0.1  # of the covariance, whose smallest directions a few thousand essays cannot tell


class Linear(NamedTuple):
    kernel: np.ndarray
    bias: np.ndarray

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return inputs @ self.kernel + self.bias


def fit_cloze(job: Job, tasks: tuple[str, ...], recipe: ClozeRecipe) -> Fitted:
    train = job.train.dropna(subset=list(recipe.writer_columns))
    features = job.read(train, recipe).features[0].numpy()
    inputs = np.hstack([features, train[list(recipe.writer_columns)].to_numpy(np.float32)])
    spec = job.spec(tasks, recipe)
    head = ClozeHead(spec)
    own_labels = train.assign(**{task: train[f"own_{task}"] for task in SCORE_TASKS})

    with progress("Fitting", len(tasks) + 1) as advance:
        for task, layer in zip(tasks, head.linear, strict=True):
            rows = job.labelled(train, task)
            start = _start(job.start, task, layer.kernel.shape)
            labels, own = (job.targets(it[rows], task) for it in (train, own_labels))
            fitted, held_out = _fit_task(inputs[rows], labels, train[rows], task, recipe, start)
            layer.set_weights(list(fitted))
            by_people = ~np.isnan(own)
            weights = _writer_weights(train[rows], recipe)[by_people]
            calibrate(spec, task, held_out[by_people], own[by_people], weights)
            advance(1)

        means = features[:, : head.checkpoint.width]
        head.whitening.set_weights(list(_whitening(means)))
        held_out = np.zeros(len(train))
        for inside, outside in _folds(train):
            held_out[outside] = np.linalg.norm(_whitening(means[inside])(means[outside]), axis=1)
        spec.familiar_within = float(np.quantile(held_out, 1 - _SHARE_FLAGGED))
    return Fitted(head, {}, len(train), picked_epoch=False)


def _start(arrays: Mapping[str, np.ndarray], task: str, shape: tuple[int, int]) -> np.ndarray:
    """The kernel that the penalty pulls towards: another model's, or else zero."""
    kernel = np.zeros(shape, np.float32)
    if (known := arrays.get(f"{task}/kernel")) is not None:
        kernel[: len(known)] = known
    return kernel


def _fit_task(
    inputs: np.ndarray,
    labels: np.ndarray,
    corpus: pd.DataFrame,
    task: str,
    recipe: ClozeRecipe,
    start: np.ndarray,
) -> tuple[Linear, np.ndarray]:
    """The fit on every row, and each row's prediction from a fit that lacked its writer."""
    weights, targets, penalty = _writer_weights(corpus, recipe), labels[:, None], recipe.penalty
    if task == "emotion":
        classes = labels.astype(int)
        rarity = np.bincount(classes)[classes] ** -recipe.class_balance
        weights, penalty = weights * rarity / rarity.mean(), recipe.emotion_penalty
        targets = _LOGIT_SCALE * np.eye(start.shape[1], dtype=np.float32)[classes]
    traits = len(recipe.writer_columns)
    size = inputs.shape[1] - traits
    # All the text features together count as 1, and all the traits as `trait_weight`.
    emphasis = np.sqrt([1 / size] * size + [recipe.trait_weight / max(traits, 1)] * traits)
    left_over = targets - inputs @ start

    def fit(rows: np.ndarray) -> Linear:
        scaler = StandardScaler().fit(inputs[rows])
        scale = (emphasis / scaler.scale_).astype(np.float32)
        scaled = (inputs[rows] - scaler.mean_.astype(np.float32)) * scale
        ridge = Ridge(penalty, copy_X=False).fit(scaled, left_over[rows], weights[rows])
        change = ridge.coef_.reshape(-1, len(scale)).T * scale[:, None]
        return Linear(start + change, ridge.intercept_ - scaler.mean_ @ change)

    held_out = np.zeros(targets.shape)
    for inside, outside in _folds(corpus):
        held_out[outside] = fit(inside)(inputs[outside])
    return fit(np.arange(len(inputs))), held_out if task == "emotion" else held_out[:, 0]


def _writer_weights(corpus: pd.DataFrame, recipe: ClozeRecipe) -> np.ndarray:
    writers = writer_groups(corpus)
    return np.minimum(1, recipe.most_essays_a_writer / np.bincount(writers)[writers])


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
