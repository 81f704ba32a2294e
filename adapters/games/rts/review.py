"""What an RTS match cost player 0. Each cost is put in gold and lumber, to rank them."""

from collections import Counter
from collections.abc import Iterator, Mapping

import attrs

from ....domain.frozen import Json
from ....domain.review import Finding
from ....domain.text import clock
from ....games.rts import UNITS, Match, UnitType
from ....games.rts.ground import distance
from ....games.rts.sim.entity import Entity, Side
from ....games.rts.sim.report import total_value
from ....games.rts.tables import BUILDINGS, FOOD_LIMIT, TICKS_PER_SECOND

_FIGHT_PAUSE = 25  # seconds with no death that end a fight
_FIGHT_RADIUS = 1200
_SMALL_FIGHT = 200
_MUCH_GOLD = 800
_LEAST_SECONDS = 20  # a shorter wait, over the whole match, is no finding
_WORKER_INCOME = 1.5  # a second, roughly
_BUILDING_OUTPUT = 3.0  # a second: about half of what a barracks can spend
_REFUSAL_COST = 0.2
_TRAINED_AT = {
    maker: [one for one in UNITS.values() if maker in one.made_by and one.kind == "unit"]
    for maker, kind in UNITS.items()
    if kind.is_building and kind.role != "hall"
}


@attrs.define
class _Spells:
    """The stretches of time during which something held, and how much of it there was."""

    spans: list[list[float]] = attrs.Factory(list)
    amount: float = 0.0  # the sum of count times seconds
    peak: tuple[float, float] = (0.0, 0.0)  # the highest count, and its time

    def add(self, start: float, end: float, count: float) -> None:
        if not count or end <= start:
            return
        if not self.spans or self.spans[-1][1] < start:
            self.spans.append([start, end])
        self.spans[-1][1] = end
        self.amount += count * (end - start)
        if count > self.peak[0]:
            self.peak = count, end

    @property
    def seconds(self) -> float:
        return sum(end - start for start, end in self.spans)

    @property
    def longest(self) -> list[float]:
        return max(self.spans, key=lambda span: span[1] - span[0])


@attrs.define
class _Fight:
    start: float
    end: float
    armies: tuple[int, ...]  # in food, as it began
    lost: tuple[list[Entity], list[Entity]] = attrs.Factory(lambda: ([], []))
    with_enemy: bool = False


class RtsReviewer:
    """The `Reviewer` of the RTS. *inputs* are the replay's, which tell of refused commands."""

    def __init__(self, match: Match, inputs: Mapping[int, Json]) -> None:
        self._match, self._inputs = match, inputs
        self._sides = match.world.players
        self._seconds = match.seconds
        self._alive: list[list[Entity]] = [[], []]
        self._fights: list[_Fight] = []
        self._food, self._workers, self._production, self._gold = (_Spells() for _ in range(4))

    def lead(self) -> float:
        ours, theirs = map(total_value, self._sides)
        return (ours - theirs) / (ours + theirs or 1)

    def watch(self) -> None:
        side, span = self._sides[0], (self._seconds, self._match.seconds)
        buildings = [one for one in side.groups[BUILDINGS] if one.finished]
        self._seconds = self._match.seconds
        self._note_deaths()
        if not any(one.kind.role == "hall" for one in buildings):
            return  # There is no economy left to run.
        room = side.food_cap - side.food_used
        waiting = any(one.jobs and one.jobs[0].started is None for one in buildings)
        idle = [one for one in buildings if not one.jobs and _could_train(one, side)]
        blocked = side.food_cap < FOOD_LIMIT and (waiting or (bool(idle) and room < 2))
        self._food.add(*span, blocked)
        self._production.add(*span, len(idle) * (room >= 2 and not blocked))
        self._workers.add(*span, self._match.workers_by_task(0)["idle"])
        self._gold.add(*span, side.gold * (side.gold >= _MUCH_GOLD))

    def _note_deaths(self) -> None:
        before, now = self._alive, self._seconds
        self._alive = [[one for group in side.groups for one in group] for side in self._sides]
        for player in (0, 1):
            for dead in (one for one in before[player] if _was_killed(one)):
                foes = before[1 - player]
                met = any(distance(dead.x, dead.y, e.x, e.y) < _FIGHT_RADIUS for e in foes)
                if player == 1 and not met:
                    continue
                if not self._fights or now - self._fights[-1].end > _FIGHT_PAUSE:
                    self._fights.append(_Fight(now, now, tuple(map(_army_food, before))))
                fight = self._fights[-1]
                fight.end, fight.with_enemy = now, fight.with_enemy or met
                fight.lost[player].append(dead)

    def findings(self) -> Iterator[Finding]:
        side = self._sides[0]
        gathered = max(2000, side.gold_gathered + side.lumber_gathered)
        for kind, at, cost, text in (*self._waste(gathered), *self._losses(), *self._refusals()):
            yield Finding(kind=kind, at=at, text=text, severity=max(0, cost) / gathered)

    def _waste(self, gathered: int) -> Iterator[tuple[str, float, float, str]]:
        food, workers, production, gold = self._food, self._workers, self._production, self._gold
        income = gathered / max(1.0, self._seconds)
        for kind, spells, cost, what in (
            ("food", food, food.seconds * income / 2, "Blocked on food"),
            (
                "idle_workers",
                workers,
                workers.amount * _WORKER_INCOME,
                f"Up to {workers.peak[0]:.0f} worker(s) stood idle",
            ),
            (
                "idle_production",
                production,
                min(production.amount * _BUILDING_OUTPUT, max(gold.peak[0], _MUCH_GOLD)),
                f"Up to {production.peak[0]:.0f} building(s) stood idle with gold to train",
            ),
            (
                "unspent_gold",
                gold,
                gold.peak[0],
                f"Unspent gold reached {gold.peak[0]:,.0f} at {clock(gold.peak[1])}, "
                f"and was over {_MUCH_GOLD}",
            ),
        ):
            if spells.seconds >= _LEAST_SECONDS:
                start, end = spells.longest
                text = (
                    f"{what} for {clock(spells.seconds)} in all, longest from here to {clock(end)}."
                )
                yield kind, start, cost, text

    def _losses(self) -> Iterator[tuple[str, float, float, str]]:
        for fight in self._fights:
            ours, theirs = (sum(map(_price, lost)) for lost in fight.lost)
            if max(ours, theirs) < _SMALL_FIGHT:
                continue
            what = f"{ours:,} in gold and lumber{_names(fight.lost[0])}"
            if fight.with_enemy:
                armies = "The whole armies had {} and {} food.".format(*fight.armies)
                until = f" until {clock(fight.end)}" * (fight.end > fight.start)
                text = f"A fight{until} cost us {what}, and them {theirs:,}. {armies}"
            else:
                text = f"Creeps cost us {what}."
            yield "fight", fight.start, ours - theirs, text

    def _refusals(self) -> Iterator[tuple[str, float, float, str]]:
        counts, first = Counter[str](), dict[str, int]()
        for tick, players in self._inputs.items():
            for what, (at, count) in players.get("bot", {}).get("refused", {}).items():
                counts[what] += count
                first.setdefault(what, min(at, tick))
        for what, count in counts.items():
            cost = min(count * _REFUSAL_COST, _SMALL_FIGHT)
            yield (
                "refused",
                first[what] / TICKS_PER_SECOND,
                cost,
                f"Refused {count:,} time(s): {what}.",
            )


def _could_train(building: Entity, side: Side) -> bool:
    return any(
        kind.gold <= side.gold
        and kind.lumber <= side.lumber
        and all(side.tech.get(needed) for needed in kind.requires)
        for kind in _TRAINED_AT.get(building.kind.code, ())
    )


def _was_killed(entity: Entity) -> bool:
    return not entity.alive and entity.hp < 1 and entity.kind.kind != "summon"


def _price(entity: Entity) -> int:
    kind = _priced_as(entity)
    return kind.total_gold + kind.total_lumber


def _priced_as(entity: Entity) -> UnitType:
    """Militia cost nothing themselves, but each is a peasant."""
    return UNITS["hpea"] if entity.kind.code == "hmil" else entity.kind


def _army_food(entities: list[Entity]) -> int:
    return sum(one.kind.food for one in entities if not _priced_as(one).is_worker)


def _names(lost: list[Entity]) -> str:
    """The three kinds that were worth most."""
    worth, counts = Counter[str](), Counter(one.kind.name for one in lost)
    for one in lost:
        worth[one.kind.name] += _price(one)
    names = [f"{counts[name]} {name}" for name, _ in worth.most_common(3)]
    return f" ({', '.join(names + ['others'] * (len(worth) > 3))})" if lost else ""
