"""Levers bind a model and the default policy alike."""

from collections import Counter
from functools import cache

import pytest

from warcoach import Policy, Setup, load_strategy
from warcoach.adapters.games.skirmish import SkirmishGame
from warcoach.adapters.llm import FakeClient
from warcoach.adapters.storage.strategies import strategy_names
from warcoach.games.skirmish.grid import distance
from warcoach.games.skirmish.orders import Order, Reason
from warcoach.games.skirmish.planner import plan_turn
from warcoach.games.skirmish.tactics import LEASH, Tactics
from warcoach.tests.helpers.skirmish import BOW, MAGIC, scene, who

GAME = SkirmishGame()


@cache
def habits(name, with_fake):
    seen = Counter()
    for seed in range(4):
        match = GAME.start(GAME.resolve(Setup(game="skirmish", seed=seed, map="hill")))
        policy = Policy(FakeClient() if with_fake else None, match.rulebook, load_strategy(name))
        while match.outcome is None:
            if not match.awaits_actions:
                match.advance()
                continue
            position = match.battle.position
            actor, actions = position.actor, policy.act(match.observe())
            for action in actions:
                seen.update([action.kind, *action.params.values()])
                if (
                    action.kind in ("shoot", "full_attack", "attack")
                    and who(match.battle, "Moth").conscious
                ):
                    seen["blows"] += 1
                    seen["blows at the caster"] += action.params["target"] == "Moth"
                in_melee = action.kind in ("attack", "charge")
                seen["wounded blows"] += in_melee and 2 * actor.hp < actor.sheet.hp
            match.play(actions)
            seen["farthest"] = max(seen["farthest"], distance(actor.at, actor.post))
    return seen


@pytest.mark.parametrize("with_fake", [False, True])
def test_the_four_shipped_strategies_play_differently(with_fake):
    assert strategy_names() == ["berserk", "harry", "headhunt", "hold"]
    berserk, harry, headhunt, hold = (habits(name, with_fake) for name in strategy_names())

    assert hold["farthest"] <= LEASH < berserk["farthest"]
    assert hold["charge"] == harry["charge"] == 0
    assert berserk["cure_light_wounds"] == berserk["ready"] == 0 < hold["ready"]
    assert harry["wounded blows"] < berserk["wounded blows"]
    if not with_fake:
        assert berserk["charge"] and harry["withdraw"]

    def focus(seen):
        return seen["blows at the caster"] / seen["blows"]

    assert focus(headhunt) > 2 * focus(berserk)


def objection(battle, tactics, kind, **params):
    return tactics.refusal(battle.position, Order(kind, **params))


@pytest.mark.parametrize(
    ("preference", "chosen"),
    [("nearest", "b"), ("weakest", "c"), ("strongest", "d"), ("caster", "e"), ("archer", "f")],
)
def test_a_target_preference_leaves_one_choice(preference, chosen):
    sheets = {"c": {"hp": 5}, "d": {"hp": 99}, "e": {"magic": MAGIC}, "f": {"ranged": BOW}}
    battle = scene("A..b.cdef", A={"ranged": BOW, "speed": 5}, **sheets)
    tactics = Tactics(target=preference)
    assert [n for n in "bcdef" if not objection(battle, tactics, "shoot", target=n)] == [chosen]
    assert plan_turn(battle.position, tactics)[-1].target == chosen


def test_a_preferred_target_that_is_out_of_range_does_not_stop_an_attack():
    battle = scene("Ab...c", c={"magic": MAGIC})
    assert objection(battle, Tactics(target="caster"), "attack", target="b") is None


def test_a_forbidden_action_cannot_be_had_under_another_name():
    battle = scene("A..z", A={"ranged": BOW, "magic": MAGIC, "base_attack": 6})
    tactics = Tactics(forbidden=["shoot", "cast", "attack"])
    for order in (
        Order("full_attack", target="z"),
        Order("charge", target="z"),
        Order("ready", action="shoot", trigger="moves"),
        Order("ready", action="magic_missile", trigger="moves"),
    ):
        assert tactics.refusal(battle.position, order) == Reason.FORBIDDEN


def test_the_wounded_retreat_until_nobody_is_left_to_cover_them():
    battle, tactics = scene("B......Az"), Tactics(retreat_below=0.5)
    who(battle, "A").hp = 24
    assert objection(battle, tactics, "attack", target="z") == Reason.RETREATING
    assert plan_turn(battle.position, tactics) == (Order("withdraw", to="B1"),)
    who(battle, "B").hp = 24
    assert objection(battle, tactics, "attack", target="z") is None


def test_the_aggressive_never_give_ground():
    battle, tactics = scene("..A...z"), Tactics(aggression="aggressive")
    assert objection(battle, tactics, "move", to="A1") == Reason.AGGRESSION
    assert objection(battle, tactics, "move", to="D1") is None


def test_the_default_policy_flanks_heals_the_fallen_and_keeps_fire_off_its_friends():
    battle = scene("A.... ..zB. .....")
    assert [order.to for order in plan_turn(battle.position, Tactics())] == ["B2", ""]

    battle = scene("A..B" + "#" + "z", A={"magic": MAGIC})
    who(battle, "B").hp = -2
    assert plan_turn(battle.position, Tactics())[-1].spell == "cure_light_wounds"

    battle = scene("A......Bxyz......", [3] * 5 + [10] * 3, A={"magic": MAGIC})
    (order,) = plan_turn(battle.position, Tactics(forbidden=["hold_person"]))
    battle.dice.left += [10]
    battle.perform(order)
    assert order.spell == "fireball" and who(battle, "B").hp == 50 > who(battle, "y").hp
