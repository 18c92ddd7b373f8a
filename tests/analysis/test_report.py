from pathlib import Path

import pytest

import wassa_tf
from tests.browser import browser_page  # noqa: F401


def test_the_report_has_the_methods_and_keeps_names_as_text(study, wassa):
    study["condition"] = study["condition"].replace({"treated": "<b>$x^$</b>"})
    study.loc[:1, "condition"] = ""
    study["rating"] = study["rating"][::3]
    study.to_csv("study.csv", index=False)
    command = "compare", "study.csv", "--by", "condition", "--report", "report.html"
    assert wassa(*command, "--labels", "empathy=rating", "--control", "length").status == 0
    page = Path("report.html").read_text(encoding="utf-8")
    assert page.count("<svg") == 2
    assert "<b>$x" not in page and "&lt;b&gt;$x^$&lt;/b&gt;" in page
    for fact in (
        *("mine@12345678", f"wassa_tf {wassa_tf.__version__}", "no value for condition: 2"),
        *("118 (from 59 writers)", "clustered by writer", "length (in words)", "arXiv:2311.01453"),
    ):
        assert fact in page


def test_a_users_own_page_is_not_replaced(study, wassa):
    study.to_csv("study.csv", index=False)
    Path("mine.html").write_text("mine", encoding="utf-8")
    assert wassa("compare", "study.csv", "--by", "condition", "--report", "mine.html").status == 2
    assert Path("mine.html").read_text(encoding="utf-8") == "mine"


@pytest.mark.slow
@pytest.mark.parametrize("by", ["condition", "rating"])
def test_nothing_is_cut_off_on_a_phone_or_on_paper(study, browser_page, by):  # noqa: F811
    wassa_tf.compare(study, by, labels={"empathy": "rating"}, report="report.html")
    browser_page.goto(Path("report.html").resolve().as_uri())
    browser_page.set_viewport_size({"width": 390, "height": 800})
    assert browser_page.evaluate("document.documentElement.scrollWidth") <= 390
    browser_page.emulate_media(media="print")
    browser_page.set_viewport_size({"width": 700, "height": 1000})  # A4, less its margins
    clipped = (
        "[...document.querySelectorAll('.card')].filter(it => it.scrollWidth > it.clientWidth)"
    )
    assert browser_page.evaluate(f"{clipped}.length") == 0
