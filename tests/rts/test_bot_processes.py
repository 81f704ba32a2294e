"""A bot runs as an ordinary program, and every match starts clean."""

import gzip
import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from textwrap import dedent, indent

import pytest

import warcoach
from warcoach import MatchCrashed, SetupError
from warcoach.adapters.storage.results import Results
from warcoach.domain.replay.records import NoticeRecord
from warcoach.tests.helpers.llm_server import ModelServer
from warcoach.tests.helpers.waiting import wait_for

psutil = pytest.importorskip("psutil")
SHORT = {"minutes": 0.1}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def put(name, text=""):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(dedent(text), encoding="utf-8")
    return name


def bot(name="bot.py", top="", start="pass", tick="pass", base="Bot"):
    def hook(title, body):
        return f"    def {title}(self, g):\n{indent(dedent(body).strip(), ' ' * 8)}\n"

    head = f"import os, random, sys, time\nfrom openwar3 import Bot\n{dedent(top)}\n"
    return put(name, f"{head}class Mine({base}):\n{hook('on_start', start)}{hook('on_tick', tick)}")


def printed(replay, who="your bot"):
    texts = (notice.text for notice in warcoach.read_replay(replay).of_type(NoticeRecord))
    return [text.partition(" prints: ")[2] for text in texts if text.startswith(f"{who} prints")]


def play(path, llm="off", **options):
    result = warcoach.play("rts", llm, bot=path, out="runs", **SHORT | options)
    assert not result.errors, result.first_error
    return result


def compare(path, against, **options):
    options = SHORT | {"pairs": 1, "workers": 1, "out": "out"} | options
    warcoach.compare("rts", options.pop("llm", "off"), bot=path, against_bot=against, **options)
    return sorted(Results(options["out"]).games(), key=lambda game: game.index)


def has_ended(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_sets_of_texts_and_of_objects_have_one_order_everywhere(monkeypatch):
    walker = bot(
        top="""
            class Squad:
                def __init__(self, name): self.name = name
        """,
        start="""
            assert not sys.flags.hash_randomization
            junk = [Squad(n) for n in range(int.from_bytes(os.urandom(1)))][::3]
            print(*set("abcdefghij"), *(s.name for s in {Squad(n) for n in range(30)}))
        """,
    )
    seen = []
    for hash_seed in ("1", "2"):
        monkeypatch.setenv("PYTHONHASHSEED", hash_seed)
        seen += printed(play(walker).replay)
    compare(walker, "built-in")
    seen += printed(Results("out").replay_path(0))
    assert len(seen) == 3 and len(set(seen)) == 1


def test_a_notice_has_a_kind_also_in_a_replay_from_before_kinds():
    result = warcoach.play(bot=bot(start="print('x has stopped: 1')\n1 / 0"), out="runs", **SHORT)
    lines = result.replay.read_text().splitlines()
    old = [{k: v for k, v in json.loads(line).items() if k != "kind"} for line in lines[1:]]
    put("old.jsonl", "\n".join([lines[0], *map(json.dumps, old)]))
    for file in (result.replay, "old.jsonl"):
        kinds = [notice.kind for notice in warcoach.read_replay(file).of_type(NoticeRecord)]
        assert kinds == ["output", "exception", "failure", "failure"]


def test_classes_that_are_hashed_by_value_stay_so():
    top = """
        import dataclasses, enum
        class Mixin: ...
        class Name(Mixin, str): ...
        class Row(Mixin, list): ...
        class Mode(Mixin, enum.Enum): RUSH = 1
        @dataclasses.dataclass(frozen=True)
        class Spot(Mixin): x: int
        ONLY = Mixin(); COST = {ONLY: 3}
    """
    start = """
        assert Name("a") in {"a"} and Spot(1) in {Spot(1)} and Mode(1) in {Mode.RUSH}
        assert COST[ONLY] == 3 and Row.__hash__ is None
    """
    play(bot(top=top, start=start))


def test_the_standard_library_finds_each_bots_own_modules():
    for version in ("old", "new"):
        put(f"{version}/lib/brain/__init__.py", "from .memory import *")
        put(f"{version}/lib/brain/opening.txt", version)
        put(f"{version}/attrs.py", f"STRENGTH = {version!r}")  # also the name of a library of ours
        memory = """
            from __future__ import annotations
            import dataclasses
            class Opening: ...
            @dataclasses.dataclass
            class Memory: best: Opening | None = None
        """
        put(f"{version}/lib/brain/memory.py", memory)
        top = """
            import importlib.resources, pickle, pkgutil, typing
            sys.path.insert(0, os.path.join(os.path.dirname(__file__), "lib"))
            class Note: ...
        """
        tick = f"""
            import attrs, brain
            assert importlib.import_module("brain.memory").Memory is brain.Memory
            assert typing.get_type_hints(brain.Memory)["best"] == brain.Opening | None
            assert pickle.loads(pickle.dumps([brain.Memory(), Note()]))[0] == brain.Memory()
            text = importlib.resources.files(brain).joinpath("opening.txt").read_text()
            assert text == pkgutil.get_data("brain", "opening.txt").decode() == {version!r}
            assert attrs.STRENGTH == {version!r}
            assert brain.__dict__.setdefault("player", g.me()) == g.me()
        """
        bot(f"{version}/bot.py", top=top, tick=tick)
    play("new/bot.py", enemy_bot="old/bot.py")
    play("new/bot.py", enemy_bot="new/bot.py")


def test_a_bot_may_hand_its_own_functions_to_a_new_python():
    top = "import multiprocessing\ndef double(n): return 2 * n"
    start = """
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            print(pool.apply(double, [21]))
    """
    assert printed(play(bot(top=top, start=start)).replay) == ["42"]


def test_an_entry_file_may_only_import_its_bot_even_from_an_installed_package(monkeypatch):
    tick = "assert PLAYERS.setdefault('me', g.me()) == g.me(); open('ran', 'w').close()"
    bot("site-packages/published/__init__.py", top="PLAYERS = {}", tick=tick)
    monkeypatch.syspath_prepend(Path("site-packages").resolve())
    entry = put("entry/main.py", "from openwar3 import Bot\nfrom published import Mine")
    play(entry, enemy_bot=entry)
    assert Path("ran").exists()


def test_nothing_that_the_enemy_does_to_global_state_reaches_our_bot():
    pytest.importorskip("numpy")
    watcher = bot(
        top="import openwar3",
        tick="""
            import numpy
            from random import gauss
            print(random.random(), gauss(0, 1), numpy.random.normal(), os.getcwd(), sys.path)
            print(os.environ.get("MODE"), openwar3.unit_table()["hpea"]["gold"], len(g.my_units()))
            print(openwar3.ORDER("move"), hasattr(Bot, "mark"))
        """,
    )
    vandal = bot(
        "elsewhere/vandal.py",
        top="""
            import numpy, openwar3, threading
            def draw():
                while True:
                    random.random(); time.sleep(0.0001)
            openwar3.Game.my_units = lambda *_: []
        """,
        start="threading.Thread(target=draw).start()",
        tick="""
            random.seed(0); numpy.random.seed(0); numpy.random.normal(); time.sleep(0.001)
            os.chdir(os.path.dirname(__file__)); os.environ["MODE"] = "rush"; sys.path.append("x")
            openwar3.unit_table()["hpea"]["gold"] += 1; Bot.mark = 1
        """,
    )
    alone = printed(play(watcher).replay)
    assert printed(play(watcher, enemy_bot=vandal).replay) == alone
    assert printed(play(watcher, seed=2).replay) != alone
    assert Path.cwd().name != "elsewhere" and not Path("elsewhere", "runs").exists()


def test_state_outside_the_bots_folder_starts_afresh_in_every_game(monkeypatch):
    put("shared/counter.py", "GAMES = []")
    monkeypatch.syspath_prepend(Path("shared").resolve())
    start = "import counter; assert not counter.GAMES; counter.GAMES.append(1)"
    games = compare(bot(start=start), bot("other.py", start=start), enemy_bot="bot.py")
    assert [game.bot_errors for game in games] == [0] * 4


def test_an_advisor_of_the_bots_own_is_off_on_any_thread():
    with ModelServer("{}") as server:
        top = f"""
            import threading, warcoach
            def ask():
                llm = warcoach.connect("chat", base_url={server.url!r}, model="m")
                advisor = warcoach.Advisor(llm, warcoach.load_contract("0ad"), latency=0)
                advisor.tick(0, warcoach.Observation)
                print(advisor.status().state)
        """
        sly = bot(top=top, start="(t := threading.Thread(target=ask)).start(); t.join()")
        assert printed(play(sly).replay) == ["off"]
        compare(sly, "built-in")
        assert printed(Results("out").replay_path(0)) == ["off"]
    assert server.requests == []


def test_a_coached_bot_sees_the_same_advisor_in_play_as_in_a_study():
    coached = bot(
        top="import warcoach",
        base="warcoach.Coached, Bot",
        start="super().on_start(g)",
        tick="""
            super().on_tick(g)
            status = self.advisor.status()
            if round(g.clock() * 5) % 25 == 0:
                print(status.asked, status.plan_age, status.adopted, status.vetoed)
        """,
    )
    game = compare(coached, "built-in", llm="fake", minutes=1)[0]
    stored = warcoach.read_replay(Results("out").replay_path(0))
    result = play(coached, "fake", minutes=1, seed=stored.setup.seed, side=stored.setup.side)
    assert result.status.adopted and result.state_hash == game.state_hash
    assert printed(result.replay) == printed(Results("out").replay_path(0))


def test_a_bot_that_never_returns_is_a_crash_that_names_its_line():
    stuck = bot("stuck.py", tick="while g.me() == 0:\n    time.sleep(1)")
    with pytest.raises(MatchCrashed, match=r"your bot, .*stuck.py, did not .* stuck.py, line 9"):
        play(stuck, tick_limit=0.4)
    games = compare(stuck, "built-in", tick_limit=0.4, workers=2)
    assert [game.result == "crash" for game in games] == [True, True, False, False]
    assert "stuck.py, line 9, in on_tick" in games[0].error
    with pytest.raises(SetupError, match="tick limit must be above 0"):
        play(stuck, tick_limit=0)


def test_so_is_one_that_lets_no_other_thread_run():
    top = "import ctypes, warcoach.adapters.games.rts.tick_limit as t; t._GRACE_SECONDS = 0"
    sleep = "PyDLL('kernel32').Sleep(99000)" if sys.platform == "win32" else "PyDLL(None).sleep(99)"
    with pytest.raises(MatchCrashed, match=r"tick limit, at File .*bot.py\", line 7 in on_start"):
        play(bot(top=top, start=f"time.sleep(0.3)\nctypes.{sleep}"), tick_limit=1)


def test_a_wait_for_a_model_is_not_the_bots_time():
    top = """
        from warcoach import Completion, Prompt
        from warcoach.application.sources import BlockingSource, Request
        class Slow:
            def complete(self, prompt, *, timeout):
                time.sleep(1.5)
                return Completion("{}")
    """
    start = "assert BlockingSource(Slow()).ask(Request(Prompt(messages=()), 60)).completion"
    play(bot(top=top, start=start), tick_limit=0.8)


def test_a_process_that_dies_is_a_crash_of_its_own_game_only():
    games = compare(bot(start="os._exit(7)"), "built-in")
    assert [game.error for game in games[1:3]] == ["its process died twice (exit code 7)", None]


LITTER = """
    import atexit, gzip, subprocess, threading
    self.log, self.packed = open("log.txt", "w"), gzip.open("log.gz", "wt")
    self.log.write("kept"); self.packed.write("kept")
    atexit.register(lambda: open("at_exit.txt", "w").close())
    threading.Thread(target=time.sleep, args=[99]).start()
    sleep = [sys.executable, "-S", "-c", "import time; time.sleep(99)"]
    detached = sys.platform in ("linux", "win32")
    pids = [subprocess.Popen(sleep, start_new_session=own).pid for own in (False, detached)]
    open("pids.tmp", "w").write(" ".join(map(str, [os.getpid(), *pids])))
    os.replace("pids.tmp", "pids.txt")
"""


def test_threads_and_children_end_with_the_match_and_open_files_are_saved():
    play(bot(start=LITTER))
    pids = Path("pids.txt").read_text().split()
    wait_for(lambda: all(map(has_ended, pids)))
    assert Path("log.txt").read_bytes() == gzip.decompress(Path("log.gz").read_bytes()) == b"kept"
    assert Path("at_exit.txt").exists()


@pytest.mark.parametrize(
    "command",
    [
        ["compare", "--bot", "bot.py", "--against-bot", "built-in", "--workers", "1"],
        ["arena", "match", "bot.py", "idle", "--lockstep"],
    ],
    ids=["compare", "arena"],
)
def test_a_killed_command_leaves_nothing_of_a_stuck_bot(command):
    bot(start=LITTER, tick="time.sleep(99)")
    with subprocess.Popen([sys.executable, "-m", "warcoach", *command]) as child:
        try:
            wait_for(Path("pids.txt").exists, 120)
            family = [one.pid for one in psutil.Process(child.pid).children(recursive=True)]
        finally:
            child.kill()
    assert set(map(int, Path("pids.txt").read_text().split())) <= set(family)
    wait_for(lambda: all(map(has_ended, family)), 20)


def test_pdb_works_in_play_and_its_prompt_has_no_time_limit():
    bot(start="secret = 6 * 7\nbreakpoint()\npass")
    command = ["play", "--bot", "bot.py", "--minutes", "0.1", "--set", "tick_limit=1", "--json"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-m", "warcoach", *command], **pipes) as child:
        said = b""
        while b"(Pdb)" not in said and (more := child.stderr.read1()):
            said += more
        with pytest.raises(subprocess.TimeoutExpired):
            child.wait(1.6)
        out, said = child.communicate(b"print('it is', secret)\ncontinue\n", timeout=60)
    assert b"it is 42" in said and json.loads(out.splitlines()[-1])["errors"] == 0


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a signal to itself")
def test_ctrl_c_ends_a_stuck_bot_at_once_and_the_next_match_plays():
    start = f"""
        print(os.getpid(), file=open("pid", "w"), flush=True)
        os.kill({os.getpid()}, {signal.SIGINT})
        time.sleep(99)
    """
    stuck = bot("stuck.py", start=start)
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            play(stuck)
    finally:
        signal.signal(signal.SIGINT, usual)
    assert has_ended(Path("pid").read_text())
    play(bot())
