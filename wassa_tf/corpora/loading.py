"""Several studies and a development set, as the tasks and the two frames that training needs."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from wassa_tf.corpora import releases
from wassa_tf.corpora.companions import frame_of, name_of
from wassa_tf.corpora.details import log_coding
from wassa_tf.corpora.labels import Request, draft_task, on_one_scale
from wassa_tf.corpora.model_labels import class_columns, source_of
from wassa_tf.corpora.reading import Corpus, label_cells, read_essays, with_columns_found
from wassa_tf.errors import InputError
from wassa_tf.tables.cells import listed
from wassa_tf.tables.columns import find_column, requested_column
from wassa_tf.tasks import SHIPPED, OneOf, Scale, Score, Task, check_names

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainingData:
    """Frames as `read_corpus` gives them, with two more kinds of column in `train`.

    `weight` is the study's. `Task.taught` holds the labels to learn from, which may be an LLM's or
    another scale's. `Task.true` holds only those that can measure and calibrate a model.
    """

    tasks: dict[str, Task]
    train: pd.DataFrame
    dev: pd.DataFrame | None
    sources: list[str]
    terms: str
    published: bool  # all the labels are a published corpus's own
    model_labels: list[dict[str, Any]]  # for each task and study whose labels are an LLM's


def load_training_data(
    studies: Sequence[Corpus],
    kinds: Mapping[str, Request],
    dev: Corpus | None = None,
    *,
    columns: Mapping[str, str | None] | None = None,
    label_column: str | None = None,
    scale: Scale | None = None,
    details: Sequence[str] = (),
    known: Mapping[str, Task] = SHIPPED,
    also: Sequence[Task] = (),
) -> TrainingData:
    """Read and check the essays and their labels.

    Args:
        studies: The training corpora, with distinct titles. The first sets each score's unit.
        kinds: The tasks' names, each with what the user said of it. The labels say the rest.
        dev: The development set, if any.
        columns: Settings of `Corpus`, such as `text_column`, for the files that have that column.
        label_column: The column of the only task's labels, in whichever files have it.
        scale: The range of every score's labels.
        details: The writers' details that the system reads.
        known: Tasks whose scale or classes hold unless the user or the labels say otherwise.
        also: Further tasks whose labels the system can use, if they are there.
    """
    if label_column is not None and len(kinds) > 1:
        raise InputError("--label-column holds the labels of one task. Name it with --task.")
    corpora = [*studies, *filter(None, [dev])]
    tables = [frame_of(corpus.source) for corpus in corpora]
    columns = columns or {}
    for setting, column in columns.items():
        _require_column(tables, corpora, column, "--" + setting.replace("_", "-"))
    # Studies name their columns differently, so a file that lacks one of these finds its own.
    corpora = [with_columns_found(*pair, columns) for pair in zip(corpora, tables, strict=True)]
    # A task's kind comes from its cells. Until those are found, any kind serves to name its column.
    unparsed = [
        Score(name, column=label_column or getattr(known.get(name), "column", None))
        for name in kinds
    ]
    frames, joined = {}, {}
    for corpus, table in zip(corpora, tables, strict=True):
        frames[corpus.title], joined[corpus.title] = read_essays(corpus, table, unparsed, details)
    _require_column(list(joined.values()), corpora, label_column, "--label-column")
    first_table = joined[studies[0].title]

    def cells_for(task: Task) -> dict[str, pd.Series]:
        return {corpus.title: label_cells(corpus, joined[corpus.title], task) for corpus in corpora}

    tasks, model_labels = {}, []
    for wanted in unparsed:
        name, cells = wanted.name, cells_for(wanted)
        typed = pd.concat(cells[study.title] for study in studies)
        request, task = kinds[name], kinds[name]
        if not isinstance(task, Task):
            # An LLM's classes can be codes, which would otherwise be taken for a scale.
            column = str(cells[studies[0].title].name)
            kind = task or (OneOf if class_columns(first_table, column) else None)
            task = draft_task(name, kind, typed, label_column, scale, known.get(name))
        _add_labels(task, cells, frames, studies, scale is not None)
        tasks[name] = task if task is request else _fitted(task, frames, studies)
        _require_labels(tasks[name], frames, studies, first_table.columns)
        model_labels += [
            {"task": name, "study": study.title, "measures": not study.related, **source}
            for study in corpora
            if (source := source_of(joined[study.title], str(cells[study.title].name)))
        ]
    for task in (extra for extra in also if extra.name not in tasks):
        for title, cells_there in cells_for(task).items():
            labels = task.parse(cells_there, title)
            frames[title] = frames[title].assign(**{task.true: labels, task.taught: labels})
    check_names(tasks.values())
    if dev is not None:
        rows = frames[dev.title]
        lacking = [
            task.name for task in tasks.values() if not task.values(rows, task.true)[1].any()
        ]
        # Of several studies, it may come from one that labels only some of the tasks.
        if lacking and (len(studies) == 1 or len(lacking) == len(tasks)):
            raise InputError(
                f"There are no {lacking[0]} labels in the development set. Give them with --gold."
            )

    train = pd.concat(
        [frames[study.title].assign(weight=study.weight) for study in studies], ignore_index=True
    )
    if not train["weight"].gt(0).all():
        raise InputError("A corpus's weights must all be above 0.")
    _describe_writers(train, details)
    terms = [corpus.terms or releases.terms_of(corpus.path) for corpus in corpora]
    as_published = [
        releases.is_published(study.path) and not study.label_columns for study in studies
    ]
    return TrainingData(
        tasks=tasks,
        train=train,
        dev=None if dev is None else frames[dev.title],
        sources=[corpus.title for corpus in corpora] + ([] if dev is None else _gold_names(dev)),
        terms=". ".join(releases.each_of(*terms)),
        published=label_column is None and scale is None and all(as_published),
        model_labels=model_labels,
    )


def _require_column(
    tables: Sequence[pd.DataFrame], corpora: Sequence[Corpus], name: str | None, option: str
) -> None:
    if name is not None and not any(find_column(table.columns, name) for table in tables):
        requested_column(tables[0].columns, name, option, corpora[0].title)


def _add_labels(
    task: Task,
    cells: Mapping[str, pd.Series],
    frames: dict[str, pd.DataFrame],
    studies: Sequence[Corpus],
    scale_given: bool,
) -> None:
    """Put the task's labels in each of `frames`."""
    related = [study.title for study in studies if study.related]
    labels: dict[str, pd.Series] = {}
    if isinstance(task, Score):
        training = {study.title: cells[study.title] for study in studies}
        labels, related = on_one_scale(task, training, related, scale_given)
    labels |= {
        title: task.parse(typed, title) for title, typed in cells.items() if title not in labels
    }
    for title, found in labels.items():
        frames[title][task.taught] = found
        frames[title][task.true] = task.no_label if title in related else found


def _fitted(task: Task, frames: Mapping[str, pd.DataFrame], studies: Sequence[Corpus]) -> Task:
    if isinstance(task, Score) and task.scale is None:
        _refuse_another_scale(task, frames, studies)
    # A score's scale must hold the development set too. A class must have something to learn from.
    titles = frames if isinstance(task, Score) else [study.title for study in studies]
    true = pd.concat(
        frames[title][task.true].rename(lambda row, title=title: f"row {row + 1} of {title}")
        for title in titles
    )
    return task.fitted_to(true) if (true.notna() & (true != "")).any() else task


def _refuse_another_scale(
    task: Score, frames: Mapping[str, pd.DataFrame], studies: Sequence[Corpus]
) -> None:
    train = pd.concat(frames[study.title][task.true] for study in studies)
    every = pd.concat(frame[task.true] for frame in frames.values())
    if every.max() - every.min() > 2 * (train.max() - train.min()) > 0:
        raise InputError(
            f"The training labels of {task.name} run from {train.min():g} to {train.max():g}, and "
            f"the development set takes them to {every.min():g} and {every.max():g}. Put both on "
            "one scale, and give it with --scale."
        )


def _require_labels(
    task: Task,
    frames: Mapping[str, pd.DataFrame],
    studies: Sequence[Corpus],
    columns: Sequence[str],
) -> None:
    names = ", ".join(study.title for study in studies)
    labels, labelled = task.values(pd.concat(frames[study.title] for study in studies), task.true)
    if not labelled.any():
        advice = f"The columns of {studies[0].title} are {listed(columns)}: give one to --task."
        if task.name in SHIPPED:
            advice = (
                "Name your own column with --task, or ask the organisers of the WASSA 2022 shared "
                "task for their corpus (messages_train_ready_for_WS.tsv) and give it to --data."
            )
        raise InputError(f"There are no {task.name} labels in {names}. {advice}")
    if unused := np.isnan(task.targets(pd.Series(labels[labelled]))).any(axis=1).sum():
        log.info(
            "%d labels name no single class of %s, and are not learnt from.", unused, task.name
        )
    if len(set(labels[labelled])) == 1:
        raise InputError(
            f"Every {task.name} label in {names} is the same. Training needs them to vary."
        )


def _describe_writers(train: pd.DataFrame, details: Sequence[str]) -> None:
    if used := [name for name in details if train[name].notna().any()]:
        log_coding(used)
    for study, known in (train["writer"] != "").groupby(train["study"], sort=False):
        if not known.any() and "thread" not in train:
            log.info(
                "%s has no column of writers' ids. If anyone wrote more than one essay, name it "
                "with --writer-column, or the figures will be too high.",
                study,
            )
    studies_of = train[train["writer"] != ""].groupby("writer")["study"].nunique()
    if shared := int((studies_of > 1).sum()):
        log.info(
            "%d writers' ids are in more than one training file. In case they are the same people, "
            "every split keeps each id on one side. They count as different writers otherwise.",
            shared,
        )


def _gold_names(dev: Corpus) -> list[str]:
    gold = releases.gold_beside(dev.path) if dev.gold is None and dev.path else dev.gold
    return [] if gold is None else [name_of(gold)]
