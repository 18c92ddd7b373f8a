"""Whether time and memory stay in step with the job: large files, and a long-lived export.

python benchmarks/scale.py CORPORA [files|share|requests ...]
"""

import random
import string
import sys
import tempfile
from pathlib import Path

from measuring import ROOT, cost_of, seconds, unseen_file

import wassa_tf
from wassa_tf.runtime import own_process
from wassa_tf.scoring.files import score_file
from wassa_tf.tables.reading import open_table

sys.path.append(str(ROOT))
from tests.toy import EXAMPLES, write_toy_encoder

words = random.Random(0)


def new_text() -> str:
    """Every text has a word that no other has, so nothing is saved by remembering."""
    return f"I feel sad for {''.join(words.choices(string.ascii_lowercase, k=6))}."


def toy_model(scratch: Path) -> Path:
    if not (scratch / "toy").exists():
        settings = {"encoder": write_toy_encoder(scratch / "encoder"), "epochs": 1}
        wassa_tf.train(EXAMPLES / "train.csv", "distress", out=scratch / "toy", **settings)
    return scratch / "toy"


def files(_: str, scratch: Path) -> None:
    options = ["--model", toy_model(scratch), "-o", scratch / "scores.csv"]
    for rows in (100_000, 1_000_000):
        with (scratch / "rows.csv").open("w") as file:
            file.write("id,essay\n")
            file.writelines(f"{row},{new_text()}\n" for row in range(rows))
        print(f"{rows:,} rows: {cost_of(ROOT / 'predict.py', scratch / 'rows.csv', *options)}")


def share(corpora: str, scratch: Path) -> None:
    own_process()  # as predict.py does
    predictor = wassa_tf.load("pvg")
    predictor.predict("A first essay, to load the model.")
    in_graph, run = [], predictor.run

    def timed_run(*arguments: object) -> dict:
        outputs: dict = {}
        in_graph.append(seconds(lambda: outputs.update(run(*arguments))))
        return outputs

    predictor.run = timed_run
    out = scratch / "scores.csv"
    whole = seconds(lambda: score_file(open_table(unseen_file(corpora)), lambda: predictor, out))
    print(f"Outside the graph (reading, writing): {1 - sum(in_graph) / whole:.1%} of {whole:.1f} s")


def requests(_: str, scratch: Path) -> None:
    predictor = wassa_tf.load(toy_model(scratch), "float32")
    import tensorflow as tf

    from wassa_tf.serving.export import export_model

    saved = tf.saved_model.load(str(export_model(predictor, scratch / "serving")))
    for request in range(1, 10_001):
        essays = [new_text() * words.randint(1, 8) for _ in range(words.randint(1, 4))]
        saved.signatures["serving_default"](essay=tf.constant(essays))
        if request in (1000, 2500, 5000, 7500, 10_000):
            pages = int(Path("/proc/self/statm").read_text().split()[1])
            print(f"After {request:,} requests: {pages * 4096 / 1e6:.0f} MB", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for part in (share, files, requests):
            if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
                part(sys.argv[1], Path(folder))
