"""The `Reviewer` of the RTS. It runs during every game of a study, so each look is kept cheap."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

import attrs

from ....domain.frozen import JsonObject
from ....domain.review.match import Details, Finding, decided_at
from ....games.rts import UNITS, Match
from ....games.rts.sim.entity import Side
from ....games.rts.sim.report import total_value
from ....games.rts.tables import ARMY, BUILDINGS, TICKS_PER_SECOND, WORKERS
from .fights import Fights
from .waste import Waste, name_of

_ECONOMY_SECONDS, _LEAD_SECONDS = 3, 10  # between two looks
_LEAST_CAUSE = 0.08  # the severity that all the findings of a cause must reach together
_MUCH_HARM = 0.2  # After causes of this severity, a smaller army is their effect.


class RtsReviewer:
    """Follows *player*. The match adds each of that bot's recorded turns to *records*."""

    def __init__(self, match: Match, player: int = 0, conditions: Mapping[str, str] = {}) -> None:
        self.records: list[JsonObject] = []
        self._match, self._conditions = match, conditions
        self._sides = match.world.players[:: -1 if player else 1]
        self._fights, self._waste = Fights(match.world, self._sides[0]), Waste(self._sides[0])
        self._leads: list[tuple[float, float]] = []
        self._gauges = defaultdict[str, list[list[float]]](list)
        self._armies: list[list[Mapping[str, int]]] = []
        self._gathered, self._next_look = [(0, 0), (0, 0)], 0.0
        self._buyers: list[str] = []  # one for each purchase so far
        self._coach_orders, self._usual_buyer = Counter[str](), "bot"

    def watch(self) -> None:
        now, is_over = self._match.seconds, self._match.outcome is not None
        self._fights.watch(now)
        if self.records or len(self._buyers) < len(self._sides[0].bought):
            self._read_records(now)
        if now >= self._next_look or is_over:
            self._next_look = now + _ECONOMY_SECONDS
            self._waste.watch(now)
        if now >= _LEAD_SECONDS * len(self._leads) or is_over:
            ours, theirs = map(total_value, self._sides)
            self._leads.append((now, (ours - theirs) / (ours + theirs or 1)))
        if now >= 60 * (len(self._armies) + 1):
            self._note_minute()

    def lead(self) -> float:
        return self._leads[-1][1]

    def findings(self) -> Iterator[Finding]:
        decided, totals = decided_at(self._leads), defaultdict[str, float](float)
        found = [*self._waste.findings(decided), *self._waste.refusals(), *self._fights.findings()]
        for one in found:
            totals[one.cause] += one.severity * (one.at < decided)
        harm = 0.0
        for one in sorted(found, key=lambda one: one.at):
            is_effect = one.cause in ("outnumbered", "outfought") and harm >= _MUCH_HARM
            counts = one.at < decided and totals[one.cause] >= _LEAST_CAUSE and not is_effect
            harm += one.severity * (counts and bool(one.cause))
            yield attrs.evolve(one, cause=one.cause * counts, severity=max(0.0, one.severity))

    def details(self) -> Details:
        purchases = defaultdict[str, dict[str, list[int]]](dict)
        for (tick, code), who in zip(self._sides[0].bought, self._buyers, strict=False):
            purchases[who].setdefault(name_of(code), []).append(tick // TICKS_PER_SECOND)
        return Details(
            conditions=self._conditions,
            gauges=dict(self._gauges),
            armies=self._armies,
            purchases=dict(purchases),
            units=self._fights.units(),
        )

    def _read_records(self, now: float) -> None:
        orders = self._coach_orders
        for record in self.records:
            if "refused" in record:
                self._waste.note_refusals(record["refused"], now)
            if "verdicts" in record and "coach" not in record:  # An older replay does not say.
                self._usual_buyer = "bot or coach"
            # A building is paid for when its builder arrives, so the last order for it counts.
            for command in record.get("commands", ()) if orders else ():
                if command["do"] == "build":
                    orders.pop(command["code"], None)
            for code in record.get("coach", ()):
                orders[code] += 1
        self.records.clear()
        for _, code in self._sides[0].bought[len(self._buyers) :]:
            self._buyers.append("coach" if orders.get(code) else self._usual_buyer)
            if orders:
                orders -= Counter([code])

    def _note_minute(self) -> None:
        ours, theirs = map(_gauges, self._sides, self._gathered)
        self._gathered = [(side.gold_gathered, side.lumber_gathered) for side in self._sides]
        for name in ours:
            self._gauges[name].append([ours[name], theirs[name]])
        self._armies.append([dict(Counter(_soldiers(side))) for side in self._sides])


def _soldiers(side: Side) -> list[str]:
    return [one.kind.name for one in side.groups[ARMY] if one.kind.food and one.kind.code != "hmil"]


def _gauges(side: Side, gathered: tuple[int, int]) -> Mapping[str, int]:
    halls = [one.kind.tier for one in side.groups[BUILDINGS] if one.finished and one.kind.tier]
    militia = sum(one.kind is UNITS["hmil"] for one in side.groups[ARMY])
    mines = sum(one.finished and one.kind.role == "mine" for one in side.groups[BUILDINGS])
    return {
        "workers": len(side.groups[WORKERS]) + militia,
        "mined": side.gold_gathered - gathered[0],
        "chopped": side.lumber_gathered - gathered[1],
        "spare_gold": side.gold,
        "spare_lumber": side.lumber,
        "army": sum(one.kind.food for one in side.groups[ARMY]) - militia,
        "tier": max(halls, default=0),
        "bases": max(len(halls), mines),
    }
