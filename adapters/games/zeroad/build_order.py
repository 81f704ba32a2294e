"""What the rules want made, most urgent first, and where; and the purchases that follow.

The engine says which place is legal. A purchase that we cannot yet pay for holds its price back
from the rest.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from math import dist

from .catalog import BUILDINGS, INFANTRY, RESEARCH, RESOURCES, UNITS, WORKERS
from .labour import carry_distance, dropsites
from .orders import Orders
from .view import GameObject, Memory, Place, Purchase, Supply, View, towards, within

FULL_POPULATION = 150
RAMS_FOR_A_SIEGE = 3
_WOMEN = 45
# A house holds 5 or 10, by the race.
_BEDS = 8
# No advice takes us past these.
_MOST = {
    "woman": 70,
    "cavalry": 20,
    "ram": 8,
    "field": 14,
    "storehouse": 10,
    "farmstead": 4,
    "barracks": 4,
    "tower": 4,
    "forge": 2,
    "market": 1,
    "arsenal": 2,
}
_MOST_PLACES = 400
_LANE_METRES = 4
_FARMLAND_METRES = 44
_LONG_HAUL_METRES = 24
_GROVE_METRES = 28
# A square grid, from its middle outward.
_SPIRAL = sorted(
    ((x, z) for x in range(-30, 31) for z in range(-30, 31)), key=lambda p: p[0] ** 2 + p[1] ** 2
)
SiteFinder = Callable[[str, Sequence[Place]], Place | None]

_BATCH = 5
_RAM_POPULATION = 3
_CREWS = {"house": 3, "barracks": 5, "forge": 4, "market": 5, "arsenal": 8, "tower": 4}
_RETRY_SECONDS = 30


def room(view: View) -> int:
    return view.housing - view.population


def objection(view: View, code: str) -> str | None:
    """Why making *code* now would be a waste, if it would."""
    if code not in view.offers:
        return f"nothing can make {code} now"
    if view.counts[code] >= _MOST.get(code, 1000):
        return f"we have enough of {code}"
    if code == "house" and room(view) + _BEDS * view.making["house"] > 35:
        return "there is housing to spare"
    if code in UNITS and code != "ram" and view.population >= FULL_POPULATION:
        return "the population is full"
    return None


def needs_house(view: View) -> bool:
    trainers = len(view.own("centre", "barracks", "arsenal"))
    coming = _BEDS * view.making["house"]
    return view.housing + coming < FULL_POPULATION + 15 and room(view) + coming < 3 + 5 * trainers


def _soldiers(view: View) -> list[str]:
    """A batch from each trainer: of the rarer kind, or of the other if that cannot be paid for."""
    kinds = sorted(INFANTRY, key=view.counts.__getitem__)
    return [code for code in kinds for _ in view.own("centre", "barracks")]


def usual_purchases(
    memory: Memory, *, fields_short: int, arming: bool, surveying: bool
) -> Iterator[str]:
    """With *arming*, soldiers come first. *surveying* allows the slow search for new dropsites."""
    view = memory.view
    have, people, phase = view.counts, view.population, view.phase
    if arming:
        yield from _soldiers(view)
    if fields_short > 0 and view.making["field"] < 2:
        yield "field"
    for code in ("storehouse", "farmstead"):
        if surveying and not view.making[code] and unserved(view, code):
            yield code
    if people >= 62:
        yield from ("town", "city")
    if have["woman"] < _WOMEN:
        yield "woman"
    targets = {
        "axes": (people >= 24) + (phase != "village" and have["city"]),
        "barracks": (people >= 28) + (people >= 48) + (people >= 75),
        "farmstead": have["field"] >= 3,
        "plows": (have["field"] >= 3) + have["city"],
        "arsenal": 1,
        "ram": RAMS_FOR_A_SIEGE + 1,
        # The city phase takes three buildings of the town phase.
        "forge": 2,
        "market": 1,
        "baskets": people >= 55,
        "weapons": 4 * have["city"] if have["ram"] else 2 * have["city"],
        "armour": 4 * have["city"] if have["ram"] else 2 * have["city"],
    }
    yield from (code for code, target in targets.items() if have[code] < target)
    yield from _soldiers(view)


def places_for(code: str, radius: float, memory: Memory) -> list[Place]:
    view, home = memory.view, memory.home
    places: Iterable[Place]
    if code == "field":
        sites = dropsites(view, "food")
        ring = [place for site in sites for place in _around(site.at, 3, site.radius + 24)]
        places = sorted(ring, key=lambda p: min(dist(p, s.at) - s.radius for s in sites))
    elif code in ("storehouse", "farmstead") and (groves := unserved(view, code)):
        places = (place for one in groves for place in _around(one.at, 4, 20))
    else:
        # Houses go behind the centre and the rest before it, with the farmland left between.
        metres = -30 if code == "house" else 70 if code == "tower" else 40
        around = _around(towards(home, memory.enemy_home, metres), 6, 170)
        places = (place for place in around if _apart(place, home) > _FARMLAND_METRES + radius - 4)
    clear = (place for place in places if _is_clear(view, code, place, radius))
    return list(islice(clear, _MOST_PLACES))


def unserved(view: View, code: str) -> list[Supply]:
    """The supplies that most need a storehouse, or a farmstead, beside them."""
    for resource in ("food",) if code == "farmstead" else ("wood", "metal", "stone"):
        sites = dropsites(view, resource)
        known = [one for one in view.supplies if one.resource == resource and not one.game]
        near = [one for one in known if carry_distance(sites, one) <= _LONG_HAUL_METRES]
        hands = sum(one.task == resource for one in view.ours)
        if sum(one.amount for one in near) >= max(300, 60 * hands) or hands < 3:
            continue
        far = [one for one in known if carry_distance(sites, one) > _LONG_HAUL_METRES]
        yields = [
            (_amount_near(far, one) / (100 + carry_distance(sites, one)), one)
            for one in far
            if one.in_territory
        ]
        best: list[Supply] = []
        for _, one in sorted(yields, reverse=True):
            if _amount_near(far, one) >= 600 and not _amount_near(best, one):
                best.append(one)
        if best:
            return best
    return []


def _amount_near(supplies: Iterable[Supply], centre: Supply) -> int:
    return sum(one.amount for one in supplies if dist(one.at, centre.at) <= _GROVE_METRES)


def _around(centre: Place, step: int, reach: float) -> Iterator[Place]:
    for x, z in _SPIRAL:
        if (x * x + z * z) * step * step > reach * reach:
            return
        yield [round(centre[0]) + x * step, round(centre[1]) + z * step]


def _apart(one: Place, other: Place) -> float:
    return max(abs(one[0] - other[0]), abs(one[1] - other[1]))


def _is_clear(view: View, code: str, place: Place, radius: float) -> bool:
    if dist(place, (view.size / 2, view.size / 2)) > view.size / 2 - 12 - radius:
        return False
    for other in view.buildings:
        lane = 0.5 if "field" in (code, other.code) else _LANE_METRES
        if _apart(place, other.at) < radius + other.radius + lane:
            return False
    return True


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
