"""What the tests in a real Chromium share. Importing this skips a module if there is none."""

import pytest

from warcoach.tests.helpers.console import CHROMIUM, PATIENCE

expect = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed").expect
if not CHROMIUM:
    pytest.skip("no chromium is on the PATH", allow_module_level=True)
expect.set_options(timeout=1000 * PATIENCE)


def assert_inert(page):
    assert page.locator("main script, main img, #alarm script, #alarm img").count() == 0
    assert page.evaluate("window.ran") is None


def assert_fits_a_phone(page):
    page.set_viewport_size({"width": 375, "height": 700})
    page.wait_for_function("() => document.documentElement.scrollWidth <= innerWidth")
