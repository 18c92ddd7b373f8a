import json
import logging
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf

import wassa_tf
from tests.toy import EXAMPLES
from wassa_tf.encoder import converting, layers
from wassa_tf.errors import WassaError
from wassa_tf.serving.export import export_model

ESSAYS = pd.read_csv(EXAMPLES / "essays.csv")["essay"].tolist()
TEXTS = ["So sad.", *ESSAYS, " ".join(ESSAYS)]


@pytest.fixture(scope="module")
def toy_int8(toy_pvg):
    predictor = wassa_tf.load(toy_pvg.folders[0], "int8")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(logging.root, "handlers", [])
        predictor.predict([])
        assert logging.root.handlers == []  # the converter would install one
    return predictor


def test_scores_are_close_to_float32s_and_say_that_they_are_int8(toy_pvg, toy_int8):
    exact, rounded = toy_pvg.predict(TEXTS), toy_int8.predict(TEXTS)
    moved = (rounded["pred_distress"] - exact["pred_distress"]).abs()
    assert 1e-4 < moved.max() < 0.1 * exact["pred_distress"].std()
    assert set(exact["pred_model"]) == {toy_pvg.identity}
    assert set(rounded["pred_model"]) == {f"{toy_pvg.identity} (int8)"}


def test_a_score_does_not_depend_on_its_neighbours(toy_int8):
    together = toy_int8.predict(TEXTS)["pred_distress"]
    alone = pd.concat(map(toy_int8.predict, TEXTS))["pred_distress"]
    np.testing.assert_allclose(together, alone, atol=1e-5)


def test_it_scores_after_the_main_thread_has_ended(toy_int8, monkeypatch):
    expected = toy_int8.predict(TEXTS)
    monkeypatch.setattr("concurrent.futures.thread._shutdown", True)  # as Python then sets it
    pd.testing.assert_frame_equal(toy_int8.predict(TEXTS), expected)


def test_an_encoder_is_converted_once(toy_int8, monkeypatch):
    monkeypatch.delattr(converting, "converted")
    again = wassa_tf.load(toy_int8.folders[0], "int8")
    pd.testing.assert_frame_equal(again.predict(TEXTS), toy_int8.predict(TEXTS))


def test_a_first_run_holds_one_table_of_words_in_half_precision(toy_pvg, monkeypatch):
    """Two in float32 would take the multilingual model past 2.5 GB."""
    tables, load_table = [], layers.Pretrained.load_table

    def recorded(*arguments):
        tables.append(load_table(*arguments))
        return tables[-1]

    monkeypatch.setattr(layers.Pretrained, "load_table", recorded)
    monkeypatch.setenv("WASSA_CACHE", "empty")
    wassa_tf.load(toy_pvg.folders[0], "int8").predict(TEXTS[:1])
    assert [it.dtype for it in tables if it.name.startswith("word")] == ["float16"]


def test_a_cache_that_cannot_be_written_stops_no_score(toy_int8, monkeypatch, caplog):
    Path("a file").touch()
    monkeypatch.setenv("WASSA_CACHE", "a file")
    scores = wassa_tf.load(toy_int8.folders[0], "int8").predict(TEXTS)
    pd.testing.assert_frame_equal(scores, toy_int8.predict(TEXTS))
    assert "Set WASSA_CACHE" in caplog.text


@pytest.mark.parametrize("kept", [0, 100])
def test_a_damaged_cache_is_named(toy_int8, monkeypatch, kept):
    for path in shutil.copytree(Path(os.environ["WASSA_CACHE"], "int8"), Path("c/int8")).iterdir():
        path.write_bytes(path.read_bytes()[:kept])
    monkeypatch.setenv("WASSA_CACHE", "c")
    with pytest.raises(WassaError, match="int8 is safe to delete"):
        wassa_tf.load(toy_int8.folders[0], "int8").predict(TEXTS)


@pytest.mark.parametrize("within_limits", [None, False, True])
def test_it_is_the_default_only_where_it_was_measured_to_suit(toy_pvg, within_limits, monkeypatch):
    path = shutil.copytree(toy_pvg.folders[0], Path("copy")) / "metrics.json"
    measured = {} if within_limits is None else {"int8": {"within_limits": within_limits}}
    path.write_text(json.dumps(json.loads(path.read_text("utf-8")) | measured), "utf-8")
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda *_: [])
    assert (wassa_tf.load("copy").precision == "int8") == bool(within_limits)
    assert wassa_tf.load("copy", "float32").precision == "float32"
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda *_: ["a GPU"])
    monkeypatch.setattr(tf.config.experimental, "get_device_details", lambda _: {})
    assert wassa_tf.load("copy").precision == "float32"


def test_the_model_behind_int8_scores_is_still_recognised(toy_int8):
    shutil.copytree(toy_int8.folders[0], Path("saved_models/trained/pvg"))
    essays = pd.read_csv(EXAMPLES / "train.csv")[:40]
    scored = toy_int8.predict(essays).assign(group=["a", "b"] * 20)
    results = wassa_tf.evaluate(essays, predictions=scored)
    assert list(results["models"].values()) == [[toy_int8.identity]]
    meta = wassa_tf.compare(scored, by="group")["_meta"]
    assert [it["model"] for it in meta["questions"][0]["models"]] == [toy_int8.identity]


def test_the_command_refuses_to_export_it(wassa):
    ran = wassa("export", "--precision", "int8")
    assert ran.status == 2 and "For an export, the precision is float32 or bfloat16" in ran.err


@pytest.mark.slow
def test_an_export_stays_float(toy_pvg, toy_int8):
    served = tf.saved_model.load(str(export_model(toy_int8, Path("serving"))))
    found = served.signatures["serving_default"](essay=tf.constant(TEXTS))["distress"]
    np.testing.assert_allclose(found, toy_pvg.predict(TEXTS)["pred_distress"], atol=1e-4)


@pytest.mark.slow
def test_the_default_model_stays_close_to_float32_on_texts_that_it_was_not_calibrated_on():
    columns = ["pred_empathy", "pred_distress"]
    exact, rounded = (wassa_tf.load("base", it).predict(TEXTS) for it in ("float32", "int8"))
    moved = (rounded[columns] - exact[columns]).abs()
    assert moved.mean(axis=None) < 0.05 and moved.max(axis=None) < 0.25
