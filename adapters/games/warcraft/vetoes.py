"""The vetoes that the reference bot and the `Coached` mixin share. Each gives its reason, or None.

An army's strength may be in any unit, as long as both sides are measured alike.
"""

from collections.abc import Callable, Sequence

from ....games.rts import RESEARCH, UNITS, Race

SMALLEST_ATTACK = 12  # food
NO_ARMY = "there is no army"
TOO_SMALL = "the army is too small"
OUTGUNNED = "the enemy's army is stronger"
NO_MINE = "there is no mine to work"
NO_FREE_MINE = "no free mine is known"
NO_CAMP = "no camp nearby can be beaten"
NO_CODE = "it names no code, and the rules cannot read prose"


def is_raid(raiders: float, ours: float, *, attacking: bool = False) -> bool:
    """Whether the enemy in our base is enough to need the army."""
    return raiders > (0.15 if attacking else 0.1) * ours


def is_outgunned(ours: float, theirs: float) -> bool:
    return ours < 0.8 * theirs


def against_attack(food: int, outgunned: bool) -> str | None:
    if food < SMALLEST_ATTACK:
        return TOO_SMALL
    return OUTGUNNED if outgunned else None


def against_avoiding(
    code: str,
    race: Race,
    *,
    spare_food: int,
    short_of_workers: bool,
    owned: Callable[[str], int],
    has_hero: bool,
) -> str | None:
    """Why a bot cannot do without *code*."""
    if code == race.farm and spare_food < 6:
        return "is needed: food is running out"
    if code == race.worker and short_of_workers:
        return "is needed: there are too few workers"
    if code in (race.altar, race.barracks) and not owned(code):
        return "is needed: there is none"
    if code in race.heroes and not has_hero:
        return "is needed: there is no hero"
    return None


def codes_in(notes: Sequence[str]) -> list[str]:
    return [note for note in notes if note in UNITS or note in RESEARCH]


def sift(
    doing: str, codes: Sequence[str], fault_in: Callable[[str], str | None]
) -> tuple[list[str], str]:
    """The codes that have no fault, and in words what is done with each."""
    faults = {code: fault_in(code) for code in codes}
    kept = [code for code, fault in faults.items() if fault is None]
    done = [doing.format(", ".join(kept))] if kept else []
    return kept, "; ".join([*done, *(f"{code} {fault}" for code, fault in faults.items() if fault)])
