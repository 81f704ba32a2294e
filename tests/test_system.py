"""What depends on the system or on Python's version. `make test-windows` runs these on Windows."""

import json
import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from warcoach import connect
from warcoach.adapters.arena.bots import BotLog, BotProcess, read_bot
from warcoach.adapters.storage.live import live_folder
from warcoach.adapters.storage.paths import no_links
from warcoach.tests.helpers.command import last_json, warcoach
from warcoach.tests.helpers.prompts import ask
from warcoach.tests.helpers.waiting import wait_for

WINDOWS = sys.platform == "win32"
only_windows = pytest.mark.skipif(not WINDOWS, reason="only Windows does this")
SKIRMISH = ("--game", "skirmish", "--minutes", 0.1)


@pytest.mark.parametrize(
    ("flags", "on_python_3_11"),
    [
        (("--minutes", 2), "6b2a1a5c3e40f3b030e79427079685ea"),
        (("--game", "skirmish", "--seed", 5), "b77b1f56f7d2cafe"),
    ],
    ids=["rts", "skirmish"],
)
def test_a_match_has_the_same_hash_everywhere(tmp_path, flags, on_python_3_11):
    played = last_json(warcoach("play", *flags, "--llm", "off", "--json", cwd=tmp_path, fresh=True))
    assert played["state_hash"] == on_python_3_11


def test_a_comparison_plays_in_workers(tmp_path):
    flags = ("--llm", "fake", "--pairs", 2, "--workers", 1, "--out", "\u00e9t\u00e9 #1", "--json")
    result = last_json(warcoach("compare", *SKIRMISH, *flags, cwd=tmp_path))
    games = (tmp_path / result["out"] / "games.jsonl").read_text().splitlines()
    assert [json.loads(game)["result"] for game in games] == ["draw"] * 8


def test_an_arena_match_is_played_and_replayed(tmp_path):
    flags = ("--lockstep", "--minutes", 0.1, "--wait", 200, "--json")
    result = last_json(warcoach("arena", "match", "rules", "idle", *flags, cwd=tmp_path))
    assert result["skipped"][0] == result["errors"][0] == 0
    pattern = r"warcoach-runs\*.jsonl" if WINDOWS else result["replay"]
    assert "Identical" in warcoach("replay", pattern, cwd=tmp_path).stdout


def test_text_goes_in_and_out_as_it_was_typed(tmp_path):
    words = "50%% on \u8fdb\u653b, $SECRET and %SECRET%"
    (tmp_path / "\u673a\u5668.py").write_text("import openwar3\nclass Idle(openwar3.Bot): pass")
    flags = ("--minutes", 0.1, "--bot", "\u673a\u5668.py", "--strategy", words)
    assert "\u673a\u5668.py" in warcoach("play", *flags, cwd=tmp_path, SECRET="key").stdout
    header = next(tmp_path.rglob("*.jsonl")).read_bytes().splitlines()[0]
    assert json.loads(header)["coaching"]["strategy"]["text"] == words


def test_a_bots_child_cannot_print_into_json(tmp_path):
    child = "subprocess.run([sys.executable, '-S', '-c', 'print(\"noise\")'])"
    code = f"import openwar3, subprocess, sys\n{child}\nclass Idle(openwar3.Bot): pass"
    (tmp_path / "bot.py").write_text(code)
    done = warcoach("play", "--minutes", 0.1, "--bot", "bot.py", "--json", cwd=tmp_path)
    assert last_json(done)["result"] and "noise" in done.stderr


@pytest.mark.parametrize("flags", [(), ("--json",)], ids=["text", "json"])
def test_a_closed_pipe_ends_a_command_quietly(tmp_path, flags):
    command = [sys.executable, "-m", "warcoach", "play", *map(str, SKIRMISH), *flags]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, **pipes) as process:
        process.stdout.close()
        said = process.stderr.read().decode()
    assert process.returncode == 1 and "Error" not in said


def start(command, folder):
    log = BotLog(folder / "bot.log")
    return BotProcess(command, dict(os.environ), log, lambda code: None), log


def test_stop_ends_a_bots_child_even_after_its_launcher_has_gone(tmp_path):
    psutil = pytest.importorskip("psutil")
    sleeper = "[sys.executable, '-S', '-c', 'import time; time.sleep(300)']"
    launcher = f"import os, subprocess, sys; print(subprocess.Popen({sleeper}).pid, os.getpid())"
    bot, log = start([sys.executable, "-S", "-u", "-c", launcher], tmp_path)

    def runs(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    with closing(log):
        try:
            wait_for(lambda: log.path.read_text().endswith("\n"), 120)
            child, parent = map(int, log.path.read_text().split())
            wait_for(lambda: not runs(parent))
            assert runs(child)
        finally:
            bot.stop()
        wait_for(lambda: not runs(child))


PRESSES_CTRL_C = """
import os, pathlib, signal, sys, time
from warcoach.adapters.arena.bots import BotLog, BotProcess
from warcoach.tests.helpers.waiting import wait_for

if sys.platform == "win32":
    import ctypes
    ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)
heard = []
signal.signal(signal.SIGINT, lambda *_: heard.append(True))
code = "import os, time\\nprint('up')\\nwhile not os.path.exists('go'): time.sleep(0.02)\\n"
code += "print('on')"
log = BotLog(pathlib.Path("bot.log"))
bot = BotProcess([sys.executable, "-S", "-u", "-c", code], dict(os.environ), log, lambda code: None)
try:
    wait_for(log.path.read_text, 120)
    os.kill(0, getattr(signal, "CTRL_C_EVENT", signal.SIGINT))
    wait_for(lambda: heard)
    time.sleep(0.3)
    pathlib.Path("go").touch()
    bot.wait(60)
finally:
    bot.stop()
"""


def test_ctrl_c_reaches_the_referee_and_not_its_bots(tmp_path):
    # A console or a session of its own, so that nothing else is interrupted.
    apart = (
        {"creationflags": subprocess.CREATE_NEW_CONSOLE} if WINDOWS else {"start_new_session": True}
    )
    command = [sys.executable, "-c", PRESSES_CTRL_C]
    done = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, timeout=300, **apart
    )
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "bot.log").read_text().split() == ["up", "on"]


@only_windows
def test_a_command_is_found_on_the_path_and_may_be_a_batch_file(tmp_path, monkeypatch):
    (tools := tmp_path / "my tools").mkdir()
    (tools / "python.cmd").write_text("@echo %1", newline="\r\n")
    monkeypatch.setenv("PATH", f"{tools};{os.environ['PATH']}")
    command = read_bot("cmd:python {url}").command("", "ws://127.0.0.1:1/play?token=a-b")
    bot, log = start(command, tmp_path)
    with closing(log):
        bot.wait(60)
        bot.stop()
    assert log.path.read_text().strip() == '"ws://127.0.0.1:1/play?token=a-b"'


def test_the_example_provider_takes_this_systems_paths(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "examples" / "provider")
    from command_provider import CommandClient

    from warcoach.adapters.llm import Endpoint

    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "reply.py").write_text("print('{}')")
    monkeypatch.chdir(tmp_path)
    model = f'"{sys.executable}" -S {Path("bin", "reply.py")}'
    assert (
        ask(CommandClient(Endpoint(name="command", model=model)), timeout=120).text.strip() == "{}"
    )


def test_a_cache_that_is_no_database_starts_afresh(tmp_path):
    (tmp_path / "replies").mkdir()
    (tmp_path / "replies" / "cache.db").write_bytes(b"not a database" * 100)
    with closing(connect("fake", cache=tmp_path)) as llm:
        assert [ask(llm, timeout=120).cached for _ in range(3)][-1]


def test_the_state_folder_names_warcoach_once(monkeypatch):
    monkeypatch.delenv("WARCOACH_LIVE_DIR")
    assert live_folder().parts[-2:] == ("warcoach", "live")
    assert live_folder().parts[-3] != "warcoach"


def test_a_hard_link_is_seen(tmp_path):
    (tmp_path / "mine").touch()
    assert no_links(tmp_path, "mine") == tmp_path / "mine"
    (tmp_path / "found").hardlink_to(tmp_path / "mine")
    with pytest.raises(OSError, match="is a link"):
        no_links(tmp_path, "found")
