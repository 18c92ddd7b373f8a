"""Evaluating a model, or a file of predictions, against labelled essays."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

import pandas as pd

from wassa_tf import __version__
from wassa_tf.corpora.companions import Source, frame_of, name_of
from wassa_tf.corpora.labels import check_scale, requested_kinds
from wassa_tf.corpora.leaks import Overlap, overlap
from wassa_tf.corpora.reading import Corpus, label_cells, read_essays, with_columns_found
from wassa_tf.destinations import Destinations
from wassa_tf.errors import InputError
from wassa_tf.evaluation import entrants
from wassa_tf.evaluation.entrants import Entrant
from wassa_tf.evaluation.prediction_files import prediction_columns
from wassa_tf.metrics.assessment import assess, compare_fairly
from wassa_tf.runtime import check_precision
from wassa_tf.scoring.columns import TEXT_COLUMN
from wassa_tf.scoring.conversations import ContextColumns, frame_with_context
from wassa_tf.scoring.predictor import Predictor
from wassa_tf.scoring.submission import COLUMNS_OF_2023
from wassa_tf.tables.columns import find_column, find_text_column
from wassa_tf.tasks import Metrics, OneOf, Scale, Score, SeveralOf, Task, check_names

log = logging.getLogger(__name__)


def evaluate(
    data: Source,
    *,
    gold: Source | None = None,
    model: str | Path | Predictor | None = None,
    predictions: Source | None = None,
    against: Source | Predictor | None = None,
    train: Source | Sequence[Source] | None = None,
    report: str | Path | None = None,
    text_column: str | None = None,
    label_column: str | None = None,
    writer_column: str | None = None,
    conversation_column: str | None = None,
    context_column: str | None = None,
    task: str | Sequence[str] | None = None,
    scale: Scale | None = None,
    precision: str | None = None,
    force: bool = False,
) -> Metrics:
    """Measure a model, or anyone's predictions, against labelled essays.

    With neither `model` nor `predictions`, this takes the pred_* columns of `data`, or else the
    default model.

    Args:
        data: A file or a DataFrame of essays, with their labels unless `gold` has them.
        gold: A file or a DataFrame of labels that follow `data` row by row.
        model: A model's name or folder, or what `wassa_tf.load` returned.
        predictions: A file or a DataFrame with pred_* columns, or a shared-task submission.
        against: A second model or set of predictions, for a paired comparison.
        train: What the predictions were trained on, to check for writers and essays that it
            shares with `data`. One file or DataFrame, or several.
        report: Where to write an HTML report.
        text_column: The column of essays, if it cannot be found unasked.
        label_column: The column of one task's labels. By default, the column that the model
            learnt from, or else the one with the task's name.
        writer_column: The column of writers' ids, if it cannot be found unasked.
        conversation_column: For a model that reads context: the column of conversations' ids.
            Each row is read after the earlier rows with its id. A chat log's is known.
        context_column: Or the column with the message that each row answers.
        task: One task's name or several, each with ":score", ":class" or ":labels" after it if
            you like. By default, every task that has both labels and predictions.
        scale: The lowest and the highest possible label of a score, if not the model's.
        precision: For each model that is run, as for `wassa_tf.load`.
        force: Replace the file at `report` even if it is not an earlier report.

    Returns:
        What `wassa evaluate --json` prints: each task's figures and intervals under its name,
        the audit, any comparison, and "warnings" on how to read them.

    Example:
        >>> results = wassa_tf.evaluate("rated.csv", model="fast", against="theirs.csv")
        >>> results["empathy"]["pearson"], results["comparison"]["empathy"]["pearson"]["better"]
    """
    check_precision(precision)
    if model is not None and predictions is not None:
        raise InputError("Give --model or --predictions, not both. --against compares two.")
    check_scale(scale)
    trains = [train] if isinstance(train, Source) else list(train or ())
    inputs = data, gold, predictions, against, *trains
    paths = [path for path in inputs if isinstance(path, str | Path)]
    to_report = None if report is None else Destinations(paths, force).report(report)

    table, context = frame_with_context(data, conversation_column, context_column)
    source = name_of(data)
    sides, text = _entrants(
        table, source, text_column, context, model, predictions, against, precision
    )
    first = sides[0]
    if run := [side for side in sides if side.predictor is not None]:
        context.read_by(run[0].name, any(side.reads_context for side in run))
    wanted = [_for_labels(own, scale, label_column) for own in _wanted_tasks(first, task)]
    if label_column is not None and len(wanted) > 1:
        raise InputError("--label-column holds the labels of one task. Name it with --task.")
    named = {wanted[0].name: label_column} if label_column else {}
    study = Corpus(
        data,
        text_column=text,
        writer_column=writer_column,
        label_columns=named,
        gold=gold,
        conversation_column=context.conversation_column,
        context_column=context.context_column,
    )
    corpus, tasks = _labelled(study, table, wanted, sides, all_needed=_requests(task) != [])

    exposures = [side.exposure(corpus, tasks) for side in sides]
    warnings = [line for _, lines in exposures for line in lines]
    unseen = [rows for rows, _ in exposures]
    if trains:
        shared = _overlap_with(trains, corpus, text, writer_column)
        unseen[0] = unseen[0] & shared.unseen
        if shared:
            warnings.append(shared.describe())
        else:
            log.info("%s", shared.describe())

    scored = [side.predict(corpus, side.among(tasks), table, context) for side in sides]
    for side, columns in zip(sides, scored, strict=True):
        warnings += side.misfits(corpus, columns, tasks)
    results = assess(corpus, scored[0], tasks, unseen[0])
    results |= {"evaluated": first.name, "data": source, "version": __version__}
    results["models"] = {"evaluated": first.identities}
    if len(sides) > 1:
        results |= compare_fairly(corpus, scored, unseen, sides[1].among(tasks))
        results["against"], results["models"]["against"] = sides[1].name, sides[1].identities
        if not results["compared"]["fair"]:
            warnings.append("No labelled essay is new to both sides, so no winner is named.")
    results["warnings"] = list(dict.fromkeys(warnings))
    for warning in results["warnings"]:
        log.warning("%s", warning)

    if to_report is not None:
        from wassa_tf.reports.evaluation import write_evaluation_report  # matplotlib is slow

        history = None if first.predictor is None else first.predictor.history
        title = f"{first.name} on {source}"
        with to_report.writing() as draft:
            write_evaluation_report(draft, corpus, scored[0], results, title, history, unseen[0])
        log.info("Wrote %s", report)
    return results


def _entrants(
    table: pd.DataFrame,
    source: str,
    text_column: str | None,
    context: ContextColumns,
    model: str | Path | Predictor | None,
    predictions: Source | None,
    against: Source | Predictor | None,
    precision: str | None,
) -> tuple[list[Entrant], str | None]:
    """What to evaluate, then any rival, and the column of essays if `table` has one."""
    own = pd.DataFrame()
    if model is None and predictions is None:
        own = prediction_columns(table, text_column, source)
    if text_column is None and TEXT_COLUMN in table and len(table):  # the one that was scored
        text_column = find_column(table.columns, table[TEXT_COLUMN].iloc[0])
    needs_text = predictions is None and own.columns.empty
    text = _text_column(context.candidates(table, text_column), text_column, source, needs_text)
    if predictions is not None:
        first = entrants.from_file(predictions, table, text)
    elif needs_text:
        first = entrants.from_model(model, precision)
    else:
        log.info("Evaluating the pred_* columns of %s. --model scores it afresh.", source)
        first = entrants.from_columns(own, "pred_* columns")
    if against is None:
        return [first], text
    second = entrants.from_either(against, table, text, precision)
    if first.name == second.name:  # such as old/scores.csv and new/scores.csv
        given = predictions, against
        names = [str(side) if isinstance(side, str | Path) else first.name for side in given]
        if names[0] == names[1]:
            names = [f"{names[0]} (first)", f"{names[1]} (second)"]
        first, second = replace(first, name=names[0]), replace(second, name=names[1])
    return [first, second], text


def _text_column(frame: pd.DataFrame, named: str | None, source: str, required: bool) -> str | None:
    try:
        return find_text_column(frame, named, source)
    except InputError:
        if required or named is not None:
            raise
        return None


def _requests(task: str | Sequence[str] | None) -> list[str]:
    """The tasks that the user picked, or none if any will do."""
    requests = [task] if isinstance(task, str) else list(task or ())
    return [] if "all" in requests else requests


def _wanted_tasks(entrant: Entrant, task: str | Sequence[str] | None) -> list[Task]:
    if not _requests(task):
        return list(entrant.tasks.values())
    wanted = []
    for name, kind in requested_kinds(_requests(task)).items():
        own = entrant.tasks[find_column(entrant.tasks, name) or _refuse_tasks(entrant, [name])]
        if isinstance(kind, type) and not isinstance(own, kind):
            if entrant.predictor is not None and (kind is Score or isinstance(own, Score)):
                raise InputError(
                    f"{entrant.name} predicts {own.name} as a {own.kind!r} task, and not as "
                    f"{kind.kind!r}. Give --task {own.name} alone."
                )
            own = kind(own.name, column=own.column)
        wanted.append(own)
    return wanted


def _refuse_tasks(entrant: Entrant, names: Sequence[str]) -> NoReturn:
    raise InputError(
        f"{entrant.name} predicts {' and '.join(entrant.tasks)}, and not {' or '.join(names)}. "
        "Choose other predictions, or another --task."
    )


def _for_labels(task: Task, scale: Scale | None, label_column: str | None) -> Task:
    """`task`, as its labels are given here. A user's own column may hold any number."""
    if isinstance(task, Score) and (scale or label_column):
        task = replace(task, scale=scale and (scale[0], scale[1]))
    return replace(task, column=label_column or task.column)


def _labelled(
    study: Corpus,
    table: pd.DataFrame,
    wanted: Sequence[Task],
    sides: Sequence[Entrant],
    all_needed: bool,
) -> tuple[pd.DataFrame, list[Task]]:
    """The corpus, and those of the `wanted` tasks that it has labels for."""
    predictors = [side.predictor for side in sides if side.predictor is not None]
    details = [name for predictor in predictors for name in predictor.writer_columns]
    corpus, table = read_essays(study, table, wanted, details, need_text=bool(predictors))
    source = study.title if study.gold is None else f"{study.title} with {name_of(study.gold)}"
    tasks, unlabelled = [], []
    for task in wanted:
        # That year's track allows several emotions, even where a small file never joins two.
        if task.name == "emotion" and isinstance(task, OneOf) and set(table) >= COLUMNS_OF_2023:
            task = SeveralOf(task.name, task.classes, column=task.column)
        cells = label_cells(study, table, task)
        corpus[task.true] = task.parse(cells, source)
        if not task.values(corpus, task.true)[1].any():
            unlabelled.append(task.column or task.name)
        else:  # the results name the column that was in fact read
            tasks.append(replace(task, column=str(cells.name)) if task.column else task)
    if not tasks or (all_needed and unlabelled):
        columns = " or ".join(unlabelled)
        raise InputError(
            f"{source} has no {columns} labels to evaluate against. "
            "Give a file of labels with --gold, or name their column with --label-column."
        )
    check_names(tasks)
    for side in sides[1:]:
        if not side.among(tasks):
            _refuse_tasks(side, [task.name for task in tasks])
    return corpus, tasks


def _overlap_with(
    trains: Sequence[Source], corpus: pd.DataFrame, text: str | None, writer_column: str | None
) -> Overlap:
    def read(source: Source) -> pd.DataFrame:
        # A training file may call its columns something else, and they are then found unasked.
        table = frame_of(source)
        study = with_columns_found(Corpus(source), table, {"writer_column": writer_column})
        named = text and find_column(table.columns, text)
        study = replace(study, text_column=_text_column(table, named, study.title, required=False))
        return read_essays(study, table, (), (), need_text=False)[0]

    return overlap(pd.concat(map(read, trains)), corpus)
