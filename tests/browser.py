"""A page in the system's Chromium. Import the fixture, and mark the test `slow`."""

import shutil

import pytest


@pytest.fixture
def browser_page():
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if chromium is None:
        pytest.skip("install Chromium and put it on PATH to run the browser tests")
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium)
        yield browser.new_page(viewport={"width": 1280, "height": 900})
        browser.close()
