"""Spends the stock on a list of wishes. A wish that must wait keeps its price from later ones."""

from collections.abc import Iterable
from functools import cache

from .....games.rts import RESEARCH, UNITS, Game, Unit
from .....games.rts.tables import revival_cost
from .base import Base
from .construction import Construction
from .measures import TOWERS, Spot, closest

QUEUE_AHEAD_SECONDS = 2.5


@cache
def makers_of(code: str) -> tuple[str, ...]:
    """The buildings that train, research or turn into *code*; none for what a worker builds."""
    if code in RESEARCH:
        return RESEARCH[code].made_by
    kind = UNITS[code]
    if kind.upgrades_from:
        return (kind.upgrades_from,)
    return () if kind.is_building else kind.made_by


@cache
def _needs(code: str, level: int) -> tuple[str, ...]:
    if research := RESEARCH.get(code):
        requires = research.requires[min(level, len(research.requires) - 1)]
    else:
        requires = UNITS[code].requires
    return (*makers_of(code)[:1], *requires)


def missing_for(code: str, base: Base) -> str | None:
    """A building that must stand before *code* can be made."""
    for need in _needs(code, base.level(code) if code in RESEARCH else 0):
        if not base.standing[need]:
            return need
    return None


class Purchasing:
    def __init__(self, g: Game, base: Base, construction: Construction) -> None:
        self._g, self._base, self._construction = g, base, construction
        self.heroes: dict[str, int] = {}  # the level of each: once trained, it is only revived
        self.saving_for: str | None = None  # the first wish that the stock fell short of
        self._gold = self._lumber = self._food = 0
        self._free: list[Unit] = []

    def spend(self, wishes: Iterable[str], next_mine: Spot | None, *, expanding: bool) -> list[str]:
        """Buy what can be bought, and return it. While *expanding*, save up for the hall."""
        base, bought, self.saving_for = self._base, [], None
        unpaid = [UNITS[code] for code in self._construction.unpaid]
        self._gold = base.gold - sum(kind.gold for kind in unpaid)
        self._lumber = base.lumber - sum(kind.lumber for kind in unpaid)
        self._food = base.food_cap - base.food_used
        self._free = [b for b in base.finished if b.handle not in base.work or self._frees_soon(b)]
        for code in wishes:
            if code == base.expansion_code and next_mine is None and expanding:
                self._set_aside(code)
            if missing_for(code, base) is None and self._buy(code, next_mine):
                bought.append(code)
                base.coming[code] = base.coming.get(code, 0) + bool(makers_of(code))
            if self._gold < 30:
                break
        return bought

    def _frees_soon(self, building: Unit) -> bool:
        work = self._base.work[building.handle]
        return len(work.queue) == 1 and (work.remaining or 99) < QUEUE_AHEAD_SECONDS

    def _buy(self, code: str, next_mine: Spot | None) -> bool:
        makers = makers_of(code)
        if not makers:
            return self._build(code, next_mine)
        free = [b for b in self._free if b.type in makers]
        maker = (
            closest(free, self._base.frontier)
            if free and code in TOWERS
            else next(iter(free), None)
        )
        food = UNITS[code].food if code in UNITS else 0
        if maker is None or (food and food > self._food) or not self._set_aside(code):
            return False
        self._free.remove(maker)
        if not (self._g.revive(maker) if code in self.heroes else self._g.train(maker, code)):
            return False
        self._food -= food
        if code in UNITS and UNITS[code].is_building:
            self._base.upgrading[maker.handle] = code
        return True

    def _build(self, code: str, next_mine: Spot | None) -> bool:
        expands = code == self._base.expansion_code
        if not self._construction.can_start(code) or (expands and next_mine is None):
            return False
        return self._set_aside(code) and self._construction.start(
            code, next_mine if expands else None
        )

    def _set_aside(self, code: str) -> bool:
        """Reserve the price and say whether it was there. Gold does not wait for lumber."""
        gold, lumber = self._price(code)
        has_lumber = not lumber or lumber <= self._lumber
        self._lumber -= lumber
        if has_lumber:
            self._gold -= gold
        affordable = has_lumber and (not gold or self._gold >= 0)
        self.saving_for = self.saving_for or (None if affordable else code)
        return affordable

    def _price(self, code: str) -> tuple[int, int]:
        if research := RESEARCH.get(code):
            level = self._base.level(code)
            return research.gold[level], research.lumber[level]
        kind = UNITS[code]
        if code in self.heroes:
            return revival_cost(kind, self.heroes[code])[0], 0
        return (0, 0) if kind.is_hero and not self.heroes else (kind.gold, kind.lumber)
