"""Whole commands, from start to exit: their time and their peak memory.

python benchmarks/commands.py CORPORA
"""

import sys
import tempfile
from pathlib import Path

from measuring import ROOT, cost_of, unseen_file


def main(corpora: Path, scratch: Path) -> None:
    predict = [ROOT / "predict.py", "--model", "pvg", "-o", scratch / "scores.csv"]
    wassa, empathy = ["-m", "wassa_tf"], ["--task", "empathy", "--data", corpora]
    dev = "messages_dev_features_ready_for_WS_2022"
    llama = ["--predictions", corpora / f"llm-labels/{dev}_llama.tsv"]
    base = [ROOT / "train.py", "--system", "base", "--data", corpora]
    commands = {
        "predict.py --help": [*predict, "--help"],
        "predict.py, 525 essays": [*predict, unseen_file(corpora)],
        "train.py, empty cache": [ROOT / "train.py", *empathy, "--out", scratch / "first"],
        "train.py, next seed": [
            ROOT / "train.py",
            *empathy,
            "--seed",
            1,
            "--out",
            scratch / "next",
        ],
        "train.py base, empty cache": [*base, "--out", scratch / "base"],
        "train.py base, next seed": [*base, "--seed", 1, "--out", scratch / "base-next"],
        "wassa crossval, cached": [*wassa, "crossval", *empathy],
        "wassa evaluate --predictions": [
            *wassa,
            "evaluate",
            corpora / f"wassa2022/{dev}.tsv",
            *llama,
        ],
    }
    for name, command in commands.items():
        print(f"{name:32}{cost_of(*command, WASSA_CACHE=str(scratch / 'cache'))}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
