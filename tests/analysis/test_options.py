"""Naming outcomes and baselines, and reading a survey's columns as they were meant."""

import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import wassa_tf
from tests.toy import ROOT
from wassa_tf.analysis import comparing
from wassa_tf.errors import InputError

SURVEYS = ROOT / "tests" / "cases" / "surveys"


def said(results):
    return "\n".join(results["_meta"]["assumed"] + results["_meta"]["cautions"])


def groups_of(results, key="group"):
    return [group[key] for group in next(iter(results.values()))["groups"]]


def test_a_named_outcome_is_adjusted_for_no_other(study):
    results = wassa_tf.compare(study, "condition", task="empathy")
    (found,) = results["empathy"]["contrasts"]
    assert list(results) == ["empathy", "_meta"] and found["p_holm"] == found["p"]
    assert list(wassa_tf.compare(study, "condition", task="emotion_joy"))[:-1] == ["emotion_joy"]
    assert len(wassa_tf.compare(study, "condition", task=["Emotion"])) == 3


def test_any_column_is_compared_without_a_model(study, monkeypatch):
    monkeypatch.setattr(comparing, "load", None)
    expected = wassa_tf.compare(study.assign(pred_empathy=study["rating"]), "condition")["empathy"]
    for frame in study, study[["participant", "condition", "essay", "rating"]]:
        results = wassa_tf.compare(frame, "condition", score="Rating", report="report.html")
        assert list(results) == ["rating", "_meta"]
        assert results["rating"]["groups"] == expected["groups"]
    both = wassa_tf.compare(study, "condition", score="rating", task="empathy")
    assert list(both) == ["empathy", "rating", "_meta"]


def test_a_table_of_numbers_is_pointed_to_score(study):
    with pytest.raises(InputError, match="give --score"):
        wassa_tf.compare(study[["condition", "rating"]], "condition")


def test_precision_reaches_the_model(toy_pvg, monkeypatch, wassa):
    asked = []
    monkeypatch.setattr(comparing, "load", lambda *given: asked.append(given) or toy_pvg)
    options = "--by", "condition", "--precision", "float32"
    assert wassa("compare", ROOT / "examples" / "survey.csv", *options).status == 0
    assert asked == [(None, "float32")]


def test_groups_are_shown_naturally_and_keep_their_signs(study, wassa):
    study.assign(site=np.repeat(["site 1", "site 2", "site 10"], 40)).to_csv("study.csv")
    command = "compare", "study.csv", "--by", "site", "--task", "empathy"
    assert groups_of(json.loads(wassa(*command, "--json").out)) == ["site 1", "site 10", "site 2"]
    shown = wassa(*command).out
    table = shown[shown.index("Groups") :]
    assert table.index("site 2") < table.index("site 10") and "site 2 − site 10" in shown
    assert "site 1 − site 2" in wassa(*command, "--reference", "site=site 2").out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"task": "warmth"}, "only for 'empathy', 'emotion'"),
        ({"score": "essay"}, "is not a number"),
        ({"reference": {"condition": "placebo"}}, "the groups 'control', 'treated'"),
        ({"reference": {"rating": 1}}, "a column of --by"),
        ({"controls": "participant"}, "none of them is in two groups"),
        ({"controls": "condition"}, "both --by and --control"),
        ({"score": "rating", "controls": "rating"}, "both the outcome and"),
        ({"score": "pred_note"}, "'pred_note' is empty"),
        ({"task": "joy"}, "such as emotion_fear"),
        ({"task": "emotion", "labels": {"empathy": "rating"}}, "which --task leaves out"),
        ({"precision": "int8"}, "has its scores already"),
        ({"by": ["condition", "rating", "essay"]}, "one or two columns"),
        ({"by": ["condition", "Condition"]}, "one or two columns"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(study, options, message):
    with pytest.raises(InputError, match=message):
        wassa_tf.compare(study, **{"by": "condition", **options})


def test_how_each_covariate_was_read_comes_first(study, wassa):
    codes = np.arange(60).repeat(2) % 10
    study.assign(SchoolID=codes, ward=codes**2).to_csv("study.csv", index=False)
    command = "compare", "study.csv", "--by", "condition", "--control"
    top = wassa(*command, "SchoolID", "--control", "ward").out.partition("Differences")[0]
    assert "60 writers, in participant" in top and "SchoolID was read as 10 categories" in top
    assert "ward was read as a number" in top and "--by-as ward=groups" in top
    assert "ward was read as 10 categories" in wassa(*command, "ward", "--by-as", "ward=groups").out


def test_tiny_groups_and_copied_answers_are_counted(study):
    study["essay"] = [f"I felt sorry for all {row} of them" for row in study.index]
    study.loc[[0, 1], "essay"] = "One writer said this twice"
    study.loc[[2, 4, 70], "essay"] = "It was so sad", "it was  so sad", "It was so sad"
    told = said(wassa_tf.compare(study[:72], "condition"))
    assert "3 answers are the same, word for word" in told and "treated has 6" in told


def test_decimals_that_would_collide_stay_apart(study):
    study["version"] = np.repeat(["4.1", "4.10", "5", "5.0"], 30)
    results = wassa_tf.compare(study, "version", reference={"version": "4.10"})
    assert groups_of(results) == ["4.10", "4.1", "5"]
    assert "one group: '5', '5.0'" in said(results)


def test_a_number_that_was_taken_for_missing_is_named_and_can_be_kept(study):
    study["dose"] = np.repeat([-5, 5, 10, 20, -99], 24)
    results = wassa_tf.compare(study, "dose")
    assert groups_of(results) == ["5", "10", "20"]
    assert "'-5', '-99' was taken" in said(results) and "--by-as dose=groups" in said(results)
    assert groups_of(wassa_tf.compare(study, "dose", by_as="groups")) == ["-5", "5", "10", "20"]


def test_previews_are_left_out(study):
    study["Status"] = ["Survey Preview"] * 4 + ["IP Address"] * 116
    results = wassa_tf.compare(study, "condition")
    assert results["empathy"] == wassa_tf.compare(study[4:], "condition")["empathy"]
    assert "4 rows are previews" in said(results)


@pytest.mark.parametrize(
    ("name", "by", "told"),
    [
        ("gorilla.csv", "randomiser-ab12", "in Participant Private ID"),
        ("redcap-longitudinal.csv", "arm", "carried within record_id"),
    ],
)
def test_a_tools_export_gives_its_writers(toy_pvg, name, by, told):
    results = wassa_tf.compare(SURVEYS / name, by, model=toy_pvg)
    assert groups_of(results, "writers") == [3, 3] and groups_of(results, "n") == [6, 6]
    assert told in said(results)


def test_a_group_is_carried_into_cells_that_r_wrote_as_empty(study):
    frame = study.assign(condition=study["condition"].where(study.index % 2 == 0, "NA"))
    assert groups_of(wassa_tf.compare(frame, "condition"), "n") == groups_of(
        wassa_tf.compare(study, "condition"), "n"
    )


def test_only_a_writers_one_value_is_carried(study):
    first = study.index % 2 == 0
    frame = study.assign(condition=study["condition"][first], late=np.where(first, "", "yes"))
    results = wassa_tf.compare(frame, "condition", where={"late": "yes"})
    assert groups_of(results, "n") == [30, 30]
    frame = study.assign(time=["pre", "", *["pre", "post"] * 59])
    assert groups_of(wassa_tf.compare(frame, "time"), "n") == [59, 60]


def test_each_conditions_copy_of_a_question_is_compared_as_one(toy_pvg):
    path, texts = SURVEYS / "question-per-condition.csv", ["Q5", "Q8"]
    results = wassa_tf.compare(path, "FL_4_DO", text_columns=texts, model=toy_pvg)
    assert groups_of(results, "n") == [6, 6] and "copies of one question" in said(results)
    scored = toy_pvg.predict(pd.read_csv(path, skiprows=[1, 2]), texts)
    (found,) = wassa_tf.compare(scored, "FL_4_DO")["distress"]["contrasts"]
    expected = scored["Q5_pred_distress"].mean() - scored["Q8_pred_distress"].mean()
    assert found["difference"] == approx(expected, abs=1e-4)
