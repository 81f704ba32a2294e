import json
import re
from collections import Counter

import pytest

from warcoach import ProviderError, SetupError, load_contract
from warcoach.adapters.games.warcraft.describe import describe
from warcoach.adapters.games.warcraft.survey import Survey
from warcoach.adapters.llm.scripted import ScriptedClient
from warcoach.adapters.storage.probes import load_probes
from warcoach.application.probes import run_probes
from warcoach.benchmarks.probes import arms, best_constant, random_score
from warcoach.domain.advisor.probes import sample
from warcoach.domain.advisor.prompt import Prompter

CONTRACT = load_contract("warcraft")
PROBES = load_probes("warcraft").probes
OWN = """\
format = 1
contract = "warcraft"

[[probes]]
name = "Überfall"
kind = "raid"
facts = { raiders = 20 }
unknown = ["enemy_base"]
options = { priority = ["hfoo", "hhou"] }
totals = { workers = 10 }
accept = { posture = ["defend"], priority = ["hfoo"] }
within = { "workers.lumber" = [2, 5] }
"""
RIGHT = {"posture": "defend", "priority": ["hfoo", "hhou"], "workers": {"gold": 5, "lumber": 5}}


@pytest.fixture
def load(tmp_path):
    def load(text):
        path = tmp_path / "my probes.toml"
        path.write_text(text, encoding="utf-8-sig", newline="\r\n")
        return load_probes(path)

    return load


def test_the_shipped_set_is_large_varied_and_apart_from_the_examples():
    assert len(PROBES) >= 30
    assert len({probe.source for probe in PROBES}) == len(PROBES)
    assert {probe.brief for probe in PROBES} == set(CONTRACT.briefs)
    assert max(Counter(probe.kind for probe in PROBES).values()) <= 4
    for probe in PROBES:
        for example in CONTRACT.examples:
            assert any(probe.observation.facts[key] != fact for key, fact in example.facts.items())


def test_the_shipped_probes_show_todays_view():
    """If this fails, run benchmarks/harvest_probes.py."""
    for probe in PROBES:
        assert describe(Survey(**json.loads(probe.raw))) == probe.observation


def test_answers_that_read_nothing_score_low():
    assert random_score(PROBES, draws=20) < 0.2 * len(PROBES)
    assert best_constant(PROBES) < 0.4 * len(PROBES)


def test_the_raw_arm_has_the_state_and_the_schema_but_no_example():
    probe, asked = PROBES[0], arms(PROBES)
    raw = asked["raw"](probe.observation)
    assert [message.content for message in raw.messages[1:]] == [probe.raw]
    assert raw.schema == asked["view"](probe.observation).schema
    assert not any("alert" in m.content for m in asked["no-alerts"](probe.observation).messages)


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        (RIGHT, ""),
        (RIGHT | {"workers": {"gold": 10, "lumber": 10}}, ""),
        (RIGHT | {"posture": "hold"}, "posture was 'hold', not defend"),
        (RIGHT | {"priority": ["hhou", "hfoo"]}, "priority was 'hhou', not hfoo"),
        (RIGHT | {"priority": []}, "priority was null, not hfoo"),
        (RIGHT | {"workers": {"gold": 4, "lumber": 6}}, "workers.lumber was 6, not 2 to 5"),
        (RIGHT | {"workers": "many"}, "workers.lumber was null, not 2 to 5"),
        ("I would defend.", "no plan: .+"),
        (ProviderError("the server is down"), "no reply: the server is down"),
    ],
)
def test_the_clamped_plan_is_judged(load, reply, why):
    llm = ScriptedClient([reply])
    (result,) = run_probes(llm, Prompter(CONTRACT).prompt, CONTRACT, load(OWN).probes)
    assert re.fullmatch(why, result.why)
    assert result.passed == (not why)
    assert "enemy_base: unknown" in llm.prompts[0].view


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("accept =", "acept =", "Did you mean 'accept'"),
        ("posture =", "postur =", "Did you mean 'posture'"),
        ('"defend"', '"defnd"', "Did you mean 'defend'"),
        ('["defend"]', "[]", "accept.posture is empty"),
        ("workers.lumber", "workers.lumbr", "Did you mean 'workers.lumber'"),
        ("[2, 5]", "[5, 2]", r"must be \[low, high\]"),
        ("format = 1", "format = 2", "reads format 1"),
        ('"warcraft"', '"warcarft"', "Did you mean 'warcraft'"),
        (OWN[OWN.index("accept") :], "", "any answer would pass"),
    ],
)
def test_a_mistake_names_the_file_and_the_cause(load, old, new, message):
    with pytest.raises(SetupError, match=f"my probes.toml: .*{message}"):
        load(OWN.replace(old, new))


def test_a_contract_file_is_found_beside_its_probes(load, tmp_path):
    contract = 'name = "dial"\n[fields.heat]\nkind = "number"\nrange = [0, 9]\n'
    (tmp_path / "dial.toml").write_text(contract, encoding="utf-8")
    head = 'format = 1\ncontract = "dial.toml"\n[[probes]]\nname = "cold"\nkind = "cold"\n'
    found = load(head + "facts = { degrees = -5 }\nwithin = { heat = [6, 9] }\n")
    assert load_contract(found.contract).name == "dial"
    assert [bool(found.probes[0].fault({"heat": heat})) for heat in (5, 6)] == [True, False]


def test_a_sample_has_different_kinds_of_one_race():
    few = sample(PROBES, 5)
    assert (len({p.kind for p in few}), len({p.brief for p in few})) == (5, 1)
    assert sorted(p.name for p in sample(PROBES, 1000)) == sorted(p.name for p in PROBES)
