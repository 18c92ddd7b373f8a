"""The summary that `predict` prints: how many rows were scored, and with which notes."""

from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from wassa_tf.schema import NOTES, STATUS_CODES
from wassa_tf.scoring.columns import NOTE, NOTE_CODES
from wassa_tf.tables.cells import quoted
from wassa_tf.tables.columns import essays_of
from wassa_tf.tables.writing import is_standard_output
from wassa_tf.tasks import SHIPPED, Task

_ROWS_SHOWN = 10


class Tally:
    """One text column's first rows, and how many of its rows got a score and each note."""

    def __init__(self, text_column: str, tasks: Collection[Task]) -> None:
        self.text_column, self._tasks = text_column, tasks
        self.rows = self.scored = 0
        self.notes: Counter[str] = Counter()  # by code
        self.first_rows = pd.DataFrame()

    def add(self, chunk: pd.DataFrame) -> None:
        """Take in the next rows: the input's columns, and the pred_* ones with no prefix."""
        if not self.rows:
            top = chunk.head(_ROWS_SHOWN)
            self.first_rows = pd.concat(
                [
                    pd.Series(essays_of(top, self.text_column), top.index, name="essay"),
                    *(top[task.predicted].rename(task.name) for task in self._tasks),
                    top[NOTE].rename("note"),
                ],
                axis=1,
            )
        self.rows += len(chunk)
        for joined, count in chunk[NOTE_CODES].value_counts().items():
            codes = set(joined.split(";")) - {""}
            self.notes.update(dict.fromkeys(sorted(codes), count))
            self.scored += count if codes.isdisjoint(STATUS_CODES) else 0

    def lines(self) -> list[str]:
        notes = [
            f"  {count:,} ({count / self.rows:.0%}): {NOTES.get(code, code)}"
            for code, count in self.notes.most_common()
        ]
        if not self.scored:
            notes.append(
                f"No row got a score. Check that column {quoted(self.text_column)} holds the "
                "answers, in a language that this model reads."
            )
        return notes


def language_advice(tallies: Sequence[Tally], tasks: Collection[Task]) -> list[str]:
    """What to tell a user whose answers a model of `tasks` turned away for their language."""
    if not any(tally.notes["not_english"] for tally in tallies):
        return []
    advice = "This model reads only English. --model multilingual reads other languages too"
    if any(task.name not in SHIPPED for task in tasks):
        advice += f", but scores other things: {', '.join(SHIPPED)}"
    return [f"{advice}."]


class Summary(NamedTuple):
    """A finished run.

    Attributes:
        out: Where the table went, or "-".
        tallies: One for each text column.
        advice: Sentences on a model or an option that would suit the table better.
    """

    out: Path
    tallies: Sequence[Tally]
    advice: Sequence[str]

    def describe(self) -> str:
        where = "standard output" if is_standard_output(self.out) else self.out
        rows = self.tallies[0].rows
        lines = [f"Wrote {rows:,} row{'s' * (rows != 1)} to {where}"]
        for tally in self.tallies:
            if len(self.tallies) > 1:
                lines.append(f"Column {quoted(tally.text_column)}: {tally.scored:,} scored")
            lines += tally.lines()
        return "\n".join([*lines, *self.advice])
