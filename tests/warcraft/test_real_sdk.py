"""The observer and the rules that follow a plan, by the real SDK's definitions."""

import sys
from types import SimpleNamespace

import pytest

from warcoach.adapters.games.warcraft.bot import ReferenceBot
from warcoach.adapters.games.warcraft.following import apply_posture, apply_priority, apply_workers
from warcoach.adapters.games.warcraft.observation import Observer
from warcoach.games.rts import RACES, BotRunner, Match, Receipt, load_map, unit_table
from warcoach.tests.helpers.real_sdk import Sdk
from warcoach.tests.helpers.rts import HOME, SPARE_MINE, Scene, workers_by_task


def loop(scene, g, observer, seconds, act=lambda: None):
    for tick in range(seconds * 5):
        for event in g.events():
            observer.note(event)
        observer.tick()
        if tick % 10 == 0:
            verdict = act()
        scene.match.step()
    return verdict


def attached(race, **options):
    scene = Scene(race, **options)
    g = Sdk(scene.g)
    return scene, g, Observer(g)


def visit_the_spare_mine(scene, g, observer):
    scout = scene.seen(scene.put("hfoo", SPARE_MINE[0], SPARE_MINE[1] + 400))
    loop(scene, g, observer, 4)
    scene.g.move(scout, *HOME)
    loop(scene, g, observer, 20)
    assert all(g.dist(mine, SPARE_MINE) > 1000 for mine in g.gold_mines())


@pytest.mark.parametrize("races", [("human", "nightelf"), ("orc", "undead")])
def test_a_match_looks_the_same_by_either_definitions(races):
    match = Match(load_map("crossing"), races, seed=3)
    runners = [BotRunner(ReferenceBot(), match.game(player), strict=True) for player in (0, 1)]
    pairs = [(Observer(g), Observer(Sdk(g, fair=False))) for g in map(match.game, (0, 1))]
    while match.seconds < 360:
        for runner in runners:
            runner.tick()
        match.step()
        for ours, real in pairs if match.tick % 100 == 0 else ():
            expected, seen = ours.observe(), real.observe()
            assert (seen.options, seen.totals) == (expected.options, expected.totals)
            # Only the simulated game shows what a worker with cargo has been harvesting.
            for fact in set(expected.facts) - {"labour"}:
                assert seen.facts[fact] == expected.facts[fact], (fact, match.seconds)


@pytest.mark.parametrize("race", RACES)
def test_the_split_is_reached(race):
    scene, g, observer = attached(race)
    for _ in range(3):
        scene.put(RACES[race].lumberjack, HOME[0] + 400, HOME[1])
    loop(scene, g, observer, 60, lambda: apply_workers(g, observer, {"gold": 3, "lumber": 4}))
    tasks = workers_by_task(scene.match, 0)
    assert (tasks["gold"], tasks["lumber"]) == (3, 4)


@pytest.mark.parametrize("race", RACES)
def test_each_priority_is_made_once(race):
    (scene, g, observer), kit = attached(race, rich=True), RACES[race]
    codes = kit.farm, kit.altar, kit.barracks, kit.heroes[0], kit.halls[1]
    wanted = list(codes)
    loop(scene, g, observer, 220, lambda: apply_priority(g, observer, wanted))
    owned = [unit.type for unit in scene.g.units("me")]
    assert [owned.count(code) for code in codes] == [1] * 5


@pytest.mark.parametrize("race", RACES)
def test_only_soldiers_march(race):
    scene, g, observer = attached(race)
    assert observer.observe().facts["army"] == ({"ghoul": 1} if race == "undead" else {})
    soldiers = [scene.put("hfoo", -500 + 60 * number, -500) for number in range(8)]
    assert loop(scene, g, observer, 24, lambda: apply_posture(g, observer, "attack")).adopted
    assert all(g.dist(soldier, (3072, 3072)) < 900 for soldier in soldiers)


def test_an_attack_finds_an_enemy_who_is_not_at_the_farthest_start():
    scene, g, observer = attached("human")
    starts = [HOME, (0, 0), (3072, 3072), (-3072, 3072), *[(0, 0)] * 8]
    g.map = lambda: SimpleNamespace(starts=starts)
    burrow = scene.put("otrb", -3072, 3072, player=1)
    for number in range(8):
        scene.put("hfoo", -2500 + 60 * number, -500)
    loop(scene, g, observer, 30, lambda: apply_posture(g, observer, "attack"))
    assert burrow.hp < burrow.hp_max


@pytest.mark.parametrize("race", RACES)
def test_a_mine_that_was_scouted_is_remembered_and_taken(race):
    scene, g, observer = attached(race, rich=True)
    assert observer.observe().facts["free_mines"] == 0
    visit_the_spare_mine(scene, g, observer)
    assert observer.observe().facts["free_mines"] == 1
    wanted = ["ugol" if race == "undead" else RACES[race].halls[0]]
    loop(scene, g, observer, 280, lambda: apply_priority(g, observer, wanted))
    facts = observer.observe().facts
    assert (len(facts["mines"]), facts["free_mines"]) == (2, 0)


@pytest.mark.parametrize("in_sight", [True, False])
def test_a_mine_that_runs_dry_is_forgotten_once_we_can_know(in_sight):
    scene, g, observer = attached("human")
    visit_the_spare_mine(scene, g, observer)
    if in_sight:
        scene.put("hhou", SPARE_MINE[0], SPARE_MINE[1] + 550)
        loop(scene, g, observer, 2)
    scene.world.doomed += scene.world.near(scene.world.sides[3:], *SPARE_MINE, 10)
    loop(scene, g, observer, 4)
    assert observer.observe().facts["free_mines"] == (0 if in_sight else 1)
    scene.put("hfoo", SPARE_MINE[0], SPARE_MINE[1] + 400)
    loop(scene, g, observer, 4)
    assert observer.observe().facts["free_mines"] == 0


MORE_TYPES = {
    "hsor": {"spd": 270, "food": 2, "range": 600},
    "hgry": {"spd": 320, "food": 4, "range": 450},
    "hphx": {"spd": 320, "food": 0, "range": 600},
    "Hblm": {"spd": 300, "food": 5, "range": 600},
    "hgra": {"spd": 0, "food": 0, "range": 0},
    "hctw": {"spd": 0, "food": 0, "range": 800},
    "ntt1": {"spd": 0, "food": 0, "range": 700},
}


@pytest.fixture
def real_table(monkeypatch):
    table = unit_table() | MORE_TYPES
    monkeypatch.setitem(sys.modules, "openwar3", SimpleNamespace(unit_table=lambda: table))


def others(scene, *codes, owner=0):
    model = scene.g.my_workers()[0]._replace(owner=owner)
    return [
        model._replace(type=code, handle=(number, 1), is_hero=code[0].isupper())
        for number, code in enumerate(codes)
    ]


def test_types_that_our_tables_lack_are_counted_from_the_sdks(real_table):
    scene, g, observer = attached("human")
    g.my_army = lambda: others(scene, "hsor", "hgry", "hphx", "Hblm", "eaow")
    enemies = others(scene, "hctw", "uzg2", "ntt1", "hgra", "hgry", owner=1)
    g.last_seen = lambda owner: [(unit, 0.0, 0.0) for unit in enemies if owner == "enemy"]
    facts = observer.observe().facts
    assert (facts["army"], facts["heroes"]) == ({"hsor": 1, "hgry": 1}, {"Hblm": 1})
    assert (facts["army_food"], facts["enemy_food"]) == (11, 4)
    assert (facts["enemy_base"]["towers"], facts["buildings"]["eaow"]) == (3, 1)


def test_the_real_games_towers_count_without_its_table():
    scene, g, observer = attached("human")
    g.last_seen = lambda owner: [(u, 0.0, 0.0) for u in others(scene, "hctw", "hatw", "uzg2")]
    assert observer.observe().facts["enemy_base"]["towers"] == 3


def test_types_that_our_tables_lack_are_offered_and_made_as_the_game_allows(real_table):
    scene, g, observer = attached("human")
    for number, code in enumerate(("hars", "halt", "hwtw")):
        scene.put(code, 500 * number, 0)
    verdicts = {("hars", "hsor"): 8, ("hars", "hgry"): 183, ("halt", "Hblm"): 0}
    verdicts["hwtw", "hctw"] = 0
    asked, trained = [], []

    def can_do_many(pairs):
        asked.append(len(pairs))
        return [verdicts.get((building.type, code), 221) for building, code in pairs]

    def train(building, code):
        trained.append((building.type, code))
        return Receipt(0)

    g.can_do_many, g.train = can_do_many, train
    for _ in range(2):
        offered = observer.observe().options["priority"]
        assert set(offered) & set(MORE_TYPES) == {"hsor", "Hblm", "hctw"}
    assert asked[1] < asked[0]
    wanted = ["hsor", "Hblm", "hctw"]
    while wanted:
        assert apply_priority(g, observer, wanted).adopted
    assert trained == [("hars", "hsor"), ("halt", "Hblm"), ("hwtw", "hctw")]
