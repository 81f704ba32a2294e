import re

import pytest

import warcoach
from warcoach import ProviderError, SetupError, load_contract
from warcoach.adapters.llm.stand_ins import ScriptedClient
from warcoach.adapters.storage.contracts import load_probes, probes_and_contract
from warcoach.application.doctor import run_probes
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


def test_half_of_the_shipped_probes_want_silence_and_all_agree_with_the_playbook():
    """If this fails, run benchmarks/harvest_probes.py."""
    reference = load_contract("warcraft-reference")
    assert 2 * sum(probe.silent for probe in PROBES) == len(PROBES) >= 20
    assert {probe.brief for probe in PROBES} == set(CONTRACT.briefs)
    for probe in PROBES:
        assert set(probe.observation.facts) == set(reference.view_order)
        assert probe.fault(reference.advised(probe.observation)) == ""


@pytest.mark.parametrize(("reply", "share"), [({"posture": None}, 0.5), ({"posture": "hold"}, 0)])
def test_an_answer_that_reads_nothing_gets_half_at_most(reply, share):
    llm = ScriptedClient([reply] * len(PROBES))
    results = run_probes(llm, Prompter(CONTRACT).prompt, CONTRACT, PROBES)
    assert sum(result.passed for result in results) == share * len(PROBES)


def test_with_your_own_contract_its_playbook_says_what_is_right(tmp_path):
    text = 'extends = "warcraft"\n[[playbook]]\nadvise = { posture = "hold" }\n'
    (tmp_path / "mine.toml").write_text(text, encoding="utf-8")
    contract, probes = probes_and_contract(None, str(tmp_path / "mine.toml"))
    assert len(contract.playbook) == 1 and len(probes) == len(PROBES)
    assert {probe.fault({"posture": "hold"}) for probe in probes} == {""}
    assert all(probe.silent for probe in probes_and_contract(None, "0ad")[1])


@pytest.mark.parametrize(("reply", "is_right"), [({}, True), ({"posture": "attack"}, False)])
def test_a_model_need_not_repeat_a_playbook_that_keeps_playing(tmp_path, reply, is_right):
    text = 'extends = "warcraft"\nplaybook_plays = true\n[[playbook]]\nadvise.posture = "hold"\n'
    (tmp_path / "mine.toml").write_text(text, encoding="utf-8")
    found = warcoach.doctor(ScriptedClient([reply]), contract=tmp_path / "mine.toml", count=3)
    assert found.passed == 3 * is_right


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


def test_a_sample_has_different_kinds():
    few = sample(PROBES, 5)
    assert len({p.kind for p in few}) == 5
    assert sorted(p.name for p in sample(PROBES, 1000)) == sorted(p.name for p in PROBES)
