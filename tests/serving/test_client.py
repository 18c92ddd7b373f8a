import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.serving.stand_in import as_json, serving
from tests.toy import CASES, EXAMPLES, ROOT
from wassa_tf.schema import WRITER_COLUMNS
from wassa_tf.scoring.engine import no_context
from wassa_tf.serving import client

ESSAYS = EXAMPLES / "essays.csv"


def described(**about):
    return {"outputs": [json.dumps(about)]}


@pytest.fixture
def server(toy_saved, monkeypatch):
    monkeypatch.setattr(client, "RETRY_SECONDS", (0,) * 4)
    with serving(toy_saved) as running:
        yield running


def test_a_server_gives_what_the_local_model_gives_and_tensorflow_is_not_imported(server, toy_pvg):
    rows = pd.read_csv(EXAMPLES / "train.csv")[:70]
    rows.loc[1:3, "essay"] = ["", "Muy triste", "sad " * 30_000]
    rows.loc[5, "age"] = None
    rows.to_csv("rows.csv", index=False)
    command = [sys.executable, "-X", "importtime", ROOT / "predict.py", "rows.csv"]
    ran = subprocess.run(
        [*command, "--server", server.url], capture_output=True, encoding="utf-8", errors="replace"
    )
    assert ran.returncode == 0, ran.stderr[-2000:]
    assert " tensorflow\n" not in ran.stderr

    found = pd.read_csv("rows.predictions.csv").filter(like="pred_")
    found = found.fillna({"pred_note": "", "pred_note_codes": ""})
    pd.testing.assert_frame_equal(found, toy_pvg.predict(rows).filter(like="pred_"), atol=1e-4)
    assert {path for path, _ in server.requests} == {"/v1/models/wassa/versions/7:predict"}
    assert max(len(request["inputs"]["essay"]) for _, request in server.requests) == 32


def test_the_client_knows_the_models_tasks_and_identity(server, toy_pvg):
    served = client.Server(server.url)
    assert served.tasks == toy_pvg.tasks
    assert served.identity == toy_pvg.models["distress"].identity


def test_text_that_the_server_wraps_in_base64_is_unwrapped(server):
    served = client.Server(server.url)
    server.faults = [{"outputs": {"sound_bytes": [as_json("sound_bytes", "é".encode())]}}]
    outputs = served.run(["So sad."], np.ones((1, len(WRITER_COLUMNS))), no_context(1))
    assert outputs["sound_bytes"].tolist() == ["é"]


@pytest.mark.parametrize("fault", ["drop", "cut", "slow", 408, 429, 503])
def test_a_passing_fault_is_retried(server, wassa, monkeypatch, fault):
    assert wassa("predict", ESSAYS, "--server", server.url, "-o", "calm.csv").status == 0
    monkeypatch.setattr(client, "TIMEOUT_SECONDS", (5, 0.5))
    server.faults = [None, fault]
    assert wassa("predict", ESSAYS, "--server", server.url, "-o", "rough.csv").status == 0
    assert not server.faults
    assert Path("rough.csv").read_bytes() == Path("calm.csv").read_bytes()


@pytest.mark.parametrize(
    ("faults", "path", "status", "named", "posts"),
    [
        ([None] + ["drop"] * 9, "", 1, "in 5 tries", 6),
        ([None, 400], "", 2, "made to fail", 2),
        ([described(tasks=["distress"], fingerprint="({}, 'float32')")], "", 2, "Export the", 1),
        ([described(format_version=99)], "", 2, "a later wassa_tf", 1),
        ([{"outputs": ["[]"]}], "", 2, "no version of a wassa_tf export", 1),
        ([{"outputs": []}], "", 2, "no version of a wassa_tf export", 1),
        ([307], "", 2, "status 307", 1),
        ([], "/v1/models/other", 2, "Servable not found", 0),
    ],
)
def test_a_lasting_fault_is_one_message(server, wassa, faults, path, status, named, posts):
    server.faults = faults
    ran = wassa("predict", ESSAYS, "--server", server.url + path)
    assert (ran.status, len(server.requests)) == (status, posts)
    assert named in ran.err
    assert not list(Path().glob("*.csv"))


def test_essays_do_not_go_to_a_proxy(server, wassa, toy_saved, monkeypatch):
    with serving(toy_saved) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        assert wassa("predict", ESSAYS, "--server", server.url).status == 0
    assert proxy.requests == []


def test_context_is_refused_for_an_export_that_reads_none(server, wassa):
    ran = wassa("predict", ESSAYS, "--server", server.url, "--conversation-column", "id")
    assert (ran.status, len(server.requests)) == (2, 1)
    assert "reads each text alone" in ran.err


def test_details_off_their_scale_are_refused_before_any_essay_is_sent(server, wassa):
    ran = wassa("predict", CASES / "refuse/trait-off-scale.csv", "--server", server.url)
    assert ran.status == 2
    assert [request["inputs"] for _, request in server.requests] == [{"essay": [""]}]
