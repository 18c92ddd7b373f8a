"""Telling from their names that groups are times, and which came first."""

import re
from collections.abc import Mapping

from wassa_tf.tables.cells import folded

_STAGES = (
    "baseline|pre|before",
    "mid|midpoint|during",
    "post|after|endline",
    r"follow[\W_]?up|fu",
)
_BETWEEN, _AFTER = 1, 2  # places in _STAGES
_DAYS_IN = {"day": 1, "week": 7, "wk": 7, "month": 30.4, "year": 365}
_COUNTERS = r"time[\W_]?(?:point)?|wave|session|visit|phase|occasion|" + "|".join(_DAYS_IN)
_NUMBER = re.compile(r"\d+(?:\.\d+)?")


def _as_word(pattern: str) -> re.Pattern[str]:
    ending = "(?:s|test|survey|treatment|intervention|training)?"
    return re.compile(rf"(?<![a-z])({pattern}){ending}(?![a-z])")


_STAGE_WORDS = [_as_word(stage) for stage in _STAGES]
_COUNTER_WORD = _as_word(rf"{_COUNTERS}|t(?=\d)")
_ANY_WORD = _as_word("|".join((*_STAGES, _COUNTERS, r"event|t\d")))
_COUNTER_COLUMN = re.compile(rf"(?:{_COUNTERS})s?(?:[\W_]?(?:number|num|no|id))?")


def mentions_time(text: str) -> bool:
    return bool(_ANY_WORD.search(folded(text)))


def in_time_order(column: str, labels: Mapping[str, str]) -> list[str] | None:
    """The groups of `column`, earliest first, if all their `labels` plainly say when."""
    counts = bool(_COUNTER_COLUMN.fullmatch(folded(column)))
    times = {group: _when(folded(label), counts) for group, label in labels.items()}
    known = {group: time for group, time in times.items() if time is not None}
    if not labels or len(set(known.values())) < len(labels):
        return None
    # "Week 6" may come before "post" or after it.
    is_dated = any(stage == _BETWEEN and days for stage, days in known.values())
    if is_dated and any(stage == _AFTER for stage, _ in known.values()):
        return None
    return sorted(known, key=known.__getitem__)


def _when(label: str, column_counts_time: bool) -> tuple[int, float] | None:
    """The stage of a study that `label` names, and how far into it."""
    stages = [place for place, word in enumerate(_STAGE_WORDS) if word.search(label)]
    number, counter = _NUMBER.search(label), _COUNTER_WORD.search(label)
    days = float(number[0]) * _DAYS_IN.get(counter[1] if counter else "", 1) if number else 0
    if len(stages) == 1:
        return stages[0], days if stages[0] else -days  # "2 weeks before" precedes "1 week before"
    # What else is in a label, as in "week 2 control", may be what the groups are about.
    rest = re.sub(r"[\s_]", "", _NUMBER.sub("", _COUNTER_WORD.sub("", label), count=1))
    return (_BETWEEN, days) if number and not rest and (counter or column_counts_time) else None
