"""Finding the column that says who wrote each essay."""

import re
from itertools import pairwise

import pandas as pd

from wassa_tf.tables.cells import MISSING, folded
from wassa_tf.tables.columns import find_column, name_key, requested_column, texts_of

_PEOPLE = ("writer", "participant", "author", "speaker", "person", "respondent", "user", "worker")
# In order of preference.
WRITER_NAMES = (
    *(f"{word}{end}" for word in _PEOPLE for end in ("_id", "", "_code", "_number", "_no")),
    *("prolific_pid", "prolific_id", "mturk_id", "mturk_worker_id", "sona_id", "panelist_id"),
    *("subject_id", "subject_number", "subj_id", "student_id", "patient_id", "client_id"),
    *("username", "screen_name", "pid", "uid", "subj", "subject", "ppt", "ppn", "vpn", "sbj"),
    *("anon_id", "anonymous_id", "author_fullname", "teilnehmer"),
)
# A survey tool's id for a response comes last: someone who answers in two waves has two of those,
# and one id from their panel.
_RESPONSE_NAMES = ("record_id", "response_id")

# Any other name for a person's id, such as "Participant Private ID" or "What is your Prolific ID?".
# Only the words of _KIND may come with it: "participant_group_id" and "in_reply_to_user_id" are not
# the writer's.
_PERSON = "|".join(_PEOPLE) + (
    "|subject|subj|sub|sbj|student|patient|client|customer|employee|member|pupil|child|interviewee"
    "|panel|panell?ist|prolific|mturk|sona|connect|ppt|pp|vp"
)
_KIND = "private|public|external|internal|anonymous|anonymi[sz]ed|anon|hashed|unique|random|study"
_ID = "id|pid|uid|uuid|identifier|identification|code|key|hash|number|num|nr|no"
_ID_NAME = re.compile(
    rf"(.*your)?({_KIND})*({_PERSON})({_PERSON}|{_KIND})*({_ID})+|({_ID})(of|the)*({_PERSON})"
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
    columns = list(map(str, frame.columns))
    described = [name for name in columns if _ID_NAME.fullmatch(name_key(name)[-80:])]
    # Of a tool's several ids, some may be blinded, and so be the same on every row.
    described.sort(key=lambda name: -writer_ids(frame, name).nunique())
    # REDCap lets a project rename its record_id, and writes its own columns straight after that.
    redcap = [name for name, after in pairwise(columns) if after.startswith("redcap_")]
    names = (*WRITER_NAMES, *described, *_RESPONSE_NAMES, *redcap[:1])
    found = filter(None, (find_column(frame.columns, name) for name in names))
    return next((column for column in found if _holds_ids(writer_ids(frame, column))), None)


def writer_ids(frame: pd.DataFrame, column: str | None) -> pd.Series:
    """The ids in `column` of `frame` as text, with "" where the writer is not known."""
    ids = texts_of(frame, column)
    return ids.str.strip().mask(ids.map(folded).isin(MISSING), "")


def _holds_ids(ids: pd.Series) -> bool:
    """False for an empty column, and for prose, such as the subject of a message."""
    given = ids[ids != ""]
    return len(given) > 0 and given.str.count(" ").median() < 3
