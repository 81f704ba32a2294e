"""The code of the core's pages, run as it stands on them."""

import asyncio
import runpy
import shlex
import shutil
import sys
from contextlib import closing

import pytest

from warcoach import connect, load_contract
from warcoach.testing import check_game
from warcoach.tests.helpers.command import warcoach
from warcoach.tests.helpers.llm_server import ModelServer
from warcoach.tests.helpers.pages import blocks, load


@pytest.mark.parametrize("page", ["advisor.md", "contracts.md"])
def test_the_python_of_a_page_runs(page, tmp_path, capsys):
    (code,) = blocks(page, "python")
    load(code, tmp_path)
    assert capsys.readouterr().out


def test_the_readmes_first_command_is_accepted_as_it_stands(tmp_path, pytestconfig):
    shutil.copy(pytestconfig.rootpath / "examples/ordinary/orc_bot.py", tmp_path / "my_bot.py")
    words = shlex.split(blocks("../README.md", "sh")[0].splitlines()[1], comments=True)
    words += ["--games", 24, "--pairs", 1, "--minutes", 0.05, "--workers", 1]
    with ModelServer("{}") as server:
        done = warcoach(*words[1:], "--base-url", server.url, cwd=tmp_path, ANTHROPIC_API_KEY="k")
    assert server.url in done.stderr
    assert "NAME is not asked: too few --games" in done.stderr


def test_the_contract_on_its_page_loads(tmp_path):
    (tmp_path / "colony.toml").write_text(blocks("contracts.md", "toml")[0])
    assert list(load_contract(tmp_path / "colony.toml").fields) == ["stance", "crew", "build"]


def test_one_function_learns_a_playbook_that_wins_once_compiled(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    match = load(blocks("embedding.md", "python")[0], tmp_path)["match"]
    warcoach(*blocks("embedding.md", "sh")[0].split()[1:], cwd=tmp_path)
    advise = runpy.run_path("playbook.py")["advise"]
    assert sum(match(seed, lambda facts: {}) for seed in range(100)) < 20
    assert sum(match(seed, advise) for seed in range(100)) > 90


@pytest.fixture
def guide(tmp_path, monkeypatch):
    _, loop, live, facade = blocks("embedding.md", "python")
    (tmp_path / "colony.py").write_text(loop)
    (tmp_path / "colony_game.py").write_text(facade)
    monkeypatch.syspath_prepend(tmp_path)
    yield load("\n".join([loop, live, facade]), tmp_path)
    del sys.modules["colony"]


def test_the_coached_loop(guide):
    status = guide["run"](connect("fake"))
    assert (status.asked, status.adopted) == (9, {"crew": 9})


def test_several_advisors_share_a_client_under_asyncio(guide):
    with (
        ModelServer({"crew": {"farm": 3, "guard": 3}}) as server,
        closing(connect("chat", base_url=server.url)) as llm,
    ):
        statuses = asyncio.run(guide["main"](llm))
    assert [(status.state, status.failed) for status in statuses] == [("ok", 0)] * 3


def test_the_facade_conforms_and_every_command_works_on_it(guide, tmp_path):
    check_game(guide["ColonyGame"]())
    for line in blocks("embedding.md", "sh")[1].splitlines():
        words = [
            next(tmp_path.glob(word)) if "*" in word else word for word in shlex.split(line)[1:]
        ]
        warcoach(*words, cwd=tmp_path)
    refused = warcoach("replay", next(tmp_path.glob("runs/*.jsonl")), cwd=tmp_path, exits=2)
    assert "--allow-game" in refused.stderr
