"""Movement, attacks and turns. A script that runs out or is left over shows a wrong roll."""

import attrs
import pytest
from hypothesis import given
from hypothesis import strategies as st

from warcoach.games.skirmish.attacks import armour_class, blow
from warcoach.games.skirmish.battle import Battle
from warcoach.games.skirmish.dice import ScriptedDice, SeededDice
from warcoach.games.skirmish.grid import NAMES, SQUARES, distance
from warcoach.games.skirmish.ground import Ground
from warcoach.games.skirmish.orders import Order, Reason
from warcoach.tests.helpers.skirmish import (
    BOW,
    SWORD,
    do,
    order_of_play,
    scene,
    snapshot,
    who,
    why_not,
)

GLAIVE = attrs.evolve(SWORD, reach="long")


def cost(drawing, to):
    return scene(drawing).position.routes().halves[SQUARES[to]] // 2


def attack_on_z(battle, melee=True):
    return blow(battle.position, who(battle, "A"), who(battle, "z"), melee=melee)


def test_scripted_dice_say_when_the_script_is_wrong():
    with pytest.raises(ValueError, match="ran out at a roll of 2d6"):
        ScriptedDice([1]).roll(6, 2)
    with pytest.raises(ValueError, match="cannot show"):
        ScriptedDice([7]).roll(6)


def test_seeded_dice_repeat_and_show_every_face():
    def rolls(seed):
        dice = SeededDice(seed)
        return [dice.roll(20) for _ in range(400)]

    assert rolls(1) == rolls(1) != rolls(-1)
    assert set(rolls(1)) == set(range(1, 21))


def test_initiative_ties_go_to_the_modifier_and_then_to_another_roll():
    drawn = scene("AbCd", b={"dexterity": 2}).position
    battle = Battle.begin(drawn.ground, drawn.fighters, ScriptedDice([12, 10, 12, 19, 3, 9]))
    assert order_of_play(battle) == "dbCA"
    assert [fighter.flat_footed for fighter in battle.position.fighters] == [False, *[True] * 3]


def test_the_flat_footed_lose_dexterity_and_opportunities_until_their_turn():
    battle = scene("..Az", z={"dexterity": 3})
    who(battle, "z").flat_footed = True
    assert attack_on_z(battle).armour_class == 16
    assert do(battle, "move", to="A1") == Reason.DONE
    battle.finish_turn()
    assert armour_class(who(battle, "z"), melee=True) == 19


@pytest.mark.parametrize(
    ("drawing", "to", "squares"),
    [
        ("A.... ..... ..... ..... z....", "B2", 1),
        ("A.... ..... ..... ..... z....", "C3", 3),
        ("A.... ..... ..... ..... z....", "E5", 6),
        ("A~.z", "B1", 2),
        ("Aw w~ z.", "B2", 3),
        ("A# .. z.", "B2", 2),
        ("A12z", "C1", 4),
        ("AB.z", "C1", 2),
    ],
)
def test_what_movement_costs(drawing, to, squares):
    assert cost(drawing, to) == squares


def test_enemies_block_the_way_unless_they_are_helpless():
    battle = scene("Ay..z")
    assert why_not(battle, "move", to="C1") == Reason.UNREACHABLE
    who(battle, "y").held = 2
    assert why_not(battle, "move", to="C1") is None
    assert why_not(battle, "move", to="B1") == Reason.OCCUPIED
    who(battle, "y").hp = -3
    assert why_not(battle, "move", to="B1") is None


@pytest.mark.parametrize(
    ("first", "second", "allowed"),
    [
        ("move", "defend", True),
        ("defend", "move", True),
        ("move", "move", True),
        ("step", "defend", True),
        ("defend", "defend", False),
        ("move", "step", False),
        ("step", "move", False),
        ("step", "step", False),
        ("move", "run", False),
        ("run", "defend", False),
        ("end_turn", "defend", False),
    ],
)
def test_what_fits_in_a_turn(first, second, allowed):
    battle = scene("A.......z")
    assert do(battle, first, to="B1") == Reason.DONE
    assert why_not(battle, second, to="C1") == (None if allowed else Reason.NO_ACTION_LEFT)


def test_a_run_goes_twice_as_far_as_a_move():
    battle = scene("A" + "." * 14 + "z")
    assert [why_not(battle, "move", to=to) for to in ("G1", "H1")] == [None, Reason.UNREACHABLE]
    assert [why_not(battle, "run", to=to) for to in ("M1", "N1")] == [None, Reason.UNREACHABLE]


def test_a_one_misses_a_twenty_hits_and_a_hit_deals_at_least_one():
    strong = attrs.evolve(SWORD, bonus=50)
    assert do(scene("Az", [1], A={"melee": strong}), "attack", target="z") == Reason.MISSED
    battle = scene(
        "Az", [20, 2, 1], A={"melee": attrs.evolve(SWORD, damage="1d4-5")}, z={"armour": 50}
    )
    assert do(battle, "attack", target="z") == Reason.HIT
    assert who(battle, "z").hp == 49


def test_a_critical_multiplies_the_modifier_but_not_bonus_dice():
    battle = scene("Az", [19, 11, 2, 4, 6], A={"melee": attrs.evolve(SWORD, extra="1d6")})
    assert do(battle, "attack", target="z") == Reason.CRITICAL
    assert who(battle, "z").hp == 50 - (2 + 3) - (4 + 3) - 6


def test_a_touch_attack_ignores_armour():
    battle = scene("A.z", A={"ranged": attrs.evolve(BOW, touch=True)}, z={"dexterity": 1})
    assert attack_on_z(battle, melee=False).armour_class == 11


@pytest.mark.parametrize(("gap", "bonus"), [(1, 5), (2, 3), (5, 1)])
def test_each_full_range_increment_costs_two(gap, bonus):
    battle = scene("A" + "." * (gap - 1) + "z", A={"ranged": attrs.evolve(BOW, increment=10)})
    assert attack_on_z(battle, melee=False).bonus == bonus


def test_height_counts_only_in_melee():
    battle = scene("Az", under={"A": "2"}, A={"ranged": BOW})
    assert (attack_on_z(battle).bonus, attack_on_z(battle, melee=False).bonus) == (6, 5)


@pytest.mark.parametrize(
    ("drawing", "melee", "cover"),
    [
        ("##### A...z #####", False, False),
        ("A.T.z", False, True),
        ("A.B.z", False, True),
        ("A.w.z", False, False),
        ("A#... ..... ....z", False, False),
        ("A.... ...#. ....z", False, True),
        ("A# .z", True, True),
        ("AB Cz", True, False),
    ],
)
def test_cover(drawing, melee, cover):
    assert attack_on_z(scene(drawing, A={"ranged": BOW}), melee).armour_class == 16 + 4 * cover


@pytest.mark.parametrize("drawing", ["A.#.z", "A# #z", "A..# ..#. .#.. #..z"])
def test_no_attack_passes_a_wall_or_the_crack_between_two(drawing):
    assert why_not(scene(drawing, A={"ranged": BOW}), "shoot", target="z") == Reason.NO_LINE


@given(st.lists(st.text("..#T", min_size=6, max_size=6), min_size=6, max_size=6), st.data())
def test_lines_run_both_ways_and_favour_no_direction(rows, data):
    ground, mirrored = Ground(rows), Ground([row[::-1] for row in rows])
    start, end = (data.draw(st.sampled_from(sorted(ground.cells))) for _ in range(2))
    across = [square - square % 64 + 5 - square % 64 for square in (start, end)]
    assert ground.has_line(start, end) == ground.has_line(end, start) == mirrored.has_line(*across)
    assert ground.gives_cover(start, end) == mirrored.gives_cover(*across)


@pytest.mark.parametrize(
    ("reach", "reached"), [("normal", "b"), ("long", "cd"), ("natural", "bcd")]
)
def test_reach(reach, reached):
    battle = scene("Ab.e ..c. ..d.", A={"melee": attrs.evolve(SWORD, reach=reach)})
    assert "".join(n for n in "bcde" if not why_not(battle, "attack", target=n)) == reached


@pytest.mark.parametrize(
    ("drawing", "flanks"),
    [("AzB", True), ("A.. .z. ..B", True), ("A.. .zB", False), (".A. .z. ..B", False)],
)
def test_flanking(drawing, flanks):
    assert attack_on_z(scene(drawing)).bonus == 5 + 2 * flanks


def test_a_reach_weapon_flanks_but_a_held_ally_does_not():
    battle = scene("Az.B", B={"melee": GLAIVE})
    assert attack_on_z(battle).bonus == 7
    who(battle, "B").held = 1
    assert attack_on_z(battle).bonus == 5


def test_a_move_gives_each_enemy_one_opportunity_and_it_comes_first():
    battle = scene("A.... wzwww", [15, 4])
    assert do(battle, "move", to="E1") == Reason.DONE
    assert (who(battle, "A").hp, battle.dice.left) == (43, [])

    battle = scene("A.... wzwwB", [15, 4], A={"hp": 3})
    assert do(battle, "move", to="E1") == Reason.INTERRUPTED
    assert NAMES[who(battle, "A").at] == "A1"


def test_one_opportunity_a_round():
    battle = scene(".AzB.", [2, 2])
    do(battle, "move", to="A1")
    battle.finish_turn()
    do(battle, "move", to="E1")
    assert battle.dice.left == [2]
    battle.finish_turn()
    assert who(battle, "z").can_react


def test_a_move_goes_round_a_threat_if_it_has_the_speed():
    assert do(scene("..... A...B ..z.."), "move", to="E1") == Reason.DONE
    assert do(scene("..... A.... ..z.."), "move", to="E2") == Reason.DONE


def test_shooting_provokes_unless_the_shooter_has_cover():
    battle = scene("Az", [15, 4, 2], A={"ranged": BOW})
    assert (do(battle, "shoot", target="z"), who(battle, "A").hp) == (Reason.MISSED, 43)
    assert do(scene("A# .z", [2], A={"ranged": BOW}), "shoot", target="z") == Reason.MISSED


def test_a_withdrawal_is_safe_only_from_its_first_square():
    assert do(scene("...Az"), "withdraw", to="A1") == Reason.DONE
    battle = scene("...Az", [15, 4], z={"melee": attrs.evolve(SWORD, reach="natural")})
    do(battle, "withdraw", to="A1")
    assert who(battle, "A").hp == 43


def test_a_step_never_provokes_and_needs_easy_ground():
    assert do(scene(".Az"), "step", to="A1") == Reason.DONE
    assert why_not(scene("~Az"), "step", to="A1") == Reason.UNREACHABLE


def test_a_charge_ends_on_the_nearest_square_and_lowers_armour_for_a_round():
    battle = scene("A....z ......", [9, 1])
    assert do(battle, "charge", target="z") == Reason.HIT
    assert distance(who(battle, "A").at, SQUARES["A1"]) == 4
    battle.finish_turn()
    assert armour_class(who(battle, "A"), melee=True) == 14
    battle.finish_turn()
    assert armour_class(who(battle, "A"), melee=True) == 16


@pytest.mark.parametrize("drawing", ["A.z", "A.~.z", "A.B.z", "A.T.z", "A" + "." * 13 + "z"])
def test_what_stops_a_charge(drawing):
    assert why_not(scene(drawing), "charge", target="z") == Reason.NO_CHARGE_LANE


@pytest.mark.parametrize(("base_attack", "attacks"), [(6, 2), (10, 2), (11, 3), (16, 4), (20, 4)])
def test_base_attack_gives_more_attacks(base_attack, attacks):
    battle = scene("Az", [2] * attacks, A={"base_attack": base_attack})
    assert (do(battle, "full_attack", target="z"), battle.dice.left) == (Reason.MISSED, [])


def test_a_full_attack_may_change_target_and_step_midway():
    battle = scene("yA.z", [11, 1, 15], A={"base_attack": 6})
    assert do(battle, "attack", target="y") == Reason.HIT
    assert do(battle, "step", to="C1") == Reason.DONE
    assert do(battle, "attack", target="z") == Reason.MISSED
    assert why_not(battle, "attack", target="z") == Reason.NO_ACTION_LEFT


def test_a_full_attack_goes_on_to_another_enemy_when_its_target_drops():
    battle = scene("yAz", [11, 1, 16, 1], A={"base_attack": 6}, y={"hp": 1})
    do(battle, "full_attack", target="y")
    assert who(battle, "z").hp == 46


def test_no_second_attack_after_a_move():
    battle = scene("A.z", [2], A={"base_attack": 6})
    do(battle, "move", to="B1"), do(battle, "attack", target="z")
    assert why_not(battle, "attack", target="z") == Reason.NO_ACTION_LEFT


def test_total_defence_adds_four_and_gives_up_opportunities():
    battle = scene("Az..")
    do(battle, "defend"), battle.finish_turn()
    assert armour_class(who(battle, "A"), melee=True) == 20
    assert do(battle, "move", to="D1") == Reason.DONE


def test_a_readied_attack_comes_before_its_trigger_and_moves_initiative():
    battle = scene("A...z B....", [15, 4, 2])
    do(battle, "ready", action="attack", trigger="attacks"), battle.finish_turn()
    battle.finish_turn()
    result = battle.perform(Order("charge", target="A"))
    assert result.events[1:] == ["A was ready.", "A hits z for 7.", "z misses A."]
    assert (order_of_play(battle), battle.position.actor.name) == ("BAz", "z")


def test_a_readied_blow_meets_an_enemy_that_comes_into_reach():
    battle = scene("A...z", [15, 4], z={"hp": 2})
    do(battle, "ready", action="attack", trigger="moves"), battle.finish_turn()
    assert do(battle, "charge", target="A") == Reason.INTERRUPTED
    assert battle.winner == 0


def test_a_readied_action_lapses_at_the_next_turn():
    battle = scene("A...z")
    do(battle, "ready", action="attack", trigger="moves")
    battle.finish_turn(), battle.finish_turn(), battle.finish_turn()
    assert do(battle, "move", to="B1") == Reason.DONE


def test_a_delay_keeps_its_new_place_and_cannot_go_on_for_ever():
    battle = scene("A.b.C")
    do(battle, "delay", after="b"), battle.finish_turn()
    do(battle, "delay", after="A"), battle.finish_turn()
    assert (order_of_play(battle), battle.position.actor.name) == ("AbC", "A")
    assert why_not(battle, "delay", after="C") == Reason.CANNOT_DELAY

    battle = scene("A.b.C")
    do(battle, "delay", after="C")
    actors = [battle.finish_turn() or battle.position.actor.name for _ in range(6)]
    assert ("".join(actors), battle.position.round) == ("bCAbCA", 2)


def test_at_zero_a_fighter_has_one_action_and_a_standard_one_drops_it():
    battle = scene("Az. B..", [2])
    who(battle, "A").hp = 0
    assert why_not(battle, "run", to="C2") == Reason.NO_ACTION_LEFT
    do(battle, "attack", target="z")
    assert who(battle, "A").hp == -1


@pytest.mark.parametrize(
    ("hp", "faces", "after", "stable"),
    [(-1, [2], -2, False), (-1, [1], -1, True), (-9, [5], -10, False)],
)
def test_the_dying_bleed_or_stabilise(hp, faces, after, stable):
    battle = scene("AB.z", faces)
    dying = who(battle, "B")
    dying.hp = hp
    battle.finish_turn()
    assert (dying.hp, dying.stable, dying.dead) == (after, stable, after == -10)
    assert battle.position.actor.name == "z"


def test_standing_up_provokes():
    battle = scene("Az", [7, 1])
    who(battle, "A").prone = True
    assert (do(battle, "stand"), who(battle, "A").hp) == (Reason.DONE, 46)


def test_a_plan_that_the_dice_upset_is_cut_short_and_not_refused():
    battle = scene("yAz", [11, 8], A={"base_attack": 6}, y={"hp": 1})
    results = battle.perform_all([Order("attack", target="y")] * 2)
    assert [result.reason for result in results] == [Reason.HIT, Reason.INTERRUPTED]

    results = scene("Az", [2]).perform_all([Order("attack", target="z")] * 2)
    assert [result.refused for result in results] == [False, True]


def test_a_refused_order_changes_nothing():
    battle = scene("A..z")
    before = snapshot(battle)
    assert battle.perform(Order("attack", target="z")).refused
    assert snapshot(battle) == before


def test_a_battle_ends_at_its_round_limit():
    battle = scene("A#z")
    for _ in range(60):
        assert not battle.over
        battle.finish_turn()
    assert (battle.over, battle.winner) == (True, None)
    assert why_not(battle, "end_turn") == Reason.BATTLE_OVER
