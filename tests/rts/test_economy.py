import pytest

from warcoach.games.rts import RACES, Status, Verdict
from warcoach.tests.helpers.rts import HOME, HOME_MINE, SPARE_MINE, Scene, workers_by_task

SITE = (-2304, -2560)


def mining(workers, race="human", **options):
    scene = Scene(race, **options)
    while len(scene.g.my_workers()) < workers:
        scene.put(RACES[race].worker, -3400, -3072)
    assert all(scene.g.gather(scene.g.my_workers()[:workers], scene.mine))
    scene.run(20)
    return scene


@pytest.mark.parametrize("race", RACES)
@pytest.mark.parametrize(("workers", "gold"), [(1, 120), (3, 360), (5, 600), (8, 600)])
def test_gold_a_minute_matches_the_reference(race, workers, gold):
    assert mining(workers, race).gain("gold") == gold


@pytest.mark.parametrize(
    ("food", "gold", "level"), [(50, 600, "none"), (51, 420, "low"), (81, 240, "high")]
)
def test_upkeep_taxes_gold_but_the_mine_loses_it_all(food, gold, level):
    scene = mining(5)
    scene.world.players[0].food_used = food
    before = scene.g.gold_left(scene.mine)
    assert scene.gain("gold") == gold
    assert before - scene.g.gold_left(scene.mine) == 600
    assert scene.g.upkeep()["level"] == level


def test_a_sixth_worker_helps_only_on_a_longer_walk():
    far = {"mines": [{"at": [-3968, -3072]}]}
    assert mining(5, field=far).gain("gold") < mining(6, field=far).gain("gold") <= 600


@pytest.mark.parametrize("race", RACES)
def test_a_mine_runs_dry_and_its_workers_stand_idle(race):
    scene = mining(5, race, field={"mines": [{"at": list(HOME_MINE), "gold": 305}]})
    scene.run(30)
    assert scene.g.resources()["gold_gathered"] == 305
    assert len(scene.g.idle_workers()) == 5
    assert [(mine.x, mine.y) for mine in scene.g.gold_mines()] == [(3840, 3072)]


def test_a_full_mine_lasts_as_long_as_the_reference_says():
    scene = mining(5)
    scene.until(lambda: len(scene.g.gold_mines()) == 3, limit=1300)
    assert scene.match.seconds == pytest.approx(20 * 60 + 50, abs=3)


@pytest.mark.parametrize(
    ("race", "low", "high"),
    [("human", 36, 44), ("orc", 36, 44), ("undead", 64, 76), ("nightelf", 37.5, 37.5)],
)
def test_lumber_a_minute_matches_the_reference(race, low, high):
    scene = Scene(race)
    cutter = scene.g.units("me", [RACES[race].lumberjack])[0]
    assert scene.g.gather(cutter, scene.g.trees(*HOME)[0])
    scene.run(20)
    assert low <= scene.gain("lumber", 240) / 4 <= high
    felled = [life for life in scene.world.tree_life.values() if not life]
    assert bool(felled) == (race != "nightelf")


def test_each_race_needs_its_own_kind_of_worker_and_mine():
    scene = Scene("undead")
    g = scene.g
    acolyte, ghoul = g.my_workers()[0], g.my_army()[0]
    assert not g.gather(acolyte, g.trees()[0])
    assert not g.gather(ghoul, scene.mine)
    assert "Haunted" in g.gather(acolyte, g.nearest(g.gold_mines(), SPARE_MINE)).reason


def raising(race, code, site=SITE):
    scene = Scene(race, rich=True)
    builder = scene.g.my_workers()[0]
    assert scene.g.build(builder, code, *site)
    assert scene.g.resources()["gold"] == 10_000, "it charges when work starts"
    scene.until(lambda: scene.g.my_buildings([code]))
    return scene, builder, scene.g.my_buildings([code])[0]


def test_the_first_hero_is_free_and_comes_at_the_reference_time():
    scene = Scene()
    g = scene.g
    g.build_near(g.my_workers()[0], "halt", *HOME)
    scene.until(lambda: g.tech("halt"))
    assert g.train(g.my_buildings("halt")[0], "Hamg")
    scene.until(g.my_heroes)
    assert 115 <= scene.match.seconds <= 123
    assert (g.resources()["gold"], g.resources()["food_used"]) == (500 - 180, 10)


def test_human_building_stops_without_a_builder_and_repair_resumes_it():
    scene, builder, barracks = raising("human", "hbar")
    scene.run(10)
    scene.g.stop(builder)
    scene.run(30)
    assert scene.g.production(barracks).elapsed == pytest.approx(10, abs=1)
    assert scene.g.repair(builder, barracks)
    assert scene.until(lambda: scene.g.tech("hbar")) == pytest.approx(50, abs=1.5)
    assert not scene.g.under_construction(scene.g.unit(barracks.handle))


def test_power_building_is_faster_and_dearer():
    scene, _, barracks = raising("human", "hbar")
    helpers = [scene.seen(scene.put("hpea", SITE[0] + 200, SITE[1])) for _ in range(2)]
    assert all(scene.g.repair(helpers, barracks))
    assert scene.until(lambda: scene.g.tech("hbar")) == pytest.approx(60 / 2.2, abs=0.5)
    assert 10_000 - scene.g.resources()["gold"] == pytest.approx(160 * 1.3, abs=1)


@pytest.mark.parametrize(
    ("race", "code", "seen_meanwhile", "seen_after"),
    [
        ("orc", "obar", False, True),
        ("undead", "usep", True, True),
        ("nightelf", "eate", False, True),
        ("nightelf", "eaom", False, False),
    ],
)
def test_what_becomes_of_a_builder(race, code, seen_meanwhile, seen_after):
    scene, builder, _ = raising(race, code, (-2560, -2560))
    food = scene.g.resources()["food_used"]
    assert (builder.addr in [w.addr for w in scene.g.idle_workers()]) == seen_meanwhile
    assert scene.until(lambda: scene.g.tech(code)) == pytest.approx(60, abs=0.3)
    scene.run(1)
    assert (scene.g.unit(builder.handle) is not None) == seen_after
    assert scene.g.resources()["food_used"] == food - (not seen_after)


def test_cancelling_a_foundation_refunds_three_quarters_once_and_frees_the_peon():
    scene, builder, barracks = raising("orc", "obar")
    scene.g.cancel([barracks, barracks])
    scene.run(1)
    assert scene.g.resources()["gold"] == 10_000 - 45
    assert scene.g.unit(builder.handle) and not scene.g.my_buildings("obar")


def test_an_accepted_build_fails_on_arrival_if_the_gold_is_gone():
    scene = Scene()
    assert scene.g.build(scene.g.my_workers()[0], "hbar", 0, 0)
    for _ in range(5):
        assert scene.g.train(scene.hall, "hpea")
    scene.run(40)
    assert not scene.g.my_buildings("hbar")
    assert scene.g.resources()["gold"] == 125


@pytest.mark.parametrize(
    ("race", "code", "site", "why"),
    [
        ("human", "hhou", HOME, "stands there"),
        ("human", "hhou", (-2300, -3900), "not open"),
        ("human", "hhou", (9000, 0), "not open"),
        ("human", "htow", (SPARE_MINE[0], SPARE_MINE[1] + 600), "too close"),
        ("undead", "uzig", (0, 0), "blight"),
        ("undead", "ugol", HOME_MINE, "no free gold mine"),
    ],
)
def test_a_bad_site_is_refused_with_its_reason(race, code, site, why):
    g = Scene(race, rich=True).g
    receipt = g.build(g.my_workers()[0], code, *site)
    assert receipt.status == Status.BAD_TARGET and why in receipt.reason


@pytest.mark.parametrize("race", RACES)
def test_every_race_can_expand(race):
    scene = Scene(race, rich=True)
    g, rules = scene.g, RACES[race]
    code = "ugol" if race == "undead" else rules.halls[0]
    assert g.build_near(g.my_workers()[0], code, *SPARE_MINE, min_r=750)
    scene.until(lambda: g.tech(rules.mine or code) == 2)
    miners = [scene.seen(scene.put(rules.worker, 2560, -2700)) for _ in range(5)]
    assert all(g.gather(miners, g.nearest(g.gold_mines(), SPARE_MINE)))
    scene.run(20)
    assert scene.gain("gold") == 600


def test_a_lost_entangled_mine_frees_its_wisps_and_can_be_entangled_again():
    scene = mining(5, "nightelf")
    assert scene.g.my_workers() == []
    scene.world.doomed.append(scene.world.players[0].by_addr[scene.mine.addr])
    scene.run(1)
    assert len(scene.g.idle_workers()) == 5 and scene.mine.type == "ngol"
    left = scene.g.gold_left(scene.mine)
    assert scene.g.cast(scene.hall, "entangle", scene.mine)
    assert scene.until(lambda: scene.g.tech("egol")) == pytest.approx(60, abs=0.3)
    assert scene.g.gold_left(scene.mine) == left < 12_500


def test_repair_takes_its_time_and_price():
    scene = Scene()
    farm = scene.put("hhou", -3400, -2900)
    scene.wound(farm, 250)
    assert scene.g.repair(scene.g.my_workers()[0], scene.seen(farm))
    assert scene.until(lambda: farm.hp == 500) == pytest.approx(35 * 1.5 / 2, abs=3)
    assert 500 - scene.g.resources()["gold"] == pytest.approx(80 * 0.35 / 2, abs=1)


def test_a_queue_waits_for_food_and_a_cancel_refunds_its_last_entry():
    scene = Scene("orc", rich=True)
    g, hall = scene.g, scene.hall
    receipts = [g.train(hall, "opeo") for _ in range(8)]
    assert [r.verdict for r in receipts] == [0] * 7 + [Verdict.QUEUE_FULL]
    scene.run(90)
    work = g.production(hall)
    assert (work.blocked, work.queue, work.remaining) == (True, ["opeo"] * 2, None)
    assert g.can_do(hall, "opeo") == Verdict.FOOD
    assert g.cancel(hall)
    scene.put("otrb", *SITE)
    scene.run(17)
    assert len(g.my_workers()) == 11 and g.resources()["gold"] == 10_000 - 6 * 75


def test_halls_rise_through_three_tiers():
    scene = Scene(rich=True)
    g = scene.g
    assert g.can_do(scene.hall, "hcas") == Verdict.NOT_OFFERED
    g.train(scene.hall, "hpea")
    assert g.can_do(scene.hall, "hkee") == Verdict.BUSY
    scene.run(15)
    assert g.upgrade(scene.hall, "hkee")
    assert (g.production(scene.hall).kind, g.queue(scene.hall)) == ("upgrade", [])
    assert scene.until(lambda: g.tech("hkee")) == pytest.approx(140)
    assert g.can_do(scene.hall, "hcas") == Verdict.PREREQUISITE
    scene.put("halt", *SITE)
    assert g.upgrade(scene.hall, "hcas")
    scene.run(140)
    assert g.tech_many(["htow", "hkee", "hcas"]) == {"htow": 1, "hkee": 1, "hcas": 1}
    assert g.my_buildings(["htow"]) == [] and scene.hall.hp == 2500


def test_research_improves_living_units_a_level_at_a_time():
    scene = Scene(rich=True)
    g, footman = scene.g, scene.put("hfoo")
    smith, second = (scene.seen(scene.put("hbla", x, -2000)) for x in (-3000, -2000))
    assert g.research(smith, "Rhme") and g.research(smith, "Rhar")
    assert g.can_do(second, "Rhme") == Verdict.NOT_OFFERED
    scene.run(120)
    stats = g.stats(scene.seen(footman))
    assert (stats.armor, stats.weapons[0].dice, footman.dice) == (4, 2, 2)
    assert g.can_do(smith, "Rhme") == Verdict.PREREQUISITE
    assert scene.foe.stats("hfoo", player=0).armor == 2


def test_later_heroes_cost_gold_and_need_higher_tiers():
    scene = Scene(rich=True)
    g, altar = scene.g, scene.seen(scene.put("halt", *SITE))
    scene.put("hhou", -2000, -2000)
    assert g.train(altar, "Hamg")
    assert g.can_do_many([(altar, "Hamg"), (altar, "Hmkg")]) == [221, 183]
    scene.put("hkee", 0, 0)
    assert g.train(altar, "Hmkg")
    assert g.can_do(altar, "Hpal") == 183
    scene.run(1)
    assert g.resources()["gold"] == 10_000 - 425


def test_a_rally_point_sends_new_units_to_walk_or_to_work():
    scene = Scene()
    g = scene.g
    for rally in ({"target": scene.mine}, {"target": g.trees(*HOME)[0]}, {"x": -2000, "y": -2000}):
        assert g.rally(scene.hall, **rally) and g.train(scene.hall, "hpea")
        scene.run(25)
    tasks = workers_by_task(scene.match, 0)
    assert (tasks["gold"], tasks["lumber"], tasks["idle"]) == (1, 1, 6)
    assert g.dist(g.my_workers()[-1], (-2000, -2000)) < 1


def test_militia_serve_45_seconds_and_go_back_to_work():
    scene = mining(5)
    g = scene.g
    assert not g.call_to_arms(scene.seen(scene.put("htow", 0, 0)))
    assert g.call_to_arms(scene.hall)
    scene.run(4)
    assert [unit.type for unit in g.my_army()] == ["hmil"] * 5
    assert 41 <= scene.until(lambda: not g.my_army()) <= 45
    scene.run(10)
    assert scene.gain("gold") == 600


@pytest.mark.parametrize(("peons", "cooldown"), [(0, None), (1, 2), (2, 1.33), (4, 0.8)])
def test_a_burrow_fires_faster_with_more_peons(peons, cooldown):
    scene = Scene("orc", "human")
    burrow = scene.put("otrb")
    for _ in range(peons):
        scene.put("opeo", 100, 100)
    scene.put("hbar", 500, 0, player=1)
    assert scene.g.call_to_arms(scene.seen(burrow))
    scene.run(5)
    scene.g.events()
    scene.run(40)
    shots = sum(event.kind == "damage" for event in scene.g.events())
    assert shots == (pytest.approx(40 / cooldown, abs=1) if peons else 0)
    assert len(scene.g.my_workers()) == 5
    scene.g.call_to_arms(scene.seen(burrow), on=False)
    scene.run(1)
    assert len(scene.g.my_workers()) == 5 + peons
