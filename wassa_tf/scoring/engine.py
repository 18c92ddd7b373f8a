"""What scoring needs of a model, whether it is in this process or on a server."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Protocol

import numpy as np
import pandas as pd

from wassa_tf.corpora.details import check_writer_columns, has_columns
from wassa_tf.schema import CONTEXT_TURNS, WRITER_COLUMNS
from wassa_tf.tables.reading import Table
from wassa_tf.tasks import Task

Outputs = Mapping[str, np.ndarray]


class Engine(Protocol):
    @property
    def tasks(self) -> Mapping[str, Task]: ...

    @property
    def identity(self) -> str:
        """The model's name and a short hash of its weights."""

    @property
    def precision(self) -> str: ...

    @property
    def writer_sets(self) -> Sequence[Sequence[str]]:
        """The writers' details that each head reads."""

    @property
    def reads_context(self) -> bool:
        """Whether any head reads the messages before a text."""

    @property
    def most_at_once(self) -> tuple[int, int]:
        """The rows and the characters that one `run` should get."""

    @property
    def fingerprint(self) -> str:
        """Changes whenever the scores would."""

    def describe(self) -> list[str]:
        """For each task, a line that names its model and, if that is known, its accuracy."""

    def run(self, essays: list[str], writer: np.ndarray, context: np.ndarray) -> Outputs:
        """The graph's outputs.

        Args:
            essays: The texts to score.
            writer: [essays, WRITER_COLUMNS], with NaN for unknown.
            context: [essays, CONTEXT_TURNS]: the message before, then the one before that, or "".
        """


def no_context(rows: int) -> np.ndarray:
    """The `context` of texts that stand alone."""
    return np.full((rows, CONTEXT_TURNS), "", object)


def all_of(writer_sets: Sequence[Sequence[str]]) -> tuple[str, ...]:
    return tuple(name for name in WRITER_COLUMNS if any(name in names for names in writer_sets))


def check_details(table: Table | pd.DataFrame, engine: Engine) -> None:
    """A head uses details only where it has its whole set, so only such sets are checked."""
    whole = [names for names in engine.writer_sets if has_columns(table.columns, names)]
    check_writer_columns(table, all_of(whole))


def run_in_batches(
    engine: Engine, essays: Sequence[str], writer: np.ndarray, context: np.ndarray
) -> Outputs:
    runs = [
        engine.run(list(essays[rows]), writer[rows], context[rows])
        for rows in batches(essays, context, *engine.most_at_once)
    ]
    return {name: np.concatenate([outputs[name] for outputs in runs]) for name in runs[0]}


def batches(
    essays: Sequence[str], context: np.ndarray, most_rows: int, most_characters: int
) -> Iterator[slice]:
    """Always at least one batch. A row longer than `most_characters` has one to itself."""
    first = characters = 0
    held: set[str] = set()
    for row, (essay, before) in enumerate(zip(essays, context.tolist(), strict=True)):
        # The graph encodes a message once, however many of the batch's rows follow it.
        characters += len(essay) + sum(map(len, set(before) - held))
        if row > first and (row - first == most_rows or characters > most_characters):
            yield slice(first, row)
            first, characters, held = row, len(essay) + sum(map(len, set(before))), set()
        held.update((essay, *before))
    yield slice(first, None)
