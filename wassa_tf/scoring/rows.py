"""Running a model over a table's rows, whether it is in this process or on a server."""

import hashlib
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Protocol

import numpy as np
import pandas as pd

from wassa_tf.schema import MAX_ESSAY_CHARACTERS, SCORE_TASKS, WRITER_COLUMNS
from wassa_tf.tables.columns import essays_of
from wassa_tf.tables.reading import Table
from wassa_tf.tables.writers import check_writer_columns, has_columns, parse_details

Outputs = Mapping[str, np.ndarray]

# These bound the memory of one run of the graph, and of the scores kept for repeated essays.
_ROWS_IN_A_RUN, _CHARACTERS_IN_A_RUN = 4096, 1_000_000
_ROWS_REMEMBERED = 50_000


class Engine(Protocol):
    @property
    def tasks(self) -> tuple[str, ...]: ...

    @property
    def writer_sets(self) -> Sequence[Sequence[str]]:
        """The writers' details that each head reads."""

    @property
    def fingerprint(self) -> str:
        """Changes whenever the scores would."""

    def run(self, essays: list[str], writer: np.ndarray) -> Outputs:
        """The graph's outputs. `writer` is [essays, WRITER_COLUMNS], with NaN for unknown."""


def all_of(writer_sets: Sequence[Sequence[str]]) -> tuple[str, ...]:
    return tuple(name for name in WRITER_COLUMNS if any(name in it for it in writer_sets))


def check_details(table: Table | pd.DataFrame, engine: Engine) -> None:
    """A head uses details only where it has its whole set, so only such sets are checked."""
    whole = [names for names in engine.writer_sets if has_columns(table.columns, names)]
    check_writer_columns(table, all_of(whole))


def prediction_frame(outputs: Outputs) -> pd.DataFrame:
    """The graph's outputs as pred_* columns, in the documented order."""
    emotions = sorted(name for name in outputs if name.startswith("emotion"))
    intervals = [f"{task}_{end}" for task in SCORE_TASKS for end in ("low", "high")]
    columns: dict[str, Any] = {}
    for name in (*SCORE_TASKS, *emotions, *intervals, "note"):
        if name in ("emotion", "note"):
            texts = [text.decode() if isinstance(text, bytes) else text for text in outputs[name]]
            columns[f"pred_{name}"] = pd.array(texts, dtype="str")
        elif name in outputs:
            columns[f"pred_{name}"] = np.asarray(outputs[name], float).round(6)
    return pd.DataFrame(columns)


class RowScorer:
    """Scores chunks of one table. A row like a recent one is not run again."""

    def __init__(self, engine: Engine, text_column: str) -> None:
        self.engine, self.text_column = engine, text_column
        self._remembered: OrderedDict[bytes, tuple[Any, ...]] = OrderedDict()
        self._types: dict[str, Any] = {}

    def __call__(self, chunk: pd.DataFrame) -> pd.DataFrame:
        return self.score(*self.inputs(chunk)).set_axis(chunk.index)

    def inputs(self, chunk: pd.DataFrame) -> tuple[list[str], np.ndarray]:
        # One character past the limit is enough for the graph to refuse an essay.
        essays = [essay[: MAX_ESSAY_CHARACTERS + 1] for essay in essays_of(chunk, self.text_column)]
        details = parse_details(chunk, all_of(self.engine.writer_sets))
        return essays, details.reindex(columns=WRITER_COLUMNS).to_numpy(np.float32)

    def score(self, essays: Sequence[str], writer: np.ndarray) -> pd.DataFrame:
        keys = [
            hashlib.blake2b(details.tobytes() + essay.encode(), digest_size=16).digest()
            for essay, details in zip(essays, writer, strict=True)
        ]
        new = {key: row for row, key in enumerate(keys) if key not in self._remembered}
        runs = batches(new.values(), essays, _ROWS_IN_A_RUN, _CHARACTERS_IN_A_RUN)
        for rows in runs if new or not self._types else ():  # even no rows need their columns
            frame = prediction_frame(self.engine.run([essays[row] for row in rows], writer[rows]))
            self._types = frame.dtypes.to_dict()
            results = zip(*(frame[name].tolist() for name in frame), strict=True)
            self._remembered.update(zip((keys[row] for row in rows), results, strict=True))

        scores = pd.DataFrame([self._remembered[key] for key in keys], columns=list(self._types))
        for key in keys:
            self._remembered.move_to_end(key)
        while len(self._remembered) > _ROWS_REMEMBERED:
            self._remembered.popitem(last=False)
        return scores.astype(self._types)


def batches(
    rows: Iterable[int], essays: Sequence[str], most_rows: int, most_characters: int
) -> Iterator[list[int]]:
    """Always at least one batch. An essay longer than `most_characters` has one to itself."""
    batch: list[int] = []
    characters = 0
    for row in rows:
        characters += len(essays[row])
        if batch and (len(batch) == most_rows or characters > most_characters):
            yield batch
            batch, characters = [], len(essays[row])
        batch.append(row)
    yield batch
