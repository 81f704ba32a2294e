import sys
from textwrap import dedent
from types import ModuleType

import pytest

from warcoach.games.rts import (
    MAP_NAMES,
    RACES,
    Bot,
    BotFileError,
    BotRunner,
    Match,
    load_bot,
    load_map,
)
from warcoach.tests.helpers.rts import Scene, play


def drive(bot, ticks, **options):
    scene = Scene()
    runner = BotRunner(bot, scene.g, **options)
    for _ in range(ticks):
        runner.tick()
        scene.match.step()
    return runner


class Diary(Bot):
    def __init__(self):
        self.calls = []

    def on_start(self, g):
        self.calls.append(("start", g.clock()))

    def on_event(self, g, ev):
        if ev.kind == "game.started":
            self.calls.append(("event", g.clock()))

    def on_tick(self, g):
        self.calls.append(("tick", g.clock(), g.events()))
        if g.clock() == 1.8:
            self.finish("win", "enough")

    def on_end(self, g, reason):
        self.calls.append(("end", reason))


def test_hooks_run_in_the_sdks_order():
    runner = drive(Diary, 20)
    runner.end("loss")
    assert runner.bot.calls == [
        *[("start", 1.6), ("event", 1.6), ("tick", 1.6, []), ("tick", 1.8, [])],
        ("end", "enough"),
    ]
    assert runner.bot.run_stats == {
        "reason": "enough",
        "result": "win",
        "ticks": 2,
        "errors": 0,
        "gameMinutes": 1.8 / 60,
        "joinClock": 1.6,
    }


class Clumsy(Bot):
    def __init__(self, fails):
        self.fails, self.tick = fails, 0

    def on_tick(self, g):
        self.tick += 1
        if self.fails(self.tick):
            raise KeyError("oops")


def test_twenty_failing_ticks_in_a_row_end_the_run(caplog):
    survivor = drive(Clumsy(lambda tick: tick % 20), 108)
    assert (survivor.reason, survivor.errors) == (None, 95)
    assert "KeyError: 'oops'" in survivor.traceback and len(caplog.records) == 1
    quitter = drive(Clumsy(bool), 108)
    assert (quitter.ticks, quitter.bot.run_stats["errors"]) == (20, 20)
    assert "20 ticks in a row" in quitter.reason


def test_exceptions_escape_from_on_start_and_from_a_strict_runner():
    class Stillborn(Bot):
        def on_start(self, g):
            raise KeyError

    with pytest.raises(KeyError):
        drive(Stillborn, 10)
    with pytest.raises(KeyError):
        drive(Clumsy(bool), 10, strict=True)


def test_a_bot_that_does_not_listen_has_no_events_kept():
    runner = drive(Bot, 10)
    runner.game.move(runner.game.my_workers(), 0, 0)
    assert runner.game.events() == []


def write(folder, **files):
    for name, text in files.items():
        file = folder.joinpath(*name.split("__", 1)).with_suffix(".py")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(dedent(text), encoding="utf-8")
    return folder / "main.py"


def test_two_bots_keep_their_own_modules_and_leave_a_real_sdk_alone(tmp_path, monkeypatch):
    real = ModuleType("openwar3")
    monkeypatch.setitem(sys.modules, "openwar3", real)
    main = """
        import openwar3, helpers
        class Mine(openwar3.Bot):
            name = helpers.NAME
            def late(self):
                from helpers import NAME
                return NAME
    """
    path = list(sys.path)
    bots = [load_bot(write(tmp_path / n, main=main, helpers=f"NAME = {n!r}")) for n in "ab"]
    assert [(bot.name, bot().late()) for bot in bots] == [("a", "a"), ("b", "b")]
    assert sys.modules["openwar3"] is real and "helpers" not in sys.modules and sys.path == path


def test_a_bot_may_use_packages_dataclasses_and_its_own_sys_path(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    write(tmp_path / "lib", base="from openwar3 import Bot\nclass Base(Bot): pass")
    main = write(
        tmp_path / "bot",
        main="""
            from __future__ import annotations
            import dataclasses, pathlib, sys
            import openwar3.combat
            from openwar3 import *
            from openwar3.game import unit_table
            from parts import plan
            sys.path.insert(0, str(pathlib.Path(__file__).parents[1] / "lib"))

            @dataclasses.dataclass
            class Note:
                text: str

            class First(Bot): pass
            from base import Base
            class Last(Base):
                name = Note(plan.NAME + unit_table()["hfoo"]["name"]).text
            from base import Base as Imported
            if __name__ == "__main__":
                run(Last)
        """,
        parts__plan="from .words import NAME",
        parts__words="NAME = 'the '",
    )
    assert load_bot(main).name == "the Footman"


def test_a_bot_saved_on_windows_loads(tmp_path):
    file = tmp_path / "mon bot à moi.py"
    text = "from openwar3 import Bot\r\nclass B(Bot):\r\n    name = 'été'\r\n"
    file.write_bytes(text.encode("utf-8-sig"))
    assert load_bot(file).name == "été"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("from openwar3 import Bot", "defines no subclass"),
        ("class (", "SyntaxError"),
        ("x = 1\n1 / 0", r"ZeroDivisionError.*main.py, line 2"),
        ("import sys; sys.exit(3)", "SystemExit"),
        ("import no_such_module", "No module named 'no_such_module'"),
        ("import openwar3.canvas", "openwar3.canvas is not simulated"),
        ("from openwar3.combat import splash", "openwar3.combat.splash is not simulated"),
        ("import openwar3; openwar3.launch()", "openwar3.launch is not simulated"),
        ("from openwar3 import *; run(Bot)", "__main__"),
        ("from openwar3 import Mod; Mod()", "Mod is not simulated"),
        pytest.param("#" * 2_000_001, "at most 2,000,000 bytes", id="huge"),
    ],
)
def test_a_bad_bot_file_says_why(tmp_path, text, message):
    with pytest.raises(BotFileError, match=message):
        load_bot(write(tmp_path, main=text))


def test_a_missing_bot_file_says_so(tmp_path):
    with pytest.raises(BotFileError, match="no bot file"):
        load_bot(tmp_path / "absent.py")


@pytest.mark.parametrize(("race", "name"), [*zip(RACES, MAP_NAMES * 2, strict=False)])
def test_the_example_army_destroys_the_example_economy(race, name):
    match = play(Match(load_map(name), (race, race), seed=1), ("focus_bot", "economy_bot"))
    assert (match.outcome.winner, match.outcome.ended_by) == (0, "victory")
    assert match.game(1).resources()["lumber_gathered"] > 300
