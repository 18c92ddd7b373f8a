import json

import numpy as np
import pytest
from pytest import approx
from statsmodels.stats.power import TTestIndPower

from benchmarks.designs import power_of_plan
from wassa_tf.models.catalogue import find_model


def plan(wassa, *options):
    return json.loads(wassa("plan", "--effect", "0.5", *options, "--json").out)


@pytest.mark.parametrize("r", [1, 0.33])
def test_scores_alone_need_a_t_tests_writers_for_the_shrunken_effect(wassa, r):
    expected = np.ceil(TTestIndPower().solve_power(0.5 * r, alpha=0.05, power=0.8))
    made = plan(wassa, "--r", str(r))
    assert (made["writers_per_group"], made["writers"]) == (expected, 2 * expected)
    assert f"{expected:,.0f} writers in each" in wassa("plan", "--effect", "0.5", "--r", str(r)).out


def test_more_answers_and_ratings_give_the_stated_power():
    assert power_of_plan(0.8, 0.6, 3, 0.5, studies=100)[1] == approx(0.8, abs=0.1)


def test_a_models_r_is_from_the_study_that_it_did_not_learn_from(wassa):
    expected = find_model("fast").metrics["left_out"]["distress"]["pearson"]
    assert plan(wassa, "--model", "fast", "--task", "distress")["r"] == expected


@pytest.mark.parametrize(
    "options", ["--r 0", "--r 33", "--rated 25", "--answers-each 0", "--r 0.3 --model fast"]
)
def test_impossible_settings_are_refused_by_name(wassa, options):
    ran = wassa("plan", "--effect", "0.5", *options.split())
    assert ran.status == 2 and options.split()[0] in ran.err
