"""Learning what a head's training essays look like, so that it can flag text unlike any of them."""

import numpy as np
import pandas as pd
from sklearn.preprocessing import StandardScaler

from wassa_tf.corpora import splits
from wassa_tf.systems.cloze.head import ClozeHead
from wassa_tf.systems.cloze.ridge import Linear

_SHARE_FLAGGED = 0.02  # of the least typical study's essays
_SHRINKAGE = 0.1  # of the covariance, whose smallest directions a few thousand essays cannot tell
_FOLDS = 5


def fit_familiarity(head: ClozeHead, features: np.ndarray, essays: pd.DataFrame) -> None:
    """Set `head`'s whitening from the `features` of `essays`, and its limit from held-out ones."""
    means = features[:, : head.checkpoint.width]
    head.whitening.set_weights(list(_whitening(means)))
    folds = splits.inner_folds(essays, np.ones(len(essays), bool), _FOLDS)
    distances = pd.Series(0.0, essays.index)
    for fold in set(folds):
        outside = folds == fold
        distances[outside] = np.linalg.norm(_whitening(means[~outside])(means[outside]), axis=1)
    limits = distances.groupby(essays["study"]).quantile(1 - _SHARE_FLAGGED)
    head.spec.familiar_within = float(limits.max())


def _whitening(states: np.ndarray) -> Linear:
    scaler = StandardScaler().fit(states)
    standard = scaler.transform(states)
    variances, directions = np.linalg.eigh(standard.T @ standard / len(states))
    kernel = (
        directions / np.sqrt((variances + _SHRINKAGE) * len(variances)) / scaler.scale_[:, None]
    )
    return Linear(kernel, -scaler.mean_ @ kernel)
