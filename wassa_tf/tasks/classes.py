"""The two kinds of task whose labels are names: one of some classes, and several of them."""

import difflib
import logging
import math
import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
import pandas as pd

from wassa_tf.errors import InputError
from wassa_tf.tables.cells import MISSING, folded, listed, number_in, parse_numbers, quoted
from wassa_tf.tasks.score import Score
from wassa_tf.tasks.task import Calibration, Metrics, Task

if TYPE_CHECKING:
    import tensorflow as tf

log = logging.getLogger(__name__)

MAX_CLASSES = 50
_FEWEST_FOR_THRESHOLDS = 20  # held-out essays: fewer cannot show how rare a class is
JOINER = "/"  # as the shared task writes several labels
_COULD_BE_A_CLASS = ("refused", "unknown", "missing", "nil", "not applicable", "-", "?")


def split_label(label: str) -> list[str]:
    """The names that `label` joins, in order and each once."""
    return sorted({name.strip() for name in re.split(r"[/,;|]", label)} - {""})


@dataclass(frozen=True)
class _Classes(Task):
    classes: tuple[str, ...] = ()

    no_label: ClassVar[str] = ""
    metric_names: ClassVar[tuple[str, ...]] = (
        *("macro_f1", "accuracy", "macro_precision", "macro_recall"),
        *("micro_f1", "micro_precision", "micro_recall", "micro_jaccard"),
    )

    @property
    def outputs(self) -> tuple[str, ...]:
        return self.name, *(f"{self.name}_{label}" for label in self.classes)

    @property
    def units(self) -> int:
        return len(self.classes)

    def names_in(self, label: str) -> list[str]:
        """The classes that a parsed `label` stands for."""
        return split_label(label)

    def parse(self, cells: pd.Series, source: str) -> pd.Series:
        labels = cells.map(folded).astype(str)
        labels = labels.str.replace(r"^(-?\d+)\.0+$", r"\1", regex=True)  # pandas writes 1 as 1.0
        numbers, is_word = parse_numbers(cells)
        coded = Score(self.name).is_missing_code(numbers) & (numbers.count() > is_word.sum())
        # "Refused" or "-" can be a class, if it is common and none are known. "None" always is.
        shares = labels.map(labels.value_counts(normalize=True))
        is_class = labels.isin([*self.classes, "none"]) | (
            labels.isin(_COULD_BE_A_CLASS) & (shares >= 0.1) & (not self.classes)
        )
        missing = (labels.isin(MISSING) | coded) & ~is_class & (labels != "")
        if missing.any():
            notice = "%s, column %s: taking %s for a missing label, in %d cell(s)."
            log.info(
                notice, source, quoted(cells.name), listed(labels[missing].unique()), missing.sum()
            )
        return labels.mask(missing, "")

    def values(self, frame: pd.DataFrame, column: str) -> tuple[np.ndarray, np.ndarray]:
        cells = frame[column] if column in frame else pd.Series("", index=frame.index)
        labels = cells.astype(object).fillna("").to_numpy(dtype=str)
        return labels, labels != ""

    def fitted_to(self, labels: pd.Series) -> Self:
        """If the labels fit the classes that it has, it keeps them all, even absent ones."""
        counts = Counter(name for label in labels if label for name in self.names_in(label))
        if set(counts) <= set(self.classes):
            return self
        if len(counts) > MAX_CLASSES:
            raise InputError(
                f"The labels of {self.name} take {len(counts):,} values, over the limit of "
                f"{MAX_CLASSES}: {listed(counts, 5)}. Name a column of categories or of numbers."
            )
        new = (name for name in counts if name not in self.classes)
        if strays := [name for name in new if _is_stray(name, counts)]:
            places = (self._where(name, labels) for name in strays)
            raise InputError(
                f"These labels of {self.name} look like slips or codes, and not like classes: "
                f"{'; '.join(places)}. Correct or empty those cells."
            )
        classes = tuple(sorted(counts))
        log.info("Taking the classes of %s from its labels: %s.", self.name, listed(classes, 50))
        return replace(self, classes=classes)

    def _where(self, name: str, labels: pd.Series) -> str:
        rows = [str(row) for row, label in labels.items() if name in self.names_in(label)]
        return f"{quoted(name)} in {', '.join(rows[:5])}"

    def targets(self, labels: pd.Series) -> np.ndarray:
        named = (self.names_in(label) for label in labels.fillna(""))
        hot = np.array([[name in names for name in self.classes] for names in named], np.float32)
        hot = hot.reshape(-1, self.units)
        hot[~hot.any(axis=1)] = np.nan
        return hot

    def metrics(self, true: np.ndarray, predicted: np.ndarray) -> Metrics:
        from wassa_tf.tasks import metrics  # which imports this file

        return metrics.of_classes(true, predicted, isinstance(self, SeveralOf))

    def weighted_metrics(
        self, true: np.ndarray, predicted: np.ndarray, weights: np.ndarray
    ) -> dict[str, np.ndarray]:
        from wassa_tf.tasks import metrics

        return metrics.of_weighted_classes(true, predicted, weights, isinstance(self, SeveralOf))

    def _probabilities(self, probabilities: "tf.Tensor") -> dict[str, "tf.Tensor"]:
        return {name: probabilities[:, index] for index, name in enumerate(self.outputs[1:])}


def _is_stray(name: str, counts: Counter[str]) -> bool:
    """A code among words, a rare misspelling of a common class, or a class with one example."""
    numbers = [other for other in counts if not math.isnan(number_in(other))]
    if name in numbers:
        among_words = sum(counts[other] for other in numbers) < counts.total() / 2
        if among_words or re.fullmatch(r"-9+", name):
            return True
    common = [other for other, count in counts.items() if count >= 5 * counts[name]]
    alone = counts[name] == 1 and counts.total() >= 5 * len(counts)
    # "Unlikely" is close to "likely" too, so only a handful of cells can be a misspelling.
    misspelt = counts[name] <= 3 and difflib.get_close_matches(name, common, cutoff=0.8)
    return alone or bool(misspelt)


@dataclass(frozen=True)
class OneOf(_Classes):
    """One class for each essay.

    Args:
        name: As for `Task`.
        classes: Their names, in lower case and in the order of a head's outputs.
        column: As for `Task`.
    """

    kind: ClassVar[str] = "class"

    def names_in(self, label: str) -> list[str]:
        # A slash can be part of a class's own name, as in "friends/family".
        ours = [name for name in split_label(label) if name in self.classes]
        return ours if ours and label not in self.classes else [label]

    def targets(self, labels: pd.Series) -> np.ndarray:
        """A joined label counts if it names just one of the classes."""
        hot = super().targets(labels)
        hot[hot.sum(axis=1) != 1] = np.nan
        return hot

    def loss(self, targets: "tf.Tensor", raw: "tf.Tensor") -> "tf.Tensor":
        import tensorflow as tf

        return -tf.reduce_sum(targets * tf.nn.log_softmax(raw), axis=-1)

    def calibrate(self, raw: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> Calibration:
        from wassa_tf.tasks import calibrating  # SciPy is slow to import

        # The shared task's emotion is the likeliest one, as in the published systems.
        if len(raw) < _FEWEST_FOR_THRESHOLDS or (self.name == "emotion" and self.units > 2):
            return {"temperature": calibrating.temperature(raw, targets, weights)}
        temperature, offsets = calibrating.platt(raw, targets, weights)
        thresholds = calibrating.thresholds(raw / temperature + offsets, weights)
        return {
            "temperature": temperature,
            **{f"offset_{unit}": offset for unit, offset in enumerate(offsets.tolist())},
            **{f"threshold_{unit}": value for unit, value in enumerate(thresholds.tolist())},
        }

    def finish(self, raw: "tf.Tensor", calibration: Calibration) -> dict[str, "tf.Tensor"]:
        """The class is the one whose probability is highest in proportion to its threshold."""
        import tensorflow as tf

        offsets = [calibration.get(f"offset_{unit}", 0.0) for unit in range(self.units)]
        thresholds = [calibration.get(f"threshold_{unit}", 1.0) for unit in range(self.units)]
        probabilities = tf.nn.softmax(raw / calibration["temperature"] + offsets)
        # A row that this head cannot read is all NaN, and must still give a valid index.
        known = tf.where(tf.math.is_nan(probabilities), 0.0, probabilities)
        best = tf.argmax(known / thresholds, axis=1)
        return {self.name: tf.gather(self.classes, best), **self._probabilities(probabilities)}


@dataclass(frozen=True)
class SeveralOf(_Classes):
    """One class or more for each essay, joined as in "hope/sadness".

    Args:
        name: As for `Task`.
        classes: Their names, in lower case and in the order of a head's outputs.
        column: As for `Task`.
    """

    kind: ClassVar[str] = "labels"

    def parse(self, cells: pd.Series, source: str) -> pd.Series:
        labels = super().parse(cells, source)
        return labels.map(lambda label: JOINER.join(split_label(label))).astype(str)

    def loss(self, targets: "tf.Tensor", raw: "tf.Tensor") -> "tf.Tensor":
        import tensorflow as tf

        return tf.reduce_sum(tf.nn.sigmoid_cross_entropy_with_logits(targets, raw), axis=-1)

    def calibrate(self, raw: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> Calibration:
        """Platt's scaling for the probabilities, then the threshold with the best macro-F1."""
        from scipy import optimize, special
        from sklearn.metrics import f1_score

        def log_loss(line: np.ndarray) -> float:
            logits = line[0] * raw + line[1]
            return (np.logaddexp(0, logits) - targets * logits).sum(axis=1) @ weights

        slope, offset = optimize.minimize(log_loss, [1, 0], bounds=[(0.1, 4), (-30, 30)]).x
        probabilities = special.expit(slope * raw + offset)

        def macro_f1(threshold: float) -> float:
            chosen = probabilities >= np.minimum(probabilities.max(axis=1)[:, None], threshold)
            return f1_score(targets, chosen, average="macro", zero_division=0)

        threshold = max(np.arange(10, 1, -1) / 20, key=macro_f1)
        return {"slope": float(slope), "offset": float(offset), "threshold": float(threshold)}

    def finish(self, raw: "tf.Tensor", calibration: Calibration) -> dict[str, "tf.Tensor"]:
        import tensorflow as tf

        probabilities = tf.sigmoid(calibration["slope"] * raw + calibration["offset"])
        # The likeliest class is always given, since an empty cell would mean "not scored".
        likeliest = tf.reduce_max(probabilities, axis=1, keepdims=True)
        chosen = probabilities >= tf.minimum(likeliest, calibration["threshold"])
        parts = tf.where(chosen, [JOINER + label for label in self.classes], "")
        joined = tf.strings.regex_replace(tf.strings.reduce_join(parts, axis=1), f"^{JOINER}", "")
        return {self.name: joined, **self._probabilities(probabilities)}
