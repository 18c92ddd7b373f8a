"""`wassa_tf.compare`: from a table to its results."""

import itertools
import logging
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from wassa_tf.analysis import balance, figures, notes, provenance, rated
from wassa_tf.analysis.figures import Comparison
from wassa_tf.analysis.outcomes import Outcomes
from wassa_tf.analysis.questions import (
    Question,
    column_questions,
    joined_across_groups,
    own_questions,
    scored_questions,
    units_of,
)
from wassa_tf.analysis.sample import Sample
from wassa_tf.analysis.study import LENGTH, Study, read_study
from wassa_tf.analysis.variables import MISSING_CODE, Variable, read_numbers
from wassa_tf.corpora.companions import name_of
from wassa_tf.corpora.model_labels import class_columns, source_of
from wassa_tf.destinations import Destinations
from wassa_tf.errors import InputError
from wassa_tf.labelling.ratings import FilledSheets, Ratings, Sheets, as_list, paths_in
from wassa_tf.scoring.columns import prefix_of
from wassa_tf.scoring.conversations import (
    NO_CONTEXT,
    ContextColumns,
    conversation_advice,
    frame_with_context,
)
from wassa_tf.scoring.predictor import Predictor, load
from wassa_tf.tables.cells import listed, quoted
from wassa_tf.tables.columns import cells_of, find_text_column, requested_column
from wassa_tf.tasks import Figures, Score, Task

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
        page = Destinations([path, *paths_in(ratings)], force).report(report)
    frame, context = frame_with_context(data, conversation_column, context_column)
    comparison = analyse(
        frame,
        name_of(data),
        by,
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
    by: str | Sequence[str],
    *,
    tasks: Sequence[str] = (),
    score_columns: Sequence[str] = (),
    reference: Mapping[str, object] | None = None,
    where: Mapping[str, object] | None = None,
    context: ContextColumns = NO_CONTEXT,
    controls: Sequence[str] = (),
    writer_column: str | None = None,
    stimulus_column: str | None = None,
    labels: Mapping[str, str] | None = None,
    ratings: Sheets = (),
    by_as: str | Mapping[str, str] | None = None,
    text_columns: Sequence[str] = (),
    model: str | Path | Predictor | None = None,
    precision: str | None = None,
    scored_by: Predictor | None = None,
) -> Comparison:
    """`compare`, for a `frame` that messages call `source`, with the points for a plot.

    `scored_by` is the model behind the frame's own scores, if the caller has it.
    """

    def columns(names: Iterable[str], option: str) -> list[str]:
        return [requested_column(frame.columns, name, option, source) for name in names]

    # All that can be refused without scores is refused before the slow part.
    study = read_study(
        frame,
        source,
        _several(by),
        where=where or {},
        controls=controls,
        by_as=by_as,
        reference=reference or {},
        writer_column=writer_column,
        stimulus_column=stimulus_column,
        conversation_column=context.conversation_column,
    )
    everyone = Sample(study, [], np.ones(len(study.frame), bool))
    labels = dict(zip(labels or {}, columns((labels or {}).values(), "--labels"), strict=True))
    texts = list(dict.fromkeys(columns(text_columns, "--text-column")))
    sheets = FilledSheets(ratings, frame, source) if as_list(ratings) else None
    named = columns(score_columns, "--score")
    named = [part for name in named for part in class_columns(frame, name).values() or [name]]
    given = column_questions(study.frame, named, texts, source)
    outcomes = Outcomes(tasks, labels, given)
    questions, predictor = _questions(frame, study, texts, context, model, precision, outcomes)
    if (reader := predictor or scored_by) is None or not reader.reads_context:
        context = NO_CONTEXT

    comparison, described = Comparison({}, {}), []
    questions = [*joined_across_groups(questions, study.by), *given]
    if sheets is not None:
        tested = [
            (one, task.name) for one in questions for task in one.tasks if outcomes.of(one, task)
        ]
        outcomes.ratings = rated.ratings_for(sheets, frame, tested)
    for question in questions:
        wanted = {task.name: outcomes.of(question, task) for task in question.tasks}
        if not any(wanted.values()):
            continue
        held = [*study.controls, *([_length(question, source)] if study.controls_length else [])]
        plain = everyone if question.scored.all() else Sample(study, [], question.scored)
        sample = Sample(study, held, question.scored) if held else plain
        scorer = predictor or scored_by or provenance.predictor_named(question.model)
        scorer = None if question.score_column else scorer
        for task in question.tasks:
            scored = np.isfinite(question.scores[task.name]).all(axis=1)
            if wanted[task.name] and scored.any():
                own = sample if (scored == question.scored).all() else Sample(study, held, scored)
                _add_task(comparison, question, task, own, outcomes, scorer)
        described.append(_describe(question, sample, plain, everyone, scorer))

    results = comparison.results
    # Overall tests are one family, and the differences within them another.
    for entries_in in (lambda one: one["effects"]), figures.estimates_in:
        family = [entry for one in results.values() for entry in entries_in(one)]
        figures.adjust_p_values(family)
        figures.adjust_p_values(figures.corrections_in(family))
    shown = [factor.shown for factor in study.by if factor.groups]
    results[figures.META] = study.description | {
        "conversation_column": context.conversation_column,
        "context_column": context.context_column,
        "scored_now": reader is not None,
        "group_labels": {
            figures.cell_name(cell): figures.cell_name(map(dict.__getitem__, shown, cell))
            for cell in itertools.product(*shown)
        },
        "questions": described,
    }
    results[figures.META]["assumed"] = notes.assumptions(results[figures.META])
    results[figures.META]["cautions"] = notes.cautions(results)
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
    texts = texts or [find_text_column(context.candidates(frame, texts), None, source)]
    predictor = model if isinstance(model, Predictor) else load(model, precision)
    prefixes = [prefix_of(text, texts) for text in texts]
    outcomes.check(list(itertools.product(prefixes, predictor.tasks.values())))
    read = context.read_by(predictor.identity, predictor.reads_context)
    for advice in conversation_advice(list(frame.columns), context, predictor.reads_context):
        log.info("%s", advice)
    return scored_questions(frame, study.rows, texts, read, predictor, source), predictor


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
    outcomes: Outcomes,
    predictor: Predictor | None,
) -> None:
    """Add an entry for a score, or one for each class."""
    study, design = sample.study, sample.design
    label_column = outcomes.label_column(question, task)
    if ratings := outcomes.ratings.get(question.prefix + task.name):
        if label_column:
            raise InputError(f"{task.name} has both --labels and --ratings. Give one.")
        label_column, by_rater = f"the ratings of {ratings.name}", _by_rater(task, ratings)
        labels = np.ma.masked_invalid(by_rater).mean(axis=0).filled(np.nan)[study.rows]
    elif label_column:
        labels = _labels(task, cells_of(study.frame, label_column), study.source)
    if label_column:
        labels = labels[sample.used]
        labelled = figures.LabelledRows(sample, np.isfinite(labels).all(axis=1))
        seen = 0
        if predictor is not None and task.name in predictor.models and question.essays:
            essays = [question.essays[row] for row in np.flatnonzero(sample.used)[labelled.rows]]
            seen = provenance.count_trained_on(predictor.models[task.name], essays)
    x = design.cell_of_row if len(design.cells) > 1 else design.factors[0].values
    for name in outcomes.of(question, task):
        unit = units_of(task).index(name)
        scores = question.scores[task.name][sample.used, unit]
        fit = design.regression.fit(scores)
        entry: Figures = {"task": task.name, "kind": task.kind, "output": name}
        entry |= figures.of_scores(sample, fit)
        if label_column:
            figures.add_corrections(entry, sample, labelled, fit, labels[:, unit], not seen)
            entry["labels"] |= {"column": label_column, "seen_in_training": seen}
            if ratings:
                indexed = pd.Series(scores, study.frame.index[sample.used])
                entry["labels"]["ratings"] = rated.agreement(ratings, by_rater[..., unit], indexed)
            if balance.labels_look_chosen(sample, labelled.rows, scores):
                entry["labels"]["look_chosen"] = True
        comparison.results[question.prefix + name] = entry
        comparison.points[question.prefix + name] = x, scores


def _by_rater(task: Task, ratings: Ratings) -> np.ndarray:
    """[raters, rows, units], with NaN where a rater gave none."""
    if not isinstance(task, Score):
        raters = (cells.rename(ratings.name) for _, cells in ratings.by_rater.items())
        return np.array([_labels(task, cells, "A sheet") for cells in raters])
    if not ratings.are_numbers:
        raise InputError(f"{task.name} is a score, but the sheets hold words. Rate it in numbers.")
    return ratings.by_rater.to_numpy(float).T[..., None]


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
            f"{listed(unit.removeprefix(f'{task.name}_') for unit in units_of(task))}."
        )
    return hot


def _describe(
    question: Question, sample: Sample, plain: Sample, everyone: Sample, predictor: Predictor | None
) -> Figures:
    """One question's rows. `plain` drops the controls, and `everyone` adds the unscored rows."""
    design = sample.design
    return {
        "prefix": question.prefix,
        "text_column": question.text_column,
        "copies": list(question.copies),
        "score_column": question.score_column,
        "llm": source_of(sample.study.frame, question.score_column or ""),
        "model": question.model,
        "models": [] if predictor is None else provenance.describe(predictor),
        "used": int(sample.used.sum()),
        "writers": int(sample.writers.max()) + 1,
        "stimuli": None if sample.stimuli is None else int(sample.stimuli.max()) + 1,
        "random_effects": design.random_effects,
        "within_writers": [factor.name for factor in design.within],
        "writers_who_change": {
            factor.name: factor.count_changing(sample.writers) for factor in design.factors
        },
        "left_out": sample.left_out,
        "shared_answers": balance.count_shared(question, sample),
        "answers": balance.count_answers(question, sample.study),
        "imbalances": balance.imbalances(question, everyone, plain),
    }
