"""A compiled playbook gives what its contract gives."""

import ast
import dataclasses
import enum
import random
import subprocess
import sys

import attrs
import pytest

import warcoach
from warcoach import (
    Allocation,
    Choice,
    Contract,
    Counts,
    Notes,
    Number,
    Observation,
    Ranking,
    Rule,
    SetupError,
    Text,
)
from warcoach.adapters.standalone import module_text
from warcoach.tests.helpers.command import warcoach as command

THINGS = ["hut", "wall", "well", "mill"]
FIELDS = {
    "stance": Choice(options=["grow", "hide", "raid"], optional=True),
    "build": Ranking(options=THINGS[:3], labels={"mill": "A mill"}, at_most=2, optional=True),
    "keep": Counts(like="build", at_most=3, optional=True),
    "hire": Counts(labels={"cook": "", "smith": ""}, optional=True),
    "avoid": Notes(vetoes="build", optional=True),
    "crew": Allocation(parts={"farm": (1, 9), "guard": (2, 5), "rest": (0, 4)}, optional=True),
    "tax": Number(range=(0, 5), whole=True, optional=True),
    "why": Text(optional=True),
}
LEAVES = [
    *("a", "b", "c", "a.x", "b.y", "a.x.y", "b['x y']", "facts['odd one']", "a._x", "brief"),
    *("0", "1", "-2", "2.5", "1e999", "'x'", "'yes'", "'no'", "'none'", "'unknown'", "true"),
]
SCALARS = [None, 0, 1, 2, -2, 2.5, True, False, "x", "", "yes", "xy", float("nan")]


def expression(draw, depth):
    def part():
        return expression(draw, depth - 1)

    def sign():
        return draw.choice(["<", "<=", ">", ">=", "==", "!=", "in", "not in"])

    forms = [
        lambda: draw.choice(LEAVES),
        lambda: f"({part()} {sign()} {part()})",
        lambda: f"({part()} {sign()} {part()} {sign()} {part()})",
        lambda: f"({part()} {draw.choice(['and', 'or'])} {part()})",
        lambda: f"({part()} {draw.choice('+-*/')} {part()})",
        lambda: f"({draw.choice(['not ', '-'])}{part()})",
        lambda: f"{draw.choice(['len', 'min', 'max', 'sum'])}({part()})",
        lambda: f"[{part()}, {part()}]",
    ]
    return draw.choices(forms, [3, 6, 1, 3, 2, 2, 1, 1])[0]() if depth else forms[0]()


def condition(draw, depth):
    while True:
        try:
            return Rule(when=expression(draw, depth), advise={"tax": 1}).when
        except SetupError:
            continue


def some(draw, items):
    return draw.sample(items, draw.randint(1, len(items)))


def fact(draw, depth=2):
    kind = draw.randrange(5) if depth else 0
    if kind == 3:
        return draw.choice([list, tuple])(fact(draw, depth - 1) for _ in range(draw.randrange(3)))
    if kind == 4:
        return {key: fact(draw, depth - 1) for key in some(draw, ["x", "y", "x y", "_x"])[1:]}
    return draw.choice(SCALARS)


def facts(draw):
    return {name: fact(draw) for name in some(draw, ["a", "b", "c", "odd one", "brief"])}


def rule(draw):
    advice = {
        "stance": draw.choice(FIELDS["stance"].options),
        "build": draw.choice([some(draw, THINGS), "hut", []]),
        "keep": {one: draw.choice([0, 1, 2.0]) for one in some(draw, THINGS)},
        "hire": {one: draw.randrange(3) for one in some(draw, ["cook", "smith"])},
        "avoid": some(draw, [*THINGS, " hut", "haste"]),
        "crew": {"rest": draw.randint(0, 4), "farm": draw.randint(1, 9), "guard": 4},
        "tax": draw.choice([0, 3, 4.0, "none", None]),
        "why": draw.choice(["Because.", "none"]),
    }
    forbids = dict.fromkeys(FIELDS, True)
    if draw.random() < 0.7:
        forbids |= {name: some(draw, THINGS) for name in ("build", "keep", "avoid")}
        forbids["stance"] = "raid"
    return Rule(
        when=draw.choice(["", "a", "not b", "c != 'unknown'", condition(draw, 1)]),
        advise=dict(some(draw, [*advice.items()])),
        forbid=dict(draw.sample([*forbids.items()], draw.choice([0, 0, 2]))),
    )


def compiled(contract):
    module = {}
    exec(compile(module_text(contract).encode(), "playbook.py", "exec"), module)
    return module["advise"]


@pytest.mark.parametrize("seed", range(3))
def test_any_condition_holds_just_when_it_does_in_the_contract(seed):
    draw, held = random.Random(seed), 0
    rules = [Rule(when=condition(draw, 1 + n % 3), advise={"held": str(n)}) for n in range(200)]
    fields = {"held": Notes(at_most=200, optional=True)}
    contract = Contract(name="any", fields=fields, playbook=rules)
    advise = compiled(contract)
    for now in (facts(draw) for _ in range(40)):
        ours, theirs = advise(now)["held"], contract.advised(Observation(now))["held"]
        assert not [rules[int(n)].when for n in {*ours} ^ {*theirs}], now
        held += len(ours)
    assert 0.05 < held / (200 * 40) < 0.9


@pytest.mark.parametrize("seed", range(25))
def test_any_playbook_gives_the_contracts_advice_in_the_same_order(seed):
    draw = random.Random(seed)
    contract = Contract(name="any", fields=FIELDS, playbook=[rule(draw) for _ in range(5)])
    advise = compiled(contract)
    for now in (facts(draw) for _ in range(60)):
        offers = {name: some(draw, THINGS)[1:] for name in ("build", "keep")}
        offers |= {"stance": ["grow", "raid"], "hire": ["cook"]}
        options = dict(some(draw, [*offers.items()])[1:])
        totals = draw.choice([{}, {"crew": draw.randrange(16)}])
        wanted = contract.advised(Observation(now, options, totals))
        assert repr(advise(now, options, totals)) == repr(wanted)


def test_facts_may_be_of_any_kind_that_an_observation_takes():
    np = pytest.importorskip("numpy")
    Season = enum.Enum("Season", "WET DRY")
    Stock = dataclasses.make_dataclass("Stock", ["wood"])
    Camp = attrs.make_class("Camp", ["stock", "season", "seen", "huts"])
    when = "stock.wood > 2 and season == 'DRY' and 'bear' in seen and sum(huts['1']) == 3"
    contract = Contract(name="any", fields=FIELDS, playbook=[Rule(when=when, advise={"tax": 1})])
    now = Camp(Stock(np.int64(3)), Season.DRY, {"bear"}, {1: np.arange(3)})
    assert compiled(contract)(now) == contract.advised(Observation(now)) == {"tax": 1}


def test_a_rule_that_reads_the_last_plan_gets_it_as_under_an_advisor():
    rules = [
        Rule(when="army > 8", advise={"stance": "raid"}),
        Rule(when="army > 3 and 'stance raid (followed)' in last_plan", advise={"stance": "raid"}),
    ]
    fields, declared = {"stance": FIELDS["stance"]}, {"last_plan": warcoach.Fact("any")}
    contract = Contract(
        name="a", fields=fields, playbook=rules, show_last_plan=True, facts=declared
    )
    advise, last, said = compiled(contract), None, []
    with warcoach.Advisor(warcoach.connect("heuristic"), contract) as advisor:
        for turn, army in enumerate([5, 9, 5, 4, 2, 5]):
            last = advise({"army": army}, last=last)
            assert last == (advisor.tick(turn, lambda: Observation({"army": army})) or {})  # noqa: B023
            advisor.adopt("stance")
            said.append(bool(last))
    assert said == [False, True, True, True, False, False]


@pytest.mark.parametrize(
    "text",
    [
        "\nraise SystemExit",
        "\rraise SystemExit\x0c\x85\u2028raise SystemExit",
        '"""; raise SystemExit; """',
        "'''); raise SystemExit #",
        "ends in a backslash \\",
        "-*- coding: unicode_escape -*- \\nraise SystemExit",
        "\x00 \ud800 \u202e \U0001f3f0 \ufb01 {0} %s",
    ],
    ids=ascii,
)
def test_text_in_a_contract_stays_text(text):
    def contract(word):
        when = f"facts[{word!r}][{word!r}] == {word!r}"
        fields = {
            "pick": Choice(options=[word], about=word),
            "crew": Allocation(parts={word: (0, 3)}),
        }
        rule = Rule(when=when, advise={"pick": word, "crew": {word: 2}}, about=word)
        return Contract(name=word, fields=fields, playbook=[rule], view_order=[word])

    def shape(word):
        return [type(node) for node in ast.walk(ast.parse(module_text(contract(word)).encode()))]

    assert shape(text) == shape("plain words")
    assert compiled(contract(text))({text: {text: text}}) == {"pick": text, "crew": {text: 2}}


def test_the_file_reads_as_rules_and_runs_with_nothing_installed(tmp_path):
    (tmp_path / "rules.toml").write_text(
        'extends = "warcraft"\n[[playbook]]\nabout = "Strike when ahead."\n'
        "when = \"army.grunt >= 6 and 'the enemy is weak' in alerts\"\n"
        'advise = { posture = "attack", priority = ["ogru"] }\n'
    )
    ran = command("compile", "rules.toml", "--to", "playbook.py", cwd=tmp_path)
    assert "options={'priority'" in ran.stdout + ran.stderr
    source = (tmp_path / "playbook.py").read_text("utf-8")
    assert (
        "    # Strike when ahead.\n"
        "    if facts.army.grunt >= 6 and 'the enemy is weak' in facts.alerts:\n"
        "        plan.advise('posture', 'attack')\n"
    ) in source
    now = {"army": {"grunt": 6}, "alerts": ["the enemy is weak"]}
    code = f"import playbook; print(playbook.advise({now}))"
    said = subprocess.check_output([sys.executable, "-S", "-E", "-c", code], cwd=tmp_path)
    assert ast.literal_eval(said.decode()) == {"posture": "attack"}


def test_nothing_that_is_copied_needs_more_than_python_3_8():
    when = "not (a or b) and (a and b) == len(a) + min(a) + max(a) + sum(a)"
    contract = Contract(name="any", fields=FIELDS, playbook=[Rule(when=when, advise={"tax": 1})])
    for node in ast.walk(ast.parse(module_text(contract), feature_version=(3, 8))):
        assert not isinstance(node, ast.BitOr), "no union of types or dicts"
        assert getattr(node, "arg", None) != "strict"
        assert getattr(node, "attr", None) not in ("removeprefix", "removesuffix")


@pytest.mark.parametrize(
    ("contract", "to", "message"),
    [
        ("warcraft-reference", "mine.py", "overwrites nothing"),
        ("warcraft-reference", "mine.toml", "ends in .py"),
        ("warcraft-reference", "absent/new.py", "cannot be written"),
        ("warcraft", "new.py", "nothing to compile"),
    ],
)
def test_a_refusal_writes_nothing(tmp_path, contract, to, message):
    (tmp_path / "mine.py").write_text("mine")
    with pytest.raises(SetupError, match=message):
        warcoach.compile(contract, tmp_path / to)
    assert [(one.name, one.read_text()) for one in tmp_path.iterdir()] == [("mine.py", "mine")]
