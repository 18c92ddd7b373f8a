"""How well two labelling runs, or two LLMs, agree."""

import math
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from nltk.metrics import AnnotationTask, interval_distance

from wassa_tf.errors import InputError
from wassa_tf.labelling.label_files import (
    LABEL_COLUMNS,
    read_labels,
    require_labels,
    require_same_essays,
    require_unique_ids,
)


@dataclass(frozen=True)
class Agreement:
    alpha: float
    n: int


def measure_agreement(first: Path, second: Path) -> dict[str, Agreement]:
    """Krippendorff's interval alpha for each task, over the essays that both files label."""
    ours, theirs = _paired(first, second)
    results = {}
    for task, column in LABEL_COLUMNS.items():
        pairs = pd.DataFrame({"first": ours[column], "second": theirs[column]}).dropna()
        if len(pairs) >= 2:
            results[task] = Agreement(_interval_alpha(pairs), len(pairs))
    if not results:
        raise InputError(
            f"{first} and {second} share fewer than two labelled essays for any task. "
            "Give two labellings of the same essays."
        )
    return results


def _paired(first: Path, second: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    ours, theirs = read_labels(first), read_labels(second)
    require_labels(ours, first)
    require_labels(theirs, second)
    if (ours["essay"] != "").any() and ours["essay"].equals(theirs["essay"]):
        return ours, theirs
    ours, theirs = ours[ours["id"] != ""], theirs[theirs["id"] != ""]
    for labels, path in ((ours, first), (theirs, second)):
        if labels.empty:
            raise InputError(
                f"{path} has no ids, and the two files do not hold the same essays in the same "
                "order. Add an id column to both."
            )
        require_unique_ids(labels["id"], path)
    ours, theirs = ours.set_index("id").align(theirs.set_index("id"), join="inner", axis=0)
    require_same_essays(ours["essay"], theirs["essay"], first, second)
    return ours, theirs


def _interval_alpha(pairs: pd.DataFrame) -> float:
    # nltk's time is quadratic in the distinct values. Two decimals leave at most 601 of them.
    ratings = pairs.round(2).stack()
    if ratings.nunique() == 1:
        return math.nan  # With no variation, chance agrees perfectly too.
    triples = [(coder, item, rating) for (item, coder), rating in ratings.items()]
    return float(AnnotationTask(triples, distance=interval_distance).alpha())
