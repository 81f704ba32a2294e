"""The search for which of many numbers are worth changing, and about how far.

Most of a bot's numbers are about right. If all are changed at once nearly every game is lost, and
the optimizer is left to seek slow losses. So here each game changes only a few, each by one of six
steps. They are picked by Thompson sampling, and steps that lie close are expected to do alike.
"""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from .effects import GAMES_A_SEED
from .optimizer import Range
from .posterior import DRAWS, Array, posterior

# By the place of a number among the ranges, that of its step.
Changes: TypeAlias = dict[int, int]

_STEPS = np.array([-3, -2, -1, 1, 2, 3]) / 3  # of the way from the start to a range's end
_ALIKE_WITHIN, _UNEVEN = 0.44, 0.03
# In standard deviations of the score. Most changes do a little harm.
_PRIOR, _EXPECTED_HARM = 0.5, 0.2
_ON_TRIAL = 2  # the changes that a game has, beyond those that are known to help
_CAUTION = 0.5  # the standard errors by which a change must seem to help, to be kept
_ROUNDS, _SMALLEST_ROUND = 16, 8


def _likeness(first: Array, second: Array) -> Array:
    return np.exp(-np.square(np.subtract.outer(first, second) / _ALIKE_WITHIN) / 2)


# The covariance of the steps' effects, given that no step has none.
_TO_START = _likeness(_STEPS, np.zeros(1))
_COVARIANCE = _likeness(_STEPS, _STEPS) - _TO_START @ _TO_START.T + _UNEVEN * np.eye(len(_STEPS))
_ROOT = _PRIOR * np.linalg.cholesky(_COVARIANCE)
_HARM = _EXPECTED_HARM * np.sqrt(_COVARIANCE.diagonal())


class Screening:
    """Screens *ranges* in about so many *games*. It is asked and told as an `Optimizer` is."""

    def __init__(self, ranges: Sequence[Range], games: int, seed: int) -> None:
        self.size = max(_SMALLEST_ROUND, games // _ROUNDS // GAMES_A_SEED * GAMES_A_SEED)
        self._ranges, self._chance = ranges, np.random.default_rng(seed % 2**32)
        self._tried: list[Changes] = []
        self._scores: list[float] = []
        self.tell([])

    def ask(self) -> list[list[float]]:
        first, most = len(self._tried), len(self._likely(1.0)) + _ON_TRIAL
        for game in range(first, first + self.size):
            self._tried.append(_heaviest(self._mean + self._deviations[game % DRAWS], most))
        return list(map(self._values, self._tried[first:]))

    def tell(self, scores: Sequence[float]) -> None:
        self._scores += scores
        games, shape = len(self._scores), (len(self._ranges), len(_STEPS))
        design = np.zeros((games, *shape))
        for game, changes in enumerate(self._tried):
            design[game, list(changes)] = _ROOT[list(changes.values())]
        expected = [-_HARM[list(changes.values())].sum() for changes in self._tried]
        inputs = design.reshape(games, shape[0] * shape[1])
        solved, _ = posterior(inputs, self._scores, [""] * games, expected, self._chance)
        weights = solved.reshape(-1, *shape) @ _ROOT.T
        self._mean: Array = weights[0] - _HARM
        self._deviations: Array = weights[1:]

    def best(self) -> list[float]:
        """A number keeps its start unless a step has helped."""
        return self._values(self._likely(_CAUTION))

    def _likely(self, caution: float) -> Changes:
        return _heaviest(self._mean - caution * self._deviations.std(axis=0), len(self._ranges))

    def _values(self, changes: Changes) -> list[float]:
        return [
            one.towards_end(_STEPS[changes[at]]) if at in changes else one.start
            for at, one in enumerate(self._ranges)
        ]


def _heaviest(weights: Array, most: int) -> Changes:
    order = np.argsort(-weights.max(axis=1), kind="stable")[:most]
    return {int(at): int(weights[at].argmax()) for at in order if weights[at].max() > 0}
