"""`wassa_tf.compare`: from a table to its results."""

import functools
import logging
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from wassa_tf.analysis import balance, figures, notes, provenance
from wassa_tf.analysis.figures import Comparison
from wassa_tf.analysis.questions import Question, own_questions, scored_questions, units_of
from wassa_tf.analysis.sample import Sample, check_variables
from wassa_tf.analysis.variables import (
    MISSING_CODE,
    Variable,
    read_numbers,
    read_variable,
    read_writers,
    rows_where,
)
from wassa_tf.corpora.companions import name_of
from wassa_tf.destinations import Destinations
from wassa_tf.errors import InputError
from wassa_tf.scoring.columns import prefix_of
from wassa_tf.scoring.conversations import (
    NO_CONTEXT,
    ContextColumns,
    conversation_advice,
    frame_with_context,
)
from wassa_tf.scoring.predictor import Predictor, load
from wassa_tf.tables.cells import folded, listed, quoted, text_of
from wassa_tf.tables.columns import cells_of, find_column, find_text_column, requested_column
from wassa_tf.tasks import Figures, Score, Task

log = logging.getLogger(__name__)

LENGTH = "length"


def compare(
    data: str | Path | pd.DataFrame,
    by: str,
    *,
    where: Mapping[str, object] | None = None,
    controls: str | Sequence[str] = (),
    writer_column: str | None = None,
    labels: Mapping[str, str] | None = None,
    by_as: str | None = None,
    text_columns: str | Sequence[str] = (),
    conversation_column: str | None = None,
    context_column: str | None = None,
    model: str | Path | Predictor | None = None,
    report: str | Path | None = None,
    force: bool = False,
) -> Figures:
    """Compare every score between groups, with 95% intervals that allow for repeated writers.

    Args:
        data: A table or its file. Its own pred_* columns are used, and without any it is scored.
        by: The column of groups. A number with more than six values gives a slope instead.
        where: Compare only the rows with this value in this column, or with one of a list of
            values, as in {"role": "assistant"}. The other rows still give context.
        controls: Columns to hold constant. "length" is the number of words in each answer.
        writer_column: The column of writers' ids. By default, one that is named for them.
            "none" says that every row is a different person, whatever the ids.
        labels: For a task, the column with the true ratings of a random sample of the rows, on
            any scale. Its contrasts then gain `corrected`, an estimate on that scale.
        by_as: "groups" or "slope", to say which `by` holds.
        text_columns: The column of answers, or several. By default, those scored or the only one.
        conversation_column: For a model that reads context: the column of conversations' ids.
            Each row is read after the earlier rows with its id. A chat log's is known.
        context_column: Or the column with the message that each row answers.
        model: A name, a folder or what `load` returned, to score with even if `data` has scores.
        report: Where to write an HTML report, with a plot, tables and a methods paragraph.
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
        page = Destinations([path], force).report(report)
    frame, context = frame_with_context(data, conversation_column, context_column)
    comparison = analyse(
        frame,
        name_of(data),
        by,
        where=where,
        context=context,
        controls=[controls] if isinstance(controls, str) else controls,
        writer_column=writer_column,
        labels=labels or {},
        by_as=by_as,
        text_columns=[text_columns] if isinstance(text_columns, str) else text_columns,
        model=model,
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
    by: str,
    *,
    where: Mapping[str, object] | None = None,
    context: ContextColumns = NO_CONTEXT,
    controls: Sequence[str] = (),
    writer_column: str | None = None,
    labels: Mapping[str, str] | None = None,
    by_as: str | None = None,
    text_columns: Sequence[str] = (),
    model: str | Path | Predictor | None = None,
    scored_by: Predictor | None = None,
) -> Comparison:
    """`compare`, for a `frame` that messages call `source`, with the points for a plot.

    `scored_by` is the model behind the frame's own scores, if the caller has it.
    """

    def column(name: str, option: str) -> str:
        return requested_column(frame.columns, name, option, source)

    # All that can be refused without scores is refused before the slow part.
    conditions = {column(name, "--where"): _values(it) for name, it in (where or {}).items()}
    all_rows, rows = frame, rows_where(frame, conditions, source)
    frame = all_rows[rows]
    groups = read_variable(frame, column(by, "--by"), source, by_as)
    by_length = find_column(frame.columns, LENGTH) is None and LENGTH in map(folded, controls)
    named = [column(it, "--control") for it in controls if not by_length or folded(it) != LENGTH]
    covariates = [read_variable(frame, name, source) for name in dict.fromkeys(named)]
    check_variables(groups, covariates, source)
    chats = context.conversation_column or ("conversation" if _is_from_chat_log(frame) else None)
    chats = None if chats == groups.name else chats
    writers_given = writer_column is not None
    writer_column, writers = read_writers(frame, writer_column, source, chats)
    everyone = Sample(groups, [], writers, np.ones(len(frame), bool), source)
    label_columns = {name: column(it, "--labels") for name, it in (labels or {}).items()}
    texts = list(dict.fromkeys(column(it, "--text-column") for it in text_columns))

    questions, predictor = _questions(all_rows, rows, texts, context, model, label_columns, source)
    if predictor is None or not predictor.reads_context:
        context = NO_CONTEXT
    comparison = Comparison({}, {})
    described = []
    for question in questions:
        held = [*covariates, _length(question, source)] if by_length else covariates
        sample_of = functools.partial(Sample, groups, writers=writers, source=source)
        sample = sample_of(held, scored=question.scored)
        scorer = predictor or scored_by or provenance.predictor_named(question.model)
        for task in question.tasks:
            name = label_columns.get(question.prefix + task.name, label_columns.get(task.name))
            cells = None if name is None else cells_of(frame, name)
            scored = np.isfinite(question.scores[task.name]).all(axis=1)
            if scored.any():
                own = (
                    sample if (scored == question.scored).all() else sample_of(held, scored=scored)
                )
                _add_task(comparison, question, task, own, cells, scorer, source)
        plain = sample_of([], scored=question.scored) if held else sample
        described.append(_describe(question, sample, plain, everyone, scorer))

    results = comparison.results
    figures.adjust_p_values(it for one in results.values() for it in figures.estimates_in(one))
    figures.adjust_p_values(it for one in results.values() for it in figures.corrections_in(one))
    results[figures.META] = {
        "data": source,
        "rows": len(frame),
        "where": conditions,
        "conversation_column": context.conversation_column,
        "context_column": context.context_column,
        "scored_now": predictor is not None,
        "mixed_roles": _mixed_roles(frame, [groups.name, *conditions, *named]),
        "by": groups.name,
        "by_as": "groups" if groups.groups else "slope",
        "coded": groups.coded and by_as is None and not groups.value_labels,
        "group_labels": {it: groups.value_labels.get(it, it) for it in groups.groups},
        "controls": {it.name: "groups" if it.groups else "slope" for it in sample.controls},
        "writer_column": writer_column,
        "writer_column_given": writers_given,
        "questions": described,
    }
    results[figures.META]["cautions"] = notes.cautions(results)
    return comparison


def _values(given: object) -> list[str]:
    several = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return [text_of(value) for value in several]


def _is_from_chat_log(frame: pd.DataFrame) -> bool:
    """Whether it has a chat log's columns, which stay when `predict` writes one as a table."""
    return {"conversation", "turn", "role"} <= set(frame.columns)


def _mixed_roles(frame: pd.DataFrame, in_design: Sequence[str]) -> list[str]:
    """The roles of a chat log's turns, if there are several and nothing tells them apart."""
    if "role" in in_design or not _is_from_chat_log(frame):
        return []
    roles = sorted(set(map(text_of, cells_of(frame, "role").tolist())) - {""})
    return roles if len(roles) > 1 else []


def _questions(
    frame: pd.DataFrame,
    rows: np.ndarray,
    texts: Sequence[str],
    context: ContextColumns,
    model: str | Path | Predictor | None,
    labels: Mapping[str, str],
    source: str,
) -> tuple[list[Question], Predictor | None]:
    """The scores of `rows`, and the model if it had to be run."""
    if model is None and (questions := own_questions(frame[rows], texts, source)):
        if context.asked:
            raise InputError(
                f"{source} has its scores already, so {context.option} would change none of them. "
                "Leave it out, or give --model to score the rows again."
            )
        names = [(it.prefix, task.name) for it in questions for task in it.tasks]
        _check_label_names(labels, names)
        return questions, None
    candidates = context.candidates(frame, texts)
    texts = texts or [find_text_column(candidates, None, source)]
    predictor = model if isinstance(model, Predictor) else load(model)
    prefixes = [prefix_of(it, texts) for it in texts]
    _check_label_names(labels, [(it, task) for it in prefixes for task in predictor.tasks])
    read = context.read_by(predictor.identity, predictor.reads_context)
    for advice in conversation_advice(list(frame.columns), context, predictor.reads_context):
        log.info("%s", advice)
    return scored_questions(frame, rows, texts, read, predictor, source), predictor


def _check_label_names(labels: Mapping[str, str], tasks: Sequence[tuple[str, str]]) -> None:
    known = dict.fromkeys(it for prefix, name in tasks for it in (name, prefix + name))
    if unknown := [name for name in labels if name not in known]:
        raise InputError(
            f"There are labels for {listed(unknown)}, and scores only for {listed(known)}. "
            "Give --labels one of those, as TASK=COLUMN."
        )


def _length(question: Question, source: str) -> Variable:
    if question.words is None:
        raise InputError(
            f"Controlling for length needs the answers, and no one column of {source} plainly "
            "holds them. Name it with --text-column."
        )
    return Variable(LENGTH, question.words)


def _add_task(
    comparison: Comparison,
    question: Question,
    task: Task,
    sample: Sample,
    label_cells: pd.Series | None,
    predictor: Predictor | None,
    source: str,
) -> None:
    """Add an entry for a score, or one for each class."""
    scores = question.scores[task.name][sample.used]
    if label_cells is not None:
        labels = _labels(task, label_cells, source)[sample.used]
        labelled = figures.LabelledRows(sample, np.isfinite(labels).all(axis=1))
        seen = 0
        if predictor is not None and task.name in predictor.models and question.essays:
            essays = [question.essays[row] for row in np.flatnonzero(sample.used)[labelled.rows]]
            seen = provenance.count_trained_on(predictor.models[task.name], essays)
    x = sample.group_of_row if sample.groups else sample.by.values[sample.used]
    for unit, name in enumerate(units_of(task)):
        entry: Figures = {"task": task.name, "kind": task.kind, "output": name}
        entry |= figures.of_scores(sample, scores[:, unit])
        if label_cells is not None:
            pair = scores[:, unit], labels[:, unit]
            figures.add_corrections(entry, sample, labelled, *pair, use_scores=not seen)
            entry["labels"] |= {
                "column": str(label_cells.name),
                "seen_in_training": seen,
                "look_chosen": balance.labels_look_chosen(sample, labelled.rows, pair[0]),
            }
        comparison.results[question.prefix + name] = entry
        comparison.points[question.prefix + name] = x, scores[:, unit]


def _labels(task: Task, cells: pd.Series, source: str) -> np.ndarray:
    """[rows, units], with NaN where a row has no label."""
    if isinstance(task, Score):  # on the user's own scale, whatever the model's is
        return read_numbers(cells, source)[:, None]
    parsed = task.parse(cells, source)
    parsed = parsed.mask(parsed.str.fullmatch(MISSING_CODE.pattern), "")
    hot = task.targets(parsed).astype(float)
    if (unknown := (parsed != "").to_numpy() & np.isnan(hot[:, 0])).any():
        # Dropping them would leave a sample that is no longer random.
        raise InputError(
            f"{source}, column {quoted(cells.name)} has labels that are not one of the classes of "
            f"{task.name}: {listed(parsed[unknown].unique(), 5)}. Recode them as "
            f"{listed(it.removeprefix(f'{task.name}_') for it in units_of(task))}."
        )
    return hot


def _describe(
    question: Question, sample: Sample, plain: Sample, everyone: Sample, predictor: Predictor | None
) -> Figures:
    """One question's rows. `plain` drops the controls, and `everyone` adds the unscored rows."""
    groups_a_writer = pd.Series(sample.group_of_row).groupby(sample.writers).nunique()
    return {
        "prefix": question.prefix,
        "text_column": question.text_column,
        "model": question.model,
        "models": [] if predictor is None else provenance.describe(predictor),
        "used": int(sample.used.sum()),
        "writers": len(groups_a_writer),
        "paired": sample.paired,
        "writers_in_several_groups": int((groups_a_writer > 1).sum()),
        "left_out": sample.left_out,
        "answers": balance.count_answers(question, everyone),
        "imbalances": balance.imbalances(question, everyone, plain),
    }
