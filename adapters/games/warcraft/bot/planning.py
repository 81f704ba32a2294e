"""The build order: what the bot wishes for now, most urgent first, and how it spends on that.

A wish that must wait keeps its price from later ones.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache

from .....games.rts import RESEARCH, UNITS, Game, Unit
from .....games.rts.tables import FOOD_LIMIT, price, revival_cost
from .base import MINE_PLACES, Base
from .construction import Construction
from .economy import Economy
from .measures import TOWERS, Spot, closest, food_of
from .styles import DOCTRINES, Style

QUEUE_AHEAD_SECONDS = 2.5
RICH = 650  # gold that the buildings we have cannot spend
_FRONT_LINE = {
    race: [c for c, k in UNITS.items() if k.race == race and k.role in ("melee", "ranged", "heavy")]
    for race in DOCTRINES
}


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
        food = UNITS[code].food if code in UNITS else 0
        if not free or (food and food > self._food) or not self._set_aside(code):
            return False
        maker = closest(free, self._base.frontier) if code in TOWERS else free[0]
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
        mine = next_mine if expands else None
        return self._set_aside(code) and self._construction.start(code, mine)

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
        if code in self.heroes:
            return revival_cost(UNITS[code], self.heroes[code])[0], 0
        tech = {code: self._base.level(code)} if code in RESEARCH else {}
        return price(code, tech, len(self.heroes))[:2]


def is_soldier(code: str) -> bool:
    return code in UNITS and UNITS[code].kind == "unit"


class Planner:
    def __init__(self, style: Style, base: Base, economy: Economy, builders: Construction) -> None:
        self._style, self._base, self._economy, self._builders = style, base, economy, builders
        self._doctrine = DOCTRINES[base.race.code]
        self._army: list[str] = []  # the type of each unit
        self._army_food = 0
        self._avoided: Sequence[str] = ()

    @property
    def lumberjacks(self) -> int:
        base = self._base
        usual = self._doctrine.lumberjacks + self._style.more_lumberjacks
        if base.race.lumberjack != base.race.worker:  # each ghoul is missing from the army
            return usual if base.lumber < 300 else int(base.lumber < 450)
        if base.lumber > 400:
            return 1
        if base.lumber > 250:
            return max(1, usual - 1)
        return usual + (len(base.mines) > 1)

    @property
    def workers_wanted(self) -> int:
        base = self._base
        mines = min(max(1, base.lasting_mines, len(base.mines)), 3)
        if base.race.lumberjack != base.race.worker:
            return MINE_PLACES * mines + 1
        # A hall needs lumber, and those who cut it go on to work the new mine.
        spare = 0 if base.mines_coming else 3 if self.wants_expansion else 1
        return MINE_PLACES * mines + self.lumberjacks + spare

    @property
    def wants_expansion(self) -> bool:
        base, style = self._base, self._style
        wanted = 1 + sum(base.seconds >= due for due in style.expansions)
        under_way = base.mines_coming or base.expansion_code in self._builders.unpaid
        return base.lasting_mines < wanted and not under_way

    @property
    def spare_food(self) -> int:
        """Food that is free, or will be once what is being built stands."""
        base = self._base
        coming = [b.type for b in base.foundations if b.type == base.race.farm]
        coming += [code for code in self._builders.unpaid if code == base.race.farm]
        return base.food_cap + sum(UNITS[code].food_made for code in coming) - base.food_used

    @property
    def tower_mill(self) -> str:
        """The building that towers need."""
        return UNITS[self._doctrine.tower].requires[0]

    def trainable(self) -> list[str]:
        """The front-line soldiers whose buildings stand."""
        base = self._base
        return [code for code in _FRONT_LINE[base.race.code] if missing_for(code, base) is None]

    def wishes(
        self,
        army: Sequence[Unit],
        heroes: Sequence[str],
        *,
        advised: Sequence[str],
        avoided: Sequence[str],
        calm: bool,
    ) -> Iterator[str]:
        """Lazy, so that each wish counts what was bought before it."""
        self._army, self._avoided = [unit.type for unit in army], avoided
        self._army_food = food_of(army)
        wishes = self._wishes(advised, heroes, calm)
        return (code for code in wishes if code not in avoided) if avoided else wishes

    def _wishes(self, advised: Sequence[str], heroes: Sequence[str], calm: bool) -> Iterator[str]:
        base = self._base
        yield from self._essentials(advised, heroes)
        if advised:
            yield from self._advised(advised)
        if calm and self._army_food >= self._style.cover:
            yield from self._investments(heroes)
        yield from self._soldiers(self._doctrine.mixes[max(0, base.tier - 1)])
        if base.gold > RICH / 2 or base.food_used < 26:
            yield from self._soldiers(dict.fromkeys(self.trainable(), 1))
        has_food = base.food_cap - base.food_used > 2
        if base.gold > RICH / 2 and heroes and has_food and not self.wants_expansion:
            yield from self._reach(base.race.barracks, 2)
        if base.gold > RICH:
            yield from self._luxuries()

    def _count(self, code: str) -> int:
        return self._base.count(code) + self._builders.unpaid.count(code) + self._army.count(code)

    def _reach(self, code: str, count: int = 1) -> Iterator[str]:
        """Wish for *code* until there are *count*, or first for whatever it needs."""
        base = self._base
        if code in RESEARCH and base.coming.get(code):
            return
        if (base.level(code) if code in RESEARCH else self._count(code)) >= count:
            return
        need = missing_for(code, base)
        if need is None:
            yield code
        elif UNITS[need].role != "hall":
            yield from self._reach(need)

    def _essentials(self, advised: Sequence[str], heroes: Sequence[str]) -> Iterator[str]:
        base, race = self._base, self._base.race
        if base.standing[race.altar] and not base.coming.keys() & race.heroes:
            first = [code for code in (*advised, *self._doctrine.heroes) if code in race.heroes]
            first = [code for code in first if code not in self._avoided]
            yield from [code for code in heroes or first[:1] if code not in self._army][:1]
        margin = self._doctrine.food_ahead + 4 * len(base.mines[1:]) + 3 * (base.gold > 400)
        if not heroes and not base.coming.keys() & race.heroes:
            margin = 9 if base.count(race.barracks) else 0
        if self.spare_food < margin and self.spare_food + base.food_used < FOOD_LIMIT:
            yield race.farm
        for _ in base.halls:
            if len(self._economy.workers) + base.coming.get(race.worker, 0) < self.workers_wanted:
                yield race.worker
        yield from self._reach(race.altar)
        yield from self._reach(race.barracks)
        if not base.lasting_mines and self.wants_expansion:
            yield base.expansion_code
        if race.code == "undead":
            yield from self._reach(race.halls[0])

    def _advised(self, codes: Sequence[str]) -> Iterator[str]:
        soldiers = [code for code in codes if is_soldier(code)]
        for code in codes:
            if not is_soldier(code):
                is_tower = code in UNITS and UNITS[code].role == "tower"
                if is_tower or not self._base.coming.get(code):
                    yield code
            elif code == soldiers[0]:
                shares = {each: len(soldiers) - rank for rank, each in enumerate(soldiers)}
                yield from self._soldiers(shares)

    def _investments(self, heroes: Sequence[str]) -> Iterator[str]:
        base, race, style, doctrine = self._base, self._base.race, self._style, self._doctrine
        now = base.seconds
        if self.wants_expansion:
            yield base.expansion_code
        yield from self._towers(sum(now >= due for due in style.towers))
        if now >= style.second_barracks:
            yield from self._reach(race.barracks, 2)
        for hall, due in zip(race.halls[1:], (style.tier_2, style.tier_3), strict=True):
            if now >= due:
                yield from self._reach(hall)
        if 0 < len(heroes) < base.tier and not base.coming.keys() & race.heroes:
            yield from [code for code in doctrine.heroes if code not in heroes][:1]
        for code in doctrine.mixes[max(0, base.tier - 1)]:
            if need := missing_for(code, base):
                yield from self._reach(need)
        if self._army_food >= style.research and base.lumber >= 150:
            for code in doctrine.research:
                yield from self._reach(code, base.tier)

    def _towers(self, wanted: int) -> Iterator[str]:
        """They go to the frontier, so they wait for a first expansion that is due."""
        base, tower = self._base, self._doctrine.tower
        moving = self.wants_expansion and base.frontier == base.home
        if not wanted or moving or base.expansion_code in self._builders.unpaid:
            return
        mill, shell = self.tower_mill, UNITS[tower].upgrades_from
        yield from self._reach(mill)
        if missing_for(tower, base) is None and self._count(tower) < wanted:
            yield tower
        if shell and shell != base.race.farm and base.count(mill):
            yield from self._reach(shell, wanted)

    def _soldiers(self, shares: Mapping[str, int]) -> Iterator[str]:
        """For each building that trains them, the unit that is furthest below its share."""
        base = self._base
        ready = [c for c in shares if c not in self._avoided and missing_for(c, base) is None]
        if not ready:
            return
        for _ in range(base.standing[base.race.barracks] or 1):
            fullness = {code: (self._count(code) + 1) / shares[code] for code in ready}
            limit = min(fullness.values()) + 1
            due = sorted((c for c in ready if fullness[c] <= limit), key=fullness.__getitem__)
            yield from {makers_of(code): code for code in reversed(due)}.values()

    def _luxuries(self) -> Iterator[str]:
        base, race = self._base, self._base.race
        if base.food_used < FOOD_LIMIT - 10:
            yield from self._reach(race.barracks, 1 + 2 * len(base.mines))
        for code in self._doctrine.research:
            yield from self._reach(code, base.tier)
        for hall in race.halls[1:]:
            yield from self._reach(hall)
