"""Intervals and probabilities that mean what they say, from predictions for held-out writers."""

import numpy as np
from scipy import optimize, special

from wassa_tf.errors import WassaError
from wassa_tf.schema import SCORE_SCALE
from wassa_tf.systems.spec import HeadSpec

COVERAGE = 0.9


def calibrate(
    spec: HeadSpec,
    task: str,
    predicted: np.ndarray,
    true: np.ndarray,
    weights: np.ndarray | None = None,
) -> None:
    weights = np.ones(len(true)) if weights is None else weights
    if not np.isfinite(predicted).all():
        raise WassaError(f"Training for {task} diverged. Try a lower --learning-rate.")
    if task == "emotion":
        spec.temperature = _temperature(predicted, true.astype(int), weights)
    else:
        spec.margins[task] = _margin(np.abs(np.clip(predicted, *SCORE_SCALE) - true), weights)


def _margin(errors: np.ndarray, weights: np.ndarray) -> float:
    """Conformal prediction: the next essay's error counts as the worst possible."""
    errors, weights = np.append(errors, np.ptp(SCORE_SCALE)), np.append(weights, 1)
    return float(np.quantile(errors, COVERAGE, weights=weights, method="inverted_cdf"))


def _temperature(logits: np.ndarray, true: np.ndarray, weights: np.ndarray) -> float:
    def log_loss(temperature: float) -> float:
        return (
            -special.log_softmax(logits / temperature, axis=1)[np.arange(len(true)), true] @ weights
        )

    return float(optimize.minimize_scalar(log_loss, bounds=(0.25, 10), method="bounded").x)
