"""All that the coach buys: for `priority`, `keep`, `avoid` and `expand`, from one budget."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

from ....games.rts import RESEARCH, UNITS, Race, Unit, Verdict
from ....games.rts.tables import FOOD_LIMIT, revival_cost
from .bot.measures import Spot, place_of, within
from .holdings import MINE_REACH, beside_any
from .marching import centre_of, towards
from .offers import expansion_code
from .postures import can_clear
from .situation import BASE_RANGE, Situation
from .strength import shoots
from .unit_types import NAME, food, is_building, is_soldier, price, role, sdk_table

_HALL_CLEARANCE = 750
_SITES_TRIED = 72  # the SDK's 24 are only two rings, which a full base uses up
_NEARLY_DONE_SECONDS = 2.5  # the next unit is queued then, so that no time is lost between turns
_BOUGHT_IN_A_RAID = ("worker", "food", "tower", "barracks", "altar")


class CannotMakeError(Exception):
    """Nothing that we own makes this code."""


class Buyer:
    """Buys for one turn. What must wait sets its price aside, so the first wish is served first.

    Each method answers None if there is nothing left to do, and otherwise what it waits for.
    """

    def __init__(self, now: Situation, race: Race) -> None:
        self._now, self._g, self._own, self._race = now, now.g, now.own, race
        self.barred: Collection[str] = ()  # the codes that it may not buy, even as prerequisites
        self.reserved = [0, 0]  # the gold and the lumber that are set aside
        self.lacks_lumber = False  # whether anything waits for lumber
        self.claimed: list[Unit] = []  # the buildings that are to stay free for a purchase
        # The SDK's reads do not show this tick's orders, so the turn keeps its own books.
        stock = now.own.stock
        self._funds = [stock.get("gold") or 0, stock.get("lumber") or 0]
        self._food_used, self._food_cap = stock.get("food_used") or 0, stock.get("food_cap") or 0
        self._planned = now.own.planned()
        self._coming = now.own.making() + self._planned
        self._busy: list[Unit] = []
        self._waits: dict[str, str] = {}
        self._work = {building.handle: work for building, work in now.own.work}
        for code in self._planned.elements():  # The game charges when the builder arrives.
            self._set_aside(*price(code))

    def have(self, code: str) -> int:
        """Finished units and buildings, or levels of research. A keep is also a town hall."""
        if code in RESEARCH:
            return self._now.levels.get(code) or 0
        return self._now.crew.workers if code == self._race.worker else self._owned[code]

    @cached_property
    def _owned(self) -> Counter[str]:
        types = [unit.type for unit in (*self._own.army, *self._own.finished)]
        lower = [low for code in types if code in UNITS for low in UNITS[code].counts_as[1:]]
        return Counter([*types, *lower])

    def coming(self, code: str) -> int:
        return self._coming[code]

    def count(self, code: str) -> int:
        return self.have(code) + self._coming[code]

    def keep(self, counts: Mapping[str, int]) -> list[str | None]:
        """Work towards *counts*, in order. Soldiers of one building are made in proportion."""
        self._feed(
            sum(max(0, n - self.count(code)) * (food(code) or 0) for code, n in counts.items())
        )
        for code in counts:
            group = [other for other in counts if other == code or _made_together(code, other)]
            while short := [c for c in group if self.count(c) < counts[c] and c not in self._waits]:
                neediest = min(short, key=lambda one: self.count(one) / counts[one])
                self.reach(neediest, self.count(neediest) + 1)
        return [self._waits.get(code) or self._unfinished(code) for code in counts]

    def reach(self, code: str, count: int) -> str | None:
        """Take a step towards owning *count* of *code*, by way of whatever it needs first."""
        if self.have(code) >= count:
            return None
        if self.count(code) < count and code not in self._waits:
            if code in self.barred:
                return self._waits.setdefault(code, f"{_name(code)}, which is not to be made")
            waits = [self.reach(need, 1) for need in self._needs(code)]
            if code in UNITS and (lower := UNITS[code].upgrades_from):
                waits.append(self.reach(lower, count))
            try:
                wait = next(filter(None, waits), None) or self.start(code)
            except CannotMakeError:
                wait = f"a building that makes {_name(code)}"
            if wait:
                self._waits[code] = wait
        return self._waits.get(code) or self._unfinished(code)

    def start(self, code: str, *, queued: bool = False) -> str | None:
        """Buy one now. If it may be *queued*, it goes behind what its building is making.

        Raises:
            CannotMakeError: A maker or a prerequisite is missing.
        """
        kind = UNITS.get(code)
        if not all(map(self.have, self._needs(code))):
            raise CannotMakeError(code)
        if self._now.raided and role(code) not in _BOUGHT_IN_A_RAID and not _is_fighter(code):
            return "the raid to be beaten off"
        if kind and kind.is_building and not kind.upgrades_from:
            return self._build(code)
        return self._train(code, queued)

    def replace(self, avoided: Collection[str], instead: Sequence[str]) -> None:
        """Train one of *instead* in each building that is idle for want of an *avoided* soldier."""
        for code in instead if avoided else ():
            idle = [maker for maker in self._makers(code) if maker.handle not in self._work]
            rich = self._funds[0] >= price(code)[0] + 100
            if rich and idle and any(_made_together(code, other) for other in avoided):
                self.reach(code, self.count(code) + 1)

    def can_train(self, code: str) -> bool:
        return all(map(self.have, UNITS[code].requires))

    def _unfinished(self, code: str) -> str | None:
        return f"{_name(code)} to be finished" if self._coming[code] else None

    def _needs(self, code: str) -> list[str]:
        """Its maker and its prerequisites."""
        if research := RESEARCH.get(code):
            if (level := self.have(code)) >= len(research.requires):
                raise CannotMakeError(code)
            return [research.made_by[0], *research.requires[level]]
        if (kind := UNITS.get(code)) is None:
            return []
        needs = [*kind.requires, *(() if kind.is_building else kind.made_by[:1])]
        if kind.is_hero and code not in self._now.memory.heroes and (others := self._heroes()):
            needs.append(self._race.halls[min(others, 2)])  # each tier allows one more
        return needs

    def _heroes(self) -> int:
        """How many we have, alive, dead or in training."""
        return len({*self._now.memory.heroes, *(c for c in self._coming if role(c) == "hero")})

    def _feed(self, eaters: int) -> None:
        """Build farms ahead of units that will eat this much, for as long as a farm takes."""
        farm, own = self._race.farm, self._own
        makers = sum(role(b.type) in ("barracks", "production") for b in own.buildings)
        lead = max(5, 2 + min(4 * makers, 6 * len(own.mines)))  # what they, or the gold, allow
        cap = self._food_cap + self._coming[farm] * UNITS[farm].food_made
        if eaters and cap < min(FOOD_LIMIT, self._food_used + min(eaters, lead)):
            self.reach(farm, self.count(farm) + 1)

    def _set_aside(self, gold: int, lumber: int) -> None:
        for at, amount in enumerate((gold, lumber)):
            self._funds[at] -= amount
            self.reserved[at] += amount

    def _lacks(self, code: str, gold: int, lumber: int) -> str | None:
        """While it lacks lumber it leaves the gold to others, since that comes in far faster."""
        no_lumber = lumber > 0 and self._funds[1] < lumber
        if not (no_lumber or (gold > 0 and self._funds[0] < gold)):
            return None
        self.lacks_lumber |= no_lumber
        self._set_aside(0 if no_lumber else gold, lumber)
        return f"{'wood' if no_lumber else 'coins'} for {_name(code)}"

    def _bought(self, code: str, gold: int, lumber: int) -> None:
        """Every purchase of the coach's is entered here."""
        getattr(self._g, "coach_purchases", []).append(code)  # The simulator's, for the review.
        self._funds[0] -= gold
        self._funds[1] -= lumber
        self._coming[code] += 1
        self._food_used += food(code) or 0

    def _makers(self, code: str) -> list[Unit]:
        """Our finished buildings of the types that make *code*."""
        finished = self._own.finished
        if item := UNITS.get(code) or RESEARCH.get(code):
            types = (*item.made_by, getattr(item, "upgrades_from", None))
            return [building for building in finished if building.type in types]
        if code not in sdk_table():
            return []
        if role(code) == "hero":  # the game would not name the altar for a dead one
            return [building for building in finished if role(building.type) == "altar"]
        verdicts = self._g.can_do_many([(building, code) for building in finished]) or ()
        answers = zip(finished, verdicts, strict=False)
        return [b for b, verdict in answers if verdict not in (None, Verdict.NOT_OFFERED)]

    def _is_free(self, maker: Unit, code: str, queued: bool) -> bool:
        if maker in self._busy or (work := self._work.get(maker.handle)) is None:
            return maker not in self._busy
        if is_building(code) or work.kind != "queue" or len(work.queue or ()) > 1:
            return False
        return queued or (not work.blocked and (work.remaining or 0) <= _NEARLY_DONE_SECONDS)

    def _train(self, code: str, queued: bool) -> str | None:
        g, makers = self._g, self._makers(code)
        if not makers:
            raise CannotMakeError(code)
        if code in RESEARCH and self._coming[code]:
            return self._unfinished(code)
        if self._food_used + (eats := food(code) or 0) > self._food_cap and eats:
            self._feed(eats)
            return f"food for {_name(code)}"
        if role(code) == "tower":
            spot = self._tower_spot()
            makers.sort(key=lambda maker: g.dist(maker, spot))
        free = [maker for maker in makers if self._is_free(maker, code, queued)]
        maker = min(free or makers, key=lambda one: one.handle in self._work)
        fallen, cost = self._now.memory.heroes.get(code), self._price(code)
        if is_building(code):  # An upgrade needs an empty queue, so it saves up meanwhile.
            self.claimed.append(maker)
        elif not free:
            return f"a free {_name(maker.type)}"
        wait = self._lacks(code, *cost)
        if not (wait and wait.startswith("wood")) or is_building(code):
            self._busy.append(maker)
        if wait or not free:
            self._set_aside(*((0, 0) if wait else cost))
            return wait or f"a free {_name(maker.type)}"
        if not (g.revive(maker, fallen) if fallen else g.train(maker, code)):
            return f"the game to allow {_name(code)}"
        self._bought(code, *cost)
        return None

    def _price(self, code: str) -> tuple[int, int]:
        if research := RESEARCH.get(code):
            return research.gold[self.have(code)], research.lumber[self.have(code)]
        if code in UNITS and (fallen := self._now.memory.heroes.get(code)):
            return revival_cost(UNITS[code], fallen.level or 1)[0], 0
        return (0, 0) if role(code) == "hero" and not self._heroes() else price(code)

    def _build(self, code: str) -> str | None:
        g, now, cost, worker = self._g, self._now, price(code), self._race.worker
        if self._planned[code]:  # `build_near` knows of one site for each code
            return "a builder to arrive"
        mine = None
        if code == expansion_code(self._race):
            if (mine := now.next_mine()) is None:
                return "a free mine to be found"
            if not can_clear(now, mine):
                return "an army that can clear the next mine"
        wait = self._lacks(code, *cost)
        if mine and self._funds[0] > -cost[0] / 2 and not self.lacks_lumber:
            now.escort_to = mine
        if wait:
            return wait
        self._set_aside(*cost)
        if mine and (now.guards_at(mine) or self._awaits_escort(mine)):
            return "the new mine to be cleared"
        site, clearance = (mine, _HALL_CLEARANCE) if mine else self._site(code)
        if (builder := now.crew.lend(worker, site)) is None:
            if self._own.halls and not self._coming[worker]:  # a wisp in a mine takes no order
                self._waits[code] = "a free worker"  # so that its needs do not lead back here
                self.reach(worker, self.have(worker) + 1)
            return "a free worker"
        if role(code) == "mine":
            sent = bool(g.build(builder, code, *site))
        else:
            sent = g.build_near(builder, code, *site, clearance, 2200, _SITES_TRIED) is not None
        if not sent:
            return f"room for {_name(code)}"
        now.memory.builders[builder.handle] = now.now, code
        now.memory.has_expanded |= mine is not None
        self._planned[code] += 1
        self._bought(code, 0, 0)
        return None

    def _awaits_escort(self, mine: Spot) -> bool:
        now = self._now
        if not (now.army and now.can_escort):
            return False
        return self._g.dist(centre_of(now.army), mine) > MINE_REACH

    def _site(self, code: str) -> tuple[Spot, int]:
        """Around what point to build, and how far from it at least."""
        now = self._now
        if role(code) == "tower":
            return self._tower_spot(), 0
        if role(code) == "hall":  # a necropolis, for a haunted mine that has none
            bare = (base for base in now.bases if not beside_any(base, self._own.halls))
            return place_of(next(bare, now.bases[0])), 550
        return now.home, 450

    def _tower_spot(self) -> Spot:
        """At the base with the fewest towers, on the side from which raids come."""
        g, now, raid = self._g, self._now, self._now.memory.raid_at
        towers = [b for b in self._own.buildings if role(b.type) == "tower" or shoots(b.type)]

        def is_raided(base: Unit) -> bool:
            return raid is not None and g.dist(base, raid) < 1.5 * BASE_RANGE

        def cover(base: Unit) -> float:
            return len(within(towers, base, BASE_RANGE)) - 1.5 * is_raided(base)

        base = min(reversed(now.bases), key=cover)
        threat = raid if raid and is_raided(base) else g.nearest(now.enemy_starts, base)
        return towards(base, threat or now.home, 400)


def _name(code: str) -> str:
    return NAME.get(code, code)


def _is_fighter(code: str) -> bool:
    return code not in RESEARCH and is_soldier(code)


def _made_together(code: str, other: str) -> bool:
    """Whether both are soldiers of one building."""
    kinds = [UNITS[one] for one in (code, other) if one in UNITS and is_soldier(one)]
    return len(kinds) == 2 and kinds[0].made_by == kinds[1].made_by and not kinds[0].is_hero
