import errno
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

from wassa_tf.destinations import Destinations
from wassa_tf.errors import InputError, WassaError
from wassa_tf.progress import reporting_to
from wassa_tf.scoring.stream import score_table
from wassa_tf.tables.reading import open_table

ROWS = 1000
KILLED_RUN = """
import os, sys
from wassa_tf.destinations import Destinations
from wassa_tf.scoring.stream import score_table
from wassa_tf.tables.reading import open_table

def score(chunk):
    if chunk.index[0] > 500:
        os._exit(9)  # as a kill does, this skips every clean-up
    return (chunk["id"].astype(int) / 2).to_frame("pred_empathy")

table = open_table(sys.argv[1])
score_table(table, score, Destinations([]).table(sys.argv[2], table), lambda: "model")
"""


class Halver:
    """Scores each row with half its id, and can fail after the first chunk."""

    def __init__(self, failure=None):
        self.rows, self.failure = [], failure

    def __call__(self, chunk):
        if self.failure and self.rows:
            raise self.failure
        self.rows += list(chunk.index)
        return (chunk["id"].astype(int) / 2).to_frame("pred_empathy")


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "in.csv"
    path.write_text("id,essay\n" + "".join(f"{n:04},private words\n" for n in range(ROWS)))
    return path


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out/scores.csv"


def assert_finished(out):
    frame = pd.read_csv(out, dtype={"id": str})
    assert list(frame) == ["id", "essay", "pred_empathy"]
    assert frame["id"].tolist() == [f"{n:04}" for n in range(ROWS)]
    assert frame["pred_empathy"].tolist() == [n / 2 for n in range(ROWS)]
    assert {path.name for path in out.parent.iterdir()} == {out.name, f".{out.name}.wassa"}


def run(source, score, out, fingerprint, finish=lambda chunk: chunk):
    table = open_table(source)
    score_table(table, score, Destinations([table], True).table(out, table), fingerprint, finish)


def interrupt(source, out):
    with pytest.raises(KeyboardInterrupt):
        run(source, Halver(KeyboardInterrupt), out, lambda: "model")


def test_a_killed_run_carries_on_and_leaves_no_essay_meanwhile(source, out):
    command = [sys.executable, "-c", KILLED_RUN, source, out]
    assert subprocess.run(command, cwd=Path(__file__).parents[2]).returncode == 9
    assert all(path.name.startswith(".") for path in out.parent.iterdir())
    state = [path.read_bytes() for path in out.parent.rglob("*") if path.is_file()]
    assert b"private" not in b"".join(state)

    score, seen = Halver(), []
    run(source, score, out, lambda: "model", lambda chunk: seen.append(chunk) or chunk)
    assert score.rows[0] > 500
    assert pd.concat(seen)["pred_empathy"].to_dict() == {n: n / 2 for n in range(ROWS)}
    assert_finished(out)


def test_a_full_disk_costs_only_the_chunk_being_written(source, out):
    full = OSError(errno.ENOSPC, "No space left on device")
    with pytest.raises(WassaError, match=r"No space left.*carries on"):
        run(source, Halver(full), out, lambda: "model")
    (journal,) = out.parent.glob(".*/*")
    journal.write_bytes(journal.read_bytes() + journal.read_bytes()[:100])
    score = Halver()
    run(source, score, out, lambda: "model")
    assert score.rows == list(range(256, ROWS))
    assert_finished(out)


def test_an_output_that_is_opened_during_the_run_costs_no_scores(source, out, monkeypatch):
    replace = Path.replace

    def as_on_windows(draft, target):
        if target == out:
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(draft, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", as_on_windows)
        with pytest.raises(WassaError, match=r"Close it.*scores are kept"):
            run(source, Halver(), out, lambda: "model")
    score = Halver()
    run(source, score, out, lambda: "model")
    assert score.rows == []
    assert_finished(out)


@pytest.mark.parametrize("change", ["input", "model"])
def test_a_change_starts_afresh(source, out, change):
    interrupt(source, out)
    if change == "input":
        source.write_text(source.read_text("utf-8").replace("private", "altered"))
    score = Halver()
    run(source, score, out, lambda: "other" if change == "model" else "model")
    assert len(score.rows) == ROWS
    assert_finished(out)


def test_runs_at_once_take_turns(source, out):
    active = []

    def score(chunk):
        active.append(1)
        time.sleep(0.04)
        assert len(active) == 1
        active.pop()
        return Halver()(chunk)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda model: run(source, score, out, model.strip), "abc"))
    assert_finished(out)


def test_progress_moves_on_a_small_file(tmp_path, out):
    (tmp_path / "in.csv").write_text("id,essay\n" + "1,words\n" * 40)
    steps = []
    with reporting_to(lambda stage, done, total: stage == "Scoring" and steps.append(done)):
        run(tmp_path / "in.csv", Halver(), out, lambda: "model")
    assert steps == list(range(0, 41, 4))


def test_earlier_scores_are_kept_under_another_name(tmp_path, capsys):
    (tmp_path / "in.csv").write_text("id,pred_empathy,previous_pred_empathy\n3,a,b\n")
    run(tmp_path / "in.csv", Halver(), "-", lambda: "model")
    header = "id,previous_previous_pred_empathy,previous_pred_empathy,pred_empathy"
    assert capsys.readouterr().out == f"{header}\n3,a,b,1.5\n"


def test_a_cell_too_long_for_excel_is_refused_before_scoring(tmp_path):
    (tmp_path / "in.csv").write_text("id,essay\n1," + "a" * 40_000)
    score = Halver()
    with pytest.raises(InputError, match=r"row 1.*32,767"):
        run(tmp_path / "in.csv", score, tmp_path / "out.xlsx", lambda: "model")
    assert not score.rows
