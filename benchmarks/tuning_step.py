"""A fine-tuning step of roberta-base beside the transformers Trainer's, and roberta-large's memory.

python benchmarks/tuning_step.py CORPORA [steps|memory]        (after `make peers`)
"""

import resource
import sys
from statistics import mean

from measuring import Peer, seconds

from wassa_tf.runtime import choose_precision, start_tensorflow

start_tensorflow()

from wassa_tf.encoder.cache import CachedEncoders, rows_of  # noqa: E402
from wassa_tf.systems.job import Job, graph_inputs  # noqa: E402
from wassa_tf.systems.preprocessor import preprocessor_for  # noqa: E402
from wassa_tf.systems.tuned.fit import start_tuning  # noqa: E402
from wassa_tf.training.options import Options  # noqa: E402
from wassa_tf.training.plan import make_plan  # noqa: E402

BATCH, STEPS = 16, 4


def our_steps(corpora: str, longest: bool = False, **settings: object) -> tuple[float, list[str]]:
    """Seconds for a step after the first, and the essays used."""
    plan = make_plan(Options(task="empathy", **settings), corpora)
    ((task,), recipe), corpus = plan.heads[0], plan.data.train
    if longest:
        corpus = corpus.sort_values("essay", key=lambda essays: -essays.str.len())[: BATCH * 2]
    else:
        corpus = corpus.sample(BATCH * (STEPS + 1), random_state=0)
    encoders = CachedEncoders(choose_precision(None))
    stepper = start_tuning(recipe, Job((task,), corpus, corpus[:0], 0, encoders), STEPS + 1)
    rows = rows_of(preprocessor_for(recipe.reading).windows(*graph_inputs(corpus))[1])
    encoders.fill(stepper.head.checkpoint, [stepper.head.pool], rows)
    targets = task.targets(corpus[task.taught])
    batches = [slice(first, first + BATCH) for first in range(0, len(rows), BATCH)]
    times = [seconds(stepper.step, rows[batch], targets[batch]) for batch in batches]
    return mean(times[1:]), corpus["essay"].tolist()


def steps(corpora: str) -> None:
    peer = Peer()
    for name, layers in (("whole model", None), ("top four layers", 4)):
        ours, essays = our_steps(corpora, system="llmpathy", train_layers=layers)
        theirs = peer.seconds("train", essays=essays, batch=BATCH, top_layers=layers)
        print(f"{name}: ours {ours:.2f} s, the Trainer {theirs:.2f} s, {theirs / ours:.1f} times")


def memory(corpora: str) -> None:
    our_steps(corpora, longest=True, system="iucl", max_tokens=512)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print(f"whole roberta-large, on the longest essays: {peak:.1f} GB at the peak")


if __name__ == "__main__":
    for part in (memory, steps):
        if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
            part(sys.argv[1])
