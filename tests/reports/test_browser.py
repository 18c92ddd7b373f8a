"""Both reports in Chromium: on a desktop, on a phone, in the dark and on paper."""

import json

import pandas as pd
import pytest

from tests.browser import browser_page  # noqa: F401
from wassa_tf.metrics.assessment import assess, compare
from wassa_tf.reports.evaluation import write_evaluation_report
from wassa_tf.reports.predictions import PredictionSummary, write_predictions_report
from wassa_tf.tasks import SHIPPED

pytestmark = pytest.mark.slow

TASKS = list(SHIPPED.values())
MARKUP = "<script>document.title='run'</script><img src=x> {{ 7 * 7 }} $\\frac$"
CHARTS = {"evaluation": 4, "predictions": 6}

# What sticks out of the window, or could be seen only by scrolling its card sideways.
CLIPPED = """() => [...document.querySelectorAll('html, .card, td, svg, article')]
    .filter(it => it.getBoundingClientRect().right > innerWidth + 1
        || (it.matches('html, .card') && it.scrollWidth > it.clientWidth + 1))
    .map(it => it.outerHTML.slice(0, 120))"""
BRIGHTNESS = """(it, property) =>
    getComputedStyle(it)[property].match(/\\d+/g).slice(0, 3).reduce((a, b) => +a + +b) / 3"""


@pytest.fixture(params=CHARTS)
def report(request, corpus, predictions, tmp_path):
    out = tmp_path / f"{request.param}.html"
    corpus["essay"] = MARKUP + corpus["essay"]
    corpus["id"] = "an_id_with_no_spaces_" * 3 + corpus["id"]
    predictions.loc[0, "pred_emotion"] = "$\\x$<img src=x>"
    if request.param == "evaluation":
        results = assess(corpus, predictions, TASKS)
        results["comparison"] = compare(corpus, predictions, predictions[::-1], TASKS)
        results |= {"warnings": [MARKUP], "evaluated": "mine", "against": "theirs"}
        history = {MARKUP: {"loss": [2, 1], "val_loss": [3, 2]}}
        write_evaluation_report(out, corpus, predictions, results, MARKUP, history)
    else:
        explanation = json.dumps([{"start": 0, "end": 20, "empathy": 1, "distress": -1}])
        scored = corpus.join(predictions[:-2]).assign(
            pred_explanation=explanation, pred_note=MARKUP
        )
        summaries = [PredictionSummary("essay", TASKS, MARKUP) for _ in range(2)]
        for summary in summaries:
            summary.add(scored)
        write_predictions_report(out, summaries, MARKUP, [MARKUP])
    return out


def test_rare_reasons_are_listed_and_a_small_move_is_paler(browser_page, tmp_path):  # noqa: F811
    moves = [json.dumps([{"start": 0, "end": 3, "empathy": move}]) for move in (2.9, 0.55)]
    scored = pd.DataFrame({"essay": "Sad", "pred_empathy": [6.0, 2.0], "pred_explanation": moves})
    notes = ["not scored: no words"] * 200 + ["not scored: does not look like English"] * 6
    unscored = pd.DataFrame({"essay": [""] * 200 + ["Qué triste"] * 6, "pred_note": notes})
    summary = PredictionSummary("essay", TASKS[:1])
    summary.add(pd.concat([scored, unscored], ignore_index=True))
    write_predictions_report(tmp_path / "report.html", [summary], "Title")
    browser_page.goto((tmp_path / "report.html").as_uri())
    assert browser_page.get_by_role("cell", name="Qué triste").count() == 6
    opacity = "mark => parseFloat(getComputedStyle(mark).backgroundColor.split(',')[3])"
    large, small = (mark.evaluate(opacity) for mark in browser_page.locator("mark").all())
    assert 0.1 < small < large / 2


def test_a_report_reads_everywhere(browser_page, report):  # noqa: F811
    page, requests, complaints = browser_page, [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(report.as_uri())
    assert page.title() == MARKUP
    assert page.locator("script, img").count() == 0
    assert page.locator("article p").first.inner_text().startswith(MARKUP)
    assert page.locator("figure svg").count() == CHARTS[report.stem]
    assert (requests, complaints) == ([report.as_uri()], [])
    assert page.evaluate(CLIPPED) == []

    page.set_viewport_size({"width": 390, "height": 844})
    assert page.evaluate(CLIPPED) == []

    page.emulate_media(color_scheme="dark")
    assert page.locator("body").evaluate(BRIGHTNESS, "backgroundColor") < 50
    assert page.locator("svg text").first.evaluate(BRIGHTNESS, "fill") > 200

    page.emulate_media(media="print")
    page.set_viewport_size({"width": 680, "height": 960})  # A4, less its margins
    assert page.evaluate(CLIPPED) == []
    assert page.locator("svg text").first.evaluate(BRIGHTNESS, "fill") < 60
    assert all(table.is_visible() for table in page.locator("table").all())
    if report.stem == "evaluation":  # of two models, of which the charts show one
        assert page.locator("figcaption").first.inner_text() == "Empathy: mine"
    else:
        mark = page.locator("mark").first
        assert mark.evaluate("it => getComputedStyle(it).printColorAdjust") == "exact"
        assert mark.evaluate("it => getComputedStyle(it, '::after').content") == '"+1.00"'
