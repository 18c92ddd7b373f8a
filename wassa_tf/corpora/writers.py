"""Finding the column that says who wrote each essay."""

import pandas as pd

from wassa_tf.tables.cells import MISSING, folded
from wassa_tf.tables.columns import essays_of, find_column, requested_column

_PEOPLE = ("writer", "participant", "author", "speaker", "person", "respondent", "user", "worker")
# In order of preference. A survey tool's id for a response comes last: someone who answers in two
# waves has two of those, and one id from their panel.
WRITER_NAMES = (
    *(f"{word}{end}" for word in _PEOPLE for end in ("_id", "", "_code", "_number", "_no")),
    *("prolific_pid", "prolific_id", "mturk_id", "mturk_worker_id", "sona_id", "panelist_id"),
    *("subject_id", "subject_number", "subj_id", "student_id", "patient_id", "client_id"),
    *("username", "screen_name", "pid", "uid", "subj", "subject", "record_id", "response_id"),
)


def find_writer_column(frame: pd.DataFrame, requested: str | None, source: str) -> str | None:
    """The column of writers' ids, or None if there is none.

    Args:
        frame: The table, or some of its rows.
        requested: The column that the user named, which must then be there.
        source: The table's name, for a refusal.
    """
    if requested is not None:
        return requested_column(frame.columns, requested, "--writer-column", source)
    found = filter(None, (find_column(frame.columns, name) for name in WRITER_NAMES))
    return next((column for column in found if _holds_ids(writer_ids(frame, column))), None)


def writer_ids(frame: pd.DataFrame, column: str | None) -> pd.Series:
    """The ids in `column` of `frame` as text, with "" where the writer is not known."""
    ids = pd.Series("" if column is None else essays_of(frame, column), frame.index, str)
    return ids.str.strip().mask(ids.map(folded).isin(MISSING), "")


def _holds_ids(ids: pd.Series) -> bool:
    """False for an empty column, and for prose, such as the subject of a message."""
    given = ids[ids != ""]
    return len(given) > 0 and given.str.count(" ").median() < 3
