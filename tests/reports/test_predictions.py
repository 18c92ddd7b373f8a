import json
import pickle
import re

import numpy as np
import pandas as pd
import pytest

from wassa_tf.reports.highlights import highlighted_essay
from wassa_tf.reports.predictions import PredictionSummary, write_predictions_report
from wassa_tf.tasks import SHIPPED, Score, SeveralOf

TASKS = list(SHIPPED.values())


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


def test_a_move_has_one_shade_whatever_else_is_in_its_essay():
    def shades(*moves):
        sentences = [{"start": n, "end": n + 1, "empathy": move} for n, move in enumerate(moves)]
        html = highlighted_essay("abc", json.dumps(sentences), "empathy")
        return list(map(float, re.findall(r"/ ([\d.]+)\)", html)))

    small, large = shades(0.55, 2.9)
    assert shades(0.55) == shades(-0.55) == [small]
    assert 0.1 < small < large / 2


def test_a_long_essay_is_cut_around_its_largest_move():
    sentences = [f"This is sentence {number:03}." for number in range(200)]
    moves = [
        {"start": 23 * n, "end": 23 * n + 22, "empathy": -0.9 if n == 150 else 0.1}
        for n in range(200)
    ]
    html = highlighted_essay("  ".join(sentences), json.dumps(moves), "empathy", limit=2000)
    assert re.search(r'data-move="-0.90"[^>]*>This is sentence 150\.', html)
    assert 80 < html.count("<mark") < 90 and html.count("…") == 2


@pytest.fixture
def report_of(tmp_path):
    def write(frame, tasks=TASKS):
        summary = PredictionSummary("answer", tasks)
        for chunk in (frame[:6], frame[6:]):
            summary.add(chunk)
        write_predictions_report(tmp_path / "r.html", [summary], "Title", ["worry: r 0.61"])
        return (tmp_path / "r.html").read_text("utf-8")

    return write


def test_a_score_that_no_row_has_is_left_out(report_of):
    frame = pd.DataFrame({"answer": "So sad.", "pred_advice": np.arange(8) / 4, "pred_fit": np.nan})
    page = report_of(frame, [Score("fit", (0, 1)), Score("advice", (0, 2))])
    assert re.findall(r"(?:Mean|Highest and lowest) (\w+)", page) == ["advice", "advice"]
    assert "Rows with no score" not in page


def test_the_report_names_its_model_and_each_row_that_it_shows(report_of):
    scores = np.array([4, 5, 9, 4, 6, np.nan, 4, 3, 4, 4, 1, 4, 2])
    frame = pd.DataFrame(
        {
            "ResponseId": [f"R_{n}" for n in range(1, 14)],
            "answer": [f"essay {n}." for n in range(1, 14)],
            "pred_worry": scores,
            "pred_worry_low": scores - 1,
            "pred_worry_high": scores + 1.5,
            "pred_topics": np.where(np.isnan(scores), "", ["home/work"] * 3 + ["home"] * 10),
            "pred_note": np.select([np.isnan(scores), scores == 9], ["no words", "unfamiliar"], ""),
            "pred_model": "mine@0123abcd",
        }
    )
    html = report_of(frame, [Score("worry", (1, 9)), SeveralOf("topics", ("home", "work"))])
    shown = re.findall(r"R_(\d+), row (\d+)</span>.*?essay (\d+)\.", html, re.DOTALL)
    assert [int(row) for row, *_ in shown] == [3, 5, 2, 11, 13, 8]
    assert all(len(set(numbers)) == 1 for numbers in shown)
    assert f"standard deviation {frame['pred_worry'].std():.2f}" in html
    assert re.search(r">6</td>.*?R_6.*?no words.*?essay 6\.", html, re.DOTALL)
    assert re.search(r'row 3</span>\s*</header>\s*<div class="flag">unfamiliar', html)
    for fact in (
        *("mine@0123abcd", "worry: r 0.61", "<b>12</b><span>of 13", "Mean worry, from 1 to 9"),
        *("interval 8.00 to 10.50", "2.50 points wide", "<b>home</b><span>12 of 12", ">25%<"),
    ):
        assert fact in html


@pytest.mark.parametrize(
    "scores, rows", [([2], [1]), ([2, 3], [2, 1]), ([2, 3, 4], [3, 1]), ([4, 4, 4], [1, 2, 3])]
)
def test_no_essay_is_both_highest_and_lowest(report_of, scores, rows):
    html = report_of(pd.DataFrame({"answer": "Words.", "pred_empathy": scores}))
    assert list(map(int, re.findall(r"row (\d+)</span>", html))) == rows


def test_notes_are_counted_by_their_codes_and_the_list_of_rows_ends(report_of):
    frame = pd.DataFrame({"answer": "", "pred_note": [f"wording {n}" for n in range(250)]})
    codes = ["text_only;details_missing"] * 249 + ["not_english"]
    html = report_of(frame.assign(pred_note_codes=codes))
    assert "249 essays</b>, scored from text alone" in html
    assert "1 essay</b>, not scored: does not look like English" in html
    assert "<b>0</b><span>of 250" in html and "And 245 more" in html


def test_no_reason_crowds_another_out_of_the_unscored_list(report_of):
    rows = [("", "no words")] * 200 + [("N/A", "a placeholder")] * 200
    rows += [(f"Lo siento mucho {n}", "does not look like English") for n in range(6)]
    html = report_of(pd.DataFrame(rows, columns=["answer", "pred_note"]))
    listed = list(map(int, re.findall(r'data-label="row">(\d+)', html)))
    assert listed == [*range(401, 407), *range(201, 251), *range(1, 6)]
    assert "Lo siento mucho 5" in html and "And 345 more" in html


def test_the_summary_does_not_grow(corpus, predictions):
    summary, chunk = PredictionSummary("essay", TASKS), corpus.join(predictions)
    summary.add(chunk)
    before = len(pickle.dumps(summary))
    for _ in range(10):
        summary.add(chunk)
    assert len(pickle.dumps(summary)) < 1.2 * before


def test_the_quotes_are_the_whole_files_extremes_and_a_tie_goes_to_the_earlier_row():
    scores = pd.Series(np.random.default_rng(0).integers(10, 70, 90) / 10)
    frame = pd.DataFrame({"answer": "So sad.", "pred_empathy": scores})
    summary = PredictionSummary("answer", [SHIPPED["empathy"]])
    for chunk in (frame[:3], frame[3:30], frame[30:60], frame[60:]):
        summary.add(chunk)
    for heading, rows in (("Highest", scores.nlargest(5)), ("Lowest", scores.nsmallest(5))):
        assert [quote.row - 1 for quote in summary.parts[0].ends[heading]] == list(rows.index)
