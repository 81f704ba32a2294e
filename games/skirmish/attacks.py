"""The arithmetic of one attack."""

from typing import NamedTuple

from .dice import Dice, beats, chance, formula
from .grid import FEET, distance
from .orders import Reason
from .position import Fighter, Position
from .scenario import Ranged, Weapon

MAX_INCREMENTS = 10
CHARGE_BONUS = 2
NEXT_ATTACK = -5


class Blow(NamedTuple):
    """An attack with every modifier counted."""

    weapon: Weapon
    bonus: int
    armour_class: int

    def roll(self, dice: Dice) -> tuple[Reason, int]:
        """How it went, and the damage."""
        weapon, face = self.weapon, dice.roll(20)
        if not beats(face, self.bonus, self.armour_class):
            return Reason.MISSED, 0
        critical = face >= weapon.threat and beats(dice.roll(20), self.bonus, self.armour_class)
        damage = formula(weapon.damage).roll(dice, weapon.multiplier if critical else 1)
        if weapon.extra:
            damage += formula(weapon.extra).roll(dice)
        return Reason.CRITICAL if critical else Reason.HIT, max(1, damage)

    @property
    def mean(self) -> float:
        weapon, hit = self.weapon, chance(self.bonus, self.armour_class)
        critical = min(hit, (21 - weapon.threat) / 20) * hit
        extra = formula(weapon.extra).mean if weapon.extra else 0
        rolls = hit + critical * (weapon.multiplier - 1)
        return rolls * max(1, formula(weapon.damage).mean) + hit * extra


def blow(
    position: Position, attacker: Fighter, target: Fighter, *, melee: bool, modifier: int = 0
) -> Blow:
    weapon = attacker.sheet.melee if melee else attacker.sheet.ranged
    assert weapon is not None
    bonus = weapon.bonus + modifier + (1 if attacker.blessed else 0)
    if isinstance(weapon, Ranged):
        bonus -= 2 * (distance(attacker.at, target.at) * FEET // weapon.increment)
        bonus -= 4 * position.in_melee_with_ally(attacker, target)
    else:
        cells = position.ground.cells
        bonus += cells[attacker.at].height > cells[target.at].height
        bonus += 2 * position.flanks(attacker, target) - 4 * attacker.prone
    cover = 4 * position.has_cover(attacker, target, melee=melee)
    return Blow(weapon, bonus, armour_class(target, melee=melee, touch=weapon.touch) + cover)


def armour_class(target: Fighter, *, melee: bool, touch: bool = False) -> int:
    value = 10 + (0 if touch else target.sheet.armour) - 2 * target.charged
    if target.held:
        value -= 5 + 4 * melee
    elif target.flat_footed:
        value += min(0, target.sheet.dexterity)
    else:
        value += target.sheet.dexterity + 4 * target.defending
    if target.prone:
        value += -4 if melee else 4
    return value
