"""Turning the model-written sets of texts into a cloze head's training signal."""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import linalg
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from wassa_tf.behaviour.teaching import sets
from wassa_tf.corpora import splits
from wassa_tf.systems.cloze.head import ClozeHead
from wassa_tf.systems.cloze.ridge import Linear
from wassa_tf.systems.job import Job
from wassa_tf.tasks import Score

# Noise in one text's score averages out of a study. A drift that all share does not, so each kind
# of edit's mean change weighs this many times more.
_DRIFT_WEIGHT = 12.0


def standard_features(job: Job, head: ClozeHead, texts: Sequence[str]) -> np.ndarray:
    """What `head`'s linear layers read of `texts`."""
    features = job.read(pd.DataFrame({"essay": texts}), head).features[0]
    return head.standard(features).numpy()


def varied_texts(job: Job, head: ClozeHead) -> pd.DataFrame:
    """The sets of texts that `head` must score the same."""
    translated = not head.recipe.reading.english_only
    return sets.invariances(_essays_to_vary(job), translated, head.recipe.asides)


def invariance_penalty(job: Job, head: ClozeHead) -> np.ndarray:
    """[features, features]: w' P w is how far a kernel w moves texts that should score the same."""
    size, recipe = head.pool.size, head.recipe
    if not recipe.behaviour:
        return np.zeros((size, size), np.float32)
    texts = varied_texts(job, head)
    features = pd.DataFrame(standard_features(job, head, texts["text"].tolist()))
    changes = features - features.groupby(texts["set"]).transform("mean")
    changes[texts["kind"].isin(sets.languages())] *= np.sqrt(recipe.translation_weight)
    by_kind = changes.groupby(texts["kind"])
    drifts = by_kind.mean().mul(np.sqrt(_DRIFT_WEIGHT * by_kind.size()), axis=0)
    rows = np.vstack([changes, drifts], dtype=np.float32)
    return recipe.invariance_weight * (rows.T @ rows)


def fit_stance(job: Job, head: ClozeHead, essays: np.ndarray, invariance: np.ndarray) -> None:
    """Teach `head` the written stances. The training `essays`' features count as having none.

    A few of those are cold, but their labels already say what they should score.
    """
    assert head.stance is not None
    stances, start = head.recipe.stances, job.start
    if isinstance(start, ClozeHead) and start.stance and start.recipe.stances == stances:
        kernel, bias, _ = start.stance.get_weights()  # which have seen far more real essays
    else:
        kernel, bias = _classifier(job, head, essays, invariance)
    pulls = sets.pulls(job.tasks).reindex(["", *stances], columns=head.stance.scores).fillna(0)
    head.stance.set_weights(
        [kernel, bias, np.minimum(head.recipe.stance_strength * pulls.to_numpy(), 1)]
    )


def _classifier(job: Job, head: ClozeHead, essays: np.ndarray, invariance: np.ndarray) -> Linear:
    recipe, texts = head.recipe, sets.stances(job.tasks, _essays_to_vary(job))
    classes = pd.Index(recipe.stances).get_indexer(texts["stance"]) + 1
    inputs = np.vstack([standard_features(job, head, texts["text"].tolist()), essays])
    # However few the real essays, they must outweigh the written texts, as they do in use.
    each = max(2 * len(texts) / len(essays), 1)
    # Padded warm texts get no more, or padding would become a sign of warmth.
    written = np.where((classes > 0) | texts["padded"], 1, recipe.stance_warm_weight)
    weights = np.concatenate([written, np.full(len(essays), each)], dtype=np.float32)

    # scikit-learn penalises a kernel's length. In these coordinates, that is its invariance too.
    penalty = np.eye(len(invariance), dtype=np.float32) + recipe.stance_invariance * invariance
    factor = linalg.cholesky(penalty, lower=True, overwrite_a=True)
    classifier = LogisticRegression(C=recipe.stance_fit, max_iter=recipe.stance_steps)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        coordinates = linalg.solve_triangular(factor, inputs.T, lower=True).T
        classifier.fit(coordinates, np.pad(classes, (0, len(essays))), weights)
    kernel = linalg.solve_triangular(factor, classifier.coef_.T, lower=True, trans="T")
    return Linear(recipe.stance_sharpness * kernel, recipe.stance_sharpness * classifier.intercept_)


def has_score(job: Job) -> np.ndarray:
    """Which training essays teach a score, and not only classes."""
    scores = [task.taught for task in job.tasks if isinstance(task, Score)]
    return job.train[scores].notna().any(axis=1).to_numpy()


def _essays_to_vary(job: Job) -> list[str]:
    return job.train["essay"][splits.measurable(job.train, job.tasks)].tolist()
