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
    outputs_of,
    prefix_of,
)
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


def texts_to_read(frame: pd.DataFrame, column: str) -> list[str]:
    """The essays in `column`, as the graph takes them."""
    # One character past the limit is enough for the graph to refuse an essay.
    return [essay[: MAX_ESSAY_CHARACTERS + 1] for essay in essays_of(frame, column)]


class RowScorer:
    """Scores chunks of one table. A row like a recent one is not run again.

    Args:
        engine: The model.
        text_columns: The columns of essays.
        explain: Add `pred_explanation`.
        name_column: Add `pred_text_column`, with the name of the one text column.
    """

    def __init__(
        self,
        engine: Engine,
        text_columns: Sequence[str],
        explain: bool = False,
        name_column: bool = False,
    ) -> None:
        if explain and not any(isinstance(task, Score) for task in engine.tasks.values()):
            raise InputError(
                "--explain is for scores, and this model gives only classes "
                f"({', '.join(engine.tasks)}). Leave it out, or use another model."
            )
        self.engine, self.text_columns, self.explain = engine, text_columns, explain
        self._provenance = {TEXT_COLUMN: text_columns[0]} if name_column else {}
        self._provenance[MODEL] = engine.identity
        self._remembered: OrderedDict[bytes, tuple[Any, ...]] = OrderedDict()
        self._types: dict[str, Any] = {}

    def __call__(self, chunk: pd.DataFrame) -> pd.DataFrame:
        """The new columns for `chunk`, with its index."""
        details = parse_details(chunk, all_of(self.engine.writer_sets))
        writer = details.reindex(columns=WRITER_COLUMNS).to_numpy(np.float32)
        parts = []
        for column in self.text_columns:
            scores = self._score_once(texts_to_read(chunk, column), writer)
            parts.append(scores.add_prefix(prefix_of(column, self.text_columns)))
        return pd.concat(parts, axis=1).set_axis(chunk.index).assign(**self._provenance)

    def _score_once(self, essays: list[str], writer: np.ndarray) -> pd.DataFrame:
        keys = [
            hashlib.blake2b(row.tobytes() + essay.encode(), digest_size=16).digest()
            for essay, row in zip(essays, writer, strict=True)
        ]
        new = {key: row for row, key in enumerate(keys) if key not in self._remembered}
        if new or not self._types:  # even no rows need their columns
            frame = self._score([essays[row] for row in new.values()], writer[list(new.values())])
            self._types = frame.dtypes.to_dict()
            results = zip(*(frame[name].tolist() for name in frame), strict=True)
            self._remembered.update(zip(new, results, strict=True))

        scores = pd.DataFrame([self._remembered[key] for key in keys], columns=list(self._types))
        for key in keys:
            self._remembered.move_to_end(key)
        while len(self._remembered) > _ROWS_REMEMBERED:
            self._remembered.popitem(last=False)
        return scores.astype(self._types)

    def _score(self, essays: list[str], writer: np.ndarray) -> pd.DataFrame:
        outputs = run_in_batches(self.engine, essays, writer)
        frame = prediction_frame(outputs, self.engine.tasks.values())
        if self.explain:
            from wassa_tf.scoring.explaining import explain  # nltk is slow to import

            rows = np.flatnonzero(outputs["status"] == 0)
            found = list(explain(self.engine, [essays[row] for row in rows], writer[rows]))
            frame[EXPLANATION] = pd.Series(found, rows, "str").reindex(frame.index).fillna("")
        return frame
