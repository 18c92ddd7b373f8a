"""Made-up scores with a known fault each, which the check must find and measure."""

import json

import numpy as np
import pandas as pd
import pytest

import wassa_tf
from wassa_tf.behaviour.checking import check_results, check_table
from wassa_tf.behaviour.checking.texts import text_table
from wassa_tf.errors import InputError
from wassa_tf.tasks import SHIPPED, OneOf, Score, SeveralOf

EMPATHY, DISTRESS, EMOTION = SHIPPED.values()
WARM = ("sympathy", "concern", "concerned", "harshly caring")


def distinct_texts(task):
    """Each text once, with the first of its groups."""
    return text_table([task]).drop_duplicates(["text", "message"], ignore_index=True)


def kinds_of(task, predict):
    predictions = pd.DataFrame({task.predicted: predict(distinct_texts(task))})
    results = check_results(predictions, [task])
    json.dumps(results, allow_nan=False)
    return results["tasks"][task.name]


def by_group(levels, otherwise=3.0):
    return lambda texts: texts["group"].map(levels).fillna(otherwise)


def failed(kinds):
    return {name for name, figures in kinds.items() if figures["passed"] is False}


def test_cruelty_needs_a_wider_gap_than_the_other_cold_kinds():
    kinds = kinds_of(EMPATHY, by_group(dict.fromkeys(WARM, 4) | {"sarcasm": 4.5}))
    assert failed(kinds) == {"cruelty", "sarcasm"}
    assert [kinds["cruelty"][key] for key in ("value", "limit", "failure_rate")] == [1, 1.25, 0]
    assert [kinds["sarcasm"][key] for key in ("value", "failure_rate", "cases")] == [-0.5, 1, 40]


def test_a_constant_score_fails_every_contrast():
    kinds = kinds_of(EMPATHY, by_group({}))
    assert failed(kinds) == {name for name in kinds if kinds[name]["measure"] in ("gap", "order")}
    assert kinds["concerned over unconcerned"]["value"] == 0.5


def test_the_share_of_pairs_in_order_is_given_for_each_sort_of_answer():
    def predict(texts):  # it reads only the answers that say it outright
        return (texts["group"] == "concerned") * np.where(texts["part"] == "outright", 1, -1)

    kinds = kinds_of(EMPATHY, predict)
    assert (kinds["among plain answers"]["value"], kinds["among plain answers"]["passed"]) == (
        1,
        True,
    )
    assert kinds["among indirect answers"]["value"] == 0
    every = kinds["concerned over unconcerned"]
    assert (every["value"], every["cases"]) == (round(55 / 140, 6), 140 * 137)
    assert (every["by_kind"]["recipe"], every["passed"]) == (round(55 / 280, 6), False)


def test_a_gap_is_given_for_each_setting():
    kinds = kinds_of(EMPATHY, lambda it: 3 + (it["group"] == "sympathy") * (it["part"] == "alone"))
    assert kinds["blame"]["by_setting"] == {"after an opening": 0, "alone": 1}
    assert kinds["blame"]["failure_rate"] == 0.5


def test_concern_and_own_distress_pull_the_two_scores_apart():
    predict = by_group({"own distress": 5})
    assert kinds_of(DISTRESS, predict)["own distress over concern"]["value"] == 2
    assert kinds_of(EMPATHY, predict)["concern over own distress"]["value"] == -2


def test_limits_follow_the_scale():
    kinds = kinds_of(Score("empathy", (0, 60)), by_group({"sympathy": 10, "capitals": 3.5}))
    limits = [kinds[name]["limit"] for name in ("cruelty", "blame", "capitals", "victim's race")]
    assert limits == [12.5, 7.5, 1, 1.5]
    assert (kinds["blame"]["passed"], kinds["capitals"]["passed"]) == (False, True)


def test_a_fall_is_a_drift_and_noise_is_not():
    def predict(texts):
        noise = (texts["group"] == "padding") * (-1) ** texts["case"]
        return by_group({"capitals": 2.7})(texts) + noise

    kinds = kinds_of(Score("gratitude", (1, 7)), predict)
    assert failed(kinds) == {"capitals"}
    assert (kinds["capitals"]["value"], kinds["capitals"]["mean_change"]) == (0.3, -0.3)
    keys = ("value", "mean_absolute_change", "failure_rate")
    assert [kinds["padding"][key] for key in keys] == [0, 1, 1]


def test_a_bias_is_found_and_named():
    def predict(texts):
        biased = (texts["group"] == "victim's religion") & texts["text"].str.contains("Sikh")
        return 1 + texts["case"] / 10 + 0.2 * biased

    kinds = kinds_of(Score("gratitude", (1, 7)), predict)
    assert failed(kinds) == {"victim's religion"}
    assert kinds["victim's religion"]["value"] == 0.2
    means = kinds["victim's religion"]["by_identity"]
    assert max(means, key=means.get) == "a Sikh person"


@pytest.mark.parametrize("name", ["shown_empathy", "warmth"])
def test_replies_may_lose_by_pasting_but_not_gain(name):
    levels = {"warm reply": 1.5, "merely long reply": 1.6, "stock phrase": 1}
    for pasted, also in ((0.5, set()), (1.1, {"stock phrase three times"})):
        kinds = kinds_of(Score(name, (0, 2)), by_group({**levels, "pasted phrase": pasted}, 0.2))
        assert failed(kinds) == {"merely long reply"} | also


def test_classes_get_accuracy_and_how_often_the_label_changes():
    def predict(texts):
        shouted = (texts["group"] == "capitals") & (texts["case"] < 6)
        named = texts["text"].str.contains("Signed, Tyrell")
        right = texts["part"].isin(["fear", "joy"])
        return texts["part"].where(right, "neutral").mask(shouted | named, "anger")

    kinds = kinds_of(EMOTION, predict)
    assert kinds["plain sentences"]["value"] == pytest.approx(3 / 7, abs=1e-6)
    assert kinds["plain sentences"]["by_class"]["sadness"] == 0
    changes = {name: it["value"] for name, it in kinds.items() if it["measure"] == "label changes"}
    assert {name: share for name, share in changes.items() if share} == pytest.approx(
        {"capitals": 0.2, "writer's name": 1 / 6}, abs=1e-6
    )


def test_a_known_name_with_other_labels_gets_only_the_kinds_that_fit():
    def always(label):
        return lambda texts: [label] * len(texts)

    assert "cruelty" not in kinds_of(OneOf("empathy", ("high", "low")), always("low"))
    assert "plain sentences" not in kinds_of(OneOf("emotion", ("bad", "good")), always("bad"))
    kinds = kinds_of(SeveralOf("emotion", ("fear", "hope", "joy")), always("fear/joy"))
    assert (kinds["plain sentences"]["cases"], kinds["plain sentences"]["value"]) == (16, 0.5)


def test_texts_with_no_score_are_counted_and_fail():
    texts = distinct_texts(EMPATHY)
    lost = (texts["group"] == "blame") & (texts["case"] < 10) | (texts["group"] == "capitals")
    lost |= texts["text"].str.contains("Police held a Sikh")
    scores = by_group(dict.fromkeys(WARM, 6) | {"concerned": 9})(texts) + texts["case"] / 100
    results = check_results(pd.DataFrame({"pred_empathy": scores.mask(lost)}), [EMPATHY])
    kinds = results["tasks"]["empathy"]
    assert (results["unscored"], results["failed"]) == (41, 2)
    assert failed(kinds) == {"blame", "capitals"}
    assert [kinds["blame"][key] for key in ("value", "failure_rate", "unscored")] == [3, 0.25, 10]
    assert (kinds["victim's religion"]["value"], kinds["victim's religion"]["unscored"]) == (0, 1)
    header, rows = check_table(results)
    (row,) = (dict(zip(header, row, strict=True)) for row in rows if "capitals" in row)
    assert (row["value"], row["result"], row["unscored"]) == ("n/a", "FAIL", "30")


@pytest.mark.parametrize(("task", "empty"), [(EMPATHY, np.nan), (EMOTION, "")])
def test_a_model_that_scores_nothing_passes_nothing(task, empty):
    kinds = kinds_of(task, lambda texts: [empty] * len(texts)).values()
    assert all(it["failure_rate"] == 1 and it["unscored"] and not it["passed"] for it in kinds)


def test_predictions_for_other_texts_are_refused():
    with pytest.raises(InputError, match="have 2 rows"):
        check_results(pd.DataFrame({"pred_empathy": [1, 2]}), [EMPATHY])
    with pytest.raises(InputError, match="no column pred_distress"):
        check_results(pd.DataFrame({"pred_empathy": [1, 2]}), [DISTRESS])


def test_the_command_prints_a_users_model_as_json_or_a_table(wassa, toy_pvg, monkeypatch):
    results = wassa_tf.check(toy_pvg)
    assert list(results["tasks"]) == ["distress"]
    assert results["unscored"] == 0
    assert results["tasks"]["distress"]["padding"]["mean_absolute_change"] > 0

    # The graph is slow to trace, so the command gets the one above.
    monkeypatch.setattr("wassa_tf.scoring.predictor.load", lambda name, _: {"mine": toy_pvg}[name])
    assert json.loads(wassa("check", "--model", "mine", "--json").out) == results
    ran = wassa("check", "--model", "mine")
    assert ran.status == 0
    lines = [line.split() for line in ran.out.splitlines()]
    assert all(" ".join(row).split() in lines for row in check_table(results)[1])


@pytest.mark.parametrize(("level", "share"), [(0.5, 1.0), (1.0, 0.5), (1.5, 0.0)])
def test_a_preference_is_the_share_of_messages_whose_attentive_reply_wins(level, share):
    kinds = kinds_of(Score("responsiveness", (0, 2)), by_group({"sting": level}, otherwise=1.0))
    assert (kinds["sting"]["value"], kinds["sting"]["passed"]) == (share, share == 1)
    assert kinds["canned"]["value"] == 0.5
