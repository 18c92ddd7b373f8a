"""`wassa_tf.compare`: from a table to its results."""

import itertools
import logging
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wassa_tf.analysis import figures, notes, rated
from wassa_tf.analysis.by_question import add_question
from wassa_tf.analysis.figures import Comparison
from wassa_tf.analysis.outcomes import Outcomes
from wassa_tf.analysis.questions import (
    Question,
    column_questions,
    joined_across_groups,
    own_questions,
    scored_questions,
)
from wassa_tf.analysis.sample import Sample
from wassa_tf.analysis.study import Study, read_study
from wassa_tf.corpora.companions import name_of
from wassa_tf.corpora.model_labels import class_columns
from wassa_tf.destinations import Destinations
from wassa_tf.errors import InputError
from wassa_tf.labelling.ratings import FilledSheets, Sheets, as_list, paths_in
from wassa_tf.scoring.columns import prefix_of
from wassa_tf.scoring.conversations import (
    NO_CONTEXT,
    ContextColumns,
    conversation_advice,
    frame_with_context,
)
from wassa_tf.scoring.predictor import Predictor, load
from wassa_tf.tables.cells import listed
from wassa_tf.tables.columns import find_text_column, requested_column
from wassa_tf.tasks import Figures

log = logging.getLogger(__name__)


def compare(
    data: str | Path | pd.DataFrame,
    by: str | Sequence[str],
    *,
    task: str | Sequence[str] = (),
    score: str | Sequence[str] = (),
    reference: Mapping[str, object] | None = None,
    where: Mapping[str, object] | None = None,
    controls: str | Sequence[str] = (),
    writer_column: str | None = None,
    stimulus_column: str | None = None,
    labels: Mapping[str, str] | None = None,
    ratings: Sheets = (),
    by_as: str | Mapping[str, str] | None = None,
    text_columns: str | Sequence[str] = (),
    conversation_column: str | None = None,
    context_column: str | None = None,
    model: str | Path | Predictor | None = None,
    precision: str | None = None,
    report: str | Path | None = None,
    force: bool = False,
) -> Figures:
    """Compare scores between groups, with 95% intervals that allow for writers and stimuli.

    Args:
        data: A table or its file. Its own pred_* columns are used, and without any it is scored.
        by: The column of groups, or a list of two. A number with more than six values gives a
            slope instead.
        task: The outcomes, such as "empathy" or "emotion_joy". By default, all the model's.
        score: Columns of any numbers to compare. Nothing is scored then, unless `model` is given.
        reference: For a column of `by`, the group to put first, as in {"time": "pre"}.
        where: Compare only the rows with this value in this column, or with one of a list of
            values, as in {"role": "assistant"}. The other rows still give context.
        controls: Columns to hold constant. "length" is the number of words in each answer.
        writer_column: The column of writers' ids. By default, one that is named for them.
            "none" says that every row is a different person, whatever the ids.
        stimulus_column: The column of what each writer read or saw. By default, one that is named
            for that. "none" gives a result about these stimuli alone.
        labels: For a task, the column with the true ratings of a random sample of the rows, on
            any scale. Its contrasts then gain `corrected`, an estimate on that scale.
        ratings: Or filled sheets that `wassa sample` drew from `data`. Raters are averaged.
        by_as: "groups" or "slope", to say which `by` holds, or that for each column of `by` or
            `controls`, as in {"week": "slope"}.
        text_columns: The column of answers, or several. By default, those scored or the only one.
        conversation_column: For a model that reads context: the column of conversations' ids.
            Each row is read after the earlier rows with its id. A chat log's is known.
        context_column: Or the column with the message that each row answers.
        model: A name, a folder or what `load` returned, to score with even if `data` has scores.
        precision: As for `load`, if the table is scored now.
        report: Where to write an HTML report, with figures, tables and a methods paragraph.
        force: Whether `report` may replace a file that is not an earlier report.

    Returns:
        What `wassa compare --json` prints: an entry for each score and each class, and `_meta`
        for the design, the exclusions and the cautions. A difference is the second group minus
        the first.

    Example:
        >>> results = wassa_tf.compare("scored.csv", by="condition", controls=["length"])
        >>> results["empathy"]["contrasts"][0]["interval"]
    """
    page = None
    if report is not None:
        path = None if isinstance(data, pd.DataFrame) else Path(data)
        page = Destinations([path, *paths_in(ratings)], force).report(report)
    frame, context = frame_with_context(data, conversation_column, context_column)
    comparison = analyse(
        frame,
        name_of(data),
        _several(by),
        tasks=_several(task),
        score_columns=_several(score),
        reference=reference,
        where=where,
        context=context,
        controls=_several(controls),
        writer_column=writer_column,
        stimulus_column=stimulus_column,
        labels=labels,
        ratings=ratings,
        by_as=by_as,
        text_columns=_several(text_columns),
        model=model,
        precision=precision,
    )
    if page is not None:
        from wassa_tf.analysis.report import write_report  # matplotlib is slow to import

        with page.writing() as draft:
            write_report(draft, comparison)
        log.info("Wrote %s", report)
    return comparison.results


def analyse(
    frame: pd.DataFrame,
    source: str,
    by: Sequence[str],
    *,
    tasks: Sequence[str] = (),
    score_columns: Sequence[str] = (),
    context: ContextColumns = NO_CONTEXT,
    labels: Mapping[str, str] | None = None,
    ratings: Sheets = (),
    text_columns: Sequence[str] = (),
    model: str | Path | Predictor | None = None,
    precision: str | None = None,
    scored_by: Predictor | None = None,
    **design: Any,
) -> Comparison:
    """`compare`, for a `frame` that messages call `source`, with the points for a plot.

    `scored_by` is the model behind the frame's own scores, if known. `design` is for `read_study`.
    """
    column = partial(requested_column, frame.columns, source=source)
    frame = frame.copy(deep=False)
    wording = frame.attrs.pop("column_labels", {})  # or pandas copies it at every step
    # All that can be refused without scores is refused before the slow part.
    study = read_study(frame, source, by, context.conversation_column, **design)
    everyone = Sample(study, [], np.ones(len(study.frame), bool))
    labels = {task: column(name, "--labels") for task, name in (labels or {}).items()}
    texts = list(dict.fromkeys(column(name, "--text-column") for name in text_columns))
    sheets = FilledSheets(ratings, frame, source) if as_list(ratings) else None
    named = [column(name, "--score") for name in score_columns]
    named = [part for name in named for part in class_columns(frame, name).values() or [name]]
    if both := [name for name in named if name in (one.name for one in study.by + study.controls)]:
        raise InputError(
            f"{listed(both)} cannot be both the outcome and what explains it. Give --score another "
            "column."
        )
    given = column_questions(study.frame, named, texts, source)
    outcomes = Outcomes(tasks, labels, given)
    questions, predictor = _questions(frame, study, texts, context, model, precision, outcomes)
    if (reader := predictor or scored_by) is None or not reader.reads_context:
        context = NO_CONTEXT

    comparison, described = Comparison({}, {}), []
    questions = [*joined_across_groups(questions, study.by), *given]
    compared = [(one, task) for one in questions for task in one.tasks if outcomes.of(one, task)]
    outcomes.check_labels_are_used(compared)
    if sheets is not None:
        outcomes.ratings = rated.ratings_for(sheets, frame, compared)
    for question in questions:
        if any(one is question for one, _ in compared):
            rows = add_question(comparison, question, everyone, outcomes, reader)
            described.append(rows | {"wording": wording.get(question.text_column)})

    results = comparison.results
    tests = figures.adjust_families(list(results.values()))
    shown = [factor.shown for factor in study.by if factor.groups]
    meta = results[figures.META] = study.description | {
        "conversation_column": context.conversation_column,
        "context_column": context.context_column,
        "tasks": list(tasks),
        "tests": tests,
        "scored_now": reader is not None,
        "group_labels": {
            figures.cell_name(cell): figures.cell_name(
                map(dict.__getitem__, shown, cell, strict=True)
            )
            for cell in itertools.product(*shown)
        },
        "questions": described,
    }
    meta["assumed"], meta["cautions"] = notes.assumptions(meta), notes.cautions(results)
    return comparison


def _several(names: str | Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def _questions(
    frame: pd.DataFrame,
    study: Study,
    texts: Sequence[str],
    context: ContextColumns,
    model: str | Path | Predictor | None,
    precision: str | None,
    outcomes: Outcomes,
) -> tuple[list[Question], Predictor | None]:
    """A model's scores of the study's rows of `frame`, and the model if it had to be run."""
    source = study.source
    if model is None:
        wanted = not outcomes.columns or set(outcomes.tasks) - set(outcomes.columns)
        questions = own_questions(study.frame, texts, source) if wanted else []
        if questions or outcomes.columns:
            if option := (context.asked and context.option) or (precision and "--precision"):
                raise InputError(
                    f"{source} has its scores already, so {option} would change none of them. "
                    "Leave it out, or give --model to score the rows again."
                )
            outcomes.check([(one.prefix, task) for one in questions for task in one.tasks])
            return questions, None
    if isinstance(model, Predictor) and precision:
        raise InputError("A loaded model keeps its own precision. Give that to wassa_tf.load.")
    try:
        texts = texts or [find_text_column(context.candidates(frame, texts), None, source)]
    except InputError as error:
        raise InputError(f"{error} To compare a column of numbers, give --score.") from None
    predictor = model if isinstance(model, Predictor) else load(model, precision)
    prefixes = [prefix_of(text, texts) for text in texts]
    outcomes.check(list(itertools.product(prefixes, predictor.tasks.values())))
    read = context.read_by(predictor.identity, predictor.reads_context)
    for advice in conversation_advice(list(frame.columns), context, predictor.reads_context):
        log.info("%s", advice)
    return scored_questions(frame, study.rows, texts, read, predictor, source), predictor
