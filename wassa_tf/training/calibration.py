"""Intervals and probabilities that mean what they say, from predictions for held-out writers."""

import numpy as np
from scipy import optimize, special

from wassa_tf.errors import WassaError
from wassa_tf.schema import SCORE_SCALE
from wassa_tf.systems.spec import HeadSpec

COVERAGE = 0.9


def calibrate(spec: HeadSpec, task: str, predicted: np.ndarray, true: np.ndarray) -> None:
    if not np.isfinite(predicted).all():
        raise WassaError(f"Training for {task} diverged. Try a lower --learning-rate.")
    if task == "emotion":
        spec.temperature = _temperature(predicted, true.astype(int))
    else:
        spec.margins[task] = _margin(np.abs(np.clip(predicted, *SCORE_SCALE) - true))


def _margin(errors: np.ndarray) -> float:
    """Split conformal prediction. Too few essays to tell give the whole scale."""
    rank = int(np.ceil(COVERAGE * (len(errors) + 1)))
    return float(np.sort(errors)[rank - 1] if rank <= len(errors) else np.ptp(SCORE_SCALE))


def _temperature(logits: np.ndarray, true: np.ndarray) -> float:
    def log_loss(temperature: float) -> float:
        return -special.log_softmax(logits / temperature, axis=1)[np.arange(len(true)), true].mean()

    return float(optimize.minimize_scalar(log_loss, bounds=(0.25, 10), method="bounded").x)
