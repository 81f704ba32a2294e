"""Each command that a page offers runs as it is copied, and its result appears in the console."""

import re
import shutil
from pathlib import Path

import pytest

import warcoach
from warcoach.tests.helpers.browser import assert_ends_as, assert_fits_a_phone, expect, run_copied
from warcoach.tests.helpers.colony import GROW, Answers
from warcoach.tests.helpers.console import COLONY_GAME, record

QUICK = "--seeds", 1, "--workers", 1
BOT = Path(__file__).parents[2] / "examples" / "bots" / "coached_army_bot.py"


@pytest.fixture(autouse=True)
def elsewhere(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def fork_at(page, path, decision):
    """Runs the page's command, and opens the fork from the list. Gives what was printed."""
    page.goto(f"/#/replay?decision={decision}&path={path}")
    typed = page.locator(".fork .command")
    expect(typed).to_be_in_viewport(ratio=1)
    printed = run_copied(typed, *QUICK)
    page.goto("/#/replays")
    page.get_by_role("link", name="Fork").first.click()
    expect(page.locator(".decision h2")).to_have_text(f"Decision {decision}")
    return printed


def test_the_commands_of_empty_pages_write_into_the_consoles_folder(page, folder):
    page.goto("/")
    expect(page.locator(".command", has_text=str(folder))).to_have_count(2)
    page.goto("/#/results")
    expect(page.locator(".command", has_text=str(folder))).to_have_count(3)
    run_copied(page.locator(".command", has_text="compare"), "--pairs", 1, "--workers", 1)
    expect(page.locator(".tile")).to_contain_text("Comparison in skirmish")
    page.goto("/#/replays")
    run_copied(page.locator(".command", has_text="skirmish"), "--minutes", 0.1)
    expect(page.locator("tbody tr")).to_contain_text("skirmish")


def test_a_fork_opens_at_its_change_and_ends_as_the_terminal_does(page, folder):
    record(folder / "it's.jsonl", COLONY_GAME, Answers(GROW))
    printed = fork_at(page, "it's.jsonl", 2)
    was_and_now = ["wasstance grow", re.compile("^nowremoved")]
    expect(page.locator(".change .field")).to_have_text(was_and_now)
    expect(page.locator(".decision .title")).to_contain_text("changed by the fork")
    expect(page.locator(".marks .changed")).to_have_accessible_name(re.compile("^Decision 2 "))
    expect(page.locator(".heading")).to_contain_text("before decision 2, then")
    assert_ends_as(page, printed, page.locator(".notes .info"))
    expect(page.locator(".fork .command")).to_be_in_viewport(ratio=1)
    assert_fits_a_phone(page)


def test_a_silent_decision_of_a_bot_file_in_a_study_is_forked_with_a_plan(page, folder, tmp_path):
    played = warcoach.play(llm=Answers("{}"), bot=BOT, minutes=0.2, out=tmp_path)
    inside = folder / "study" / "replays" / "000" / "000000.jsonl"
    inside.parent.mkdir(parents=True)
    (folder / "study" / "study.json").touch()
    shutil.move(played.replay, inside)
    fork_at(page, inside.relative_to(folder).as_posix(), 1)
    expect(page.locator(".change .field")).to_have_text(["wasno advice", re.compile("^nowposture")])
    expect(page.locator(".fork")).to_contain_text("only if you trust")
    page.get_by_role("link", name="A fork of 000000.jsonl at decision 1").click()
    expect(page.locator(".conditions")).to_contain_text("study/replays/000/000000.jsonl")


def test_a_turn_that_the_rules_took_is_forked_with_a_random_reply(page, folder):
    record(folder / "turns.jsonl", "skirmish", minutes=0.1)
    fork_at(page, "turns.jsonl", 1)
    expect(page.locator(".said")).to_contain_text("Reply from random replies")
