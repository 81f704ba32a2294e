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

import numpy as np
from numpy.typing import NDArray

from ..advisor.conditions import MAX_CHARS
from ..advisor.contract import Contract
from ..advisor.fields import Choice, Counts, Notes, Ranking
from ..advisor.playbook import Rule, listed, named
from ..frozen import JsonObject
from ..observation import Observation
from .candidates import moments_of, overlap, pick_advice, pick_conditions
from .effects import GAMES_A_SEED, effect_of
from .posterior import DRAWS, Array, posterior

# A rule under trial: the number of its advice, and that of its condition.
Candidate: TypeAlias = tuple[int, int]

_RULES_ON_TRIAL, _MOST_RULES, _MOST_FORBIDS = 5, 6, 3
# In standard deviations of the score. Most advice does a little harm.
_LARGEST_PRIOR, _EXPECTED_HARM = 0.5, 0.15
_LAST_DARING = 0.3
_LEFT_OUT = 0.1
_ALWAYS_GAMES = 4  # at most, for each piece of advice
_ALWAYS_UNTIL, _WIDEN_AT = 0.25, (0.5, 0.7)  # of the search
_CONDITION_DOUBT = 0.7  # the standard errors by which a condition must beat always


class Search:
    """A search for rules, among conditions and advice that it takes from a bot's own *games*.

    The rules add to what is *always* advised already.
    """

    def __init__(
        self,
        contract: Contract,
        games: Sequence[Sequence[Observation]],
        always: JsonObject,
        seed: int,
    ) -> None:
        self._contract, self._views = contract, [view for game in games for view in game]
        self._advice = pick_advice(contract, self._views, always)
        self._is_new = np.array([not piece.keys() & always.keys() for piece in self._advice])
        self._conditions = pick_conditions(contract, games)
        self._tried: list[Sequence[Candidate]] = []
        self._scores: list[float] = []
        self._opponents: list[str] = []
        self._chance, self._progress = np.random.default_rng(seed % 2**32), 0.0
        self._fit()

    def ask(self, count: int, progress: float) -> list[list[Rule]]:
        """The playbooks to try next. They stray less from the best as *progress* goes to 1.

        At first, advice on a field that has none yet is tried with no condition.
        """
        if any(self._progress < share <= progress for share in _WIDEN_AT):
            self._widen()
        self._progress = progress
        daring, first = 1 - (1 - _LAST_DARING) * progress, len(self._tried)
        for game in range(first, first + count):
            weights = self._mean + daring * self._deviations[game % DRAWS]
            # A rule that was in every playbook could not be told from the bot's own strength.
            weights[self._chance.random(len(weights)) < _LEFT_OUT] = 0.0
            if progress < _ALWAYS_UNTIL and game < _ALWAYS_GAMES * len(self._advice):
                weights[self._is_new, 1:] = 0.0
            # Short playbooks show what the rules are worth against none at all.
            is_short = game % GAMES_A_SEED == 0 and progress < 0.5
            most = game // GAMES_A_SEED % 3 if is_short else _RULES_ON_TRIAL
            self._tried.append(self._best(weights, most))
        return [list(map(self._rule, playbook)) for playbook in self._tried[first:]]

    def tell(self, scores: Sequence[float], opponents: Sequence[str]) -> None:
        """How the playbooks of the last `ask` did, and against whom."""
        self._scores += scores
        self._opponents += opponents
        self._fit()

    def _widen(self) -> None:
        """Join the condition of each of the best rules with another that suits its advice."""
        joined = []
        for piece, condition in sorted(self._likely(0.0), key=lambda one: -self._mean[one])[:3]:
            when, held = self._conditions[condition], self._moments[condition]
            others = (
                self._conditions[other]
                for other in np.argsort(-self._mean[piece], kind="stable")
                if 0.3 < (held & self._moments[other]).bit_count() / held.bit_count() < 0.85
            )
            if when and " and " not in when and (other := next(others, None)):
                joined.append(f"{other} and {when}")
        short, known = (one for one in joined if len(one) <= MAX_CHARS), [0, *self._moments]
        usable = (one for one in short if moments_of(one, self._views) not in known)
        self._conditions = [*dict.fromkeys([*self._conditions, *usable])]
        self._fit()

    def best(self, caution: float) -> list[Rule]:
        """The rules that help, even if each is *caution* standard errors worse than it seems."""
        return list(map(self._rule, self._likely(caution)))

    def forbids(self, advised: Sequence[Rule]) -> list[Rule]:
        """Rules against the advice that surely harms, and that none of *advised* gives."""
        mean, spread, games = self._mean, self._deviations.std(axis=0), self._games()
        at_best, fields, rules = (mean + 3 * spread) * (games > 0), self._contract.fields, []
        given = [
            (name, one)
            for rule in advised
            for name in rule.advise
            for one in named(rule.advise[name])
        ]
        for piece in np.argsort(at_best.min(axis=1)):
            worst, name = (int(piece), int(at_best[piece].argmin())), self._fields[piece]
            values = listed(self._advice[piece][name])
            if at_best[worst] >= 0 or not isinstance(fields[name], Choice | Ranking | Notes):
                continue
            if not any((name, one) in given for one in values):
                rules.append(
                    Rule(
                        when=self._conditions[worst[1]],
                        forbid={name: values},
                        yields_to_strategy=True,
                        about="It keeps a model from advice that lost games.",
                        effect=effect_of(mean[worst], spread[worst], int(games[worst])),
                    )
                )
        return rules[:_MOST_FORBIDS]

    def _rule(self, candidate: Candidate) -> Rule:
        return Rule(advise=self._advice[candidate[0]], when=self._conditions[candidate[1]])

    def _likely(self, caution: float) -> Sequence[Candidate]:
        # The model has a guess for every candidate, and only those that games have met count.
        weights, met = self._mean - caution * self._deviations.std(axis=0), self._games() > 0
        # Where advice helps always, a condition must add to that. The first condition is always.
        doubt = (self._deviations - self._deviations[..., :1]).std(axis=0)
        adds = self._mean - self._mean[:, :1] >= _CONDITION_DOUBT * doubt
        met &= adds | (weights[:, :1] <= 0)
        return self._best(weights * met, _MOST_RULES) or self._best(
            (weights - weights.min() + 1) * met, 1
        )

    def _games(self) -> NDArray[np.int64]:
        """For each candidate, the games that gave its advice at some of its moments."""
        games = np.zeros(self._mean.shape, dtype=np.int64)
        for advice, condition in chain.from_iterable(self._tried):
            games[advice] += [bool(held & self._moments[condition]) for held in self._moments]
        return games

    def _fit(self) -> None:
        """Find each weight's posterior mean, and draws of how far it may be from that."""
        self._fields = [next(iter(piece)) for piece in self._advice]
        self._moments = moments = [moments_of(text, self._views) for text in self._conditions]
        games, views = len(self._scores), len(self._views)
        alike = np.array([[overlap(one, other) for other in moments] for one in moments])
        reach = np.array([(held.bit_count() / views) ** 0.15 for held in moments])
        root = reach[:, None] * np.linalg.cholesky(0.85 * alike + 0.15 * np.eye(len(moments)))
        # One option among many is expected to matter less than one among few.
        options = Counter(self._fields)
        prior = np.array([min(_LARGEST_PRIOR, 1.5 / options[name] ** 0.5) for name in self._fields])
        shape = len(prior), len(moments)
        design = np.zeros((games, *shape))
        for game, playbook in enumerate(self._tried):
            for advice, condition in playbook:
                design[game, advice] += prior[advice] * root[condition]
        inputs = design.reshape(games, prior.size * len(moments))
        expected = [-_EXPECTED_HARM * len(playbook) for playbook in self._tried]
        solved, scale = posterior(inputs, self._scores, self._opponents, expected, self._chance)
        weights = solved.reshape(-1, *shape) @ root.T * prior[:, None] * scale
        self._mean: Array = weights[0] - _EXPECTED_HARM * scale
        self._deviations: Array = weights[1:]

    def _best(self, weights: Array, most: int) -> Sequence[Candidate]:
        """The heaviest rules that fit together. The narrowest come last, so that they win."""
        picked, conditions = list[Candidate](), weights.argmax(axis=1)
        for advice in np.argsort(-weights.max(axis=1), kind="stable"):
            candidate = int(advice), int(conditions[advice])
            if len(picked) >= most or weights[candidate] <= 0:
                break
            if not any(self._clash(candidate, other) for other in picked):
                picked.append(candidate)
        return sorted(picked, key=lambda one: -self._moments[one[1]].bit_count())

    def _clash(self, one: Candidate, other: Candidate) -> bool:
        name, other_name = self._fields[one[0]], self._fields[other[0]]
        advice = self._advice
        if isinstance(self._contract.fields[name], Counts):
            return name == other_name and named(advice[one[0]][name]) == named(
                advice[other[0]][name]
            )
        if listed(advice[one[0]][name]) == listed(advice[other[0]][other_name]):
            return one[0] == other[0] or isinstance(advice[one[0]][name], list)
        return (
            name == other_name
            and not isinstance(self._contract.fields[name], Ranking | Notes)
            and overlap(self._moments[one[1]], self._moments[other[1]]) > 0.7
        )
