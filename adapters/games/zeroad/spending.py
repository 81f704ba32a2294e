"""Order purchases. One that we cannot yet pay for holds its price back from the rest."""

from collections import Counter
from collections.abc import Callable, Sequence
from math import dist

from .build_order import objection, places_for, room
from .catalog import BUILDINGS, RESEARCH, RESOURCES, WORKERS
from .memory import Memory
from .orders import Orders
from .view import GameObject, Place, Purchase, within

SiteFinder = Callable[[str, Sequence[Place]], Place | None]

_BATCH = 5
_RAM_POPULATION = 3
_CREWS = {"house": 3, "barracks": 5, "forge": 4, "market": 5, "arsenal": 8, "tower": 4}
_RETRY_SECONDS = 30


class Spending:
    """The purchases of one step, and the resources that are left for more.

    *no_site* lasts the match: when each code last found no place.
    """

    def __init__(
        self, memory: Memory, orders: Orders, find_site: SiteFinder, no_site: dict[str, float]
    ) -> None:
        self._memory, self._view, self._orders = memory, memory.view, orders
        self._find_site, self._no_site = find_site, no_site
        self._left = dict(self._view.stock)
        self._room = room(self._view)
        self._handled: set[str] = set()
        self._laid = False
        self.saving: Counter[str] = Counter()

    def lacks_site(self, code: str) -> bool:
        return self._view.seconds < self._no_site.get(code, -_RETRY_SECONDS) + _RETRY_SECONDS

    def objection(self, code: str) -> str | None:
        if self.lacks_site(code):
            return f"there is no place for {code}"
        return objection(self._view, code)

    def buy(self, code: str) -> bool:
        """Order *code* or else save for it, unless it would be a waste."""
        if code in self._handled or self.objection(code):
            return False
        offer = self._view.offers[code]
        if code in BUILDINGS or code in RESEARCH:
            self._handled.add(code)
        makers = self._orders.free(self._view.own(*offer.makers))
        if code not in BUILDINGS:
            # Research waits its turn behind one batch; training would only tie up the stock.
            makers = [one for one in makers if _can_queue(one, research=code in RESEARCH)]
        most = 1 if code in self._handled else self._batch(code)
        if not makers or most < 1:
            return False
        count = min([most, *(self._left[r] // cost for r, cost in offer.cost.items() if cost)])
        bought = count >= 1 and self._order(code, offer, makers, count)
        for resource, cost in offer.cost.items():
            self._left[resource] -= cost * max(count, 1)
            self.saving[resource] += 0 if bought else cost
        return bought

    def _batch(self, code: str) -> int:
        return min(1, self._room // _RAM_POPULATION) if code == "ram" else min(_BATCH, self._room)

    def _order(self, code: str, offer: Purchase, makers: Sequence[GameObject], count: int) -> bool:
        if code in BUILDINGS:
            return self._place_building(code, offer)
        maker = min(makers, key=lambda one: (len(one.queue), one.code == "centre"))
        if code in RESEARCH:
            self._orders.research(maker, offer.template)
        else:
            self._orders.train(maker, offer.template, count)
            self._room -= count * (_RAM_POPULATION if code == "ram" else 1)
        return True

    def _place_building(self, code: str, offer: Purchase) -> bool:
        if self._laid:  # The engine has not seen the first, and might give its place again.
            return False
        place = self._find_site(offer.template, places_for(code, offer.radius, self._memory))
        if place is None:
            self._no_site[code] = self._view.seconds
            return False
        crew = self._builders(code, place, offer.makers)
        self._orders.construct(crew, offer.template, place)
        self._laid = bool(crew)
        return self._laid

    def _builders(
        self, code: str, place: Place, kinds: Sequence[str] = WORKERS
    ) -> list[GameObject]:
        def reluctance(worker: GameObject) -> float:
            farmer = worker.task == "food" and code not in ("field", "farmstead")
            man_on_field = code == "field" and worker.code != "woman"
            return dist(worker.at, place) + 60 * (farmer or man_on_field)

        able = [
            one
            for one in self._orders.free(self._view.own(*kinds))
            if one.task in ("idle", *RESOURCES)
        ]
        return sorted(able, key=reluctance)[: min(_CREWS.get(code, 3), 1 + len(able) // 6)]

    def finish_foundations(self) -> None:
        manned = {one.target for one in self._view.ours if one.task == "build"}
        for site in self._view.buildings:
            abandoned = not site.finished and site.id not in manned
            if abandoned and not within(self._memory.raiders, site.at, 50):
                self._orders.help_build(self._builders(site.code, site.at), site)

    def barter(self) -> None:
        plenty = max(RESOURCES, key=self._left.__getitem__)
        scarce = min(RESOURCES, key=self._left.__getitem__)
        if self._view.own("market") and self._left[plenty] >= 500 and self._left[scarce] < 0:
            self._orders.barter(plenty, scarce)


def _can_queue(maker: GameObject, *, research: bool) -> bool:
    return not any(code in RESEARCH for code in maker.queue) if research else not maker.queue
