"""Fitting a plan's heads on one split, and scoring held-out essays with them."""

import logging
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from wassa_tf.encoder.cache import CachedEncoders
from wassa_tf.corpora.leaks import overlap
from wassa_tf.corpora.splits import hold_out_writers, writer_folds
from wassa_tf.runtime import choose_precision
from wassa_tf.schema import STATUS_NOTES
from wassa_tf.scoring.rows import prediction_frame
from wassa_tf.systems.head import Head
from wassa_tf.systems.recipes import ClozeRecipe, PvgRecipe
from wassa_tf.systems.scorer import Scorer, shared_screen
from wassa_tf.text.lexicons import official_nrc
from wassa_tf.training.cloze import fit_cloze
from wassa_tf.training.frozen import fit_pvg
from wassa_tf.training.job import Fitted, Job, graph_inputs
from wassa_tf.training.preparing import Plan
from wassa_tf.training.tuning import fit_tuned

logger = logging.getLogger(__name__)


class Fitter:
    def __init__(self, plan: Plan) -> None:
        self.encoders = CachedEncoders(choose_precision(plan.options.precision))
        self._leftovers: list[Path] = []
        self.nrc = official_nrc(Path(plan.options.nrc)) if plan.options.nrc else None
        data = replace(plan.data, train=_screened(plan.data.train))
        if data.dev is not None:
            data = replace(data, dev=_screened(data.dev))
        self.plan = replace(plan, data=data, extra=_screened(plan.extra))

    def fit(
        self,
        train: pd.DataFrame,
        dev: pd.DataFrame,
        seed: int,
        only_for: pd.DataFrame | None = None,
    ) -> list[Fitted]:
        """Each task's heads, the preferred one first. `only_for` skips any those rows won't use."""
        data = self.plan.data
        shared = (self.encoders, self.nrc, self.plan.start_weights(), self._leftovers)
        job = Job(train, dev, data.scales, data.emotions, seed, *shared)
        return list(self._fit(job, only_for))

    def _fit(self, job: Job, only_for: pd.DataFrame | None) -> Iterator[Fitted]:
        tasks = tuple(self.plan.recipes)
        for task, recipe in self.plan.recipes.items():
            if isinstance(recipe, ClozeRecipe):  # one head has every task
                yield (full := fit_cloze(job, tasks, recipe))
                if _needs_text_only(full, only_for):
                    yield fit_cloze(job, tasks, replace(recipe, with_traits=False))
                return
            if not isinstance(recipe, PvgRecipe):
                yield fit_tuned(job, task, recipe)
                continue
            yield (full := fit_pvg(job, task, recipe))
            if _needs_text_only(full, only_for):
                yield fit_pvg(job, task, replace(recipe, demographics=False, traits=False))

    def out_of_fold(self, folds: int, seed: int, within: np.ndarray | None = None) -> pd.DataFrame:
        """Each training row's prediction (or each `within`) by heads that lacked its writer."""
        corpus = self.plan.data.train
        others = corpus[:0] if within is None else corpus[~within]
        corpus, predictions = corpus.drop(others.index), []
        for number, (inside, outside) in enumerate(writer_folds(corpus, folds), start=1):
            logger.info("Seed %d, fold %d of %d.", seed, number, folds)
            train, dev, held_out = corpus.iloc[inside], corpus[:0], corpus.iloc[outside]
            if len(others):
                train = pd.concat([train, others[overlap(held_out, others).unseen]])
            if self.plan.picks_an_epoch:  # on some of the fold's own training writers
                kept, held = hold_out_writers(train, seed=seed)
                train, dev = train.iloc[kept], train.iloc[held]
            train, _ = self.plan.for_fitting(train, pd.concat([dev, held_out]))
            heads = [it.head for it in self.fit(train, dev, seed, only_for=held_out)]
            predictions.append(self.predict(heads, held_out).set_axis(held_out.index))
        return pd.concat(predictions).sort_index()

    def clean_up(self) -> None:
        """Until this is called, the same command would reuse every head that has been tuned."""
        for folder in self._leftovers:
            shutil.rmtree(folder, ignore_errors=True)

    def predict(self, heads: Sequence[Head], corpus: pd.DataFrame) -> pd.DataFrame:
        """The graph that will be saved and served, on cached features."""
        routes = {task: [it for it in heads if task in it.spec.tasks] for task in self.plan.recipes}
        routes = {task: route for task, route in routes.items() if route}
        outputs = Scorer(routes, self.encoders).score(*graph_inputs(corpus))
        return prediction_frame({name: value.numpy() for name, value in outputs.items()})


def _needs_text_only(full: Fitted, rows: pd.DataFrame | None) -> bool:
    spec = full.head.spec
    if rows is None:
        return bool(spec.recipe.writer_columns)
    unseen = any(not rows[name].isin(codes).all() for name, codes in spec.codes.items())
    return unseen or rows[list(spec.recipe.writer_columns)].isna().any(axis=None)


def _screened(corpus: pd.DataFrame) -> pd.DataFrame:
    """Only the essays that a model would score, as it would see them."""
    texts, status = (tensor.numpy() for tensor in shared_screen()(graph_inputs(corpus)[0]))
    for code, count in pd.Series(status[status > 0]).value_counts().items():
        logger.info("Leaving out %d of %d essays (%s).", count, len(corpus), STATUS_NOTES[code])
    screened = corpus.assign(essay=pd.array([text.decode() for text in texts], dtype="str"))
    return screened[status == 0].reset_index(drop=True)
