"""Cross-validation by writer. All that is fitted or chosen is fitted inside each fold."""

from collections.abc import Sequence
from dataclasses import replace

from wassa_tf.corpora import splits
from wassa_tf.corpora.leaks import knows_writers
from wassa_tf.corpora.locating import Data
from wassa_tf.metrics.assessment import assess, summarise_seeds
from wassa_tf.metrics.measures import measure
from wassa_tf.runtime import start_tensorflow
from wassa_tf.tasks import Metrics
from wassa_tf.training.options import Options
from wassa_tf.training.plan import make_plan


def crossval(data: Data, options: Options, folds: int = 5, seeds: Sequence[int] = ()) -> Metrics:
    """The figures of the pooled out-of-fold predictions.

    Args:
        data: As for `wassa_tf.train`.
        options: The rest of its arguments.
        folds: How many folds.
        seeds: Several give the median of their runs, in place of one run with `options.seed`.
    """
    seeds = [replace(options, seed=seed).seed for seed in seeds] or [options.seed]
    plan = make_plan(options, data)
    splits.writer_folds(plan.data.train, folds)  # too few writers is found before the slow import
    start_tensorflow()
    from wassa_tf.training import fitting

    plan = fitting.screened(plan)
    among = splits.measurable(plan.data.train, plan.tasks)
    corpus = plan.data.train[among]
    records: list[fitting.Record] = []
    runs = [fitting.out_of_fold(plan, folds, seed, among, records=records) for seed in seeds]
    fitting.clean_up(records)
    about = {"system": plan.name, "folds": folds, "seeds": seeds}
    if len(runs) == 1:
        return assess(corpus, runs[0], plan.tasks) | about
    each = [measure(corpus, run, plan.tasks) for run in runs]
    return summarise_seeds(each) | about | {"by_writer": knows_writers(corpus), "by_seed": each}
