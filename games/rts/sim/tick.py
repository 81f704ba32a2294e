"""One tick, in order."""

from ..api.knowledge import Command
from ..tables import TICKS_PER_SECOND, is_night
from . import creeps, magic
from .commands import obey
from .condition import regenerate, turn_day
from .damage import resolve
from .motion import WALKS, catch_up, stride
from .orders import LOOKOUTS
from .sight import LOOK_EVERY, look
from .world import World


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
