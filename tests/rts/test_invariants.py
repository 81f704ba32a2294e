"""What must hold whatever the players do."""

import json
import os
import subprocess
import sys
from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

from warcoach.games.rts import RACES, RESEARCH, SPELLS, UNITS, Match, load_map
from warcoach.games.rts.api.legality import RULES
from warcoach.games.rts.sim.snapshots import own_unit
from warcoach.games.rts.tables import TREE_LUMBER
from warcoach.tests.helpers.rts import HOME, Scene, play

races = st.sampled_from(sorted(RACES))
seeds = st.integers(0, 2**32)
SMALL = {
    "size": [5120, 5120],
    "starts": [[-1280, -1280]],
    "mines": [{"at": [-2048, -1280], "gold": 400}, {"at": [1536, -1536], "gold": 300}],
    "forests": [[-2560, -2560, -512, -2048]],
    "cliffs": [[-256, -256, 256, 256]],
}


def crowded_scene(race, enemy, seed, **field):
    """Two developed bases close together, so that random commands reach every rule."""
    scene = Scene(race, enemy, rich=True, field=SMALL | field, seed=seed)
    chance = Random(seed)
    for player, sign in enumerate((1, -1)):
        kinds = [k for k in UNITS.values() if k.race == (race, enemy)[player] and k.gold]
        for kind in kinds:
            if kind.role not in ("hall", "mine") and chance.random() < 0.7:
                x, y = chance.uniform(-2300, -400), chance.uniform(-1000, 800)
                skills = {code: 1 for code in kind.spells if chance.random() < 0.8}
                scene.put(kind.code, sign * x, sign * y, player, level=3, skills=skills)
        for y in range(1200, 2400, 200):
            scene.put(RACES[(race, enemy)[player]].farm, sign * -2400, sign * y, player)
    return scene


def command_at_random(g, chance):
    own = g.units("me")
    unit = chance.choice(own)
    kind = UNITS[unit.type]
    things = [*g.units(), *(u for u, _, _ in g.last_seen("all")), *g.trees(limit=70)[::10]]
    target = chance.choice(chance.choice([things, g.gold_mines() or things, g.enemies() or own]))
    x, y = chance.choice(
        [(target.x, target.y), (chance.uniform(-2700, 2700),) * 2, (unit.x + 400, unit.y)]
    )
    offered = [
        code
        for code, item in (*UNITS.items(), *RESEARCH.items())
        if unit.type in (*item.made_by, getattr(item, "upgrades_from", None))
    ]
    code = chance.choice(offered or sorted(UNITS))
    skill = chance.choice(kind.spells or sorted(SPELLS))
    queue = chance.choice([None, None, "after"])
    group = chance.choice([unit, unit, chance.sample(own, min(4, len(own)))])
    return chance.choice(
        [
            lambda: g.move(group, x, y, queue),
            lambda: g.attack_move(group, x, y, queue),
            lambda: g.patrol(group, x, y, queue),
            lambda: g.attack(group, target, chance.random() < 0.3, queue),
            lambda: g.hold(group, queue),
            lambda: g.stop(unit),
            lambda: g.gather(g.my_workers()[:3], target, queue),
            lambda: g.gather(group, target, queue),
            lambda: g.repair(g.my_workers()[-2:], chance.choice(own), queue),
            lambda: g.build(unit, code, x, y, queue),
            lambda: g.build_near(unit, code, unit.x, unit.y, min_r=200),
            lambda: g.train(group, code),
            lambda: g.train(unit, code),
            lambda: g.cancel(group),
            lambda: g.rally(group, *chance.choice([(x, y), (None, None, target)])),
            lambda: g.learn(unit, skill),
            lambda: g.revive(g.my_buildings()),
            lambda: g.cast(g.my_army(), SPELLS[skill].order, target),
            lambda: g.cast(unit, chance.choice(["entangle", "unload"]), target),
            lambda: g.call_to_arms(unit, chance.random() < 0.6),
        ]
    )()


def random_play(scene, seed, ticks):
    chance = Random(seed)
    for _ in range(ticks):
        for g in (scene.g, scene.foe):
            while chance.random() < 0.3 and scene.match.outcome is None:
                command_at_random(g, chance)
        yield
        scene.match.step()


def everything_read_by(g):
    own = g.units("me")
    return [
        *(g.resources(), g.upkeep(), g.units(), g.last_seen("all"), g.gold_mines(), g.events()),
        *(g.all_production(), g.tech_many(UNITS), g.trees(limit=200), g.idle_workers()),
        [g.gold_left(mine) for mine in g.gold_mines()],
        [(g.current_target(u), g.hero_info(u), g.can_do(u, "hpea"), g.stats(u)) for u in own],
        [(g.unit(addr), g.production(addr), g.gold_left(addr)) for addr in range(60)],
    ]


def wealth(side):
    """Stock, plus the price of all that it has bought and still has, less all it has gathered."""
    owned = [entity for group in side.groups for entity in group if not entity.kind.is_hero]
    kinds = [UNITS["hpea"] if e.kind.code == "hmil" else e.kind for e in owned]
    paid = [(kind.total_gold, kind.total_lumber) for kind in kinds if kind.kind != "summon"]
    paid += [(j.gold, j.lumber) for e in owned for j in e.jobs]
    for code, level in side.research.items():
        paid += zip(RESEARCH[code].gold[:level], RESEARCH[code].lumber, strict=False)
    return (
        side.gold - side.gold_gathered + sum(gold for gold, _ in paid),
        side.lumber - side.lumber_gathered + sum(lumber for _, lumber in paid),
    )


def check_books(world):
    for side in world.players:
        owned = [entity for group in side.groups for entity in group]
        started = [job.food for e in owned for job in e.jobs if job.started is not None]
        assert side.food_used == sum(e.kind.food for e in owned) + sum(started)
        assert side.gold >= 0 and side.lumber >= 0
        assert side.spots == {e.spot for e in owned} - {0}
        placed = sorted(e.serial for cell in side.cells.values() for e in cell)
        assert placed == sorted(e.serial for e in owned if not e.hidden)
        assert side.occupied == sum(1 << cell for cell in side.cells)
        for entity in owned:
            assert 0 < entity.hp <= entity.hp_max + 1e-6 and entity.mana >= 0
            assert world.ground.contains(entity.x, entity.y)
            assert not entity.path or entity.wake >= world.tick, "a walker was left asleep"
            if entity.snapshot is not None:
                assert entity.snapshot == own_unit(entity, world.tick), "a snapshot went stale"


@settings(max_examples=12)
@given(races, races, seeds)
def test_random_commands_conserve_resources_and_keep_the_books(race, enemy, seed):
    scene = crowded_scene(race, enemy, seed)
    world = scene.world
    mines = [entity for entity in world.entities() if entity.kind.code == "ngol"]
    before = [wealth(side) for side in world.players]
    for _ in random_play(scene, seed, 500):
        now = [wealth(side) for side in world.players]
        for (gold, lumber), (gold_before, lumber_before) in zip(now, before, strict=True):
            assert gold <= gold_before and lumber <= lumber_before
        before = now
        check_books(world)
    assert sum(s.gold_gathered for s in world.players) <= 1400 - sum(m.gold for m in mines)
    if "nightelf" not in (race, enemy):
        cut = sum(TREE_LUMBER - life for life in world.tree_life.values())
        assert sum(side.lumber_gathered for side in world.players) <= cut


def test_in_peace_not_one_coin_is_lost():
    match = Match(load_map("marsh"), ("human", "undead"), minutes=4)
    start = [wealth(side) for side in match.world.players]
    play(match, ("economy_bot", "economy_bot"))
    assert [wealth(side) for side in match.world.players] == start
    assert match.game(0).tech("hhou") > 0


@settings(max_examples=10)
@given(races, races, seeds)
def test_a_side_reads_only_what_its_units_are_near_enough_to_see(race, enemy, seed):
    scene = crowded_scene(race, enemy, seed, camps=[{"at": [0, -1200], "level": 8}])
    sighted = set()
    for _ in random_play(scene, seed, 300):
        g, side = scene.g, scene.world.players[0]
        eyes = [entity for group in side.groups for entity in group]
        events = [event for event in g.events() if event.owner in (1, 12)]
        for unit in [*events, *g.enemies(), *g.creeps()]:
            if unit.addr not in sighted and eyes:
                # Sight is by cells of 256, and a siege engine gives itself away from 1150.
                gap = min(g.dist(unit, e) - max(e.kind.sight[0], 1150 + e.radius) for e in eyes)
                assert gap < 2 * 256 * 2**0.5
            sighted.add(unit.addr)
        assert not any("windwalk" in side.by_addr[unit.addr].buffs for unit in g.enemies())
        assert {unit.addr for unit, _, _ in g.last_seen()} <= sighted


@settings(max_examples=8)
@given(races, seeds, seeds)
def test_what_the_enemy_does_unseen_changes_nothing_that_a_side_reads(enemy, one, another):
    def watched(seed):
        scene, chance, reads = Scene("human", enemy, rich=True), Random(seed), []
        g, foe, rules = scene.g, scene.foe, RACES[enemy]
        hall = foe.my_buildings()[0]
        g.gather(g.my_workers(), scene.mine)
        for _ in range(25):
            worker = chance.choice(foe.my_workers() or [None])
            foe.train(hall, chance.choice([rules.worker, rules.halls[1]]))
            foe.gather(worker, chance.choice(foe.trees(hall.x, hall.y, 2)))
            if chance.random() < 0.3:
                foe.build_near(worker, rules.farm, hall.x, hall.y)
            g.train(scene.hall, "hpea")
            scene.run(3)
            reads.append(everything_read_by(g))
        # Not even the id of the first enemy to be seen tells how many were made before it.
        scene.put("ogru", HOME[0] + 600, HOME[1], player=1)
        scene.run(0.6)
        assert len(g.enemies()) == 1
        return [*reads, everything_read_by(g)]

    assert watched(one) == watched(another)


@settings(max_examples=5)
@given(races, races, seeds)
def test_reading_more_changes_nothing(race, enemy, seed):
    def final(nosy):
        scene = crowded_scene(race, enemy, seed, camps=[{"at": [0, -1200], "level": 8}])
        if not nosy:
            scene.g.listen(())
        for _ in random_play(scene, seed, 200):
            if nosy:
                everything_read_by(scene.g), scene.match.frame(), scene.match.state_hash()
        return scene.match.state_hash(), scene.g.units(), scene.g.last_seen()

    assert final(nosy=True) == final(nosy=False)


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=3,
)
ids = st.integers(-1, 16)
actions = st.fixed_dictionaries(
    {"do": st.sampled_from(sorted(RULES)), "units": st.lists(ids | json_values, max_size=3)},
    optional={
        "x": st.floats() | json_values,
        "y": st.integers() | json_values,
        "target": ids | st.integers(999_990, 1_000_020) | json_values,
        **dict.fromkeys(("code", "spell", "ability"), st.sampled_from(sorted(UNITS)) | json_values),
        **dict.fromkeys(("queue", "force", "on", "hero"), json_values),
    },
)


@given(races, st.lists(actions | json_values, max_size=8))
def test_no_json_crashes_the_match_or_commands_the_other_side(race, sent):
    scene = Scene(race, full_sight=(True, True))
    theirs = scene.foe.units("me")
    assert len(scene.match.submit(0, sent)) == len(sent)
    scene.run(0.4)
    assert [(u.addr, u.order, u.has_task) for u in scene.foe.units("me")] == [
        (u.addr, 0, False) for u in theirs
    ]


def short_match(seed=3):
    return Match(load_map("marsh"), ("nightelf", "orc"), seed, minutes=8)


def test_recorded_commands_play_the_same_match_with_no_bot():
    log = []
    played = play(short_match(), each_tick=lambda m: log.append([m.commands(0), m.commands(1)]))
    again = short_match()
    for both in json.loads(json.dumps(log)):
        for player, sent in enumerate(both):
            assert all(all(receipts) for receipts in again.submit(player, sent))
        again.step()
    assert again.state_hash() == played.state_hash() != play(short_match(seed=4)).state_hash()


def test_another_process_plays_the_same_match():
    script = (
        "from warcoach.tests.rts.test_invariants import play, short_match\n"
        "print(play(short_match()).state_hash())"
    )
    env = {**os.environ, "PYTHONHASHSEED": "12345"}
    printed = subprocess.run(
        [sys.executable, "-c", script], env=env, capture_output=True, text=True
    )
    assert printed.stdout.strip() == play(short_match()).state_hash()


def test_reseeding_changes_only_what_is_still_to_come():
    def hashes(new_seed):
        scene = Scene()
        scene.put("Obla")
        scene.put("otau", 200, 0, player=1)
        scene.run(5)
        if new_seed is not None:
            scene.match.reseed(new_seed)
        before = scene.match.state_hash()
        scene.run(10)
        return before, scene.match.state_hash()

    plain, first, again, second = hashes(None), hashes(1), hashes(1), hashes(2)
    assert plain[0] == first[0] == second[0] and first == again
    assert len({plain[1], first[1], second[1]}) == 3
