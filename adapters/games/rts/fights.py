"""The fights of an RTS match, from every blow struck: who was in each, and why it was lost."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import attrs

from ....domain.frozen import JsonObject
from ....domain.review.match import Finding
from ....domain.text import clock
from ....games.rts import RESEARCH, UNITS, UnitType
from ....games.rts.ground import distance
from ....games.rts.sim.entity import CREEPS, Entity, Side
from ....games.rts.sim.world import World
from ....games.rts.tables import ARMY, BUILDINGS

_PAUSE = 15  # seconds with no blow that end a fight
_LATE = 10  # seconds after the first death
_NEAR, _FAR = 1800, 2500
_SMALL_FIGHT = 100  # in gold and lumber
_SQUAD = 10  # food


@attrs.define(eq=False)
class Fight:
    """Blows between our side and *foe*, close in time and place.

    The fields before *end* are as it began: *army* has each of our soldiers with its distance.
    *joined* has the time of each fighter's first blow, given or taken.
    """

    foe: Side
    start: float
    spot: tuple[int, int]
    place: str
    army: dict[Entity, float]
    was_creeping: bool
    upgrades: list[int]
    end: float
    front: tuple[float, float]
    first_death: float | None = None
    gathered: int = 0
    joined: dict[Entity, float] = attrs.Factory(dict)
    dealt: dict[Entity, float] = attrs.Factory(lambda: defaultdict(float))
    dead: list[Entity] = attrs.Factory(list)


class Fights:
    """Follows the fights of the side *us*."""

    def __init__(self, world: World, us: Side) -> None:
        self._world, self._us, self._them = world, us, world.players[1 - us.index]
        self._all: list[Fight] = []
        world.wounds = []

    def watch(self, now: float) -> None:
        if not (wounds := self._world.wounds):
            return
        us, by_cell, self._world.wounds = self._us, dict[tuple[int, int], Fight](), []
        for attacker, victim, lost, killed in wounds:
            if attacker.side is us or victim.side is us:
                foe = victim.side if attacker.side is us else attacker.side
                if (fight := by_cell.get(key := (foe.index, victim.cell))) is None:
                    fight = by_cell[key] = self._fight_at(victim, foe, now)
                fight.joined.setdefault(attacker, now)
                fight.joined.setdefault(victim, now)
                fight.dealt[attacker] += lost
                if killed and victim.kind.kind != "summon":
                    fight.dead.append(victim)
                    fight.first_death = fight.first_death or now

    def units(self, fights: Iterable[Fight] | None = None) -> list[JsonObject]:
        """What each type dealt and lost, ours and then theirs. By default, against the enemy."""
        sides = [defaultdict[str, Counter[str]](lambda: Counter(dealt=0, lost=0)) for _ in range(2)]
        for fight in fights or (one for one in self._all if one.foe is self._them):
            for unit, damage in fight.dealt.items():
                sides[unit.side is not self._us][_type(unit).name]["dealt"] += round(damage)
            for unit in fight.dead:
                sides[unit.side is not self._us][_type(unit).name]["lost"] += 1
        return [{name: dict(figures) for name, figures in side.items()} for side in sides]

    def findings(self) -> Iterator[Finding]:
        for fight in self._all:
            lost = [
                [one for one in fight.dead if (one.side is self._us) == o] for o in (True, False)
            ]
            costs = [sum(map(_price, side)) for side in lost]
            if max(costs if fight.foe is self._them else costs[:1]) >= _SMALL_FIGHT:
                yield from self._describe(fight, lost[0], costs)

    def _fight_at(self, victim: Entity, foe: Side, now: float) -> Fight:
        us, x, y = self._us, victim.x, victim.y
        going = [one for one in self._all if now - one.end <= _PAUSE]
        near = (one for one in going if one.foe is foe and distance(x, y, *one.front) < _NEAR)
        if (fight := next(near, None)) is None:
            bases = (("at our base", us), ("at their base", self._them))
            place = next((name for name, side in bases if _is_at_base(side, x, y)), "in the field")
            army = {one: distance(x, y, one.x, one.y) for one in us.groups[ARMY] if _food([one])}
            creeping = any(one.foe.index == CREEPS for one in going)
            upgrades = [_upgrades(us), _upgrades(self._them)]
            spot = round(x), round(y)
            self._all.append(
                fight := Fight(foe, now, spot, place, army, creeping, upgrades, now, spot)
            )
        fight.end, fight.front, fight.gathered = now, (x, y), gathered(us)
        return fight

    def _describe(self, fight: Fight, lost: list[Entity], costs: list[int]) -> Iterator[Finding]:
        is_battle, deadline = fight.foe is self._them, (fight.first_death or 0) + _LATE
        sides = [
            [one for one in fight.joined if (one.side is self._us) == o] for o in (True, False)
        ]
        there = [[one for one in side if fight.joined[one] <= deadline] for side in sides]
        away = {one: far for one, far in fight.army.items() if far > _FAR}
        figures = {
            **{"until": fight.end, "place": fight.place, "x": fight.spot[0], "y": fight.spot[1]},
            "cost": costs,
            "food": [_food(side) for side in there],
            "late": [_food(one) - _food(first) for one, first in zip(sides, there, strict=True)],
            "absent": _food(one for one in fight.army if one not in fight.joined),
            "far": _food(away),
            "heroes": [[one.kind.name for one in side if one.kind.is_hero] for side in sides],
            "towers": [sum(o.kind.is_building and o in fight.dealt for o in s) for s in sides],
            "upgrades": fight.upgrades,
            "units": self.units([fight]),
        }
        what = f"{costs[0]:,} in gold and lumber{_names(lost)}"
        if is_battle:
            cause = _cause(figures, _food(fight.army)) if costs[0] > costs[1] else ""
            text = f"A fight {fight.place} until {clock(fight.end)} cost us {what}, and them "
            text += f"{costs[1]:,}. {_turnout(figures)}"
            if cause == "away":
                creeping = ", just after a fight with creeps" * fight.was_creeping
                far = f"{min(away.values()) // 100 * 100:,.0f} or more away"
                text += f" As it began, {_food(away)} food of ours was {far}{creeping}."
        else:
            cause = "creeps" if fight.foe.index == CREEPS else "friendly_fire"
            text = f"{'Creeps' if cause == 'creeps' else 'Our own blows'} cost us {what}."
        severity = max(0, costs[0] - costs[1] * is_battle) / fight.gathered
        yield Finding(
            kind="fight", at=fight.start, text=text, severity=severity, cause=cause, figures=figures
        )
        ours, theirs = fight.upgrades
        if is_battle and cause and theirs >= ours + 2 and _food(sides[0]) >= _SQUAD:
            text = f"We lost a fight with {ours} levels of weapon and armour upgrades to {theirs}."
            figures = {"until": fight.end, "upgrades": fight.upgrades}
            severity *= min(1.0, (theirs - ours) / 4)
            yield Finding(
                kind="upgrades", at=fight.start, text=text, severity=severity, figures=figures
            )


def gathered(side: Side) -> int:
    """What a cost is measured against: all the gold and lumber so far, and at least 2,000."""
    return max(2000, side.gold_gathered + side.lumber_gathered)


def _cause(fight: JsonObject, army: int) -> str:
    """Why a fight with these figures was lost. *army* is all the food of ours as it began."""
    ours, theirs = fight["food"]
    if fight["place"] == "at our base":
        if fight["far"] >= _SQUAD and 2 * fight["far"] > army:
            return "away"
    elif 0 < ours < theirs and (2 * ours <= army or ours < _SQUAD):
        return "piecemeal"
    if fight["towers"][1] >= 2:
        return "towers"
    return "outnumbered" if theirs + fight["late"][1] > 1.25 * ours else "outfought"


def _turnout(fight: JsonObject) -> str:
    sides = []
    for food, late, heroes, towers in zip(
        fight["food"], fight["late"], fight["heroes"], fight["towers"], strict=True
    ):
        extras = (
            [f"{late} more came late"] * bool(late) + heroes + [f"{towers} tower(s)"] * bool(towers)
        )
        sides.append(f"{food} food" + f" ({', '.join(extras)})" * bool(extras))
    absent = f"; {fight['absent']} of ours never came" * bool(fight["absent"])
    return f"In it were our {sides[0]} and their {sides[1]}{absent}."


def _is_at_base(side: Side, x: float, y: float) -> bool:
    halls = (one for one in side.groups[BUILDINGS] if one.kind.role in ("hall", "mine"))
    return any(distance(x, y, one.x, one.y) < _NEAR for one in halls)


def _upgrades(side: Side) -> int:
    return sum(n for code, n in side.research.items() if RESEARCH[code].effect != "lumber_capacity")


def _type(entity: Entity) -> UnitType:
    """Militia cost nothing themselves, but each is a peasant."""
    return UNITS["hpea"] if entity.kind.code == "hmil" else entity.kind


def _price(entity: Entity) -> int:
    return _type(entity).total_gold + _type(entity).total_lumber


def _food(entities: Iterable[Entity]) -> int:
    """Of the soldiers among them."""
    return sum(one.kind.food for one in entities if not _type(one).is_worker)


def _names(lost: list[Entity]) -> str:
    """The three kinds that were worth most."""
    worth, counts = Counter[str](), Counter(_type(one).name for one in lost)
    for one in lost:
        worth[_type(one).name] += _price(one)
    names = [f"{counts[name]} {name}" for name, _ in worth.most_common(3)]
    return f" ({', '.join(names + ['others'] * (len(worth) > 3))})" if lost else ""
