"""The facts that the shipped contracts declare are those that matches give."""

import pytest

from warcoach import Setup, load_contract
from warcoach.adapters.games.rts import RtsGame
from warcoach.adapters.games.warcraft.describe import Alert
from warcoach.adapters.games.warcraft.unit_types import NAME
from warcoach.domain.advisor.conditions import parse_condition
from warcoach.domain.advisor.facts import FactChecker
from warcoach.tests.helpers.facts import check_declared

CONTRACT = load_contract("warcraft-reference")
RACES = ["human", "orc", "undead", "nightelf"]


@pytest.mark.parametrize("race", RACES)
def test_a_match_gives_the_declared_facts_and_no_others(race):
    game, options = RtsGame(), {"race": race, "enemy_race": RACES[RACES.index(race) - 1]}
    match, seen, due = (
        game.start(game.resolve(Setup(game="rts", minutes=9, options=options))),
        {},
        0,
    )
    while match.outcome is None:
        if match.game_seconds >= due:
            check_declared(CONTRACT, now := match.observe())
            seen, due = {**seen, **now.facts}, due + 10
        match.step(None)
    match.close()
    assert CONTRACT.facts.keys() - seen.keys() == {"last_plan", "minutes_left", "camps_left"}
    assert all(fact.about for fact in CONTRACT.facts.values())


def test_every_name_and_alert_is_declared():
    making = FactChecker(CONTRACT.facts).kind_of(parse_condition("making").tree)
    assert set(NAME.values()) - set(making.words) == {"militia"}
    assert set(Alert) <= set(CONTRACT.facts["alerts"].words)


@pytest.mark.parametrize(
    "when",
    [
        "minutes_left < 3 and not night and stock.coins >= 1.2e+03 and food.cap > 1.5 * food.used",
        "upkeep != 'low' and free_mines < 4 and labour.other >= 2 and creeps < camps_left",
        "buildings['scout tower'] >= 2 and making.peon < 2 and research['steel armor'] >= 2",
        "heroes['far seer'] >= 3 and enemy_heroes.lich < 2 and army.ghoul > enemy_army.ghoul",
        "army_food > 1.5 * enemy_food and army_health < 80 and enemy_seen >= 35 and raiders < 4",
        "army_at == 'enemy base' and raid_at != 'main base' and enemy_base.towers >= 2",
        "'the enemy is weak' in alerts and 'we are outnumbered' in alerts",
        "'killed creeps' in events and enemy_base.halls > enemy_base.tier",
        "doing == 'creep' and waiting_for != 'nothing' and saving_for == 'keep' and brief != 'orc'",
    ],
)
def test_what_learn_wrote_in_the_last_release_still_loads(when):
    FactChecker(CONTRACT.facts).check_truth(parse_condition(when).tree)
