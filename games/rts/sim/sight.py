"""Fog of war: what each player sees now, and remembers. It advances with the match, not reads."""

from ..tables import ARMY, BUILDINGS, WORKERS
from .entity import CREEPS, EXPOSED, NEUTRAL, Entity, Side
from .world import World

LOOK_EVERY = 3  # ticks
_TARGETS_PER_CELL = 12  # keeps choosing a target cheap in any crowd


def look(world: World, side: Side) -> None:
    mask, fog = _field_of_view(world, side), world.fog
    seen: dict[Entity, None] = {}
    targets: dict[int, list[Entity]] = {}
    prey = threats = 0
    for other in (world.sides[1 - side.index], world.sides[CREEPS]):
        in_view = mask & other.occupied
        for cell in fog.cells_in(in_view) if in_view else ():
            exposed, moves = [], False
            for entity in other.cells[cell]:
                if entity.shown & EXPOSED:
                    seen[entity] = None
                    exposed.append(entity)
                    if entity.speed:
                        moves = True
            if exposed:
                del exposed[_TARGETS_PER_CELL:]
                targets[cell] = targets[cell] + exposed if cell in targets else exposed
                prey |= fog.bits[cell]
                if moves:
                    threats |= fog.bits[cell]
    mines = world.sides[NEUTRAL]
    for cell in fog.cells_in(mask & mines.occupied):
        for mine in mines.cells[cell]:
            seen[mine] = None
    side.targets, side.prey, side.threats = targets, prey, threats
    if seen.keys() != side.visible.keys():
        _notice_changes(world, side, seen)
    if side.ghosts:
        _lay_ghosts(side, mask)
    if side.unseen_cut_cells and mask & side.unseen_cut_cells:
        _notice_cuts(world, side, mask)


def _field_of_view(world: World, side: Side) -> int:
    if side.full_sight:
        return world.fog.everything
    mask = side.building_sight
    if mask is None:
        mask = 0
        for entity in side.groups[BUILDINGS]:
            mask |= entity.eye[entity.cell]
        side.building_sight = mask
    for entity in side.groups[WORKERS]:
        mask |= entity.eye[entity.cell]
    for entity in side.groups[ARMY]:
        mask |= entity.eye[entity.cell]
    if side.revealed or side.revealed_before:
        mask |= side.revealed | side.revealed_before
    side.revealed_before, side.revealed = side.revealed, 0
    return mask


def _notice_changes(world: World, side: Side, now_visible: dict[Entity, None]) -> None:
    # Sorting by what the side can see keeps unseen history out of the order of anything.
    index = side.index
    gone = [entity for entity in side.visible if entity not in now_visible]
    for entity in sorted(gone, key=lambda e: e.addrs[index]):
        world.lose_sight(side, entity)
    come = [entity for entity in now_visible if entity not in side.visible]
    for entity in sorted(come, key=lambda e: (e.addrs[index], e.x, e.y, e.kind.code, e.hp)):
        side.name(entity)
        side.visible[entity] = None
        side.memory.pop(entity.addrs[index], None)
        entity.shown |= side.bit
        world.tell_side(side, "unit.appeared", entity)


def _lay_ghosts(side: Side, mask: int) -> None:
    for ghost in [ghost for ghost in side.ghosts if mask >> ghost.cell & 1]:
        side.ghosts.remove(ghost)
        del side.memory[ghost.addrs[side.index]]


def _notice_cuts(world: World, side: Side, mask: int) -> None:
    found = mask & side.unseen_cut_cells
    side.unseen_cut_cells ^= found
    for cell in world.fog.cells_in(found):
        for tree in sorted(side.unseen_cuts.pop(cell)):
            side.tree_life[tree] = world.tree_life[tree]
