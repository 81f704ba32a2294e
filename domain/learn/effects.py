"""What each rule of a playbook is worth, from games that left some of the rules out."""

import random
from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np

from ..advisor.playbook import RuleEffect

# For each rule, whether a game had it.
Presence: TypeAlias = tuple[bool, ...]
# This many games share a seed and a side, so that their luck cancels.
GAMES_A_SEED = 4
_Z = 1.96
_UNSEEN = 1.0  # One more game is taken to be this far off, as a few that all agree prove little.


def variants(rules: int, seed: int) -> list[Presence]:
    """The games of one seed. The first has every rule, and each rule is missing from one other.

    So every game says something of every rule, where leaving out one at a time would need several
    times as many.

    >>> sorted(variants(2, seed=0))
    [(False, True), (True, False), (True, True)]
    """
    others = GAMES_A_SEED - 1
    turns = [turn % others for turn in random.Random(seed).sample(range(rules), rules)]
    return [*dict.fromkeys(tuple(turn != game for turn in turns) for game in range(-1, others))]


def effects(seeds: Sequence[Sequence[tuple[Iterable[float], float]]]) -> list[RuleEffect]:
    """By least squares, from the scores of each seed's games, less that seed's luck.

    Each game comes with how much of each rule it had.
    """
    tables = [np.array([[*had, score] for had, score in games]) for games in seeds]
    table = np.vstack([one - one.mean(axis=0) for one in tables])
    inputs, outputs = table[:, :-1], table[:, -1]
    inverse = np.linalg.pinv(inputs.T @ inputs)
    gains = inverse @ inputs.T @ outputs
    freedom = max(1, len(table) - len(seeds) - len(gains))
    unexplained = np.square(outputs - inputs @ gains).sum() + _UNSEEN**2
    errors = np.sqrt(unexplained / freedom * inverse.diagonal())
    return [effect_of(*one, len(table)) for one in zip(gains, errors, strict=True)]


def effect_of(gain: float, error: float, games: int) -> RuleEffect:
    """From a *gain* in score and its standard *error*.

    A score runs from -1 to 1, and an effect is told on a scale of 1, as a win rate is.
    """
    told, low, high = (round(float(gain + z * error) / 2, 3) + 0.0 for z in (0, -_Z, _Z))
    return RuleEffect(gain=told, interval=[low, high], games=games)


def error_of(effect: RuleEffect) -> float:
    """Its standard error."""
    return (effect.interval[1] - effect.gain) / _Z
