"""What the benchmarks share: essays, the peers' environment, and timing a process."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from wassa_tf.tables.corpus import read_corpus

ROOT = Path(__file__).parent.parent
PEER_PYTHON = os.environ.get("PEER_PYTHON", ROOT / ".venv-peers/bin/python")


class Cost(NamedTuple):
    seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.gigabytes:.2f} GB at the peak"


def unseen_file(corpora: str) -> Path:
    return Path(corpora, "wassa2022/messages_test_features_ready_for_WS_2022.tsv").resolve()


def unseen_essays(corpora: str) -> list[str]:
    return read_corpus(unseen_file(corpora))["essay"].tolist()


def cost_of(*arguments: object, **environment: str) -> Cost:
    """Run Python with these arguments."""
    start = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    child = subprocess.Popen(command, env=os.environ | environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"Failed: {command}")
    return Cost(time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9)


def seconds(function, *arguments, **keywords) -> float:
    start = time.perf_counter()
    function(*arguments, **keywords)
    return time.perf_counter() - start


class Peer:
    """pytorch_peer.py, kept running so that its turns can alternate with ours.

    A shared machine's speed drifts, so only ratios between neighbouring turns mean much.
    """

    def __init__(self) -> None:
        command = [PEER_PYTHON, Path(__file__).with_name("pytorch_peer.py")]
        self.child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def seconds(self, job: str, **arguments: object) -> float:
        self.child.stdin.write(json.dumps({"job": job, **arguments}).encode() + b"\n")
        self.child.stdin.flush()
        return float(self.child.stdout.readline())
