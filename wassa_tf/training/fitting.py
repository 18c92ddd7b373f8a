"""Fitting a plan's heads on one split, and scoring held-out essays with them."""

import logging
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from wassa_tf.encoder.cache import CachedEncoders
from wassa_tf.runtime import choose_precision
from wassa_tf.schema import STATUS_NOTES
from wassa_tf.scoring.rows import prediction_frame
from wassa_tf.systems.recipes import PvgRecipe
from wassa_tf.systems.scorer import Scorer, shared_screen
from wassa_tf.text.lexicons import official_nrc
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
        job = Job(
            train, dev, data.scales, data.emotions, seed, self.encoders, self.nrc, self._leftovers
        )
        return list(self._fit(job, only_for))

    def _fit(self, job: Job, only_for: pd.DataFrame | None) -> Iterator[Fitted]:
        for task, recipe in self.plan.recipes.items():
            if not isinstance(recipe, PvgRecipe):
                yield fit_tuned(job, task, recipe)
                continue
            yield (full := fit_pvg(job, task, recipe))
            if recipe.writer_columns and (only_for is None or not _reads_all(full, only_for)):
                yield fit_pvg(job, task, replace(recipe, demographics=False, traits=False))

    def clean_up(self) -> None:
        """Until this is called, the same command would reuse every head that has been tuned."""
        for folder in self._leftovers:
            shutil.rmtree(folder, ignore_errors=True)

    def predict(self, fitted: Sequence[Fitted], corpus: pd.DataFrame) -> pd.DataFrame:
        """The graph that will be saved and served, on cached features."""
        routes = {
            task: [it.head for it in fitted if task in it.head.spec.tasks]
            for task in self.plan.recipes
        }
        outputs = Scorer(routes, self.encoders).score(*graph_inputs(corpus))
        return prediction_frame({name: value.numpy() for name, value in outputs.items()})


def _reads_all(fitted: Fitted, corpus: pd.DataFrame) -> bool:
    spec = fitted.head.spec
    known = all(corpus[name].isin(codes).all() for name, codes in spec.codes.items())
    return known and corpus[list(spec.recipe.writer_columns)].notna().all(axis=None)


def _screened(corpus: pd.DataFrame) -> pd.DataFrame:
    """Only the essays that a model would score, as it would see them."""
    texts, status = (tensor.numpy() for tensor in shared_screen()(graph_inputs(corpus)[0]))
    for code, count in pd.Series(status[status > 0]).value_counts().items():
        logger.info("Leaving out %d of %d essays (%s).", count, len(corpus), STATUS_NOTES[code])
    screened = corpus.assign(essay=pd.array([text.decode() for text in texts], dtype="str"))
    return screened[status == 0].reset_index(drop=True)
