"""A Bayesian linear model of the scores of games, of which a few in a row share a seed."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from .effects import GAMES_A_SEED

Array: TypeAlias = NDArray[np.float64]
DRAWS = 200
_OUTGROWN = 0.4  # What beats a weak opponent quickly says less of what beats a strong one at all.


def posterior(
    design: Array,
    scores: Sequence[float],
    opponents: Sequence[str],
    expected: Sequence[float],
    chance: np.random.Generator,
) -> tuple[Array, float]:
    """The weights of the columns of *design*, and their unit, which is the noise of a score.

    The first row has the weights' means, and each of `DRAWS` others how far they may be from that.
    A weight's prior is 0, give or take 1, on top of what is *expected* of each game in that unit.
    """
    scale = _noise(np.array(scores))
    table = np.column_stack([design, np.array(scores) / scale - np.array(expected)])
    _remove_luck(table, np.array(opponents))
    table[_is_outgrown(opponents)] *= _OUTGROWN
    inputs, outputs, normal = table[:, :-1], table[:, -1], chance.standard_normal
    # Solving against noisy targets gives draws from the posterior, with no second inverse.
    noise = inputs.T @ normal((len(scores), DRAWS)) + normal((inputs.shape[1], DRAWS))
    precision = inputs.T @ inputs + np.eye(inputs.shape[1])
    return np.linalg.solve(precision, np.column_stack([inputs.T @ outputs, noise])).T, scale


def _is_outgrown(opponents: Sequence[str]) -> NDArray[np.bool_]:
    """For each game, whether its opponent has not been played since the newest one came.

    >>> _is_outgrown("ababcbc").tolist()
    [True, False, True, False, False, False, False]
    """
    newest = max(map(opponents.index, set(opponents)), default=0)
    return ~np.isin(list(opponents), list(opponents[newest:]))


def _seeds(values: Array) -> Array:
    """A view of *values* with a row for each whole group of games that share a seed."""
    whole = len(values) // GAMES_A_SEED
    return values[: whole * GAMES_A_SEED].reshape(whole, GAMES_A_SEED, *values.shape[1:])


def _noise(scores: Array) -> float:
    """How far the scores of one seed lie apart."""
    seeds = _seeds(scores)
    return float(np.sqrt(seeds.var(axis=1, ddof=1).mean()) if len(seeds) else 0) or 1.0


def _remove_luck(table: Array, opponents: NDArray[np.str_]) -> None:
    """Take out each opponent's mean, and as much of each seed's as its games have in common.

    That is generalised least squares, for a last column whose noise within a seed is 1.
    """
    for opponent in set(opponents):
        table[opponents == opponent] -= table[opponents == opponent].mean(axis=0)
    if len(seeds := _seeds(table)):
        means = seeds.mean(axis=1, keepdims=True)
        seeds -= means * (1 - 1 / max(1.0, np.sqrt(GAMES_A_SEED * means[..., -1].var())))
