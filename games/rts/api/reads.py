"""The reading half of `Game`. Unknown is None, and a collection is always a fresh list."""

from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise
from typing import Any, Protocol, TypeVar

from ..ground import CELL, Point, distance
from ..maps import Camp, GameMap
from ..stats import UnitStats, stats_of
from ..tables import (
    ARMY,
    BUILDINGS,
    CREEP_PLAYER,
    MINE_CODES,
    RESEARCH,
    SPELL_BY_ORDER,
    TICKS_PER_SECOND,
    TREE_LUMBER,
    UNITS,
    WORKERS,
    gold_kept,
    is_night,
)
from .desk import Desk
from .legality import can_make
from .order_ids import ORDER
from .sdk_gaps import not_in_sdk, note, refuse
from .values import TREE_ADDR, Event, Handle, Production, Tree, Unit, rawcode, target_of


class Located(Protocol):
    @property
    def x(self) -> float: ...
    @property
    def y(self) -> float: ...


Place = Located | Sequence[float]
UnitRef = Unit | Tree | Handle | int | None
P = TypeVar("P", bound=Place)

_BUILDING_CODES = {code for code, kind in UNITS.items() if kind.is_building} - {*MINE_CODES}
_FIGHTER_CODES = {code for code, kind in UNITS.items() if kind.speed and not kind.is_worker}
_CONSTRUCTING = {ORDER["build"], ORDER["repair"], *map(rawcode, UNITS)}
_UPKEEP = {10: ("none", 51), 7: ("low", 81), 4: ("high", None)}


def xy(place: Any) -> Point:
    try:
        return place.x, place.y
    except AttributeError:
        return place[0], place[1]


def addr_of(unit: object) -> int:
    """The addr of a unit, tree, handle or addr; 0, which nothing has, for anything else."""
    if type(unit) is Unit:
        return unit.addr
    if isinstance(unit, tuple) and unit:
        unit = unit[0]
    return unit if type(unit) is int else 0


def addr_given(unit: object) -> int:
    """As `addr_of`, for where the SDK takes no handle."""
    if type(unit) is tuple:
        note("a handle in place of a unit")
    return addr_of(unit)


def _of_types(units: Iterable[Unit], types: Collection[str] | None) -> list[Unit]:
    if types is None:
        return list(units)
    wanted = (types,) if isinstance(types, str) else types
    return [unit for unit in units if unit.type in wanted]


@not_in_sdk("map().{}", "mines", "camps")
class MapInfo:
    """What every player knows of the map from the start."""

    def __init__(self, game_map: GameMap) -> None:
        ground = game_map.ground
        self.starts = game_map.starts
        self.bounds = -ground.half_width, ground.half_width, -ground.half_height, ground.half_height
        self.walkable = self.buildable = ground.walkable
        self._mines, self._camps = [(mine.x, mine.y) for mine in game_map.mines], game_map.camps

    @property
    def mines(self) -> list[Point]:
        return self._mines

    @property
    def camps(self) -> Sequence[Camp]:
        return self._camps


@not_in_sdk("g.{}()", "result")
class Reads:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._pending = desk.pending
        self._know = desk.pending.know
        self._ground = desk.pending.ground
        self._map = MapInfo(self._know.game_map)
        me = self._know.player
        self._owners = {"me": me, "enemy": 1 - me, "creep": CREEP_PLAYER, "all": None}

    def clock(self) -> float:
        return self._know.tick() / TICKS_PER_SECOND

    def me(self) -> int:
        return self._know.player

    def result(self) -> str | None:
        """`win`, `loss` or `draw` once the match is over. Not in the real SDK."""
        return self._know.result()

    def is_night(self) -> bool:
        return is_night(self._know.tick())

    def map(self) -> MapInfo:
        return self._map

    def events(self) -> list[Event]:
        """The events since the last call. A bot's runner makes that call before each tick."""
        return self._know.drain_events()

    def listen(self, kinds: Collection[str]) -> None:
        """Keep only events of these kinds, which saves time. Not in the real SDK."""
        note("g.listen()")
        self._know.listen(kinds)

    def resources(self, player: int | None = None) -> dict[str, int] | None:
        if player is not None and player != self._know.player:
            return None
        gold, lumber, food_used, food_cap, gold_gathered, lumber_gathered = self._pending.stock()
        return {  # several times as fast as `_asdict`, and bots ask every tick
            "gold": gold,
            "lumber": lumber,
            "food_used": food_used,
            "food_cap": food_cap,
            "gold_gathered": gold_gathered,
            "lumber_gathered": lumber_gathered,
        }

    def upkeep(self, player: int | None = None) -> dict[str, Any] | None:
        if not self._is_me(player):
            return None
        kept = gold_kept(self._pending.stock().food_used)
        level, next_at = _UPKEEP[kept]
        return {"level": level, "income": kept / 10, "next_at": next_at}

    def tech(self, code: str, player: int | None = None) -> int | None:
        known = self._is_me(player) and (code in UNITS or code in RESEARCH)
        return self._know.tech().get(code, 0) if known else None

    def tech_many(self, codes: Iterable[str], player: int | None = None) -> dict[str, int | None]:
        return {code: self.tech(code, player) for code in codes}

    def units(
        self, owner: str | int = "all", types: Collection[str] | None = None, alive: bool = True
    ) -> list[Unit]:
        """The dead leave at once, so *alive* changes nothing."""
        know, player = self._know, self._player(owner)
        if player is None or player == know.player:
            found = [*know.own(BUILDINGS), *know.own(WORKERS), *know.own(ARMY)]
            if player is None:
                found += know.in_sight()
        else:
            found = list(know.in_sight(player))
        return found if types is None else _of_types(found, types)

    def unit(self, handle: UnitRef) -> Unit | None:
        if handle and type(handle) is int:
            refuse("As in the SDK, unit() takes a handle. Use g.snapshot().unit_by_addr(addr).")
        elif type(handle) is Unit:
            note("g.unit() of a unit, in place of its handle")
        return self._know.find(addr_of(handle))

    def my_workers(self) -> list[Unit]:
        return list(self._know.own(WORKERS))

    def idle_workers(self) -> list[Unit]:
        idle, ordered = [], self._pending.orders
        for worker in self._know.own(WORKERS):
            if not worker.has_task and not ordered.get(worker.addr):
                idle.append(worker)
        return idle

    def my_army(self) -> list[Unit]:
        return list(self._know.own(ARMY))

    def my_heroes(self) -> list[Unit]:
        return [unit for unit in self._know.own(ARMY) if unit.is_hero]

    def my_buildings(self, types: Collection[str] | None = None) -> list[Unit]:
        if types is None:
            return list(self._know.own(BUILDINGS))
        return self._know.own_of_types(BUILDINGS, (types,) if isinstance(types, str) else types)

    def enemies(self, fighters_only: bool = False) -> list[Unit]:
        enemies = self._know.in_sight(self._owners["enemy"])
        return _of_types(enemies, _FIGHTER_CODES if fighters_only else None)

    def creeps(self) -> list[Unit]:
        return self.units("creep")

    def last_seen(
        self, owner: str | int = "enemy", max_age: float | None = None
    ) -> list[tuple[Unit, float, float]]:
        player, tick = self._player(owner), self._know.tick()
        seen = [(unit, tick / TICKS_PER_SECOND, 0.0) for unit in self.units(owner)]
        for unit, then in reversed(list(self._know.remembered().values())):
            if player is None or unit.owner == player:
                age = (tick - then) / TICKS_PER_SECOND
                if max_age is not None and age > max_age:
                    break
                seen.append((unit, then / TICKS_PER_SECOND, age))
        return seen

    def gold_mines(self) -> list[Unit]:
        return self._pending.mines()

    def gold_left(self, mine: UnitRef) -> int | None:
        now = self._now(mine)
        return None if now is None else now.gold

    def trees(self, x: float | None = None, y: float | None = None, limit: int = 60) -> list[Tree]:
        ground, known_life = self._ground, self._know.tree_life()
        found: list[Tree] = []
        for cell in ground.trees if x is None or y is None else ground.trees_by_distance(x, y):
            if len(found) >= limit:
                break
            if life := known_life.get(cell, TREE_LUMBER):
                addr = TREE_ADDR + cell
                found.append(Tree(addr, addr, 0, "LTlt", *ground.trees[cell], life, True))
        return found

    def is_building(self, u: Unit) -> bool:
        return u.type in _BUILDING_CODES

    def under_construction(self, building: Unit) -> bool:
        """As in the SDK, this is also true of a damaged building."""
        return building.hp < building.hp_max

    def is_constructing(self, worker: Unit) -> bool:
        return self._pending.orders.get(worker.addr, worker.order) in _CONSTRUCTING

    def order_of(self, u: Unit) -> int | None:
        return self._pending.orders.get(u.addr, u.order)

    def current_target(self, u: UnitRef) -> Unit | None:
        find = self._know.find
        now = find(u.addr if type(u) is Unit else addr_given(u))
        return None if now is None or (target := target_of(now)) is None else find(target)

    def hero_info(self, hero: UnitRef) -> dict[str, Any] | None:
        now = self._now(hero)
        if now is None or not now.is_hero:
            return None
        points = now.skill_points
        if points:
            points -= sum(addr == now.addr for addr, _ in self._pending.learned)
        return {"level": now.level, "xp": now.xp, "skill_points": points}

    def cooldown(self, u: UnitRef, ability: str) -> float | None:
        """Seconds until *u* can cast *ability*, a code or an order; None if it lacks it."""
        now, by_order = self._now(u), SPELL_BY_ORDER.get(ability)
        if by_order:
            note("an order's name in g.cooldown()")
        for code, _, ready in now.skills if now else ():
            if code == (by_order.code if by_order else ability):
                return max(0, ready - self._know.tick()) / TICKS_PER_SECOND
        return None

    def production(self, building: UnitRef) -> Production | None:
        return self._pending.production(addr_of(building))

    def queue(self, building: UnitRef) -> list[str]:
        addr, pending = addr_of(building), self._pending
        work = pending.started.get(addr) or pending.know.production(addr)
        return list(work.queue) if work else []

    def all_production(self, owner: str | int = "me") -> list[tuple[Unit, Production]]:
        if owner != "me" and not self._is_me(self._player(owner)):
            return []
        if not self._pending.started:
            return self._know.all_production()
        production = self._pending.production
        return [(b, work) for b in self._know.own(BUILDINGS) if (work := production(b.addr))]

    def can_afford(self, code: str) -> bool:
        """As in the SDK: by the unit table alone, so always true of research."""
        kind, stock = UNITS.get(code), self._pending.stock()
        return not kind or (stock.gold >= kind.total_gold and stock.lumber >= kind.total_lumber)

    def can_do(self, u: UnitRef, code: str) -> int | None:
        now = self._now(u)
        if now is None or now.owner != self._know.player:
            return None
        return int(can_make(self._pending, now, code))

    def can_do_many(self, pairs: Iterable[tuple[UnitRef, str]]) -> list[int | None]:
        return [self.can_do(unit, code) for unit, code in pairs]

    def stats(self, u: Unit | str, player: int | None = None) -> UnitStats | None:
        """Figures with hero levels and one's own research. The enemy's research is unknown."""
        code, level, owner = (u, 1, player) if isinstance(u, str) else (u.type, u.level, u.owner)
        tech = self._know.tech() if owner in (None, self._know.player) else {}
        return stats_of(UNITS[code], level, tech) if code in UNITS else None

    @staticmethod
    def dist(a: Place, b: Place) -> float:
        (ax, ay), (bx, by) = xy(a), xy(b)
        return distance(ax, ay, bx, by)

    @staticmethod
    def nearest(candidates: Iterable[P], to: Place) -> P | None:
        x, y = xy(to)
        best, least = None, float("inf")
        for candidate in candidates:
            at_x, at_y = xy(candidate)
            if (squared := (at_x - x) * (at_x - x) + (at_y - y) * (at_y - y)) < least:
                best, least = candidate, squared
        return best

    def walk_path(self, a: Place, b: Place) -> list[Point] | None:
        start, goal = xy(a), xy(b)
        if not (self._reachable(*start) and self._reachable(*goal)):
            return None
        return self._ground.route(self._ground.blocked, *start, *goal)[::-1]

    def path_distance(self, a: Place, b: Place) -> float | None:
        corners = self.walk_path(a, b)
        if corners is None:
            return None
        length = 0.0
        for here, there in pairwise([xy(a), *corners]):
            length += distance(*here, *there)
        return length

    def _now(self, u: UnitRef) -> Unit | None:
        return self._know.find(addr_given(u))

    def _reachable(self, x: float, y: float) -> bool:
        """Open ground, or the edge of an obstacle."""
        ground = self._ground
        return ground.walkable(x, y) or (
            ground.contains(x, y)
            and distance(x, y, *ground.centre(ground.nearest_open(x, y))) <= 1.5 * CELL
        )

    def _is_me(self, player: int | None) -> bool:
        return player is None or player == self._know.player

    def _player(self, owner: str | int) -> int | None:
        if isinstance(owner, int):
            return owner
        try:
            return self._owners[owner]
        except KeyError:
            raise ValueError(f"owner is {owner!r}; use me, enemy, creep, all or a number") from None
