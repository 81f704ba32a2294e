"""Workers by task. The SDK reports no tasks, and leaves out those inside a mine or building."""

from collections.abc import Collection

import attrs

from ....games.rts import ORDER, Game, Handle, Unit
from .holdings import Holdings
from .unit_types import food, is_soldier, tally

TASKS = ("gold", "lumber", "building", "idle", "other")
MINE_PLACES = 5
_BURROW_PLACES = 4
_HARVEST, _RETURN = ORDER["harvest"], ORDER["returnresources"]
_GATHERING = (_HARVEST, _RETURN)
_LONGEST_DIP = 5.0  # between two looks at a worker that goes in and out of a plain mine


@attrs.frozen
class Crew:
    """*visible* lists, by task, the workers that can take an order. *hidden* counts the rest.

    *at_mine* counts those last seen harvesting from each mine.
    """

    visible: dict[str, list[Unit]]
    hidden: dict[str, int]
    at_mine: dict[Handle, int]

    def count(self, task: str) -> int:
        return len(self.visible[task]) + self.hidden.get(task, 0)

    @property
    def workers(self) -> int:
        """All of them but the ghouls."""
        return sum(map(self.count, TASKS)) - sum(u.type == "ugho" for u in self.visible["lumber"])

    def lend(self, code: str, place: tuple[float, float]) -> Unit | None:
        """Take a worker off its task: an idle one, or else one that chops, or else a miner."""
        for task in ("idle", "lumber", "gold"):
            if worker := Game.nearest([u for u in self.visible[task] if u.type == code], place):
                self.visible[task].remove(worker)
                self.hidden["building"] = self.hidden.get("building", 0) + 1
                return worker
        return None


def soldiers(own: Holdings) -> list[Unit]:
    """The army without summons, militia and ghouls that cut lumber."""
    return [
        unit
        for unit in own.army
        if is_soldier(unit.type) and not (unit.type == "ugho" and unit.order in _GATHERING)
    ]


class Workforce:
    """Remembers, by handle, what each worker last harvested: one with cargo may not show it."""

    def __init__(self, g: Game) -> None:
        self._g = g
        self._looked = -1.0
        self._harvests: dict[Handle, tuple[Handle, float]] = {}

    def look(self, now: float) -> None:
        self._looked = now
        for worker in self._g.my_workers() or ():
            if worker.order == _HARVEST:
                if target := worker.task_target or worker.order_target:
                    self._harvests[worker.handle] = target, now
            elif worker.order not in (_RETURN, None):
                self.forget(worker.handle)

    def sent(self, worker: Unit, mine: Unit) -> None:
        """A worker can go in and come out with cargo before the next look."""
        self._harvests[worker.handle] = mine.handle, self._g.clock() or 0.0

    def forget(self, handle: Handle) -> None:
        self._harvests.pop(handle, None)

    def crew(self, own: Holdings) -> Crew:
        mines = {mine.handle for mine in (*own.known_mines, *own.mines)}
        depots = {building.handle for building in own.buildings} - mines
        visible: dict[str, list[Unit]] = {task: [] for task in TASKS}
        for worker in own.workers:
            visible[self._task(worker, mines, depots)].append(worker)
        for unit in own.army:
            if unit.type == "ugho" and unit.order in _GATHERING:
                visible["lumber"].append(unit)
            elif unit.type == "hmil":
                visible["other"].append(unit)
        at_mine = tally([target for target, _ in self._harvests.values() if target in mines])
        crew = Crew(visible, self._hidden(own, at_mine), at_mine)
        if own.mines and (unseen := crew.count("gold") - sum(at_mine.values())) > 0:
            # The first wisps go into their mine before anyone looks.
            at_mine[own.mines[0].handle] = at_mine.get(own.mines[0].handle, 0) + unseen
        return crew

    def _task(self, worker: Unit, mines: Collection[Handle], depots: Collection[Handle]) -> str:
        if self._g.is_constructing(worker):
            return "building"
        order, target = worker.order, worker.task_target or worker.order_target
        if order == 0 and not worker.has_task:
            return "idle"
        if target in mines:
            return "gold"
        if order not in (_HARVEST, _RETURN, None):
            return "other"
        if target is None or target in depots:
            if worker.handle not in self._harvests:
                return "other"
            target, _ = self._harvests[worker.handle]
        return "gold" if target in mines else "lumber"

    def _hidden(self, own: Holdings, worked: Collection[Handle]) -> dict[str, int]:
        """Share out the missing workers among the places where one can hide."""
        race = own.race and own.race.code
        places = {"building": 0, "gold": 0, "other": 0}
        if race in ("orc", "nightelf"):
            places["building"] = sum(site.type != "egol" for site in own.foundations)
        if race == "nightelf":
            places["gold"] = MINE_PLACES * len(own.mines)
        elif race in ("human", "orc"):
            places["gold"] = len({*worked, *(mine.handle for mine in own.mines)})
            places["other"] = _BURROW_PLACES * sum(b.type == "otrb" for b in own.finished)
            if places["other"] and self._looked >= 0:
                # Only memory tells a peon in a mine from one in a burrow.
                places["gold"] = min(places["gold"], self._last_seen_mining(own, worked))

        if not any(places.values()):
            return {}
        missing = _unexplained_food(own)
        if missing is None:
            missing = places["building"] + self._last_seen_mining(own, worked)
        hidden = {}
        for task, room in places.items():
            hidden[task] = max(0, min(room, missing))
            missing -= hidden[task]
        return hidden

    def _last_seen_mining(self, own: Holdings, mines: Collection[Handle]) -> int:
        in_sight = {unit.handle for unit in (*own.workers, *own.army)}
        stays_inside = own.race is not None and own.race.mine == "egol"
        return sum(
            handle not in in_sight and (stays_inside or self._looked - seen <= _LONGEST_DIP)
            for handle, (target, seen) in self._harvests.items()
            if target in mines
        )


def _unexplained_food(own: Holdings) -> int | None:
    """A hidden worker still eats one food. None if we own something whose food is unknown."""
    used = own.stock.get("food_used")
    started = [w.queue[0] for _, w in own.work if w.kind == "queue" and w.queue and not w.blocked]
    eaters = [unit.type for unit in (*own.workers, *own.army)]
    eaters += [code for code in started if code[0] != "R"]  # research eats nothing
    eaten = list(map(food, eaters))
    return None if used is None or None in eaten else used - sum(filter(None, eaten))
