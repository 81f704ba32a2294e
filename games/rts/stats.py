"""A unit's fighting figures after research and hero levels. The engine and bots share them."""

from collections.abc import Iterable, Mapping
from functools import cache
from math import ceil

import attrs

from .tables import DAMAGE, RESEARCH, UNITS, UnitType, Weapon

_RESEARCH_FOR = {
    code: [research for research in RESEARCH.values() if code in research.applies_to]
    for code in UNITS
}


def armor_factor(armor: float) -> float:
    """The share of a blow that gets through. Nothing here makes armour negative."""
    return 1 / (1 + 0.06 * armor)


def research_bonus(code: str, effect: str, tech: Mapping[str, int]) -> int:
    return sum(
        research.per_level * tech.get(research.code, 0)
        for research in _RESEARCH_FOR[code]
        if research.effect == effect
    )


@attrs.frozen
class UnitStats:
    hp: float
    mana: float
    regen: float
    mana_regen: float
    armor: float
    armor_type: str
    speed: float
    weapons: tuple[Weapon, ...]

    def dps_vs(self, other: "UnitStats") -> float:
        """Mean damage a second against *other*, after attack type and armour."""
        return self._blow_vs(other) / self.weapons[0].cooldown if self.weapons else 0.0

    def hits_to_kill(self, target: "UnitStats", target_hp: float | None = None) -> int | None:
        """How many mean blows take *target_hp*, or all its hp. None if this cannot hurt it."""
        blow = self._blow_vs(target) if self.weapons else 0.0
        return ceil((target.hp if target_hp is None else target_hp) / blow) if blow else None

    def _blow_vs(self, other: "UnitStats") -> float:
        weapon = self.weapons[0]
        blow = weapon.base + weapon.dice * (weapon.sides + 1) / 2
        return blow * (DAMAGE[weapon.type][other.armor_type] * armor_factor(other.armor))


def time_to_kill(
    attackers: Iterable[UnitStats | None], target: UnitStats, target_hp: float | None = None
) -> float | None:
    """Seconds for *attackers* together to kill *target*, or None if none of them can hit."""
    dps = 0.0
    for attacker in attackers:  # not sum(), whose rounding changed in Python 3.12
        if attacker is not None:
            dps += attacker.dps_vs(target)
    return (target.hp if target_hp is None else target_hp) / dps if dps else None


def stats_of(kind: UnitType, level: int, tech: Mapping[str, int]) -> UnitStats:
    dice = armor = 0
    for research in _RESEARCH_FOR[kind.code] if tech else ():  # Bots ask this very often.
        if research.effect == "attack_dice":
            dice += research.per_level * tech.get(research.code, 0)
        elif research.effect == "armor":
            armor += research.per_level * tech.get(research.code, 0)
    return _stats(kind, level, dice, armor)


@cache
def _stats(kind: UnitType, level: int, more_dice: int, more_armor: int) -> UnitStats:
    strength = agility = intelligence = primary = 0
    armor: float = kind.armor + more_armor
    if hero := kind.attributes:
        strength, agility, intelligence, primary = (
            hero.at(name, level) for name in ("strength", "agility", "intelligence", hero.primary)
        )
        armor += 0.3 * agility - 2
    weapon = kind.weapon and attrs.evolve(
        kind.weapon,
        base=kind.weapon.base + primary,
        dice=kind.weapon.dice + more_dice,
        cooldown=kind.weapon.cooldown / (1 + 0.02 * agility),
    )
    return UnitStats(
        hp=kind.hp + 25 * strength,
        mana=kind.mana + 15 * intelligence,
        regen=kind.regen + 0.05 * strength,
        mana_regen=kind.mana_regen + 0.05 * intelligence,
        armor=armor,
        armor_type=kind.armor_type,
        speed=kind.speed,
        weapons=(weapon,) if weapon else (),
    )
