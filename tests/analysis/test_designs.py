"""Stimuli, dropout and two factors, against lmerTest, textbook tests and simulated studies."""

import json
from functools import partial

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from statsmodels.stats.oneway import anova_oneway

import wassa_tf
from benchmarks import designs
from wassa_tf.analysis import layout, methods
from wassa_tf.analysis.display import for_display
from wassa_tf.analysis.findings import findings
from wassa_tf.errors import InputError


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def empathy(frame, by="condition", **options):
    return wassa_tf.compare(frame, by, **options)["empathy"]


def said(results):
    return "\n".join(results["_meta"]["assumed"] + results["_meta"]["cautions"])


# The estimate, its error and its degrees of freedom from lmerTest 3.1-3 with lme4 1.1-31, as
# `python benchmarks/designs.py --lmertest CORPORA` prints them.
LMERTEST = {
    "nested": (0.0140, 0.1403, 8.2),
    "crossed": (0.0630, 0.0892, 19.8),
    "slopes": (-0.0150, 0.0293, 28.4),
    "trial": (0.2669, 0.1472, 52.2),
    "WASSA 2023 by gender": (0.2336, 0.4183, 60.4),
    "WASSA 2023 by speaker_number": (0.0253, 0.1061, 30.1),
    "WASSA 2023 by age": (0.0351, 0.0247, 65.8),
}


@pytest.mark.parametrize("name", LMERTEST)
def test_estimates_are_near_lmertests(name, request):
    corpora = request.getfixturevalue("corpora") if "WASSA" in name else None
    frame, by, _ = designs.lmertest_cases(corpora)[name]
    found, (estimate, error, df) = empathy(frame, by)["effects"][-1], LMERTEST[name]
    assert found["difference"] == approx(estimate, abs=0.15 * error)
    assert np.ptp(found["interval"]) / 2 == approx(stats.t.ppf(0.975, df) * error, rel=0.1)
    # A few writers carry most of the last two, and lmerTest assumes that they vary as all do.
    if name not in list(LMERTEST)[-2:]:
        assert found["df"] == approx(df, rel=0.15)


@pytest.mark.parametrize(
    "name",
    [
        "10 stimuli nested in conditions",
        "12 stimuli that vary in their effect",
        "the same, with 4 weeks as groups",
        "dropout by level, arm by 3 weeks",
        "10 and 40 writers, the 10 three times as varied",
    ],
)
def test_few_studies_find_an_effect_that_is_not_there(name):
    assert designs.share_found(*designs.STUDIES[name], 60).max() < 0.14


def test_a_trial_finds_its_interaction():
    make = partial(designs.trial, interaction=0.5)
    assert designs.share_found(make, ["arm", "time"], 60)[-1] >= 0.85


def test_a_stimulus_to_each_writer_is_the_test_of_the_stimulis_means(rng):
    vignette = np.arange(200) % 8
    effect = rng.normal(0, 0.5, 8)[vignette]
    frame = designs.answers(rng, np.arange(200), effect, Story=vignette, condition=vignette % 2)
    means = frame.groupby("Story")["pred_empathy"].mean()
    expected = stats.ttest_ind(means[1::2], means[::2]).confidence_interval()
    assert empathy(frame)["contrasts"][0]["interval"] == approx(expected, abs=0.01)


def test_stimuli_are_found_named_suspected_or_declined(rng):
    frame = designs.nested(rng)
    sampled, fixed = empathy(frame), empathy(frame, stimulus_column="none")
    assert sampled["contrasts"][0]["se"] > 3 * fixed["contrasts"][0]["se"]
    renamed = frame.rename(columns={"vignette": "shown"})
    assert empathy(renamed, stimulus_column="shown") == sampled
    results = wassa_tf.compare(renamed, "condition")
    assert results["empathy"] == fixed and "--stimulus-column shown" in said(results)


def test_one_stimulus_to_a_condition_changes_nothing_and_is_said(study):
    results = wassa_tf.compare(study.assign(vignette=study["condition"] + ".txt"), "condition")
    assert results["empathy"] == empathy(study)
    assert "is about those stimuli" in said(results)


def test_a_column_of_answers_named_story_is_no_stimulus(study):
    study["story"] = [f"My own story, number {row}" for row in study.index]
    assert wassa_tf.compare(study, "condition")["_meta"]["stimulus_column"] is None


def test_a_thousand_stimuli_with_two_answers_each_are_pairs(rng):
    prompt, bot = designs.everyone_with(1000, 2)
    frame = designs.answers(rng, prompt, 0, condition=bot)
    found = empathy(frame.rename(columns={"participant": "prompt_id"}))["contrasts"][0]
    assert found["interval"] == approx(empathy(frame)["contrasts"][0]["interval"])


@pytest.mark.parametrize("controls", [[], ["participant"]])
def test_dropout_is_not_change_and_loses_no_row(rng, controls):
    frame = designs.dropout(rng, people=200)
    assert np.polyfit(frame["week"], frame["pred_empathy"], 1)[0] < -0.05
    found = empathy(frame, "week", controls=controls)
    assert found["n"] == len(frame)
    assert found["slope"]["difference"] == approx(0, abs=0.015)
    assert found["icc"] == approx(0.6**2 / (0.6**2 + 0.4**2), abs=0.07)


def test_pairs_that_run_opposite_ways_are_still_the_paired_test(rng):
    before = rng.normal(size=20)
    after = -before + rng.normal(size=20)
    columns = {"participant": [*range(20)] * 2, "condition": np.repeat([1, 2], 20)}
    found = empathy(pd.DataFrame({**columns, "pred_empathy": [*before, *after]}))["contrasts"][0]
    assert found["interval"] == approx(stats.ttest_rel(after, before).confidence_interval())


def test_two_people_in_both_groups_do_not_decide_the_difference(study):
    frame = study[::2].assign(participant=[*range(30), *range(28, 58)])
    found, apart = (empathy(frame, writer_column=name) for name in (None, "none"))
    assert found["contrasts"][0]["interval"] == approx(apart["contrasts"][0]["interval"], abs=0.02)


@pytest.mark.parametrize("form", ["{}", "P{}"])
def test_ids_that_restart_are_refused_with_both_readings(rng, form):
    ids = [form.format(number + 1) for number in (*range(20), *range(60)) if number != 7]
    columns = {"participant": ids, "condition": np.repeat(["a", "b"], [19, 59])}
    frame = pd.DataFrame({**columns, "pred_empathy": rng.normal(size=78)})
    with pytest.raises(InputError, match=r"--writer-column none.+--writer-column 'participant'"):
        empathy(frame)
    for column in "none", "participant":
        assert empathy(frame, writer_column=column)["n"] == 78
    assert empathy(frame.replace({"a": "post", "b": "pre"}))["n"] == 78


def test_three_groups_get_welchs_overall_test_first(rng):
    frame = designs.unequal(rng, groups=(12, 20, 40), each=1)
    results = wassa_tf.compare(frame, "condition")
    (found,) = results["empathy"]["effects"]
    expected = anova_oneway(frame["pred_empathy"], frame["condition"])
    assert (found["f"], found["p"]) == approx((expected.statistic, expected.pvalue), rel=0.03)
    assert "difference" not in found and layout.tables(results)[0].title == "Overall tests"


def test_arm_by_time_is_the_test_of_the_gains(rng, wassa):
    frame = designs.trial(rng, 0.5)
    gains = frame.groupby(["arm", "participant"])["pred_empathy"].agg(lambda two: np.diff(two)[0])
    frame["time"] = frame["time"].map({0: "pre", 1: "post"})
    frame.to_csv("trial.csv", index=False)
    command = "compare", "trial.csv", "--by", "arm", "--by", "time", "--json"
    found = json.loads(wassa(*command, "--reference", "time=Pre").out)["empathy"]
    assert [effect["term"] for effect in found["effects"]] == ["arm", "time", "arm:time"]
    expected = stats.ttest_ind(gains[1], gains[0], equal_var=False)
    assert found["effects"][2]["interval"] == approx(expected.confidence_interval())
    assert found["effects"][1]["difference"] == approx(gains.mean())
    simple = found["contrasts"][-1]
    assert (simple["groups"], simple["at"]) == (["pre", "post"], {"arm": "1"})
    assert simple["p"] == approx(stats.ttest_1samp(gains[1], 0).pvalue)
    plain = json.loads(wassa(*command, "--report", "report.html").out)["empathy"]
    assert plain["effects"][2]["difference"] == approx(-found["effects"][2]["difference"])


def test_groups_by_a_number_give_each_groups_slope(rng):
    frame = designs.slopes(rng).assign(arm=lambda rows: np.where(rows.participant % 2, "b", "a"))
    found = empathy(frame, ["arm", "week"], report="report.html")
    lines = [np.polyfit(part["week"], part["pred_empathy"], 1) for _, part in frame.groupby("arm")]
    assert [slope["difference"] for slope in found["slopes"]] == approx([line[0] for line in lines])
    assert found["effects"][2]["difference"] == approx(lines[1][0] - lines[0][0])


def test_an_empty_combination_is_named(rng):
    with pytest.raises(InputError, match="lack them: '1, 1'"):
        empathy(designs.two_by_two(rng, (9, 9, 9, 0)), ["frame", "tone"])


@pytest.mark.parametrize("name", ["2 × 2 between people", "the same, with 4 weeks as groups"])
def test_every_effect_is_corrected_for_a_biased_model(rng, name):
    make, by = designs.STUDIES[name]
    studies = (designs.rated_in_part(rng, make(rng), by) for _ in range(15))
    effects = [empathy(study, by, labels={"empathy": "rating"})["effects"][-1] for study in studies]
    assert np.median([effect["p"] for effect in effects]) < 0.06
    assert np.median([effect["corrected"]["p"] for effect in effects]) > 0.2


def test_a_dropout_with_no_rating_leaves_every_estimate_corrected(rng):
    frame = designs.rated_in_part(rng, designs.trial(rng), ["arm", "time"]).drop(index=1)
    frame.loc[0, "rating"] = np.nan
    found = empathy(frame, ["arm", "time"], labels={"empathy": "rating"})
    assert all("corrected" in entry for entry in found["effects"] + found["contrasts"])


def test_corrected_estimates_allow_for_stimuli(rng):
    frame = designs.nested(rng)
    expected = empathy(frame)["contrasts"][0]["se"]
    found = empathy(designs.rated_in_part(rng, frame, ["condition"]), labels={"empathy": "rating"})
    assert found["contrasts"][0]["corrected"]["se"] == approx(expected, rel=0.4)


def test_the_reliability_of_a_mean_is_the_textbook_one(study):
    found = empathy(study)
    by_writer = study.groupby(["condition", "participant"])["pred_empathy"]
    within, between = by_writer.var().mean(), 2 * by_writer.mean().groupby("condition").var().mean()
    assert found["icc"] == approx((between - within) / (between + within), abs=0.01)
    assert found["reliability"] == approx(1 - within / between, abs=0.01)
    assert "icc" not in empathy(study[::2])


def test_any_small_or_degenerate_table_gets_a_result_or_a_refusal(rng):
    results = 0
    for _ in range(120):
        rows, people, stimuli = rng.choice([8, 30, 90]), rng.choice([4, 15, 60]), rng.choice([2, 9])
        writer, item = rng.integers(0, people, rows), rng.integers(0, stimuli, rows)
        factors = [writer % 2, item % 3, rng.integers(0, 2, rows), rng.integers(0, 9, rows)]
        values = [*factors, rng.normal(size=rows), np.full(rows, 4.1), np.sin(writer), np.sin(item)]
        frame = pd.DataFrame({"participant": writer, "item": item})
        frame["a"], frame["b"] = rng.choice(factors, 2)
        frame["pred_x"], frame["rating"] = rng.choice(values, 2)
        try:
            found = wassa_tf.compare(
                frame, ["a", "b"][: rng.integers(1, 3)], labels={"x": "rating"}
            )
        except InputError:
            continue
        assert json.dumps(found, allow_nan=False) and layout.tables(found)
        assert "was regressed on a" in methods.paragraph(found)
        assert findings(for_display(found))[0][0].endswith(".")
        results += 1
    assert results > 30
