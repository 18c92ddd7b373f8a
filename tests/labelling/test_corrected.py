"""From a construct's file to a corrected comparison."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import wassa_tf
from wassa_tf.corpora.loading import load_training_data
from wassa_tf.errors import InputError
from wassa_tf.labelling.agreement import measure_agreement

START = 'name = "envy"\ndefinition = "Wanting."\n'


@pytest.fixture
def study(wassa, server):
    """Labels 60 answers and draws 40. The LLM is a point too high in one arm."""
    truth = {f"Answer number {row}.": 1 + row % 3 for row in range(60)}
    table = pd.DataFrame({"essay": list(truth), "arm": ["a"] * 30 + ["b"] * 30})
    table.to_csv("study.csv", index=False)

    def run(kind, answer=lambda level: level):
        def respond(request):
            bias = request.essay in list(truth)[30:]
            return server.says(json.dumps({"envy": answer(truth[request.essay] + bias)}))

        server.respond = respond
        Path("envy.toml").write_text(START + kind, encoding="utf-8")
        construct = ("study.csv", "--construct", "envy.toml")
        wassa("label", *construct, "--base-url", server.url, "--llm", "toy-llm")
        wassa("sample", *construct, "--rows", 40, "--by", "arm", "-o", "sheet.csv")
        sheet = pd.read_csv("sheet.csv")
        return sheet.assign(envy=sheet["text"].map(truth).map(answer))

    return run


def test_the_llms_bias_is_corrected_and_the_methods_name_everyone(study, wassa):
    sheet = study("scale = [1, 5]")[:38]
    sheet.to_csv("a.csv", index=False)
    sheet.assign(envy=sheet["envy"] + (sheet.index < 2)).to_excel("b.xlsx", index=False)
    options = ("--score", "llm_envy", "--ratings", "a.csv", "--ratings", "b.xlsx", "--json")
    ran = wassa("compare", "study.labelled.csv", "--by", "arm", *options, "--report", "r.html")
    envy = json.loads(ran.out)["llm_envy"]
    (contrast,) = envy["contrasts"]
    assert (contrast["difference"], contrast["corrected"]["difference"]) == approx((1, 0), abs=0.1)
    ratings = envy["labels"]["ratings"]
    assert (ratings["unrated"], ratings["raters"]) == (2, 2) and "left 2 unrated" in ran.err
    assert ratings["score_r"] < ratings["raters_r"] < 1
    report = Path("r.html").read_text("utf-8")
    assert "language model toy-llm for the construct envy@" in report
    assert f"alpha) was {ratings['raters_alpha']:.2f}" in report


def test_the_share_of_a_class_is_corrected(study):
    sheet = study('classes = ["yes", "no"]', lambda level: "yes" if level >= 3 else "no")
    results = wassa_tf.compare("study.labelled.csv", "arm", score="llm_envy", ratings=sheet)
    (contrast,) = results["llm_envy_yes"]["contrasts"]
    low, high = contrast["corrected"]["interval"]
    assert low < 0 < high < contrast["difference"] == approx(1 / 3)


def test_a_sheet_corrects_only_what_it_rates(study):
    sheet = study("scale = [1, 5]")
    table = pd.read_csv("study.labelled.csv")
    table = table.assign(pred_empathy=table["llm_envy"], pred_distress=np.arange(60.0), mine=1.0)
    table["mine"] = table["llm_pride"] = table["llm_envy"]

    def corrected(sheet, **options):
        results = wassa_tf.compare(table, "arm", ratings=[sheet], **options)
        return [name for name, figures in results.items() if "labels" in figures]

    plain = sheet.rename(columns={"envy": "rating"})
    assert corrected(sheet, score=["llm_pride", "llm_envy"]) == ["llm_envy"]
    assert corrected(sheet, score="mine") == ["mine"]
    assert corrected(plain, task="distress") == ["distress"]
    assert corrected(sheet.rename(columns={"envy": "Empathy"})) == ["empathy"]
    for unclear, options in ((plain, {}), (sheet, {"score": "llm_pride"})):
        with pytest.raises(InputError, match="not among"):
            corrected(unclear, **options)


def test_an_llms_labels_for_any_construct_can_be_evaluated(study):
    study("scale = [1, 5]")
    true = pd.read_csv("study.csv").assign(envy=1 + np.arange(60) % 3)
    results = wassa_tf.evaluate(true, predictions="study.labelled.csv")
    assert results["envy"]["rmse"] == approx(0.5**0.5)


def test_classes_that_are_codes_are_compared_as_shares(study):
    sheet = study("classes = [-1, 0, 1]", lambda level: min(level, 3) - 2)
    results = wassa_tf.compare("study.labelled.csv", "arm", score="llm_envy", ratings=sheet)
    (contrast,) = results["llm_envy_minus_1"]["contrasts"]
    low, high = contrast["corrected"]["interval"]
    assert contrast["difference"] == approx(-1 / 3) and low < 0 < high


@pytest.mark.parametrize("condition", ["arm!=a", "arm>=a", "arm <= a", "arm~=a"])
def test_where_never_takes_another_operator_for_equality(study, wassa, condition):
    study("scale = [1, 5]")
    options = ("--by", "arm", "--score", "llm_envy", "--where", condition)
    ran = wassa("compare", "study.labelled.csv", *options)
    assert ran.status == 2 and "takes only =" in ran.err


def test_an_error_that_comes_with_status_200_is_shown(study, wassa, server):
    server.respond = lambda request: server.fails(200, "Upstream is out of credit")
    ran = wassa("label", "study.csv", "--base-url", server.url, "--llm", "toy-llm")
    assert ran.status == 1 and "Upstream is out of credit" in ran.err


def test_classes_that_are_codes_stay_classes(study):
    study("classes = [0, 1, 2]", lambda level: min(level, 3) - 1)
    data = load_training_data([wassa_tf.Corpus("study.labelled.csv")], {"llm_envy": None})
    assert data.tasks["llm_envy"].classes == ("0", "1", "2")

    # Nominal alpha does not care which other class a second run chose.
    table = pd.read_csv("study.labelled.csv").rename(columns={"essay": "Q4"})
    table.to_csv("first.csv", index=False)
    alphas = []
    for other in (1, 2):
        swapped = table["llm_envy"].mask(table.index == 0, other)
        table.assign(llm_envy=swapped).to_csv("second.csv", index=False)
        alphas.append(measure_agreement(Path("first.csv"), Path("second.csv"))["envy"].alpha)
    assert alphas[0] == approx(alphas[1], abs=0.002) and alphas[0] < 1
