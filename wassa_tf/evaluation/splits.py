"""Splits that keep all of a writer's essays on one side."""

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, GroupShuffleSplit

from wassa_tf.errors import InputError
from wassa_tf.evaluation.leaks import writer_groups

Split = tuple[np.ndarray, np.ndarray]


def writer_folds(corpus: pd.DataFrame, folds: int = 5) -> list[Split]:
    """The training and held-out row positions of each fold. They never vary between runs."""
    if folds < 2:
        raise InputError(f"Cross-validation needs at least 2 folds, not {folds}.")
    groups = _enough_groups(corpus, folds, f"{folds} folds need")
    return list(GroupKFold(folds).split(groups, groups=groups))


def hold_out_writers(corpus: pd.DataFrame, share: float = 0.1, seed: int = 0) -> Split:
    """The row positions to train on, and those of a random share of the writers."""
    if not 0 < share < 1:
        raise InputError(f"The share of writers to set aside must be between 0 and 1, not {share}.")
    groups = _enough_groups(corpus, 2, "setting some aside needs")
    writers = int(groups.max()) + 1
    held = min(max(round(share * writers), 1), writers - 1)
    splitter = GroupShuffleSplit(1, test_size=held, random_state=seed % 2**32)
    return next(splitter.split(groups, groups=groups))


def _enough_groups(corpus: pd.DataFrame, needed: int, purpose: str) -> np.ndarray:
    groups = writer_groups(corpus)
    found = len(np.unique(groups))
    if found < needed:
        raise InputError(
            f"The data has {found} distinct writer{'' if found == 1 else 's'}, and {purpose} at "
            f"least {needed} writers. Rows with the same writer id, profile or essay count as one "
            "writer. Add essays by other people, or check --writer-column."
        )
    return groups
