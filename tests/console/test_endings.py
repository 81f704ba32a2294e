"""A study's page ends as the terminal does, however the study ended."""

import attrs
import pytest
from typer.testing import CliRunner

import warcoach
from warcoach.adapters.cli import app
from warcoach.adapters.cli.watcher import TerminalWatcher
from warcoach.adapters.storage.learning import FORMAT, read_learning
from warcoach.adapters.storage.results import Results, ResultsWriter
from warcoach.domain.learn.ending import learning_ending
from warcoach.domain.learn.records import LineChange
from warcoach.domain.study.records import GameRecord
from warcoach.domain.study.summary import summarise
from warcoach.tests.helpers.browser import assert_ends_as, assert_fits_a_phone, expect, run_copied
from warcoach.tests.helpers.console import COLONY_GAME, sweep_of
from warcoach.tests.helpers.learning_games import RAIDS
from warcoach.tests.helpers.study_games import run


@pytest.fixture
def interrupt(monkeypatch):
    """Runs a command, with Ctrl-C after so many *games*. Gives what it printed."""

    def until(games, *arguments):
        def count(watcher, record):
            if next(left, None) is None:
                raise KeyboardInterrupt

        left = iter(range(games))
        with monkeypatch.context() as patched:
            patched.setattr(TerminalWatcher, "game_ended", count)
            done = CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)
        assert done.exit_code == 130
        return done.stderr

    return until


def test_a_comparison_that_is_stopped_runs_out_of_budget_and_ends(page, folder, interrupt):
    flags = ["--game", COLONY_GAME, "--llm", "fake", "--pairs", 2, "--workers", 1]
    compare, headline = ["compare", *flags, "--out", folder / "it"], page.locator(".headline")
    printed = interrupt(2, *compare)
    page.goto("/#/study?path=it")
    assert_ends_as(page, printed, headline)
    for more, words in (
        (["--max-requests", 1], "Stopped early: the budget"),
        ([], "raise --pairs"),
    ):
        printed = run(*compare, *more)
        expect(page.locator(".ending")).to_contain_text(words)
        assert_ends_as(page, printed, headline)
    assert "8 games" in run_copied(page.locator(".command", has_text="review"))


def test_a_run_of_learn_that_is_stopped_and_then_proves_nothing(page, folder, interrupt, tmp_path):
    pytest.importorskip("numpy")
    flags = ["--game", RAIDS, "--games", 40, "--pairs", 2, "--workers", 1]
    learn = ["learn", *flags, "--out", folder / "it", "--to", tmp_path / "new.toml"]
    headline, ending = page.locator(".headline"), page.locator(".ending")
    printed = interrupt(12, *learn)
    page.goto("/#/learning?path=it")
    expect(page.locator("h1")).to_contain_text("the built-in bot")
    expect(headline).to_have_text("Stopped during the search.")
    expect(ending).to_contain_text("no advice was written")
    assert_ends_as(page, printed, headline)

    printed = run(*learn)
    expect(ending).to_contain_text("not yet proven, so no advice was written")
    assert_ends_as(page, printed, headline)
    assert_fits_a_phone(page)

    learning = read_learning(folder / "it")
    summary = summarise(Results(folder / "it" / "test").progress())
    for verdict, words in (
        ({"verdict": "equivalent", "more_pairs": None}, "showed no gain"),
        ({"reason": "a bot raised", "more_pairs": None}, "could give no verdict"),
    ):
        other = attrs.evolve(summary, effects=[attrs.evolve(summary.effects[0], **verdict)])
        outcome, step, *_ = learning_ending(learning, other, "it").lines()
        assert words in outcome and "no advice was written" in outcome and "new --out" in step

    values = [warcoach.Rule(advise={"WAVE": 12})]
    lines = [LineChange(file="bot.py", line=3, was="WAVE = 8", now="WAVE = 12")]
    tuning = attrs.evolve(learning, constants={"WAVE": 8}, rules=values, changes=lines, rounds=[])
    FORMAT.write(folder / "it" / "learn.json", learning=tuning)
    expect(page.locator("h1")).to_contain_text("Tuning")
    expect(page.locator(".card").nth(1)).to_have_text("ValuesValueWAVE = 12, in place of 8")
    expect(ending.locator("code").first).to_have_text("bot.py, line 3: WAVE = 12")
    page.get_by_role("link", name="The final test").click()
    expect(page.locator("h1")).to_contain_text("Comparison")
    expect(ending).to_be_hidden()


def test_a_run_of_learn_that_cannot_go_on_says_why(page, folder, tmp_path):
    pytest.importorskip("numpy")
    (tmp_path / "words.toml").write_text('name = "words"\n[fields.motto]\nkind = "text"\n')
    flags = ["--game", RAIDS, "--games", 24, "--workers", 1, "--contract", tmp_path / "words.toml"]
    with pytest.raises(ValueError, match="no advice to try") as stop:
        run("learn", *flags, "--out", folder / "it", "--to", tmp_path / "new.toml")
    page.goto("/#/learning?path=it")
    expect(page.locator(".headline")).to_contain_text(str(stop.value))
    expect(page.locator(".ending")).to_contain_text("no advice was written")


def test_a_tie_is_no_lead_and_figures_are_rounded_as_in_the_terminal(page, folder):
    with ResultsWriter(folder / "it", sweep_of(1)) as results:
        for index in range(4):
            results.keep(
                GameRecord(index=index, result=("win", "loss")[index % 2], lead=0.0625), b""
            )
    page.goto("/#/study?path=it")
    expect(page.locator(".card").first).to_contain_text("share the lead.Their scores are equal")
    expect(page.locator("#matches tbody tr").first).to_contain_text(f"{6.25:+.1f}")
