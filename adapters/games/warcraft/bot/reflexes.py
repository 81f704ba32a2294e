"""Split-second work in a fight: pull the wounded back, focus fire, cast spells.

A unit is borrowed from the army for a moment, and handed back with no orders remembered.
"""

from functools import cache

from .....games.rts import UNITS, Game, Handle, Unit
from .....games.rts.tables import DAMAGE
from .army import Army
from .base import Base
from .measures import FIGHTERS, closest, gap, menace, towards, within
from .roster import Owner, Roster
from .spells import cast_something

FIGHT_RADIUS = 1400
MOST_ORDERS = 16  # at once: the Arena allows 32 a tick, and other layers need some
MELEE = 200
WOUNDED = 0.3
HERO_WOUNDED = 0.35
SHOOTER_HURT = 0.6
_ARMOR = {code: kind.armor_type for code, kind in UNITS.items()}
_REACH = {code: kind.weapon.range if kind.weapon else 0 for code, kind in UNITS.items()}


class Reflexes:
    def __init__(self, g: Game, base: Base, army: Army, roster: Roster) -> None:
        self._g, self._base, self._army, self._roster = g, base, army, roster
        self._borrowed: dict[Handle, float] = {}  # until when
        self._orders_left = 0
        self.engaged = False

    def give_back(self) -> None:
        if not self._borrowed:
            return
        now = self._g.clock()
        for handle in [h for h, until in self._borrowed.items() if until <= now]:
            del self._borrowed[handle]
            self._roster.release(handle)
            self._army.forget(handle)

    def react(self, enemies: list[Unit], *, fleeing: bool) -> None:
        army = self._army
        foes = within(enemies, army.centre, FIGHT_RADIUS)
        fighters = [u for u in foes if u.type in FIGHTERS]
        fighters = fighters or within(self._g.creeps(), army.centre, 900)
        self.engaged = bool(fighters)
        if not fighters:
            return
        self._orders_left = MOST_ORDERS
        free = self._roster.owned_by(
            Owner.ARMY, within(army.soldiers, army.centre, 2 * FIGHT_RADIUS)
        )
        for unit in sorted(free, key=lambda u: not u.is_hero):
            kind = UNITS[unit.type]
            if (
                kind.spells
                and unit.mana >= 40
                and cast_something(self._g, unit, army.body, fighters)
            ):
                self._borrow(unit, 0.9)
            elif fleeing or not self._orders_left:
                continue
            elif not self._pull_back(unit, fighters):
                self._focus(unit, fighters)

    def _borrow(self, unit: Unit, seconds: float) -> None:
        self._roster.claim(unit, Owner.REFLEXES)
        self._borrowed[unit.handle] = self._g.clock() + seconds

    def _pull_back(self, unit: Unit, foes: list[Unit]) -> bool:
        """A hurt unit steps away, and whoever follows it is not striking anyone."""
        left = unit.hp / unit.hp_max
        if left > SHOOTER_HURT or not UNITS[unit.type].food:
            return False
        if unit.is_hero and left < HERO_WOUNDED:
            near, step, seconds = within(foes, unit, 700), 550, 2.9
        elif left < WOUNDED or _REACH[unit.type] > MELEE:
            near, step, seconds = within(foes, unit, MELEE), 300, 0.9
            near = [foe for foe in near if _REACH[foe.type] < MELEE]
        else:
            return False
        if near:
            away = towards(unit, closest(near, unit), -step)
            heads_home = step > 300 and gap(unit, self._base.home) > 1000
            self._g.move(unit, *(self._base.home if heads_home else away))
            self._orders_left -= 1
            self._borrow(unit, seconds)
        return bool(near)

    def _focus(self, unit: Unit, foes: list[Unit]) -> None:
        """Hit whatever within reach does most harm for the time that it takes to kill."""
        weapon = UNITS[unit.type].weapon
        near = within(foes, unit, _REACH[unit.type] + 150)
        if weapon is None or len(near) < 2:
            return
        through = DAMAGE[weapon.type]
        best = max(near, key=lambda u: through[_ARMOR[u.type]] * _harm(u.type, u.level) / u.hp)
        current = self._g.current_target(unit)
        if current is None or current.handle != best.handle:
            self._g.attack(unit, best)
            self._orders_left -= 1
        self._borrow(unit, 0.9)


@cache
def _harm(code: str, level: int) -> float:
    kind = UNITS[code]
    return menace(code, level) * (0.5 if kind.is_hero or kind.kind == "summon" else 1)
