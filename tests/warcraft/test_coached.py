import os
import threading
from pathlib import Path
from unittest import mock

import pytest

from warcoach import (
    Advisor,
    Coached,
    Observer,
    ProviderError,
    SetupError,
    apply_posture,
    apply_priority,
    apply_workers,
    load_contract,
)
from warcoach.adapters.llm.stand_ins import ScriptedClient
from warcoach.application.sources import turn_own_advisors_off
from warcoach.domain.advisor.plan import Plan
from warcoach.games.rts import RACES, Bot, BotRunner, load_bot
from warcoach.tests.helpers.rts import HOME, Scene, workers_by_task

EXAMPLE = Path(__file__).parents[2] / "examples" / "coached_bot.py"

CONTRACT = load_contract("warcraft")


class Miner(Bot):
    def on_start(self, g):
        self.heard = []
        g.gather(g.my_workers(), g.nearest(g.gold_mines(), HOME))

    def on_event(self, g, ev):
        self.heard.append(ev.kind)


def headless(llm, base=Miner, **settings):
    def make_advisor(self, g):
        return Advisor(llm, CONTRACT, latency=2.0)

    bases = (base,) if issubclass(base, Coached) else (Coached, base)
    return type("Headless", bases, {"make_advisor": make_advisor, **settings})()


def play(scene, bot, seconds, game=None):
    runner = BotRunner(bot, game or scene.g, strict=True)
    while scene.match.seconds < seconds and scene.match.outcome is None:
        runner.tick()
        scene.match.step()
    return runner


def loop(scene, seconds, act):
    """A hand-written loop that acts every two seconds. Returns the last verdict."""
    observer = Observer(scene.g)
    for tick in range(seconds * 5):
        observer.tick()
        if tick % 10 == 0:
            verdict = act(scene.g, observer)
        scene.match.step()
    return verdict


def gathering(scene):
    tasks = workers_by_task(scene.match, 0)
    return tasks["gold"], tasks["lumber"]


@pytest.mark.parametrize("race", RACES)
def test_the_split_is_reached_and_then_left_alone(race):
    scene = Scene(race)
    for _ in range(3):
        scene.put(RACES[race].lumberjack, HOME[0] + 400, HOME[1])
    loop(scene, 60, lambda g, observer: apply_workers(g, observer, {"gold": 3, "lumber": 4}))
    assert gathering(scene) == (3, 4)
    stock = scene.g.resources()
    assert stock["gold_gathered"] >= 200 and stock["lumber_gathered"] >= 40


def test_workers_move_between_tasks_but_no_sixth_goes_to_a_mine():
    scene = Scene()
    for _ in range(3):
        scene.put("hpea", HOME[0] + 400, HOME[1])
    loop(scene, 20, lambda g, observer: apply_workers(g, observer, {"gold": 2, "lumber": 6}))
    assert gathering(scene) == (2, 6)
    loop(scene, 20, lambda g, observer: apply_workers(g, observer, {"gold": 7, "lumber": 1}))
    assert gathering(scene) == (5, 3)


@pytest.mark.parametrize("race", RACES)
def test_each_priority_is_made_once(race):
    scene, kit = Scene(race, rich=True), RACES[race]
    codes = kit.farm, kit.altar, kit.heroes[0], kit.halls[1]
    wanted = list(codes)
    loop(scene, 200, lambda g, observer: apply_priority(g, observer, wanted))
    assert wanted == []
    owned = [unit.type for unit in scene.g.units("me")]
    assert [owned.count(code) for code in codes] == [1, 1, 1, 1]


def test_nothing_cheaper_is_bought_while_saving_for_the_first():
    scene, wanted = Scene(), ["hkee", "hpea"]
    assert loop(scene, 4, lambda g, observer: apply_priority(g, observer, wanted)).adopted
    assert (wanted, scene.g.resources()["gold"]) == (["hkee", "hpea"], 500)
    assert not apply_priority(scene.g, Observer(scene.g), ["hkni", "????"]).adopted


def test_gold_is_saved_to_revive_a_hero():
    scene, wanted = Scene(), ["Hmkg"]
    scene.put("halt", -2300, -2500)
    hero, observer = scene.put("Hmkg"), Observer(scene.g)
    observer.tick()
    scene.world.doomed.append(hero)
    scene.world.players[0].gold = 100
    scene.run(5)
    verdict = apply_priority(scene.g, observer, wanted)
    assert verdict.adopted and verdict.reason == "coins for mountain king"
    scene.world.players[0].gold = 300
    scene.run(1)
    assert apply_priority(scene.g, observer, wanted).adopted and not wanted
    scene.run(1)
    verdict = apply_priority(scene.g, observer, ["Hmkg"])
    assert verdict.adopted and not verdict.under_way


def army(scene, size=8):
    return [scene.put("hfoo", -500 + 60 * number, -500) for number in range(size)]


@pytest.mark.parametrize(
    ("posture", "place"),
    [("recover", HOME), ("hold", HOME), ("defend", HOME), ("attack", (3072, 3072))],
)
def test_a_posture_moves_the_army(posture, place):
    scene = Scene()
    soldiers = army(scene)
    assert loop(scene, 24, lambda g, observer: apply_posture(g, observer, posture)).adopted
    assert all(scene.g.dist(soldier, place) < 900 for soldier in soldiers)


def test_creeping_clears_our_half_and_then_brings_the_army_home():
    scene = Scene()
    army(scene)
    ours = [scene.put("ngno", *place, player=2) for place in ((300, -900), (-3300, 1800))]
    theirs = scene.put("ngno", 500, 2500, player=2)
    verdict = loop(scene, 130, lambda g, observer: apply_posture(g, observer, "creep"))
    assert theirs.alive and not any(gnoll.alive for gnoll in ours)
    assert "no camp" in verdict.reason
    assert scene.g.dist(scene.g.my_army()[0], HOME) < 900


def test_an_attack_searches_for_the_last_building():
    scene = Scene()
    army(scene, 16)
    scene.put("otrb", -2560, 2700, player=1)
    loop(scene, 240, lambda g, observer: apply_posture(g, observer, "attack"))
    assert scene.match.outcome.winner == 0


@pytest.mark.parametrize(
    ("size", "grunts", "where", "reason"),
    [(0, 0, None, "no army"), (3, 0, None, "too small"), (8, 9, (700, -500), "stronger")],
)  # fmt: skip
def test_a_hopeless_attack_is_vetoed_with_its_reason(size, grunts, where, reason):
    scene = Scene()
    army(scene, size)
    for _ in range(grunts):
        scene.put("ogru", *where, player=1)
    for _ in range(4):
        scene.match.step()
    verdict = apply_posture(scene.g, Observer(scene.g), "attack")
    assert not verdict.adopted and reason in verdict.reason


@pytest.mark.parametrize("race", RACES)
def test_expanding_gives_a_second_mine(race):
    scene = Scene(race, rich=True)
    bot = headless(ScriptedClient([{"posture": "expand"}] * 2 + [{"posture": "hold"}]), Bot)
    play(scene, bot, 280)
    assert len(bot.observer.observe().facts["mines"]) == 2


def test_the_mixin_follows_counts_and_leaves_the_bot_its_events():
    plan = {"workers": {"gold": 3, "lumber": 2}, "priority": ["hhou"], "posture": "attack"}
    scene, bot = Scene(), headless(ScriptedClient([plan, {"workers": plan["workers"]}]))
    play(scene, bot, 70)
    assert gathering(scene) == (3, 2)
    assert len(scene.g.my_buildings(["hhou"])) == 1
    status = bot.advisor.status().to_dict()
    assert (status["adopted"], status["vetoed"]) == ({"workers": 4, "priority": 1}, {"posture": 1})
    assert "production.done" in bot.heard
    assert bot.observer.observe().facts["events"] == ["finished farm"]


def test_a_field_that_is_not_followed_is_only_shown():
    scene = Scene()
    bot = headless(ScriptedClient([{"workers": {"gold": 2, "lumber": 3}}]), follows=["posture"])
    play(scene, bot, 15)
    assert (gathering(scene), bot.advice["workers"]["lumber"]) == ((5, 0), 3)


def test_with_a_dead_model_the_match_is_that_of_the_bot_alone():
    alone, coached = Scene(), Scene()
    play(alone, Miner(), 90)
    play(coached, headless(ScriptedClient([ProviderError("down")])), 90)
    assert alone.match.state_hash() == coached.match.state_hash()


def test_outside_the_simulation_it_asks_its_own_model_and_never_waits():
    class RealGame:
        def __getattr__(self, name):
            return getattr(scene.g, name)

    asked, release = threading.Event(), threading.Event()

    def hang(prompt):
        asked.set()
        release.wait(60)
        return "{}"

    class CoachedBot(Coached, Miner):
        llm = ScriptedClient([hang])
        coach_strategy = "Rush with footmen."

    scene = Scene()
    runner = play(scene, CoachedBot, 10, RealGame())
    assert asked.wait(30) and runner.bot.advice is None
    runner.end("draw")
    release.set()
    assert "Rush with footmen." in CoachedBot.llm.prompts[0].messages[0].content


def test_in_the_simulation_the_advice_is_the_hosts(caplog):
    class CoachedBot(Coached, Miner):
        llm = ScriptedClient(["{}"])

    scene = Scene()
    with mock.patch.dict(os.environ):
        turn_own_advisors_off()
        bot = play(scene, CoachedBot, 10).bot
    assert CoachedBot.llm.prompts == [] and "--llm" in caplog.text
    answer = bot.on_advice(scene.g, Plan(priority=["hpea"], posture="attack"))
    assert answer == {"priority": True, "posture": "there is no army"}


def test_mistakes_in_the_class_are_refused_at_once():
    with pytest.raises(SetupError, match="name Coached first"):
        type("Backwards", (Miner, Coached), {})
    with pytest.raises(SetupError, match="Did you mean 'posture'"):
        type("Misspelt", (Coached, Miner), {"follows": ["postur"]})


@pytest.mark.parametrize("race", RACES)
def test_the_example_marches_only_when_coached(race):
    alone, coached = Scene(race), Scene(race)
    play(alone, load_bot(EXAMPLE), 540)
    play(coached, headless(ScriptedClient([{"posture": "attack"}]), load_bot(EXAMPLE)), 540)
    assert alone.match.outcome is None
    assert coached.match.outcome.winner == 0


def test_the_bot_does_not_spend_the_gold_that_the_coach_is_saving():
    class Spender(Miner):
        def on_tick(self, g):
            g.build_near(g.my_workers()[-1], "hwtw", *HOME)
            self.bought = g.train(g.my_buildings(["htow"])[0], "hpea")

    scene = Scene()
    scene.world.players[0].gold = 100
    bot = play(scene, headless(ScriptedClient([{"priority": ["hbar"]}]), Spender), 5).bot
    assert "saving" in scene.g.build(scene.g.my_workers()[0], "hwtw", *HOME).reason
    assert scene.g.build_near(scene.g.my_workers()[0], "hwtw", *HOME) is None
    assert bot.bought is not None
