"""What a replay's page says of each decision, in a real Chromium."""

import json
import re
import shutil
from pathlib import Path

from warcoach import ProviderError
from warcoach.tests.helpers.browser import expect, run_copied
from warcoach.tests.helpers.colony import Answers
from warcoach.tests.helpers.console import COLONY_GAME, record

MORE = {"priority": ["hhou"], "keep": {"hhou": 4}}


def test_an_extra_key_and_a_failed_request_cost_no_more_than_they_did(page, folder):
    llm = Answers('{"stance": "grow", "mood": "calm"}', ProviderError("no reply"))
    record(folder / "match.jsonl", COLONY_GAME, llm)
    page.goto("/#/replay?path=match.jsonl&decision=1")
    expect(page.locator(".kept dt")).to_have_text(["stance", "extra key"])
    page.keyboard.press("]")
    expect(page.locator(".fork")).to_contain_text("that of decision 1 stayed in force")


def test_every_field_is_in_sight_and_the_events_take_keys(page, folder):
    advice = {"posture": "attack", "workers": {"gold": 4, "lumber": 1}, "avoid": ["hpea"]}
    record(folder / "match.jsonl", "rts", Answers(json.dumps(advice | MORE)), minutes=0.2)
    page.goto("/#/replay?path=match.jsonl&t=10")
    fields = page.locator(".in-force .field")
    expect(fields).to_have_count(5)
    for field in fields.all():
        expect(field).to_be_in_viewport(ratio=1)

    expect(page.locator(".loaded")).to_have_attribute("style", "width: 100%;")
    page.keyboard.press("Home")
    lines = page.locator(".events button")
    expect(lines.first).to_have_attribute("tabindex", "0")
    page.locator(".in-force").click()
    for _ in range(3):  # past the buttons above the list
        if not page.locator(".events :focus").count():
            page.keyboard.press("Tab")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(lines.nth(1)).to_be_focused()
    expect(page.locator(".time")).to_contain_text(lines.nth(1).locator("time").inner_text())


def test_a_real_small_model_that_said_nothing_is_shown_so_and_can_be_forked(page, folder):
    """SmolLM2-360M-Instruct, at 8 bits on llama-cpp-python, wrote the replies of this replay."""
    shutil.copy(Path(__file__).with_name("real_model.jsonl"), folder)
    page.goto("/#/replays")
    page.locator("tbody tr", has_text="SmolLM2-360M").click()
    expect(page.locator(".marks .info")).to_have_count(4)
    page.get_by_label("Decision 2 at 0:30: no advice").click()
    said = re.compile('Reply from SmolLM2-360M.*"posture": null.*1,220 tokens in, 42 out')
    expect(page.locator(".said")).to_contain_text(said)
    expect(page.locator(".kept .dropped")).to_have_count(0)
    expect(page.locator(".fork")).to_contain_text("The reply gave no advice")
    expect(page.locator(".fork .command")).to_be_in_viewport(ratio=1)
    run_copied(page.locator(".fork .command"), "--seeds", 1, "--workers", 1)
    page.goto("/#/replays")
    page.get_by_role("link", name="Fork").click()
    expect(page.locator(".heading")).to_contain_text("360Mbefore decision 2, then rules alone")
