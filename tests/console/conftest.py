import json

import pytest

from warcoach.adapters.llm import ScriptedClient

pytest.importorskip("starlette")
pytest.importorskip("uvicorn")

from warcoach.tests.helpers.console import COLONY_GAME, SCRIPT, Console, record


@pytest.fixture
def folder(tmp_path):
    path = tmp_path / "my r\u00fcns"
    path.mkdir()
    return path


@pytest.fixture
def console(folder, own_settings):
    with Console(folder, allow_game=COLONY_GAME) as running:
        yield running


@pytest.fixture(scope="session")
def rts_bytes(tmp_path_factory):
    """Two minutes. Decision 1 is clamped and vetoed, 2 is unusable, and the rest are valid."""
    path = tmp_path_factory.mktemp("rts") / "match.jsonl"
    advice = {"diagnosis": SCRIPT, "workers": {"gold": 2, "lumber": 40}, "posture": "attack"}
    llm = ScriptedClient([json.dumps(advice), "I would rather not.", {"posture": "creep"}])
    record(path, "rts", llm, minutes=2)
    return path.read_bytes()


@pytest.fixture
def rts(folder, rts_bytes):
    path = folder / "rts.jsonl"
    path.write_bytes(rts_bytes)
    return path
