"""Fitting a cloze head. Its own folds by writer calibrate it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from wassa_tf.corpora import splits
from wassa_tf.corpora.leaks import people
from wassa_tf.encoder.cache import rows_of
from wassa_tf.progress import progress
from wassa_tf.systems.cloze.attention import MEMBERS
from wassa_tf.systems.cloze.familiarity import fit_familiarity
from wassa_tf.systems.cloze.fit_attention import fit_attention
from wassa_tf.systems.cloze.head import ClozeHead
from wassa_tf.systems.cloze.invariance import invariance_penalty
from wassa_tf.systems.cloze.moments import moments
from wassa_tf.systems.cloze.recipe import ClozeRecipe
from wassa_tf.systems.cloze.ridge import Ridge, Rows
from wassa_tf.systems.job import Job, graph_inputs, windows_of
from wassa_tf.systems.preprocessor import Encoded
from wassa_tf.systems.spec import HeadSpec
from wassa_tf.tasks import Score, Task

_SMALLEST_STUDY = 100  # essays: one with fewer counts for less in calibration
_LOGIT_SCALE = 8.0  # brings a least-squares fit of one-hot labels near to a temperature of 1
_FEWEST_FOR_ATTENTION = 100  # essays: with fewer it only adds noise to the regression
_MOST_FOR_CHOOSING = 1000  # labels: the recipes' own penalties were chosen on larger studies
_PENALTY_STEP = 4.0
_CONTEXT_PENALTY = 40.0  # earlier turns say far less than a reply's own words do
_GATE_PENALTY, _GATE_LOGIT = 4.0, 4.0  # the gate learns to give each side this logit, or minus it

# The gate and the second expert learn from far more rows than the first does, with larger targets.
# So the texts that must score alike need at least these weights there to count as much.
_GATE_INVARIANCE, _EXPERT_INVARIANCE = 30.0, 6.0

# A column that the shipped models' recipes add: which rows teach the second expert.
GRADED = "graded"


class _Inputs(NamedTuple):
    """What one encoder gives the regressions."""

    features: np.ndarray  # [essays, standardised features and any traits]
    invariance: np.ndarray  # see `invariance_penalty`
    read: Encoded


class _Labelled(NamedTuple):
    """The training essays that have a label for one task."""

    task: Task
    rows: np.ndarray  # which of the job's essays they are
    essays: pd.DataFrame
    targets: np.ndarray  # what is learnt, [essays, units]
    true: np.ndarray  # the same, with NaN where a label cannot measure a model
    weights: np.ndarray
    folds: np.ndarray  # -1 for an essay that is never held out


def fit_cloze(recipe: ClozeRecipe, job: Job) -> ClozeHead:
    """The head that `recipe` gives for every task of `job`."""
    head = _new_head(recipe, job)
    inputs, teacher = _inputs(job, head), _teachers_inputs(job, recipe)
    with progress("Fitting", len(job.tasks) + 1) as advance:
        if GRADED in job.train:
            _fit_gate(job, head, inputs)
        for task in job.tasks:
            _fit_task(job, head, _labelled(job, task, recipe), inputs, teacher)
            advance(1)
        fit_familiarity(job, head, inputs.read.features[0].numpy())
    return head


def _new_head(recipe: ClozeRecipe, job: Job) -> ClozeHead:
    # With no earlier turns to learn from, it must not claim to read them.
    recipe = replace(recipe, with_context=recipe.with_context and "thread" in job.train)
    if job.start is None and len(job.train) < _FEWEST_FOR_ATTENTION:
        recipe = replace(recipe, attention_layer=None)
    head = ClozeHead(
        HeadSpec(job.tasks, replace(recipe, gated=recipe.gated or GRADED in job.train))
    )
    if isinstance(start := job.start, ClozeHead):  # these parts keep its behaviour, so they stay
        if head.stance and start.stance:
            head.stance.copy(start.stance)
        if head.gate and start.gate:
            head.gate.set_weights(start.gate.get_weights())
            for task in filter(start.has_learnt, job.tasks):
                head.expert[task.name].set_weights(start.expert[task.name].get_weights())
    return head


def _inputs(job: Job, head: ClozeHead) -> _Inputs:
    """The head learns here to standardise its features."""
    if attended := [task for task in job.tasks if task.name in head.attention]:
        # Before anything is read, so that one pass through the encoder serves every pool.
        rows = np.any([splits.labelled(job.train, task) for task in attended], axis=0)
        windows = windows_of(job.train[rows], head.recipe.reading)
        job.encoders.fill(head.checkpoint, head.pools, rows_of(windows))
    read = job.read(job.train, head)
    if isinstance(job.start, ClozeHead):  # its kernels expect its own means and deviations
        head.standard.set_weights(job.start.standard.get_weights())
    else:  # on the main studies alone, since the scores' scale is theirs
        main = read.features[0][splits.measurable(job.train, job.tasks)]
        head.standard.set_weights(list(moments(main)))
    features = head.linear_inputs(read.features[0], graph_inputs(job.train)[1]).numpy()
    return _Inputs(features, invariance_penalty(job, head), read)


def _teachers_inputs(job: Job, recipe: ClozeRecipe) -> _Inputs | None:
    """The teacher is this `recipe`'s own regression, on the features of a stronger encoder."""
    if not (isinstance(job.teacher, ClozeRecipe) and job.has_score.any()):
        return None
    recipe = replace(recipe, reading=job.teacher.reading, pooling=job.teacher.pooling)
    return _inputs(replace(job, train=job.train[job.has_score]), ClozeHead(HeadSpec((), recipe)))


def _labelled(job: Job, task: Task, recipe: ClozeRecipe) -> _Labelled:
    rows = splits.labelled(job.train, task)
    essays = job.train[rows]
    targets, true = task.targets(essays[task.taught]), task.targets(essays[task.true])
    folds = splits.inner_folds(essays, ~np.isnan(true).any(axis=1), MEMBERS)
    return _Labelled(task, rows, essays, targets, true, _weights(essays, targets, recipe), folds)


def _fit_task(
    job: Job, head: ClozeHead, data: _Labelled, inputs: _Inputs, teacher: _Inputs | None
) -> None:
    """Fit each part of `head` for one task, and calibrate it on their held-out predictions."""
    task, measured = data.task, data.folds >= 0
    kept = head.gated(task, inputs.features[data.rows]).numpy()  # zero, unless it is adapting
    rest = data._replace(targets=data.targets - kept / _scale(task))
    held_out = _fit_linear(job, head, rest, inputs, teacher) + kept
    if GRADED in job.train:
        held_out = _fit_expert(head, data, inputs, held_out)
    if task.name in head.attention:
        raw = (np.float32(outputs) for outputs in (held_out, _fit_attention(job, head, data)))
        held_out = np.asarray(head.blend(task, inputs.features[data.rows], *raw))
    held_out, true = held_out[measured], data.true[measured]
    if head.context:
        turns = head.context_inputs(inputs.read).numpy()[data.rows][measured]
        errors = Rows(turns, _scale(task) * true - held_out, data.weights[measured])
        held_out = held_out + _fit_context(head, task, errors, data.folds[measured])
    if head.stance is not None:
        features = inputs.features[data.rows][measured, : head.pool.size]
        held_out = head.stance.pull({task.name: held_out.astype(np.float32)}, features)[task.name]
    head.calibrate(task, np.asarray(held_out), true, _study_weights(data.essays[measured]))


def _fit_linear(
    job: Job, head: ClozeHead, data: _Labelled, inputs: _Inputs, teacher: _Inputs | None
) -> np.ndarray:
    """Returns each essay's prediction from a fit without its fold."""
    recipe, task, features = head.recipe, data.task, inputs.features[data.rows]
    levels = _levels(data)

    def ridge(
        features: np.ndarray, targets: np.ndarray, penalty: float, invariance: np.ndarray
    ) -> Ridge:
        matrix = _penalty_matrix(features, penalty, invariance, recipe)
        rows = Rows(features, targets, data.weights)
        return Ridge(rows, levels, matrix, _start(job, task, features))

    usual = recipe.penalty if isinstance(task, Score) else recipe.class_penalty
    penalties, targets = [usual], _scale(task) * data.targets
    if len(targets) <= _MOST_FOR_CHOOSING:
        penalties += [usual / _PENALTY_STEP, usual * _PENALTY_STEP]
    fits = [ridge(features, targets, penalty, inputs.invariance) for penalty in penalties]
    # Without the teacher, who has seen every writer. That makes the intervals a little too wide.
    predictions = [fit.held_out(data.folds) for fit in fits]
    best = _clearly_best(predictions, targets, data)
    penalty, fit, held_out = penalties[best], fits[best], predictions[best]
    if teacher is not None and isinstance(task, Score):  # soft labels would blur the rare classes
        theirs = teacher.features[data.rows[job.has_score]]
        scores = ridge(theirs, data.targets, penalty, teacher.invariance).fitted()
        fit = ridge(features, scores, recipe.taught_penalty, inputs.invariance)
    head.linear[task.name].set_weights(list(fit.linear))
    return held_out


def _clearly_best(predictions: list[np.ndarray], targets: np.ndarray, data: _Labelled) -> int:
    """Which held-out `predictions` to take: the first, unless one beats it by a standard error."""
    errors = ((np.array(predictions) - targets) ** 2).sum(axis=2) * data.weights
    gains = (errors[0] - errors)[:, data.folds >= 0]
    return int(np.argmax(gains.mean(axis=1) - gains.std(axis=1) / np.sqrt(gains.shape[1])))


def _fit_gate(job: Job, head: ClozeHead, inputs: _Inputs) -> None:
    assert head.gate is not None
    logits = np.where(job.train[GRADED], _GATE_LOGIT, -_GATE_LOGIT)[:, None]
    rows = Rows(inputs.features, logits, np.ones(len(logits)))
    invariance = inputs.invariance * max(1, _GATE_INVARIANCE / head.recipe.invariance_weight)
    penalty = _penalty_matrix(inputs.features, _GATE_PENALTY, invariance, head.recipe)
    head.gate.set_weights(list(Ridge(rows, np.zeros(len(logits), int), penalty).linear))


def _fit_expert(
    head: ClozeHead, data: _Labelled, inputs: _Inputs, held_out: np.ndarray
) -> np.ndarray:
    """Fit the graded rows alone. Returns the first expert's `held_out`, mixed with that fit."""
    task, features = data.task, inputs.features[data.rows]
    graded = data.essays[GRADED].to_numpy()
    weights = (data.weights / data.essays["weight"].to_numpy())[graded]  # its studies count alike
    rows = Rows(features[graded], _scale(task) * data.targets[graded], weights)
    invariance = inputs.invariance * max(1, _EXPERT_INVARIANCE / head.recipe.invariance_weight)
    penalty = _penalty_matrix(features, head.recipe.expert_penalty, invariance, head.recipe)
    expert = Ridge(rows, np.zeros(len(weights), int), penalty).linear
    # Stored as its difference from the first expert, so that adapting that one moves every score.
    first = head.linear[task.name].get_weights()
    head.expert[task.name].set_weights([a - b for a, b in zip(expert, first, strict=True)])
    return held_out + head.second_share(features).numpy() * (expert(features) - held_out)


def _scale(task: Task) -> float:
    return 1.0 if isinstance(task, Score) else _LOGIT_SCALE


def _levels(data: _Labelled) -> np.ndarray:
    """Each essay's intercept. A study whose scores are on another scale has its own."""
    studies = data.essays["study"]
    own_level = ~studies.isin(studies[data.folds >= 0]) & isinstance(data.task, Score)
    return pd.factorize(studies.where(own_level))[0] + 1


def _fit_attention(job: Job, head: ClozeHead, data: _Labelled) -> np.ndarray:
    # Attention reads no traits, so on the same essays a text-only head would fit it alike.
    name = data.task.name
    key = (name, replace(head.recipe, with_traits=False), tuple(data.essays.index))
    if key not in job.fitted:
        logits = fit_attention(job, head, data.task, data.essays, data.weights, data.folds)
        job.fitted[key] = head.attention[name].get_weights(), logits
    learnt, logits = job.fitted[key]
    head.attention[name].set_weights(learnt)
    return logits


def _fit_context(head: ClozeHead, task: Task, errors: Rows, folds: np.ndarray) -> np.ndarray:
    """For a model adapted from one that encodes each turn alone: they mend the reply's errors."""
    penalties = _CONTEXT_PENALTY * np.eye(errors.inputs.shape[1], dtype=np.float32)
    fit = Ridge(errors, None, penalties)
    head.context[task.name].set_weights(list(fit.linear))
    return fit.held_out(folds)


def _weights(essays: pd.DataFrame, targets: np.ndarray, recipe: ClozeRecipe) -> np.ndarray:
    writers = people(essays)
    shares = np.minimum(1, recipe.most_essays_a_writer / np.bincount(writers)[writers])
    weights = essays["weight"].to_numpy() * shares
    if targets.shape[1] > 1:  # rare classes weigh more, within each study
        sizes = (
            pd.DataFrame(targets).groupby(essays["study"].to_numpy()).transform("sum").to_numpy()
        )
        rarity = pd.Series(
            ((targets * sizes).sum(axis=1) / targets.sum(axis=1)) ** -recipe.class_balance
        )
        weights *= rarity / rarity.groupby(essays["study"].to_numpy()).transform("mean")
    return np.asarray(weights)


def _penalty_matrix(
    features: np.ndarray, penalty: float, invariance: np.ndarray, recipe: ClozeRecipe
) -> np.ndarray:
    size, traits = len(invariance), len(recipe.writer_columns)
    penalties = np.full(size + traits, penalty, np.float32)
    if traits:
        deviations = moments(features[:, size:])[1]
        penalties[size:] *= deviations**2 * traits / recipe.trait_weight
    return np.diag(penalties) + np.pad(invariance, (0, traits))


def _start(job: Job, task: Task, features: np.ndarray) -> np.ndarray | None:
    """The kernel to adapt, with zeros for any traits."""
    if not (isinstance(job.start, ClozeHead) and job.start.has_learnt(task)):
        return None
    kernel = job.start.linear[task.name].kernel.numpy()
    return np.pad(kernel, [(0, features.shape[1] - len(kernel)), (0, 0)])


def _study_weights(corpus: pd.DataFrame) -> np.ndarray:
    """Each study counts the same, so that intervals hold in a small, hard one too."""
    sizes = corpus.groupby("study")["study"].transform("size").clip(lower=_SMALLEST_STUDY)
    return (1 / sizes / (1 / sizes).mean()).to_numpy()
