"""A contract's suggestions: `learn` finds the mix of them that suits a bot."""

import json
import random

import attrs
import pytest

import warcoach
from warcoach import Contract, Observation, Rule, SetupError, Suggestion, load_contract
from warcoach.testing import ScriptedClient
from warcoach.tests.helpers.learning_games import LOCK

pytest.importorskip("numpy", reason="learn needs its extra")

from warcoach.domain.learn.suggestions import SuggestionSearch

LOCKS = """
name = "lock"
fields.first = { kind = "choice", options = ["a", "b", "c", "d", "e", "f", "g", "h"] }
fields.second = { kind = "choice", options = ["a", "b", "c", "d", "e", "f", "g", "h"] }
fields.alarm = { kind = "choice", options = ["ring"] }
fields.oil = { kind = "choice", options = ["pour"] }

[[suggestions]]
group = "keys"
rules = [{ advise.first = "a" }, { when = "turn >= 2", advise.second = "b" }]

[[suggestions]]
group = "keys"
rules = [{ advise.first = "g", about = "Turn g." }, { when = "turn >= 2", advise.second = "c" }]

[[suggestions]]
rules = [{ advise.alarm = "ring", about = "Ring." }]

[[suggestions]]
rules = [{ when = "trun >= 2", advise.first = "h" }]
"""


def learn(folder, llm=None, contract=LOCKS, **more):
    (folder / "lock.toml").write_text(contract, "utf-8")
    flags = {"games": 100, "pairs": 24, "workers": 1, "to": folder / "new.toml", **more}
    return warcoach.learn(LOCK, llm, contract=folder / "lock.toml", out=folder / "run", **flags)


def test_rules_that_help_only_together_are_found_and_one_that_cannot_load_is_named(
    tmp_path, caplog
):
    result = learn(tmp_path)
    assert result.test.verdict == "helps" and result.games <= 100
    played = load_contract(result.file).advised(Observation({"turn": 2}))
    assert played == {"first": "g", "second": "c"}
    assert result.rules[0].about == "Turn g." and result.rules[0].effect.interval[0] > 0
    assert "suggestions[4]: " in caplog.text and "Did you mean 'turn'" in caplog.text


def test_a_model_starts_from_the_best_mix_and_reads_what_each_suggestion_added(tmp_path):
    noisy = {"playbooks": [{"idea": "Ring.", "rules": [{"advise": {"alarm": "ring"}}]}]}
    llm = ScriptedClient([noisy])
    result = learn(tmp_path, llm, rounds=1, pairs=1)
    system, view = (one.content for one in llm.prompts[0].messages)
    assert "\n- Turn g. +" in system and "\n- Ring. -" in system
    assert "The leader: The best mix" in view
    assert {"first": "g"} in [rule.advise for rule in result.tried]


def test_a_strategy_is_not_mixed_with_suggestions(tmp_path):
    only = {"playbooks": [{"idea": "Ring.", "rules": [{"advise": {"alarm": "ring"}}]}]}
    result = learn(tmp_path, ScriptedClient([only]), rounds=1, pairs=1, strategy="Ring.")
    assert [rule.advise for rule in result.tried] == [{"alarm": "ring"}]
    assert len(result.rounds) == 1


@pytest.mark.parametrize("race", "houe")
def test_the_shipped_suggestions_all_fit_and_name_only_the_bots_own_race(race):
    contract = load_contract("warcraft")
    own = [code for code in contract.known_options("keep") if code.lstrip("R")[0].lower() == race]
    view = Observation(options={"priority": own, "keep": own})
    search = SuggestionSearch(contract.suggestions, contract, [view], seed=1)
    assert not search.problems and len(search) >= len(contract.suggestions) - 1
    rules = [rule for playbook in search.ask(32, 0.0) for rule in playbook]
    codes = {code for rule in rules for code in rule.advise.get("keep", ())}
    assert len(codes) >= 10 and codes <= {*own}


def test_a_mix_has_one_suggestion_of_a_group_and_none_that_harms():
    worth = {"a": 0.5, "b": 0.2, "c": 0.3, "d": -0.4}
    suggestions = [
        Suggestion(rules=[Rule(advise={"make": [name]})], group="one" * (name in "ab"))
        for name in worth
    ]
    contract = Contract(name="x", fields={"make": warcoach.Ranking(options=list(worth))})
    search, chance = SuggestionSearch(suggestions, contract, [Observation()], 1), random.Random(1)
    for done in range(8):
        mixes = [{rule.advise["make"][0] for rule in one} for one in search.ask(16, done / 8)]
        assert not any({"a", "b"} <= mix for mix in mixes)
        search.tell([chance.gauss(sum(map(worth.get, mix)), 0.3) for mix in mixes], [""] * 16)
    assert [rule.advise["make"] for rule in search.best(0.5)] == [["a"], ["c"]]


def test_suggestions_are_inherited_and_one_that_no_longer_fits_stops_no_match(tmp_path):
    parent, path = load_contract("warcraft"), tmp_path / "own.toml"
    assert Contract.from_stored(json.loads(json.dumps(parent.to_dict()))) == parent
    path.write_text('extends = "warcraft"\nfields.posture = false', "utf-8")
    child = load_contract(path)
    assert list(child.suggestions) == list(parent.suggestions)
    search = SuggestionSearch(child.suggestions, child, [Observation()], 1)
    assert len(search.problems) == 3 and "posture" in search.problems[0]
    path.write_text('extends = "warcraft"\nsuggestions = []', "utf-8")
    assert load_contract(path) == attrs.evolve(parent, suggestions=())
    path.write_text('extends = "warcraft"\n[[suggestions]]\nrules = []', "utf-8")
    with pytest.raises(SetupError, match=r"suggestions\[1\].*needs a rule"):
        load_contract(path)


def test_a_model_is_not_paid_to_improve_on_a_playbook_that_wins_every_game(tmp_path):
    noisy = {"playbooks": [{"idea": "Ring.", "rules": [{"advise": {"alarm": "ring"}}]}]}
    llm = ScriptedClient([noisy])
    learn(tmp_path, llm, games=300, rounds=3, pairs=1)
    assert len(llm.prompts) == 1


def test_a_rule_that_only_wins_a_little_sooner_is_removed(tmp_path):
    rules = [{"advise": {"first": "g", "second": "c"}}, {"advise": {"oil": "pour"}}]
    llm = ScriptedClient([{"playbooks": [{"idea": "Oil it.", "rules": rules}]}])
    bare = LOCKS.partition("[[suggestions]]")[0]
    result = learn(tmp_path, llm, bare, games=300, rounds=1, pairs=1, minutes=1)
    assert [rule.advise for rule in result.tried if rule.advise] == [rules[0]["advise"]]
