"""The reference bot with no advice."""

import inspect
from collections import defaultdict

import attrs
import pytest

from warcoach.adapters.games.warcraft.bot import STYLES, ReferenceBot
from warcoach.adapters.games.warcraft.bot.roster import Owner
from warcoach.games.rts import MAP_NAMES, RACES, UNITS, BotRunner, Game, Match, load_map
from warcoach.tests.helpers.rts import HOME, Scene, workers_by_task

LAYERS = {
    "economy": Owner.ECONOMY,
    "construction": Owner.CONSTRUCTION,
    "scouting": Owner.SCOUTING,
    "army": Owner.ARMY,
    "reflexes": Owner.REFLEXES,
    "spells": Owner.REFLEXES,
}


def run(match, bots, seconds, games=None):
    runners = [
        BotRunner(bot, games[player] if games else match.game(player), strict=True)
        for player, bot in enumerate(bots)
    ]
    while match.outcome is None and match.seconds < seconds:
        for runner in runners:
            runner.tick()
        match.step()
        yield match


def finish(*args, **kwargs):
    *_, match = run(*args, **kwargs)
    return match


@pytest.mark.parametrize(
    ("race", "place"), list(zip(RACES, ["crossing", "highlands", "marsh", "crossing"], strict=True))
)
def test_each_race_builds_up_and_razes_an_idle_enemy(race, place):
    match = Match(load_map(place), (race, "orc"), seed=3)
    bot, g = ReferenceBot(), match.game(0)
    for _ in run(match, [bot], 1200):
        if match.seconds == 170:
            assert workers_by_task(match, 0)["gold"] >= 4
            assert workers_by_task(match, 0)["lumber"] >= 1
            assert [hero.skills != () for hero in g.my_heroes()] == [True]
    assert (match.outcome.winner, match.outcome.ended_by) == (0, "victory")


def test_the_three_opponents_have_their_own_styles():
    first = defaultdict(dict)
    for style in ("rush", "expand", "tech"):
        scene = Scene("orc")
        for n in range(6):  # too strong to be rushed
            scene.put("otau", -HOME[0] - 500, -HOME[1] - 50 * n, player=1)
        match, bot, g = scene.match, ReferenceBot(STYLES[style]), scene.g
        for _ in run(match, [bot], 480):
            if match.tick % 25 == 0 and match.seconds > 5:
                done = {
                    "attack": bot.posture == "attack",
                    "expansion": len(g.my_buildings(RACES["orc"].halls)) > 1,
                    "tier 2": g.tech("ostr"),
                }
                for what in (what for what, has in done.items() if has):
                    first[what].setdefault(style, match.seconds)
    earliest = {what: min(times, key=times.get) for what, times in first.items()}
    assert earliest == {"attack": "rush", "expansion": "expand", "tier 2": "tech"}


def layer_of(frame):
    if frame.f_code.co_qualname.startswith("Scouting."):
        return "scouting"
    return frame.f_globals["__name__"].rpartition(".")[2]


class Spy(Game):
    """Notes which layer gives each order to a unit that can walk."""

    def __init__(self, desk, bot):
        super().__init__(desk)
        self.bot, self.orders = bot, []
        self.submit, desk.submit = desk.submit, self.note

    def note(self, command):
        frame = inspect.currentframe()
        while frame and layer_of(frame) not in LAYERS:
            frame = frame.f_back
        for unit in filter(None, map(self.unit, command.units) if frame else ()):
            if UNITS[unit.type].speed:
                layer = LAYERS[layer_of(frame)]
                (owner,) = (one for one in Owner if self.bot.roster.owned_by(one, [unit]))
                self.orders.append((layer, owner, command.do))
        return self.submit(command)


@pytest.mark.parametrize("races", [("undead", "human"), ("orc", "nightelf")])
def test_only_its_owner_gives_a_unit_orders(races):
    match = Match(load_map("highlands"), races, seed=2)
    bots = [ReferenceBot(), ReferenceBot(STYLES["expand"])]
    spies = [Spy(match.desk(player), bot) for player, bot in enumerate(bots)]
    finish(match, bots, 600, spies)
    orders = {order for spy in spies for order in spy.orders}
    # Reflexes borrow a soldier from the army in the same breath as they give it an order.
    strays = {
        (layer, owner)
        for layer, owner, _ in orders
        if layer != owner and (layer, owner) != (Owner.REFLEXES, Owner.ARMY)
    }
    assert strays == set()
    assert {layer for layer, _, _ in orders} == set(Owner)
    assert {do for layer, _, do in orders if layer is Owner.REFLEXES} == {"attack", "move", "cast"}


class RealSdk(Game):
    """Without what the real SDK lacks: fields of units, camps, and mines out of sight."""

    def __init__(self, desk):
        super().__init__(desk)
        del self.map()._camps, self.map()._mines

    def gold_mines(self):
        return [mine for mine in super().gold_mines() if mine.visible_to(self.me())]

    def my_army(self):
        lacking = dict.fromkeys(("finished", "gold", "target", "goal", "skills"))
        return [unit._replace(**lacking) for unit in super().my_army()]

    def my_buildings(self, types=None):
        return [unit._replace(finished=None, gold=None) for unit in super().my_buildings(types)]


def test_it_wins_with_only_what_the_real_sdk_offers():
    match = Match(load_map("crossing"), ("human", "undead"), seed=1)
    finish(match, [ReferenceBot()], 1500, [RealSdk(match.desk(0))])
    assert match.outcome.winner == 0


@pytest.mark.parametrize("place", MAP_NAMES)
def test_a_scout_finds_the_mine_that_the_enemy_expands_to(place):
    match = Match(load_map(place), ("nightelf", "orc"), seed=4)
    stays_home = attrs.evolve(STYLES["rules"], attack=9999, pounce=99)
    grows = attrs.evolve(STYLES["expand"], attack=9999, pounce=99)
    finish(match, [ReferenceBot(stays_home), ReferenceBot(grows)], 540)
    assert [unit.type for unit, _, _ in match.game(0).last_seen("enemy")].count("ogre") == 2
