"""Starting and ending an engine, with the stand-in as the program."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import attrs
import pytest

from warcoach import Setup, SetupError
from warcoach.adapters.games.zeroad import ZeroAdGame
from warcoach.adapters.games.zeroad.engine import EngineError
from warcoach.adapters.testing.games import check_game
from warcoach.application.match.run import play
from warcoach.application.match.verify import verify
from warcoach.application.recorder import MemorySink
from warcoach.tests.helpers.waiting import wait_for

# The engine may run as nobody, who cannot read every Python.
PYTHON = shutil.which("python3", path="/usr/bin:/usr/local/bin")
pytestmark = pytest.mark.skipif(sys.platform != "linux" or not PYTHON, reason="reads /proc")

GAME = ZeroAdGame()
SETUP = GAME.resolve(Setup(game="0ad", minutes=0.15))


@pytest.fixture
def program(monkeypatch):
    here = Path(__file__).parents[1] / "helpers"
    with tempfile.TemporaryDirectory(prefix="0 A.D. é ") as folder:
        path = Path(folder, "pyrogenesis")
        path.write_text(f"#!{PYTHON}\n{(here / 'zeroad_engine.py').read_text('utf-8')}", "utf-8")
        shutil.copytree(here / "zeroad_states", path.parent / "zeroad_states")
        (path.parent / "started").mkdir()
        for one in (path.parent, *path.parent.rglob("*")):
            one.chmod(0o777 if one.name == "started" else 0o755)
        monkeypatch.setenv("PYROGENESIS", str(path))
        yield path


def started(program):
    return [json.loads(file.read_text()) for file in (program.parent / "started").iterdir()]


def state_of(engine):
    try:
        return Path(f"/proc/{engine['pid']}/stat").read_text().rpartition(")")[2].split()[0]
    except OSError:
        return "gone"


def test_a_missing_engine_gives_the_install_command(monkeypatch, tmp_path):
    monkeypatch.setenv("PYROGENESIS", str(tmp_path / "absent"))
    with pytest.raises(SetupError, match="apt-get install --no-install-recommends 0ad"):
        GAME.start(SETUP)


def test_an_engine_that_exits_is_quoted(program):
    program.write_text("#!/bin/sh\necho no public mod >&2\n")
    with pytest.raises(SetupError, match=r"did not start.*no public mod"):
        GAME.start(SETUP)


def test_the_engine_is_confined_and_leaves_nothing(program, monkeypatch):
    monkeypatch.setenv("WARCOACH_API_KEY", "secret")
    with closing(GAME.start(SETUP)):
        [engine] = started(program)
        assert Path(engine["env"]["HOME"]).is_dir()
    assert engine["uid"] != 0
    assert "secret" not in json.dumps(engine)
    assert engine["argv"][1].startswith("--rl-interface=127.0.0.1:")
    assert {"-conf=userreport.enabledversion:0", "-conf=lobby.server:"} <= set(engine["argv"])
    assert state_of(engine) == "gone"
    assert not Path(engine["env"]["HOME"]).exists()


def test_the_engine_is_stopped_between_steps(program):
    with closing(GAME.start(SETUP)) as match:
        match.step(None)
        wait_for(lambda: state_of(started(program)[0]) == "T")
        match.step(None)
        assert match.game_seconds == 4


def test_the_engine_dies_with_a_killed_owner(program):
    script = (
        "from warcoach.adapters.games.zeroad.engine import EngineProcess\n"
        "engine = EngineProcess(); engine.pause(); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-I", "-c", script], **pipes) as owner:
        owner.stdout.readline()
        [engine] = started(program)
        assert state_of(engine) != "gone"
        owner.kill()
    wait_for(lambda: state_of(engine) == "gone" and not Path(engine["env"]["HOME"]).exists())


def test_an_engine_that_dies_ends_the_match_with_a_message(program):
    with closing(GAME.start(SETUP)) as match:
        os.kill(started(program)[0]["pid"], 9)
        with pytest.raises(EngineError, match="does not answer"):
            match.step(None)


def test_it_keeps_the_ports_rules_with_two_engines_at_once(program):
    check_game(GAME, SETUP)


def test_a_replay_starts_its_own_engine_and_never_attaches(program, stand_in):
    records = MemorySink()
    play(GAME, attrs.evolve(SETUP, options={"attach": stand_in.address}), sink=records)
    assert (len(stand_in.resets), len(started(program))) == (1, 0)
    assert verify(records.recording(), lambda _: GAME, None).verdict == "identical"
    assert (len(stand_in.resets), len(started(program))) == (1, 1)
