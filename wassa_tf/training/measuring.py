"""A new model's figures, and the words that say what they were measured on."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from wassa_tf.corpora import splits
from wassa_tf.corpora.leaks import knows_writers, seen_rows, unseen_by_model
from wassa_tf.metrics.assessment import assess, compare_fairly
from wassa_tf.schema import WRITER_COLUMNS
from wassa_tf.systems.head import Head
from wassa_tf.tasks import Metrics
from wassa_tf.training.fitting import fit_heads, out_of_fold, predict, starting_head
from wassa_tf.training.learning_curve import learning_curves, some_writers
from wassa_tf.training.plan import Plan


def on_held_out(
    plan: Plan, heads: Sequence[Head], dev: pd.DataFrame, unseen: np.ndarray
) -> Metrics:
    """The figures of `heads` on `dev`, where the rows `unseen` are by new writers."""
    predictions = predict(plan, heads, dev)
    metrics = assess(dev, predictions, plan.tasks, unseen) | _against_start(plan, dev, predictions)
    if not plan.needs_held_out and unseen.any():  # the others can take hours to fit
        train, seed, tested = plan.data.train, plan.options.seed, dev[unseen]

        def predict_with(share: float) -> pd.DataFrame:
            fewer = fit_heads(plan, some_writers(train, share, seed), dev[:0], seed, tested)
            return predict(plan, fewer, tested)

        curves = learning_curves(plan.tasks, train, tested, predictions[unseen], predict_with)
        metrics["learning_curve"] = curves
    read = {head.spec.recipe.writer_columns for head in heads} - {()}
    if any(len(dev.dropna(subset=columns)) for columns in read):
        text_only = predict(plan, heads, dev.assign(**dict.fromkeys(WRITER_COLUMNS, np.nan)))
        metrics["text_only"] = assess(dev, text_only, plan.tasks, unseen) | {"audit": {}}
    elif read:
        metrics["text_only"] = None  # so the main figures are the text-only head's

    name = "held-out writers" if knows_writers(dev) else "held-out essays"
    essays = f"{len(dev):,} essays"
    if 0 < unseen.sum() < len(dev):
        essays = f"its {unseen.sum():,} essays by unseen writers"
    essays += ", which also picked the epoch" * any(head.record.picked_epoch for head in heads)
    words = f"{name if plan.data.dev is None else 'the development set'} ({essays})"
    return metrics | {"measured_on": words + ", all by training writers" * (not unseen.any())}


def in_folds(plan: Plan) -> Metrics:
    """The figures of `plan`'s recipe, fitted afresh without each fold of its training essays."""
    among = splits.measurable(plan.data.train, plan.tasks)
    refit = partial(out_of_fold, plan, splits.FOLDS, plan.options.seed, among)
    corpus, predictions = plan.data.train[among], refit()
    metrics = assess(corpus, predictions, plan.tasks) | _against_start(plan, corpus, predictions)
    metrics["learning_curve"] = learning_curves(
        plan.tasks, plan.data.train, corpus, predictions, refit, 1 - 1 / splits.FOLDS
    )
    how = "by writer" if knows_writers(corpus) else "of essays whose writers are not known"
    how = "by conversation" if "thread" in corpus else how
    return metrics | {"measured_on": f"{splits.FOLDS} folds {how} ({len(corpus):,} essays)"}


def _against_start(plan: Plan, corpus: pd.DataFrame, adapted: pd.DataFrame) -> Metrics:
    """Whether adapting helped: a paired comparison with the model as it was."""
    head = starting_head(plan)
    if plan.start is None or head is None or not any(map(head.spec.predicts, plan.data.tasks)):
        return {}
    # On the new labels' scales, or RMSE would only show that the scales differ.
    ours = {task.name: task for task in plan.tasks if head.has_learnt(task)}
    head.spec = replace(
        head.spec, tasks=tuple(ours.get(task.name, task) for task in head.spec.tasks)
    )
    name = plan.start.folder.name
    seen = seen_rows(corpus, plan.start.arrays("essays"))
    unseen = unseen_by_model(corpus, seen["trained_on"], seen["profiles"])
    tasks = [task for task in plan.tasks if head.spec.predicts(task.name)]
    sides = adapted, predict(plan, [head], corpus)
    # The adapted model inherits what the other has seen.
    comparison = compare_fairly(corpus, sides, (unseen, unseen), tasks)
    return comparison | {"evaluated": "adapted", "against": f"{name} as it was"}
