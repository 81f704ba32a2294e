"""Which model a command asks, for how long, and what it says about that."""

import json

import pytest

from warcoach.adapters.library.arena import RefereeOptions
from warcoach.tests.helpers.command import last_json, warcoach
from warcoach.tests.helpers.llm_server import ModelServer

SHORT = ("--minutes", 0.1)

OVERRIDING_BOT = """
import openwar3, warcoach

class Mine(warcoach.Coached, openwar3.Bot):
    llm = warcoach.connect("chat", base_url="URL", model="own")

    def make_advisor(self, g):
        return warcoach.Advisor(self.llm, warcoach.load_contract("warcraft"), every=5, timeout=20)
"""
OWN_LOOP_BOT = """
import openwar3, warcoach

llm = warcoach.connect("chat", base_url="URL", model="own")

class Mine(openwar3.Bot):
    def on_start(self, g):
        self.observer = warcoach.Observer(g)
        self.advisor = warcoach.Advisor(llm, warcoach.load_contract("warcraft"), latency=2)

    def on_tick(self, g):
        self.advisor.tick(g.clock(), self.observer.observe)
"""
NOISY_BOT = """
import atexit, os, subprocess, sys, openwar3

print("noise on loading")
atexit.register(os.write, 1, b"noise on leaving\\n")

class Noisy(openwar3.Bot):
    def on_start(self, g):
        os.write(1, b"noise from C\\n")
        subprocess.run([sys.executable, "-S", "-c", "print('noise from a child')"])
"""


@pytest.fixture
def server():
    with ModelServer({"posture": "attack"}) as running:
        yield running


def test_every_command_that_asks_a_model_says_where(tmp_path, server):
    pytest.importorskip("matplotlib")
    (tmp_path / "spec.toml").write_text('game = "rts"\npairs = 1\nminutes = 0.1')

    def run(*arguments):
        model = ("--base-url", f"{server.url}?key=hidden", "--model", "test-model", "--json")
        done = warcoach(*arguments, *model, cwd=tmp_path)
        assert server.url in done.stderr and "hidden" not in done.stderr
        return last_json(done)

    replay = run("play", *SHORT)["replay"]
    run("fork", replay, "--decision", 1, "--ask", "--seeds", 1, "--workers", 1)
    run("report", run("sweep", "spec.toml", "--workers", 1)["out"])
    run("doctor", "--count", 1)
    run("arena", "match", "idle", "idle", "--lockstep", *SHORT)


@pytest.mark.parametrize(("flags", "seconds"), [((), 300), (("--speed", 100), 8)])
def test_only_live_play_has_a_short_deadline(tmp_path, flags, seconds):
    replay = last_json(warcoach("play", *SHORT, *flags, "--json", cwd=tmp_path))["replay"]
    header = json.loads((tmp_path / replay).read_bytes().splitlines()[0])
    assert header["coaching"]["timeout"] == seconds


def test_a_study_has_the_long_deadline_and_one_begun_with_the_short_one_resumes(tmp_path):
    compare = ("compare", *SHORT, "--llm", "fake", "--workers", 1, "--pairs")
    warcoach(*compare, 2, "--out", "new", cwd=tmp_path)
    arms = json.loads((tmp_path / "new" / "study.json").read_text())["study"]["arms"]
    assert {arm["coaching"]["timeout"] for arm in arms} == {300}
    warcoach(*compare, 2, "--out", "old", "--timeout", 8, cwd=tmp_path)
    assert "already played" in warcoach(*compare, 3, "--out", "old", cwd=tmp_path).stderr


@pytest.mark.parametrize(
    ("llm", "lockstep", "wait", "expected"),
    [
        ("chat", True, None, (600, 300)),
        ("chat", True, 30, (30, 15)),
        ("chat", False, None, (30, 8)),
        ("heuristic", True, None, (30, 15)),
    ],
)
def test_a_referee_outwaits_its_bots_model(server, llm, lockstep, wait, expected):
    referee = RefereeOptions(llm, base_url=server.url, no_cache=True, wait=wait, lockstep=lockstep)
    rules, told = (
        referee.match_rules(),
        json.loads(referee.environment(1)["WARCOACH_ARENA_SETTINGS"]),
    )
    assert (rules.wait_seconds, told["timeout"]) == expected


@pytest.mark.parametrize("code", [OVERRIDING_BOT, OWN_LOOP_BOT], ids=["override", "own loop"])
def test_with_llm_off_a_bot_asks_no_model_of_its_own(tmp_path, server, code):
    (tmp_path / "bot.py").write_text(code.replace("URL", server.url))
    done = warcoach("play", "--bot", "bot.py", "--minutes", 1, "--llm", "off", cwd=tmp_path)
    assert not server.requests
    assert "exception" not in done.stdout + done.stderr


def test_the_commands_model_advises_a_bot_that_overrides_make_advisor(tmp_path, server):
    (tmp_path / "bot.py").write_text(OVERRIDING_BOT.replace("URL", server.url))
    model = ("--base-url", server.url, "--model", "named", "--json")
    status = last_json(warcoach("play", "--bot", "bot.py", *SHORT, *model, cwd=tmp_path))["status"]
    assert {body["model"] for body in server.bodies} == {"named"}
    assert sum(status["adopted"].values()) + sum(status["vetoed"].values()) == 1


@pytest.mark.parametrize(
    "arguments",
    [
        ("play", "--bot", "bot.py"),
        ("compare", "--enemy-bot", "bot.py", "--pairs", 2, "--workers", 1),
        ("arena", "match", "bot.py", "idle", "--lockstep"),
    ],
    ids=lambda arguments: arguments[0],
)
def test_whatever_a_bot_prints_json_output_stays_json(tmp_path, arguments):
    (tmp_path / "bot.py").write_text(NOISY_BOT)
    done = warcoach(*arguments, *SHORT, "--json", cwd=tmp_path)
    assert last_json(done) and "noise" not in done.stdout
    logs = "".join(log.read_text() for log in tmp_path.rglob("*.log"))
    assert "noise from a child" in done.stderr + logs
