"""A model that holds its whole encoder. The encoder that it was tuned from has been deleted."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import wassa_tf
from recipes.int8 import calibrate_int8
from tests.serving.ops import lacking
from tests.toy import EXAMPLES, write_toy_encoder
from tests.toy_student import fast_on, train_toy_student, tuned_weights
from wassa_tf.encoder.checkpoint import find_checkpoint
from wassa_tf.encoder.configs import PreprocessorConfig
from wassa_tf.encoder.storing import store_encoder
from wassa_tf.encoder.tuning import TUNING
from wassa_tf.errors import InputError
from wassa_tf.models.folder import read_model
from wassa_tf.serving.export import export_model

TRAIN = pd.read_csv(EXAMPLES / "train.csv")
ESSAYS = pd.read_csv(EXAMPLES / "essays.csv")["essay"].tolist()
WORDS = "embeddings.word_embeddings.weight"
QUICK = {"task": "empathy", "behaviour": False, "precision": "float32"}

_OFFLINE = """
import sys
sys.modules.update(huggingface_hub=None, tensorflow_text=None)  # so that importing them fails
def forbid(event, arguments):
    assert event not in ("socket.connect", "socket.getaddrinfo"), arguments
sys.addaudithook(forbid)
from wassa_tf.cli import main
main()
"""


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    return find_checkpoint(str(write_toy_encoder(tmp_path_factory.mktemp("bert"), family="bert")))


@pytest.fixture(scope="module")
def student(tmp_path_factory):
    folder = train_toy_student(tmp_path_factory.mktemp("student"))
    calibrate_int8(folder, TRAIN["essay"][:20])
    return wassa_tf.load(folder, "float32")


def stored(checkpoint, tuned, path="stored"):
    tuning = store_encoder(checkpoint, tuned, path)
    return PreprocessorConfig(checkpoint.name, checkpoint.revision, tuning=tuning).checkpoint()


def test_each_row_is_within_half_a_step_of_the_tuned_one_or_else_the_original(bert):
    tuned = tuned_weights(bert)
    tuned[WORDS][:2] *= [[0], [1000]]
    del tuned["encoder.layer.1.output.dense.weight"]
    found = stored(bert, tuned)
    assert found.config == bert.config
    for name in bert.names:
        wanted = tuned.get(name, bert.tensor(name))
        step = np.abs(wanted).max(axis=-1, keepdims=True) / 127 * (wanted.ndim == 2)
        assert (np.abs(found.tensor(name) - wanted) <= 0.501 * step).all(), name
    np.testing.assert_array_equal(found.tensor(WORDS, slice(5, 9)), found.tensor(WORDS)[5:9])
    assert Path("stored").stat().st_size < (bert.folder / "model.safetensors").stat().st_size / 2


def test_the_same_weights_give_the_same_file_and_no_others_share_any_layers_identity(bert):
    first, again = stored(bert, {}, "first"), stored(bert, {}, "again")
    other = stored(bert, tuned_weights(bert), "other")
    assert first.tuning == again.tuning
    for depth in (0, 1, None):
        assert len({encoder.identity(depth) for encoder in (bert, first, other)}) == 3


def test_weights_that_do_not_fit_are_refused(bert):
    words = bert.tensor(WORDS)
    for tuned in ({"words": words}, {WORDS: words.T}, {WORDS: words * np.nan}):
        with pytest.raises(InputError, match="word"):
            store_encoder(bert, tuned, "stored")
    assert not Path("stored").exists()


def test_it_scores_and_explains_in_int8_on_a_machine_with_no_network_and_no_cache(student):
    copy = shutil.copytree(student.folders[0], Path("moved"))
    command = ["predict", EXAMPLES / "essays.csv", "--model", copy, "--precision", "int8"]
    subprocess.run(
        [sys.executable, "-c", _OFFLINE, *command, "--explain", "-o", "scores.csv"],
        env=os.environ | {"WASSA_CACHE": "empty", "HF_HOME": "empty", "HF_HUB_OFFLINE": "1"},
        check=True,
    )
    scores, exact = pd.read_csv("scores.csv"), student.predict(ESSAYS)["pred_empathy"]
    assert set(scores["pred_model"]) == {f"{student.identity} (int8)"}
    assert (scores["pred_empathy"] - exact).abs().max() < 0.2 * exact.std()
    assert scores["pred_explanation"].str.contains('"empathy"').any()


def test_its_export_needs_only_core_ops(student):
    assert lacking(export_model(student, Path("serving"))) == set()


def test_a_model_that_starts_from_it_outlives_it(student):
    start = shutil.copytree(student.folders[0], Path("start"))
    wassa_tf.train(TRAIN[:45], start_from=start, out="adapted", **QUICK)
    shutil.rmtree(start)
    adapted = wassa_tf.load("adapted", "float32")
    assert TUNING in adapted.models["empathy"].files
    np.testing.assert_allclose(adapted.embed(ESSAYS), student.embed(ESSAYS), atol=1e-6)


def test_its_system_trains_on_it_unless_another_encoder_is_named(student, toy_encoder, monkeypatch):
    shipped = {"fast": student.folders[0]}
    monkeypatch.setattr("wassa_tf.training.plan.shipped_folders", lambda: shipped)
    reading, data = student.heads[0].recipe.reading, (TRAIN[:45], "empathy")
    with fast_on(reading.encoder, reading.revision):
        same = wassa_tf.train(*data, system="fast", out="same")
    with fast_on(reading.encoder, None):
        other = wassa_tf.train(*data, system="fast", encoder=toy_encoder, out="other")
    assert same.heads[0].recipe.reading == reading
    assert other.heads[0].recipe.reading.checkpoint() == find_checkpoint(str(toy_encoder))


def test_a_changed_file_is_refused(student):
    path = shutil.copytree(student.folders[0], Path("copy")) / TUNING
    path.write_bytes(path.read_bytes()[:-1] + b"?")
    with pytest.raises(InputError, match=f"{TUNING} is missing, or is not the file"):
        wassa_tf.load("copy")
    with pytest.raises(InputError, match="is not the file that was saved"):
        read_model(Path("copy")).heads[0].recipe.reading.checkpoint()
