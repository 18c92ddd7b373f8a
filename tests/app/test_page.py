"""The real command, in a real browser."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import threading
import time
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import requests

import wassa_tf
from tests.browser import WINDOW, launched_browser
from tests.toy import EXAMPLES, ROOT

pytest.importorskip("gradio")
expect = pytest.importorskip("playwright.sync_api").expect

pytestmark = pytest.mark.slow

GERMAN = "Die Familien tun mir sehr leid, und ich würde ihnen gerne helfen, wenn ich könnte."

MARKUP = "<script>window.ran = 1</script> <img src=x> **bold** ${7*7} {{7}} @children"
ESSAY = f"I wish I could help those poor families. {MARKUP} It breaks my heart to read of them."


class App:
    """`wassa app` in a folder where toys stand in for the default, multilingual and replies."""

    def __init__(self, folder, toy_model):
        self.folder, self.temporary, self.process = folder, folder / "temporary", None
        self.temporary.mkdir()
        self.model = shutil.copytree(toy_model, folder / "saved_models/trained/toy")
        config = json.loads((self.model / "config.json").read_bytes())
        config["data"]["published"] = True  # which makes it the default
        (self.model / "config.json").write_text(json.dumps(config), encoding="utf-8")
        for name in "multilingual", "replies":
            shutil.copytree(toy_model.with_name(name), folder / name)

    def start(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.url, self.log = f"http://127.0.0.1:{port}/", self.folder / "log"
        paths = {"TMPDIR": str(self.temporary), "PYTHONPATH": str(ROOT)}
        with self.log.open("wb") as messages:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "wassa_tf", "app", "--port", str(port)],
                env=os.environ | paths,
                cwd=self.folder,
                stderr=messages,
            )
        wait_until(lambda: self.url in self.said() or not self.is_running(), seconds=180)
        assert self.is_running(), self.said()

    def said(self):
        return self.log.read_text("utf-8")

    def is_running(self):
        return self.process is not None and self.process.poll() is None

    def stop(self):
        try:
            self.process.terminate()
            assert self.process.wait(60) == 0
        finally:
            self.process.kill()
        assert list(self.temporary.glob("wassa-app-*")) == []
        assert "Traceback" not in self.said(), self.said()


@pytest.fixture(scope="module")
def shared_app(toy_model, tmp_path_factory):
    app = App(tmp_path_factory.mktemp("app"), toy_model)
    yield app
    if app.is_running():
        app.stop()


@pytest.fixture
def app(shared_app):
    """One server for every test. Only the last stops it."""
    if not shared_app.is_running():
        shared_app.start()
    return shared_app


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def files_of(app):
    """By os.walk, which unlike a glob passes over a folder that the app is removing."""
    folders = app.temporary.glob("wassa-app-*")
    return sorted(name for folder in folders for *_, names in os.walk(folder) for name in names)


def confine(page, url):
    """Block requests to any other address. Returns them, with those that the page's policy did."""
    strays = []

    def route(call):
        if call.request.url.startswith(url):
            call.continue_()
        else:
            strays.append(call.request.url)
            call.abort()

    page.context.route("**/*", route)
    page.on("console", lambda it: "Content Security Policy" in it.text and strays.append(it.text))
    return strays


def drop(page, path):
    page.locator("#drop input[type=file]").set_input_files(Path(path).resolve())


@pytest.fixture(scope="module")
def browser():
    with launched_browser() as browser:
        yield browser


@pytest.fixture
def page(browser, app):
    expect.set_options(timeout=30_000)
    with browser.new_page(viewport=WINDOW) as page:
        strays = confine(page, app.url)
        assert "default-src 'self'" in page.goto(app.url).headers["content-security-policy"]
        yield page
        assert strays == []
    wait_until(lambda: not files_of(app))  # closing the tab ends its session


def press(page, name, role="button"):
    page.get_by_role(role, name=name).click()


def pick(page, label, option):
    page.get_by_label(label, exact=True).filter(visible=True).click()
    page.get_by_role("option", name=option).first.click()
    page.evaluate("document.activeElement.blur()")  # a list of several stays open until then
    expect(page.get_by_role("option")).to_have_count(0)  # the list fades out


def open_file(page, path):
    press(page, "A survey file", "tab")
    drop(page, path)
    expect(page.locator("#about-file")).to_contain_text(f"{Path(path).name} has ")


def download(page, button):
    with page.expect_download() as started:
        press(page, button)
    started.value.save_as(started.value.suggested_filename)
    return Path(started.value.suggested_filename)


def comparison_in(page):
    return page.frame_locator("#comparison iframe").locator("main")


def assert_compared_as(page, data, by, **options):
    """The page's comparison has the library's figures, and names no option."""
    expect(comparison_in(page)).to_be_visible()
    assert " --" not in page.locator("body").inner_text() + comparison_in(page).inner_text()
    wassa_tf.compare(data, by, report="expected.html", **options)
    found, expected = (
        re.findall(r"<table.*?</table>", path.read_text("utf-8"), re.DOTALL)
        for path in (download(page, "Download the comparison"), Path("expected.html"))
    )
    assert found == expected != []


def score_essay(page, essay):
    page.get_by_label("Essay", exact=True).fill(essay)
    press(page, "Score the essay")


def start_a_long_run(page):
    """Q4 takes long. Q7 repeats one answer, which is scored once."""
    rows = (
        f"{f'I am sorry for all {n} of them. ' * 40},We had no warning\n" for n in range(10_000)
    )
    press(page, "A survey file", "tab")
    Path("long.csv").write_text(f"Q4,Q7\n{''.join(rows)}", encoding="utf-8")
    drop(page, "long.csv")
    expect(page.get_by_role("checkbox", name="Q4")).to_be_checked()
    press(page, "Score the file")
    expect(page.locator("#progress")).to_contain_text("Q4: scoring, ")


def test_a_survey_goes_from_its_export_to_a_comparison(page, app, toy_model, wassa):
    press(page, "A survey file", "tab")
    bad = Path("R&D ${1}.csv")
    bad.write_text(f"essay,{MARKUP}\n", encoding="utf-8")
    drop(page, bad)
    expect(page.locator(".problem")).to_have_text(wassa("predict", bad).err.removeprefix("Error: "))
    assert files_of(app) == []

    survey = pd.read_csv(EXAMPLES / "survey.csv", skiprows=[1, 2])
    survey["Q7"] = [f"{MARKUP} Give {n} pounds." for n in range(len(survey))]
    pyreadstat.write_sav(
        survey[["ResponseId", "Q4", "Q7", "concern", "condition"]],
        "survey.sav",
        column_labels={"Q4": "How did it make you feel?", "Q7": "<i>What would you do?</i>"},
    )
    drop(page, "survey.sav")
    expect(page.locator("#questions")).to_contain_text(f"<i>What would you do?</i> “{MARKUP}")
    press(page, "Score the file")
    expect(page.locator("#status")).to_have_text("Choose at least one question first.")

    press(page, "Q4: How did it make you feel?", "checkbox")
    press(page, "Q7", "checkbox")
    pick(page, "Compare by", "condition")
    press(page, "Correct it with")
    pick(page, "True ratings of empathy", "concern")
    press(page, "Score the file")
    comparison = page.frame_locator("#comparison iframe").locator("main")
    expect(comparison).to_contain_text("Corrected estimates")
    expect(comparison).to_contain_text("Q7 empathy")
    expect(page.locator("#status")).to_contain_text("Column Q4: scored 46 answers.")
    assert " --" not in page.locator("body").inner_text() + comparison.inner_text()
    assert page.evaluate("window.ran") is None

    scores = download(page, "Download the scores")
    assert scores.name == "survey.predictions.sav"
    columns = "--text-column", "Q4", "--text-column", "Q7"
    assert wassa("predict", "survey.sav", *columns, "--model", toy_model, "-o", "o.sav").status == 0
    pd.testing.assert_frame_equal(pd.read_spss(scores), pd.read_spss("o.sav"), atol=1e-4)
    # The toy's scores do not go with these ratings, so they cannot narrow an interval.
    saved = download(page, "Download the comparison").read_text("utf-8")
    assert "on the scale of the ratings in concern (n = 23" in saved
    assert "rested on the ratings alone" in saved and "Angelopoulos" not in saved
    assert files_of(app)


def test_a_second_press_gets_its_own_columns_scores(page):
    start_a_long_run(page)
    press(page, "Q4", "checkbox")
    press(page, "Other columns")
    press(page, "Q7", "checkbox")
    press(page, "Score the file")
    expect(page.locator("#status")).to_contain_text("Column Q7: scored 10,000 answers.")
    report = page.frame_locator("#file-result iframe").locator("main")
    expect(report).to_contain_text("We had no warning")
    expect(report).not_to_contain_text("I am sorry")


def test_a_second_essay_gets_its_own_scores_once_a_run_is_cancelled(page, app):
    expect(page.locator("#worth")).to_contain_text("not a clinical instrument")
    start_a_long_run(page)  # so that both essays are waiting at once
    press(page, "One essay", "tab")
    score_essay(page, "This first one did not move me at all.")
    expect(page.locator("#essay-status")).to_have_text("Scoring…")
    score_essay(page, ESSAY)
    press(page, "A survey file", "tab")
    expect(page.locator("progress")).not_to_have_attribute("value", "0")
    press(page, "Cancel")
    expect(page.locator("#status")).to_have_text("Cancelled.")

    press(page, "One essay", "tab")
    result = page.frame_locator("#essay-result iframe")
    expect(result.locator(".tile").first).to_contain_text("90% interval")
    assert ESSAY in result.locator(".card p").first.text_content()
    expect(result.locator(".tile").last).to_contain_text("probability")
    expect(result.locator("script, img")).to_have_count(0)
    assert "poor families" not in page.evaluate("JSON.stringify([localStorage, sessionStorage])")
    assert files_of(app) == ["long.csv"]


def test_a_new_file_in_mid_run_starts_afresh(page, app):
    start_a_long_run(page)
    drop(page, EXAMPLES / "survey.csv")
    expect(page.locator("#about-file")).to_contain_text("survey.csv has 48 rows")
    expect(page.locator("progress")).to_have_count(0)
    assert files_of(app) == ["survey.csv"]
    press(page, "Score the file")
    expect(page.locator("#status")).to_contain_text("Column Q4: scored 46 answers.")


def test_german_answers_get_advice_and_then_scores(page):
    expect(page.get_by_role("combobox")).to_have_count(0)  # the first screen has no choices
    advice = "reads only English. 'multilingual' under “Model” reads other languages"
    score_essay(page, GERMAN)
    expect(page.locator("#essay-status")).to_contain_text(advice)
    pick(page, "Model", "multilingual")
    press(page, "Score the essay")
    expect(page.frame_locator("#essay-result iframe").locator(".tile")).to_have_count(3)

    pd.DataFrame({"Antwort": [GERMAN, f"Ach. {GERMAN}"]}).to_csv("de.csv")
    open_file(page, "de.csv")
    press(page, "Score the file")
    expect(page.locator("#status")).to_contain_text("2 (100%): not scored: does not look like")
    expect(page.locator("#status")).to_contain_text(advice)
    pick(page, "Model", "multilingual")
    press(page, "Score the file")
    expect(page.locator("#status")).to_contain_text("Column Antwort: scored 2 answers.")
    expect(page.locator(".worth").last).to_contain_text("empathy: multilingual")


def test_a_chat_log_is_compared_on_the_bots_turns_in_context(page, app):
    chats = EXAMPLES / "chatbots.jsonl"
    open_file(page, chats)
    expect(page.locator("#about-file")).to_contain_text("so the model is replies")
    pick(page, "Compare by", "bot")
    press(page, "Score the file")
    assert_compared_as(
        page, chats, "bot", model=app.folder / "replies", where={"role": "assistant"}
    )
    expect(comparison_in(page)).to_contain_text("just before it in its conversation")

    open_file(page, EXAMPLES / "survey.csv")
    expect(page.get_by_label("Conversation of each row")).to_be_hidden()
    expect(page.locator(".worth").last).to_contain_text("empathy: saved_models")


def test_a_reply_is_scored_with_the_message_that_it_answers(page, app):
    pair = {"message": ["My dog died last night."], "reply": ["I am so sorry. How are you?"]}
    replies = wassa_tf.load(app.folder / "replies")
    expected = replies.predict(pair, "reply", context_column="message")["pred_support"][0]
    assert abs(expected - replies.predict(pair["reply"])["pred_support"][0]) > 0.01
    score_essay(page, *pair["reply"])
    pick(page, "Model", "replies")
    page.get_by_label("Message that it answers").fill(*pair["message"])
    press(page, "Score the essay")
    tile = page.frame_locator("#essay-result iframe").locator(".tile b").first
    expect(tile).to_have_text(f"{expected:.2f}")

    pd.DataFrame(pair).to_csv("pairs.csv", index=False)
    open_file(page, "pairs.csv")
    press(page, "reply", "checkbox")
    pick(page, "Model", "replies")
    pick(page, "Message that each row answers", "message")
    press(page, "Score the file")
    scores = pd.read_csv(download(page, "Download the scores"))
    assert scores["pred_support"][0] == pytest.approx(expected, abs=1e-4)


def test_a_file_with_no_text_says_so_and_its_numbers_can_be_compared(page):
    rows = {"arm": ["a", "b"] * 15, "envy": np.random.default_rng(0).integers(1, 6, 30)}
    pd.DataFrame(rows).to_csv("numbers.csv", index=False)
    open_file(page, "numbers.csv")
    expect(page.locator("#about-file .problem")).to_contain_text("no column of written answers")
    press(page, "Score the file")
    expect(page.locator("#status")).to_contain_text("no column of written answers")
    pick(page, "Compare by", "arm")
    press(page, "More for the comparison")
    pick(page, "Outcomes", "The column envy")
    press(page, "Score the file")
    assert_compared_as(page, "numbers.csv", "arm", score="envy")


def test_the_download_is_in_the_format_that_was_picked_last(page):
    open_file(page, EXAMPLES / "survey.csv")
    press(page, "Score the file")
    first = pd.read_csv(download(page, "Download the scores"))
    press(page, "SPSS", "radio")
    second = download(page, "Download the scores")
    assert second.name == "survey.predictions.sav"
    pd.testing.assert_series_equal(pd.read_spss(second)["pred_empathy"], first["pred_empathy"])


def test_a_design_of_two_factors_and_stimuli_is_the_librarys(page, app):
    trial = pd.read_csv(EXAMPLES / "train.csv")[["essay"]][:80]
    rows = trial.index
    trial = trial.assign(
        participant=rows // 2,
        arm=np.where(rows < 40, "placebo", "drug"),
        time=["pre", "post"] * 40,
        film=np.random.default_rng(0).choice(list("abcdefgh"), 80),
    )
    trial.to_csv("trial.csv", index=False)
    open_file(page, "trial.csv")
    pick(page, "Compare by", "time")
    press(page, "Score the file")
    control = "choose “Every row is a new person” under “Who wrote each row”"
    expect(comparison_in(page)).to_contain_text(control)

    pick(page, "Compare by", "arm")
    press(page, "More for the comparison")
    pick(page, "Second factor", "time")
    pick(page, "What each writer read or saw", "film")
    pick(page, "Outcomes", "distress")
    pick(page, "Baseline", "placebo")
    pick(page, "Its baseline", "pre")
    press(page, "Score the file")
    expect(comparison_in(page)).to_contain_text("film")
    design = {"stimulus_column": "film", "reference": {"arm": "placebo", "time": "pre"}}
    assert_compared_as(
        page, "trial.csv", ["arm", "time"], task="distress", model=app.model, **design
    )


def test_a_sheet_is_drawn_rated_and_used(page, app, wassa):
    survey = EXAMPLES / "survey.csv"
    open_file(page, survey)
    pick(page, "Compare by", "condition")
    press(page, "Correct it with")
    pick(page, "What they will rate", "empathy")  # Gradio resets what is typed as a panel opens
    page.get_by_label("Answers to draw").fill("30")
    sheet = pd.read_csv(download(page, "Draw a sheet to rate"))
    assert list(sheet) == ["key", "text", "empathy"]
    assert wassa("sample", survey, "--rows", 30, "--by", "condition", "-o", "s.csv").status == 0
    assert list(sheet["key"]) == list(pd.read_csv("s.csv")["key"])

    sheets = [Path(f"rater {n}.csv").resolve() for n in (1, 2)]
    for seed, path in enumerate(sheets):
        ratings = np.random.default_rng(seed).integers(1, 8, 30)
        sheet.assign(empathy=ratings).to_csv(path, index=False)
    with page.expect_file_chooser() as chooser:
        press(page, "Upload filled sheets")
    chooser.value.set_files(sheets)
    expect(page.get_by_role("checkbox", name="rater 2.csv")).to_be_checked()
    press(page, "Score the file")
    expect(comparison_in(page)).to_contain_text("2 raters rated 30")
    expect(comparison_in(page)).not_to_contain_text("Nothing in the data can confirm")
    assert_compared_as(page, survey, "condition", model=app.model, ratings=sheets)


def test_the_keyboard_shows_its_place_and_a_screen_reader_hears_the_status(page):
    open_file(page, EXAMPLES / "survey.csv")
    for place, target in ("#drop button", "#drop button"), ("#questions input", "#questions label"):
        ringed = page.locator(target).first
        expect(ringed).to_have_css("outline-style", "none")
        for _ in range(10):
            page.keyboard.press("Tab")
            if page.locator(f"{place}:focus").count():
                break
        expect(ringed).to_have_css("outline-style", "solid")
        expect(ringed).to_have_css("outline-width", "3px")
    press(page, "Score the file")
    for heard in "survey.csv has 48 rows", "scored 46 answers":
        expect(page.get_by_role("status").filter(has_text=heard)).to_have_count(1)


def test_the_server_takes_only_real_uploads_from_its_own_page(page, app):
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *message):
            asked.append(self.path)

    with HTTPServer(("127.0.0.1", 0), Handler) as other:
        threading.Thread(target=other.serve_forever).start()
        address = f"http://127.0.0.1:{other.server_port}/essays.csv"
        file = {"path": address, "orig_name": "essays.csv", "meta": {"_type": "gradio.FileData"}}
        post = """([route, body]) => fetch(`gradio_api/${route}`, {method: "POST",
            headers: {"Content-Type": "application/json"}, body: JSON.stringify(body)
        }).then(reply => reply.status)"""
        statuses = [
            page.evaluate(post, [route, {"data": [file], "fn_index": number, "session_hash": "a"}])
            for route in ("queue/join", "run/predict")
            for number in (0, 1)  # the essay's box, and the file's
        ]
        other.shutdown()
    assert (statuses, asked) == ([403] * 4, [])

    with requests.Session() as client:
        client.trust_env = False
        assert client.get(app.url, headers={"Host": "other.invalid"}).status_code == 400
        assert "fetches nothing" in client.get(f"{app.url}gradio_api/file={address}").text
        upload = f"{app.url}gradio_api/upload"
        assert client.post(upload, data=iter([])).status_code == 411
        # Not through the browser, whose requests Playwright cannot intercept at this size.
        assert "over 100 MB" in client.post(upload, files={"files": bytes(101 << 20)}).text


def test_stopping_the_app_in_mid_run_leaves_a_message_and_no_bar(page, app):
    start_a_long_run(page)
    app.stop()
    expect(page.get_by_role("alert").first).to_contain_text("The app has stopped")
    expect(page.locator("progress, .working")).to_have_count(0)
