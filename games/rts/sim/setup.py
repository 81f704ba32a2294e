"""The start of a match."""

from random import Random

from ..ground import Point, distance
from ..maps import GameMap
from ..tables import RACES, UNITS, Race
from . import creeps
from .construction import cover_mine, free_mine_near
from .entity import NEUTRAL, Side
from .motion import open_point
from .orders import spawn
from .sight import look
from .snapshots import foreign_unit
from .world import World

START_GOLD, START_LUMBER = 500, 150


def new_world(
    game_map: GameMap, races: tuple[str, str], seed: int, swap: bool, full_sight: tuple[bool, bool]
) -> World:
    world = World(game_map)
    world.seed(seed)
    for side in world.players:
        world.announce(side, "game.started")
    for site in game_map.mines:
        mine = spawn(world, UNITS["ngol"], world.sides[NEUTRAL], site.x, site.y)
        mine.gold = site.gold
        for side in world.players:
            side.name(mine)
            side.memory[mine.addrs[side.index]] = foreign_unit(mine, side, in_sight=False), 0
    for camp in game_map.camps:
        # A camp and its mirror image draw the same creeps.
        x, y = min(game_map.copies(camp.x, camp.y))
        chance = Random(f"{seed}/camp/{int(x)}/{int(y)}")
        creeps.settle(world, camp, creeps.draw_creeps(camp.level, chance))
    for side in world.players:
        side.full_sight = full_sight[side.index]
        start = game_map.starts[side.index ^ swap]
        _found_base(world, side, RACES[races[side.index]], start, Random(f"{seed}/{side.index}"))
    for side in world.players:
        look(world, side)
    return world


def _found_base(world: World, side: Side, race: Race, start: Point, chance: Random) -> None:
    side.gold, side.lumber = START_GOLD, START_LUMBER
    x, y = start
    mine = free_mine_near(world, x, y)
    assert mine is not None
    spawn(world, UNITS[race.halls[0]], side, x, y)
    if race.mine is not None:
        cover_mine(world, spawn(world, UNITS[race.mine], side, mine.x, mine.y))
    apart = distance(x, y, mine.x, mine.y)
    ahead_x, ahead_y = (mine.x - x) / apart, (mine.y - y) / apart
    for code in race.starts_with:
        ahead, aside = 300 + 80 * chance.random(), 400 * chance.random() - 200
        at = x + ahead * ahead_x - aside * ahead_y, y + ahead * ahead_y + aside * ahead_x
        spawn(world, UNITS[code], side, *open_point(world, *at))
