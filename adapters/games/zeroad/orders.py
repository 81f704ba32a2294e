"""One decision's commands, in the engine's form. Each unit takes one order: the first."""

from collections.abc import Iterable

from ....domain.frozen import Json, JsonObject
from .view import GameObject, Place


class Orders:
    """The commands of one step, as they are collected."""

    def __init__(self) -> None:
        self.commands: list[JsonObject] = []
        self._taken: set[int] = set()

    def free(self, objects: Iterable[GameObject]) -> list[GameObject]:
        return [each for each in objects if each.id not in self._taken]

    def keep(self, objects: Iterable[GameObject]) -> None:
        """Leave them to what they are doing."""
        self._taken.update(each.id for each in objects)

    def gather(self, worker: GameObject, supply: int) -> None:
        self._give("gather", [worker], target=supply)

    def construct(self, builders: Iterable[GameObject], template: str, place: Place) -> None:
        self._give("construct", builders, place, template=template, angle=0, autorepair=True)

    def help_build(self, builders: Iterable[GameObject], foundation: GameObject) -> None:
        self._give("repair", builders, target=foundation.id)

    def walk(self, units: Iterable[GameObject], place: Place) -> None:
        self._give("walk", units, place)

    def march(self, units: Iterable[GameObject], place: Place) -> None:
        """Walk, and fight the units on the way."""
        targets = {"attack": ["Unit"]}
        self._give("attack-walk", units, place, targetClasses=targets, allowCapture=False)

    def attack(
        self, units: Iterable[GameObject], target: GameObject, *, capture: bool = False
    ) -> None:
        others = [unit for unit in units if unit.target != target.id]
        self._give("attack", others, target=target.id, allowCapture=capture)

    def shelter(self, units: Iterable[GameObject], building: GameObject) -> None:
        self._give("garrison", units, target=building.id)

    def empty(self, buildings: Iterable[GameObject]) -> None:
        self.commands.append({"type": "unload-all", "garrisonHolders": [b.id for b in buildings]})

    def train(self, building: GameObject, template: str, count: int) -> None:
        self._give("train", [building], template=template, count=count)

    def research(self, building: GameObject, template: str) -> None:
        self.keep([building])
        self.commands.append({"type": "research", "entity": building.id, "template": template})

    def barter(self, sell: str, buy: str) -> None:
        self.commands.append({"type": "barter", "sell": sell, "buy": buy, "amount": 100})

    def _give(
        self, kind: str, objects: Iterable[GameObject], place: Place | None = None, **details: Json
    ) -> None:
        if chosen := self.free(objects):
            self.keep(chosen)
            where = {} if place is None else {"x": place[0], "z": place[1]}
            ids = [each.id for each in chosen]
            self.commands.append({"type": kind, "entities": ids, **where, **details})
