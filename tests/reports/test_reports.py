import json
import pickle
import re

import numpy as np
import pandas as pd
import pytest

from tests.browser import browser_page  # noqa: F401
from wassa_tf.evaluation.assessment import assess
from wassa_tf.reports.evaluation import write_evaluation_report
from wassa_tf.reports.highlights import highlighted_essay
from wassa_tf.reports.predictions import PredictionSummary, write_predictions_report
from wassa_tf.tasks import SHIPPED

TASKS = list(SHIPPED.values())

MARKUP = "<script>document.title='run'</script><img src=x> {{ 7 * 7 }} $\\frac$"


def test_highlights_follow_the_offsets_and_escape_the_text():
    explanation = [
        {"start": 0, "end": 6, "empathy": 0.5},
        {"start": 7, "end": 11, "empathy": -0.25},
        {"input": "writer", "empathy": 0.1},
    ]
    html = highlighted_essay("So <b> sad. & on", json.dumps(explanation), "empathy")
    marks = re.findall(r'title="(.*?)">(.*?)</mark>', html)
    assert marks == [("+0.50 empathy", "So &lt;b&gt;"), ("-0.25 empathy", "sad.")]
    assert "</mark> &amp; on" in html and "writer inputs +0.10" in html


def test_the_summary_keeps_the_extremes_across_chunks(tmp_path):
    scores = [4, 4, 7, 4, 4, np.nan, 4, 4, 4, 4, 1, 4, 4]
    frame = pd.DataFrame({"answer": [f"essay {n}." for n in range(1, 14)], "pred_empathy": scores})
    frame["pred_note"] = np.where(np.isnan(scores), "not scored: no words", "")
    summary = PredictionSummary("answer", TASKS)
    summary.add(frame[:6])
    summary.add(frame[6:])
    write_predictions_report(tmp_path / "r.html", [summary], "Title")
    html = (tmp_path / "r.html").read_text()
    shown = re.findall(r"row (\d+)</span>.*?essay (\d+)\.", html, re.DOTALL)
    assert [int(row) for row, _ in shown] == [3, 1, 2, 4, 5, 11, 1, 2, 4, 5]
    assert all(row == essay for row, essay in shown)
    assert "<b>12</b><span>of 13" in html and "<b>4.00</b>" in html
    assert "1 essay</b>, not scored: no words" in html


def test_the_summary_does_not_grow(corpus, predictions):
    summary, chunk = PredictionSummary("essay", TASKS), corpus.join(predictions)
    summary.add(chunk)
    before = len(pickle.dumps(summary))
    for _ in range(10):
        summary.add(chunk)
    assert len(pickle.dumps(summary)) < 1.2 * before


def test_a_report_with_nothing_scored(tmp_path):
    summary = PredictionSummary("essay", TASKS)
    summary.add(pd.DataFrame({"essay": [""], "pred_empathy": [np.nan], "pred_emotion": [""]}))
    write_predictions_report(tmp_path / "r.html", [summary], "Title")
    assert "<b>0</b><span>of 1" in (tmp_path / "r.html").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("kind, charts", [("evaluation", 4), ("predictions", 3)])
def test_markup_stays_text_in_a_browser(
    browser_page,  # noqa: F811
    corpus,
    predictions,
    tmp_path,
    kind,
    charts,
):
    out = tmp_path / "report.html"
    corpus["essay"] = MARKUP + corpus["essay"]
    predictions.loc[0, "pred_emotion"] = "$\\x$<img src=x>"
    if kind == "evaluation":
        history = {MARKUP: {"loss": [2, 1], "val_loss": [3, 2]}}
        results = assess(corpus, predictions, TASKS)
        write_evaluation_report(out, corpus, predictions, results, MARKUP, history)
    else:
        explanation = json.dumps([{"start": 0, "end": 20, "empathy": 1, "distress": -1}])
        summary = PredictionSummary("essay", TASKS)
        summary.add(corpus.join(predictions).assign(pred_explanation=explanation, pred_note=MARKUP))
        write_predictions_report(out, [summary], MARKUP)

    requests, complaints = [], []
    browser_page.on("request", lambda request: requests.append(request.url))
    browser_page.on("console", lambda message: complaints.append(message.text))
    browser_page.goto(out.as_uri())
    assert browser_page.title() == MARKUP
    assert browser_page.locator("script, img").count() == 0
    assert browser_page.locator("article p").first.inner_text().startswith(MARKUP)
    assert browser_page.locator("figure svg").count() == charts
    assert (requests, complaints) == ([out.as_uri()], [])
