"""Fitting a cloze head. Its own folds by writer calibrate it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.preprocessing import StandardScaler

from wassa_tf.behaviour.teaching import sets
from wassa_tf.corpora import splits
from wassa_tf.corpora.leaks import people
from wassa_tf.encoder.cache import rows_of
from wassa_tf.progress import progress
from wassa_tf.systems.cloze import behaviour
from wassa_tf.systems.cloze.attention import MEMBERS
from wassa_tf.systems.cloze.familiarity import fit_familiarity
from wassa_tf.systems.cloze.fit_attention import fit_attention
from wassa_tf.systems.cloze.head import ClozeHead
from wassa_tf.systems.cloze.recipe import ClozeRecipe, recipe_for
from wassa_tf.systems.cloze.ridge import Ridge, Rows
from wassa_tf.systems.job import Job, graph_inputs
from wassa_tf.systems.preprocessor import Encoded
from wassa_tf.systems.preprocessor import preprocessor_for as reader_for
from wassa_tf.systems.spec import HeadSpec
from wassa_tf.tasks import Score, Task

_SMALLEST_STUDY = 100  # essays: one with fewer counts for less in calibration
_LOGIT_SCALE = 8.0  # brings a least-squares fit of one-hot labels near to a temperature of 1
_SENTENCE_WEIGHT = 0.3  # of a model-written sentence, to an essay's 1
_CONTEXT_PENALTY = 40.0  # earlier turns say far less than a reply's own words do


class _Inputs(NamedTuple):
    """What one encoder gives the regressions."""

    essays: np.ndarray  # [training essays, features and any traits]
    invariance: np.ndarray  # see `behaviour.invariance_penalty`
    read: Encoded


def fit_cloze(recipe: ClozeRecipe, job: Job) -> ClozeHead:
    stances = tuple(sets.pulls(job.tasks).index) * recipe.behaviour
    # With no earlier turns to learn from, it must not claim to read them.
    with_context = recipe.with_context and "thread" in job.train
    head = ClozeHead(
        HeadSpec(job.tasks, replace(recipe, stances=stances, with_context=with_context))
    )
    if attended := [task for task in job.tasks if task.name in head.attention]:
        # Now, so that one pass through the encoder serves every pool.
        rows = np.any([splits.labelled(job.train, task) for task in attended], axis=0)
        _, windows = reader_for(recipe.reading).windows(*graph_inputs(job.train[rows]))
        job.encoders.fill(head.checkpoint, head.pools, rows_of(windows))
    inputs, teacher = _read(job, head), None
    scored = behaviour.has_score(job)
    if recipe.teacher and scored.any():
        # The student's own settings, on the features of the teacher's encoder.
        theirs = recipe_for(recipe.teacher)
        reading = replace(theirs.reading, blind=recipe.reading.blind)
        taught_by = ClozeHead(
            HeadSpec((), replace(recipe, reading=reading, pooling=theirs.pooling))
        )
        teacher = _read(replace(job, train=job.train[scored]), taught_by)

    with progress("Fitting", len(job.tasks) + 1) as advance:
        if head.stance is not None:
            behaviour.fit_stance(
                job, head, inputs.essays[scored, : head.pool.size], inputs.invariance
            )
        for task in job.tasks:
            _fit_task(job, head, task, inputs, teacher)
            advance(1)
        fit_familiarity(job, head, inputs.read.features[0].numpy())
    return head


def _read(job: Job, head: ClozeHead) -> _Inputs:
    """The head learns here to standardise its features."""
    read = job.read(job.train, head)
    if isinstance(job.start, ClozeHead):  # whose kernels are in its own units
        head.standard.set_weights(job.start.standard.get_weights())
    else:  # related studies would set the units of the ones that matter
        scaler = StandardScaler().fit(read.features[0][splits.measurable(job.train, job.tasks)])
        head.standard.set_weights([scaler.mean_, scaler.scale_])
    essays = head.linear_inputs(read.features[0], graph_inputs(job.train)[1]).numpy()
    return _Inputs(essays, behaviour.invariance_penalty(job, head), read)


def _fit_task(
    job: Job, head: ClozeHead, task: Task, inputs: _Inputs, teacher: _Inputs | None
) -> None:
    recipe, rows = head.recipe, splits.labelled(job.train, task)
    essays, features = job.train[rows], inputs.essays[rows]
    if recipe.behaviour and len(written := sets.sentences(task)):
        essays, features = _with_sentences(job, head, essays, features, written)
    targets, true = task.targets(essays[task.taught]), task.targets(essays[task.true])
    measured = ~np.isnan(true).any(axis=1)
    folds = splits.inner_folds(essays, measured, MEMBERS)
    weights, is_score = _weights(essays, targets, recipe), isinstance(task, Score)
    # A study with no true score has an intercept, and so a level, of its own. Classes need none.
    own_level = ~essays["study"].isin(essays["study"][measured]) & is_score
    levels = pd.factorize(essays["study"].where(own_level))[0] + 1
    scale, penalty = (1, recipe.penalty) if is_score else (_LOGIT_SCALE, recipe.class_penalty)

    def ridge(
        features: np.ndarray, targets: np.ndarray, penalty: float, invariance: np.ndarray
    ) -> Ridge:
        matrix = _penalty_matrix(features, penalty, invariance, recipe)
        return Ridge(Rows(features, targets, weights), levels, matrix, _start(job, task, features))

    # Calibrated without the teacher, who has seen every writer. That errs on the wide side.
    fit = ridge(features, scale * targets, penalty, inputs.invariance)
    held_out = fit.held_out(folds)
    if teacher is not None and is_score:  # soft labels would blur the rare classes
        theirs = teacher.essays[rows[behaviour.has_score(job)]]
        scores = ridge(theirs, targets, penalty, teacher.invariance).fitted()
        fit = ridge(features, scores, recipe.taught_penalty, inputs.invariance)
    head.linear[task.name].set_weights(list(fit.linear))

    if task.name in head.attention:
        # Attention reads no traits, so on the same essays a text-only head would fit it alike.
        key = (task.name, replace(recipe, with_traits=False), tuple(job.train.index[rows]))
        if key not in job.fitted:
            logits = fit_attention(job, head, task, essays, weights, folds)
            job.fitted[key] = head.attention[task.name].get_weights(), logits
        learnt, logits = job.fitted[key]
        head.attention[task.name].set_weights(learnt)
        held_out = head.blend(task, held_out, logits)
    held_out, true, features = held_out[measured], true[measured], features[measured]
    if head.context:
        turns = head.context_inputs(inputs.read).numpy()[rows][measured[: rows.sum()]]
        errors = Rows(turns, scale * true - held_out, weights[measured])
        held_out = held_out + _fit_context(head, task, errors, folds[measured])
    if head.stance is not None:
        raw = {task.name: held_out.astype(np.float32)}
        held_out = np.asarray(head.stance.pull(raw, features[:, : head.pool.size])[task.name])
    head.calibrate(task, held_out, true, _study_weights(essays[measured]))


def _fit_context(head: ClozeHead, task: Task, errors: Rows, folds: np.ndarray) -> np.ndarray:
    """Earlier turns learn to mend the errors made without them, so a lone reply loses nothing."""
    penalties = _CONTEXT_PENALTY * np.eye(errors.inputs.shape[1], dtype=np.float32)
    fit = Ridge(errors, None, penalties)
    head.context[task.name].set_weights(list(fit.linear))
    return fit.held_out(folds)


def _with_sentences(
    job: Job, head: ClozeHead, essays: pd.DataFrame, features: np.ndarray, written: pd.DataFrame
) -> tuple[pd.DataFrame, np.ndarray]:
    written = written.assign(study="model-written", writer="", weight=_SENTENCE_WEIGHT)
    _, windows = reader_for(head.recipe.reading).windows(*graph_inputs(written))
    job.encoders.fill(head.checkpoint, head.pools, rows_of(windows))
    texts = behaviour.standard_features(job, head, written["essay"].tolist())
    traits = np.tile(
        features[:, head.pool.size :].mean(axis=0), (len(texts), 1)
    )  # an average writer
    return pd.concat([essays, written], ignore_index=True), np.vstack(
        [features, np.hstack([texts, traits])]
    )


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
        deviations = StandardScaler().fit(features[:, size:]).scale_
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
