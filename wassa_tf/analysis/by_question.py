"""Comparing one question's scores, and correcting them if there are labels."""

from dataclasses import replace

import numpy as np
import pandas as pd

from wassa_tf.analysis import balance, figures, provenance, rated
from wassa_tf.analysis.figures import Comparison, Points
from wassa_tf.analysis.outcomes import Outcomes
from wassa_tf.analysis.questions import Question, units_of
from wassa_tf.analysis.sample import Sample
from wassa_tf.analysis.study import LENGTH
from wassa_tf.analysis.variables import Variable
from wassa_tf.corpora.model_labels import source_of
from wassa_tf.errors import InputError
from wassa_tf.scoring.predictor import Predictor
from wassa_tf.tables.columns import cells_of
from wassa_tf.tasks import Figures, Task


def add_question(
    comparison: Comparison,
    question: Question,
    everyone: Sample,
    outcomes: Outcomes,
    predictor: Predictor | None,
) -> Figures:
    """Add the question's `outcomes` to `comparison`, and return a description of its rows.

    Args:
        comparison: What is known so far.
        question: The answers and their scores.
        everyone: The study's rows, scored or not, with no controls.
        outcomes: The scores to compare, and their labels.
        predictor: The model behind the scores, if the caller has it.
    """
    study = everyone.study
    held = [*study.controls, *([_length(question, study.source)] if study.controls_length else [])]
    plain = everyone if question.scored.all() else Sample(study, [], question.scored)
    sample = Sample(study, held, question.scored) if held else plain
    if question.score_column:
        predictor = None
    elif predictor is None:
        predictor = provenance.predictor_named(question.model)
    gaps: list[Figures] = []  # scores that some scored answers lack, as one that needs context does
    for task in filter(lambda task: outcomes.of(question, task), question.tasks):
        scored = np.isfinite(question.scores[task.name]).all(axis=1)
        own: Sample | None = sample
        if (count := int((scored & sample.used).sum())) < sample.used.sum():
            try:
                own = Sample(study, held, scored)
            except InputError as error:
                if outcomes.is_named(question, task):
                    raise InputError(f"For {question.prefix}{task.name}: {error}") from None
                own = None  # which is no reason to refuse the other scores
            gaps.append({"task": task.name, "scored": count, "compared": own is not None})
        if own is not None:
            _add_task(comparison, question, task, own, outcomes, predictor)
    return _describe(question, sample, plain, everyone, predictor) | {"partly_scored": gaps}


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
        label_column, by_rater = f"the ratings of {ratings.name}", rated.by_rater(task, ratings)
        labels = np.ma.masked_invalid(by_rater).mean(axis=0).filled(np.nan)[study.rows]
    elif label_column:
        labels = rated.read_labels(task, cells_of(study.frame, label_column), study.source)
    if label_column:
        labels = labels[sample.used]
        labelled = figures.LabelledRows(sample, np.isfinite(labels).all(axis=1))
        seen = 0
        if predictor is not None and task.name in predictor.models and question.essays:
            essays = [question.essays[row] for row in np.flatnonzero(sample.used)[labelled.rows]]
            seen = provenance.count_trained_on(predictor.models[task.name], essays)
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
                numbers = pd.DataFrame(by_rater[..., unit].T, ratings.by_rater.index)
                indexed = pd.Series(scores, study.frame.index[sample.used])
                entry["labels"]["ratings"] = replace(ratings, by_rater=numbers).summary(indexed)
            if balance.labels_look_chosen(sample, labelled.rows, scores):
                entry["labels"]["look_chosen"] = True
        comparison.results[question.prefix + name] = entry
        if task.kind == "score":
            kept = None if all(factor.groups for factor in design.factors) else fit
            comparison.points[question.prefix + name] = Points(scores, design, kept)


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
