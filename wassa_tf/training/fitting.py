"""Fitting a plan's heads on one split, and scoring held-out essays with them."""

import logging
import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from wassa_tf.corpora import splits
from wassa_tf.encoder.cache import CachedEncoders
from wassa_tf.errors import InputError
from wassa_tf.models.scorer import Scorer, restore_head, screen_for, screened_context
from wassa_tf.runtime import choose_precision
from wassa_tf.schema import CONTEXT_COLUMNS, STATUS_NOTES
from wassa_tf.scoring.rows import prediction_frame
from wassa_tf.systems.cloze.fit import fit_cloze
from wassa_tf.systems.head import Head, Record
from wassa_tf.systems.job import Job, context_of, graph_inputs
from wassa_tf.systems.pvg.fit import fit_pvg
from wassa_tf.systems.tuned.fit import fit_tuned
from wassa_tf.text.screening import NOT_ENGLISH
from wassa_tf.training.learning_curve import some_writers
from wassa_tf.training.plan import Plan

logger = logging.getLogger(__name__)

# For each kind of recipe, the function that gives a trained and calibrated head.
_FITS: dict[str, Callable[..., Head]] = {"cloze": fit_cloze, "pvg": fit_pvg, "tuning": fit_tuned}


def screened(plan: Plan) -> Plan:
    """`plan` with only the essays that a model would score, as it would see them."""
    screen = screen_for([recipe for _, recipe in plan.heads])

    def scorable(corpus: pd.DataFrame) -> pd.DataFrame:
        texts, status = (tensor.numpy() for tensor in screen(graph_inputs(corpus)[0]))
        for code, count in pd.Series(status[status > 0]).value_counts().items():
            logger.info("Leaving out %d of %d essays (%s).", count, len(corpus), STATUS_NOTES[code])
        foreign, left = (status == NOT_ENGLISH).sum(), (status == 0).sum()
        if corpus is plan.data.train and left < min(foreign, splits.FEWEST_ESSAYS):
            raise InputError(
                f"{foreign} of the {len(corpus)} training essays do not look like English, which "
                "is all that this system reads, whatever its encoder. Give --start-from "
                "multilingual, or --system multilingual."
            )
        corpus = corpus.assign(essay=pd.array([text.decode() for text in texts], dtype="str"))
        if CONTEXT_COLUMNS[0] in corpus:
            turns = screened_context(screen, context_of(corpus), plan.heads[0][1].reading).numpy()
            corpus[list(CONTEXT_COLUMNS)] = [[text.decode() for text in row] for row in turns]
        return corpus[status == 0].reset_index(drop=True)

    dev = None if plan.data.dev is None else scorable(plan.data.dev)
    return replace(plan, data=replace(plan.data, train=scorable(plan.data.train), dev=dev))


def fit_heads(
    plan: Plan,
    train: pd.DataFrame,
    dev: pd.DataFrame,
    seed: int,
    only_for: pd.DataFrame | None = None,
) -> list[Head]:
    """Each task's heads, the preferred one first. `only_for` skips any those rows won't use."""
    nrc = None if plan.options.nrc is None else Path(plan.options.nrc)
    start = starting_head(plan)
    job = Job((), train, dev, seed, encoders_for(plan), start, nrc, plan.teacher, plan.alike)
    heads = []
    for tasks, preferred in plan.heads:
        for recipe in filter(None, (preferred, preferred.text_only())):
            details = list(recipe.writer_columns)
            rows = train.dropna(subset=details), dev[:0]
            if recipe.needs_held_out:
                rows = splits.for_one_head(train, dev, tasks[0], details, seed)
            head = _FITS[recipe.kind](recipe, replace(job, tasks=tasks, train=rows[0], dev=rows[1]))
            heads.append(head)
            head.record.essays = len(rows[0])
            if only_for is not None and _can_read_all(head, only_for):
                break
    return heads


def _can_read_all(head: Head, rows: pd.DataFrame) -> bool:
    known = all(rows[name].isin(codes).all() for name, codes in head.spec.codes.items())
    return known and bool(rows[list(head.spec.recipe.writer_columns)].notna().all(axis=None))


def predict(plan: Plan, heads: Sequence[Head], corpus: pd.DataFrame) -> pd.DataFrame:
    """The pred_* columns, from the graph that will be saved and served, on cached features."""
    tasks = {task.name: task for head in heads for task in head.spec.tasks}
    routes = {name: [head for head in heads if head.spec.predicts(name)] for name in tasks}
    outputs = Scorer(routes, encoders_for(plan)).score(*graph_inputs(corpus), context_of(corpus))
    arrays = {name: value.numpy() for name, value in outputs.items()}
    return prediction_frame(arrays, list(tasks.values())).set_axis(corpus.index)


def out_of_fold(
    plan: Plan,
    folds: int,
    seed: int,
    among: np.ndarray,
    share: float = 1.0,
    records: list[Record] | None = None,
) -> pd.DataFrame:
    """The prediction for each training row `among`, by heads that never saw its writer.

    They learn from a `share` of the other writers.
    `records`, if given, gains the record of each head, for `clean_up`.
    """
    predictions: list[pd.DataFrame] = []
    for train, held_out in splits.cross_validation(plan.data.train, folds, among):
        if share == 1:
            logger.info("Seed %d, fold %d of %d.", seed, len(predictions) + 1, folds)
        train, dev = some_writers(train, share, seed), train[:0]
        if plan.needs_held_out:  # which must not be the essays that the fold is measured on
            train, dev = splits.set_aside(train, plan.tasks, seed)
        heads = fit_heads(plan, train, dev, seed, held_out)
        predictions.append(predict(plan, heads, held_out))
        if records is not None:
            records += [head.record for head in heads]
        del heads  # or two folds' tuned encoders would be in memory at once
    return pd.concat(predictions).sort_index()


def starting_head(plan: Plan) -> Head | None:
    """The text-only head of the model to adapt."""
    if plan.start is None:
        return None
    arrays = plan.start.arrays(str(len(plan.start.heads) - 1))
    return restore_head(plan.start.heads[-1], arrays, encoders_for(plan).precision)


def encoders_for(plan: Plan) -> CachedEncoders:
    return CachedEncoders(choose_precision(plan.options.precision))


def clean_up(records: Iterable[Record]) -> None:
    """Until this is called, the same command would reuse every head that has been tuned."""
    for folder in filter(None, (record.resume_folder for record in records)):
        shutil.rmtree(folder, ignore_errors=True)
