"""The comparison report of each design in Chromium: on a desktop, on a phone and on paper."""

import html
import re
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread

import wassa_tf
from tests.browser import WINDOW, launched_browser

pytestmark = pytest.mark.slow

LABELS = {"labels": {"empathy": "rating"}}
DESIGNS = {
    "two groups": ("condition", LABELS),
    "five groups": ("instruction", LABELS),
    "twenty groups": ("site", {}),
    "a slope": ("income", {}),
    "arm by time": (["condition", "time"], LABELS),
    "long names by time": (["instruction", "time"], {}),
    "long names across": (["instruction", "frame"], {}),
    "a slope in each group": (["instruction", "income"], LABELS),
    "two slopes": (["age", "income"], {"task": "empathy"}),
    "crossed stimuli": ("frame", {"stimulus_column": "vignette", "task": "empathy"}),
}
# Labels of a figure that touch each other, or that reach outside it.
COLLISIONS = """() => [...document.querySelectorAll('figure svg')].flatMap(svg => {
    const frame = svg.getBoundingClientRect();
    const labels = [...svg.querySelectorAll('g[id^=text_]')].filter(one => one.textContent.trim());
    const boxes = labels.map(label => label.getBoundingClientRect());
    const touch = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
        && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;
    const outside = box => box.left < frame.left - 2 || box.right > frame.right + 2
        || box.top < frame.top - 2 || box.bottom > frame.bottom + 2;
    return labels
        .filter((_, i) => outside(boxes[i]) || boxes.slice(0, i).some(box => touch(box, boxes[i])))
        .map(label => label.textContent.trim());
})"""
CLIPPED = """() => [...document.querySelectorAll('html, .card')]
    .filter(card => card.scrollWidth > card.clientWidth + 1).length"""


@pytest.fixture(scope="module")
def browser():
    with launched_browser() as launched:
        yield launched


@pytest.fixture
def page(browser):
    page = browser.new_page(viewport=WINDOW)
    yield page
    page.close()


@pytest.fixture
def table(study):
    writer, second = study.index // 2, study.index % 2
    start = "Imagine how the other person feels, and then write about it "
    endings = np.array(["briefly", "at length", "to them", "to a friend", "in a diary"])
    return study.assign(
        instruction=np.char.add(start, endings[writer % 5]),
        site=[f"site {number % 20}" for number in writer],
        income=1e6 * np.exp(writer / 15),
        age=18 + writer * 7 % 60,
        time=np.where(second, "post", "pre"),
        frame=np.where((writer // 6 + second) % 2, "statistic", "named victim"),
        vignette=(writer + 3 * second) % 6,
        rating=study["rating"].mask(study.index % 3 == 0),
    )


def open_report(page, table, by, **options):
    wassa_tf.compare(table, by, report="report.html", **options)
    page.goto(Path("report.html").resolve().as_uri())


def top_of(page):
    return page.locator("h1 + * p").first.inner_text()


@pytest.mark.parametrize("design", DESIGNS)
def test_it_opens_with_its_result_and_no_labels_overlap(page, table, design):
    by, options = DESIGNS[design]
    open_report(page, table, by, **options)
    result = top_of(page).lower()
    assert "empathy" in result and " p " in result
    for media, width in ("screen", 1280), ("screen", 390), ("print", 680):  # A4, less its margins
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 900})
        assert (page.evaluate(COLLISIONS), page.evaluate(CLIPPED)) == ([], 0)


def test_the_top_says_what_changed_which_groups_differ_and_what_was_held(page, table):
    table["pred_empathy"] += (table["time"] == "post") + 3 * table["instruction"].str.endswith("ly")
    table.attrs["column_labels"] = {"essay": "How did you feel?"}
    open_report(page, table, "time", task="empathy", controls="length")
    assert re.match(r"With length held constant, empathy rose by \S+ from “pre” to", top_of(page))
    assert page.get_by_text("“How did you feel?”").first.bounding_box()["y"] < 300
    open_report(page, table, "instruction")
    assert re.search(r"pairs differed: it was higher for “[^”]*briefly” than", top_of(page))
    assert page.get_by_role("cell", name="emotion: joy").count() == 0  # until they are unfolded


@pytest.mark.parametrize("by", ["age", "income"])
def test_a_slope_is_drawn_with_its_band(page, table, by):
    open_report(page, table, by, task="empathy")
    band = page.locator("svg g[id*=PolyCollection]").bounding_box()
    assert band["width"] > 200 and band["height"] > 10


def test_biased_scores_come_second_and_the_methods_are_true(page, table):
    table["pred_empathy"] -= 1.5 * (table["condition"] == "treated")
    open_report(page, table, "condition", **LABELS)
    assert "higher for “treated”" in top_of(page) and "point the other way" in top_of(page)
    corrected, scores, _ = page.locator("figure svg").all_text_contents()
    assert "difference in rating" in corrected and "uncorrected empathy score" in scores
    methods = " ".join(page.locator(".methods").all_inner_texts())
    assert "p values are unadjusted" in methods and "a variant of prediction-powered" in methods
    cited = set(re.findall(r"(\w+)(?: et al\.| & \w+)?, \d{4}\)", methods))
    assert cited == {one.split(",")[0] for one in page.locator(".references li").all_inner_texts()}


def test_groups_whose_names_begin_alike_have_distinct_labels(page, table):
    table["buried"] = [
        f"{'one two ' * 9}{number // 2 % 3} {'six ten ' * 9}" for number in range(120)
    ]
    for by, count in ("instruction", 5), ("buried", 3):
        open_report(page, table, by, task="empathy")
        assert len(set(page.locator("svg g[id^=ytick]").all_text_contents())) == count


@pytest.mark.parametrize("framed", [False, True])
def test_each_figure_downloads_as_a_light_image_even_in_the_dark(page, table, framed):
    page.emulate_media(color_scheme="dark")
    open_report(page, table, "condition", **LABELS)
    report = page
    if framed:  # as `wassa app` shows it
        content = html.escape(Path("report.html").read_text("utf-8"))
        frame = f'<iframe sandbox="allow-same-origin allow-downloads" srcdoc="{content}"></iframe>'
        page.goto("about:blank")
        page.set_content(frame)
        report = page.frame_locator("iframe")
    files = []
    for link in report.locator("a[download]").all():
        with page.expect_download() as started:
            link.click()
        files.append(Path(started.value.suggested_filename).resolve())
        started.value.save_as(files[-1])
    assert len(set(files)) == 2 * report.locator("figure").count() == 6
    for file in files:
        if file.suffix == ".svg":
            page.goto(file.as_uri())
            page.locator("svg").screenshot(path=(file := file.with_name("drawn.png")))
        pixels = imread(file)[..., :3]
        assert np.median(pixels) == 1 and pixels.min() < 0.3 and pixels.shape[1] > 400


def test_what_is_copied_in_the_dark_suits_a_white_page(page, table):
    page.emulate_media(color_scheme="dark")
    open_report(page, table, "condition")
    page.screenshot(path="screen.png")
    assert np.median(imread("screen.png")[..., :3]) < 0.2
    assert page.locator("svg").first.get_attribute("xmlns") == "http://www.w3.org/2000/svg"
    page.keyboard.press("Control+A")
    page.keyboard.press("Control+C")
    page.goto("about:blank")
    page.set_content("<div contenteditable style='min-height: 50px'></div>")
    page.locator("div").click()
    page.keyboard.press("Control+V")
    assert page.locator("img[src^='data:image/png']").count() == 2
    brightness = "text => Math.max(...getComputedStyle(text).color.match(/\\d+/g).map(Number))"
    assert page.get_by_text("Each score, and").evaluate(brightness) < 80
    assert page.get_by_text("Download PNG").count() == 0
