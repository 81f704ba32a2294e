"""The whole truth of a match, for hashes, scores and viewers. None of it reaches a bot."""

import hashlib
import struct
from collections.abc import Collection
from typing import Any

from ..ground import CELL
from ..tables import ARMY, TICKS_PER_SECOND, UNITS
from .entity import Entity, Side
from .world import World

UNIT_COLUMNS = ("id", "type", "owner", "x", "y", "hp", "hp_max", "seen_by")
_ENTITY = struct.Struct("<17d")


def _doubles(numbers: Collection[float]) -> bytes:
    return struct.pack(f"<{len(numbers)}d", *numbers)


def state_hash(world: World) -> str:
    words: list[str] = []
    numbers: list[float] = [world.tick]
    for side in world.players:
        numbers += side.gold, side.lumber, side.gold_gathered, side.lumber_gathered, side.food_used
        numbers += side.research.values()
        words += side.research
    packed = [_doubles(numbers)]
    for e in world.entities():
        order = e.order
        packed.append(_ENTITY.pack(
            e.serial, e.side.index, e.x, e.y, e.hp, e.mana, e.xp, e.gold, e.lumber, e.shown,
            e.progress, e.wake, e.ready_at, order.id, order.x, order.y, len(e.queued),
        ))  # fmt: skip
        words.append(e.kind.code)
        if e.jobs or e.skills or e.buffs:
            words += [*[job.code for job in e.jobs], *e.skills, *e.buffs]
            packed.append(_doubles(e.skills.values()))
    packed += _doubles(world.tree_life), _doubles(world.tree_life.values())
    state = b"".join(packed) + " ".join(words).encode()
    return hashlib.blake2b(state, digest_size=16).hexdigest()


def _value(entity: Entity) -> int:
    """Its price, less the share of hp that it has lost. A hero gains a fifth with each level."""
    kind = entity.kind
    if kind.kind == "summon":
        return 0
    worth = kind.total_gold + kind.total_lumber
    if kind.is_hero:
        worth = worth * (4 + entity.level) // 5
    return int(worth * entity.hp / entity.hp_max)


def army_value(side: Side) -> int:
    return sum(map(_value, side.groups[ARMY]))


def total_value(side: Side) -> int:
    return sum(_value(entity) for group in side.groups for entity in group)


def board(world: World) -> dict[str, Any]:
    ground, game_map = world.ground, world.game_map
    cells = range(ground.cols * ground.rows)
    marks = "".join("." if c in ground.open else "T" if c in ground.trees else "#" for c in cells)
    return {
        "name": game_map.name,
        "bounds": [-ground.half_width, ground.half_width, -ground.half_height, ground.half_height],
        "cell": CELL,
        "terrain": [marks[row : row + ground.cols] for row in cells[:: ground.cols]],
        "unit_columns": list(UNIT_COLUMNS),
        "types": {
            code: {"name": kind.name, "kind": kind.kind, "size": kind.size, "sight": [*kind.sight]}
            for code, kind in UNITS.items()
        },
    }


def frame(world: World) -> dict[str, Any]:
    return {
        "tick": world.tick,
        "seconds": world.tick / TICKS_PER_SECOND,
        "night": world.night,
        "units": [
            [
                *(e.serial, e.kind.code, e.side.player, round(e.x), round(e.y)),
                *(max(1, round(e.hp)), round(e.hp_max), e.shown & 3),
            ]
            for e in world.entities()
            if not e.hidden
        ],
        "players": [
            {
                "gold": side.gold,
                "lumber": side.lumber,
                "food": [side.food_used, side.food_cap],
                "army_value": army_value(side),
            }
            for side in world.players
        ],
        "felled": [cell for cell, life in world.tree_life.items() if not life],
    }
