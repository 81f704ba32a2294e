"""Where a building may stand. A side judges by what it knows, and the engine by the truth."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .ground import Ground, distance
from .maps import GameMap
from .tables import UnitType

ENTANGLE_RANGE = 900  # between the centres of tree and mine
HALL_CLEARANCE = 700  # likewise, for a hall that receives or entangles gold
NECROPOLIS_CLEARANCE = 500


class Plot(NamedTuple):
    """The ground that a building or a mine takes up."""

    kind: UnitType
    x: float
    y: float


def plot_at(game_map: GameMap, kind: UnitType, x: float, y: float) -> Plot:
    """Buildings snap to a grid of 32, and a haunted mine to the gold mine under the point."""
    if kind.role == "mine":
        for mine in game_map.mines:
            if distance(x, y, mine.x, mine.y) < kind.size:
                return Plot(kind, mine.x, mine.y)
    return Plot(kind, round(x / 32) * 32.0, round(y / 32) * 32.0)


def on_blight(x: float, y: float, finished: Iterable[Plot]) -> bool:
    for kind, source_x, source_y in finished:
        if kind.race == "undead":
            radius = 900 if kind.role in ("hall", "mine") else 600
            if distance(x, y, source_x, source_y) <= radius:
                return True
    return False


def site_fault(
    ground: Ground, plot: Plot, standing: Sequence[Plot], own_finished: Iterable[Plot]
) -> str | None:
    """Why *plot* cannot be built on, or None if it can."""
    kind, x, y = plot
    if kind.role == "mine":
        here = {other.kind.code for other in standing if (other.x, other.y) == (x, y)}
        return None if here == {"ngol"} else "there is no free gold mine there"
    clearance = 0
    if kind.role == "hall":
        clearance = NECROPOLIS_CLEARANCE if kind.race == "undead" else HALL_CLEARANCE
    for other, other_x, other_y in standing:
        apart = (kind.size + other.size) / 2
        if -apart < x - other_x < apart and -apart < y - other_y < apart:
            return "something stands there"
        if clearance and other.role == "mine" and distance(x, y, other_x, other_y) < clearance:
            return "too close to a gold mine"
    if not ground.fits(x, y, kind.size):
        return "the ground is not open"
    if kind.needs_blight and not on_blight(x, y, own_finished):
        return "it must stand on blight"
    return None
