"""Cross-validation by writer. All that is fitted or chosen is fitted inside each fold."""

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from wassa_tf.evaluation.assessment import assess, summarise_seeds
from wassa_tf.evaluation.metrics import Figures, measure
from wassa_tf.evaluation.splits import hold_out_writers, writer_folds
from wassa_tf.runtime import start_tensorflow
from wassa_tf.tables.companions import Source
from wassa_tf.training.options import Options
from wassa_tf.training.preparing import make_plan

if TYPE_CHECKING:
    from wassa_tf.training.fitting import Fitter

logger = logging.getLogger(__name__)


def crossval(
    data: Source | Sequence[Source] | None = None,
    task: str = "all",
    *,
    folds: int = 5,
    seeds: Sequence[int] = (),
    **settings: Any,
) -> Figures:
    """The figures of the pooled out-of-fold predictions. Several seeds give their median."""
    options = Options(task=task, **settings)
    seeds = [Options(seed=seed).seed for seed in seeds] or [options.seed]
    plan = make_plan(options, data)
    writer_folds(plan.data.train, folds)  # too few writers is found out before the slow import
    start_tensorflow()
    from wassa_tf.training.fitting import Fitter

    fitter = Fitter(plan)
    corpus = fitter.plan.data.train
    runs = [out_of_fold(fitter, folds, seed) for seed in seeds]
    fitter.clean_up()
    about = {"system": plan.name, "folds": folds, "seeds": seeds}
    if len(runs) == 1:
        return assess(corpus, runs[0]) | about
    each = [measure(corpus, run) for run in runs]
    return summarise_seeds(each) | about | {"by_seed": each}


def out_of_fold(fitter: "Fitter", folds: int, seed: int) -> pd.DataFrame:
    corpus = fitter.plan.data.train
    predictions = []
    for number, (inside, outside) in enumerate(writer_folds(corpus, folds), start=1):
        logger.info("Seed %d, fold %d of %d.", seed, number, folds)
        rest, held_out = corpus.iloc[inside], corpus.iloc[outside]
        # The epoch is picked by some of the fold's own training writers.
        train, dev = (rest.iloc[rows] for rows in hold_out_writers(rest, seed=seed))
        train, _ = fitter.plan.for_fitting(train, pd.concat([dev, held_out]))
        fitted = fitter.fit(train, dev, seed, only_for=held_out)
        predictions.append(fitter.predict(fitted, held_out).set_axis(outside))
    return pd.concat(predictions).sort_index()
