"""The real command, in a real browser."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections import namedtuple
from pathlib import Path

import pandas as pd
import pytest
import requests

from tests.browser import browser_page  # noqa: F401
from tests.toy import CASES, ROOT

pytest.importorskip("gradio")
expect = pytest.importorskip("playwright.sync_api").expect

App = namedtuple("App", "process url temporary")

MARKUP = "<script>window.ran = 1</script> <img src=x> **bold** ${7*7} {{7}} @children"
ESSAY = f"I wish I could help those poor families. {MARKUP} It breaks my heart to read of them."


@pytest.fixture
def app(toy_model, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    temporary, log = tmp_path / "temporary", tmp_path / "log"
    temporary.mkdir()
    with log.open("w") as messages:
        process = subprocess.Popen(
            [sys.executable, "-m", "wassa_tf", "app", "--port", str(port), "--model", toy_model],
            env=os.environ | {"TMPDIR": str(temporary), "PYTHONPATH": str(ROOT)},
            stderr=messages,
        )
    url = f"http://127.0.0.1:{port}/"
    try:
        wait_until(lambda: url in log.read_text() or process.poll() is not None, seconds=180)
        assert process.poll() is None, log.read_text()
        yield App(process, url, temporary)
    finally:
        process.kill()
        process.wait()
    assert "Traceback" not in log.read_text(), log.read_text()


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


def drop(page, name, content):
    file = {"name": name, "mimeType": "text/csv", "buffer": content}
    page.locator("input[type=file]").set_input_files(file)


@pytest.mark.slow
def test_an_essay_and_a_survey_are_scored_in_private(browser_page, app, toy_model, wassa):  # noqa: F811
    page, survey = browser_page, CASES / "same/qualtrics.csv"
    expect.set_options(timeout=30_000)
    strays = confine(page, app.url)
    assert "default-src 'self'" in page.goto(app.url).headers["content-security-policy"]
    expect(page.locator("#worth")).to_contain_text("not a clinical instrument")
    expect(page.locator("#worth")).to_contain_text(f"empathy: {toy_model}, r ")

    page.get_by_label("Essay", exact=True).fill(ESSAY)
    page.get_by_role("button", name="Score the essay").click()
    result = page.frame_locator("#essay-result iframe")
    expect(result.locator(".tile.empathy")).to_contain_text("90% interval")
    expect(result.locator(".tile.emotion")).to_contain_text("probability")
    expect(result.locator(".card.distress p")).to_contain_text(ESSAY)
    expect(result.locator("mark").first).to_have_text("I wish I could help those poor families.")
    expect(result.locator("script, img")).to_have_count(0)

    page.get_by_role("tab", name="A survey file").click()
    bad = Path("<b>R&D ${1} **.csv")
    bad.write_text(f"essay,{MARKUP}\n")
    drop(page, bad.name, bad.read_bytes())
    refusal = wassa("predict", bad).err.removeprefix("Error: ")
    assert bad.name in refusal
    expect(page.locator(".problem")).to_have_text(refusal)
    assert files_of(app) == []

    two = (CASES / "refuse/two-text-columns.csv").read_bytes().replace(b"Q7", b"<i>Q7</i>", 1)
    drop(page, "two.csv", two)
    expect(page.locator(".problem")).to_contain_text("more than one column of text")
    column, score = page.get_by_label("Column of essays"), page.get_by_text("Score the file")
    expect(column).to_have_value("")
    column.click()
    page.get_by_role("option").get_by_text("<i>Q7</i>").click()
    score.click()
    report = page.frame_locator("#file-result iframe")
    expect(report.locator("article").first).to_be_visible()
    expect(report.locator("main")).to_contain_text("We had no warning")

    drop(page, survey.name, survey.read_bytes())
    expect(page.locator("#about-file")).to_contain_text("Skipping the Qualtrics question rows")
    expect(column).to_have_value("Q4")
    assert files_of(app) == []
    score.click()
    expect(report.locator("figure svg")).to_have_count(3)
    with page.expect_download() as download:
        page.get_by_text("Download the scores").click()
    assert download.value.suggested_filename == "qualtrics.predictions.csv"
    assert wassa("predict", survey, "--model", toy_model).status == 0
    pd.testing.assert_frame_equal(
        pd.read_csv(download.value.path()), pd.read_csv("qualtrics.predictions.csv"), atol=1e-4
    )
    assert "poor families" not in page.evaluate("JSON.stringify([localStorage, sessionStorage])")

    assert files_of(app)
    page.reload()
    wait_until(lambda: page.wait_for_timeout(100) or not files_of(app))

    with requests.Session() as client:
        client.trust_env = False
        assert client.get(app.url, headers={"Host": "other.invalid"}).status_code == 400
        assert "fetches nothing" in client.get(f"{app.url}gradio_api/file={app.url}").text
        upload = f"{app.url}gradio_api/upload"
        assert client.post(upload, data=iter([])).status_code == 411
        # Not through the browser, whose requests Playwright cannot intercept at this size.
        assert "over 100 MB" in client.post(upload, files={"files": bytes(101 << 20)}).text
    assert files_of(app) == []

    page.get_by_role("tab", name="A survey file").click()
    rows = "".join(f"I feel so sorry for all {n} of those people.\n" for n in range(100_000))
    drop(page, "long.csv", f"essay\n{rows}".encode())
    score.click()
    expect(page.locator("#status")).to_contain_text("/100k rows")
    app.process.send_signal(signal.SIGINT)
    assert app.process.wait(60) == 0
    assert list(app.temporary.glob("wassa-app-*")) == []
    assert strays == []
