"""What the benchmarks share: essays, the peers' environment, and timing a process."""

import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from wassa_tf.corpora.reading import Corpus, read_corpus

ROOT = Path(__file__).parent.parent
PEER_PYTHON = os.environ.get("PEER_PYTHON", ROOT / ".venv-peers/bin/python")
WORDS = {"tweets": (8, 30), "essays": (50, 120), "documents": (600, 1200)}

# A child's peak memory starts at its parent's, so a small process stands between.
_WATCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e9
print(time.perf_counter() - start, peak)
"""


class Cost(NamedTuple):
    seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.gigabytes:.2f} GB at the peak"


def unseen_file(corpora: str) -> Path:
    return Path(corpora, "wassa2022/messages_test_features_ready_for_WS_2022.tsv").resolve()


def unseen_essays(corpora: str) -> list[str]:
    return read_corpus(Corpus(unseen_file(corpora)))["essay"].tolist()


def distinct_texts(corpora: str, kind: str, count: int, seed: int = 0) -> list[str]:
    """Runs of words from the unseen essays, as long as tweets, essays or documents are."""
    words, draw = " ".join(unseen_essays(corpora)).split(), random.Random(seed)
    texts: dict[str, None] = {}
    while len(texts) < count:
        length = draw.randint(*WORDS[kind])
        first = draw.randrange(len(words) - length)
        texts[" ".join(words[first : first + length])] = None
    return list(texts)


def cost_of(*arguments: object, **environment: str) -> Cost:
    """Run Python with these arguments."""
    command = [sys.executable, "-c", _WATCHER, sys.executable, *map(str, arguments)]
    printed = subprocess.check_output(command, env=os.environ | environment)
    return Cost(*map(float, printed.split()))


def seconds(function, *arguments, **keywords) -> float:
    start = time.perf_counter()
    function(*arguments, **keywords)
    return time.perf_counter() - start


class Peer:
    """peer.py, kept running so that its turns can alternate with ours.

    A shared machine's speed drifts, so only ratios between neighbouring turns mean much.
    """

    def __init__(self) -> None:
        command = [PEER_PYTHON, Path(__file__).with_name("peer.py")]
        self.child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def seconds(self, job: str, **arguments: object) -> float:
        self.child.stdin.write(json.dumps({"job": job, **arguments}).encode() + b"\n")
        self.child.stdin.flush()
        return float(self.child.stdout.readline())
