"""How the mixin leads an army: as one body, with its fire focused. It uses only the SDK's reads."""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import median_low

from ....games.rts import UNITS, Game, Unit

Point = tuple[float, float]

_ARRIVED = 400
_BODY_RADIUS = 1000
_LEAD = 450  # how far a fast unit may run ahead
_HERO_WOUNDED = 0.35
_LONGEST_VISIT_SECONDS = 60


class Tour:
    """The places that the army has been to, so that a search goes on to the next."""

    def __init__(self, g: Game) -> None:
        self._g = g
        self._visited: set[Point] = set()
        self._goal: Point | None = None
        self._since = 0.0

    def next_of(self, places: Sequence[Point], army: Sequence[Unit]) -> Point | None:
        """The nearest that is yet to be seen. One that cannot be reached is given up in time."""
        g, now, centre = self._g, self._g.clock() or 0.0, centre_of(army)
        self._visited |= {place for place in places if g.dist(centre, place) < 1.5 * _ARRIVED}
        if self._goal and now - self._since > _LONGEST_VISIT_SECONDS:
            self._visited.add(self._goal)
        left = [place for place in places if place not in self._visited]
        if self._goal not in left:
            self._goal = min(left, key=lambda place: g.dist(centre, place), default=None)
            self._since = now
        return self._goal

    def forget(self) -> None:
        self._visited.clear()


def ring_around(place: Point, radius: float) -> list[Point]:
    turns = (eighth * math.pi / 4 for eighth in range(8))
    return [
        (round(place[0] + radius * math.cos(turn)), round(place[1] + radius * math.sin(turn)))
        for turn in turns
    ]


def centre_of(army: Sequence[Unit]) -> Point:
    """Where most of it is, however far its stragglers are."""
    x, y = median_low(unit.x for unit in army), median_low(unit.y for unit in army)
    middle = min(army, key=lambda unit: abs(unit.x - x) + abs(unit.y - y))
    return middle.x, middle.y


def flee(g: Game, army: Sequence[Unit], goal: Point) -> None:
    if far := [unit for unit in army if g.dist(unit, goal) > _ARRIVED]:
        g.move(far, *goal)


def march(g: Game, army: Sequence[Unit], goal: Point, home: Point, *, aim: bool) -> None:
    """Fight the way to *goal*. Unless it is to *aim*, the choice of targets is left to the bot."""
    centre = centre_of(army)
    foes = [foe for foe in g.enemies(fighters_only=True) or () if g.dist(foe, centre) < 1400]
    foes = foes or [creep for creep in g.creeps() or () if g.dist(creep, centre) < 700]
    if foes:
        hurt = [unit for unit in army if unit.is_hero and unit.hp < _HERO_WOUNDED * unit.hp_max]
        flee(g, hurt, home)
        army = [unit for unit in army if unit not in hurt]
        army = _focus(g, army, foes) if aim else army
    free = [u for u in army if g.dist(u, goal) > _ARRIVED and g.current_target(u) is None]
    way_left = g.dist(centre, goal)
    ahead = [
        unit
        for unit in (free if way_left > 2 * _LEAD and not foes else ())
        if g.dist(unit, goal) < way_left - _LEAD and g.dist(unit, centre) < 2 * _BODY_RADIUS
    ]
    if ahead:
        g.attack_move(ahead, *centre)
    if rest := [unit for unit in free if unit not in ahead]:
        g.attack_move(rest, *goal)


def _focus(g: Game, army: Sequence[Unit], foes: Sequence[Unit]) -> list[Unit]:
    """Each soldier strikes the weakest foe within its reach. Returns those that reach none."""
    unengaged, strikers = [], defaultdict[int, list[Unit]](list)
    for unit in army:
        weapon = UNITS[unit.type].weapon if unit.type in UNITS else None
        reach = weapon.range + 150 if weapon else 0
        near = [at for at, foe in enumerate(foes) if g.dist(unit, foe) < reach]
        if not near:
            unengaged.append(unit)
            continue
        weakest, current = min(near, key=lambda at: foes[at].hp), g.current_target(unit)
        if current is None or current.handle != foes[weakest].handle:
            strikers[weakest].append(unit)
    for at, units in strikers.items():
        g.attack(units, foes[at])
    return unengaged
