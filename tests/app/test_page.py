"""The real command, in a real browser."""

import os
import socket
import subprocess
import sys
import threading
import time
from collections import namedtuple
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pandas as pd
import pyreadstat
import pytest
import requests

from tests.browser import browser_page  # noqa: F401
from tests.toy import EXAMPLES, ROOT

pytest.importorskip("gradio")
expect = pytest.importorskip("playwright.sync_api").expect

pytestmark = pytest.mark.slow

App = namedtuple("App", "process url temporary")

MARKUP = "<script>window.ran = 1</script> <img src=x> **bold** ${7*7} {{7}} @children"
ESSAY = f"I wish I could help those poor families. {MARKUP} It breaks my heart to read of them."


@pytest.fixture(scope="module")
def app(toy_model, tmp_path_factory):
    """One server for every test. Stopping it is the last check."""
    tmp_path = tmp_path_factory.mktemp("app")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    temporary, log = tmp_path / "temporary", tmp_path / "log"
    temporary.mkdir()
    with log.open("wb") as messages:
        process = subprocess.Popen(
            [sys.executable, "-m", "wassa_tf", "app", "--port", str(port), "--model", toy_model],
            env=os.environ | {"TMPDIR": str(temporary), "PYTHONPATH": str(ROOT)},
            stderr=messages,
        )
    url = f"http://127.0.0.1:{port}/"
    try:
        wait_until(lambda: url in log.read_text("utf-8") or process.poll() is not None, seconds=180)
        assert process.poll() is None, log.read_text("utf-8")
        yield App(process, url, temporary)
        process.terminate()
        assert process.wait(60) == 0
        assert list(temporary.glob("wassa-app-*")) == []
    finally:
        process.kill()
        process.wait()
    assert "Traceback" not in log.read_text("utf-8"), log.read_text("utf-8")


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def files_of(app):
    return sorted(path.name for path in app.temporary.glob("wassa-app-*/**/*") if path.is_file())


def confine(page, url):
    """Block requests to any other address. Returns them, with those that the page's policy did."""
    strays = []

    def route(it):
        if it.request.url.startswith(url):
            it.continue_()
        else:
            strays.append(it.request.url)
            it.abort()

    page.context.route("**/*", route)
    page.on("console", lambda it: "Content Security Policy" in it.text and strays.append(it.text))
    return strays


def drop(page, path):
    page.locator("input[type=file]").set_input_files(Path(path).resolve())


@pytest.fixture
def page(browser_page, app):  # noqa: F811
    expect.set_options(timeout=30_000)
    strays = confine(browser_page, app.url)
    assert "default-src 'self'" in browser_page.goto(app.url).headers["content-security-policy"]
    yield browser_page
    assert strays == []
    browser_page.reload()  # which ends the tab's session
    wait_until(lambda: browser_page.wait_for_timeout(100) or not files_of(app))


def press(page, name, role="button"):
    page.get_by_role(role, name=name).click()


def pick(page, label, option):
    page.get_by_label(label).click()
    page.get_by_role("option", name=option).click()
    expect(page.get_by_role("option")).to_have_count(0)  # the list fades out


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
    expect(page.locator("#status")).to_contain_text("Q4: scoring, ")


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
    press(page, "More for the comparison")
    pick(page, "True ratings of empathy", "concern")
    press(page, "Score the file")
    comparison = page.frame_locator("#comparison iframe").locator("main")
    expect(comparison).to_contain_text("Corrected estimates")
    expect(comparison).to_contain_text("Q7 empathy, perspective − objective")
    expect(page.locator("#status")).to_contain_text("Column Q4: scored 46 answers.")
    assert " --" not in page.locator("body").inner_text() + comparison.inner_text()
    assert page.evaluate("window.ran") is None

    with page.expect_download() as download:
        press(page, "Download the scores")
    assert download.value.suggested_filename == "survey.predictions.sav"
    columns = "--text-column", "Q4", "--text-column", "Q7"
    assert wassa("predict", "survey.sav", *columns, "--model", toy_model, "-o", "o.sav").status == 0
    pd.testing.assert_frame_equal(
        pd.read_spss(download.value.path()), pd.read_spss("o.sav"), atol=1e-4
    )
    with page.expect_download() as download:
        press(page, "Download the comparison")
    assert "Angelopoulos" in download.value.path().read_text(encoding="utf-8")
    assert files_of(app)


def test_a_second_press_gets_its_own_columns_scores(page):
    start_a_long_run(page)
    press(page, "Q4", "checkbox")
    press(page, "Other columns")
    press(page, "Q7", "checkbox")
    press(page, "Score the file")
    expect(page.locator("#status")).to_have_text("Column Q7: scored 10,000 answers.")
    report = page.frame_locator("#file-result iframe").locator("main")
    expect(report).to_contain_text("We had no warning")
    expect(report).not_to_contain_text("I am sorry")


def test_a_second_essay_gets_its_own_scores_once_a_run_is_cancelled(page, app):
    expect(page.locator("#worth")).to_contain_text("not a clinical instrument")
    start_a_long_run(page)  # so that both essays are waiting at once
    press(page, "One essay", "tab")
    score_essay(page, "This first one did not move me at all.")
    expect(page.locator("#essay-result")).to_have_text("Scoring…")
    score_essay(page, ESSAY)
    press(page, "A survey file", "tab")
    expect(page.locator("#status progress")).not_to_have_attribute("value", "0")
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
    expect(page.locator("#status progress")).to_have_count(0)
    assert files_of(app) == ["survey.csv"]
    press(page, "Score the file")
    expect(page.locator("#status")).to_have_text("Column Q4: scored 46 answers.")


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
