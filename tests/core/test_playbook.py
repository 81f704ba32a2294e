"""Conditions, the rules of a playbook, and contracts that extend others."""

import json
import pickle

import attrs
import pytest
from hypothesis import given
from hypothesis import strategies as st

from warcoach import Advisor, Contract, Observation, Rule, SetupError, clamp, connect, load_contract
from warcoach.adapters.llm.schemas import fits
from warcoach.domain.advisor.conditions import parse_condition, spell
from warcoach.domain.advisor.prompt import Prompter
from warcoach.testing import FakeClient, check_plan
from warcoach.tests.helpers.colony import QUIET_COLONY, Answers

FACTS = {
    "minute": 7,
    "night": False,
    "season": "dry",
    "stock": {"food": 40, "raw ore": 2},
    "mines": [900, 4000],
    "alerts": ["we are out of wood"],
    "enemy": None,
    "food left": 3,
}


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        ("", True),
        ("minute >= 6 and stock.food >= minute * 5 + 5", True),
        ("5 < minute < 7", False),
        ("not night and season == 'dry' and season in ['dry', 'hot']", True),
        ("night == false or night == yes", True),
        ("stock['raw ore'] / 2 == 1 and facts['food left'] > -1", True),
        ("'we are out of wood' in alerts and min(mines) < 1000 and len(mines) == 2", True),
        ("sum(stock) == 42 and brief == 'orc'", True),
        ("enemy < 5", False),
        ("not enemy", False),
        ("minute > 1 or enemy.towers == 0", True),
        ("stock.wood != 1", True),
        ("season > 3", False),
        ("season * 999999999999", False),
        ("minute / 0 > 1", False),
    ],
)
def test_conditions(text, holds):
    assert parse_condition(text).holds(Observation(FACTS, brief="orc")) is holds


@pytest.mark.parametrize(
    "text",
    [
        "__import__('os').getcwd()",
        "minute.__class__",
        "season.upper()",
        "[x for x in mines]",
        "9 ** 9 ** 9",
        "(lambda: 1)()",
        "minute = 6",
        "(a := 1)",
        "f'{minute}'",
        "mines[minute]",
        "-" * 300 + "1",
        "(" * 199 + ")" * 199 + "\0",
        "minute > 1 and " * 40 + "night",
    ],
)
def test_anything_else_is_refused(text):
    with pytest.raises(SetupError):
        parse_condition(text)


@given(st.lists(st.text(min_size=1, max_size=6), min_size=1, max_size=3).map(tuple))
def test_any_fact_can_be_spelt(path):
    assert parse_condition(spell(path)).facts == (path,)


BASE = """
name = "colony"
instructions = "You advise a colony."
view_order = ["food", "raiders"]
[fields.stance]
kind = "choice"
options = ["grow", "fortify", "flee"]
optional = true
[fields.build]
kind = "ranking"
at_most = 2
optional = true
[[examples]]
facts = { food = 9 }
[[playbook]]
when = "food < 50"
advise = { stance = "grow", build = ["hut", "well"] }
"""


@pytest.fixture
def extend(tmp_path):
    (tmp_path / "base.toml").write_text(BASE)

    def load(text):
        (tmp_path / "mine.toml").write_text(f'extends = "base.toml"\n{text}')
        return load_contract(tmp_path / "mine.toml")

    return load


def test_keys_replace_the_parents_and_fields_and_rules_add_to_them(extend):
    contract = extend(
        'instructions = "Be brief."\n'
        '[fields.scout]\nkind = "choice"\noptions = ["base"]\noptional = true\n'
        '[fields.stance]\nabout = "What next."\n'
        '[[playbook]]\nwhen = "raiders > 0"\nadvise = { scout = "base" }\n'
    )
    assert (contract.name, contract.instructions) == ("colony", "Be brief.")
    assert list(contract.fields) == ["stance", "build", "scout"]
    assert contract.fields["stance"].about == "What next." and contract.fields["stance"].optional
    assert [rule.when for rule in contract.playbook] == ["food < 50", "raiders > 0"]
    assert len(contract.examples) == 1
    stored = Contract.from_dict(json.loads(json.dumps(contract.to_dict())))
    assert stored.to_dict() == contract.to_dict() == pickle.loads(pickle.dumps(contract)).to_dict()


def test_false_removes_a_parents_field(tmp_path):
    (tmp_path / "mine.toml").write_text('extends = "warcraft"\nfields.posture = false')
    assert "posture" not in load_contract(tmp_path / "mine.toml").fields


def test_an_inherited_example_that_no_longer_fits_is_left_out(extend):
    assert not extend('[fields.tax]\nkind = "number"\nrange = [0, 1]').examples


def test_a_shipped_contract_is_extended_by_name(tmp_path):
    (tmp_path / "mine.toml").write_text('extends = "warcraft"\nversion = 9')
    assert load_contract(tmp_path / "mine.toml").fields == load_contract("warcraft").fields


@pytest.mark.parametrize(
    ("parent", "message"),
    [
        ('"mine.toml"', "circle"),
        ('"warcraf"', "mean 'warcraft'"),
        ('"x.toml"', "read"),
        (3, "quotes"),
        ('""', "quotes"),
        ('"a\\u0000b.toml"', "NUL"),
        pytest.param(f'"{"a" * 5000}"', "unknown contract", id="a long name"),
        pytest.param(f'"{"a" * 5000}.toml"', "cannot be read", id="a long path"),
    ],
)
def test_a_bad_parent_is_named(tmp_path, parent, message):
    (tmp_path / "mine.toml").write_text(f"extends = {parent}")
    with pytest.raises(SetupError, match=f"mine.toml: extends: .*{message}"):
        load_contract(tmp_path / "mine.toml")


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ('when = "raider > 0"\nadvise = { stance = "flee" }', "Did you mean 'raiders'"),
        ('when = "food = 1"\nadvise = { stance = "flee" }', "write =="),
        ('advise = { stance = "fly" }', "unknown option 'fly'"),
        ('advise = { stance = ["flee"] }', "breaks the contract"),
        ('advise = { stanse = "flee" }', "Did you mean 'stance'"),
        ('forbid = { stance = ["fly"] }', "unknown option 'fly'"),
        ("forbid = { stance = false }", "list of texts"),
        ('when = "food > 1"', "needs advise or forbid"),
    ],
)
def test_a_mistake_names_the_file_and_the_rule(extend, rule, message):
    with pytest.raises(SetupError, match=rf"mine.toml: playbook\[1\]: .*{message}"):
        extend(f"[[playbook]]\n{rule}")


def test_a_fact_that_the_game_never_gives_is_an_error(extend):
    contract = extend('[[playbook]]\nwhen = "wolves > 0"\nadvise = { stance = "flee" }')
    with Advisor(Answers("{}"), contract, latency=0) as advisor:
        advisor.tick(0, Observation)
        with pytest.raises(SetupError, match=r"mine.toml: playbook\[1\]: unknown fact 'wolves'"):
            advisor.tick(20, Observation)
    with Advisor(Answers("{}"), contract, latency=0) as advisor:
        advisor.tick(0, Observation)
        advisor.tick(20, lambda: Observation({"wolves": None}))


RULES = """
[[playbook]]
when = "raiders > 0"
advise = { stance = "fortify", build = ["wall", "moat"] }
[[playbook]]
when = "raiders == 0"
forbid = { stance = ["flee", "fortify"], build = ["hut"] }
[[playbook]]
when = "food > 90"
forbid = { build = true }
yields_to_strategy = true
"""


def moment(**facts):
    return Observation(facts, {"build": ["hut", "well", "wall"]})


@pytest.mark.parametrize(
    ("facts", "plan"),
    [
        ({"food": 9, "raiders": 0}, {"stance": "grow", "build": ["well"]}),
        ({"food": 9, "raiders": 2}, {"stance": "fortify", "build": ["wall", "hut"]}),
        ({"food": 99, "raiders": 2}, {"stance": "fortify"}),
        ({"food": 60, "raiders": None}, None),
    ],
)
def test_the_heuristic_plays_the_playbook_within_the_schema(extend, facts, plan):
    contract, llm = extend(RULES), connect("heuristic")
    prompt = Prompter(contract).prompt(moment(**facts))
    assert fits(llm.complete(prompt, timeout=1).text, prompt.schema)
    with Advisor(llm, contract, latency=0) as advisor:
        assert advisor.tick(0, lambda: moment(**facts)) == plan
        assert (advisor.status().ok, advisor.status().dropped) == (1, 0)


def test_a_model_is_taught_the_lessons_and_cannot_choose_what_is_forbidden(extend):
    contract, now = extend(RULES), moment(food=9, raiders=0)
    prompt = Prompter(contract).prompt(now)
    assert '- When raiders > 0: {"stance": "fortify"' in prompt.messages[0].content
    assert "Allowed in stance: grow\nAllowed in build: well, wall\n" in prompt.view
    for sample in map(str, range(20)):
        reply = FakeClient().complete(attrs.evolve(prompt, sample=sample), timeout=1)
        check_plan(json.loads(reply.text), contract, now)
    reading = clamp({"stance": "Flee", "build": ["hut", "well"]}, contract, now)
    assert reading.plan == {"build": ["well"]}
    assert [one.field for one in reading.corrections if one.kind == "forbidden"] == [
        "stance",
        "build",
    ]
    assert clamp({"stance": "flee"}, contract, now).plan == {}
    with pytest.raises(AssertionError, match="forbids when raiders == 0"):
        check_plan({"stance": "flee"}, contract, now)


def test_a_forbid_may_yield_to_the_users_strategy(extend):
    def plan(strategy):
        llm = Answers('{"stance": "flee", "build": ["well"]}')
        with Advisor(llm, extend(RULES), strategy=strategy, latency=0) as advisor:
            return advisor.tick(0, lambda: moment(food=99, raiders=0))

    assert (plan(""), plan("Dig wells.")) == (None, {"build": ["well"]})


def test_a_whole_allocation_can_be_forbidden():
    contract = attrs.evolve(QUIET_COLONY, playbook=[Rule(forbid={"crew": True})])
    assert contract.schema(Observation())["properties"]["crew"] == {"type": "null"}
    asked = {"stance": "grow", "crew": {"farm": 1, "mine": 0}}
    assert clamp(asked, contract, Observation()).plan == {"stance": "grow"}


def test_no_example_goes_against_a_lesson_and_one_follows_it():
    rule = Rule(when="minute >= 5", advise={"posture": "hold"})
    contract = attrs.evolve(load_contract("warcraft"), playbook=[rule])
    _, *examples, _ = Prompter(contract).prompt(Observation({"minute": 1})).messages
    views, replies = ([one.content for one in examples[at::2]] for at in (0, 1))
    assert ["lessons that apply" in view for view in views] == [True, False]
    assert ['"posture": "hold"' in reply for reply in replies] == [True, False]


def test_a_rule_avoids_only_what_is_on_offer():
    rule = Rule(advise={"avoid": ["ostr", "unp1", "hkee"]})
    contract = attrs.evolve(load_contract("warcraft"), playbook=[rule])
    offers = [Observation(options={"priority": [code]}) for code in ("hkee", "hfoo")]
    assert [contract.advised(now) for now in offers] == [{"avoid": ["hkee"]}, {}]


@pytest.mark.parametrize(("stance", "flags"), [("grow", set()), ("fortify", {"constant"})])
def test_following_a_lesson_is_not_flagged_as_constant(stance, flags):
    contract = attrs.evolve(QUIET_COLONY, playbook=[Rule(advise={"stance": "grow"})])
    with Advisor(Answers(json.dumps({"stance": stance})), contract, 1, latency=0) as advisor:
        for second in range(20):
            advisor.tick(second, lambda second=second: Observation({"food": second}))
            advisor.adopt("stance")
        assert set(advisor.status().flags) == flags


@pytest.mark.parametrize("always", [{"posture": "hold"}, {"priority": ["hfoo"]}])
def test_the_prompt_says_that_a_lesson_with_no_condition_always_applies(always):
    late = Rule(when="minute >= 50 # late\nand night", advise={"avoid": ["hkee"]})
    contract = attrs.evolve(load_contract("warcraft"), playbook=[Rule(advise=always), late])
    now = Observation({"minute": 1}, {"priority": ["hfoo"]})
    system, *rest = Prompter(contract).prompt(now).messages
    assert f"- Always: {json.dumps(always)}\n- When minute >= 50 and night: " in system.content
    assert len(rest) > 1
    for view in rest[::2]:
        assert view.content.endswith(f"The lessons that apply now say: {json.dumps(always)}")


def test_a_model_reads_the_notes_each_rules_reason_and_the_guide_only_to_override_a_playbook():
    rule = Rule(advise={"stance": "grow"}, about="Food wins.")
    contract = attrs.evolve(QUIET_COLONY, playbook=[rule], notes="It is timid.", guide="Secret.")
    said = Prompter(contract).prompt(Observation()).messages[0].content
    assert "Food wins." in said and "It is timid." in said and "Secret." not in said
    playing = attrs.evolve(contract, playbook_plays=True)
    assert "Secret." in Prompter(playing).prompt(Observation()).messages[0].content
    assert Contract.from_dict(contract.to_dict()) == contract
