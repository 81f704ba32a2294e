"""The SDK's reads that are worked out from those in `reads`, and the calls that need no game."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import attrs

from ..fog import FogGrid
from ..stats import time_to_kill
from ..tables import CREEP_PLAYER, UNITS, hour_of_day
from .knowledge import Stock
from .reads import Place, Reads, UnitRef, addr_of
from .values import Handle, Production, Unit

_MAX_LEVEL = 10
_SECONDS_PER_HOUR = 20
_INVENTORY_SLOTS = 6
_PLAYER_SLOTS = 16
_RACE_NUMBERS = {"human": 1, "orc": 2, "undead": 3, "nightelf": 4}
_CREEP_XP = (100, 120, 160, 220, 300)  # by the creep's level
_CREEP_XP_SHARE = {1: 0.8, 2: 0.7, 3: 0.6, 4: 0.5}  # by the hero's level


class Player(NamedTuple):
    """One player slot. Its figures are 0 unless it is `known`, and an unknown race is 0."""

    id: int
    race: int
    known: bool
    gold: int
    lumber: int
    food_used: int
    food_cap: int
    gold_gathered: int
    lumber_gathered: int


@attrs.frozen(kw_only=True)
class WorldState:
    """All that one player sees at one moment. It never updates."""

    clock: float
    me: int
    in_game: bool
    publish_count: int
    time_of_day: float
    is_night: bool
    gold: int
    lumber: int
    food_used: int
    food_cap: int
    players: list[Player]
    units: list[Unit]
    mine: list[Unit]
    heroes: list[Unit]
    creeps: list[Unit]
    foes: list[Unit]
    by_handle: dict[Handle, Unit]
    production: dict[Handle, Production]
    items: list[Any] = attrs.Factory(list)
    epoch: int = 1
    speed_pct: int = 100

    def unit_by_handle(self, handle: Handle) -> Unit | None:
        return self.by_handle.get(handle)

    def unit_by_addr(self, addr: int) -> Unit | None:
        return self.by_handle.get((addr, 0))

    def production_of(self, building: UnitRef) -> Production | None:
        return self.production.get((addr_of(building), 0))


class DerivedReads(Reads):
    """Adds nothing to what a side knows, so it answers alike over any `Knowledge`."""

    last_say_error = None

    def snapshot(self, max_age: float = 0.05) -> WorldState:
        """Always of this tick, so *max_age* changes nothing."""
        units, me, stock = self.units(), self.me(), self._pending.stock()
        return WorldState(
            clock=self.clock(),
            me=me,
            in_game=self.result() is None,
            publish_count=self._know.tick(),
            time_of_day=self.time_of_day(),
            is_night=self.is_night(),
            gold=stock.gold,
            lumber=stock.lumber,
            food_used=stock.food_used,
            food_cap=stock.food_cap,
            players=self.players(),
            units=units,
            mine=self.my_units(),
            heroes=self.my_heroes(),
            creeps=self.creeps(),
            foes=[unit for unit in units if unit.owner not in (me, CREEP_PLAYER)],
            by_handle={unit.handle: unit for unit in units},
            production={building.handle: work for building, work in self.all_production()},
        )

    def players(self) -> list[Player]:
        races = {
            unit.owner: _RACE_NUMBERS.get(UNITS[unit.type].race, 0)
            for unit, _, _ in self.last_seen("all")
        }
        me, stock, unknown = self.me(), self._pending.stock(), Stock(0, 0, 0, 0, 0, 0)
        return [
            Player(slot, races.get(slot, 0), slot == me, *(stock if slot == me else unknown))
            for slot in range(_PLAYER_SLOTS)
        ]

    def my_units(self, types: Collection[str] | None = None) -> list[Unit]:
        return self.units("me", types)

    def life_mana(self, u: UnitRef) -> dict[str, float] | None:
        now = self._now(u)
        if now is None:
            return None
        return {name: float(getattr(now, name)) for name in ("hp", "hp_max", "mana", "mana_max")}

    def current_order(self, u: UnitRef) -> dict[str, Any] | None:
        now = self._now(u)
        if now is None or now.order is None:
            return None
        return {"order": now.order, "target": now.order_target, "x": now.order_x, "y": now.order_y}

    def abilities(self, u: UnitRef) -> list[dict[str, Any]]:
        now = self._now(u)
        return [ability._asdict() for ability in now.abilities] if now else []

    def buffs(self, u: UnitRef) -> list[str]:
        now = self._now(u)
        return now.buffs if now else []

    def inventory(self, hero: UnitRef) -> list[None] | None:
        now = self._now(hero)
        return [None] * _INVENTORY_SLOTS if now and now.is_hero else None

    def xp_to_next(self, hero: UnitRef) -> int | None:
        now = self._now(hero)
        if now is None or not now.is_hero or now.xp is None:
            return None
        return 0 if now.level >= _MAX_LEVEL else self.hero_xp_needed(now.level + 1) - now.xp

    @staticmethod
    def hero_xp_needed(level: int) -> int:
        """The total for *level*. As in the SDK, a level below 2 gives level 2's."""
        level = max(2, level)
        return 50 * level * (level + 1) - 100

    @staticmethod
    def creep_xp(creep_level: int, hero_level: int) -> float:
        """The SDK's estimate, which is more than a creep gives in the simulated game."""
        listed = min(max(1, creep_level), len(_CREEP_XP))
        base = _CREEP_XP[listed - 1] + 100 * max(0, creep_level - listed)
        return base * _CREEP_XP_SHARE.get(hero_level, 0.0)

    def time_to_kill(self, attackers: Iterable[Unit], target: Unit) -> float | None:
        now = self._now(target) or target
        victim = self.stats(now)
        return time_to_kill(map(self.stats, attackers), victim, now.hp) if victim else None

    def time_of_day(self) -> float:
        return hour_of_day(self._know.tick())

    def seconds_until(self, hour: float) -> float:
        return (hour - self.time_of_day()) % 24 * _SECONDS_PER_HOUR

    def reachable(self, a: Place, b: Place) -> bool:
        return self.walk_path(a, b) is not None

    def visible(self, x: float, y: float) -> bool:
        """Whether the point is in sight of one of the units that `my_units` lists."""
        if not self._ground.contains(x, y):
            return False
        if self._know.full_sight:
            return True
        fog, night = FogGrid(self._know.game_map.size), self.is_night()
        cell = fog.cell(x, y)
        return any(
            fog.discs(UNITS[unit.type].sight[night])[fog.cell(unit.x, unit.y)] >> cell & 1
            for unit in self.my_units()
        )

    def creep_camps(self, link: float = 600.0) -> list[dict[str, Any]]:
        """The creeps in sight, in chains no more than *link* apart, nearest to our hall first."""
        camps, loose = [], self.creeps()
        while loose:
            members = [loose.pop(0)]
            for member in members:  # grows as it goes
                members += [creep for creep in loose if self.dist(creep, member) <= link]
                loose = [creep for creep in loose if creep not in members]
            camps.append(_camp(members))
        halls = (b for b in self.my_buildings() if UNITS[b.type].role == "hall")
        home: Place = next(halls, None) or (0.0, 0.0)
        return sorted(camps, key=lambda camp: self.dist((camp["x"], camp["y"]), home))

    # The simulated game has no items, screen, speed setting or computer captains.

    def items_on_ground(self) -> list[Any]:
        return []

    def selection(self) -> list[Unit]:
        return []

    def enemy_ai_plan(self, enemy_unit: UnitRef) -> None:
        return None

    def say(self, u: UnitRef, text: str, seconds: float = 4.0) -> bool:
        return True

    def set_speed(self, percent: int) -> bool:
        return True

    def status(self) -> dict[str, Any]:
        """Of the link to a running game, which there is none of."""
        unknown = ("pid", "periodMs", "collectUs", "collectMaxUs")
        lane = "lane role drains served faults budgetHits maxExecUs lastDrainUs laneServed refused"
        return {
            **dict.fromkeys(unknown),
            "publishes": self._know.tick(),
            "fastLane": dict.fromkeys(lane.split(), 0),
            "eventsDropped": 0,
        }


def _camp(members: list[Unit]) -> dict[str, Any]:
    return {
        "x": sum(creep.x for creep in members) / len(members),
        "y": sum(creep.y for creep in members) / len(members),
        "units": members,
        "level": sum(creep.level for creep in members),
        "max_level": max(creep.level for creep in members),
        "hp": sum(creep.hp for creep in members),
    }
