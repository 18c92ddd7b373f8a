"""From a table's rows to their pred_* columns."""

import hashlib
from collections import OrderedDict
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from wassa_tf.corpora.details import parse_details
from wassa_tf.errors import InputError
from wassa_tf.schema import MAX_ESSAY_CHARACTERS, WRITER_COLUMNS
from wassa_tf.scoring.columns import (
    EXPLANATION,
    MODEL,
    TEXT_COLUMN,
    model_cell,
    outputs_of,
    prefix_of,
)
from wassa_tf.scoring.conversations import NO_CONTEXT, ContextColumns
from wassa_tf.scoring.engine import Engine, Outputs, all_of, run_in_batches
from wassa_tf.tables.columns import essays_of
from wassa_tf.tasks import Score, Task

_ROWS_REMEMBERED = 50_000


def prediction_frame(outputs: Outputs, tasks: Collection[Task]) -> pd.DataFrame:
    """The graph's `outputs` for `tasks` as pred_* columns, in the documented order."""
    columns: dict[str, Any] = {}
    for column in outputs_of(tasks):
        values = outputs[column.removeprefix("pred_")]
        if np.asarray(values).dtype.kind in "OSU":
            texts = [text.decode() if isinstance(text, bytes) else text for text in values]
            columns[column] = pd.array(texts, dtype="str")
        else:
            columns[column] = np.asarray(values, float).round(6)
    return pd.DataFrame(columns)


def within_limit(essays: Sequence[str]) -> list[str]:
    # One character past the limit is enough for the graph to refuse an essay.
    return [essay[: MAX_ESSAY_CHARACTERS + 1] for essay in essays]


def _key(essay: str, details: np.ndarray, before: Sequence[str]) -> bytes:
    """A digest of all that a row's scores depend on."""
    texts = b"\xff".join(text.encode() for text in (essay, *before))  # no UTF-8 holds that byte
    return hashlib.blake2b(details.tobytes() + texts, digest_size=16).digest()


class RowScorer:
    """Scores the chunks of one table, in order. A row like a recent one is not run again.

    Args:
        engine: The model.
        text_columns: The columns of essays.
        explain: Add `pred_explanation`.
        name_column: Add `pred_text_column`, with the name of the one text column.
        context: Where the messages before each row are.
    """

    def __init__(
        self,
        engine: Engine,
        text_columns: Sequence[str],
        explain: bool = False,
        name_column: bool = False,
        context: ContextColumns = NO_CONTEXT,
    ) -> None:
        if explain and not any(isinstance(task, Score) for task in engine.tasks.values()):
            raise InputError(
                "--explain is for scores, and this model gives only classes "
                f"({', '.join(engine.tasks)}). Leave it out, or use another model."
            )
        self.engine, self.text_columns, self.explain = engine, text_columns, explain
        self.context = context.read_by(engine.identity, engine.reads_context)
        self._readers = {column: self.context.reader() for column in text_columns}
        self._provenance = {TEXT_COLUMN: text_columns[0]} if name_column else {}
        self._provenance[MODEL] = model_cell(engine)
        self._remembered: OrderedDict[bytes, tuple[Any, ...]] = OrderedDict()
        self._types: dict[str, Any] = {}

    def __call__(self, chunk: pd.DataFrame, before: np.ndarray | None = None) -> pd.DataFrame:
        """The new columns for `chunk`, with its index. `before` is its context, if known."""
        details = parse_details(chunk, all_of(self.engine.writer_sets))
        writer = details.reindex(columns=WRITER_COLUMNS).to_numpy(np.float32)
        # Turns that share a batch share the work on their context.
        order = self.context.grouped_rows(chunk)
        parts = []
        for column, reader in self._readers.items():
            essays = essays_of(chunk, column)
            context = reader(chunk, essays) if before is None else before
            scores = self._score_once(within_limit(essays), writer, context, order)
            parts.append(scores.add_prefix(prefix_of(column, self.text_columns)))
        return pd.concat(parts, axis=1).set_axis(chunk.index).assign(**self._provenance)

    def skip(self, chunk: pd.DataFrame) -> None:
        """Pass over rows that an earlier run scored, which the next rows may still reply to."""
        for column, reader in self._readers.items():
            reader(chunk, essays_of(chunk, column))

    def _score_once(
        self, essays: list[str], writer: np.ndarray, context: np.ndarray, order: np.ndarray
    ) -> pd.DataFrame:
        keys = list(map(_key, essays, writer, context.tolist(), strict=True))
        new = {keys[row]: row for row in order.tolist() if keys[row] not in self._remembered}
        if new or not self._types:  # even no rows need their columns
            rows = list(new.values())
            frame = self._score([essays[row] for row in rows], writer[rows], context[rows])
            self._types = frame.dtypes.to_dict()
            results = zip(*(frame[name].tolist() for name in frame), strict=True)
            self._remembered.update(zip(new, results, strict=True))

        scores = pd.DataFrame([self._remembered[key] for key in keys], columns=list(self._types))
        for key in keys:
            self._remembered.move_to_end(key)
        while len(self._remembered) > _ROWS_REMEMBERED:
            self._remembered.popitem(last=False)
        return scores.astype(self._types)

    def _score(self, essays: list[str], writer: np.ndarray, context: np.ndarray) -> pd.DataFrame:
        outputs = run_in_batches(self.engine, essays, writer, context)
        frame = prediction_frame(outputs, self.engine.tasks.values())
        if self.explain:
            from wassa_tf.scoring.explaining import explain  # nltk is slow to import

            found = explain(self.engine, essays, writer, context, outputs)
            frame[EXPLANATION] = pd.array(list(found), dtype="str")
        return frame
