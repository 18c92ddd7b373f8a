"""A page in the system's Chromium. Import the fixture, and mark the test `slow`."""

import shutil
from contextlib import contextmanager

import pytest

WINDOW = {"width": 1280, "height": 900}


@contextmanager
def launched_browser():
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if chromium is None:
        pytest.skip("install Chromium and put it on PATH to run the browser tests")
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium)
        yield browser
        browser.close()


@pytest.fixture
def browser_page():
    with launched_browser() as browser:
        yield browser.new_page(viewport=WINDOW)
