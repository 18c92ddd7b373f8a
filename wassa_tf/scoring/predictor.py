"""`wassa_tf.load`, and the object that it returns."""

import functools
import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from wassa_tf.encoder.checkpoint import find_checkpoint
from wassa_tf.models.catalogue import choose_models, headline, label_of
from wassa_tf.models.folder import Model
from wassa_tf.progress import progress
from wassa_tf.runtime import check_precision, choose_precision, collection_paused, start_tensorflow
from wassa_tf.scoring.engine import Outputs, all_of, check_details
from wassa_tf.scoring.rows import RowScorer
from wassa_tf.scoring.stream import with_scores
from wassa_tf.systems.spec import HeadSpec
from wassa_tf.tables.columns import find_text_column
from wassa_tf.tasks import Task

if TYPE_CHECKING:
    from wassa_tf.systems.scorer import Scorer

logger = logging.getLogger(__name__)

_ROWS_IN_A_STEP = 512


class Predictor:
    """A model for each task, run as one graph. TensorFlow starts at the first prediction."""

    most_at_once = (4096, 1_000_000)  # bounds the graph's memory

    def __init__(self, models: dict[str, Model], precision: str | None = None) -> None:
        check_precision(precision)
        self.models, self._precision = models, precision
        self._distinct = list(dict.fromkeys(models.values()))
        for model in self._distinct:
            model.check_weights()

    def predict(
        self,
        essays: str | Iterable[str | None] | pd.DataFrame,
        text_column: str | None = None,
        explain: bool = False,
    ) -> pd.DataFrame:
        """One row for each essay, in order: the input's columns, then the pred_* columns."""
        if isinstance(essays, Mapping):
            essays = pd.DataFrame(essays)
        if isinstance(essays, pd.DataFrame):
            frame, column = essays, find_text_column(essays, text_column, "the table")
            check_details(frame, self)
        else:
            index = essays.index if isinstance(essays, pd.Series) else None
            texts = [essays] if isinstance(essays, str) else list(essays)
            frame, column = pd.DataFrame({"essay": texts}, index=index), "essay"
        numbered = frame.reset_index(drop=True)
        score, scores = RowScorer(self, column, explain), []
        with progress("Scoring", len(frame), hidden=len(frame) <= _ROWS_IN_A_STEP) as advance:
            for start in range(0, max(len(frame), 1), _ROWS_IN_A_STEP):
                scores.append(score(numbered[start : start + _ROWS_IN_A_STEP]))
                advance(len(scores[-1]))
        return with_scores(numbered, pd.concat(scores)).set_axis(frame.index)

    @property
    def name(self) -> str:
        return " + ".join(map(label_of, self._distinct))

    @property
    def folders(self) -> list[Path]:
        return [model.folder for model in self._distinct]

    @property
    def tasks(self) -> dict[str, Task]:
        return {name: model.tasks[name] for name, model in self.models.items()}

    @property
    def scales(self) -> dict[str, Any]:
        scores = (task for task in self.tasks if task != "emotion")
        return {task: self._heads(task)[0][1].scales[task] for task in scores}

    @property
    def heads(self) -> list[HeadSpec]:
        return [spec for task in self.tasks for _, spec in self._heads(task)]

    @property
    def writer_sets(self) -> list[tuple[str, ...]]:
        return [spec.recipe.writer_columns for spec in self.heads]

    @property
    def writer_columns(self) -> tuple[str, ...]:
        """The writers' details that it reads, where a row has them."""
        return all_of(self.writer_sets)

    @property
    def history(self) -> dict[str, dict[str, list[float]]]:
        curves = {task: model.metrics["history"].get(task) for task, model in self.models.items()}
        return {task: curve for task, curve in curves.items() if curve}

    @functools.cached_property
    def precision(self) -> str:
        self._start()
        return choose_precision(self._precision)

    @property
    def fingerprint(self) -> str:
        hashes = {
            t: (m.config["weights_sha256"], m.config["heads_sha256"])
            for t, m in self.models.items()
        }
        return repr((hashes, self.precision))

    def describe(self) -> list[str]:
        """Which model each task got, with its validation figure."""
        return [f"{t}: {label_of(m)}, {headline(m, t)}" for t, m in self.models.items()]

    def trained_on(self, essays: Sequence[str]) -> np.ndarray:
        """Which of these essays were in the training data."""
        from wassa_tf.evaluation.leaks import essay_hashes  # SciPy is slow to import

        hashes = essay_hashes(essays)
        if picked := np.isin(hashes, self._hashes("picked_epoch")).sum():
            logger.info(
                "%d of these essays picked the epoch, so figures are a little high.", picked
            )
        return np.isin(hashes, self._hashes("trained_on"))

    def knows_writers(self, corpus: pd.DataFrame) -> np.ndarray:
        """Which rows have the full profile of a writer in the training data."""
        from wassa_tf.evaluation.leaks import profile_hashes

        hashes = profile_hashes(corpus)
        return np.isin(hashes, self._hashes("profiles")) & (hashes != 0)

    def _hashes(self, kind: str) -> np.ndarray:
        return np.concatenate([model.arrays("essays")[kind] for model in self._distinct])

    def run(self, essays: list[str], writer: np.ndarray) -> Outputs:
        return {name: value.numpy() for name, value in self.graph(essays, writer).items()}

    @functools.cached_property
    def scorer(self) -> "Scorer":
        self._start()
        from wassa_tf.systems.scorer import Scorer, restore_head

        @functools.cache
        def head(model: Model, number: int) -> Any:
            return restore_head(model.heads[number], model.arrays(str(number)), self.precision)

        routes = {
            task: [head(model, number) for number, _ in self._heads(task)]
            for task, model in self.models.items()
        }
        return Scorer(routes, self.precision)

    @functools.cached_property
    def graph(self) -> Callable[[Any, Any], dict[str, Any]]:
        with collection_paused():
            graph = self.scorer.traced()
            graph.get_concrete_function()
        return graph

    def _start(self) -> None:
        for spec in self.heads:  # a missing encoder is found out before the slow import
            find_checkpoint(spec.recipe.reading.encoder, spec.recipe.reading.revision)
        start_tensorflow()

    def _heads(self, task: str) -> list[tuple[int, HeadSpec]]:
        return [(n, spec) for n, spec in enumerate(self.models[task].heads) if task in spec.tasks]


def load(model: str | Path | None = None, precision: str | None = None) -> Predictor:
    """Load a model by name or folder.

    With none, each task gets the newest model in saved_models/trained/, else the shipped default.
    The default precision is bfloat16 where the hardware has it, and otherwise float32.
    """
    predictor = Predictor(choose_models(model), precision)
    for line in predictor.describe():
        logger.info("%s", line)
    return predictor
