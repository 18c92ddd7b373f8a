"""One side of an evaluation: a model that has yet to run, or predictions that are already made."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wassa_tf.corpora.companions import Source, name_of
from wassa_tf.corpora.leaks import seen_rows, unseen_by_model
from wassa_tf.errors import InputError
from wassa_tf.evaluation.prediction_files import parse_predictions, read_predictions, tasks_in
from wassa_tf.metrics.measures import paired
from wassa_tf.models.catalogue import model_with
from wassa_tf.models.folder import Model
from wassa_tf.schema import WRITER_COLUMNS
from wassa_tf.scoring.columns import identities_in
from wassa_tf.scoring.conversations import ContextColumns
from wassa_tf.scoring.predictor import Predictor, load
from wassa_tf.tables.cells import listed, quoted
from wassa_tf.tables.columns import cells_of, find_column
from wassa_tf.tasks import OneOf, Score, SeveralOf, Task
from wassa_tf.tasks.classes import split_label
from wassa_tf.tasks.shipped import TURN_TASKS


@dataclass(frozen=True)
class Entrant:
    """What made the predictions, and how to get them.

    Args:
        name: What messages call it.
        tasks: What it predicts, by name.
        models: The model behind each task, where that is known.
        identities: The `Model.identity` of each model behind it, even one that is not at hand.
        predictor: What to run, unless the predictions are made.
        made: Their pred_* columns, as typed.
    """

    name: str
    tasks: dict[str, Task]
    models: dict[str, Model]
    identities: list[str]
    predictor: Predictor | None = None
    made: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def reads_context(self) -> bool:
        return self.predictor is not None and self.predictor.reads_context

    def predict(
        self,
        corpus: pd.DataFrame,
        tasks: Sequence[Task],
        table: pd.DataFrame,
        context: ContextColumns,
    ) -> pd.DataFrame:
        """The pred_* columns of `tasks`, for `corpus`, whose rows' `context` is in `table`."""
        if self.predictor is None:
            return parse_predictions(self.made, tasks, self.name)
        details = [name for name in WRITER_COLUMNS if corpus[name].notna().any()]
        rows = corpus[["essay", *details]]
        options: dict[str, Any] = {}
        if self.reads_context and context.column is not None:
            rows = rows.assign(context=cells_of(table, context.column))
            options = {
                "conversation_column": context.conversation_column and "context",
                "context_column": context.context_column and "context",
            }
        return self.predictor.predict(rows, **options).filter(regex="^pred_")

    def among(self, tasks: Sequence[Task]) -> list[Task]:
        """Those of `tasks` that it predicts. A model's score is no match for a class."""

        def fits(task: Task) -> bool:
            same_kind = isinstance(task, Score) == isinstance(self.tasks[task.name], Score)
            return same_kind or self.predictor is None

        return [task for task in tasks if task.name in self.tasks and fits(task)]

    def misfits(
        self, corpus: pd.DataFrame, scored: pd.DataFrame, tasks: Sequence[Task]
    ) -> Iterator[str]:
        """A warning for each way in which `scored` does not answer to the labels of `tasks`."""
        counts = {task: len(paired(corpus, scored, task)[0]) for task in self.among(tasks)}
        if not any(counts.values()):
            raise InputError(
                f"{self.name} scores none of the labelled essays. Check the files' columns."
            )
        if self.identities and not self.models:
            yield (
                f"The model behind {self.name}, {' + '.join(self.identities)}, was not found, "
                "so it is not known whether it was trained on these essays."
            )
        elif self.models and not corpus["essay"].any():
            yield (
                f"No column of essays was found, so it is not known whether the model behind "
                f"{self.name} was trained on them. Name it with --text-column."
            )
        for task in tasks:
            if task not in counts:
                yield f"{self.name} does not predict {task.name}, so that is not compared."
                continue
            labels, labelled = task.values(corpus, task.true)
            if missing := labelled.sum() - counts[task]:
                yield (
                    f"Left out for want of a prediction from {self.name}: {missing:,} of the "
                    f"{labelled.sum():,} essays with a label for {task.name}."
                )
            if task.name in self.models:  # nothing says what a bare file's columns stand for
                yield from self._unlike_training(task, labels[labelled])

    def _unlike_training(self, task: Task, labels: np.ndarray) -> Iterator[str]:
        own, column = self.tasks[task.name], task.column or task.name
        if own.column and not find_column([column], own.column):
            yield (
                f"{self.name} learnt {task.name} from the column {quoted(own.column)}, and is "
                f"measured against {quoted(column)}."
            )
        if isinstance(own, Score) and isinstance(task, Score):
            low, high = task.scale or (labels.min(), labels.max())
            if task.scale not in (None, own.scale) or own.is_off_scale(pd.Series(labels)).any():
                yield (
                    f"{self.name} scores {task.name} from {own.ends[0]:g} to {own.ends[1]:g}, and "
                    f"the labels run from {low:g} to {high:g}: go by the correlations, not by CCC "
                    "or RMSE."
                )
        elif isinstance(own, OneOf | SeveralOf):
            names = {name for label in set(labels) - {*own.classes} for name in split_label(label)}
            if unknown := sorted(names.difference(own.classes)):
                yield (
                    f"The labels of {task.name} include {listed(unknown, 8)}, which {self.name} "
                    "cannot predict. Those count against it."
                )

    def exposure(self, corpus: pd.DataFrame, tasks: Sequence[Task]) -> tuple[np.ndarray, list[str]]:
        """The rows whose essay and writer are new to its models, and warnings about the others."""
        models = dict.fromkeys(self.models[task.name] for task in tasks if task.name in self.models)
        if not models:
            return np.ones(len(corpus), bool), []
        found = [seen_rows(corpus, model.arrays("essays")) for model in models]
        trained_on, picked_epoch, known_writer = (
            np.any([rows[kind] for rows in found], axis=0)
            for kind in ("trained_on", "picked_epoch", "profiles")
        )
        unseen, warnings = unseen_by_model(corpus, trained_on, known_writer), []
        if count := trained_on.sum():
            warnings.append(
                f"{self.name} was trained on {count:,} of these {len(corpus):,} essays, "
                "which inflates its figures on them and on their writers."
            )
        if others := (~unseen & ~trained_on).sum():
            warnings.append(
                f"{others:,} essays are new to {self.name}, but it was trained on their writers."
            )
        if picked := (picked_epoch & ~trained_on).sum():
            warnings.append(
                f"{picked:,} of these essays picked the epoch of {self.name}, so its figures are "
                "a little high."
            )
        return unseen, warnings


def from_model(model: str | Path | Predictor | None, precision: str | None) -> Entrant:
    """The entrant for a loaded `model`, its name or its folder, or for the default one."""
    if model is None or isinstance(model, str | Path):
        predictor = load(model, precision)
    else:
        predictor = model if precision is None else Predictor(model.models, precision)
    models = dict(predictor.models)
    identities = list(dict.fromkeys(used.identity for used in models.values()))
    return Entrant(predictor.name, dict(predictor.tasks), models, identities, predictor)


def from_columns(made: pd.DataFrame, name: str) -> Entrant:
    """The entrant `name`, whose pred_* columns are `made`.

    Saving a model's scores to a file must not hide what it was trained on. So where `pred_model`
    names a model that is at hand, that model's training essays and label columns count.
    """
    tasks = {task.name: task for task in tasks_in(made)}
    if all(task.name in tasks for task in TURN_TASKS):  # these know the track's columns of labels
        tasks |= {task.name: task for task in TURN_TASKS}
    cells = made["pred_model"].dropna().astype(str).unique() if "pred_model" in made else ()
    identities = [part for cell in cells for part in identities_in(cell) if "@" in part]
    models: dict[str, Model] = {}
    for model in filter(None, map(model_with, identities)):  # some may be on another machine
        models = {name: model for name in model.tasks if name in tasks} | models
    tasks |= {task: model.tasks[task] for task, model in models.items()}
    return Entrant(name, tasks, models, identities, made=made)


def from_file(source: Source, essays: pd.DataFrame, text_column: str | None) -> Entrant:
    """The entrant whose predictions for `essays`, with their `text_column`, are in `source`."""
    return from_columns(read_predictions(source, essays, text_column), name_of(source))


def from_either(
    given: Source | Predictor, essays: pd.DataFrame, text_column: str | None, precision: str | None
) -> Entrant:
    """`from_file` if `given` is a table or a submission, and otherwise `from_model`."""
    if isinstance(given, pd.DataFrame):
        return from_file(given, essays, text_column)
    if isinstance(given, str | Path):
        path = Path(given)
        if path.is_file() or (path.suffix and not path.is_dir()) or any(path.glob("predictions_*")):
            return from_file(path, essays, text_column)
    return from_model(given, precision)
