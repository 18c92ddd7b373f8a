"""Tasks of the user's own, from training to every command that reads a model or its scores."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import wassa_tf
from tests.toy import EXAMPLES
from wassa_tf.errors import InputError
from wassa_tf.tasks import OneOf, Score, tasks_in_columns
from wassa_tf.training.options import Options
from wassa_tf.training.plan import make_plan

TRAIN = pd.read_csv(EXAMPLES / "train.csv")


@pytest.fixture
def train(wassa, toy_encoder):
    def train(*arguments):
        ran = wassa(
            "train", "--system", "fast", "--encoder", toy_encoder, "--no-behaviour", *arguments
        )
        assert ran.status == 0, ran.err
        return ran

    return train


def test_own_tasks_keep_their_names_and_never_become_the_default(train, wassa):
    rows = TRAIN[["writer_id", "essay"]].assign(
        empathy=TRAIN["age"].clip(upper=70) / 10,
        worry=TRAIN["distress"].round() + 2,
        worry_type=pd.qcut(TRAIN["distress"], 3, ["low", "medium", "high"]),
    )
    rows[:120].to_csv("own.csv", index=False)
    rows[120:].to_csv("new.csv", index=False)
    tasks = ("--task", "empathy", "--task", "worry", "--task", "worry_type")
    ran = train(*tasks, "--data", "own.csv", "--dev", "new.csv")
    assert wassa_tf.load().name == "base"

    model = ran.out.split("--model ")[-1].strip()
    assert wassa("predict", "new.csv", "--model", model, "--report", "report.html").status == 0
    assert "worry_type" in Path("report.html").read_text("utf-8").lower()
    scores = pd.read_csv("new.predictions.csv")
    assert scores["pred_worry"].between(3, 9).all()
    classes = OneOf("worry_type", ("high", "low", "medium"))
    assert tasks_in_columns(scores) == [Score("empathy"), Score("worry"), classes]
    results = json.loads(wassa("evaluate", "new.predictions.csv", "--json").out)
    reported = wassa_tf.load(model).models["worry"].metrics
    for task, figure in (("worry", "rmse"), ("worry_type", "accuracy")):
        assert results[task][figure] == pytest.approx(reported[task][figure], abs=0.04)


def test_2023s_joined_emotions_train_become_the_default_and_are_submitted(train, wassa):
    labels = ["Hope/Sadness", "Sadness", "Hope", "Anger/Sadness", "Anger"] * 12
    rows = TRAIN[:60][["writer_id", "essay"]].assign(emotion=labels)
    rows.to_csv(name := "WASSA23_essay_level_with_labels_train.tsv", sep="\t", index=False)
    rows.assign(essay=TRAIN["essay"][60:120].tolist()).to_csv("dev.csv", index=False)
    train("--task", "emotion", "--data", name, "--dev", "dev.csv")
    assert wassa_tf.load().tasks["emotion"].kind == "labels"

    assert wassa("predict", "dev.csv", "--model", "emotion-1", "--submission", "a.zip").status == 0
    shutil.unpack_archive("a.zip")
    submitted = Path("predictions_EMO.tsv").read_text("utf-8").split()
    assert set("/".join(submitted).split("/")) <= {"Anger", "Hope", "Sadness"}
    assert wassa_tf.evaluate("dev.csv", predictions="a.zip")["emotion"]["n"] == 60


def test_a_writers_detail_that_is_the_label_is_not_also_read(toy_encoder):
    plan = make_plan(Options(["iri_fantasy", "empathy"], encoder=toy_encoder), TRAIN)
    own, other = (recipe.writer_columns for _, recipe in plan.heads)
    assert "iri_fantasy" in set(other) - set(own)
    with pytest.raises(InputError, match="reads iri_fantasy"):
        make_plan(
            Options("iri_fantasy", system="base", encoder=toy_encoder, with_traits=True), TRAIN
        )
