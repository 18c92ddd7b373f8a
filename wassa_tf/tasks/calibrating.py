"""Turning a head's held-out logits into probabilities, and those into a choice of one class.

With few labels, a rare class is seldom the likeliest, even where the head ranks it well. So each
class gets a threshold. Every function takes [essays, classes] arrays, and a weight for each essay.
"""

import numpy as np
from scipy import optimize, special

# Per deviation of the logits. The floor keeps their order when a few noisy folds show no signal.
_SLOPES = (0.15, 50)


def temperature(raw: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> float:
    """What to divide the logits `raw` by, for the least log loss on the one-hot `targets`."""
    best = optimize.minimize_scalar(
        lambda divisor: _log_loss(raw / divisor, targets, weights),
        bounds=(0.25, 10),
        method="bounded",
    )
    return float(best.x)


def platt(raw: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> tuple[float, np.ndarray]:
    """Platt's scaling: a temperature for the logits `raw`, and an offset for each class."""
    classes, centre = raw.shape[1], raw.mean(axis=0)
    deviation = max(float(np.std(raw - centre)), 1e-6)
    # As in Platt's paper, each class has one doubtful essay more, or a few that separate
    # perfectly would give probabilities of 0 and 1.
    doubt = (targets @ (1 / (targets.sum(axis=0) + 2)))[:, None]
    softened = targets * (1 - doubt) + (1 - targets) * doubt / (classes - 1)
    standard = ((raw - centre) / deviation).astype(float)
    slope, *offsets = optimize.minimize(
        lambda line: _log_loss(line[0] * standard + line[1:], softened, weights / weights.sum()),
        [1.0] + [0.0] * classes,
        bounds=[_SLOPES] + [(-10, 10)] * classes,
    ).x
    return deviation / float(slope), np.array(offsets) - slope * centre / deviation


def thresholds(logits: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A threshold for each class: its share, to the power that gives the best macro-F1.

    F1 is the one that the calibrated `logits` expect. Counted on the labels themselves, it would
    chase the luck of a handful of essays.
    """
    probabilities = special.softmax(logits, axis=1)
    sizes = weights @ probabilities

    def expected_f1(candidate: np.ndarray) -> float:
        chosen = np.eye(len(sizes))[(probabilities / candidate).argmax(axis=1)]
        return np.mean(2 * weights @ (chosen * probabilities) / (weights @ chosen + sizes))

    candidates = [sizes**power / (sizes**power).sum() for power in np.linspace(0, 1, 41)]
    f1 = np.array([expected_f1(candidate) for candidate in candidates])
    # Neighbouring powers often choose alike, and the middle one is furthest from any essay.
    return candidates[int(np.median(np.flatnonzero(f1 >= f1.max() - 1e-9)))]


def _log_loss(logits: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> float:
    return -(targets * special.log_softmax(logits, axis=1)).sum(axis=1) @ weights
