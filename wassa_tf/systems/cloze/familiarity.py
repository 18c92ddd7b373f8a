"""Learning what a head's training essays look like, so that it can flag text unlike any of them."""

import numpy as np
import pandas as pd

from wassa_tf.corpora import splits
from wassa_tf.systems.cloze.head import ClozeHead
from wassa_tf.systems.cloze.invariance import alike_texts
from wassa_tf.systems.cloze.moments import moments
from wassa_tf.systems.cloze.ridge import Linear
from wassa_tf.systems.job import Job

# At most these shares are flagged: of all the essays, and of the least typical study's.
_SHARE_FLAGGED, _SHARE_OF_A_STUDY = 0.02, 0.05
_SHRINKAGE = 0.1  # of the covariance, whose smallest directions a few thousand essays cannot tell
_FOLDS = 5


def fit_familiarity(job: Job, head: ClozeHead, features: np.ndarray) -> None:
    """Set `head`'s whitening from its essays' `features`, and its limit from held-out ones.

    A study that teaches only classes is left out, since no score was checked on its like. Copies
    that must score as their originals do are put in, so that a mistyped answer is not flagged.
    """
    rows = job.has_score | (not job.has_score.any())
    essays, means = job.train[rows], features[rows]
    if len(copies := alike_texts(job, head).drop_duplicates("essay")):
        copies = copies.assign(study="copies", writer=copies["set"])
        means = np.vstack([means, job.read(copies, head).features[0]])
        essays = pd.concat([essays, copies], ignore_index=True)
    means = means[:, : head.checkpoint.width]

    head.whitening.set_weights(list(_whitening(means)))
    folds = splits.inner_folds(essays, np.ones(len(essays), bool), _FOLDS)
    distances = pd.Series(0.0, essays.index)
    for fold in set(folds):
        outside = folds == fold
        distances[outside] = np.linalg.norm(_whitening(means[~outside])(means[outside]), axis=1)
    limits = distances.groupby(essays["study"]).quantile(1 - _SHARE_OF_A_STUDY)
    head.spec.familiar_within = float(max(*limits, distances.quantile(1 - _SHARE_FLAGGED)))


def _whitening(states: np.ndarray) -> Linear:
    mean, deviation = moments(states)
    standard = ((states - mean) / deviation).astype(states.dtype)
    variances, directions = np.linalg.eigh(standard.T @ standard / len(states))
    kernel = directions / np.sqrt((variances + _SHRINKAGE) * len(variances)) / deviation[:, None]
    return Linear(kernel, -mean @ kernel)
