"""Warm scoring with `pvg`, beside PyTorch and through the export, in turns on the same essays.

python benchmarks/scoring.py CORPORA        (after `make peers`)
"""

import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from measuring import Peer, seconds, unseen_essays

import wassa_tf
from wassa_tf.runtime import start_tensorflow

ESSAYS, TURNS, SINGLE_REQUESTS = 96, 3, 100


def main(corpora: str, folder: Path) -> None:
    start_tensorflow()
    import tensorflow as tf

    from wassa_tf.serving.export import export_model

    essays, peer = unseen_essays(corpora), Peer()
    default, exact = wassa_tf.load("pvg"), wassa_tf.load("pvg", "float32")
    saved = tf.saved_model.load(str(export_model(exact, folder)))

    def served(texts: list[str]) -> None:
        for first in range(0, len(texts), 32):
            saved.signatures["serving_default"](essay=tf.constant(texts[first : first + 32]))

    def pytorch(precision: str, padding: str, share: int = 1):
        settings = {"precision": precision, "padding": padding, "batch": 16}
        return lambda texts: share * peer.seconds("encode", essays=texts[::share], **settings)

    ways = {
        # Every padded essay costs the same, so a third of them is enough to time.
        "the original's way: PyTorch, float32, padded to 200": pytorch("float32", "max_length", 3),
        f"pvg, {default.precision} (the default here)": lambda it: seconds(default.predict, it),
        f"PyTorch, {default.precision}, sorted": pytorch(default.precision, "longest"),
        "pvg, float32": lambda texts: seconds(exact.predict, texts),
        "the export, float32, unsorted batches of 32": lambda texts: seconds(served, texts),
    }
    for way in ways.values():
        way(essays[-6:])
    rates = defaultdict(list)
    for turn in range(TURNS):
        for name, way in ways.items():
            rates[name].append(ESSAYS / way(essays[turn * ESSAYS : (turn + 1) * ESSAYS]))

    original, *_, library, export = map(np.array, rates.values())
    for name, rate in rates.items():
        print(f"{name:55}{np.median(rate):6.1f} essays/s {np.median(rate / original):6.1f} times")
    print(f"The export's share of the library's throughput: {np.median(export / library):.0%}")
    latencies = [1000 * seconds(served, [essay]) for essay in essays[-SINGLE_REQUESTS:]]
    print(
        "One essay: median {:.0f} ms, 99th percentile {:.0f} ms".format(
            *np.percentile(latencies, [50, 99])
        )
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(scratch))
