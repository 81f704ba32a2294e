"""What a coached bot gets back when the coach holds one of its commands, and the SDK's idioms."""

from dataclasses import dataclass
from types import SimpleNamespace

import pytest

from warcoach import Advisor, Coached, load_contract
from warcoach.adapters.games.warcraft.overrides import CommandFilter, Overrides
from warcoach.adapters.llm.stand_ins import ScriptedClient
from warcoach.games.rts import Bot, BotRunner
from warcoach.tests.helpers.rts import HOME, Scene, workers_by_task

SPLIT = {"workers": {"gold": 3, "lumber": 2}}


def filtered(scene, **overrides):
    CommandFilter(scene.g).set(Overrides(**overrides))
    return scene.g


def play(scene, base, plan, seconds, **members):
    def make_advisor(self, g):
        return Advisor(ScriptedClient([plan]), load_contract("warcraft"), latency=2.0)

    bot = type("Mine", (Coached, base), {"make_advisor": make_advisor, **members})
    runner = BotRunner(bot, scene.g, strict=True)
    while scene.match.seconds < seconds:
        runner.tick()
        scene.match.step()
    return runner.bot


def test_a_held_order_is_a_false_receipt_with_its_reason():
    scene = Scene()
    soldier, worker = scene.seen(scene.put("hfoo")), scene.g.my_workers()[0]
    g = filtered(scene, posture="hold")
    held, sent = g.move(units=[soldier, worker], x=0, y=0)
    assert (bool(held), held.status, held.verdict, bool(sent)) == (False, 98, None, True)
    assert held.reason == "held: the coach leads the army (hold)"
    assert g.last_receipts == [held, sent]
    assert [receipt.status for receipt in g.path(soldier, [(0, 0), (99, 99)])] == [98, 98]


def test_in_a_batch_a_held_order_is_settled_at_once_and_not_sent():
    scene = Scene()
    soldier, worker = scene.seen(scene.put("hfoo")), scene.g.my_workers()[0]
    g = filtered(scene, posture="hold")
    with g.batch() as batch:
        held, sent = g.move([soldier, worker], 0, 0)
        assert (held.done, held.status, sent.done) == (True, 98, False)
    assert (batch.sent, batch.receipts, sent.done) == (1, [sent.receipt], True)


def test_purchases_are_held_for_each_maker():
    scene = Scene(rich=True)
    barracks = [scene.seen(scene.put("hbar", 600 * number, 0)) for number in range(2)]
    g, worker = filtered(scene, avoided=("hrif", "hhou")), scene.g.my_workers()[0]
    assert [receipt.status for receipt in g.train(barracks, "hrif")] == [98, 98]
    assert [receipt.status for receipt in g.train(barracks, code="hfoo")] == [0, 0]
    assert g.build(worker, "hhou", 0, 900).reason == "held: the coach says how many hhou are made"
    assert g.build_near(worker, "hhou", *HOME) is None


def test_a_builder_may_be_told_to_gather_afterwards():
    scene = Scene()
    worker = scene.g.my_workers()[0]
    scene.g.gather(worker, scene.mine)
    scene.run(0.2)
    g = filtered(scene, gathering=True)
    assert g.gather(g.unit(worker.handle), scene.mine).status == 98
    assert g.build_near(worker, "hhou", *HOME) and g.gather(worker, scene.mine, queue="after")
    scene.run(60)
    assert g.my_buildings(["hhou"]) and workers_by_task(scene.match, 0)["gold"] == 1


def test_the_coach_acts_inside_a_batch_of_the_bots():
    def on_tick(self, g):
        with g.batch() as self.batch:
            Coached.on_tick(self, g)
            self.pending = g.rally(g.my_buildings()[0], 0, 0)
            assert not self.pending.done

    scene = Scene()
    bot = play(scene, Bot, SPLIT | {"priority": ["hpea", "hhou"]}, 15, on_tick=on_tick)
    assert scene.g.my_buildings(["hhou"]) and bot.batch.sent == 1 and bot.pending


def test_a_saved_command_is_filtered_and_a_wrapped_one_stays_wrapped():
    class Habits(Bot):
        def on_start(self, g):
            self.go, self.trained, train = g.move, [], g.train
            g.train = lambda *given: self.trained.append(g.clock()) or train(*given)

        def on_tick(self, g):
            self.answer = self.go(g.my_army()[0], 3000, 0)
            g.train(g.my_buildings()[0], "hpea")

    scene = Scene()
    scene.put("hfoo")
    bot = play(scene, Habits, {"posture": "hold"}, 15)
    assert bot.answer.status == 98 and bot.trained[-1] > 14


@pytest.mark.parametrize("hook", ["__init__", "on_start"])
def test_a_bot_keeps_its_own_observer_advisor_and_advice(hook):
    def name_them(self, *g):
        self.observer, self.advisor, self.advice = "ward", "aunt", "rush"

    scene = Scene()
    bot = play(scene, type("Named", (Bot,), {hook: name_them}), SPLIT, 15)
    assert (bot.observer, bot.advisor, bot.advice) == ("ward", "aunt", "rush")
    assert bot.coach_advisor.status().to_dict()["adopted"] == {"workers": 1}


@dataclass
class Tree:
    """As the SDK's values: not a tuple, and not hashable."""

    addr: int
    type: str
    x: float = 0
    y: float = 0


class Unit(Tree):
    @property
    def handle(self):
        return self.addr, 1


class SdkShapes:
    def __init__(self, *units):
        self.by_addr = {unit.addr: unit for unit in units}

    def snapshot(self):
        return SimpleNamespace(unit_by_addr=self.by_addr.get)

    def unit(self, handle):
        return self.by_addr.get(next(iter(handle)))

    def attack(self, *given, **named):
        return SimpleNamespace(status=0)

    attack_ground = attack


def test_targets_in_the_sdks_shapes():
    mortar, near, far = Unit(1, "hmtm"), Unit(2, "ogru", 500), Unit(3, "ogru", 5000)
    g = SdkShapes(mortar, near, far)
    CommandFilter(g).set(Overrides(posture="attack"))
    targets = near, near.addr, far, far.addr, 77, Tree(4, "LTlt")
    assert [g.attack(mortar, target).status for target in targets] == [0, 0, 98, 98, 98, 98]
    assert [g.attack_ground(mortar, x, y=0).status for x in (500, 5000)] == [0, 98]
