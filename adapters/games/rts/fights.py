"""The fights of an RTS match, from every blow struck: who was in each, and why it was lost."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from math import dist

import attrs

from ....domain.frozen import JsonObject
from ....domain.review.match import Finding
from ....domain.text import clock
from ....games.rts import RESEARCH, UNITS, UnitType
from ....games.rts.sim.entity import CREEPS, Entity, Side
from ....games.rts.sim.world import World
from ....games.rts.tables import ARMY, BUILDINGS, ticks

_PAUSE = 15  # seconds with no blow that end a fight
_LATE = 10  # seconds after the first death
_NEAR, _FAR = 1800, 2500
_SMALL_FIGHT = 100  # in gold and lumber
_SQUAD = 10  # food
_LATELY = 30  # seconds
_UPGRADES = {code for code, one in RESEARCH.items() if one.effect != "lumber_capacity"}
_UPGRADES_DUE = 360  # seconds. Their lack is not blamed for a fight that began sooner.
_WHY = {
    "away": f" As it began, {{far}} of our {{army}} food was over {_FAR:,} away.",
    "creeping": " As it began, {creeping} of our {army} food had just fought creeps.",
}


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
        for fight in (one for one in self._all if one.dead):
            figures, is_battle = self._figures(fight), fight.foe is self._them
            ours, theirs = figures["cost"][0], figures["cost"][1] * is_battle
            if max(ours, theirs) < _SMALL_FIGHT:
                continue
            what = f"cost us {ours:,} in gold and lumber{_names(self._by_side(fight.dead)[0])}"
            if is_battle:
                cause = _cause(figures) if ours > theirs else ""
                text = f"A fight {fight.place} until {clock(fight.end)} {what}, and them {theirs:,}"
                text += f". {_turnout(figures)}{_WHY.get(cause, '').format(**figures)}"
            elif fight.foe is self._us:
                cause, text = "friendly_fire", f"Our own blows {what}."
            else:
                cause, text = "creeps", f"Creeps {what}."
            found = partial(Finding, at=fight.start, figures=figures)
            severity = (ours - theirs) / fight.gathered
            yield found(kind="fight", text=text, severity=severity, cause=cause)
            was_close = figures["food"][0] >= max(_SQUAD, 0.75 * figures["food"][1])
            if is_battle and cause and was_close and (gap := self._upgrade_gap(fight)):
                yield found(
                    kind="upgrades", text=f"{gap}, and lost a fight.", severity=severity / 2
                )

    def _fight_at(self, victim: Entity, foe: Side, now: float) -> Fight:
        us, spot = self._us, (round(victim.x), round(victim.y))
        for fight in self._all:
            if now - fight.end <= _PAUSE and fight.foe is foe and dist(spot, fight.front) < _NEAR:
                break
        else:
            bases = (("at our base", us), ("at their base", self._them))
            place = next((name for name, side in bases if _is_at_base(side, spot)), "in the field")
            army = {one: dist(spot, (one.x, one.y)) for one in us.groups[ARMY] if _food([one])}
            upgrades = [_upgrades(us), _upgrades(self._them)]
            self._all.append(fight := Fight(foe, now, spot, place, army, upgrades, now, spot))
        fight.end, fight.front, fight.gathered = now, spot, gathered(us)
        return fight

    def _by_side(self, entities: Collection[Entity]) -> list[list[Entity]]:
        return [[one for one in entities if (one.side is self._us) == us] for us in (True, False)]

    def _figures(self, fight: Fight) -> JsonObject:
        sides, deadline = self._by_side(fight.joined), (fight.first_death or 0) + _LATE
        creeping = (
            unit
            for one in self._all
            if one.foe.index == CREEPS and one.start <= fight.start < one.end + _LATELY
            for unit, since in one.joined.items()
            if unit in fight.army and since <= fight.start
        )
        return {
            **{"until": fight.end, "place": fight.place, "x": fight.spot[0], "y": fight.spot[1]},
            "cost": [sum(map(_price, side)) for side in self._by_side(fight.dead)],
            "army": _food(fight.army),
            "food": [_food(one for one in side if fight.joined[one] <= deadline) for side in sides],
            "late": [_food(one for one in side if fight.joined[one] > deadline) for side in sides],
            "absent": _food(one for one in fight.army if one not in fight.joined),
            "far": _food(one for one, away in fight.army.items() if away > _FAR),
            "creeping": _food(set(creeping)),
            "heroes": [[one.kind.name for one in side if one.kind.is_hero] for side in sides],
            "towers": [sum(o.kind.is_building and o in fight.dealt for o in s) for s in sides],
            "upgrades": fight.upgrades,
            "units": self.units([fight]),
        }

    def _upgrade_gap(self, fight: Fight) -> str:
        ours, theirs = fight.upgrades
        bought = (code for tick, code in self._us.bought if tick <= ticks(fight.end))
        if fight.start >= _UPGRADES_DUE and not any(code in _UPGRADES for code in bought):
            return f"We had bought no weapon or armour upgrade by {clock(fight.end)}"
        return f"We had {ours} weapon and armour upgrades to their {theirs}" * (theirs >= ours + 2)


def gathered(side: Side) -> int:
    """What a cost is measured against: all the gold and lumber so far, and at least 2,000."""
    return max(2000, side.gold_gathered + side.lumber_gathered)


def _cause(fight: JsonObject) -> str:
    """Why a fight with these figures was lost."""
    (ours, theirs), army, place = fight["food"], fight["army"], fight["place"]
    is_away = fight["far"] >= _SQUAD and 2 * fight["far"] > army
    if 2 * fight["creeping"] > army and (is_away or place == "in the field"):
        return "creeping"
    if place == "at our base" and is_away:
        return "away"
    if place == "at their base" and 0 < ours < theirs and (ours < _SQUAD or 2 * ours <= army):
        return "piecemeal"
    if place == "in the field" and 0 < ours < theirs and 2 * ours <= army:
        return "piecemeal" if fight["late"][0] > max(ours, fight["absent"]) else "divided"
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


def _is_at_base(side: Side, spot: tuple[int, int]) -> bool:
    halls = (one for one in side.groups[BUILDINGS] if one.kind.role in ("hall", "mine"))
    return any(dist(spot, (one.x, one.y)) < _NEAR for one in halls)


def _upgrades(side: Side) -> int:
    return sum(level for code, level in side.research.items() if code in _UPGRADES)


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
