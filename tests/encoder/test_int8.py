import hashlib
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf

import wassa_tf
from recipes.int8 import calibrate_int8, measure_int8
from recipes.int8_calibration import calibrate
from tests.toy import EXAMPLES, write_toy_encoder
from wassa_tf import runtime
from wassa_tf.encoder.cache import packed
from wassa_tf.encoder.checkpoint import find_checkpoint
from wassa_tf.encoder.families import ACTIVATIONS
from wassa_tf.encoder.int8 import encoder, rounding
from wassa_tf.encoder.packing import Packing
from wassa_tf.encoder.roberta import RobertaEncoder, States
from wassa_tf.errors import InputError, WassaError
from wassa_tf.models.folder import update_model
from wassa_tf.serving.export import export_model

TRAIN = pd.read_csv(EXAMPLES / "train.csv")
ESSAYS = pd.read_csv(EXAMPLES / "essays.csv")["essay"].tolist()
PINNED_INT8 = [[4.413, 4.567], [5.693, 4.16], [3.968, 4.917]]
TEXTS = ["So sad.", *ESSAYS, " ".join(ESSAYS)]


@pytest.fixture(scope="module")
def toy_int8(toy_pvg, tmp_path_factory):
    folder = shutil.copytree(toy_pvg.folders[0], tmp_path_factory.mktemp("int8") / "pvg")
    calibrate_int8(folder, TRAIN["essay"][:20])
    predictor = wassa_tf.load(folder, "int8")
    predictor.predict([])  # which fills the cache
    return predictor


@pytest.fixture
def cached(toy_int8, monkeypatch):
    """The toy's kernels, alone in a cache of their own."""
    monkeypatch.setenv("WASSA_CACHE", "own-cache")
    encoder_of(toy_int8)
    (path,) = Path("own-cache/int8").iterdir()
    return path


def encoder_of(predictor):
    checkpoint = predictor.heads[0].recipe.reading.checkpoint()
    calibration = predictor.models["distress"].int8_calibration()
    return encoder.Int8Encoder(checkpoint, 2, 2, calibration)


def test_scores_are_close_to_float32s_and_say_that_they_are_int8(toy_pvg, toy_int8):
    exact, rounded = toy_pvg.predict(TEXTS), toy_int8.predict(TEXTS)
    moved = (rounded["pred_distress"] - exact["pred_distress"]).abs()
    assert 1e-4 < moved.max() < 0.1 * exact["pred_distress"].std()
    assert set(exact["pred_model"]) == {toy_pvg.identity}
    assert set(rounded["pred_model"]) == {f"{toy_int8.identity} (int8)"}


def test_another_calibration_is_another_model(toy_int8):
    calibrate_int8(shutil.copytree(toy_int8.folders[0], Path("copy")), TRAIN["essay"][20:30])
    other = wassa_tf.load("copy", "int8")
    assert other.identity != toy_int8.identity
    assert other.fingerprint != toy_int8.fingerprint  # so no run is resumed with it


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_a_block_computes_what_the_float_one_does(activation):
    config = write_toy_encoder(Path("toy")) / "config.json"
    config.write_text(json.dumps(json.loads(config.read_bytes()) | {"hidden_act": activation}))
    checkpoint, random = find_checkpoint("toy"), np.random.default_rng(0)
    rows = [random.integers(5, 1000, length, np.int32) for length in (200, 1, 37)]
    ids, lengths = packed(rows[1:])
    exact, rounded = (
        States(layers, tf.constant(ids), Packing(tf.sequence_mask(lengths))).after(1)
        for layers in (
            RobertaEncoder(checkpoint, depth=1),
            encoder.Int8Encoder(checkpoint, 1, 1, calibrate(checkpoint, 1, rows[:1])),
        )
    )
    assert 0 < np.std(rounded - exact) < 0.005


def test_rounding_gives_these_bytes_on_every_machine():
    def numbers(seed, *shape):
        data = hashlib.shake_128(bytes([seed])).digest(2 * int(np.prod(shape)))
        return np.frombuffer(data, "<i2").reshape(shape)

    kernel, scale = numbers(0, 300, 768) / np.float32(3e5), numbers(1, 768) / np.float32(7e4) + 1
    steps = np.abs(rounding.for_rotated_inputs(kernel, scale)).max(axis=0) / 127
    directions, feedback = numbers(2, 768, 8) // 500, numbers(2, 768, 8) // 100
    calibration = rounding.DenseCalibration(None, scale, steps, None, directions, feedback)
    found = hashlib.sha256(rounding.rounded(kernel, calibration).tobytes()).hexdigest()
    assert found[:16] == "6bd5b6218c966507"


def test_rounding_errors_cancel_where_the_inputs_vary_most(toy_int8):
    layer = encoder._of_layer(toy_int8.models["distress"].int8_calibration(), 0, "output_dense")
    checkpoint = toy_int8.heads[0].recipe.reading.checkpoint()
    kernel = checkpoint.tensor("encoder.layer.0.output.dense.weight")
    exact = rounding.for_rotated_inputs(kernel, layer.scale).T / layer.steps[:, None]
    ours, nearest = rounding.rounded(kernel, layer), np.rint(exact)
    assert np.std((ours - exact) @ layer.directions) < 0.9 * np.std(
        (nearest - exact) @ layer.directions
    )


def test_a_score_does_not_depend_on_its_neighbours(toy_int8):
    together = toy_int8.predict(TEXTS)["pred_distress"]
    alone = pd.concat(map(toy_int8.predict, TEXTS))["pred_distress"]
    np.testing.assert_allclose(together, alone, atol=1e-5)


def test_it_scores_after_the_main_thread_has_ended(toy_int8, monkeypatch):
    expected = toy_int8.predict(TEXTS)
    monkeypatch.setattr("concurrent.futures.thread._shutdown", True)  # as Python then sets it
    pd.testing.assert_frame_equal(toy_int8.predict(TEXTS), expected)


def test_an_encoder_is_rounded_once(toy_int8, monkeypatch):
    monkeypatch.delattr(encoder, "rounded")
    again = wassa_tf.load(toy_int8.folders[0], "int8")
    pd.testing.assert_frame_equal(again.predict(TEXTS), toy_int8.predict(TEXTS))


def test_the_table_of_words_is_in_half_precision(toy_int8):
    """In float32 it would take the multilingual model past 2.5 GB."""
    assert encoder_of(toy_int8).embeddings.words.dtype == "float16"


def test_a_cache_that_cannot_be_written_stops_no_score(toy_int8, monkeypatch, caplog):
    Path("a file").touch()
    monkeypatch.setenv("WASSA_CACHE", "a file")
    scores = wassa_tf.load(toy_int8.folders[0], "int8").predict(TEXTS)
    pd.testing.assert_frame_equal(scores, toy_int8.predict(TEXTS))
    assert "Set WASSA_CACHE" in caplog.text


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:100], lambda data: bytes([data[0] ^ 1]) + data[1:]],
    ids=["empty", "cut", "one bit"],
)
def test_a_damaged_cache_is_made_again(toy_int8, cached, damage, caplog):
    whole = cached.read_bytes()
    cached.write_bytes(damage(whole))
    encoder_of(toy_int8)
    assert cached.read_bytes() == whole and "damaged" in caplog.text


def test_only_cached_files_that_nothing_uses_are_cleared(toy_int8, cached):
    names = ("0123456789abcdef-3.tflite", "old.int8", "recent.int8", "mine.tflite")
    for name in names:
        cached.with_name(name).touch()
    for name in (cached.name, "old.int8", "mine.tflite"):
        os.utime(cached.with_name(name), (0, 0))
    encoder_of(toy_int8)
    assert {path.name for path in cached.parent.iterdir()} == {cached.name, *names[2:]}
    assert cached.stat().st_mtime > 0


def test_an_encoder_with_other_weights_is_refused(toy_int8, monkeypatch):
    monkeypatch.setenv("WASSA_CACHE", "empty")
    other = find_checkpoint(str(write_toy_encoder(Path("other"), seed=1)))
    with pytest.raises(WassaError, match="does not round to the int8 weights"):
        encoder.Int8Encoder(other, 2, 2, toy_int8.models["distress"].int8_calibration())


def test_a_damaged_calibration_is_refused(toy_int8):
    (shutil.copytree(toy_int8.folders[0], Path("copy")) / "int8.safetensors").write_bytes(b"")
    with pytest.raises(InputError, match=r"damaged.*int8\.safetensors"):
        wassa_tf.load("copy")


def test_a_folder_with_no_calibration_runs_in_float_and_says_so(toy_pvg, caplog):
    folder = shutil.copytree(toy_pvg.folders[0], Path("old"))
    update_model(folder, metrics={"int8": {"within_limits": True}})  # as release 0.3.0 wrote
    assert wassa_tf.load(folder).precision != "int8" and "calibration" not in caplog.text
    scores = wassa_tf.load(folder, "int8").predict(TEXTS)
    pd.testing.assert_frame_equal(scores, toy_pvg.predict(TEXTS))
    assert "no calibration for int8" in caplog.text


@pytest.mark.parametrize(
    ("faithful", "features", "gpus", "expected"),
    [
        (True, {"avx2", "avx_vnni"}, [], "int8"),
        (True, {"asimddp"}, [], "int8"),
        (True, {"avx2"}, [], "float32"),
        (True, {"avx512_vnni"}, ["a GPU"], "float32"),
        (False, {"avx512_vnni"}, [], "float32"),
        (None, {"avx512_vnni", "avx512_bf16"}, [], "bfloat16"),
    ],
)
def test_it_is_the_default_only_where_it_is_faithful_and_quicker(
    toy_int8, faithful, features, gpus, expected, monkeypatch
):
    folder = shutil.copytree(toy_int8.folders[0], Path("copy"))
    if faithful is not None:
        update_model(folder, metrics={"int8": {"within_limits": faithful}})
    monkeypatch.setattr(runtime, "cpu_features", lambda: features)
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda *_: gpus)
    monkeypatch.setattr(tf.config.experimental, "get_device_details", lambda _: {})
    assert wassa_tf.load(folder).precision == expected
    assert wassa_tf.load(folder, "float32").precision == "float32"


def test_measuring_records_a_verdict_that_a_new_calibration_clears(toy_int8):
    folder = shutil.copytree(toy_int8.folders[0], Path("copy"))
    result = measure_int8(folder, ESSAYS)
    assert result["within_limits"] and all(row["found"] > 0 for row in result["changes"])
    assert wassa_tf.load(folder).models["distress"].int8_suits
    assert "short texts" in (folder / "README.md").read_text("utf-8")

    calibrate_int8(folder, ESSAYS)
    assert not wassa_tf.load(folder).models["distress"].int8_suits


def test_one_short_text_that_moves_too_far_fails_the_limits(toy_int8, monkeypatch):
    def predict(self, texts, *_, **__):
        scores = np.full(len(texts), 4.0)
        scores[-1] += 0.3 * (self.precision == "int8")
        return pd.DataFrame({"pred_distress": scores})

    monkeypatch.setattr(type(toy_int8), "predict", predict)
    result = measure_int8(shutil.copytree(toy_int8.folders[0], Path("copy")), ESSAYS)
    (failed,) = (row for row in result["changes"] if row["found"] > row["limit"])
    assert "short texts" in failed["change"] and not result["within_limits"]


def test_evaluate_takes_a_precision(toy_int8, wassa):
    TRAIN[:30].to_csv("rated.csv")
    command = "evaluate", "rated.csv", "--model", toy_int8.folders[0], "--json", "--precision"
    exact, rounded = (
        json.loads(wassa(*command, precision).out)["distress"]["rmse"]
        for precision in ("float32", "int8")
    )
    assert 0 < abs(exact - rounded) < 0.02


def test_the_model_behind_int8_scores_is_still_recognised(toy_int8):
    shutil.copytree(toy_int8.folders[0], Path("saved_models/trained/pvg"))
    essays = TRAIN[:40]
    scored = toy_int8.predict(essays).assign(group=["a", "b"] * 20)
    results = wassa_tf.evaluate(essays, predictions=scored)
    assert list(results["models"].values()) == [[toy_int8.identity]]
    assert "was trained on" in results["warnings"][0]
    meta = wassa_tf.compare(scored, by="group")["_meta"]
    assert [model["model"] for model in meta["questions"][0]["models"]] == [toy_int8.identity]


def test_the_command_refuses_to_export_it(wassa):
    ran = wassa("export", "--precision", "int8")
    assert ran.status == 2 and "For an export, the precision is float32 or bfloat16" in ran.err


@pytest.mark.slow
def test_an_export_stays_float(toy_pvg, toy_int8):
    served = tf.saved_model.load(str(export_model(toy_int8, Path("serving"))))
    found = served.signatures["serving_default"](essay=tf.constant(TEXTS))["distress"]
    np.testing.assert_allclose(found, toy_pvg.predict(TEXTS)["pred_distress"], atol=1e-4)


@pytest.mark.slow
def test_the_default_model_gives_its_pinned_int8_scores_and_stays_close_to_float32():
    columns = ["pred_empathy", "pred_distress"]
    exact, rounded = (wassa_tf.load("base", kind).predict(TEXTS) for kind in ("float32", "int8"))
    # Kinds of CPU differ in the float arithmetic between the int8 products, and so a little here.
    np.testing.assert_allclose(rounded[columns][:3], PINNED_INT8, atol=0.05)
    moved = (rounded[columns] - exact[columns]).abs()
    assert 0 < moved.mean(axis=None) < 0.05 and moved.max(axis=None) < 0.25
