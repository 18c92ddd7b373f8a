"""PVG's Table 3: the median and the range of five seeds, on the development set and in folds.

python benchmarks/table3.py CORPORA
"""

import sys
from statistics import median

from wassa_tf.runtime import start_tensorflow

start_tensorflow()

from wassa_tf.training.preparing import make_plan  # noqa: E402

from wassa_tf.evaluation.metrics import measure  # noqa: E402
from wassa_tf.training.fitting import Fitter  # noqa: E402
from wassa_tf.training.options import Options  # noqa: E402

SYSTEMS = ("pvg-text", "pvg-inputs", "pvg-multitask", "pvg-lexicons")
SEEDS = range(5)


def summary(values: list[float]) -> str:
    return f"{median(values):.3f} ({min(values):.3f} to {max(values):.3f})"


def row(corpora: str, system: str, task: str) -> str:
    fitter = Fitter(make_plan(Options(task=task, system=system), corpora))
    train, dev = fitter.plan.data.train, fitter.plan.data.dev
    fitting, _ = fitter.plan.for_fitting(train, dev)
    columns: list[list[float]] = [[], [], []]
    for seed in SEEDS:
        heads = [it.head for it in fitter.fit(fitting, dev, seed, only_for=dev)]
        scored = (
            (train, fitter.predict(heads, train)),
            (dev, fitter.predict(heads, dev)),
            (train, fitter.out_of_fold(5, seed)),
        )
        for column, pair in zip(columns, scored, strict=True):
            column.append(measure(*pair)[task]["pearson"])
    return f"| `{system}` | {task} | {' | '.join(map(summary, columns))} |"


if __name__ == "__main__":
    print("| system | task | training | development | folds |\n| --- | --- | --- | --- | --- |")
    for system in SYSTEMS:
        for task in ("empathy", "distress"):
            print(row(sys.argv[1], system, task), flush=True)
