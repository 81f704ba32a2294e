"""`warcoach arena`, as a user runs it."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from random import Random

import pytest
from typer.testing import CliRunner

from warcoach.adapters.arena.environment import bot_settings, model_environment
from warcoach.adapters.arena.sandbox import Sandbox
from warcoach.adapters.cli import app
from warcoach.adapters.settings import Settings
from warcoach.adapters.storage.replay_file import read_replay
from warcoach.domain.errors import SetupError
from warcoach.domain.replay.records import NoticeRecord, TickRecord
from warcoach.tests.helpers.arena import EXAMPLES, WARCOACH, json_lines, live
from warcoach.tests.helpers.command import warcoach

FAULTY = """\ufefffrom openwar3 import Bot\r
class Faulty(Bot):\r
    def on_tick(self, g):\r
        if g.clock() < 2.1:\r
            print("zoë thinks")\r
            1 / 0\r
    def on_end(self, g, reason):\r
        raise KeyError(g.result())\r
"""


def accepted(replay, slot):
    accounts = (tick.slots[slot] for tick in read_replay(replay).of_type(TickRecord))
    return [
        action["do"]
        for account in accounts
        for action, result in zip(account["actions"], account.get("results", ()), strict=True)
        if result == "accepted"
    ]


def test_the_coached_bot_plays_the_match_that_it_plays_locally(tmp_path):
    bot, flags = EXAMPLES / "arena" / "coached_bot.py", ["--minutes=0.5", "--seed=4", "--json"]
    ready, result = json_lines(
        warcoach("arena", "match", bot, "rules", "--lockstep", "--wait=120", *flags, cwd=tmp_path)
    )
    assert ready == {"t": "ready", "join": [None, None]}
    assert (result["t"], result["errors"], result["rated"]) == ("result", [0, 0], False)
    assert re.search(r" ([1-9]) of \1 replies usable", (tmp_path / result["logs"][0]).read_text())
    local = json_lines(warcoach("play", "--bot", bot, *flags, cwd=tmp_path))[-1]
    assert result["state_hash"] == local["state_hash"]
    verified = json_lines(warcoach("replay", result["replay"], "--json", cwd=tmp_path))[-1]
    assert verified["identical"] and verified["state_hash"] == result["state_hash"]


def test_a_remote_bot_joins_and_its_exceptions_are_counted(tmp_path):
    bot = tmp_path / "my bots" / "faulty é.py"
    bot.parent.mkdir()
    bot.write_bytes(FAULTY.encode())
    flags = ["--lockstep", "--wait=120", "--minutes=0.05", "--port=0", "--json"]
    command = [*WARCOACH, "arena", "match", str(bot), "remote", *flags]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        command, cwd=tmp_path, encoding="utf-8", errors="replace", **pipes
    ) as host:
        nobody, url = json.loads(host.stdout.readline())["join"]
        # Not through warcoach(): the guest is meant to see its own bot's traceback.
        joining = [*WARCOACH, "arena", "join", url, str(bot)]
        guest = subprocess.run(joining, cwd=tmp_path, encoding="utf-8", check=True, **pipes)
        output, warnings = host.communicate()
    result = json.loads(output)
    # The guest's last one, in on_end, counts only if it arrives before the referee closes.
    assert nobody is None and result["errors"][0] == 4 and result["errors"][1] >= 3
    assert "raised 4 exception(s)" in warnings
    log = (tmp_path / result["logs"][0]).read_text(encoding="utf-8")
    for text in (log, guest.stdout + guest.stderr):
        assert "zoë thinks" in text and "ZeroDivisionError" in text and "KeyError: 'draw'" in text


@pytest.mark.parametrize("hosted", [False, True])
def test_a_bot_that_always_raises_has_its_errors_in_the_replay(tmp_path, hosted):
    bot = tmp_path / "broken.py"
    bot.write_text(FAULTY.replace("2.1", "999"), encoding="utf-8", newline="")
    sandbox = Sandbox() if hosted else None
    with live(tmp_path, "idle", bot, seconds=4, sandbox=sandbox) as (_, result):
        report = result()
    first, *_, total = notices = read_replay(report.replay).of_type(NoticeRecord)
    assert first.game_seconds < 2 and first.text.startswith(
        "the bot in slot 2 raised an exception."
    )
    assert ("ZeroDivisionError" in first.text) is not hosted
    assert total.text == f"the bot in slot 2 raised {report.errors[1]} exception(s) in all"
    assert len(notices) <= 3 < report.errors[1]
    assert json_lines(warcoach("replay", report.replay, "--json", cwd=tmp_path))[-1]["identical"]


def test_a_file_that_does_not_load_loses_only_its_own_turns(tmp_path):
    bot = tmp_path / "broken.py"
    bot.write_text("import missing_module\n")
    with live(tmp_path, bot, "idle") as (_, result):
        report = result()
    assert report.errors == [1, 0]
    assert "process crashed" in read_replay(report.replay).of_type(NoticeRecord)[0].text
    assert 'broken.py", line 1' in Path(report.logs[0]).read_text()


@pytest.mark.parametrize(("rival", "winner"), [("idle", 2), ("broken.py", None)])
def test_in_a_rated_match_it_loses_by_forfeit(tmp_path, monkeypatch, rival, winner):
    monkeypatch.chdir(tmp_path)
    Path("broken.py").write_text("import missing_module\n")
    with live(tmp_path, "broken.py", rival, seconds=60, rated=True) as (_, result):
        report = result()
    assert (report.winner, report.ended_by) == (winner, "forfeit") and report.game_seconds < 1
    assert CliRunner().invoke(app, ["replay", report.replay]).exit_code == 0


def test_a_bot_starts_in_its_own_folder_with_the_luck_that_it_has_in_play(tmp_path):
    (tmp_path / "mine").mkdir()
    (bot := tmp_path / "mine" / "bot.py").write_text(
        "import random\nopen('luck.txt', 'w').write(str(random.random()))\n"
        "from openwar3 import Bot\nclass Mine(Bot): pass\n"
    )
    with live(tmp_path, bot, "idle") as (_, result):
        assert result().errors == [0, 0]
    assert (tmp_path / "mine" / "luck.txt").read_text() == str(Random("1/0").random())


def test_a_model_gives_orders_through_the_policy(tmp_path):
    told = model_environment(Settings(llm="fake"), "Rush.", 1)
    bot = EXAMPLES / "arena" / "policy_bot.py"
    with live(tmp_path, bot, "idle", seconds=20, extra_environment=told) as (_, result):
        report = result()
    assert report.errors == [0, 0] and accepted(report.replay, 0)
    assert Path(report.logs[0]).read_text().count("s, model:") == 4


def test_the_javascript_bot_plays(tmp_path):
    node = shutil.which("node")
    trial = node and subprocess.run([node, "--experimental-websocket", "-e", "WebSocket"])
    if not trial or trial.returncode:
        pytest.skip("it needs Node 20.10 or later")
    bot = f'cmd:node --experimental-websocket "{EXAMPLES / "arena" / "rush_bot.mjs"}"'
    with live(tmp_path, "idle", bot, seconds=5) as (_, result):
        report = result()
    assert (report.errors, report.skipped) == ([0, 0], [0, 0])
    assert {"gather", "build_near"} <= set(accepted(report.replay, 1))


def test_a_four_bot_ladder_runs_and_resumes_from_one_command(tmp_path):
    bots = ["rules", "idle", "b=idle", "c=idle"]
    command = ["arena", "ladder", *bots, "--games=2", "--minutes=0.05", "--jobs=2"]
    *games, table = json_lines(warcoach(*command, "--json", cwd=tmp_path))
    assert len(games) == table["games"] == 12
    assert [row["games"] for row in table["rows"]] == [6] * 4
    assert {pair["verdict"] for pair in table["pairs"]} == {None}
    again = warcoach(*command, cwd=tmp_path).stdout
    assert "12 games so far" in again and "Standings after 12 games" in again
    assert "OpenSkill" in again and "No verdict on 6 pair(s)" in again
    assert len(list(tmp_path.rglob("*.jsonl"))) == 12


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        ("match rulez idle", "Did you mean 'rules'"),
        ("match nowhere.py idle", "no bot file"),
        ("match cmd:no-such-program idle", "no program"),
        ("match idle idle --race elf", "unknown race"),
        ("match idle idle --minutes 0", "minutes"),
        ("match idle idle --tick-ms 250", "multiple of 200"),
        ("match idle remote --port 70000", "--port"),
        ("match idle idle --llm chta", "chta"),
        ("join ws://x idle", "needs a bot"),
        ("ladder rules", "two or more"),
        ("ladder rules idle --games 3", "even number"),
        ("ladder rules idle --pairing rate", "Did you mean 'rated'"),
        ("ladder rules idle --maps crosing", "Did you mean 'crossing'"),
        ("ladder rules idle --jobs 0", "--jobs"),
        ("standings", "no ladder"),
    ],
)
def test_a_mistake_is_named_before_anything_is_written(tmp_path, monkeypatch, arguments, why):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    error = CliRunner().invoke(app, ["arena", *arguments.split()]).exception
    assert isinstance(error, SetupError) and why in str(error)
    assert not (tmp_path / "warcoach-runs").exists()


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "websockets", None)
    error = CliRunner().invoke(app, ["arena", "match", "idle", "idle"]).exception
    assert 'pip install ".[arena]"' in str(error)


def test_bots_share_the_run_s_budget(monkeypatch):
    for name, value in model_environment(Settings(max_requests=9, max_cost=1.0), "", 2).items():
        monkeypatch.setenv(name, value)
    assert bot_settings() == Settings(max_requests=4, max_cost=0.5)
    with pytest.raises(SetupError, match="too small"):
        model_environment(Settings(max_requests=9), "", 10)
