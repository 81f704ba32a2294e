"""The six spells: their figures, what they may be aimed at, and whom they catch."""

from collections.abc import Sequence

from .dice import Formula
from .grid import SQUARES, Square, distance, in_cone
from .ground import Terrain
from .orders import Reason
from .position import Fighter, Position
from .scenario import Magic

SPELLS = ("magic_missile", "burning_hands", "cure_light_wounds", "bless", "hold_person", "fireball")
AREAS = ("burning_hands", "fireball")
AT_ENEMIES = ("magic_missile", "hold_person")

CONE, FIREBALL_RADIUS, BLESS_RADIUS = 3, 4, 10


def magic_of(caster: Fighter) -> Magic:
    assert caster.sheet.magic is not None
    return caster.sheet.magic


def level(spell: str, magic: Magic) -> int:
    if spell == "hold_person":
        return 2 if magic.tradition == "divine" else 3
    return 3 if spell == "fireball" else 1


def save_dc(spell: str, magic: Magic) -> int:
    return 10 + level(spell, magic) + magic.modifier


def spell_range(spell: str, magic: Magic) -> int:
    """In squares."""
    if spell in AT_ENEMIES:
        return 20 + 2 * magic.level
    if spell == "fireball":
        return 80 + 8 * magic.level
    return {"burning_hands": CONE, "cure_light_wounds": 1, "bless": 0}[spell]


def amount(spell: str, magic: Magic) -> Formula:
    """Of damage, or of healing."""
    if spell == "magic_missile":
        missiles = min(5, (magic.level + 1) // 2)
        return Formula(missiles, 4, missiles)
    if spell == "burning_hands":
        return Formula(min(5, magic.level), 4, 0)
    if spell == "fireball":
        return Formula(min(10, magic.level), 6, 0)
    return Formula(1, 8, min(5, magic.level))


def aim(position: Position, target: str) -> Square:
    """The square that a name or a square's name stands for, or -1."""
    fighter = position.named(target)
    return fighter.at if fighter else SQUARES.get(target, -1)


def aim_refusal(position: Position, caster: Fighter, spell: str, target: str) -> Reason | None:
    fighter, square = position.named(target), aim(position, target)
    if fighter is None and (spell not in AREAS or square not in position.ground.cells):
        return Reason.UNKNOWN_TARGET
    if fighter is not None and not _may_receive(caster, spell, fighter):
        return Reason.WRONG_TARGET
    if spell == "burning_hands" and square == caster.at:
        return Reason.WRONG_TARGET
    if distance(caster.at, square) > spell_range(spell, magic_of(caster)):
        return Reason.OUT_OF_RANGE
    ground = position.ground
    if ground.cells[square].terrain is Terrain.WALL or not ground.has_line(caster.at, square):
        return Reason.NO_LINE
    if fighter is not None and not fighter.conscious and square in position.taken():
        return Reason.OCCUPIED
    return None


def _may_receive(caster: Fighter, spell: str, fighter: Fighter) -> bool:
    if spell == "bless":
        return fighter is caster
    if spell == "cure_light_wounds":
        return fighter.side == caster.side and not fighter.dead
    is_enemy = fighter.side != caster.side and fighter.conscious
    return is_enemy and (spell != "hold_person" or fighter.sheet.humanoid)


def caught(position: Position, caster: Fighter, spell: str, square: Square) -> Sequence[Fighter]:
    """Everyone alive in the area of a spell aimed at *square*, friend or foe."""
    origin = square if spell == "fireball" else caster.at
    radius = {"fireball": FIREBALL_RADIUS, "burning_hands": CONE, "bless": BLESS_RADIUS}[spell]
    return [
        fighter
        for fighter in position.fighters
        if not fighter.dead
        and distance(origin, fighter.at) <= radius
        and (spell != "burning_hands" or in_cone(origin, square, fighter.at))
        and position.ground.has_line(origin, fighter.at)
    ]


def reflex_bonus(position: Position, origin: Square, fighter: Fighter) -> int:
    helpless = 0 if fighter.active else -5 - fighter.sheet.dexterity
    return fighter.sheet.reflex + helpless + 2 * position.ground.gives_cover(origin, fighter.at)
