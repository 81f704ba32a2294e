import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from warcoach import load_contract
from warcoach.adapters.games.warcraft.bot import ReferenceBot
from warcoach.adapters.games.warcraft.describe import Alert, alerts
from warcoach.adapters.games.warcraft.observation import EVENT_KINDS, Observer
from warcoach.adapters.games.warcraft.unit_types import NAME
from warcoach.adapters.games.warcraft.workforce import TASKS
from warcoach.domain.advisor.prompt import Prompter
from warcoach.games.rts import RACES, RESEARCH, UNITS, BotRunner, Match, load_map
from warcoach.tests.helpers.real_sdk import READS, SLOW_READS, Sdk
from warcoach.tests.helpers.rts import HOME, Scene, workers_by_task


def played(races, minutes, seed=3):
    match = Match(load_map("crossing"), races, seed, minutes=minutes)
    runners = [BotRunner(ReferenceBot(), match.game(player), strict=True) for player in (0, 1)]
    while match.outcome is None:
        yield match
        for runner in runners:
            runner.tick()
        match.step()


def labour(observer):
    seen = observer.observe().facts["labour"]
    words = {"gold": "mining", "lumber": "chopping"}
    return {task: seen.get(words.get(task, task), 0) for task in TASKS}


def watch(scene, observer, seconds):
    scene.g.listen(EVENT_KINDS)
    for _ in range(round(seconds * 5)):
        scene.match.step()
        for event in scene.g.events():
            observer.note(event)
        observer.tick()
    return observer.observe()


@pytest.mark.parametrize("races", [("human", "nightelf"), ("orc", "undead")])
def test_workers_are_counted_as_the_engine_counts_them_even_with_no_events(races):
    observers, looks, hidden, misplaced = {}, 0, Counter(), 0
    for match in played(races, minutes=8):
        for player, race in enumerate(races):
            g = match.game(player)
            observer = observers.get(player) or observers.setdefault(player, Observer(Sdk(g)))
            observer.tick()
            if match.tick % 13:
                continue
            truth, counted = workers_by_task(match, player), labour(observer)
            truth["other"] += len(g.units("me", ["hmil"]))
            assert sum(counted.values()) == sum(truth.values()), (race, match.seconds)
            looks += 1
            misplaced += counted != truth
            hidden[race] += sum(truth.values()) > len(g.my_workers())
    assert min(hidden.values()) > 50
    assert misplaced <= looks * 0.03


def test_wisps_already_inside_a_mine_count_for_an_observer_that_joins_late():
    scene = Scene("nightelf")
    scene.g.gather(scene.g.my_workers(), scene.mine)
    watch(scene, Observer(scene.g), 20)
    assert scene.g.my_workers() == []
    seen = Observer(Sdk(scene.g)).observe()
    assert (seen.facts["labour"], seen.totals) == ({"mining": 5}, {"workers": 5})


@pytest.mark.parametrize("race", ["human", "nightelf"])
def test_hidden_miners_are_remembered_when_food_cannot_be_read(race):
    scene = Scene(race)
    observer = Observer(Sdk(scene.g, broken={"resources"}))
    scene.g.gather(scene.g.my_workers(), scene.mine)
    watch(scene, observer, 20)
    assert len(scene.g.my_workers()) < 5
    assert observer.observe().facts["labour"] == {"mining": 5}


def test_every_ghoul_may_be_assigned_but_only_those_that_fight_are_the_army():
    scene = Scene("undead")
    scene.put("ugho", *HOME)
    scene.g.gather(scene.g.my_army()[0], scene.g.trees(*HOME)[0])
    seen = watch(scene, Observer(scene.g), 3)
    assert seen.facts["labour"] == {"idle": 3, "chopping": 1}
    assert (seen.facts["army"], seen.totals["workers"]) == ({"ghoul": 1}, 5)


def test_mirror_images_are_neither_heroes_nor_missing_workers():
    scene = Scene("orc")
    scene.g.gather(scene.g.my_workers(), scene.mine)
    scene.put("Obla", skills={"AOmi": 1})
    scene.g.cast(scene.g.my_heroes()[0], "mirrorimage")
    seen = watch(scene, Observer(scene.g), 15)
    assert len(scene.g.my_army()) == 2
    assert (seen.facts["army_food"], seen.facts["labour"]) == (5, {"mining": 5})


def test_nothing_unseen_reaches_the_observation():
    def observed(secrets):
        scene = Scene(rich=True)
        for code in secrets:
            scene.put(code, 2000, 3000, player=1)
        if secrets:
            scene.foe.train(scene.foe.my_buildings()[0], "ostr")
        return watch(scene, Observer(scene.g), 150)

    assert observed(["otau", "Obla", "owtw"]) == observed([])


def test_raiders_and_losses_are_shown_and_the_news_then_fades():
    scene = Scene()
    observer = Observer(scene.g)
    for _ in range(3):
        scene.put("ogru", HOME[0] + 300, HOME[1], player=1)
    scene.foe.attack_move(scene.foe.my_army(), *HOME)
    facts = watch(scene, observer, 12).facts
    assert (facts["raiders"], facts["enemy_army"], facts["enemy_seen"]) == (9, {"grunt": 3}, 0)
    assert facts["alerts"][0] == Alert.UNDER_ATTACK
    assert re.fullmatch(r"lost (\d )?peasant", facts["events"][0])

    scene.foe.move(scene.foe.my_army(), 3000, 3000)
    facts = watch(scene, observer, 60).facts
    assert (facts["raiders"], facts["enemy_food"], facts["events"]) == (0, 9, [])
    assert facts["enemy_seen"] > 40


def test_the_enemys_production_is_no_news_of_ours():
    scene = Scene(rich=True)
    scene.foe.listen(EVENT_KINDS)
    scene.foe.train(scene.foe.my_buildings()[0], "ostr")
    scene.g.train(scene.hall, "hkee")
    observer = Observer(scene.g)
    watch(scene, observer, 145)
    theirs = scene.foe.events()
    assert [event.done_code for event in theirs] == ["ostr"]
    observer.note(theirs[0])
    assert observer.observe().facts["events"] == ["finished keep"]


def test_observing_changes_neither_the_match_nor_later_observations():
    def outcome(every):
        observer = None
        for match in played(("human", "orc"), minutes=4):
            observer = observer or Observer(match.game(0))
            observer.tick()
            if every and match.tick % every == 0:
                observer.observe()
        return match.state_hash(), observer.observe()

    assert outcome(7) == outcome(None)
    *_, unobserved = played(("human", "orc"), minutes=4)
    assert unobserved.state_hash() == outcome(50)[0]


@pytest.fixture(scope="module")
def midgame():
    *_, match = played(("human", "orc"), minutes=6)
    return match.game(0)


@given(st.sets(st.sampled_from(READS)))
def test_any_read_may_fail(midgame, broken):
    observer = Observer(Sdk(midgame, broken))
    observer.tick()
    seen = observer.observe()
    Prompter(load_contract("warcraft")).prompt(seen)
    if "resources" in broken:
        assert seen.facts["stock"] == {"coins": None, "wood": None}
        assert not {Alert.NO_WOOD, Alert.FOOD_BLOCKED} & set(seen.facts["alerts"])


def test_a_tick_makes_no_slow_read_and_an_observation_makes_few(midgame):
    sdk = Sdk(midgame)
    observer = Observer(sdk)
    for _ in range(10):
        observer.tick()
    assert sdk.calls.pop("clock") == 10
    assert max(sdk.calls.values()) <= 2 and not SLOW_READS & set(sdk.calls)
    mines = observer.observe().facts["mines"]
    assert sum(sdk.calls[name] for name in SLOW_READS) == 1 + len(mines)


def test_a_type_that_only_the_real_game_has_is_shown_by_its_code(midgame):
    sdk = Sdk(midgame)
    sdk.my_army = lambda: [midgame.my_workers()[0]._replace(type="hgry", handle=(0, 1))]
    assert Observer(sdk).observe().facts["army"] == {"hgry": 1}


@pytest.mark.parametrize("race", RACES)
def test_as_a_base_grows_the_offers_are_what_the_game_would_make(race):
    scene, never = Scene(race), (183, 221)
    g, own = scene.g, [kind for kind in UNITS.values() if kind.race == race]
    trained = {kind.code for kind in own if kind.made_by and not kind.is_building}
    trained |= {code for code, research in RESEARCH.items() if research.race == race}
    buildings = [kind for kind in own if kind.is_building and kind.role != "mine"]
    for number, kind in enumerate(sorted(buildings, key=lambda kind: kind.tier)):
        scene.put(kind.code, 400 * (number % 5), 400 * (number // 5))
        offered = set(Observer(g).observe().options["priority"])
        assert offered & trained == {
            code
            for code in trained
            if any(g.can_do(b, code) not in never for b in g.my_buildings())
        }
        assert all(g.tech(need) for code in offered - trained for need in UNITS[code].requires)
    assert trained <= offered


def test_peons_in_a_burrow_are_not_taken_for_miners():
    scene = Scene("orc")
    observer = Observer(Sdk(scene.g))
    scene.put("otrb", HOME[0] + 500, HOME[1])
    scene.g.gather(scene.g.my_workers()[:4], scene.mine)
    watch(scene, observer, 10)
    scene.g.call_to_arms(scene.hall)
    watch(scene, observer, 30)
    truth = workers_by_task(scene.match, 0)
    assert truth["other"] == 4
    assert labour(observer) == truth


def test_offers_follow_the_buildings_and_the_heroes():
    scene = Scene()
    observer = Observer(scene.g)

    def offers():
        return set(watch(scene, observer, 1).options["priority"])

    assert offers() == {"hpea", "htow", "hkee", "hhou", "hbar", "halt", "hlum", "hbla", "hwtw"}
    before = offers()
    for number, code in enumerate(("halt", "hbar", "hbla")):
        scene.put(code, 500 * number, 0)
    assert offers() ^ before == {
        *("halt", "hbla", "hfoo", "hrif", "Hamg", "Hmkg", "Hpal", "Rhme", "Rhra", "Rhar", "Rhla")
    }
    hero = scene.put("Hamg", 0, 1500)
    assert not offers() & {"Hamg", "Hmkg", "Hpal"}
    hero.hp = 1
    scene.put("ogru", 60, 1500, player=1)
    watch(scene, observer, 5)
    assert offers() & {"Hamg", "Hmkg", "Hpal"} == {"Hamg"}


CALM = {
    "stock": {"coins": 200, "wood": 200}, "food": {"used": 30, "cap": 40}, "mines": [9000],
    "labour": {}, "heroes": {"archmage": 2}, "army_food": 20, "army_health": 90, "army_at": "home",
    "army_strength": 100, "enemy_strength": 0, "enemy_heroes": {}, "enemy_seen": None, "raiders": 0,
}  # fmt: skip
HERO_SEEN = {"enemy_heroes": {"Obla": 2}}


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, []),
        ({"raiders": 2}, []),
        ({"raiders": 6, "army_health": 30}, [Alert.UNDER_ATTACK, Alert.WOUNDED]),
        ({"food": {"used": 40, "cap": 40}}, [Alert.FOOD_BLOCKED]),
        ({"food": {"used": 40, "cap": 40}, "food_coming": 6}, []),
        ({"food": {"used": 100, "cap": 100}}, []),
        ({"mines": [900]}, [Alert.MINE_DRY]),
        ({"mines": []}, [Alert.NO_MINE]),
        ({"mines": [900, 9000]}, [Alert.MINE_DRY]),
        ({"mines": [None]}, []),
        ({"mines": [900], "expanding": True}, []),
        ({"stock": {"coins": 700, "wood": 10}}, [Alert.NO_WOOD]),
        ({"stock": {"coins": 200, "wood": 1200}, "labour": {"chopping": 8}}, [Alert.WOOD_PILE]),
        ({"heroes": {}}, [Alert.NO_HERO]),
        ({"heroes": {}, "hero_coming": True}, []),
        ({"enemy_strength": 150}, [Alert.OUTNUMBERED]),
        ({"enemy_food": 35, "enemy_strength": 110}, []),
        (
            {"army_strength": 200, "enemy_strength": 60, "enemy_seen": 5} | HERO_SEEN,
            [Alert.STRONGER],
        ),
        ({"army_strength": 200, "enemy_strength": 60, "enemy_seen": 60} | HERO_SEEN, []),
        ({"army_strength": 200, "enemy_seen": 120, "army_at": "enemy base"}, []),
        ({"army_strength": 200, "enemy_strength": 10, "enemy_seen": 5}, []),
        ({"labour": {"idle": 4}}, [Alert.IDLE_WORKERS]),
    ],
)
def test_alerts(change, expected):
    facts = CALM | change
    coming = {name: facts.pop(name, 0) for name in ("food_coming", "expanding", "hero_coming")}
    assert alerts(facts, minutes=7, **coming) == expected


def test_all_that_a_player_can_make_has_its_own_name():
    made = {code for code, kind in UNITS.items() if kind.made_by or kind.upgrades_from}
    assert made | set(RESEARCH) <= set(NAME)
    assert len(set(NAME.values())) == len(NAME)


def test_a_haunted_mine_with_no_hall_beside_it_counts_as_an_enemy_base():
    scene = Scene("human", "undead", full_sight=(True, False))
    scene.run(2)
    assert Observer(scene.g).observe().facts["enemy_base"]["halls"] == 1
    scene.put("ugol", 0, 0, player=1)
    scene.run(2)
    assert Observer(scene.g).observe().facts["enemy_base"]["halls"] == 2
