"""Tables as researchers have them, through the library and the command."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from pytest import approx

import wassa_tf
from tests.toy import EXAMPLES
from wassa_tf.analysis import layout, methods
from wassa_tf.analysis.questions import FLAGS
from wassa_tf.errors import InputError

LABELS = {"empathy": "rating"}


def cautions(results):
    return "\n".join(results["_meta"]["cautions"])


def test_the_command_prints_what_the_library_returns(study, wassa):
    study["rating"] = study["rating"][::3]
    study.to_csv("study.csv", index=False)
    command = "compare", "study.csv", "--by", "Condition", "--labels", "empathy=rating"
    printed = json.loads(wassa(*command, "--json").out)
    assert printed == wassa_tf.compare("study.csv", by="condition", labels=LABELS)
    assert list(printed) == ["empathy", "emotion_fear", "emotion_joy", "_meta"]
    assert "corrected" not in printed["emotion_joy"]["contrasts"][0]
    assert printed["empathy"]["labels"]["r"] == approx(study["rating"].corr(study["pred_empathy"]))
    assert printed["_meta"]["cautions"] == []
    shown = wassa(*command).out
    assert f"{printed['empathy']['contrasts'][0]['corrected']['difference']:.2f} [" in shown
    assert "treated − control" in shown and "score's own units" in shown


@pytest.mark.parametrize(
    ("values", "groups"),
    [
        ([10, 2], ["2", "10"]),
        (["1", "2.0", "2", "-99"], ["1", "2"]),
        (["none", "high", "High ", "high", "", "NA"], ["high", "none"]),
        ([True, False], ["False", "True"]),
        (pd.Categorical(range(8)), list("01234567")),
        (range(1, 9), []),
    ],
)
def test_what_counts_as_groups(study, values, groups):
    study["by"] = pd.Series(values).repeat(120 // len(values)).array
    found = wassa_tf.compare(study, "by")["empathy"]
    assert [group["group"] for group in found["groups"]] == groups
    assert ("slope" in found) == (not groups)


def test_codes_can_be_taken_as_an_amount(study):
    study["dose"] = np.repeat([0, 1, 2, 4], 30)
    slope = wassa_tf.compare(study, "dose", by_as="slope")["empathy"]["slope"]
    assert slope["difference"] == approx(np.polyfit(study["dose"], study["pred_empathy"], 1)[0])


def test_spss_groups_are_shown_by_their_labels(study, wassa):
    study["condition"] = np.repeat([1.0, 2.0], 60)
    names = {"condition": {1: "waiting list", 2: "therapy"}}
    pyreadstat.write_sav(study, "study.sav", variable_value_labels=names)
    assert "therapy − waiting list" in wassa("compare", "study.sav", "--by", "condition").out


def test_missing_codes_are_not_labels(study):
    kept = study["rating"][::3].reindex(study.index)
    empty = wassa_tf.compare(study.assign(rating=kept), "condition", labels=LABELS)
    assert (
        wassa_tf.compare(study.assign(rating=kept.fillna(-99)), "condition", labels=LABELS) == empty
    )


@pytest.mark.parametrize("labelled", [0, 3])
def test_a_group_with_few_labels_is_not_corrected(study, labelled):
    study["condition"] = np.repeat(["a", "b", "c"], 40)
    study.loc[80 + 2 * labelled :, "rating"] = np.nan
    results = wassa_tf.compare(study, "condition", labels=LABELS)
    assert ["corrected" in it for it in results["empathy"]["contrasts"]] == [True, False, False]
    assert f"c has {labelled}" in cautions(results)


def test_labels_that_were_chosen_by_score_are_noticed(study):
    high = study.groupby("condition")["pred_empathy"].rank(pct=True) > 0.6
    study["rating"] = study["rating"][high]
    assert "random sample" in cautions(wassa_tf.compare(study, "condition", labels=LABELS))


@pytest.mark.parametrize("old_release", [False, True])
def test_unscored_unfamiliar_and_longer_answers_are_counted_by_group(study, old_release):
    study.loc[:29, ["pred_empathy", "pred_emotion_fear", "pred_emotion_joy"]] = np.nan
    study.loc[80:, ["pred_note", "pred_note_codes"]] = "cut: a; unfamiliar: b", "cut;unfamiliar"
    study.loc[60:, "essay"] += " and so on" * 20
    if old_release:
        study = study.drop(columns=["pred_note_codes", "pred_model"])
    meta = wassa_tf.compare(study, "condition")["_meta"]
    (question,) = meta["questions"]
    assert [(it["unscored"], it["unfamiliar"]) for it in question["answers"]] == [(30, 0), (0, 40)]
    assert question["imbalances"] == ["unscored", "unfamiliar", "length"]
    assert question["left_out"] == {"not scored": 30}
    assert len(meta["cautions"]) == 4


@pytest.mark.parametrize(("code", "other"), [("short", "unfamiliar"), ("unfamiliar", "short")])
def test_flagged_answers_are_counted_everywhere(study, code, other):
    study.loc[55:, "pred_note_codes"] = f"cut;{code}"
    results = wassa_tf.compare(study, "condition")
    (question,) = results["_meta"]["questions"]
    assert [(group[code], group[other]) for group in question["answers"]] == [(5, 0), (60, 0)]
    assert f"marked {code} differs" in cautions(results)
    assert "Most of the answers (65)" in cautions(results)
    table = layout.tables(results)[-1]
    assert [row[table.header.index(code)] for row in table.rows] == ["5", "60"]
    assert f"kept answers that were {FLAGS[code]} (n = 65)" in methods.paragraph(results)


@pytest.mark.parametrize("scored", [0, 60])  # no row, or those of one group
def test_a_score_that_cannot_be_compared_is_named_and_spares_the_others(study, scored):
    expected = wassa_tf.compare(study, "condition")
    study["pred_fit"] = study["rating"][:scored]
    results = wassa_tf.compare(study, "condition", report="report.html")
    assert "fit" not in results and results["empathy"] == expected["empathy"]
    assert f"fit has a score for {scored} of the answers, and could not be" in cautions(results)
    for asked in {"task": "fit"}, {"labels": {"fit": "rating"}}:
        with pytest.raises(InputError, match=f"For fit: .* {scored} can be used"):
            wassa_tf.compare(study, "condition", **asked)


def test_a_score_that_some_answers_lack_is_counted(study):
    results = wassa_tf.compare(study.assign(pred_fit=study["rating"][::2]), "condition")
    assert (results["fit"]["n"], results["empathy"]["n"]) == (60, 120)
    assert "fit has a score for 60 of the answers, and is compared in those" in cautions(results)
    assert "Only 60 of them had a score for fit." in methods.paragraph(results)


def test_a_group_with_one_writer_is_left_out(study):
    study.loc[:1, "condition"] = "pilot"
    results = wassa_tf.compare(study, "condition")
    assert len(results["empathy"]["contrasts"]) == 1
    assert "one writer ('pilot'): 2" in cautions(results)


def test_lengths_come_from_the_column_that_was_scored(study):
    results = wassa_tf.compare(study.assign(Q7="One two three", pred_text_column="Q7"), "condition")
    assert list(results) == ["empathy", "emotion_fear", "emotion_joy", "_meta"]
    assert results["_meta"]["questions"][0]["answers"][0]["mean_words"] == 3


def test_scores_that_never_vary_claim_nothing(study):
    found = wassa_tf.compare(study.assign(pred_empathy=4.1), "condition")["empathy"]["contrasts"][0]
    assert (found["d"], found["p"]) == (None, None)


def test_each_question_is_compared_by_its_own_columns(study):
    frame = study[["participant", "condition", "rating"]].assign(
        Q4=study["essay"],
        Q7=study["essay"],
        Q4_pred_empathy=study["pred_empathy"],
        Q7_pred_empathy=-study["pred_empathy"],
        previous_Q7_pred_empathy=1.0,
    )
    results = wassa_tf.compare(
        frame, "condition", labels={"Q7_empathy": "rating"}, controls="length"
    )
    assert list(results) == ["Q4_empathy", "Q7_empathy", "_meta"]
    first, second = (results[name]["contrasts"][0] for name in list(results)[:2])
    assert first["difference"] == approx(-second["difference"])
    assert ("corrected" in first, "corrected" in second) == (False, True)
    frame.insert(0, "pred_empathy", 2.0)  # from an earlier run, perhaps by another model
    assert list(wassa_tf.compare(frame, "condition")) == list(results)
    assert list(wassa_tf.compare(frame, "condition", text_columns="Q7")) == ["Q7_empathy", "_meta"]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"pred_model": ["a@1", "b@2"] * 60}, {}, "more than one model: 'a@1', 'b@2'"),
        ({"pred_model": ["a@1", ""] * 60}, {}, "more than one model"),
        ({"condition": "same"}, {}, "only 'same'"),
        ({"condition": lambda it: it["participant"]}, {}, "over the limit of 20"),
        ({"condition": [*range(119), "forty"]}, {}, "row 120, column 'condition': 'forty'"),
        ({"pred_empathy": ["high", *[4] * 119]}, {}, "row 1, column 'pred_empathy'"),
        ({"site": np.repeat(["x", "y"], 60)}, {"controls": "site"}, "cannot be told from"),
        ({"essay": 1}, {"controls": "length"}, "needs the answers"),
        ({}, {"controls": "nothing"}, "no column 'nothing'"),
        ({}, {"writer_column": "condition"}, "too few rows"),
        ({}, {"labels": {"warmth": "rating"}}, "scores only for 'empathy', 'emotion'"),
        ({}, {"labels": {"empathy": "condition"}}, "is not a number"),
        ({"felt": "envy"}, {"labels": {"emotion": "felt"}}, "'envy'. Recode them as 'fear'"),
    ],
)
def test_what_would_mislead_is_refused(study, change, options, message):
    with pytest.raises(InputError, match=message):
        wassa_tf.compare(study.assign(**change), "condition", **options)


def test_a_file_without_scores_is_scored(toy_pvg):
    found = wassa_tf.compare(EXAMPLES / "survey.csv", "condition", model=toy_pvg)
    scored = toy_pvg.predict(pd.read_csv(EXAMPLES / "survey.csv", skiprows=[1, 2]), "Q4")
    means = scored.groupby("condition")["pred_distress"].mean()
    assert found["distress"]["contrasts"][0]["difference"] == approx(means.diff().iloc[1], abs=1e-4)


def test_labels_that_trained_the_model_are_used_alone(toy_pvg):
    frame = pd.read_csv(EXAMPLES / "train.csv").assign(half=[1, 2] * 75)
    frame["distress"] = frame["distress"][:60]
    results = wassa_tf.compare(frame, "half", model=toy_pvg, labels={"distress": "distress"})
    corrected = results["distress"]["contrasts"][0]["corrected"]
    assert corrected["interval"] == corrected["labels_alone"]["interval"]
    assert "was trained on" in cautions(results)


@pytest.mark.slow
def test_a_scored_file_needs_no_tensorflow(study):
    study.assign(pred_model=wassa_tf.load("fast").models["empathy"].identity).to_csv("study.csv")
    program = (
        "import sys, wassa_tf\n"
        "wassa_tf.compare('study.csv', 'condition', labels={'empathy': 'rating'}, report='r.htm')\n"
        "assert not {'tensorflow', 'keras'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
