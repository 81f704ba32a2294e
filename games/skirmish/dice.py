"""Where all chance comes from."""

import random
import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple, Protocol

_NOTATION = re.compile(r"([1-9][0-9]?)d([1-9][0-9]{0,2})([+-][0-9]{1,3})?")


class Dice(Protocol):
    """A source of rolls."""

    def roll(self, sides: int, count: int = 1) -> int:
        """The sum of *count* dice."""
        ...


class SeededDice:
    """Dice that give the same rolls for the same seed."""

    def __init__(self, seed: int) -> None:
        # Text tells 1 from -1, and random() is the one stream that Python keeps stable.
        self._draw = random.Random(f"skirmish {seed}").random

    def roll(self, sides: int, count: int = 1) -> int:
        return sum(int(self._draw() * sides) + 1 for _ in range(count))


class ScriptedDice:
    """Dice that show the given faces, one a die, in order."""

    def __init__(self, faces: Iterable[int]) -> None:
        self.left = list(faces)

    def roll(self, sides: int, count: int = 1) -> int:
        faces, self.left = self.left[:count], self.left[count:]
        if len(faces) < count:
            raise ValueError(f"the script ran out at a roll of {count}d{sides}")
        if not all(1 <= face <= sides for face in faces):
            raise ValueError(f"a d{sides} cannot show {faces}")
        return sum(faces)


class Formula(NamedTuple):
    """A roll such as 2d6+1."""

    dice: int
    sides: int
    bonus: int

    @property
    def mean(self) -> float:
        return self.dice * (self.sides + 1) / 2 + self.bonus

    def roll(self, dice: Dice, times: int = 1) -> int:
        return dice.roll(self.sides, self.dice * times) + self.bonus * times


@cache
def formula(text: str) -> Formula:
    match = _NOTATION.fullmatch(text.replace(" ", "").lower())
    if not match:
        raise ValueError(f'{text[:40]!r} is not a roll; write it as "1d8" or "2d6+3"')
    return Formula(int(match[1]), int(match[2]), int(match[3] or 0))


def beats(face: int, bonus: int, needed: int) -> bool:
    """An attack or a save: a 1 always fails and a 20 always succeeds."""
    return face == 20 or (face != 1 and face + bonus >= needed)


def chance(bonus: int, needed: int) -> float:
    return min(19, max(1, 21 + bonus - needed)) / 20
