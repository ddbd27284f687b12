"""One headless Chromium for every page test."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import pytest
from lab import PATIENCE_S, Lab, open_lab
from playwright.sync_api import Browser, BrowserContext, expect, sync_playwright

FLAGS = ["--disable-gpu", "--disable-quic"]


@pytest.fixture(scope="session")
def browser() -> Iterator[Browser]:
    chromium = shutil.which("chromium")
    assert chromium, "install chromium"
    expect.set_options(timeout=PATIENCE_S * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture
def tabs(browser: Browser) -> Iterator[BrowserContext]:
    """A fresh profile. A script error or a breach of the page's policy fails the test."""
    errors: list[str] = []
    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        context.set_default_timeout(PATIENCE_S * 1000)
        context.on("weberror", lambda failure: errors.append(str(failure.error)))
        context.on("console", lambda line: "Policy" in line.text and errors.append(line.text))
        context.on("dialog", lambda dialog: dialog.accept())
        yield context
    assert errors == []


@pytest.fixture
def lab(cogflow: Path, tmp_path: Path) -> Iterator[Lab]:
    with open_lab(cogflow, tmp_path) as opened:
        yield opened
