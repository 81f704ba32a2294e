"""The guides' code, run as it stands on the page."""

import json
import re
from contextlib import closing

import attrs
import pytest

from warcoach import Budget, Completion, Observation, connect, load_contract
from warcoach.adapters.llm import provider_names
from warcoach.adapters.llm.profile import Profile, load_profiles
from warcoach.tests.helpers.llm_server import ModelServer
from warcoach.tests.helpers.pages import ROOT, blocks, load
from warcoach.tests.helpers.prompts import ANSWER, KEY, ask, install

EXAMPLE = ROOT / "examples" / "provider"


def test_the_profile_in_add_a_provider(tmp_path, monkeypatch):
    monkeypatch.setenv("LAB_API_KEY", KEY)
    with ModelServer(ANSWER) as server:
        profile = blocks("add-a-provider.md", "toml")[0]
        (tmp_path / "profiles.toml").write_text(re.sub(r'http://[^"]+', server.url, profile))
        with closing(connect("lab", profiles=tmp_path / "profiles.toml")) as llm:
            assert ask(llm).cost == pytest.approx((100 * 0.05 + 20 * 0.2) / 1e6)
    [request] = server.requests
    assert (request.body["model"], request.body["top_k"]) == ("qwen3-8b", 20)
    assert request.headers["Authorization"] == f"Bearer {KEY}"


def test_the_client_in_add_a_provider(tmp_path, monkeypatch):
    client, check, on_an_sdk = blocks("add-a-provider.md", "python")
    assert on_an_sdk == (EXAMPLE / "sdk_provider.py").read_text("utf-8")
    page = (ROOT / "docs" / "add-a-provider.md").read_text("utf-8")
    assert all(f"`{name}`" in page for name in attrs.fields_dict(Completion))
    registration = blocks("add-a-provider.md", "toml")[1]
    assert client == (EXAMPLE / "command_provider.py").read_text("utf-8")
    assert registration in (EXAMPLE / "pyproject.toml").read_text("utf-8")
    (tmp_path / "command_provider.py").write_text(client, "utf-8")
    install(tmp_path, monkeypatch, registration.splitlines()[1].replace('"', ""))
    assert "command" in provider_names()
    guide = load(check, tmp_path)
    guide["test_the_command_client"]()

    program = f'"{guide["sys"].executable}" -c "print(7)"'
    with closing(connect("command", model=program, cache=tmp_path, budget=Budget(1))) as llm:
        assert [ask(llm).cached, ask(llm).cached] == [False, True]


def test_property_test_your_clamps(tmp_path):
    guide = load("\n".join(blocks("property-test-your-clamps.md", "python")), tmp_path)
    tests = [test for name, test in guide.items() if name.startswith("test_")]
    assert len(tests) == 3
    for test in tests:
        test()


def test_the_guides_property_finds_the_bug_that_it_says_it_does(tmp_path):
    code = "\n".join(blocks("property-test-your-clamps.md", "python"))
    guide = load(code.replace("min(wanted, settlers - 1)", "wanted"), tmp_path)
    with pytest.raises(AssertionError):
        guide["test_someone_always_farms"]()


def test_the_providers_page_covers_every_profile_and_key(tmp_path):
    page = (ROOT / "docs" / "providers.md").read_text("utf-8")
    assert [
        n for n in [*load_profiles(), *attrs.fields_dict(Profile)] if f"`{n}`" not in page
    ] == []
    (tmp_path / "profiles.toml").write_text(blocks("providers.md", "toml")[0])
    assert load_profiles(tmp_path / "profiles.toml")["ollama"].extra["options"]["num_ctx"] == 32768


@pytest.mark.parametrize("page", ["contracts.md", "warcraft.md"])
def test_the_whole_contracts_in_the_guides_load(page, tmp_path):
    whole = [text for text in blocks(page, "toml") if text.startswith(("name =", "extends ="))]
    assert len(whole) == 2
    for text in whole:
        (tmp_path / "mine.toml").write_text(text, "utf-8")
        assert load_contract(tmp_path / "mine.toml").fields


def test_rules_combine_as_the_table_in_contracts_shows(tmp_path):
    page = (ROOT / "docs" / "contracts.md").read_text("utf-8")
    rows = re.findall(r"^\| [^|`]+ \| `(.+)` \| `(.+)` \| `(.+)` \|$", page, re.MULTILINE)
    now = Observation(options={"priority": ["hfoo", "hrif"]})

    def advised(field, *values):
        rules = "".join(f"[[playbook]]\nadvise.{field} = {value}\n" for value in values)
        (tmp_path / "mine.toml").write_text(f'extends = "warcraft"\n{rules}', "utf-8")
        return json.dumps(load_contract(tmp_path / "mine.toml").advised(now)[field])

    for field, (earlier, later, both) in zip(("posture", "priority", "keep"), rows, strict=True):
        assert advised(field, earlier, later) == advised(field, both)
