"""`wassa_tf.load`, and the object that it returns."""

import functools
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from wassa_tf.errors import InputError, NotDownloaded
from wassa_tf.models.catalogue import choose_models, headline, label_of
from wassa_tf.models.folder import Model
from wassa_tf.progress import progress
from wassa_tf.runtime import (
    INT8,
    check_precision,
    choose_precision,
    collection_paused,
    refuse_forked,
    start_tensorflow,
)
from wassa_tf.scoring.columns import choose_text_columns, is_obvious, with_scores
from wassa_tf.scoring.conversations import NO_CONTEXT, ContextColumns
from wassa_tf.scoring.engine import Outputs, all_of, batches, check_details, no_context
from wassa_tf.scoring.inputs import ESSAY, Essays, as_frame, is_table, require_text
from wassa_tf.scoring.rows import RowScorer, within_limit
from wassa_tf.systems.spec import HeadSpec
from wassa_tf.tables.columns import SAMPLE_ROWS, cells_of, essays_of
from wassa_tf.tables.reticulate import for_caller
from wassa_tf.tasks import SHIPPED, Task

if TYPE_CHECKING:
    from wassa_tf.models.scorer import Scorer

logger = logging.getLogger(__name__)

_ROWS_IN_A_STEP = 512


class Predictor:
    """A model for each task, run as one graph. TensorFlow starts at the first prediction.

    `wassa_tf.load` makes one.

    Args:
        models: The model for each task's name.
        precision: As for `wassa_tf.load`.
    """

    most_at_once = (4096, 1_000_000)  # bounds the graph's memory

    def __init__(self, models: dict[str, Model], precision: str | None = None) -> None:
        check_precision(precision)
        self.models, self._precision = models, precision
        self._distinct = list(dict.fromkeys(models.values()))
        for model in self._distinct:
            model.check_weights()

    def predict(
        self,
        essays: Essays | pd.DataFrame | Mapping[str, Any],
        text_column: str | Sequence[str] | None = None,
        explain: bool = False,
        *,
        conversation_column: str | None = None,
        context_column: str | None = None,
    ) -> pd.DataFrame:
        """Score essays.

        Args:
            essays: A string, a list or Series of strings, or a table: a DataFrame or a dict of
                columns. A table may hold the writers' details too. Bytes are read as UTF-8.
            text_column: The table's column of essays. The default is the one that holds text.
                With a list of several, each one's outputs take its name first: `Q4_pred_note`.
            explain: Add `pred_explanation`, which says how far each sentence moves each score.
            conversation_column: For a model that reads context, such as `replies`: the table's
                column of conversations' ids. Each row is read after the earlier rows with its id.
            context_column: Or its column with the message that each row answers.

        Returns:
            One row for each essay, in order: the input's columns, then the pred_* columns.

        Example:
            >>> wassa_tf.load().predict(["I wish I could help them."])
        """
        frame, columns, name_column = as_frame(essays), [ESSAY], False
        context = NO_CONTEXT
        if is_table(essays):
            context = ContextColumns.find(
                frame.columns, "the table", conversation_column, context_column
            )
            columns = _text_columns(context.candidates(frame, text_column), text_column)
            if context.context_column is not None:
                require_text(cells_of(frame, context.context_column), "The table")
            sample = frame.iloc[:: max(1, len(frame) // SAMPLE_ROWS)]
            name_column = len(columns) == 1 and not is_obvious(sample, columns[0])
            check_details(frame, self)
        elif conversation_column is not None or context_column is not None:
            raise InputError(
                "Context comes from a table's column, and these essays are not a table. Give a "
                'DataFrame or a dict, as in {"message": ["..."], "reply": ["..."]}.'
            )
        numbered = frame.reset_index(drop=True)
        score = RowScorer(self, columns, explain, name_column, context)
        scores = pd.concat(map(score, _in_steps(numbered, "Scoring")))
        return for_caller(with_scores(numbered, scores).set_axis(frame.index))

    def embed(self, essays: Essays | pd.DataFrame, text_column: str | None = None) -> np.ndarray:
        """The features that the model's head reads of each essay, for a model of your own.

        Args:
            essays: As for `predict`.
            text_column: A table's column of essays. The default is the one that holds text.

        Returns:
            An array of float32, [essays, features]. An essay that would get no score is all NaN.

        Example:
            >>> features = wassa_tf.load("fast").embed(["I wish I could help them."])
        """
        frame, column = as_frame(essays), ESSAY
        if is_table(essays):
            (column,) = _text_columns(frame, [text_column] if text_column else None)
        refuse_forked()
        features = []
        for step in _in_steps(frame, "Embedding"):
            texts = within_limit(essays_of(step, column))
            for rows in batches(texts, no_context(len(texts)), *self.most_at_once):
                features.append(self._embedding_graph(texts[rows]).numpy())
        return np.concatenate(features, dtype=np.float32)

    @property
    def identity(self) -> str:
        """Each model's name and a short hash of its weights, as in `pred_model`."""
        return " + ".join(model.identity for model in self._distinct)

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
    def reads_context(self) -> bool:
        """Whether it reads the messages before a text, where a row has them."""
        return any(spec.recipe.reads_context for spec in self.heads)

    @property
    def history(self) -> dict[str, dict[str, list[float]]]:
        curves = {task: model.metrics["history"].get(task) for task, model in self.models.items()}
        return {task: curve for task, curve in curves.items() if curve}

    @functools.cached_property
    def precision(self) -> str:
        self._start()
        model, *others = self._distinct  # several could share an encoder, but not a calibration
        if self._precision == INT8 and (others or not model.has_int8):
            logger.warning("%s has no calibration for int8, so it runs in float32.", self.name)
            return "float32"
        return choose_precision(self._precision, model.int8_suits and not others)

    @property
    def fingerprint(self) -> str:
        return repr(({task: model.sha256 for task, model in self.models.items()}, self.precision))

    def describe(self) -> list[str]:
        """Which model each task got, with its validation figure."""
        return [
            f"{task}: {label_of(model)}, {headline(model, task)}"
            for task, model in self.models.items()
        ]

    def run(self, essays: list[str], writer: np.ndarray, context: np.ndarray) -> Outputs:
        refuse_forked()
        return {name: value.numpy() for name, value in self.graph(essays, writer, context).items()}

    @functools.cached_property
    def scorer(self) -> "Scorer":
        self._start()
        from wassa_tf.encoder.live import LiveEncoders, Need
        from wassa_tf.models.scorer import Scorer, restore_head

        of_heads = "float32" if self.precision == INT8 else self.precision

        @functools.cache
        def head(model: Model, number: int) -> Any:
            return restore_head(model.heads[number], model.arrays(str(number)), of_heads)

        routes = {
            task: [head(model, number) for number, _ in self._heads(task)]
            for task, model in self.models.items()
        }
        needs = [Need(head.checkpoint, head.pools) for heads in routes.values() for head in heads]
        int8 = self._distinct[0].int8_calibration() if self.precision == INT8 else None
        return Scorer(routes, LiveEncoders(needs, self.precision, int8))

    @functools.cached_property
    def graph(self) -> Callable[[Any, Any, Any], dict[str, Any]]:
        with collection_paused():
            graph = self.scorer.traced()
            graph.get_concrete_function()
        return graph

    @functools.cached_property
    def _embedding_graph(self) -> Callable[[Any], Any]:
        embed = self.scorer.embed  # which starts TensorFlow
        import tensorflow as tf

        return tf.function(embed, [tf.TensorSpec([None], tf.string)], autograph=False)

    def _start(self) -> None:
        for spec in self.heads:  # a missing encoder is found out before the slow import
            try:
                spec.recipe.reading.checkpoint()
            except NotDownloaded as error:
                if spec.recipe.reading.english_only and self.tasks.keys() <= SHIPPED.keys():
                    advice = "Or give --model fast, which needs no download."
                    raise NotDownloaded(f"{error} {advice}") from error
                raise
        start_tensorflow()

    def _heads(self, task: str) -> list[tuple[int, HeadSpec]]:
        return [
            (index, spec)
            for index, spec in enumerate(self.models[task].heads)
            if spec.predicts(task)
        ]


def _text_columns(frame: pd.DataFrame, requested: str | Sequence[str] | None) -> list[str]:
    columns = choose_text_columns(frame, requested, "the table")
    for column in columns:
        require_text(cells_of(frame, column), "The table")
    return columns


def _in_steps(frame: pd.DataFrame, description: str) -> Iterator[pd.DataFrame]:
    """Always at least one step, since even no rows have columns."""
    with progress(description, len(frame), hidden=len(frame) <= _ROWS_IN_A_STEP) as advance:
        for start in range(0, max(len(frame), 1), _ROWS_IN_A_STEP):
            step = frame.iloc[start : start + _ROWS_IN_A_STEP]
            yield step
            advance(len(step))


def load(model: str | Path | None = None, precision: str | None = None) -> Predictor:
    """Load a model.

    Args:
        model: A model's name or folder. With none, each task gets the newest model in
            saved_models/trained/ that learnt a published corpus's own labels, else the shipped one.
        precision: "float32", "bfloat16" or "int8". The default is the quickest that suits the
            model and this machine. A model with no calibration for int8 runs in float32 instead.

    Example:
        >>> scores = wassa_tf.load("fast").predict(["I wish I could help them."])
    """
    predictor = Predictor(choose_models(model), precision)
    for line in predictor.describe():
        logger.info("%s", line)
    return predictor
