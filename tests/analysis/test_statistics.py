"""The figures, against textbook tests, other libraries and simulated studies."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx
from scipy import special, stats
from statsmodels.stats.multitest import multipletests

import wassa_tf
from benchmarks.corrected_estimates import STUDIES, contrast_of, made_up_study

LABELS = {"empathy": "rating"}


def contrast(frame, by="condition", **options):
    return wassa_tf.compare(frame, by, **options)["empathy"]["contrasts"][0]


def halves(frame):
    return [part["pred_empathy"].to_numpy() for _, part in frame.groupby("condition")]


def test_one_essay_each_gives_welchs_test_and_cohens_d(study):
    frame = study[::2][:45]
    control, treated = halves(frame)
    welch, found = stats.ttest_ind(treated, control, equal_var=False), contrast(frame)
    assert found["groups"] == ["control", "treated"]
    assert found["difference"] == approx(treated.mean() - control.mean())
    assert (*found["interval"], found["df"]) == approx((*welch.confidence_interval(), welch.df))
    pooled = stats.ttest_ind(treated, control).statistic
    assert found["d"] == approx(pooled * np.sqrt(1 / 30 + 1 / 15))
    # The exact interval, from the noncentral t distribution.
    ends = special.nctdtrinc(welch.df, [0.975, 0.025], welch.statistic)
    assert found["d_interval"] == approx(ends * found["d"] / welch.statistic, abs=0.02)


@pytest.mark.parametrize("name", ["participant", "PROLIFIC_PID", "ID"])
def test_repeated_writers_are_found_and_count_once(study, name):
    means = study.groupby(["condition", "participant"], as_index=False)["pred_empathy"].mean()
    expected = stats.ttest_ind(*halves(means)[::-1], equal_var=False).confidence_interval()
    found = contrast(study.rename(columns={"participant": name}))
    assert found["interval"] == approx(expected, abs=1e-3)


def test_before_and_after_is_the_paired_test_of_those_who_stayed(study):
    study["condition"] = ["1 before", "2 after"] * 60
    before, after = halves(study)
    stayed = before < np.quantile(before, 0.4)  # the high scorers drop out
    frame = study[np.column_stack([np.ones(60, bool), stayed]).ravel()]
    expected, found = stats.ttest_rel(after[stayed], before[stayed]), contrast(frame)
    assert found["interval"] == approx(expected.confidence_interval())
    assert found["p"] == approx(expected.pvalue)


def test_controls_and_slopes_agree_with_statsmodels(study):
    rng = np.random.default_rng(1)
    study["site"], study["income"] = rng.choice([1, 2, 5], 120), rng.normal(5e4, 1e4, 120)
    study["words"] = study["essay"].str.split().str.len()
    frame = study.drop(columns="participant")
    fit = smf.ols("pred_empathy ~ condition + C(site) + income + words", frame).fit(cov_type="HC2")
    difference = contrast(frame, controls=["site", "income", "length"])
    slope = wassa_tf.compare(frame, "income", controls=["site", "condition", "length"])
    for term, found in ("condition[T.treated]", difference), ("income", slope["empathy"]["slope"]):
        assert (found["difference"], found["se"]) == approx((fit.params[term], fit.bse[term]))


def test_a_slope_gets_bell_and_mccaffreys_degrees_of_freedom():
    rng = np.random.default_rng(2)
    x = np.column_stack([np.ones(40), np.arange(40) % 2, rng.exponential(size=40)])
    left = np.eye(40) - x @ np.linalg.pinv(x)
    columns = left * np.linalg.pinv(x)[2] / np.sqrt(np.diag(left))
    spectrum = np.linalg.eigvalsh(columns.T @ columns)
    frame = pd.DataFrame({"condition": x[:, 1], "z": x[:, 2], "pred_empathy": rng.normal(size=40)})
    found = wassa_tf.compare(frame, "z", controls="condition")["empathy"]["slope"]
    assert found["df"] == approx(spectrum.sum() ** 2 / (spectrum**2).sum())


def test_holm_allows_for_every_score_and_pair(study):
    study["condition"] = np.repeat(["c", "a", "b"], 40)
    results = wassa_tf.compare(study, "condition")
    tests = [
        it
        for name in ("empathy", "emotion_fear", "emotion_joy")
        for it in results[name]["contrasts"]
    ]
    assert [it["groups"] for it in tests[:3]] == [["a", "b"], ["a", "c"], ["b", "c"]]
    expected = multipletests([it["p"] for it in tests], method="holm")[1]
    assert [it["p_holm"] for it in tests] == approx(expected, abs=0)


@pytest.mark.parametrize("name", ["five essays each", "40 people before and after"])
def test_intervals_cover_the_truth_though_the_model_is_biased(name):
    rng = np.random.default_rng(0)
    covered, margins = [], []
    for _ in range(200):
        found = contrast_of(made_up_study(rng, **STUDIES[name]))
        if made := found.get("corrected"):
            ends = np.array([found["interval"], made["interval"], made["labels_alone"]["interval"]])
            covered.append((ends[:2, 0] < [0.55, 0.5]) & (ends[:2, 1] > [0.55, 0.5]))
            margins.append(np.ptp(ends[1:], axis=1))
    assert np.mean(covered, axis=0) == approx([0.95, 0.95], abs=0.04)
    assert np.divide(*np.mean(margins, axis=0)) < 0.97


# From ppi-python 0.2.3: ppi_ols_pointestimate and ppi_ols_ci, with alpha=0.05 and coord=1.
@pytest.mark.parametrize(
    ("seed", "rows", "labels", "slope", "expected"),
    [
        (0, 2000, 200, 1.0, (0.5760, 0.3978, 0.7543)),
        (1, 600, 150, 0.8, (0.4385, 0.1913, 0.6865)),
        (2, 4000, 100, 1.0, (0.3967, 0.1573, 0.6359)),
    ],
)
def test_corrected_estimates_agree_with_ppi_python(seed, rows, labels, slope, expected):
    rng = np.random.default_rng(seed)
    group = np.arange(rows) % 2
    rating = 4 + 0.5 * group + rng.normal(size=rows)
    score = slope * rating + 0.6 * group + rng.normal(scale=0.7, size=rows)
    rating[labels:] = np.nan
    frame = pd.DataFrame({"condition": group, "rating": rating, "pred_empathy": score})
    found = contrast(frame, labels=LABELS)["corrected"]
    # The two tune their weight from different sample moments, which agree only in the limit.
    width = expected[2] - expected[1]
    assert (found["difference"], *found["interval"]) == approx(expected, abs=0.1 * width)
    assert np.ptp(found["interval"]) == approx(width, rel=0.06)


@pytest.mark.parametrize("stretch", [15, -1])
def test_labels_may_be_on_any_scale(study, stretch):
    study["rating"] = study["rating"][::3]
    usual = contrast(study, labels=LABELS)["corrected"]
    other = contrast(study.assign(rating=20 + stretch * study["rating"]), labels=LABELS)[
        "corrected"
    ]
    assert other["difference"] == approx(stretch * usual["difference"])
    assert other["se"] == approx(abs(stretch) * usual["se"])
    assert usual["se"] < usual["labels_alone"]["se"]
    margins = [it["margin"] for it in usual["with_more_labels"]]
    assert np.ptp(usual["interval"]) / 2 > margins[0] > margins[1]


def test_with_every_row_labelled_the_labels_decide(study):
    expected = contrast(study.assign(pred_empathy=study["rating"]))
    assert contrast(study, labels=LABELS)["corrected"]["interval"] == approx(expected["interval"])


def test_a_class_is_corrected_to_its_true_share(study):
    study["felt"] = np.where(study["rating"] > 4.5, "Joy", "fear")
    found = wassa_tf.compare(study, "condition", labels={"emotion": "felt"})["emotion_joy"]
    shares = (study["felt"] == "Joy").groupby(study["condition"]).mean()
    assert found["contrasts"][0]["corrected"]["difference"] == approx(shares.diff().iloc[1])
    means = study.groupby("condition")["pred_emotion_joy"].mean()
    assert found["contrasts"][0]["difference"] == approx(means.diff().iloc[1])
