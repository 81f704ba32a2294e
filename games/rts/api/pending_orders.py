"""What a side knows, plus what it has already ordered in this tick."""

from ..placement import Plot
from ..tables import BUILDINGS, UNITS
from .knowledge import Knowledge, Stock
from .values import Production, Unit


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
            for building in self.know.own(BUILDINGS)
            if building.type in makers and (work := self.production(building.addr))
            for code in work.queue
        ]

    def known(self) -> list[Unit]:
        """The side's buildings, and all that it sees or remembers."""
        know = self.know
        memories = [unit for unit, _ in know.remembered().values()]
        return [*know.own(BUILDINGS), *know.in_sight(), *memories]

    def mines(self) -> list[Unit]:
        """One unit for each mine not known to be gone: what covers it, or else the mine itself."""
        return list({(mine.x, mine.y): mine for mine in self.know.mines()}.values())

    def standing(self) -> list[Plot]:
        return [
            Plot(kind, unit.x, unit.y)
            for unit in self.known()
            if not (kind := UNITS[unit.type]).speed
        ]

    def finished(self) -> list[Plot]:
        return [Plot(UNITS[b.type], b.x, b.y) for b in self.know.own(BUILDINGS) if b.finished]
