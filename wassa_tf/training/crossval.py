"""Cross-validation by writer. All that is fitted or chosen is fitted inside each fold."""

from collections.abc import Sequence
from typing import Any

from wassa_tf.evaluation.assessment import assess, summarise_seeds
from wassa_tf.evaluation.metrics import Figures, measure
from wassa_tf.corpora.splits import writer_folds
from wassa_tf.runtime import start_tensorflow
from wassa_tf.corpora.companions import Source
from wassa_tf.training.options import Options
from wassa_tf.training.preparing import make_plan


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
    runs = [fitter.out_of_fold(folds, seed) for seed in seeds]
    fitter.clean_up()
    about = {"system": plan.name, "folds": folds, "seeds": seeds}
    if len(runs) == 1:
        return assess(corpus, runs[0]) | about
    each = [measure(corpus, run) for run in runs]
    return summarise_seeds(each) | about | {"by_seed": each}
