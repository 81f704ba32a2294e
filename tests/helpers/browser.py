"""What the tests in a real Chromium share. Importing this skips a module if there is none."""

import shlex
import sys

import pytest

from warcoach.tests.helpers.console import CHROMIUM, PATIENCE
from warcoach.tests.helpers.study_games import run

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


def assert_ends_as(page, printed, conclusion):
    """The page's *conclusion* was *printed*, and its ending is the last that was."""
    expect(page.locator(".ending")).to_be_visible()
    said, ending = " ".join(printed.split()), page.locator(".ending :is(p, code)")
    assert conclusion.inner_text() in said
    assert said.endswith(" ".join(ending.all_inner_texts()))


def run_copied(command, *more):
    """What the text in a page's *command* prints, when it is split as this system's shell would."""
    typed = command.locator("code").inner_text()
    program, *words = shlex.split(typed.replace("\\", "/") if sys.platform == "win32" else typed)
    assert program == "warcoach"
    return run(*words, *more)
