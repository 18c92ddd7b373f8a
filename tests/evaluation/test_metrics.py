import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from wassa_tf.corpora.groups import group_names
from wassa_tf.errors import InputError
from wassa_tf.metrics.assessment import assess, compare, summarise_seeds
from wassa_tf.metrics.measures import measure
from wassa_tf.tasks.shipped import EMOTION, EMPATHY, SHIPPED

TASKS = list(SHIPPED.values())


def test_a_shift_costs_ccc_and_rmse_but_not_correlation():
    figures = EMPATHY.metrics([1, 2, 3], [2, 3, 4])
    assert figures == approx({"pearson": 1, "spearman": 1, "ccc": 4 / 7, "rmse": 1, "n": 3})


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("true, predicted", [([], []), ([1], [2]), ([1, 2, 4], [3.1, 3.1, 3.1])])
def test_an_undefined_correlation_is_none(true, predicted):
    figures = EMPATHY.metrics(true, predicted)
    assert figures["pearson"] is None and figures["spearman"] is None
    json.dumps(figures, allow_nan=False)


def test_emotion_figures():
    figures = EMOTION.metrics(["joy", "joy", "fear", "fear"], ["joy", "fear", "fear", ""])
    assert figures["n"] == 3
    assert figures["macro_precision"] == figures["macro_recall"] == 0.75
    assert [figures[name] for name in ("macro_f1", "accuracy", "micro_f1")] == approx([2 / 3] * 3)


def test_measure_counts_unscored_rows_and_coverage():
    corpus = pd.DataFrame({"true_empathy": [1, 2, 3, 4, np.nan], "true_distress": [1, 2, 3, 4, 5]})
    predictions = pd.DataFrame(
        {
            "pred_empathy": [1, 2, 3, np.nan, 1],
            "pred_empathy_low": 1.0,
            "pred_empathy_high": 2.0,
            "pred_distress": [5, 4, 3, 2, 1],
            "pred_emotion": "joy",
        }
    )
    results = measure(corpus, predictions, TASKS)
    assert (results["empathy"]["n"], results["empathy"]["unscored"]) == (3, 1)
    assert results["empathy"]["coverage"] == approx(2 / 3)
    assert results["average_pearson"] == approx(0)
    assert "emotion" not in results
    with pytest.raises(InputError, match="4 rows"):
        measure(corpus, predictions[:4], TASKS)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("task", [EMPATHY, EMOTION])
def test_a_weighted_metric_equals_the_metric_of_repeated_rows(corpus, predictions, task):
    true, predicted = corpus[task.true].to_numpy(), predictions[task.predicted].to_numpy()
    weights = np.random.default_rng(0).integers(0, 3, len(true)) * (corpus["true_emotion"] != "joy")
    found = task.weighted_metrics(true, predicted, weights.to_numpy(dtype=float)[None])
    expected = task.metrics(true.repeat(weights), predicted.repeat(weights))
    del expected["n"]
    assert {name: draws[0] for name, draws in found.items()} == approx(expected)


def test_intervals_resample_writers_and_not_essays(corpus, predictions):
    def width(rows):
        figures = assess(rows[["essay", "writer", "study", "true_empathy"]], predictions, TASKS)[
            "empathy"
        ]
        low, high = figures["intervals"]["pearson"]
        assert low < figures["pearson"] < high
        return high - low

    assert width(corpus) == width(corpus)
    assert width(corpus) / width(corpus.assign(writer="")) == approx(3**0.5, rel=0.15)


def test_the_audit_finds_a_badly_served_group_and_marks_small_ones(corpus):
    predictions = pd.DataFrame({"pred_empathy": corpus["true_empathy"] - (corpus["gender"] == 2)})
    results = assess(corpus.join(group_names(corpus, published=True)), predictions, TASKS)
    audit = json.loads(json.dumps(results, allow_nan=False))["audit"]["empathy"]
    male, female, other = audit["gender"]
    assert (male["group"], male["rmse"], male["too_small"]) == ("male", 0, False)
    assert [female["bias"], *female["intervals"]["rmse"]] == approx([-1, 1, 1])
    assert (other["writers"], other["n"], other["too_small"]) == (3, 9, True)
    ages = {group["group"]: group["writers"] for group in audit["age"]}
    assert ages == {"up to 25": 6, "26 to 40": 15, "41 to 60": 19}
    assert "income" not in audit


def test_unseen_writers_come_first(corpus, predictions):
    unseen = np.arange(len(corpus)) >= 30
    results = assess(corpus, predictions, TASKS, unseen)
    assert (
        results["empathy"]["rmse"]
        == measure(corpus[30:], predictions[30:], TASKS)["empathy"]["rmse"]
    )
    assert (results["seen_rows"], results["all_rows"]["empathy"]["n"]) == (30, 120)

    all_seen = assess(corpus, predictions, TASKS, np.zeros(len(corpus), dtype=bool))
    assert (all_seen["seen_rows"], all_seen["empathy"]["n"]) == (120, 120)
    assert "all_rows" not in all_seen


def test_pairing_shows_a_small_but_steady_gain(corpus, predictions):
    closer = predictions.assign(
        pred_empathy=0.95 * predictions["pred_empathy"] + 0.05 * corpus["true_empathy"]
    )
    results = compare(corpus, closer, predictions, TASKS)
    rmse = results["empathy"]["rmse"]
    assert rmse["difference"] == approx(-0.05 * rmse["b"])
    assert rmse["better"] == results["empathy"]["pearson"]["better"] == "a"
    assert results["distress"]["pearson"]["better"] is None


def test_seeds_give_the_median_and_the_best():
    pairs = [(0.4, 1.0), (0.9, 3.0), (0.5, 1.5), (None, 2.0)]
    tasks = {"tasks": [EMPATHY.to_json()]}
    runs = [{"empathy": {"pearson": r, "rmse": rmse, "n": 9}, **tasks} for r, rmse in pairs]
    assert summarise_seeds(runs) == {
        "empathy": {"pearson": 0.5, "rmse": 1.75, "n": 9},
        "peak": {"empathy": {"pearson": 0.9, "rmse": 1.0}, **tasks},
        **tasks,
        "runs": 4,
    }
