"""The SDK's less common reads, its harmless calls, and its smaller modules."""

import pytest

from warcoach.games.rts import ORDER, ORDER_NAME, SPELLS, load_bot
from warcoach.games.rts.sim.damage import XP_FOR_LEVEL
from warcoach.tests.helpers.rts import HOME, Scene


def test_a_snapshot_holds_what_the_other_reads_give_and_no_secret():
    scene = Scene()
    g = scene.g
    grunt, _ = scene.put("ogru", HOME[0] + 600, HOME[1], 1), scene.put("otau", 0, 0, 1)
    scene.run(0.6)
    g.train(scene.hall, "hpea")
    state = g.snapshot()
    assert (state.gold, state.mine, state.clock) == (425, g.my_units(), 0.6)
    assert {unit.type for unit in state.foes} == {"ogru", "ngol"}
    assert state.unit_by_addr(grunt.addrs[0]) == scene.seen(grunt)
    assert state.production_of(scene.hall).queue == ["hpea"]
    assert len(g.my_units(["hpea"])) == 5
    me, enemy, *rest = g.players()
    assert (me.race, me.known, me.gold, len(rest)) == (1, True, 425, 14)
    assert (enemy.race, enemy.known, enemy.gold) == (2, False, 0)


def test_reads_of_one_unit_are_fresh_and_empty_once_it_is_gone():
    scene = Scene("orc")
    g, entity = scene.g, scene.put("Obla", level=2, skills={"AOwk": 1})
    hero = scene.seen(entity)
    assert (g.buffs(hero), g.cooldown(hero, ability="AOwk"), g.xp_to_next(hero)) == ([], 0, 300)
    assert g.cast(hero, ORDER("WindWalk")) and g.move(hero, 900, 100)
    scene.run(1)
    [skill] = g.abilities(hero)
    assert (skill["code"], skill["level"]) == ("AOwk", 1) and skill["cooldown"] > 0
    assert g.buffs(hero) == ["BOwk"]
    assert g.current_order(hero) == {"order": ORDER["move"], "target": None, "x": 900, "y": 100}
    assert g.life_mana(hero)["mana"] < hero.mana
    assert (g.inventory(hero), g.inventory(scene.hall)) == ([None] * 6, None)
    scene.world.doomed.append(entity)
    scene.run(1)
    assert g.abilities(hero) == g.buffs(hero) == []
    assert {g.life_mana(hero), g.current_order(hero), g.xp_to_next(hero)} == {None}


@pytest.mark.parametrize("seconds", [0.6, 240])
def test_a_point_is_visible_when_a_unit_there_would_be_seen(seconds):
    scene = Scene()
    scene.put("hhou")
    farms = [scene.put("hhou", 130 * step, 70 * step, player=1) for step in range(2, 14)]
    scene.run(seconds)
    seen = [scene.seen(farm) is not None for farm in farms]
    assert [scene.g.visible(farm.x, farm.y) for farm in farms] == seen
    assert set(seen) == {True, False}
    assert Scene(full_sight=(True, False)).g.visible(3000, 3000)
    assert not scene.g.visible(1e6, 0)


def test_the_time_of_day_agrees_with_nightfall():
    scene = Scene()
    assert (scene.g.time_of_day(), scene.g.seconds_until(7)) == (8, 460)
    expected = scene.g.seconds_until(18)
    assert scene.until(scene.g.is_night) == expected


def test_camps_are_chains_of_creeps_nearest_first():
    scene = Scene(full_sight=(True, False))
    for code, x in ("nogr", 2000), ("ngno", 0), ("nftr", 1000), ("ngno", 500):
        scene.put(code, x, 0, player=2)
    scene.run(0.6)
    near, far = scene.g.creep_camps()
    assert (near["x"], near["level"], near["max_level"], len(near["units"])) == (500, 4, 2, 3)
    assert far["hp"] == far["units"][0].hp
    assert len(scene.g.creep_camps(link=100)) == 4


def test_fighting_figures_and_experience():
    scene = Scene()
    g, footman, farm = scene.g, scene.put("hfoo"), scene.put("hhou", 500, 0)
    stale, attacker = scene.seen(farm), scene.seen(footman)
    whole = g.time_to_kill([attacker], stale)
    scene.wound(farm, 250)
    assert g.time_to_kill([attacker] * 2, stale) == pytest.approx(whole / 4)
    assert g.time_to_kill([stale], attacker) is None
    # A mean blow of 12.5, less 12 / 112 for two points of armour, against 420 hp.
    assert g.stats("hfoo").hits_to_kill(g.stats("hfoo")) == 38
    assert g.stats("hhou").hits_to_kill(g.stats("hfoo")) is None
    assert tuple(map(g.hero_xp_needed, range(2, 11))) == XP_FOR_LEVEL[1:]
    assert [g.creep_xp(*levels) for levels in ((1, 1), (7, 4), (3, 5))] == [80, 250, 0]
    assert g.reachable(HOME, (0, 0)) and not g.reachable(HOME, (9000, 0))


def test_last_receipts_are_those_of_the_latest_command_or_batch():
    scene = Scene()
    g = scene.g
    assert g.last_receipts == []
    receipts = g.stop(g.my_workers())
    assert g.last_receipts == receipts
    with g.batch():
        g.train(scene.hall, "hpea")
        g.train(scene.hall, "hkni")
    assert [receipt.ok for receipt in g.last_receipts] == [True, False]


def test_harmless_calls_change_nothing():
    scene = Scene()
    g, hall = scene.g, scene.hall
    assert g.say(hall, "hello") and g.last_say_error is None and g.set_speed(200)
    assert g.selection() == g.items_on_ground() == [] and g.enemy_ai_plan(hall) is None
    assert g.status()["eventsDropped"] == 0
    assert scene.match.commands(0) == []


def test_messages_are_read_once_and_also_kept():
    g = Scene().g
    g.message("hello")
    assert [message["text"] for message in g.messages()] == ["hello"]
    assert (g.messages(), list(g.messages)) == ([], [(0.0, "hello")])


def test_the_sdks_smaller_modules(tmp_path):
    file = tmp_path / "bot.py"
    file.write_text(
        "from openwar3 import Bot, combat, game, orders\n"
        "class Mine(Bot):\n"
        "    modules = combat, game, orders\n",
        encoding="utf-8",
    )
    combat, game, orders = load_bot(file).modules
    assert (len(game.HALLS), len(game.WORKERS), len(game.GOLD_MINES)) == (12, 4, 3)
    assert combat.stats("hfoo", {"Rhar": 1}).armor > combat.stats("hfoo").armor
    assert combat.stats("Hamg", hero_level=5).hp > combat.stats("Hamg").hp
    assert combat.stats("????") is None
    assert orders.ORDER("attack") == orders.ORDER(orders.ATTACK) == ORDER["attack"]
    assert orders.ORDER_NAME(orders.ORDER("StormBolt")) == "thunderbolt"
    assert (ORDER_NAME(orders.ENTANGLE), ORDER_NAME(1)) == ("entangle", None)
    assert {spell.order for spell in SPELLS.values()} - set(orders.table()) == {None}
    with pytest.raises(KeyError):
        orders.ORDER("dance")
