"""The means and deviations by which an encoder's features are standardised."""

import numpy as np
from sklearn.preprocessing import StandardScaler

_DEAD = 1e-6  # a deviation: a live feature's is thousands of times larger


def moments(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the deviation of each column of `features`.

    Training leaves some encoders, such as MiniLM, with a few dimensions that are all but zero.
    Their deviation is given as 1, since dividing by the true one would make noise a feature.
    """
    scaler = StandardScaler().fit(features)
    return scaler.mean_, np.where(scaler.scale_ < _DEAD, 1.0, scaler.scale_)
