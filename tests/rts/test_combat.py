import pytest

from warcoach.games.rts import SPELLS, UNITS, Verdict, time_to_kill
from warcoach.tests.helpers.rts import HOME, Scene


def blows(scene, victim):
    events = scene.g.events()
    return [e.value for e in events if e.kind == "damage" and e.addr == victim.addrs[0]]


@pytest.mark.parametrize(
    ("code", "hp", "mana", "armor", "damage"),
    [
        ("Hamg", 450, 285, 3.1, (21, 27)),
        ("Hpal", 650, 255, 3.9, (24, 34)),
        ("Obla", 550, 240, 5.2, (26, 48)),
        ("Udea", 675, 255, 2.6, (25, 35)),
        ("Ekee", 500, 270, 2.5, (20, 26)),
    ],
)
def test_heroes_start_with_the_reference_figures(code, hp, mana, armor, damage):
    stats = Scene().g.stats(code)
    (weapon,) = stats.weapons
    assert (stats.hp, stats.mana, stats.armor) == (hp, mana, pytest.approx(armor))
    assert (weapon.base + weapon.dice, weapon.base + weapon.dice * weapon.sides) == damage


@pytest.mark.parametrize(
    ("attacker", "victim", "rolls", "factor"),
    [
        ("hfoo", "opeo", {12, 13}, 1.5),
        ("hfoo", "obar", {12, 13}, 0.7 / 1.3),
        ("earc", "obar", {16, 17, 18}, 0.35 / 1.3),
        ("hmpr", "otrb", {8, 9}, 2 / 1.3),
    ],
)
def test_damage_is_roll_times_type_times_armour(attacker, victim, rolls, factor):
    scene = Scene()
    scene.put(attacker)
    target = scene.put(victim, 400, 0, player=1)
    scene.run(15)
    assert {round(lost / factor, 6) for lost in blows(scene, target)} == rolls


def test_time_to_kill_foretells_a_real_fight():
    scene = Scene()
    riflemen = [scene.put("hrif", 0, y) for y in (0, 100, 200)]
    target = scene.put("obar", 500, 100, player=1)
    expected = time_to_kill([scene.g.stats("hrif")] * len(riflemen), scene.g.stats("obar"))
    assert scene.until(lambda: not target.alive) == pytest.approx(expected, rel=0.05)
    assert time_to_kill([scene.g.stats("ewsp")], scene.g.stats("obar")) is None


def test_equal_blows_in_one_tick_kill_both():
    scene = Scene()
    pair = [scene.put("hfoo", x, 0, player) for player, x in enumerate((-300, 300))]
    for footman in pair:
        scene.wound(footman, 1)
    scene.run(5)
    assert [footman.alive for footman in pair] == [False, False]


def test_neither_player_nor_half_of_the_map_wins_more_even_fights():
    first_wins = left_wins = 0
    for seed in range(120):
        scene, flip = Scene("human", "human", seed=seed), (-1, 1)[seed % 2]
        armies = [
            [
                scene.put(code, side * (500 + 90 * (n % 2)), side * (70 * n - 150), player)
                for n, code in enumerate(["hfoo", "hrif"] * 3)
            ]
            for player, side in enumerate((flip, -flip))
        ]
        for game in (scene.g, scene.foe):
            game.attack_move(game.my_army(), 0, 0)
        scene.until(lambda: not all(any(u.alive for u in army) for army in armies))  # noqa: B023
        won = any(unit.alive for unit in armies[0])
        first_wins += won
        left_wins += won == (flip < 0)
    assert 45 <= first_wins <= 75 and 45 <= left_wins <= 75


@pytest.mark.parametrize(("code", "fewest", "most"), [("hfoo", 5, 12), ("hrif", 30, 30)])
def test_only_so_many_melee_units_reach_one_target(code, fewest, most):
    scene = Scene()
    giant = scene.put("emtg", 500, 0, player=1)
    giant.hp = giant.hp_max = 1e6
    for _ in range(30):
        scene.put(code)
    scene.run(10)
    scene.g.events()
    scene.run(3)
    hitters = {e.source_addr for e in scene.g.events() if e.kind == "damage" and e.owner == 1}
    assert fewest <= len(hitters) <= most


def test_an_army_sent_to_one_point_spreads_out():
    scene = Scene()
    for _ in range(20):
        scene.put("hfoo")
    scene.g.move(scene.g.my_army(), 1000, 0)
    scene.run(10)
    army = scene.g.my_army()
    assert len({(u.x // 80, u.y // 80) for u in army}) == 20
    assert max(scene.g.dist(unit, (1000, 0)) for unit in army) < 300


def test_a_faster_unit_runs_down_a_slower_one():
    scene = Scene()
    knight, peon = scene.put("hkni", -300, 0), scene.put("opeo", player=1)
    scene.run(0.2)
    scene.g.attack(scene.seen(knight), scene.seen(peon))
    scene.foe.move(scene.seen(peon, 1), 4000, 0)
    assert scene.until(lambda: not peon.alive) < 15


def test_move_ignores_enemies_hold_never_chases_and_patrol_turns_back():
    scene = Scene()
    walker, holder, sentry = (scene.put("hfoo", 0, y) for y in (-100, 100, 2000))
    farm = scene.put("hhou", 400, 0, player=1)
    scene.g.move(scene.seen(walker), 2700, -100)
    scene.g.hold(scene.seen(holder))
    scene.g.patrol(scene.seen(sentry), -1080, 2000)
    assert scene.until(lambda: sentry.x == -1080) == pytest.approx(4)
    assert scene.until(lambda: sentry.x == 0) == pytest.approx(4, abs=0.3)
    scene.run(2)
    assert (walker.x, holder.x, farm.hp) == (2700, 0, 500)


def test_siege_splashes_friends_too_and_cannot_hit_what_is_close():
    scene = Scene()
    mortar = scene.put("hmtm")
    target, friend = scene.put("opeo", 1000, 0, player=1), scene.put("hpea", 1000, 100)
    scene.run(1)
    assert target.hp < 250 and friend.hp < 220
    target.hp = 1
    close = scene.put("opeo", 100, 0, player=1)
    scene.run(15)
    assert not target.alive and close.hp == 250 and mortar.x < 100


def test_a_tower_shoots_only_once_it_is_a_guard_tower():
    scene = Scene(rich=True)
    tower, peon = scene.put("hwtw"), scene.put("opeo", 600, 0, player=1)
    assert scene.g.can_do(scene.seen(tower), "hgtw") == Verdict.PREREQUISITE
    scene.put("hlum", -2000, -2000)
    assert scene.g.upgrade(scene.seen(tower), "hgtw")
    scene.run(49)
    assert peon.hp == 250
    assert scene.until(lambda: not peon.alive) < 15


def test_a_side_with_no_buildings_loses():
    scene = Scene()
    for _ in range(6):
        scene.put("hkni", 2600, 2600)
    scene.until(lambda: scene.match.outcome)
    match = scene.match
    assert (match.outcome.result(0), match.outcome.ended_by) == ("win", "victory")
    assert (match.margin(0), match.margin(1), scene.foe.result()) == (1, -1, "loss")


def test_time_runs_out_in_a_draw_with_a_leader():
    scene = Scene("orc", "orc", minutes=0.5)
    assert (scene.match.leader(), scene.match.margin(0)) == (None, 0)
    scene.put("ogru", player=1)
    scene.run(60)
    match = scene.match
    assert (match.seconds, match.outcome.result(1), match.outcome.ended_by) == (30, "draw", "time")
    assert match.leader() == 1 and match.margin(1) == -match.margin(0) > 0


def test_creeps_pay_gold_and_reduced_experience():
    scene = Scene()
    hero = scene.put("Hmkg", -300, 0)
    creeps = scene.put_camp(["ngno", "nftr"])
    scene.until(lambda: not any(creep.alive for creep in creeps))
    assert hero.xp == 25 * 80 // 100 + 40 * 80 // 100
    assert 10 <= scene.g.resources()["gold"] - 500 <= 14


def test_creeps_help_each_other_and_turn_back():
    scene = Scene()
    creeps = scene.put_camp(["nogr", "nogr"])
    knight = scene.put("hkni", -700, 0)
    scene.run(5)
    assert knight.hp == knight.hp_max and creeps[0].hp == 400
    scene.g.attack(scene.seen(knight), scene.seen(creeps[0]))
    scene.run(4)
    assert all(creep.foe is knight for creep in creeps)
    scene.g.move(scene.seen(knight), -3000, 0)
    farthest = 0
    for _ in range(20):
        scene.run(1)
        farthest = max(farthest, -creeps[0].x)
    assert 600 < farthest < 1250
    assert (creeps[0].x, creeps[0].y, creeps[0].camp.roused) == (0, 0, False)


@pytest.mark.parametrize(
    ("seconds", "code", "attacked"), [(0, "nogr", True), (200, "nogr", False), (200, "ngst", True)]
)
def test_most_creeps_sleep_at_night(seconds, code, attacked):
    scene = Scene()
    scene.run(seconds)
    scene.put_camp([code])
    peasant = scene.put("hpea", 200, 0)
    scene.run(4)
    assert (peasant.hp < 220) == attacked


def test_night_lasts_from_200_to_440_seconds_and_shortens_sight():
    scene = Scene()
    scene.put("hfoo")
    scene.put("opeo", 1100, 0, player=1)
    scene.run(199.8)
    assert not scene.g.is_night() and scene.g.enemies()
    scene.run(1)
    assert scene.g.is_night() and not scene.g.enemies()
    scene.until(lambda: not scene.g.is_night())
    assert scene.match.seconds == 440


def test_each_race_heals_in_its_own_time_and_place():
    scene = Scene("undead")
    units = [scene.put(code, *at) for code, at in [
        ("hfoo", (0, 0)), ("earc", (0, 200)), ("ugho", (0, 400)), ("ugho", HOME)
    ]]  # fmt: skip
    for unit in units:
        scene.wound(unit, 100)
    scene.run(40)
    assert [unit.hp for unit in units] == [110, 100, 100, 180]
    scene.run(200)
    assert units[1].hp == 120


def test_a_moon_well_heals_and_refills_only_at_night():
    scene = Scene("nightelf")
    well, archer = scene.put("emow"), scene.put("earc", 200, 0)
    scene.wound(archer, 145)
    scene.run(100)
    assert (archer.hp, well.mana) == (245, 50)
    scene.run(140)
    assert well.mana == 100


def test_a_hero_levels_learns_dies_and_is_revived():
    scene = Scene(rich=True)
    g, hero = scene.g, scene.put("Hmkg")
    altar = scene.seen(scene.put("halt", -2300, -2500))
    assert not g.revive(altar)
    scene.wound(scene.put("Ofar", 100, 0, player=1, level=4), 1)
    scene.until(lambda: hero.level == 2)
    me = scene.seen(hero)
    assert g.hero_info(me) == {"level": 2, "xp": 220, "skill_points": 2} and me.hp_max == 775
    assert g.learn(me, "AHtb")
    assert g.learn(me, "AHtb").verdict == Verdict.PREREQUISITE
    assert g.learn(me, "AHwe").verdict == Verdict.NOT_OFFERED
    assert g.learn(me, "AHtc") and g.hero_info(me)["skill_points"] == 0
    scene.world.doomed.append(hero)
    scene.run(1)
    assert g.revive(altar).verdict == Verdict.BUSY and g.can_do(altar, "Hmkg") == 221
    scene.run(3)
    assert g.revive(altar) and not g.revive(altar)
    assert scene.until(g.my_heroes) == pytest.approx(55 * 0.65 * 2, abs=0.3)
    back = g.my_heroes()[0]
    assert (back.handle, back.level, back.hp, len(back.skills)) == (me.handle, 2, 775, 2)
    assert g.resources()["gold"] == 10_000 - 212


def duel(code, victims=("opeo",), enemy_at=250):
    """A caster that will not strike, and victims that will not either."""
    scene = Scene()
    owner = next(kind for kind in UNITS.values() if code in kind.spells)
    caster = scene.put(owner.code, skills={code: 1})
    caster.mana = caster.mana_max
    others = [scene.put(v, enemy_at, 85 * n, player=1) for n, v in enumerate(victims)]
    for unit in (caster, *others):
        unit.ready_at = 1e9
    scene.run(0.2)
    return scene, caster, others


@pytest.mark.parametrize(
    ("code", "victims", "lost"),
    [
        ("AHtb", ["opeo"], [100]),
        ("AHtb", ["Ofar"], [70]),
        ("AHtc", ["opeo", "opeo"], [60, 60]),
        ("AHbz", ["opeo", "opeo"], [180, 180]),
        ("AHhb", ["uaco"], [100]),
        ("AOcl", ["opeo"] * 5, [85, 72.25, 61.41, 52.2, 0]),
        ("AUdc", ["opeo"], [100]),
        ("AUfn", ["opeo", "opeo"], [150, 50]),
        ("AEmb", ["oshm"], [50]),
        ("AEer", ["opeo"], [135]),
        ("Apg2", ["hwat"], [400]),
    ],
)
def test_harmful_spells_do_their_damage(code, victims, lost):
    scene, caster, others = duel(code, victims, enemy_at=200)
    spell, mana = SPELLS[code], caster.mana
    assert scene.g.cast(scene.seen(caster), spell.order, scene.seen(others[0]))
    scene.run(0.2)
    assert caster.mana == mana - spell.mana[0]
    assert "cooling" in scene.g.cast(scene.seen(caster), spell.order, scene.seen(others[0])).reason
    assert scene.g.cooldown(scene.seen(caster), code) == pytest.approx(spell.cooldown[0] - 0.2)
    scene.run(10)
    hits = [event for event in scene.g.events() if event.kind == "damage"]
    taken = [sum(hit.value for hit in hits if hit.addr == unit.addrs[0]) for unit in others]
    assert taken == pytest.approx(lost, abs=0.01)


@pytest.mark.parametrize(("code", "seconds"), [("AHtb", 5 + 2), ("AUfn", 2 * 190 / 150)])
def test_stuns_and_slows_delay_a_walker(code, seconds):
    scene, caster, (peon,) = duel(code)
    scene.g.cast(scene.seen(caster), SPELLS[code].order, scene.seen(peon))
    scene.foe.move(scene.seen(peon, 1), 250 + 380, 0)
    assert scene.until(lambda: peon.x == 630) == pytest.approx(seconds, abs=0.3)


def test_a_new_order_ends_a_blizzard():
    scene, mage, (peon,) = duel("AHbz")
    scene.g.cast(scene.seen(mage), "blizzard", x=400, y=0)
    scene.run(2.4)
    scene.g.stop(scene.seen(mage))
    scene.run(6)
    assert blows(scene, peon) == [30, 30]


@pytest.mark.parametrize(
    ("code", "summoned"),
    [("AHwe", ["hwat"]), ("AOsf", ["osw1"] * 2), ("AOmi", ["Obla"]), ("AEfn", ["efon"] * 2)],
)
def test_summons_last_a_minute_and_eat_nothing(code, summoned):
    scene, caster, _ = duel(code, ())
    g, food = scene.g, scene.g.resources()["food_used"]
    assert g.cast(scene.seen(caster), SPELLS[code].order, g.trees(0, 0)[0])
    scene.until(lambda: len(g.my_army()) > 1)
    assert [unit.type for unit in g.my_army() if not unit.is_hero] == summoned
    assert g.resources()["food_used"] == food
    assert scene.until(lambda: len(g.my_army()) == 1) == pytest.approx(60, abs=0.3)


def test_wind_walk_hides_the_hero_until_it_strikes():
    scene, hero, (peon,) = duel("AOwk")
    assert scene.foe.enemies()
    scene.g.cast(scene.seen(hero), "windwalk")
    scene.run(5)
    assert not scene.foe.enemies() and len(scene.foe.last_seen()) == 1
    hero.ready_at = 0
    scene.g.attack(scene.seen(hero), scene.seen(peon))
    scene.until(scene.foe.enemies)
    assert blows(scene, peon)[0] >= 26 + 40


def test_critical_strike_and_evasion_happen_at_their_rates():
    scene = Scene()
    blade = scene.put("Obla", skills={"AOcr": 3})
    hunter = scene.put("Edem", 100, 0, player=1, skills={"AEev": 3})
    hunter.hp, hunter.hp_max, hunter.ready_at = 1e6, 1e6, 1e9
    scene.run(600)
    landed = blows(scene, hunter)
    assert len(landed) / (600 * 5 / blade.period) == pytest.approx(0.7, abs=0.06)
    assert sum(lost > 60 for lost in landed) / len(landed) == pytest.approx(0.15, abs=0.06)


@pytest.mark.parametrize(
    ("code", "friend", "figure", "ratio"),
    [
        ("AUau", "hfoo", "speed", 1.1),
        ("AHad", "hfoo", "soak", 1.12 / 1.21),
        ("AUfu", "hfoo", "soak", 1.12 / 1.30),
        ("Aroa", "hfoo", "might", 1.25),
    ],
)
def test_buffs_change_a_figure_and_wear_off(code, friend, figure, ratio):
    scene, caster, _ = duel(code, ())
    unit = scene.put(friend, 200, 0)
    before = getattr(unit, figure)
    if SPELLS[code].order:
        assert scene.g.cast(scene.seen(caster), SPELLS[code].order, scene.seen(unit))
    scene.run(3)
    assert getattr(unit, figure) / before == pytest.approx(ratio)
    scene.g.move(scene.seen(unit), 2000, 0)
    scene.run(45)
    assert getattr(unit, figure) == before


def test_brilliance_gives_mana_and_a_priest_spends_it_on_the_wounded():
    scene, _, _ = duel("AHab", ())
    priest, footman = scene.put("hmpr", 100, 0), scene.put("hfoo", 200, 0)
    scene.run(20)
    assert priest.mana == pytest.approx(75 + 20 * (0.6667 + 0.75), abs=0.1)
    scene.wound(footman, 100)
    scene.run(10)
    assert footman.hp == pytest.approx(352.5)


def test_holy_light_heals_the_living_and_spares_living_foes():
    scene, paladin, (peon,) = duel("AHhb")
    footman = scene.put("hfoo", -100, 0)
    scene.wound(footman, 100)
    assert not scene.g.cast(scene.seen(paladin), "holybolt", scene.seen(peon))
    assert scene.g.cast(scene.seen(paladin), "holybolt", scene.seen(footman))
    scene.run(0.2)
    assert footman.hp == 300


def test_a_necromancer_in_a_fight_raises_the_dead():
    scene = Scene()
    scene.put("unec")
    scene.wound(scene.put("opeo", 300, 0, player=1), 1)
    scene.put("opeo", 500, 0, player=1)
    scene.run(6)
    assert len(scene.g.units("me", "uske")) == 2
