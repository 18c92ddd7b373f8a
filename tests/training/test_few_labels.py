"""A construct of the user's own: few labels, from raters or from an LLM."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from sklearn.metrics import f1_score

import wassa_tf
from tests.toy import EXAMPLES
from wassa_tf.tasks import OneOf, Score
from wassa_tf.training.learning_curve import learning_curves

ESSAYS = pd.read_csv(EXAMPLES / "train.csv")[:60]


@pytest.mark.parametrize("shares", [(0.8, 0.2), (0.7, 0.15, 0.15)])
def test_a_rare_class_is_chosen_although_a_timid_head_never_ranks_it_first(shares):
    task, random = OneOf("envy", tuple("abc"[: len(shares)])), np.random.default_rng(0)

    def essays(count):
        hot = np.eye(len(shares))[
            np.repeat(range(len(shares)), np.multiply(shares, count).astype(int))
        ]
        return np.float32(
            8 * np.array(shares) + 0.3 * (hot + random.normal(0, 0.4, hot.shape))
        ), hot

    (raw, hot), (new, true) = essays(40), essays(1000)
    assert not new.argmax(axis=1).any()
    outputs = task.finish(tf.constant(new), task.calibrate(raw, hot, np.ones(40)))
    chosen = outputs["envy"].numpy().astype(str)
    assert f1_score(np.take(task.classes, true.argmax(axis=1)), chosen, average="macro") > 0.85
    assert np.mean(outputs["envy_b"]) == pytest.approx(shares[1], abs=0.06)


@pytest.mark.parametrize(("noise_of_half", "verdict"), [(2.0, "yes"), (1.0, "no")])
def test_the_learning_curve_tells_a_rise_from_a_plateau(noise_of_half, verdict):
    true, noise = np.random.default_rng(0).normal(size=(2, 150))
    essays = pd.DataFrame({"true_envy": true, "taught_envy": true, "writer": "", "study": "a"})
    essays["essay"] = ""

    def predicted(size):
        return pd.DataFrame({"pred_envy": true + size * noise})

    (curve,) = learning_curves(
        [Score("envy")], essays, essays, predicted(1), lambda share: predicted(noise_of_half)
    ).values()
    assert curve["more_labels_help"] == verdict
    assert curve["points"][1] == [150, pytest.approx(np.corrcoef(true, true + noise)[0, 1])]


@pytest.fixture
def train(wassa, toy_encoder):
    study = ESSAYS[["essay"]].assign(llm_envy=ESSAYS["distress"], llm_model="toy-llm")
    study.assign(llm_construct="envy@12345678").to_csv("study.csv", index=False)
    Path("envy.toml").write_text('name = "envy"\ndefinition = "Wanting."\nscale = [0, 10]', "utf-8")
    wassa("sample", "study.csv", "--rows", 32, "--construct", "envy.toml", "-o", "sheet.csv")
    sheet = pd.read_csv("sheet.csv")[:30]
    ratings = sheet["text"].map(ESSAYS.set_index("essay")["distress"]).round()
    for rater, slip in (("a", 0), ("b", 1)):
        sheet.assign(envy=ratings + slip).to_csv(f"{rater}.csv", index=False)

    def run(*options):
        toy = ("--system", "base", "--encoder", toy_encoder, "--no-behaviour", "--out", "mine")
        ran = wassa("train", "--data", "study.csv", *toy, *options)
        assert ran.status == 0, ran.err
        (model,) = wassa_tf.load("mine").models.values()
        return model, ran.out, Path("mine/README.md").read_text("utf-8")

    return run


def test_sheets_become_the_labels(train):
    model, printed, card = train("--ratings", "a.csv", "--ratings", "b.csv")
    assert model.tasks == {"envy": Score("envy", (0, 10))} and model.config["data"]["essays"] == 30
    for text in (printed, card):
        assert "2 raters rated 30 of the 32" in text and "Krippendorff's alpha" in text
        assert "Learning curve of envy" in text and "model labels" not in text


def test_a_card_says_that_its_labels_were_an_llms(train):
    *_, card = train("--task", "llm_envy")
    assert "model labels, from toy-llm for the construct envy@12345678" in card
    assert "agreement with that LLM" in card


def test_with_both_the_llm_teaches_and_only_people_measure(train):
    model, _, card = train("--task", "llm_envy", "--ratings", "a.csv")
    assert (model.config["data"]["essays"], model.metrics["llm_envy"]["n"]) == (60, 30)
    assert "model labels" in card and "agreement with that LLM" not in card


def test_the_penalty_is_eased_for_labels_that_are_easy_to_learn(toy_encoder, monkeypatch):
    rows = pd.DataFrame({"envy": np.resize([1, 4, 7], 30)})
    words = rows["envy"].map({1: "happy", 4: "sad", 7: "angry"})
    rows["essay"] = [f"I feel {word} {word} {word}, {row} times." for row, word in words.items()]

    def error():
        settings = {"system": "base", "encoder": toy_encoder, "behaviour": False}
        model = wassa_tf.train(rows[:21], "envy", dev=rows[21:], **settings).models["envy"]
        return model.metrics["envy"]["rmse"]

    chosen = error()
    monkeypatch.setattr("wassa_tf.systems.cloze.fit._MOST_FOR_CHOOSING", 0)
    assert chosen < 0.7 * error()
