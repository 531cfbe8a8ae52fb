"""The browser for whole launches."""

import shutil

import pytest


@pytest.fixture(scope="module")
def strict_browser():
    """It keeps no third party's cookies, as Safari does not."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--test-third-party-cookie-phaseout"]
        )
