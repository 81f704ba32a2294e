"""The start of a match, and each of its ticks, in order."""

from random import Random

from ..api.knowledge import Command
from ..ground import Point, distance
from ..maps import GameMap
from ..tables import RACES, TICKS_PER_SECOND, UNITS, Race, is_night
from . import creeps, magic
from .commands import obey
from .condition import regenerate, turn_day
from .construction import cover_mine, free_mine_near
from .damage import resolve
from .entity import NEUTRAL, Side
from .motion import WALKS, catch_up, open_point, stride
from .orders import LOOKOUTS, spawn
from .sight import LOOK_EVERY, look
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


def run_tick(world: World, commands: tuple[list[Command], list[Command]]) -> None:
    now = world.tick
    # Looking comes before anything moves, so a memory holds only what its side could have read.
    if now % LOOK_EVERY == 0:
        for side in world.players:
            look(world, side)
        creeps.watch(world)
    # The players take turns to be first, for the rare prize that only one of them can have.
    if commands[0] or commands[1]:
        for index in (now & 1, 1 - (now & 1)):
            for command in commands[index]:
                obey(world, world.sides[index], command)

    world.soonest = now + 1
    for unit in world.due.pop(now, ()):
        if unit.wake == now and unit.alive:
            if unit.held_until > now:
                world.sleep(unit, unit.held_until - now)
            elif unit.path and unit.act in WALKS:
                stride(world, unit)
            else:
                act, foe, unit.wake = unit.act, unit.foe, -1
                act(world, unit)
                if unit.foe is not foe or act not in LOOKOUTS:
                    unit.snapshot = None
    if now % TICKS_PER_SECOND == 0:
        regenerate(world)
        magic.pulse(world)
    if world.hits or world.spells or world.doomed:
        resolve(world)

    world.tick = now = now + 1
    for timer in world.timers.pop(now, ()):
        timer()
    for unit in world.due.get(now, ()):
        if unit.path and unit.wake == now:
            catch_up(world, unit)
    if is_night(now) != world.night:
        turn_day(world, not world.night)
