"""From the tasks that a user names, and several studies' cells, to tasks and their labels."""

import logging
import math
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import pandas as pd

from wassa_tf.errors import InputError
from wassa_tf.tables.cells import parse_numbers, quoted
from wassa_tf.tasks import KINDS, SHIPPED, OneOf, Scale, Score, SeveralOf, Task, kind_of_labels

log = logging.getLogger(__name__)

Request = Task | type[Task] | None  # a whole task, only its kind, or nothing but its name

# A study with fewer labels than this shows too little of its scale to tell it from another.
_LABELS_THAT_SHOW_A_SCALE = 30
_SHARE_OFF_THE_SCALE = 0.1  # with less, they are slips, and refused
_SHARE_OF_THE_SCALE_USED = 0.8  # 2 to 7 passes for 1 to 7, and 1 to 5 does not


def requested_kinds(
    requests: str | Task | Sequence[str | Task], every: Iterable[str] = SHIPPED
) -> dict[str, Request]:
    """For each `NAME` or `NAME:KIND` in `requests`, its name and any kind. "all" is `every`."""
    kinds: dict[str, Request] = {}
    for request in [requests] if isinstance(requests, str | Task) else requests:
        if isinstance(request, Task):
            kinds[request.name] = request
            continue
        if request == "all":
            kinds = dict.fromkeys(every) | kinds
            continue
        column, colon, kind = request.rpartition(":")
        if not colon or not kind.isalpha():  # a question's wording can hold a colon too
            column, kind = request, ""
        words = "".join(char if _is_part_of_a_word(char) else " " for char in column).split()
        name = "_".join(words)
        if not name or (kind and kind not in KINDS):
            raise InputError(
                f"--task is {quoted(request)}. Give a column's name, and after it, if you like, "
                f"one of :{', :'.join(KINDS)}."
            )
        kinds[name.lower() if name.lower() in SHIPPED else name] = KINDS.get(kind)
    if not kinds:
        raise InputError("Name at least one task.")
    return kinds


def _is_part_of_a_word(character: str) -> bool:
    return character == "_" or unicodedata.category(character)[0] in "LMN"


def check_scale(scale: Scale | None) -> None:
    if scale is not None and not -math.inf < scale[0] < scale[1] < math.inf:
        raise InputError(f"--scale {scale[0]:g} {scale[1]:g} is no range. Give LOW, then HIGH.")


def draft_task(
    name: str,
    kind: type[Task] | None,
    cells: pd.Series,
    column: str | None,
    scale: Scale | None,
    known: Task | None,
) -> Task:
    """A task that can parse labels, before they have settled its scale or its classes.

    Args:
        name: The task's name.
        kind: Its kind, if the user gave one.
        cells: All its training labels, as typed.
        column: The column that the user named for them, if any.
        scale: The scale that the user gave, if any.
        known: A task of this name that is shipped, or is in the model being adapted.
    """
    check_scale(scale)
    if kind is None:
        kind = kind_of_labels(cells)
        if isinstance(known, Score) or (known is None and scale and cells.nunique() == 2):
            kind = Score
        elif known is not None and kind is not SeveralOf:
            # Whole numbers under the name of a task of classes are their codes.
            kind = Score if (parse_numbers(cells)[0] % 1 > 0).any() else type(known)
    if column is not None:
        known = None  # the labels are the user's own, so its scale or classes don't apply
    column = column or getattr(known, "column", None)
    if kind is Score:
        usual = _whole_range(pd.Series(known.scale)) if isinstance(known, Score) else None
        return Score(name, scale or usual, column=column)
    assert issubclass(kind, OneOf | SeveralOf)
    return kind(name, known.classes if isinstance(known, OneOf | SeveralOf) else (), column=column)


def on_one_scale(
    task: Score, cells: Mapping[str, pd.Series], related: Sequence[str], scale_given: bool
) -> tuple[dict[str, pd.Series], list[str]]:
    """Each study's scores in the unit of the first, and the studies that had another scale.

    Args:
        task: The draft task.
        cells: For each study, its labels as typed.
        related: The studies that the user says are on scales of their own.
        scale_given: The user says that all the others are on `task.scale`.
    """
    scores: dict[str, pd.Series] = {}
    others: dict[str, pd.Series] = {}
    unit = None

    def is_small(study: str) -> bool:  # too small to show the unit's range
        return (
            task.scale is None
            and parse_numbers(cells[study])[0].count() < _LABELS_THAT_SHOW_A_SCALE
        )

    for study in sorted(cells, key=lambda study: (study in related, is_small(study))):
        if study in related or (unit and not scale_given):
            own = replace(task, scale=None).parse(cells[study], study)
            if own.count() and (study in related or _has_another_scale(own, unit)):
                others[study] = own
                continue
        scores[study] = task.parse(cells[study], study)
        if unit is None and scores[study].count():
            unit = Score(task.name, task.scale or _whole_range(scores[study]))
    if unit is None:
        return scores, []

    pooled = pd.concat(scores.values())
    for study, own in others.items():
        log.info(
            "%s rates %s on a scale of its own (%g to %g). It is set to the others' mean and "
            "spread for training, and no figure is measured on it.",
            *(study, task.name, own.min(), own.max()),
        )
        scores[study] = pooled.mean() + (own - own.mean()) * pooled.std() / own.std()
    return scores, list(others)


def _whole_range(scores: pd.Series) -> Scale:
    return float(math.floor(scores.min())), float(math.ceil(scores.max()))


def _has_another_scale(scores: pd.Series, unit: Score | None) -> bool:
    assert unit is not None
    if unit.is_off_scale(scores).sum() > _SHARE_OFF_THE_SCALE * scores.count():
        return True
    (low, high), (bottom, top) = _whole_range(scores), unit.ends
    narrow = high - low < _SHARE_OF_THE_SCALE_USED * (top - bottom)
    return narrow and scores.count() >= _LABELS_THAT_SHOW_A_SCALE
