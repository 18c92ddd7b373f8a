"""Every way in which essays are split. Each keeps all of a writer's essays on one side."""

import logging
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from wassa_tf.corpora.leaks import overlap, writer_groups
from wassa_tf.errors import InputError
from wassa_tf.tasks import Task

log = logging.getLogger(__name__)

FEWEST_ESSAYS = 10
FEWEST_HELD_OUT = 2
FOLDS = 5  # that measure a model with no held-out essays

Positions = tuple[np.ndarray, np.ndarray]  # of the rows to train on, and of those held out
Split = tuple[pd.DataFrame, pd.DataFrame]


def writer_folds(corpus: pd.DataFrame, folds: int = 5) -> list[Positions]:
    """The row positions of each of `corpus`'s `folds`. They never vary between runs."""
    from sklearn.model_selection import GroupKFold  # which is slow to import

    if folds < 2:
        raise InputError(f"Cross-validation needs at least 2 folds, not {folds}.")
    groups = _enough_groups(corpus, folds, f"{folds} folds need")
    return list(GroupKFold(folds).split(groups, groups=groups))


def hold_out_writers(corpus: pd.DataFrame, seed: int = 0) -> Positions:
    """The row positions to train on, and those of a tenth of the writers, drawn by `seed`."""
    from sklearn.model_selection import GroupShuffleSplit

    groups = _enough_groups(corpus, 2, "setting some aside needs")
    writers = int(groups.max()) + 1
    held = max(round(0.1 * writers), 1)
    splitter = GroupShuffleSplit(1, test_size=held, random_state=seed % 2**32)
    return next(splitter.split(groups, groups=groups))


def measurable(corpus: pd.DataFrame, tasks: Sequence[Task]) -> np.ndarray:
    """Which rows of `corpus` have a true label for one of `tasks`. Only those are held out."""
    return np.any([task.values(corpus, task.true)[1] for task in tasks], axis=0)


def without(corpus: pd.DataFrame, held_out: pd.DataFrame) -> pd.DataFrame:
    """The rows of `corpus` but those of `held_out`, and any others by the same writers."""
    rest = corpus.drop(held_out.index, errors="ignore")
    return rest[overlap(held_out, rest).unseen]


def cross_validation(corpus: pd.DataFrame, folds: int, among: np.ndarray) -> Iterator[Split]:
    """Each fold of the rows `among`. The other rows of `corpus` are only ever trained on."""
    tested = corpus[among]
    for _, outside in writer_folds(tested, folds):
        yield without(corpus, tested.iloc[outside]), tested.iloc[outside]


def set_aside(corpus: pd.DataFrame, tasks: Sequence[Task], seed: int) -> Split:
    """`corpus` less a tenth of the writers who can measure `tasks`, and that tenth."""
    tested = corpus[measurable(corpus, tasks)]
    held_out = tested.iloc[hold_out_writers(tested, seed=seed)[1]]
    return without(corpus, held_out), held_out


def for_a_run(
    train: pd.DataFrame, dev: pd.DataFrame | None, tasks: Sequence[Task], hold_out: bool, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame, np.ndarray]:
    """The essays to train on, those to measure on, and which of the latter are by new writers.

    Args:
        train: All the training essays.
        dev: The development set, if there is one.
        tasks: What will be measured.
        hold_out: With no `dev`, set some writers aside. If False, none are lost to measuring.
        seed: Draws those writers.
    """
    if dev is None and not hold_out:
        for rest, _ in cross_validation(train, FOLDS, measurable(train, tasks)):
            for task in tasks:
                labelled(rest, task)  # refused now, and not after the model has been fitted
        return train, train[:0], np.zeros(0, bool)
    if dev is None:
        train, dev = set_aside(train, tasks, seed)
        log.info("No development set, so %d of the essays are set aside.", len(dev))
    if len(dev) < FEWEST_HELD_OUT:
        raise InputError(f"Only {len(dev)} held-out essays can be scored. Give --dev more of them.")
    # An essay with only an LLM's label is not worth a leak.
    train = train[measurable(train, tasks) | overlap(dev, train).unseen]
    if shared := overlap(train, dev):
        log.warning("%s", shared.describe())
    return train, dev, shared.unseen


def inner_folds(corpus: pd.DataFrame, among: np.ndarray, most: int) -> np.ndarray:
    """For each row, the fold that holds it out, or -1 if it is not `among` those that can be.

    There are `most` folds, or fewer if there are fewer writers.
    """
    tested, numbers = corpus[among], np.full(len(corpus), -1)
    count = max(min(most, len(set(writer_groups(tested)))), 2)
    for number, (_, outside) in enumerate(writer_folds(tested, count)):
        numbers[np.flatnonzero(among)[outside]] = number
    return numbers


def for_one_head(
    train: pd.DataFrame, dev: pd.DataFrame, task: Task, details: Sequence[str], seed: int
) -> Split:
    """The rows of `train` and `dev` with a label for `task` and all the writer's `details`.

    Some are always held out, for a head that needs them to pick its epoch and set its intervals.
    """
    train, dev = (rows.dropna(subset=list(details)) for rows in (train, dev))
    train, dev = train[labelled(train, task)], dev[_has_target(dev, task, task.true)]
    if len(dev) < FEWEST_HELD_OUT:
        log.info("The held-out essays lack what a %s head needs: it sets aside its own.", task.name)
        train, dev = set_aside(train, [task], seed)
    if len(dev) < FEWEST_HELD_OUT:
        raise InputError(f"Too few held-out essays have {', '.join((task.name, *details))}.")
    return train, dev


def labelled(train: pd.DataFrame, task: Task) -> np.ndarray:
    """Which rows of `train` can teach `task`. Too few are refused."""
    rows = _has_target(train, task, task.taught)
    if rows.sum() < FEWEST_ESSAYS:
        raise InputError(
            f"Only {rows.sum()} training essays can be scored and have a label for {task.name}. "
            f"Training needs at least {FEWEST_ESSAYS}, beside those that are held out."
        )
    return rows


def _has_target(corpus: pd.DataFrame, task: Task, column: str) -> np.ndarray:
    return ~np.isnan(task.targets(corpus[column])).any(axis=1)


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
