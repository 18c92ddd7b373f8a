"""From a table's rows to their pred_* columns."""

import hashlib
from collections import OrderedDict
from typing import Any

import numpy as np
import pandas as pd

from wassa_tf.errors import InputError
from wassa_tf.schema import MAX_ESSAY_CHARACTERS, SCORE_TASKS, WRITER_COLUMNS
from wassa_tf.scoring.engine import Engine, Outputs, all_of, run_in_batches
from wassa_tf.tables.columns import essays_of
from wassa_tf.tables.writers import parse_details

_ROWS_REMEMBERED = 50_000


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

    def __init__(self, engine: Engine, text_column: str, explain: bool = False) -> None:
        if explain and not set(engine.tasks) & set(SCORE_TASKS):
            raise InputError("--explain is for empathy and distress, and this model gives neither.")
        self.engine, self.text_column, self.explain = engine, text_column, explain
        self._remembered: OrderedDict[bytes, tuple[Any, ...]] = OrderedDict()
        self._types: dict[str, Any] = {}

    def __call__(self, chunk: pd.DataFrame) -> pd.DataFrame:
        # One character past the limit is enough for the graph to refuse an essay.
        essays = [essay[: MAX_ESSAY_CHARACTERS + 1] for essay in essays_of(chunk, self.text_column)]
        details = parse_details(chunk, all_of(self.engine.writer_sets))
        writer = details.reindex(columns=WRITER_COLUMNS).to_numpy(np.float32)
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

        scores = pd.DataFrame(
            [self._remembered[key] for key in keys], chunk.index, list(self._types)
        )
        for key in keys:
            self._remembered.move_to_end(key)
        while len(self._remembered) > _ROWS_REMEMBERED:
            self._remembered.popitem(last=False)
        return scores.astype(self._types)

    def _score(self, essays: list[str], writer: np.ndarray) -> pd.DataFrame:
        outputs = run_in_batches(self.engine, essays, writer)
        frame = prediction_frame(outputs)
        if self.explain:
            from wassa_tf.scoring.explaining import explain  # nltk is slow to import

            rows = np.flatnonzero(outputs["status"] == 0)
            found = list(explain(self.engine, [essays[row] for row in rows], writer[rows]))
            frame["pred_explanation"] = (
                pd.Series(found, rows, "str").reindex(frame.index).fillna("")
            )
        return frame
