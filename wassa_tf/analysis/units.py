"""Who wrote each row, and which stimulus it answers."""

import re
from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import special

from wassa_tf.analysis.times import mentions_time
from wassa_tf.analysis.variables import MISSING_CODE, Variable, naturally_sorted
from wassa_tf.corpora.writers import find_writer_column, writer_ids
from wassa_tf.errors import InputError
from wassa_tf.tables.cells import folded, quoted, text_of
from wassa_tf.tables.columns import SAMPLE_ROWS, cells_of, find_column, name_key, requested_column

NO_COLUMN = "none"  # as the column of writers or stimuli: no two rows share one

_STIMULI = "stimulus|stimuli|stim|vignette|scenario|article|story|passage|item|prompt|video|clip"
_STIMULUS_NAME = re.compile(
    rf"({_STIMULI}|image|picture|photo)(id|number|num|nr|no|code|name|file|title|index)?"
)


def read_writers(
    frame: pd.DataFrame, requested: str | None, source: str, conversations: str | None = None
) -> tuple[str | None, np.ndarray]:
    """The writers' column, and each row's writer from 0. A row with no id is its own writer.

    With no column of writers, several `conversations` serve: one's turns are not independent.
    """
    if _declined(frame, requested):
        return None, _numbered(frame, None)
    column = find_writer_column(frame, requested, source)
    if column is None and _numbered(frame, conversations).any():
        column = conversations
    writers = _numbered(frame, column)
    # A bare "id" may number the rows, which does no harm. If it repeats, it names people.
    if requested is None and writers.max() + 1 == len(frame) and (ids := find_column(frame, "id")):
        by_id = _numbered(frame, ids)
        if by_id.max() > 0 and (column is None or by_id.max() < writers.max()):
            return ids, by_id
    return column, writers


def read_stimuli(
    frame: pd.DataFrame, requested: str | None, writers: np.ndarray, source: str
) -> tuple[str | None, np.ndarray | None]:
    """The stimuli's column, and each row's stimulus from 0. Rows that name none count as one."""
    if _declined(frame, requested):
        return None, None
    if requested is not None:
        column = requested_column(frame.columns, requested, "--stimulus-column", source)
        return column, pd.factorize(writer_ids(frame, column))[0]
    named = [name for name in map(str, frame.columns) if _STIMULUS_NAME.fullmatch(name_key(name))]
    found = []
    for column in named:
        ids = writer_ids(frame, column)
        given = (ids != "").to_numpy()
        stimuli = pd.factorize(ids)[0]
        readers = _count_within(stimuli[given], writers[given])
        # A column named "story" may hold the answers, which writers do not share.
        if len(readers) > 1 and readers[readers > 1].sum() > readers.sum() / 2:
            found.append((column, stimuli))
    return max(found, key=lambda one: one[1].max(), default=(None, None))


def possible_stimuli(
    frame: pd.DataFrame, taken: Collection[str | None], by: Sequence[Variable], writers: np.ndarray
) -> Iterator[str]:
    """Columns not `taken`, whose values are each shared by many writers within one condition."""

    def is_nested(cells: pd.Series, groups: np.ndarray, rows: np.ndarray, fewest: int) -> bool:
        values = pd.factorize(cells.iloc[rows].map(text_of).replace("", None))[0]
        rows, values = rows[values >= 0], values[values >= 0]
        conditions = len(np.unique(groups[rows]))
        return (
            1 < conditions < len(np.unique(values))
            and _count_within(values, groups[rows]).max() == 1
            and np.quantile(_count_within(values, writers[rows]), 0.25) >= fewest
        )

    for column in map(str, frame.columns):
        if column in taken or "pred_" in column:
            continue
        for factor in filter(lambda variable: variable.groups, by):
            cells, rows = cells_of(frame, column), np.flatnonzero(factor.present)
            some = np.random.default_rng(0).permutation(rows)[:SAMPLE_ROWS]  # rules most out
            groups = factor.values
            if is_nested(cells, groups, some, 1) and is_nested(cells, groups, rows, 4):
                yield column
                break


def carried_within_writers(cells: pd.Series, writers: np.ndarray) -> pd.Series | None:
    """`cells`, with each writer's one value in their empty ones. None if that does not apply.

    It does not if anyone has two values, or if there is one value in all, as with a tick.
    """
    texts = pd.Series([text_of(cell).strip() or None for cell in cells.tolist()], dtype=object)
    # How programs write an empty cell. Other words for no answer, such as "none", can be a group.
    texts = texts.mask(texts.isin(["NA", "NaN", "nan", "NULL", "."]))
    if texts.notna().all() or texts.nunique() < 2 or texts.groupby(writers).nunique().max() > 1:
        return None
    own_rows = pd.Series(texts.index).where(texts.notna())
    sources = own_rows.fillna(own_rows.groupby(writers).transform("first"))
    if sources.count() == own_rows.count():
        return None
    return cells.iloc[sources.fillna(pd.Series(texts.index)).astype(int)].set_axis(cells.index)


def check_ids_do_not_restart(
    frame: pd.DataFrame, column: str, writers: np.ndarray, by: Variable, source: str
) -> None:
    """Refuse ids that look numbered afresh in each group, since that would pair strangers.

    People drop out from anywhere in the list. If instead the ids that lack a group all come at its
    end, the groups may just differ in size.
    """
    if not by.groups or mentions_time(" ".join([by.name, *by.shown.values()])):
        return  # times mean the same people again
    if not np.ptp(_count_within(writers[by.present], by.values[by.present])):
        return  # everyone is in as many groups
    ids = writer_ids(frame, column)
    given = by.present & (ids != "").to_numpy()
    groups = pd.Series(by.values[given]).groupby(ids.to_numpy()[given]).nunique()
    if not groups.max() > 1:
        return
    lacking = (groups[naturally_sorted(groups.index)] < groups.max()).to_numpy()
    last = int(lacking[::-1].argmin())
    # The chance that the last ids all lack a group, if any id were as likely to.
    orders = special.gammaln(np.array([lacking.sum(), len(lacking)]) + 1 - np.array([[0], [last]]))
    if np.diff(orders[1] - orders[0])[0] < np.log(0.001):
        raise InputError(
            f"In {source}, the first ids in {quoted(column)} occur in several groups of "
            f"{quoted(by.name)}, and the last {last:,} in fewer, as if each group were numbered "
            "afresh. If they are different people, give --writer-column none, or an id of their "
            "own to each. If the same people answered in several groups, give "
            f"--writer-column {quoted(column)}."
        )


def _declined(frame: pd.DataFrame, requested: str | None) -> bool:
    return folded(requested) == NO_COLUMN and not find_column(frame.columns, NO_COLUMN)


def _numbered(frame: pd.DataFrame, column: str | None) -> np.ndarray:
    if column is None:
        return np.arange(len(frame))
    ids = [
        row if not name or MISSING_CODE.fullmatch(name) else name
        for row, name in enumerate(writer_ids(frame, column).tolist())
    ]
    return pd.factorize(np.array(ids, object))[0]


def _count_within(units: np.ndarray, values: np.ndarray) -> np.ndarray:
    """How many different `values` each of `units` has."""
    return pd.Series(values).groupby(units).nunique().to_numpy()
