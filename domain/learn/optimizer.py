"""The search for the best values of some numbers, when each game is mostly luck.

It is separable CMA-ES, from the `cmaes` package, which soon learns how far each number may stray.
Three things here cut the noise. The games of one seed are held only against each other. They come
in pairs that stray equally far in opposite directions. And the answer is the mean of the last
generations, never the values that won one game.
"""

import math
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
from cmaes import CMA, SepCMA

from .effects import GAMES_A_SEED, effects, error_of

_GENERATIONS, _FEWEST_SEEDS, _MOST_SEEDS = 10, 2, 16
# The first step, as a share of a range. Gains often lie far off, past a stretch where nothing
# changes, but a short search has no time to come back from there.
_LONG_STEP, _SHORT_STEP, _SHORT_SEARCH = 0.4, 0.2, 150
_NEAR_STEP = 0.12
_AVERAGED = 0.3  # of the generations
_LEAST_GAIN = 0.015  # About a point of wins, where scores are mostly wins and losses.
_OUTSIDE_COST = 0.5  # Past the end of a range all values play alike, and the search would drift.


@attrs.frozen
class Range:
    """The values that one number may take, and the one to *start* from.

    With *by_ratio* a step multiplies the value, and does not add to it.
    """

    start: float
    low: float
    high: float
    whole: bool
    by_ratio: bool = False

    @classmethod
    def around(cls, value: float, ratio: float, most: float = math.inf) -> "Range":
        """From *value* over *ratio* to *value* times *ratio*. An int stays one."""
        low, high = sorted((value / ratio, min(most, value * ratio)))
        return cls(value, low, high, isinstance(value, int), by_ratio=True)

    def position(self) -> float:
        """That of *start*, from 0 to 1."""
        scaled = [self.start, self.low, self.high]
        start, low, high = (math.log(abs(one)) for one in scaled) if self.by_ratio else scaled
        return min(1.0, max(0.0, (start - low) / ((high - low) or 1)))

    def towards_end(self, share: float) -> float:
        """The number that lies this *share* of the way to *high*, or to *low* if it is negative.

        >>> [Range.around(40, 4).towards_end(share) for share in (-1, 0.5)]
        [10, 80]
        """
        start = self.position()
        return self.value(float(start + share * (1 - start if share > 0 else start)))

    def value(self, position: float) -> float:
        """The number at *position*, with no more digits than a person would type.

        >>> [Range.around(40, 4).value(at) for at in (0, 0.5, 0.6, 9)]
        [10, 40, 53, 160]
        >>> Range(0.5, 0, 1, whole=False).value(1 / 3)
        0.33
        """
        low, high, at = self.low, self.high, min(1.0, max(0.0, position))
        value = low * (high / low) ** at if self.by_ratio else low + (high - low) * at
        digits = -math.floor(math.log10(abs(value if self.by_ratio else high - low) / 50 or 1))
        if self.whole:
            return min(math.floor(high), max(math.ceil(low), round(round(value, min(0, digits)))))
        return float(min(high, max(low, round(value, digits))))


class Optimizer:
    """Searches *ranges* in about so many *games*, one generation at a time.

    If the best values are known to be *near* the starts, it takes small steps.
    """

    def __init__(
        self, ranges: Sequence[Range], games: int, seed: int, *, near: bool = False
    ) -> None:
        seeds = games // GAMES_A_SEED // _GENERATIONS
        self._ranges, self._means = ranges, [np.array([one.position() for one in ranges])]
        self.size = GAMES_A_SEED * min(_MOST_SEEDS, max(_FEWEST_SEEDS, seeds))
        step = _NEAR_STEP if near else _SHORT_STEP if games < _SHORT_SEARCH else _LONG_STEP
        method = SepCMA if ranges[1:] else CMA  # The separable form needs two numbers.
        self._cma = method(
            self._means[0].copy(), step, seed=seed % 2**32, population_size=self.size
        )
        self._asked = np.empty(0)
        self._games: list[tuple[Any, float]] = []

    def ask(self) -> list[list[float]]:
        """The values for each game of a generation. Each `GAMES_A_SEED` in a row share a seed."""
        drawn = [self._cma.ask() for _ in range(self.size // 2)]
        self._asked = np.array([each for one in drawn for each in (one, 2 * self._cma.mean - one)])
        return [self._values(positions) for positions in self._asked]

    def tell(self, scores: Sequence[float]) -> None:
        seeds = np.reshape(scores, (-1, GAMES_A_SEED))
        outside = np.square(self._asked - self._asked.clip(0, 1)).sum(axis=1)
        costs = _OUTSIDE_COST * outside - (seeds - seeds.mean(axis=1, keepdims=True)).ravel()
        self._cma.tell(list(zip(self._asked, costs, strict=True)))
        self._means.append(self._cma.mean.copy())
        self._games += zip(self._asked.clip(0, 1), scores, strict=True)

    def settled(self) -> list[float]:
        """Where the search has come to."""
        return self._values(self._settled())

    def best(self) -> list[float]:
        """As `settled`, but a number that made no difference has only drifted, and keeps its start.

        To tell, the score is fitted to the square of each number's distance from its best.
        """
        best, start = self._settled(), self._means[0]
        if not self._games:
            return [one.start for one in self._ranges]
        way = np.maximum(np.abs(best - start), 1e-3)
        spread = float(np.std([score for _, score in self._games])) or 1.0
        rows = [(-np.square((at - best) / way), score / spread) for at, score in self._games]
        worth = effects([rows[at : at + GAMES_A_SEED] for at in range(0, len(rows), GAMES_A_SEED)])
        return [
            value if effect.gain > max(_LEAST_GAIN, error_of(effect)) else one.start
            for one, value, effect in zip(self._ranges, self._values(best), worth, strict=True)
        ]

    def _settled(self) -> Any:
        last = self._means[-max(1, int(_AVERAGED * len(self._means))) :]
        return np.mean(last, axis=0).clip(0, 1)

    def _values(self, positions: Any) -> list[float]:
        return [one.value(float(at)) for one, at in zip(self._ranges, positions, strict=True)]
