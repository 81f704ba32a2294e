"""The search for the mix of a contract's suggestions that suits one bot.

It is Thompson sampling, as for single rules. Rules that help only together, such as "wait" and
"attack when stronger", are out of that search's reach, and a suggestion tries them as one.
"""

from collections import defaultdict
from collections.abc import Sequence

import attrs
import numpy as np

from ..advisor.checks import check_facts
from ..advisor.contract import Contract
from ..advisor.playbook import Rule, RuleEffect, Suggestion, advised_by
from ..errors import SetupError
from ..observation import Observation
from ..study.formatting import points, span
from .candidates import all_offered
from .effects import effect_of
from .posterior import DRAWS, Array, posterior

_PRIOR = 0.6  # in standard deviations of the score
# Early games try mixes at random, since one suggestion may need another in order to show its worth.
_AT_RANDOM = 32
# Plain Thompson sampling plays to win. This search plays to find out, and so strays twice as far.
_DARING = 2


class SuggestionSearch:
    """A search among those *suggestions* that advise something which *views* had on offer.

    Attributes:
        problems: Why any suggestion does not fit the contract, and is left out.
    """

    def __init__(
        self,
        suggestions: Sequence[Suggestion],
        contract: Contract,
        views: Sequence[Observation],
        seed: int,
    ) -> None:
        self._suggestions = list[Sequence[Rule]]()
        self._groups = defaultdict[str | int, list[int]](list)
        self.problems, offered = list[str](), all_offered(contract, views)
        for number, suggestion in enumerate(suggestions, 1):
            named = [attrs.evolve(one, where=f"suggestions[{number}]") for one in suggestion.rules]
            try:
                check_facts(attrs.evolve(contract, playbook=named), offered, strict=True)
            except SetupError as error:
                self.problems.append(str(error))
                continue
            if rules := _on_offer(suggestion.rules, contract, offered):
                self._groups[suggestion.group or len(self)].append(len(self))
                self._suggestions.append(rules)
        self._tried: list[Sequence[int]] = []
        self._scores: list[float] = []
        self._opponents: list[str] = []
        self._chance = np.random.default_rng(seed % 2**32)
        self._fit()

    def __len__(self) -> int:
        return len(self._suggestions)

    def ask(self, count: int, progress: float) -> list[list[Rule]]:
        """The playbooks to try next, whatever the *progress*."""
        first = len(self._tried)
        for game in range(first, first + count):
            drawn = self._mean + _DARING * self._deviations[game % DRAWS]
            at_random = self._chance.standard_normal(len(self))
            self._tried.append(self._picked(at_random if game < _AT_RANDOM else drawn))
        return [
            [rule for at in mix for rule in self._suggestions[at]] for mix in self._tried[first:]
        ]

    def tell(self, scores: Sequence[float], opponents: Sequence[str]) -> None:
        """How the playbooks of the last `ask` did, and against whom."""
        self._scores += scores
        self._opponents += opponents
        self._fit()

    def best(self, caution: float) -> list[Rule]:
        """The rules that help, even if each is *caution* standard errors worse than it seems.

        Each has the effect of its whole suggestion.
        """
        mix = self._picked(self._mean - caution * self._deviations.std(axis=0))
        return [
            attrs.evolve(rule, effect=self._effect(at))
            for at in mix
            for rule in self._suggestions[at]
        ]

    def findings(self) -> list[str]:
        """A line on what each suggestion added to the score."""
        lines = []
        for at, rules in enumerate(self._suggestions):
            effect, about = self._effect(at), " ".join(rule.about for rule in rules).strip()
            low, high = effect.interval
            lines.append(
                f"- {about or rules[-1].advise} {points(effect.gain)} ({span((low, high))})"
            )
        return lines

    def _effect(self, at: int) -> RuleEffect:
        games = sum(at in mix for mix in self._tried[: len(self._scores)])
        return effect_of(self._mean[at], self._deviations[:, at].std(), games)

    def _picked(self, weights: Array) -> Sequence[int]:
        """The heaviest of each group, if it has any weight."""
        heaviest = (max(group, key=lambda at: weights[at]) for group in self._groups.values())
        return sorted(at for at in heaviest if weights[at] > 0)

    def _fit(self) -> None:
        design = np.zeros((len(self._tried), len(self)))
        for game, mix in enumerate(self._tried):
            design[game, list(mix)] = _PRIOR
        expected = [0.0] * len(self._scores)
        solved, scale = posterior(design, self._scores, self._opponents, expected, self._chance)
        self._mean: Array = solved[0] * _PRIOR * scale
        self._deviations: Array = solved[1:] * _PRIOR * scale


def _on_offer(rules: Sequence[Rule], contract: Contract, offered: Observation) -> Sequence[Rule]:
    """A suggestion names the options of every faction, and a playbook needs only its bot's."""
    given = (
        advised_by([attrs.evolve(one, when="")], contract.fields, offered, {}) for one in rules
    )
    return [
        attrs.evolve(rule, advise=advice)
        for rule, advice in zip(rules, given, strict=True)
        if advice
    ]
