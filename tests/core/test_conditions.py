"""A condition means what it says, or is refused when its contract is loaded."""

import json

import pytest

from warcoach import Advisor, Contract, Observation, SetupError, connect, load_contract

VIEW = Observation(
    {
        "minute": 3,
        "night": False,
        "raiders": 0,
        "buildings": {"farm": 2},
        "army": {},
        "heroes": {},
        "making": {},
        "labour": {"mining": 5},
        "stock": {"coins": None, "wood": 4},
        "army_at": None,
        "enemy_seen": None,
        "enemy_base": None,
        "upkeep": "none",
        "alerts": [],
    },
    brief="human",
)


@pytest.fixture
def playbook(tmp_path):
    def load(when, more="", parent="warcraft"):
        rule = f'when = {json.dumps(when)}\nadvise = {{ posture = "attack" }}'
        (tmp_path / "mine.toml").write_text(f'extends = "{parent}"\n{more}\n[[playbook]]\n{rule}')
        return load_contract(tmp_path / "mine.toml")

    return load


@pytest.mark.parametrize(
    ("when", "holds"),
    [
        ("minute >= 0 # early\nand raiders > 99", False),
        ("# late and hard\nminute > 99 # at last\r\n  or raiders == 0 # or calm", True),
        ("buildings.barracks == 0 and not buildings.barracks", True),
        ("labour.idle == 0 and army.footman < 3 and max(heroes) < 3", True),
        ("'guard tower' not in buildings or buildings['guard tower'] < 6", True),
        ("minute >= 0 or enemy_seen > 5", True),
        ("not (minute > 99 and enemy_seen > 5)", True),
        ("not (minute > 99 or enemy_seen > 5)", False),
        ("minute >= 0 and enemy_seen > 5", False),
        ("stock.coins == 0 or enemy_base.towers == 0 or army_at != 'home'", False),
        ("night == 'no' and 'yes' != night and night == no", True),
        ("heroes == 'none' and alerts == 'none' and upkeep == 'none' and labour != 'none'", True),
        ("enemy_base == 'unknown' and minute != 'unknown'", True),
        ("army_at in ['home', 'unknown'] and brief in ('human', 'orc')", True),
        ("enemy_seen != 'unknown' or enemy_seen == enemy_base.tier + 1", False),
        ("army.hgry == 0 and buildings.uzg2 == 0 and making.archmage == 0", True),
        ("'lost 2 footman' in events or 'base' in army_at", False),
        ("minutes_left < 3 or minutes_left >= 3", False),
    ],
)
def test_a_condition_says_what_the_view_shows(playbook, when, holds):
    assert bool(playbook(when).advised(VIEW)) is holds


@pytest.mark.parametrize(
    ("when", "says"),
    [
        ("minute > 99, raiders > 99", "is a list, not a condition"),
        ("minute >= 99,5", "is a list, not a condition"),
        ("night and (minute > 99, raiders > 99)", "is a list, not a condition"),
        ("minute >= (99,5)", "a list of numbers, not a number"),
        ("minute >= 0 # early and raiders > 99", "seems to hide a part"),
        ("night) or (night", "cannot be read"),
        ("army_at == 'home' or 'field'", "'field' is no condition"),
        ("stock.gold >= 0", "key of stock 'gold'. Choose from: coins, wood"),
        ("food.usd >= 0", "Did you mean 'used'"),
        ("buildings['twon hall'] >= 1", "Did you mean 'town hall'"),
        ("army.footmen >= 1", "Did you mean 'footman'"),
        ("enemy_army.ogru >= 1", "key of enemy_army 'ogru'"),
        ("buildings.hbar >= 1", "by name and not by code"),
        ("'arcane sanctum' in buildings", "Did you mean 'sanctum'"),
        ("food >= 5", "food is a table of numbers, not a number.*such as 'used'"),
        ("heroes >= 1", r"Use len\(heroes\)"),
        ("heroes == 0", "never equals 0"),
        ("minute > '0'", "'0' is a text, not a number"),
        ("minute == '3'", "never equals '3'"),
        ("minute.late", "has no 'late'"),
        ("upkeep >= 'low'", "upkeep is a text"),
        ("not raid_at", "raid_at is a text"),
        ("night == 'false'", "night is yes or no"),
        ("army_at == 'hom'", "Did you mean 'home'"),
        ("army_at in ['home', 'feild']", "Did you mean 'field'"),
        ("brief == 'night elf'", "Did you mean 'nightelf'"),
        ("'no hero' in alerts", "Did you mean 'we have no hero'"),
        ("'lost' in events", "such as 'lost 2 footman'"),
        ("5 in alerts", "5 is a number, not a text"),
        ("sum(alerts) > 1", "alerts is a list of texts"),
        ("amry.footman > 1", "Did you mean 'army'"),
        ("enemy_fod > 1", "Did you mean 'enemy_food'"),
    ],
)
def test_what_a_fact_can_never_have_is_refused_with_the_file_and_the_rule(playbook, when, says):
    with pytest.raises(SetupError, match=rf"mine.toml: playbook\[1\]: .*{says}"):
        playbook(when)


def test_the_other_shipped_contracts_declare_their_facts_too(playbook):
    with pytest.raises(SetupError, match="Did you mean 'attack'"):
        playbook("doing == 'atack'", parent="warcraft-reference")
    with pytest.raises(SetupError, match="stock is a text, so it has no 'wood'"):
        playbook("stock.wood > 5", parent="0ad")


def test_a_bots_own_facts_need_no_declaration(playbook):
    contract = playbook("build.step >= 2 and doing > 1 and mood == 'bold' and day >= '2020'")
    now = VIEW.with_facts({"build": {"step": 2}, "doing": 2, "mood": "bold", "day": "2021"})
    with Advisor(connect("heuristic"), contract, latency=0) as advisor:
        assert [advisor.tick(at, lambda: now)["posture"] for at in (0, 20)] == ["attack"] * 2


def test_a_contract_adds_facts_and_words_to_its_parents(playbook):
    more = '[facts]\nmood = { kind = "text", words = ["bold"] }\narmy.words = ["dragon"]'
    contract = playbook("mood == 'bold' or enemy_army.dragon > army.footman", more)
    assert Contract.from_stored(json.loads(json.dumps(contract.to_dict()))) == contract
    with pytest.raises(SetupError, match="Did you mean 'bold'"):
        playbook("mood == 'bald'", more)


@pytest.mark.parametrize(
    ("more", "says"),
    [
        ('facts.mood.kind = "txt"', "facts.mood.kind: .*Did you mean 'text'"),
        ('facts.foes = { kind = "table", like = ["amry"] }', "facts.foes.like: .*'army'"),
        ("facts = 3", "facts: expected a table"),
        ("watch = [\"'no hero' in alerts\"]", r"watch\[1\]: .*'we have no hero'"),
    ],
)
def test_a_mistake_in_a_declaration_or_a_watch_is_named(playbook, more, says):
    with pytest.raises(SetupError, match=f"mine.toml: {says}"):
        playbook("night", more)


def test_a_stored_contract_opens_with_a_condition_that_is_now_refused(playbook):
    stored = json.loads(json.dumps(playbook("night").to_dict()))
    del stored["facts"]
    stored["playbook"][0]["when"] = "minute > 99, raiders > 99"
    assert Contract.from_stored(stored).advised(VIEW) == {"posture": "attack"}
