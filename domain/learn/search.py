"""Thompson sampling over playbooks, with a Bayesian linear model of a game's score.

Each candidate rule has a weight, and a game's score is the sum of its playbook's weights, plus
noise. A piece of advice is expected to do alike under conditions that hold at the same moments,
so each game teaches something about many rules that it did not try. A rule is credited for being
in the playbook, and not for firing: "when far ahead" fires in games that were won anyway.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from ..advisor.contract import Contract
from ..advisor.fields import Choice, Notes, Ranking
from ..advisor.playbook import Rule, RuleEffect, listed
from ..observation import Observation
from ..study.records import GameRecord
from .candidates import moments_of, overlap
from .records import GAMES_A_SEED, Candidate, Learning

Array: TypeAlias = NDArray[np.float64]

_RULES_ON_TRIAL, _MOST_RULES, _MOST_FORBIDS = 4, 5, 3
_TRIES_A_SUGGESTION = 8
_DRAWS = 200
# In standard deviations of the score. Most advice does a little harm.
_LARGEST_PRIOR, _EXPECTED_HARM = 0.5, 0.15
_LAST_DARING = 0.3
_LEFT_OUT = 0.1
# Half of the graded score's, since a bot can put off a loss without coming nearer to a win.
_SLOWNESS = 0.4


def score_of(record: GameRecord, minutes: float | None) -> float:
    """What the search seeks. A draw is a mild loss, or it would teach a bot to hide."""
    if record.result == "draw":
        record = attrs.evolve(record, lead=(max(-1.0, min(1.0, record.lead)) - 3) / 4)
    return record.score(minutes, _SLOWNESS)


class Search:
    """What the games so far say of each candidate of *learning*.

    *views* are moments of the bot's own games. *scores* has one for each of the first playbooks.
    """

    def __init__(
        self,
        learning: Learning,
        contract: Contract,
        views: Sequence[Observation],
        scores: Sequence[float],
        seed: int,
    ) -> None:
        self._learning, self._contract, self._played = learning, contract, len(scores)
        self._fields = [next(iter(piece)) for piece in learning.advice]
        self._moments = [moments_of(text, views) for text in learning.conditions]
        self._opponents = np.array([learning.opponent_of(game) for game in range(len(scores))])
        self._chance = np.random.default_rng([seed % 2**32, len(scores)])
        self._mean, self._deviations = self._fit(np.array(scores, dtype=float), len(views))

    def playbooks(self, count: int, progress: float) -> list[Sequence[Candidate]]:
        """Those to try next. They stray less from the best as *progress* goes from 0 to 1."""
        daring, suggested = 1 - (1 - _LAST_DARING) * progress, self._learning.suggested
        drawn: list[Sequence[Candidate]] = []
        for game in range(self._played, self._played + count):
            weights = self._mean + daring * self._deviations[game % _DRAWS]
            # A rule that was in every playbook could not be told from the bot's own strength.
            weights[self._chance.random(len(weights)) < _LEFT_OUT] = 0.0
            is_owed = game < _TRIES_A_SUGGESTION * len(suggested) and progress < 0.5
            owed = [suggested[game % len(suggested)]] if is_owed else []
            # Short playbooks show what the rules are worth against none at all.
            most = _RULES_ON_TRIAL if game % GAMES_A_SEED else game // GAMES_A_SEED % 3
            drawn.append(self._best(weights, most, owed))
        return drawn

    def rules(self) -> list[Rule]:
        """The advice that most likely helps, and forbids of what surely harms."""
        mean, spread = self._mean, self._deviations.std(axis=0)
        tried = self._learning.playbooks[: self._played]
        # The model has a guess for every candidate, and only those that games have met count.
        games = np.zeros(mean.shape, dtype=int)
        for advice, condition in chain.from_iterable(tried):
            games[advice] += [bool(held & self._moments[condition]) for held in self._moments]
        met = games > 0
        advised = self._best((mean - spread) * met, _MOST_RULES)
        advised = advised or self._best((mean - mean.min() + 1) * met, 1)
        rules = []
        for candidate in [*advised, *self._forbids((mean + 3 * spread) * met, advised)]:
            piece, gain = self._learning.advice[candidate[0]], mean[candidate]
            low, high = (gain + z * spread[candidate] for z in (-1.96, 1.96))
            effect = RuleEffect(
                # A score runs from -1 to 1, and a difference is told on a scale of 1.
                gain=round(float(gain) / 2, 3),
                interval=[round(float(low) / 2, 3), round(float(high) / 2, 3)],
                games=int(games[candidate]),
            )
            when = self._learning.conditions[candidate[1]]
            if candidate in advised:
                rules.append(Rule(when=when, advise=piece, effect=effect))
            else:
                forbid = {name: listed(value) for name, value in piece.items()}
                rules.append(Rule(when=when, forbid=forbid, yields_to_strategy=True, effect=effect))
        return rules

    def _fit(self, scores: Array, views: int) -> tuple[Array, Array]:
        """Each weight's posterior mean, and draws of how far it may be from that."""
        moments, games = self._moments, len(scores)
        alike = np.array([[overlap(one, other) for other in moments] for one in moments])
        reach = np.array([(held.bit_count() / views) ** 0.15 for held in moments])
        root = reach[:, None] * np.linalg.cholesky(0.85 * alike + 0.15 * np.eye(len(moments)))
        # One option among many is expected to matter less than one among few.
        options = Counter(self._fields)
        prior = np.array([min(_LARGEST_PRIOR, 1.5 / options[name] ** 0.5) for name in self._fields])
        shape = len(prior), len(moments)
        design = np.zeros((games, *shape))
        for game, playbook in enumerate(self._learning.playbooks[:games]):
            for advice, condition in playbook:
                design[game, advice] += prior[advice] * root[condition]
        scale = _noise(scores)
        sizes = [len(playbook) for playbook in self._learning.playbooks[:games]]
        targets = scores / scale + _EXPECTED_HARM * np.array(sizes)
        table = np.column_stack([design.reshape(games, prior.size * len(moments)), targets])
        _remove_luck(table, self._opponents[:games])
        inputs, outputs, normal = table[:, :-1], table[:, -1], self._chance.standard_normal
        # Solving against noisy targets gives draws from the posterior, with no second inverse.
        noise = inputs.T @ normal((games, _DRAWS)) + normal((inputs.shape[1], _DRAWS))
        precision = inputs.T @ inputs + np.eye(inputs.shape[1])
        solved = np.linalg.solve(precision, np.column_stack([inputs.T @ outputs, noise]))
        weights = solved.T.reshape(-1, *shape) @ root.T * prior[:, None] * scale
        return weights[0] - _EXPECTED_HARM * scale, weights[1:]

    def _best(
        self, weights: Array, most: int, given: Sequence[Candidate] = ()
    ) -> Sequence[Candidate]:
        """The heaviest rules that fit together. The narrowest come last, so that they win."""
        picked, conditions = list(given), weights.argmax(axis=1)
        for advice in np.argsort(-weights.max(axis=1), kind="stable"):
            candidate = int(advice), int(conditions[advice])
            if len(picked) >= most or weights[candidate] <= 0:
                break
            if not any(self._clash(candidate, other) for other in picked):
                picked.append(candidate)
        return sorted(picked, key=lambda one: -self._moments[one[1]].bit_count())

    def _clash(self, one: Candidate, other: Candidate) -> bool:
        name, other_name = self._fields[one[0]], self._fields[other[0]]
        advice = self._learning.advice
        if listed(advice[one[0]][name]) == listed(advice[other[0]][other_name]):
            return one[0] == other[0] or isinstance(advice[one[0]][name], list)
        return (
            name == other_name
            and not isinstance(self._contract.fields[name], Ranking | Notes)
            and overlap(self._moments[one[1]], self._moments[other[1]]) > 0.7
        )

    def _forbids(self, at_best: Array, advised: Sequence[Candidate]) -> Sequence[Candidate]:
        at_best = at_best.copy()
        for advice, condition in advised:
            at_best[advice, [bool(held & self._moments[condition]) for held in self._moments]] = 0
        worst = [(int(row), int(at_best[row].argmin())) for row in np.argsort(at_best.min(axis=1))]
        fields = self._contract.fields
        return [
            one
            for one in worst
            if at_best[one] < 0
            and isinstance(fields[self._fields[one[0]]], Choice | Ranking | Notes)
        ][:_MOST_FORBIDS]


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
