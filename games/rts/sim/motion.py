"""Walking, and standing room.

A walker sleeps for a few ticks and then covers the whole distance at once. Walkers pass through
each other, but a unit that stops claims a spot that no other unit of its side may have. That
spreads an army out, and limits how many can reach one target.
"""

from math import ceil, sqrt

from ..ground import distance, ring
from .entity import Act, Entity
from .world import World

SPOT = 80
LONG_STRIDE, SHORT_STRIDE = 5, 2  # ticks between steps: far from hostiles, and near them
_SPOTS_ACROSS = 1024
_SPOT_ORIGIN = SPOT * _SPOTS_ACROSS // 2
WALKS: set[Act] = set()


def walks(act: Act) -> Act:
    """Mark an act that only walks on while its unit has a path, so that a tick can skip it."""
    WALKS.add(act)
    return act


def catch_up(world: World, unit: Entity) -> None:
    """Move *unit* as far along its path as it has walked by now."""
    now = world.tick
    left = unit.speed * (now - unit.walked_to)
    if not left:
        return
    unit.walked_to = unit.stepped_at = now
    x, y, path = unit.x, unit.y, unit.path
    while path:
        to_x, to_y = path[-1]
        dx, dy = to_x - x, to_y - y
        leg = sqrt(dx * dx + dy * dy)
        if leg > left + 0.001:
            x += dx * left / leg
            y += dy * left / leg
            break
        x, y, left = to_x, to_y, left - leg
        path.pop()
    unit.x, unit.y, unit.snapshot = x, y, None
    cell = world.fog.cell(x, y)
    if cell != unit.cell:
        world.leave_cell(unit)
        world.enter_cell(unit, cell)


def halt(world: World, unit: Entity) -> None:
    if unit.path:
        catch_up(world, unit)
        unit.path = []
        world.release_spot(unit)


def head_for(world: World, unit: Entity, x: float, y: float, short_by: float = 0) -> None:
    """Set a path to the point, or one that stops *short_by* before it."""
    path = world.ground.route(world.blocked, unit.x, unit.y, x, y)
    if short_by:
        from_x, from_y = path[1] if len(path) > 1 else (unit.x, unit.y)
        leg = distance(from_x, from_y, x, y)
        if leg > short_by:
            path[0] = x + (from_x - x) * short_by / leg, y + (from_y - y) * short_by / leg
        elif len(path) > 1:
            del path[0]
    unit.path, unit.walked_to = path, world.tick
    if unit.spot:
        world.release_spot(unit)


def stride(world: World, unit: Entity, longest: int = 0) -> None:
    """Sleep for the next stretch of the path, or until its end."""
    if not longest:
        threats = unit.side.threats
        near_hostiles = threats and world.alarm[unit.cell] & threats
        longest = SHORT_STRIDE if near_hostiles else LONG_STRIDE
    x, y = unit.path[0]
    dx, dy = x - unit.x, y - unit.y
    to_go = sqrt(dx * dx + dy * dy) / unit.speed
    unit.wake = wake = world.tick + (longest if to_go > longest else ceil(to_go - 1e-6) or 1)
    world.due[wake].append(unit)


def reached(world: World, unit: Entity, x: float, y: float, within: float = 0) -> bool:
    """Whether *unit* is *within* reach of a fixed point. If not, it walks on."""
    if not unit.path:
        dx, dy = x - unit.x, y - unit.y
        if dx * dx + dy * dy <= (within + 1) * (within + 1):
            return True
        head_for(world, unit, x, y, within)
    stride(world, unit)
    return False


def claim_spot(
    world: World, unit: Entity, rings: int, near: Entity | None = None, within: float = 0
) -> bool:
    """Claim the spot underfoot, or else set off for the closest free one, *within* reach of *near*.

    False if there is none in so many *rings*.
    """
    taken = unit.side.spots
    col, row = int((unit.x + _SPOT_ORIGIN) / SPOT), int((unit.y + _SPOT_ORIGIN) / SPOT)
    here = row * _SPOTS_ACROSS + col
    unit.path = []
    if here in taken:
        middle_x, middle_y = (col + 0.5) * SPOT - _SPOT_ORIGIN, (row + 0.5) * SPOT - _SPOT_ORIGIN
        for radius in range(1, rings + 1):
            free = [
                (distance(x, y, unit.x, unit.y), x * x + y * y, x, y, spot)
                for dx, dy in ring(radius)
                if (spot := here + dy * _SPOTS_ACROSS + dx) not in taken
                for x, y in [(middle_x + dx * SPOT, middle_y + dy * SPOT)]
                if near is None or distance(x, y, near.x, near.y) <= within
            ]
            if best := next((s for s in sorted(free) if _can_step(world, unit, s[2], s[3])), None):
                _, _, x, y, here = best
                unit.path, unit.walked_to = [(x, y)], world.tick
                break
        else:
            return False
    taken.add(here)
    unit.spot = here
    return True


def _can_step(world: World, unit: Entity, x: float, y: float) -> bool:
    ground = world.ground
    if not ground.contains(x, y):
        return False
    goal = ground.cell(x, y)
    is_open = goal in ground.open or world.tree_life.get(goal) == 0
    return is_open and ground.clear(world.blocked, ground.cell(unit.x, unit.y), goal)


def open_point(world: World, x: float, y: float) -> tuple[float, float]:
    """The point itself if a unit can stand there, or else the closest place where it can."""
    ground = world.ground
    x, y = ground.clamp(x, y)
    return (x, y) if ground.cell(x, y) in ground.open else ground.centre(ground.nearest_open(x, y))
