"""What the rules want made, most urgent first, and where. The engine says which place is legal."""

from collections.abc import Iterable, Iterator
from itertools import islice
from math import dist

from .catalog import INFANTRY, UNITS
from .labour import carry_distance, dropsites
from .memory import Memory
from .view import Place, Supply, View, towards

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
