import json

import pytest

from warcoach.adapters.llm import ScriptedClient

pytest.importorskip("starlette")
pytest.importorskip("uvicorn")

from warcoach.tests.helpers.console import COLONY_GAME, PATIENCE, SCRIPT, Console, chromium, record

# The pages poll every second or two, which no test should wait for.
QUICK_POLLS = "{ const wait = setTimeout; setTimeout = (task, ms) => wait(task, ms / 8); }"


@pytest.fixture
def folder(tmp_path):
    path = tmp_path / "my r\u00fcns"
    path.mkdir()
    return path


@pytest.fixture
def console(folder, own_settings):
    with Console(folder, allow_game=COLONY_GAME) as running:
        yield running


@pytest.fixture(scope="module")
def tab():
    with chromium() as browser:
        opened = browser.new_page()
        opened.add_init_script(QUICK_POLLS)
        opened.set_default_timeout(1000 * PATIENCE)
        yield opened


@pytest.fixture
def page(tab, console, monkeypatch):
    """Each test also checks for errors, requests to elsewhere, and markup that came alive."""
    from warcoach.tests.helpers.browser import assert_inert

    goto, errors, requests = tab.goto, [], []
    monkeypatch.setattr(tab, "goto", lambda path: goto(console.url + path))
    tab.set_viewport_size({"width": 1280, "height": 800})
    tab.on("pageerror", lambda error: errors.append(error))
    tab.on("request", lambda request: requests.append(request.url))
    yield tab
    try:
        assert not errors
        assert all(url.startswith(console.url) for url in requests)
        assert_inert(tab)
    finally:
        goto("about:blank")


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
