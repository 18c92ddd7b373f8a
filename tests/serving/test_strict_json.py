"""Clients whose JSON has no NaN, such as JavaScript's and Go's."""

import json
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from tests.serving.stand_in import predict, serving
from tests.toy import EXAMPLES, ROOT
from wassa_tf.schema import DEMOGRAPHICS, TRAITS

ESSAYS = ["I feel so sad for them.", "", "Me dio mucha tristeza leer sobre las familias."]


@pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")
def test_node_reads_a_reply_with_unscored_essays(toy_saved, toy_pvg):
    with serving(toy_saved) as server:
        command = ["node", ROOT / "deploy/score.mjs", server.url, *ESSAYS]
        rows = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    expected = toy_pvg.predict(ESSAYS)
    score = pytest.approx(expected["pred_distress"][0], abs=1e-4)
    assert [row["distress"] for row in rows] == [score, None, None]
    assert [row["note"] for row in rows] == list(expected["pred_note"])


@pytest.mark.parametrize(
    ("signature", "twin", "details"),
    [
        ("strict", "serving_default", ()),
        ("strict_with_writer", "with_writer", DEMOGRAPHICS + TRAITS),
    ],
)
def test_a_strict_signature_gives_its_twins_outputs_with_no_nan(
    toy_saved, signature, twin, details
):
    rows = pd.read_csv(EXAMPLES / "train.csv")[:5].assign(essay=[*ESSAYS, "x" * 200_000, "So sad."])
    rows.loc[4, "age"] = None
    rows = rows[["essay", *details]]
    plain = predict(toy_saved, {"signature_name": twin, "inputs": rows.to_dict("list")})
    request = {"signature_name": signature, "inputs": rows.fillna(-1).to_dict("list")}
    strict = json.loads(json.dumps(predict(toy_saved, request), allow_nan=False))

    assert np.isnan(plain["outputs"]["distress"]).tolist() == [False, True, True, True, False]
    assert strict["outputs"].keys() == plain["outputs"].keys()
    for name, values in plain["outputs"].items():
        found = [type(values[0])(it) for it in strict["outputs"][name]]
        assert found == pytest.approx(values, abs=1e-5, nan_ok=True)
