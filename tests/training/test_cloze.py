import json

import numpy as np
import pandas as pd
import pytest

import wassa_tf
from tests.toy import EXAMPLES, write_toy_encoder
from wassa_tf.corpora.leaks import seen_rows
from wassa_tf.errors import InputError
from wassa_tf.schema import TRAITS
from wassa_tf.training.crossval import crossval
from wassa_tf.training.options import Options

TRAIN = pd.read_csv(EXAMPLES / "train.csv")
UNRELATED = pd.read_csv(EXAMPLES / "unrelated.csv")["text"]


@pytest.fixture(scope="module")
def toy_base(toy_encoder, tmp_path_factory):
    out = tmp_path_factory.mktemp("models") / "toy-base"
    settings = {"encoder": toy_encoder, "precision": "float32", "with_traits": True}
    settings["behaviour"] = False  # which a toy encoder is too weak for: see test_behaviour.py
    return wassa_tf.train(TRAIN[:120], dev=TRAIN[120:], system="base", out=out, **settings)


def test_one_head_gives_every_task_and_its_reported_figures(toy_base):
    reported = toy_base.models["empathy"].metrics
    results = wassa_tf.evaluate(TRAIN[120:], model=toy_base)
    for task, figure in (("empathy", "rmse"), ("distress", "rmse"), ("emotion", "accuracy")):
        assert results[task][figure] == pytest.approx(reported[task][figure], abs=1e-4)
    assert reported["empathy"]["pearson"] > reported["text_only"]["empathy"]["pearson"]
    assert 0.75 <= results["empathy"]["coverage"] <= 1


def test_rows_without_traits_are_scored_from_their_text(toy_base):
    scores = toy_base.predict(TRAIN[:2].assign(**{TRAITS[0]: [4, None]}))
    assert scores["pred_note"].tolist() == ["", f"scored from text alone; missing: {TRAITS[0]}"]
    alone = toy_base.predict(TRAIN["essay"][1])["pred_empathy"][0]
    assert scores["pred_empathy"][1] == pytest.approx(alone, abs=1e-5)


def test_the_end_of_a_long_text_is_read(toy_base):
    long = " ".join(TRAIN["essay"][:12])
    scores = toy_base.predict([long + " I am so sad." * 9, long + " What a great joy." * 9])
    assert abs(scores["pred_empathy"].diff()[1]) > 1e-3
    assert not scores["pred_note"].str.contains("cut").any()


def test_a_phones_punctuation_scores_as_a_keyboards_does(toy_base):
    typed = """It's so sad... They said "we don't care", and that's the worst of it."""
    on_a_phone = "It’s so sad… They said “we don’t care”, and that´s the worst of it."
    scores = toy_base.predict([typed, on_a_phone])["pred_empathy"]
    assert scores[0] == pytest.approx(scores[1], abs=1e-5)


def test_adapting_starts_from_the_model_and_says_whether_it_helped(toy_base):
    own = TRAIN[120:][["writer_id", "essay"]].assign(warmth=TRAIN["empathy"] / 2 + 0.5)
    settings = {
        "start_from": toy_base.folders[0],
        "precision": "float32",
        "scale": (1, 7),
        "behaviour": False,
    }
    adapted = wassa_tf.train(own, "empathy", label_column="warmth", **settings)
    model = adapted.models["empathy"]
    assert model.metrics["comparison"]["empathy"]["rmse"]["better"] == "a"
    assert model.metrics["empathy"]["n"] == model.config["data"]["essays"] == 30
    before, after = (it.predict(TRAIN["essay"])["pred_empathy"] for it in (toy_base, adapted))
    assert before.corr(after) > 0.7
    assert seen_rows(TRAIN, model.arrays("essays"))["trained_on"].all()
    assert "Paired comparison" in (model.folder / "README.md").read_text("utf-8")


def test_a_teacher_changes_the_scores_alone_and_never_sees_a_folds_labels(
    toy_encoder, tmp_path, monkeypatch
):
    write_toy_encoder(tmp_path / "encoders/roberta-large", seed=1)
    monkeypatch.setenv("WASSA_ENCODERS", str(tmp_path / "encoders"))
    monkeypatch.setenv("WASSA_CACHE", str(tmp_path / "cache"))
    settings = {
        "system": "fast",
        "encoder": toy_encoder,
        "precision": "float32",
        "behaviour": False,
    }
    alone, taught = (
        wassa_tf.train(TRAIN[:120], dev=TRAIN[120:], teacher=it, **settings).predict(TRAIN)
        for it in (None, "large")
    )
    assert (taught["pred_empathy"] - alone["pred_empathy"]).abs().max() > 0.1
    np.testing.assert_allclose(taught["pred_emotion_joy"], alone["pred_emotion_joy"], atol=1e-5)

    noise = TRAIN.assign(empathy=np.random.default_rng(0).uniform(1, 7, len(TRAIN)))
    assert (
        crossval(noise, Options("empathy", teacher="large", **settings))["empathy"]["pearson"] < 0.2
    )


def test_only_a_cloze_model_can_be_adapted(toy_pvg):
    with pytest.raises(InputError, match="base, large or fast"):
        wassa_tf.train(TRAIN, "distress", start_from=toy_pvg.folders[0])


def test_an_explanation_is_the_score_minus_the_score_without_each_part(toy_pvg):
    sentences = ["Mrs. Lee lost her home.", "I am afraid, sad and in pain!", "No end"]
    rows = TRAIN[:3].assign(essay=[f"{sentences[0]} {sentences[1]}\n{sentences[2]}", "Sad.", ""])
    scores = toy_pvg.predict(rows, explain=True)
    *parts, writer, lexical = json.loads(scores["pred_explanation"][0])
    assert [rows["essay"][0][part["start"] : part["end"]] for part in parts] == sentences
    assert (writer["input"], lexical["input"]) == ("writer", "lexical")
    assert lexical["distress"] != 0

    shorter = rows[:1].assign(essay=f"{sentences[0]} {sentences[2]}")
    without = pd.concat([toy_pvg.predict(shorter), toy_pvg.predict(rows["essay"][0])])
    moves = scores["pred_distress"][0] - without["pred_distress"]
    np.testing.assert_allclose([parts[1]["distress"], writer["distress"]], moves, atol=1e-3)
    assert not any("start" in part for part in json.loads(scores["pred_explanation"][1]))
    assert scores["pred_explanation"][2] == ""


def test_a_long_essay_is_explained_by_passages_that_cover_it(toy_pvg):
    essay = " ".join(TRAIN["essay"][:20])
    parts = json.loads(toy_pvg.predict(essay, explain=True)["pred_explanation"][0])[:-1]
    assert 10 < len(parts) <= 20
    assert " ".join(essay[part["start"] : part["end"]] for part in parts) == essay
