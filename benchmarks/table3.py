"""PVG's Table 3: the median and the range of five seeds, on the training and development sets.

python benchmarks/table3.py CORPORA [SYSTEM ...]

For the folds, run `wassa crossval --system SYSTEM --task TASK --seeds 5`.
"""

import sys
from statistics import median

from wassa_tf.runtime import start_tensorflow

start_tensorflow()

from wassa_tf.metrics.measures import measure  # noqa: E402
from wassa_tf.training import fitting  # noqa: E402
from wassa_tf.training.options import Options  # noqa: E402
from wassa_tf.training.plan import make_plan  # noqa: E402

SYSTEMS = ("pvg-text", "pvg-inputs", "pvg-multitask", "pvg-lexicons")
SEEDS = range(5)


def summary(values: list[float]) -> str:
    return f"{median(values):.3f} ({min(values):.3f} to {max(values):.3f})"


def row(corpora: str, system: str, task: str) -> str:
    plan = fitting.screened(make_plan(Options(task=task, system=system), corpora))
    train, dev = plan.data.train, plan.data.dev
    columns: list[list[float]] = [[], []]
    for seed in SEEDS:
        heads = fitting.fit_heads(plan, train, dev, seed, only_for=dev)
        for column, corpus in zip(columns, (train, dev), strict=True):
            predictions = fitting.predict(plan, heads, corpus)
            column.append(measure(corpus, predictions, plan.tasks)[task]["pearson"])
    return f"| `{system}` | {task} | {' | '.join(map(summary, columns))} |"


if __name__ == "__main__":
    print("| system | task | training | development |\n| --- | --- | --- | --- |")
    for system in sys.argv[2:] or SYSTEMS:
        for task in ("empathy", "distress"):
            print(row(sys.argv[1], system, task), flush=True)
