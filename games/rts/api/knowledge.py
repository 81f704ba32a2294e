"""The seam between a match and a player: what one side knows, and the commands it sends."""

from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from ..maps import GameMap
from ..placement import Plot
from ..tables import BUILDINGS, UNITS
from .values import Event, Production, Unit

MAX_UNITS_PER_COMMAND = 1000
_JSON_NAMES = {
    "learn": {"code": "ability"},
    "cast": {"code": "spell"},
    "revive": {"target": "hero"},
}


class Stock(NamedTuple):
    gold: int
    lumber: int
    food_used: int
    food_cap: int
    gold_gathered: int
    lumber_gathered: int


class FallenHero(NamedTuple):
    addr: int
    code: str
    level: int
    died: int  # the tick
    reviving: bool


class Knowledge(Protocol):
    """All that one side knows between two ticks, as plain values. No read changes the match."""

    player: int
    game_map: GameMap
    full_sight: bool

    def tick(self) -> int: ...

    def result(self) -> str | None:
        """`win`, `loss` or `draw` once the match is over."""

    def stock(self) -> Stock: ...

    def tech(self) -> Mapping[str, int]:
        """Research levels, and how many finished buildings count as each code."""

    def own(self, group: int) -> Sequence[Unit]:
        """The side's WORKERS, ARMY or BUILDINGS, less those inside a mine or building."""

    def own_of_types(self, group: int, types: Container[str]) -> list[Unit]:
        """A new list of those of `own` that have one of these *types*."""

    def in_sight(self, owner: int | None = None) -> Sequence[Unit]:
        """Enemies, creeps and mines that the side sees, by addr: all, or one *owner*'s."""

    def mines(self) -> Sequence[Unit]:
        """Plain, haunted and entangled mines that it owns, sees or remembers, by addr."""

    def find(self, addr: int) -> Unit | None:
        """One of `own` or `in_sight`."""

    def remembered(self) -> Mapping[int, tuple[Unit, int]]:
        """By addr, what is out of sight as it was last seen, and the tick of that."""

    def production(self, addr: int) -> Production | None: ...

    def all_production(self) -> list[tuple[Unit, Production]]:
        """A new list of the busy buildings, in the order of `own`."""

    def fallen(self) -> Iterable[FallenHero]: ...

    def tree_life(self) -> Mapping[int, int]:
        """By cell, the lumber last seen in each tree that has been cut."""

    def listen(self, kinds: Collection[str]) -> None:
        """From now on, keep events of these kinds only."""

    def drain_events(self) -> list[Event]: ...


class Command(NamedTuple):
    """One command of the bot API. Units and targets are addrs."""

    do: str
    units: tuple[int, ...]
    x: float | None = None
    y: float | None = None
    target: int | None = None
    code: str | None = None  # what to make, learn or cast
    queue: str | None = None
    force: bool = False
    on: bool = True

    def to_json(self) -> dict[str, Any]:
        """A JSON object with the API's parameter names, less those at their defaults."""
        names = _JSON_NAMES.get(self.do, {})
        return {
            names.get(field, field): list(self.units) if field == "units" else value
            for field, value in zip(self._fields, self, strict=True)
            if value is not self._field_defaults.get(field)
        }

    @classmethod
    def from_json(cls, action: object) -> "Command":
        """Read what `to_json` wrote, or the same with `unit` for `units`.

        Raises ValueError for any other shape. `Desk.submit` judges the values.
        """
        if not isinstance(action, Mapping) or not isinstance(do := action.get("do"), str):
            raise ValueError("an action is an object with a text in 'do'")
        units = action["units"] if "units" in action else [action.get("unit")]
        if not isinstance(units, list) or not 0 < len(units) <= MAX_UNITS_PER_COMMAND:
            raise ValueError(f"'units' is a list of 1 to {MAX_UNITS_PER_COMMAND} ids")
        names = _JSON_NAMES.get(do, {})
        rest = [action.get(names.get(key, key), none) for key, none in cls._field_defaults.items()]
        return cls(do, tuple(units), *rest)


class PendingOrders:
    """Commands wait for the next tick, yet gold promised to one must not pay for another."""

    def __init__(self, know: Knowledge) -> None:
        self.know = know
        self.ground = know.game_map.ground
        self.turn_page()

    def turn_page(self) -> None:
        self.gold = self.lumber = self.food = 0
        self.started: dict[int, Production] = {}  # by building
        self.orders: dict[int, int] = {}  # by unit
        self.sites: list[Plot] = []
        self.learned: list[tuple[int, str]] = []
        self.revived: list[int] = []

    def stock(self) -> Stock:
        stock = self.know.stock()
        if not self.started:
            return stock
        gold, lumber, food, *rest = stock
        return Stock(gold - self.gold, lumber - self.lumber, food + self.food, *rest)

    def production(self, addr: int) -> Production | None:
        return self.started.get(addr) or self.know.production(addr)

    def promise(self, building: Unit, code: str, gold: int, lumber: int, seconds: float) -> None:
        kind = UNITS.get(code)
        self.gold += gold
        self.lumber += lumber
        if work := self.production(building.addr):
            work = work._replace(queue=[*work.queue, code])
        elif kind and kind.is_building:
            work = Production(building.handle, "upgrade", [], seconds, 0.0, False)
        else:
            work = Production(building.handle, "queue", [code], seconds, 0.0, False)
            self.food += kind.food if kind else 0
        self.started[building.addr] = work

    def queued_at(self, makers: tuple[str, ...]) -> list[str]:
        """Every code in the queues of the side's buildings of these types."""
        return [
            code
            for building in self.know.own_of_types(BUILDINGS, makers)
            if (work := self.production(building.addr))
            for code in work.queue
        ]

    def mines(self) -> list[Unit]:
        """One unit for each mine not known to be gone: what covers it, or else the mine itself."""
        return list({(mine.x, mine.y): mine for mine in self.know.mines()}.values())

    def standing(self) -> list[Plot]:
        """The side's buildings, and all the buildings and mines that it sees or remembers."""
        memories = [unit for unit, _ in self.know.remembered().values()]
        known = [*self.know.own(BUILDINGS), *self.know.in_sight(), *memories]
        return [Plot(kind, u.x, u.y) for u in known if not (kind := UNITS[u.type]).speed]

    def finished(self) -> list[Plot]:
        return [Plot(UNITS[b.type], b.x, b.y) for b in self.know.own(BUILDINGS) if b.finished]
