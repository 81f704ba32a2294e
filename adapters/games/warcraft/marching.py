"""How the mixin moves an army: as one body, with its fire focused. It uses only the SDK's reads."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from statistics import median_low

from ....games.rts import ORDER, UNITS, Game, Unit
from ....games.rts.tables import DAMAGE
from .bot import measures
from .bot.measures import Place, Spot, place_of, within
from .strength import harm
from .unit_types import is_building, role

ARRIVED = 400
BODY_RADIUS = 1000
FIGHT_RADIUS = 1400
_LEAD = 450  # how far a fast unit may run ahead
_HERO_WOUNDED, _SHOOTER_WOUNDED = 0.35, 0.6
_MELEE = 200
_LONGEST_VISIT_SECONDS = 60
_SEARCH_STEP = 1500


class Tour:
    """The places that the army has been to, so that a search goes on to the next."""

    def __init__(self, g: Game) -> None:
        self._g = g
        self._visited: set[Spot] = set()
        self._goal: Spot | None = None
        self._since = 0.0

    def next_of(self, places: Sequence[Spot], army: Sequence[Unit]) -> Spot | None:
        """The nearest that is yet to be seen. One that cannot be reached is given up in time."""
        g, now, centre = self._g, self._g.clock() or 0.0, centre_of(army)
        self._visited |= {place for place in places if math.dist(centre, place) < 1.5 * ARRIVED}
        if self._goal and now - self._since > _LONGEST_VISIT_SECONDS:
            self._visited.add(self._goal)
        left = [place for place in places if place not in self._visited]
        if left and self._goal not in left:
            self._goal, self._since = g.nearest(left, centre), now
        return self._goal if left else None

    def forget(self) -> None:
        self._visited.clear()
        self._goal = None


def foes_near(g: Game, place: Spot, radius: float) -> list[Unit]:
    """The SDK counts ancients and haunted mines among the fighters."""
    fighters = within(g.enemies(fighters_only=True) or (), place, radius)
    return [unit for unit in fighters if not is_building(unit.type)]


def towards(start: Place, goal: Place, length: float) -> Spot:
    return Spot(*map(round, measures.towards(start, goal, length)))


def everywhere(g: Game) -> list[Spot]:
    """Open places from which, together, nearly all of the map can be seen."""
    if (terrain := g.map()) is None:
        return []
    left, right, bottom, top = map(round, terrain.bounds)
    half = _SEARCH_STEP // 2
    columns, rows = range(left + half, right, _SEARCH_STEP), range(bottom + half, top, _SEARCH_STEP)
    return [Spot(x, y) for x in columns for y in rows if terrain.walkable(x, y)]


def centre_of(army: Sequence[Unit]) -> Spot:
    """Where most of it is, however far its stragglers are."""
    x, y = median_low(unit.x for unit in army), median_low(unit.y for unit in army)
    return place_of(min(army, key=lambda unit: abs(unit.x - x) + abs(unit.y - y)))


def send(g: Game, units: Sequence[Unit], goal: Spot, *, fight: bool) -> None:
    """Each order costs the real game time, so none is given to a unit that has it already."""
    order = ORDER("attack" if fight else "move")
    told = [
        unit
        for unit in units
        if g.dist(unit, goal) > ARRIVED
        if unit.order != order or g.dist((unit.order_x, unit.order_y), goal) > ARRIVED / 2
    ]
    if told:
        (g.attack_move if fight else g.move)(told, *goal)


def march(g: Game, army: Sequence[Unit], goal: Spot, home: Spot, *, aim: bool) -> None:
    """Fight the way to *goal*. Unless it is to *aim*, the choice of targets is left to the bot."""
    if not army:
        return
    centre = centre_of(army)
    foes = foes_near(g, centre, FIGHT_RADIUS)
    if foes := foes or within(g.creeps() or (), centre, 700):
        army = [unit for unit in army if not _step_back(g, unit, foes, home)]
        army = _focus(g, army, foes) if aim else army
    free = [unit for unit in army if g.current_target(unit) is None]
    way_left = g.dist(centre, goal)
    ahead = [
        unit
        for unit in (free if way_left > 2 * _LEAD and not foes else ())
        if g.dist(unit, goal) < way_left - _LEAD and g.dist(unit, centre) < 2 * BODY_RADIUS
    ]
    send(g, ahead, centre, fight=True)
    send(g, [unit for unit in free if unit not in ahead], goal, fight=True)


def _step_back(g: Game, unit: Unit, foes: Sequence[Unit], home: Spot) -> bool:
    """A badly hurt hero leaves the fight, and a hurt shooter steps away from a blade."""
    left = unit.hp / (unit.hp_max or 1)
    if unit.is_hero and left < _HERO_WOUNDED and (close := within(foes, unit, 700)):
        away = towards(unit, centre_of(close), -550)
        g.move(unit, *(home if g.dist(unit, home) > BODY_RADIUS else away))
        return True
    if left < _SHOOTER_WOUNDED and _reach(unit) > _MELEE:
        for foe in within(foes, unit, _MELEE):
            if _reach(foe) <= _MELEE:
                g.move(unit, *towards(unit, foe, -300))
                return True
    return False


def _focus(g: Game, army: Sequence[Unit], foes: Sequence[Unit]) -> list[Unit]:
    """Each soldier strikes the foe in reach that is best to kill. Returns those that reach none."""
    unengaged, strikers = [], defaultdict[tuple[int, int], list[Unit]](list)
    for unit in army:
        if not (in_reach := within(foes, unit, _reach(unit) + 150)):
            unengaged.append(unit)
            continue
        best, current = max(in_reach, key=partial(_worth_killing, unit)), g.current_target(unit)
        if current is None or current.handle != best.handle:
            strikers[best.handle].append(unit)
    for foe in foes:
        if foe.handle in strikers:
            g.attack(strikers[foe.handle], foe)
    return unengaged


def _reach(unit: Unit) -> float:
    weapon = UNITS[unit.type].weapon if unit.type in UNITS else None
    return weapon.range if weapon else 0


def _worth_killing(striker: Unit, foe: Unit) -> float:
    """The harm that it does, for the time that it takes to kill. Heroes run, and summons expire."""
    worth = harm(foe.type, foe.level or 1) / (foe.hp or 1)
    if foe.type in UNITS and striker.type in UNITS and (weapon := UNITS[striker.type].weapon):
        worth *= DAMAGE[weapon.type][UNITS[foe.type].armor_type]
    return worth / (4 if foe.is_hero else 2 if role(foe.type) == "summon" else 1)
