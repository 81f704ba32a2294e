"""One decision's commands, in the engine's form. Each unit takes one order: the first."""

from collections.abc import Iterable

from ....domain.frozen import Json, JsonObject
from .view import Place, Thing


class Orders:
    def __init__(self) -> None:
        self.commands: list[JsonObject] = []
        self._taken: set[int] = set()

    def free(self, things: Iterable[Thing]) -> list[Thing]:
        return [thing for thing in things if thing.id not in self._taken]

    def keep(self, things: Iterable[Thing]) -> None:
        """Leave them to what they are doing."""
        self._taken.update(thing.id for thing in things)

    def gather(self, worker: Thing, supply: int) -> None:
        self._give("gather", [worker], target=supply)

    def construct(self, builders: Iterable[Thing], template: str, place: Place) -> None:
        self._give("construct", builders, place, template=template, angle=0, autorepair=True)

    def help_build(self, builders: Iterable[Thing], foundation: Thing) -> None:
        self._give("repair", builders, target=foundation.id)

    def walk(self, units: Iterable[Thing], place: Place) -> None:
        self._give("walk", units, place)

    def march(self, units: Iterable[Thing], place: Place) -> None:
        """Walk, and fight the units on the way."""
        targets = {"attack": ["Unit"]}
        self._give("attack-walk", units, place, targetClasses=targets, allowCapture=False)

    def attack(self, units: Iterable[Thing], target: Thing, *, capture: bool = False) -> None:
        others = [unit for unit in units if unit.target != target.id]
        self._give("attack", others, target=target.id, allowCapture=capture)

    def shelter(self, units: Iterable[Thing], building: Thing) -> None:
        self._give("garrison", units, target=building.id)

    def empty(self, buildings: Iterable[Thing]) -> None:
        self.commands.append({"type": "unload-all", "garrisonHolders": [b.id for b in buildings]})

    def train(self, building: Thing, template: str, count: int) -> None:
        self._give("train", [building], template=template, count=count)

    def research(self, building: Thing, template: str) -> None:
        self.keep([building])
        self.commands.append({"type": "research", "entity": building.id, "template": template})

    def barter(self, sell: str, buy: str) -> None:
        self.commands.append({"type": "barter", "sell": sell, "buy": buy, "amount": 100})

    def _give(
        self, kind: str, things: Iterable[Thing], place: Place | None = None, **details: Json
    ) -> None:
        if chosen := self.free(things):
            self.keep(chosen)
            where = {} if place is None else {"x": place[0], "z": place[1]}
            ids = [thing.id for thing in chosen]
            self.commands.append({"type": kind, "entities": ids, **where, **details})
