"""The Live page, in a real Chromium: green is confirmed, and red is earned."""

import re
import subprocess
import sys
import threading
from contextlib import ExitStack

import pytest

import warcoach
from warcoach import Advisor, Observation, Policy, Setup
from warcoach.adapters.llm import server_check
from warcoach.adapters.storage import live
from warcoach.adapters.wiring import open_game
from warcoach.games.rts import Bot, BotRunner
from warcoach.tests.helpers.browser import assert_fits_a_phone, expect
from warcoach.tests.helpers.colony import COLONY, GROW, QUIET_COLONY, Answers
from warcoach.tests.helpers.console import wait_for
from warcoach.tests.helpers.llm_server import HANG, ModelServer
from warcoach.tests.helpers.rts import Scene

END_TURN = {"actions": [{"kind": "end_turn", "params": {}}]}
BOT = """
import warcoach
from openwar3 import Bot
class Mine(warcoach.Coached, Bot):
    def {hook}(self, g):
        raise KeyError("in {hook}")
"""


@pytest.fixture(autouse=True)
def quick_checks(monkeypatch):
    monkeypatch.setattr(live, "POLL_SECONDS", 0.03)
    monkeypatch.setattr(server_check, "CHECK_SECONDS", 0.03)


class LivePage:
    def __init__(self, page, console):
        self.alarm, self.notes = page.locator("#alarm"), page.locator(".subject .notes")
        self.state, self.trouble = page.locator(".subject .title .pill"), page.locator(".clipped")
        self._console = console
        page.goto("/")

    def metric(self, name):
        text = self._console.http.get("/metrics").text
        return [float(one) for one in re.findall(rf"(?m)^warcoach_{name}{{.*}} (.*)$", text)]


@pytest.fixture
def shown(page, console):
    return LivePage(page, console)


@pytest.fixture
def skip_seconds(monkeypatch):
    """Moves the console's clock on, while the bot goes on writing."""

    def skip(seconds):
        def later(entry, alive, heard, now):
            return condition_of(entry, alive=alive, heard=heard + seconds, now=now + seconds)

        monkeypatch.setattr(live, "condition_of", later)

    condition_of = live.condition_of
    return skip


def client_of(server, **options):
    return warcoach.connect("chat", base_url=server.url, model="stub", **options)


def skirmish():
    game = open_game("skirmish")
    match = game.start(game.resolve(Setup(game="skirmish")))
    while not match.awaits_actions:
        match.advance()
    return match


def test_a_bot_file_that_fails_is_an_alarm_while_it_plays_and_after(page, shown, tmp_path):
    cases = {
        "on_tick": ("broken", "has stopped: 20 ticks in a row", "--speed", "4"),
        "on_start": ("gone", "has stopped: on_start raised", "--minutes", "0.1"),
        "coach_facts": ("gone", "has raised 4 exceptions", "--minutes", "0.4"),
    }
    with ExitStack() as running, ModelServer({"posture": "hold"}) as server:
        for seed, (hook, (_, _, *flags)) in enumerate(cases.items()):
            (tmp_path / f"{hook}.py").write_text(BOT.format(hook=hook))
            play = ["play", "--bot", f"{hook}.py", "--base-url", server.url, "--every", "5", *flags]
            words = [sys.executable, "-m", "warcoach", *play, "--seed", str(seed), "--json"]
            match = running.enter_context(subprocess.Popen(words, cwd=tmp_path))
            running.callback(match.kill)
        for seed, (hook, (state, reason, *_)) in enumerate(cases.items()):
            row = page.locator(".roster tr", has_text=f"seed {seed}")
            expect(row).to_contain_text(re.compile(f"{state}.*{reason}.*KeyError: 'in {hook}'"))
        expect(shown.alarm).to_contain_text("and 2 more")
        assert shown.metric("up") == [0, 0, 0]


def test_a_coached_bot_that_raises_under_the_games_own_runner(shown):
    class Mine(warcoach.Coached, Bot):
        llm = Answers("{}")

        def on_start(self, g):
            super().on_start(g)
            warcoach.publish(self.advisor)

        def on_tick(self, g):
            super().on_tick(g)
            raise KeyError("after the coach")

    scene = Scene()
    runner = BotRunner(Mine, scene.g)
    for errors, state in ((1, "raised"), (3, "broken"), (20, "gone")):
        while runner.errors < errors:
            runner.tick()
            scene.match.step()
        expect(shown.state).to_have_text(state)
        expect(shown.notes).to_contain_text("KeyError: 'after the coach'")


def test_an_exit_with_a_message_is_a_crash(shown):
    with pytest.raises(SystemExit), Advisor(None, COLONY) as advisor:
        warcoach.publish(advisor)
        sys.exit("fatal")
    expect(shown.alarm).to_contain_text(re.compile("GONE.*SystemExit: fatal"))


def test_a_request_that_hangs_shows_with_how_long(shown, skip_seconds):
    match = skirmish()
    with (
        ModelServer(END_TURN, HANG) as server,
        client_of(server) as llm,
        Policy(llm, match.rulebook, timeout=300) as policy,
    ):
        warcoach.publish(policy)
        policy.act(match.observe())
        expect(shown.state).to_have_text("ok")
        turn = threading.Thread(target=policy.act, args=[match.observe()])
        turn.start()
        expect(shown.notes).to_contain_text("A request has been out for")
        skip_seconds(16)
        expect(shown.alarm).to_contain_text(re.compile(r"HUNG.*out for \d\d+ s.*usually takes"))
        assert shown.metric("up") == [0]
    turn.join()


def test_a_server_that_stops_and_returns_between_requests_shows_with_no_request(page, shown):
    server = ModelServer(GROW)
    with client_of(server) as llm, Advisor(llm, COLONY, latency=0) as advisor:
        warcoach.publish(advisor)
        with server:
            advisor.tick(0, Observation)
            advisor.tick(1, Observation)
            expect(shown.notes).to_contain_text(re.compile("came .* s ago.*within 19 game seconds"))
            expect(page.locator(".pair h2").first).to_have_text("Plan in force 1 game second old")
            wait_for(lambda: server.connections > 1)
        expect(shown.alarm).to_contain_text(re.compile("DOWN.*stopped taking connections"))
        assert shown.metric("up") == [0]

        for seconds in (20, 40):
            advisor.tick(seconds, Observation)
        expect(shown.notes).to_contain_text(re.compile("cannot reach.*within 20 game seconds.$"))
        with ModelServer(GROW, port=server.port) as returned:
            expect(shown.trouble).to_contain_text("The server is back")
            expect(shown.alarm).to_be_hidden()
            assert (len(server.requests), returned.requests) == (1, [])
            for seconds in (60, 80):  # The client may still hold back the first.
                advisor.tick(seconds, Observation)
            expect(shown.state).to_have_text("ok")
            expect(shown.trouble).to_have_text("none")
            expect(shown.notes).to_contain_text(re.compile(r"Last failure, \d+ s ago"))


def test_a_fallback_and_a_spent_budget_are_no_outage(shown, caplog):
    match = skirmish()
    with (
        ModelServer(END_TURN, "no idea", "no idea", "no idea") as server,
        client_of(server, budget=warcoach.Budget(max_requests=4)) as llm,
        Policy(llm, match.rulebook, repairs=0) as policy,
    ):
        warcoach.publish(policy)
        for state, words in (
            ("ok", "none"),
            ("fallback", "The last request failed"),
            ("fallback", "The last request failed"),
            ("failing", "3 of the last 4 requests failed"),
            ("budget spent", "The budget of 4 requests is spent"),
        ):
            policy.act(match.observe())
            expect(shown.state).to_have_text(state)
            expect(shown.trouble).to_contain_text(words)
            expect(shown.alarm).to_be_visible(visible=state == "failing")
    assert "is down" not in caplog.text and "the reply was of no use" in caplog.text


def test_silence_is_counted_and_named_and_a_null_remark_is_no_fault(page, shown):
    with Advisor(Answers('{"why": null}'), QUIET_COLONY, latency=0) as advisor:
        warcoach.publish(advisor)
        for seconds in (0, 20, 40):
            advisor.tick(seconds, Observation)
        expect(shown.state).to_have_text("no advice")
        expect(page.locator(".figures")).to_contain_text("3 usable of 3 · 3 silent")
        expect(page.locator(".pair")).to_contain_text("The last reply left it to the rules.")
        expect(page.locator(".kept")).to_have_text(
            re.compile("gives no advice, so the rules decide.$")
        )
        assert (shown.metric("silent_total"), shown.metric("up")) == ([3], [1])
        assert_fits_a_phone(page)


def test_a_flag_is_trouble(shown):
    with Advisor(Answers(GROW), COLONY, latency=0) as advisor:
        warcoach.publish(advisor)
        for number in range(7):
            advisor.tick(20 * number, Observation)
        expect(shown.trouble).to_contain_text("Advice is never adopted")


def test_picking_a_row_leaves_the_list_where_it_is(page, shown):
    with ExitStack() as running:
        for number in range(14):
            warcoach.publish(running.enter_context(Advisor(None, COLONY)), f"bot {number}")
        expect(page.locator(".roster tbody tr")).to_have_count(14)
        page.locator(".roster .scrolls").evaluate("list => list.scrollTop = 999")
        last = page.locator(".roster a").last
        last.click()
        expect(page.locator(".subject h2")).to_have_text(last.inner_text())
        expect(last).to_be_in_viewport()
        assert "id=" in page.url


def test_codes_have_their_labels_on_the_page_and_none_in_the_status(shown, page, console):
    llm, contract = Answers('{"keep": {"hpea": 7}}'), warcoach.load_contract("warcraft")
    with Advisor(llm, contract, latency=0) as advisor, warcoach.publish(advisor):
        wait_for(lambda: advisor.tick(0, Observation) or advisor.status().plan)
        expect(page.locator(".field dd", has_text="7 hpea (worker 75)")).to_have_count(2)
        assert console.get("live")["entries"][0]["status"]["plan"] == {"keep": {"hpea": 7}}
