import attrs
import pytest

from warcoach.games.skirmish.attacks import armour_class, blow
from warcoach.games.skirmish.orders import Reason
from warcoach.tests.helpers.skirmish import BOW, MAGIC, do, scene, who, why_not


def casting(drawing, faces=(), **magic):
    return scene(drawing, faces, A={"magic": attrs.evolve(MAGIC, **magic)})


def wounds(battle):
    return {f.name: f.sheet.hp - f.hp for f in battle.position.fighters if f.hp < f.sheet.hp}


@pytest.mark.parametrize(("level", "missiles"), [(1, 1), (2, 1), (3, 2), (9, 5), (20, 5)])
def test_magic_missiles_never_miss(level, missiles):
    battle = casting("A.T.z", [2] * missiles, level=level)
    assert do(battle, "cast", spell="magic_missile", target="z") == Reason.HIT
    assert wounds(battle) == {"z": 3 * missiles}


def test_a_spell_has_a_range_and_is_used_up():
    far = casting("A" + "." * 22 + "z", level=1)
    assert why_not(far, "cast", spell="magic_missile", target="z") == Reason.OUT_OF_RANGE
    battle = casting("A..z")
    do(battle, "cast", spell="bless", target="A"), battle.finish_turn(), battle.finish_turn()
    assert why_not(battle, "cast", spell="bless", target="A") == Reason.NO_SPELL


def test_burning_hands_fill_a_cone_and_spare_nobody_in_it():
    battle = casting("..c..... ........ ..A.Bde. ........ ....f...", [3] * 5 + [1, 14, 13], level=9)
    do(battle, "cast", spell="burning_hands", target="D3")
    assert wounds(battle) == {"B": 15, "d": 7, "f": 15}


def test_a_fireball_stops_at_its_radius_and_at_walls_and_obstacles_help_the_save():
    battle = casting("A.....bT...#cd", [2] * 5 + [14])
    do(battle, "cast", spell="fireball", target="J1")
    assert wounds(battle) == {"b": 5}
    battle = casting("A.....b...cd", [1] * 10 + [15, 15], level=20)
    do(battle, "cast", spell="fireball", target="b")
    assert wounds(battle) == {"b": 10, "c": 10}


@pytest.mark.parametrize(("hp", "after"), [(10, 17), (48, 50), (-9, -2), (-3, 4)])
def test_a_cure_heals_up_to_full_and_stops_bleeding(hp, after):
    battle = casting("AB..z", [2], level=9)
    patient = who(battle, "B")
    patient.hp = hp
    do(battle, "cast", spell="cure_light_wounds", target="B")
    assert (patient.hp, patient.stable) == (after, after < 0)


def test_a_cure_needs_a_living_ally_within_touch():
    battle = casting("zAB.C")
    who(battle, "B").hp = -10
    reasons = [why_not(battle, "cast", spell="cure_light_wounds", target=name) for name in "zBC"]
    assert reasons == [Reason.WRONG_TARGET, Reason.WRONG_TARGET, Reason.OUT_OF_RANGE]


def test_bless_gives_allies_within_fifty_feet_one_to_hit():
    battle = casting("A..z......BC", level=1)
    do(battle, "cast", spell="bless", target="A")
    assert [who(battle, name).blessed for name in "AzBC"] == [10, 0, 10, 0]
    assert blow(battle.position, who(battle, "A"), who(battle, "z"), melee=True).bonus == 6
    for _ in range(4 * 10):
        battle.finish_turn()
    assert not who(battle, "B").blessed


@pytest.mark.parametrize(("tradition", "reason"), [("divine", "resisted"), ("arcane", "hit")])
def test_hold_person_is_a_level_higher_for_an_arcane_caster(tradition, reason):
    battle = casting("A..z", [15], tradition=tradition)
    assert do(battle, "cast", spell="hold_person", target="z") == reason


def test_the_held_are_easy_to_hit_and_spend_each_turn_on_a_save():
    battle = casting("A..z", [2, 3, 16])
    do(battle, "cast", spell="hold_person", target="z")
    held = who(battle, "z")
    assert (armour_class(held, melee=False), armour_class(held, melee=True)) == (11, 7)
    assert battle.finish_turn() == ["z is still held."]
    assert battle.finish_turn() == ["z breaks free."]
    assert battle.position.actor.name == "A"


def test_only_humanoids_can_be_held():
    battle = scene("A..z", A={"magic": MAGIC}, z={"humanoid": False})
    assert why_not(battle, "cast", spell="hold_person", target="z") == Reason.WRONG_TARGET


@pytest.mark.parametrize(("face", "reason"), [(12, Reason.SPELL_LOST), (13, Reason.DONE)])
def test_a_wound_while_casting_forces_concentration(face, reason):
    battle = casting("Az", [15, 4, face])
    assert do(battle, "cast", spell="bless", target="A") == reason
    assert who(battle, "A").spells["bless"] == 0


@pytest.mark.parametrize(("face", "reason"), [(10, Reason.SPELL_LOST), (11, Reason.DONE)])
def test_casting_defensively_risks_the_spell_and_not_the_caster(face, reason):
    assert do(casting("Az", [face]), "cast_defensively", spell="bless", target="A") == reason


def test_a_readied_shot_can_break_a_spell():
    battle = scene("A...z", [15, 8, 13], A={"ranged": BOW}, z={"magic": MAGIC})
    do(battle, "ready", action="shoot", trigger="casts"), battle.finish_turn()
    assert do(battle, "cast", spell="magic_missile", target="A") == Reason.SPELL_LOST
