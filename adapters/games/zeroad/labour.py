"""Who gathers what."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from math import dist

from ....domain.advisor.fields import apportion
from ....domain.advisor.plan import Verdict
from .catalog import RESOURCES, WORKERS
from .orders import Orders
from .view import GameObject, Memory, Supply, View, within

FARMERS_PER_FIELD = 5
GLUT = 1500
_ROOM = {"food": 4, "wood": 4, "stone": 12, "metal": 12}
_BERRY_METRES = 45
_HUNT_METRES = 110
_DANGER_METRES = 60
_MOVES_AT_ONCE = 3
_SHARES = {
    "opening": {"food": 50, "wood": 50, "stone": 0, "metal": 0},
    "village": {"food": 44, "wood": 51, "stone": 5, "metal": 0},
    "town": {"food": 30, "wood": 38, "stone": 16, "metal": 16},
    "city": {"food": 32, "wood": 42, "stone": 10, "metal": 16},
}


def gatherers(view: View) -> Counter[str]:
    return Counter(unit.task for unit in view.own(*WORKERS) if unit.task in RESOURCES)


def dropsites(view: View, resource: str) -> list[GameObject]:
    return view.own("centre", "farmstead" if resource == "food" else "storehouse")


def carry_distance(sites: Sequence[GameObject], supply: Supply) -> float:
    """How far a load is carried."""
    return min((dist(site.at, supply.at) - site.radius for site in sites), default=1000.0)


def usual_shares(view: View, saving: Mapping[str, int]) -> dict[str, int]:
    """The shares of this phase, leaning away from what piles up unspent."""
    stage = "opening" if view.population < 32 and view.phase == "village" else view.phase
    spare = {one: view.stock[one] - saving.get(one, 0) for one in RESOURCES}
    return {
        one: round(share * min(13, max(1, 12 - spare[one] / 80)))
        for one, share in _SHARES[stage].items()
    }


def judge_shares(view: View, advised: Mapping[str, int]) -> Verdict:
    known = {"food"} | {supply.resource for supply in view.supplies}
    total = sum(advised.values())
    for one in RESOURCES:
        share = advised.get(one, 0) / max(total, 1)
        if share and one not in known:
            return Verdict("workers", False, f"no {one} has been found")
        if share >= 0.25 and view.stock[one] >= GLUT > min(view.stock.values()):
            return Verdict("workers", False, f"{one} is piling up already")
        if share < 0.15 and one in ("food", "wood") and view.stock[one] < 200:
            return Verdict("workers", False, f"it would starve us of {one}")
    return Verdict("workers", total > 0, "" if total else "it puts nobody to work")


class WorkerAssignment:
    """One decision's assignment of the workers that have no other order."""

    def __init__(self, memory: Memory, orders: Orders, shares: Mapping[str, int]) -> None:
        self._memory, self._view, self._orders = memory, memory.view, orders
        workers = orders.free(self._view.own(*WORKERS))
        self._workers = [one for one in workers if one.task not in ("build", "shelter")]
        self._have = Counter(one.task for one in self._workers)
        self._wanted = apportion(shares, len(self._workers))
        self._load = Counter(one.target for one in self._view.ours if one.task in RESOURCES)
        self._sorted: dict[str, list[tuple[float, Supply]]] = {}

    @property
    def fields_short(self) -> int:
        """How many more fields the food gatherers need, as the berries run out."""
        berries = sum(bush.amount for _, bush in self._supplies("food"))
        farmers = self._wanted["food"] - min(10, berries // 70)
        return -(-farmers // FARMERS_PER_FIELD) - self._view.counts["field"]

    def assign(self, *, rebalance: bool) -> None:
        for worker in self._orders.free(self._workers):
            if worker.task in ("idle", "march") or self._strayed(worker):
                self._assign_one(worker)
        if rebalance:
            for _ in range(_MOVES_AT_ONCE):
                self._move_one()
        for rider in self._orders.free(self._view.own("cavalry")):
            if rider.task in ("idle", "march"):
                self._hunt(rider)

    def _shortfall(self, resource: str) -> int:
        return self._wanted[resource] - self._have[resource]

    def _assign_one(self, worker: GameObject) -> None:
        # Women farm twice as fast as men, and men mine faster.
        knack = {"food": 3, "wood": 1} if worker.code == "woman" else {"food": -6}
        for resource in sorted(RESOURCES, key=lambda r: -self._shortfall(r) - knack.get(r, 0)):
            if (self._wanted[resource] or resource == "wood") and self._send(worker, resource):
                return

    def _move_one(self) -> None:
        source = min(RESOURCES, key=self._shortfall)
        for goal in sorted(RESOURCES, key=lambda one: -self._shortfall(one)):
            if self._shortfall(goal) < 1 or self._shortfall(goal) - self._shortfall(source) < 3:
                return
            able = [one for one in self._orders.free(self._workers) if one.task == source]
            suited = sorted(able, key=lambda one: (one.code == "woman") != (goal == "food"))
            if suited and self._send(suited[0], goal):
                return

    def _strayed(self, worker: GameObject) -> bool:
        """Left alone, a woodcutter follows the forest ever further from the storehouses."""
        if worker.task != "wood" or (worker.id + int(self._view.seconds) // 2) % 15:
            return False
        tree, best = self._by_id.get(worker.target or 0), self._supplies("wood")[:6]
        sites = dropsites(self._view, "wood")
        return bool(tree and best and carry_distance(sites, tree) > best[-1][0] + 20)

    def _send(self, worker: GameObject, resource: str) -> bool:
        places = [
            (2 * metres + dist(worker.at, supply.at) / 2 + 3 * self._load[supply.id], supply.id)
            for metres, supply in self._supplies(resource)[:60]
            if self._load[supply.id] < _ROOM[resource]
        ]
        if resource == "food" and not places:
            places = [
                (dist(worker.at, field.at), field.id)
                for field in self._view.own("field")
                if self._load[field.id] < FARMERS_PER_FIELD
            ]
        if not places:
            return False
        _, target = min(places)
        self._orders.gather(worker, target)
        self._load[target] += 1
        self._have[worker.task] -= 1
        self._have[resource] += 1
        return True

    def _hunt(self, rider: GameObject) -> None:
        sites = dropsites(self._view, "food")
        herd = [(carry_distance(sites, one), one.id) for one in self._view.supplies if one.game]
        if herd and min(herd)[0] < _HUNT_METRES:
            self._orders.gather(rider, min(herd)[1])

    @cached_property
    def _by_id(self) -> dict[int, Supply]:
        return {supply.id: supply for supply in self._view.supplies}

    def _supplies(self, resource: str) -> list[tuple[float, Supply]]:
        """Those safe to work, with the shortest haul first."""
        if resource not in self._sorted:
            sites = dropsites(self._view, resource)
            dangers = self._memory.buildings + self._memory.raiders
            reach = _BERRY_METRES if resource == "food" else self._view.size / 2
            self._sorted[resource] = sorted(
                (metres, one)
                for one in self._view.supplies
                if one.resource == resource and not one.game and one.amount >= 15
                if (metres := carry_distance(sites, one)) <= reach
                and not within(dangers, one.at, _DANGER_METRES)
            )
        return self._sorted[resource]
