"""Where a building could go, best first. The engine says which of the places is legal."""

from collections.abc import Iterable, Iterator
from itertools import islice
from math import dist

from .labour import carry_distance, dropsites
from .memory import Memory
from .view import Place, Supply, View, towards

_MOST_PLACES = 400
_LANE_METRES = 4
_FARMLAND_METRES = 44
_LONG_HAUL_METRES = 24
_GROVE_METRES = 28
# A square grid, from its middle outward.
_SPIRAL = sorted(
    ((x, z) for x in range(-30, 31) for z in range(-30, 31)), key=lambda p: p[0] ** 2 + p[1] ** 2
)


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
