"""The kinds of test, which are data: wordings/README.md describes their files."""

import csv
from dataclasses import dataclass
from importlib.resources import files

from wassa_tf.tasks import OneOf, Score, SeveralOf, Task


def read_wordings(name: str) -> list[dict[str, str]]:
    """The rows of wordings/`name`.tsv, in which a quote is an ordinary character."""
    lines = (files(__package__) / "wordings" / f"{name}.tsv").read_text(encoding="utf-8")
    return list(csv.DictReader(lines.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE))


@dataclass(frozen=True)
class Kind:
    """One row of kinds.tsv, for one task.

    Args:
        name: What the table calls it.
        measure: "gap", "order", "preference", "gain", "drift", "range" or "accuracy".
        group: The texts under test.
        reference: The texts that they are paired with, or "" if there are none.
        limit: The least gap or share, or the most of another measure, in the task's own points.
    """

    name: str
    measure: str
    group: str
    reference: str
    limit: float | None


def kinds_for(task: Task) -> list[Kind]:
    """The kinds that name `task`, then those for every task that a text has by itself."""
    is_of_a_text = not (isinstance(task, Score) and task.needs_context)
    return [
        Kind(row["kind"], row["measure"], row["group"], row["reference"], _limit(row, task))
        for row in read_wordings("kinds")
        if (row["task"] == task.name and _can_measure(row, task) if row["task"] else is_of_a_text)
    ]


def _can_measure(row: dict[str, str], task: Task) -> bool:
    """A user's task can have a name that we know, and yet be of another kind or other classes."""
    if row["measure"] != "accuracy":
        return isinstance(task, Score)
    expected = {sentence["expected"] for sentence in read_wordings("sentences")}
    return isinstance(task, OneOf | SeveralOf) and not expected.isdisjoint(task.classes)


def _limit(row: dict[str, str], task: Task) -> float | None:
    if row["limit"] and not row["width"]:  # a share, which is on no scale
        return float(row["limit"])
    if not (row["limit"] and isinstance(task, Score) and task.scale):
        return None
    low, high = task.scale
    return round(float(row["limit"]) * (high - low) / float(row["width"]), 9)
