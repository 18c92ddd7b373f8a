import json
import shutil
import subprocess
import sys
from pathlib import Path

import keras
import numpy as np
import pandas as pd
import pytest
import tensorflow as tf

import wassa_tf
from tests.toy import EXAMPLES, WIDTH
from wassa_tf.files import cache_dir
from wassa_tf.schema import WRITER_COLUMNS
from wassa_tf.systems.tuned import fit as tuning
from wassa_tf.systems.tuned import steps
from wassa_tf.systems.tuned.optimizer import FusedAdamW
from wassa_tf.systems.tuned.recipe import TuningRecipe
from wassa_tf.systems.writer_sentences import writer_sentences
from wassa_tf.training import fitting, saving

TRAIN = pd.read_csv(EXAMPLES / "train.csv")


@pytest.fixture
def quick(toy_encoder):
    settings = {"system": "llmpathy", "train_layers": 1, "epochs": 2, "learning_rate": 1e-2}
    return settings | {"encoder": toy_encoder, "precision": "float32"}


@pytest.fixture(scope="module")
def steady_encoder(toy_encoder, tmp_path_factory):
    """Without dropout, so that runs which draw random numbers differently can be compared."""
    folder = shutil.copytree(toy_encoder, tmp_path_factory.mktemp("encoders") / "steady")
    config = folder / "config.json"
    config.write_text(config.read_text("utf-8").replace('prob": 0.1', 'prob": 0'))
    return folder


def head_weights(predictor):
    return next(iter(predictor.models.values())).arrays("0")


def assert_same_weights(a, b, tolerance):
    assert a.keys() == b.keys()
    for name in a:
        # A key's bias has no true gradient, and Adam magnifies its rounding errors.
        if "query_bias" not in name:
            np.testing.assert_allclose(a[name], b[name], atol=tolerance, err_msg=name)


def test_top_layers_learn_and_only_they_are_stored(quick):
    predictor = wassa_tf.train(TRAIN, "empathy", **quick | {"epochs": 12, "system": "iucl"})
    assert {name.split("/")[0] for name in head_weights(predictor)} == {"layer_1", "linear"}
    results = wassa_tf.evaluate(TRAIN, model=predictor)
    assert results["all_rows"]["empathy"]["pearson"] > 0.5
    reported = predictor.models["empathy"].metrics["empathy"]["rmse"]
    assert results["empathy"]["rmse"] == pytest.approx(reported, abs=1e-3)


def test_a_stopped_run_carries_on_to_the_same_weights(quick, monkeypatch):
    unbroken = head_weights(wassa_tf.train(TRAIN, "empathy", **quick))
    epochs, train_epoch = [], tuning._train_epoch

    def interrupted_once(*arguments):
        epochs.append(arguments[4])
        if epochs == [0, 1]:
            raise KeyboardInterrupt
        return train_epoch(*arguments)

    monkeypatch.setattr(tuning, "_train_epoch", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        wassa_tf.train(TRAIN, "empathy", **quick)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(saving, "write_card", lambda _: 1 / 0)  # after the last epoch
        wassa_tf.train(TRAIN, "empathy", **quick)
    assert_same_weights(head_weights(wassa_tf.train(TRAIN, "empathy", **quick)), unbroken, 0)
    assert epochs == [0, 1, 1]
    assert not list(cache_dir("tuning").glob("*/*"))


def test_accumulation_and_two_devices_give_the_weights_of_one_pass(
    quick, steady_encoder, monkeypatch
):
    quick |= {"encoder": str(steady_encoder), "train_layers": None, "learning_rate": 1e-3}
    quick |= {"batch_size": 67, "epochs": 1}  # the last batch has one essay, for two devices
    one_pass = head_weights(wassa_tf.train(TRAIN, "empathy", **quick))
    assert one_pass["embeddings/word_embeddings_weight"].shape[1] == WIDTH
    monkeypatch.setattr(steps, "TOKENS_IN_A_PASS", 500)
    assert_same_weights(head_weights(wassa_tf.train(TRAIN, "empathy", **quick)), one_pass, 1e-4)

    program = f"""
import tensorflow as tf, wassa_tf
from wassa_tf.systems.tuned import fit as tuning
cpu, = tf.config.list_physical_devices("CPU")
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
tuning.all_gpus = lambda: tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])
wassa_tf.train({str(EXAMPLES / "train.csv")!r}, "empathy", out="mirrored", **{quick!r})
"""
    subprocess.run([sys.executable, "-c", program], check=True)
    assert_same_weights(head_weights(wassa_tf.load("mirrored")), one_pass, 1e-4)


@pytest.mark.parametrize(
    ("figures", "last"), [([9, 1, 1, 1, 1, 1, 1], 5), ([1, 2, 3, 4, 9, 1, 1, 1], 7)]
)
def test_llmpathy_stops_after_two_worse_epochs_but_not_before_the_fifth(
    quick, monkeypatch, figures, last
):
    scripted = iter(figures)
    record = tuning._record

    def with_scripted_figure(history, *arguments):
        record(history, *arguments)
        history["val_figure"][-1] = next(scripted)

    monkeypatch.setattr(tuning, "_record", with_scripted_figure)
    predictor = wassa_tf.train(TRAIN[:30], "empathy", **quick | {"epochs": 20})
    assert len(predictor.history["empathy"]["loss"]) == last


def test_the_fused_optimiser_is_adamw():
    ours, theirs = ([keras.Variable([1.0, -2.0], name=n) for n in ("w", "bias")] for _ in range(2))
    recipe = TuningRecipe(None, learning_rate=0.1, epochs=1, weight_decay=0.1, warm_up=0.5)
    fused, stock = FusedAdamW(recipe, ours, steps=4), keras.optimizers.AdamW(0.1, 0.1)
    stock.exclude_from_weight_decay(var_names=["bias"])
    gradients = [0.5, 0.1], [-1.0, 0.2], [0.3, 0.3], [0.1, -0.4]
    for gradient, rate in zip(gradients, (0.05, 0.1, 0.1, 0.05), strict=True):
        stock.learning_rate = rate
        fused.apply([tf.constant(gradient)] * 2)
        stock.apply([tf.constant(gradient)] * 2, theirs)
    np.testing.assert_allclose([v.numpy() for v in ours], [v.numpy() for v in theirs], atol=1e-5)


def test_the_sentences_on_a_writer():
    details = {"age": 25, "income": 150_000, "education": 6, "gender": 1, "race": 2}
    writer = pd.DataFrame([details, {"age": 61}, {}], columns=WRITER_COLUMNS)
    assert writer_sentences(tf.constant(writer.to_numpy(np.float32))).numpy().tolist() == [
        b" Age is 25, young adult. Income is 150000, high income, rich. Education is 6, university "
        b"degree. Gender is gender one, hydrogen. Ethnicity is ethnicity two, Venus.",
        b"",
        b"",
    ]


@pytest.mark.parametrize("system", ["llmpathy", "pvg-text"])
def test_an_llms_labels_change_training_labels_and_never_held_out_ones(quick, system, monkeypatch):
    if system == "pvg-text":
        quick = {"system": system, "encoder": quick["encoder"], "precision": "float32", "epochs": 2}
    jobs, fit = [], fitting.fit_heads
    monkeypatch.setattr(fitting, "fit_heads", lambda *it: jobs.append(it[1:3]) or fit(*it))
    TRAIN[["id"]].assign(llm_empathy=7.0).to_csv("labels.csv", index=False)
    extra = pd.read_csv(EXAMPLES / "essays.csv").assign(llm_empathy=2.0)
    extra.to_csv("extra.csv", index=False)
    train, dev = TRAIN[TRAIN["writer_id"] < "w41"], TRAIN[TRAIN["writer_id"] >= "w41"]
    llm = {"llm_labels": "labels.csv", "alpha": 1, "extra": "extra.csv"}
    predictor = wassa_tf.train(train, "empathy", dev=dev, out="model", **llm, **quick)

    changed = (train["empathy"] < 6).sum()
    ((fitted_on, held_out),) = jobs
    expected = [*train["empathy"].mask(train["empathy"] < 6, 7.0), *extra["llm_empathy"]]
    assert fitted_on["taught_empathy"].tolist() == expected
    assert held_out["true_empathy"].tolist() == dev["empathy"].tolist()
    data = json.loads(Path("model/config.json").read_text("utf-8"))["data"]
    assert (data["labels_replaced"], data["extra_essays"]) == ({"empathy": changed}, len(extra))
    assert f"{changed} empathy labels were replaced" in Path("model/README.md").read_text("utf-8")
    predicted = predictor.predict(dev)["pred_empathy"]
    on_human_labels = np.sqrt(np.mean((predicted - dev["empathy"]) ** 2))
    reported = predictor.models["empathy"].metrics["empathy"]["rmse"]
    assert reported == pytest.approx(on_human_labels, abs=1e-3)
