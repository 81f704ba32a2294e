"""Tune a bot: find better values for its constants, and test them on fresh seeds."""

from collections.abc import Mapping, Sequence
from itertools import compress, pairwise

import attrs

from ...domain.advisor.playbook import Rule
from ...domain.learn.formatting import values_in
from ...domain.learn.optimizer import Optimizer, Range
from ...domain.learn.records import Playbook
from ...domain.learn.screening import Screening
from ...domain.study.design import CONSTANT, Arm, Study
from ...ports.learning import LearningStore
from .games import PlayGame
from .improvement import Improvement
from .loop import Rounds
from .searching import search_numbers
from .shortening import active_rules
from .trials import Trials

_CHECKING = 0.1  # of the games: for checking which of the new values are needed
_SCREENING = 0.8  # of the other games. The optimizer then refines what that has moved.
_NEARER = (1.0, 0.5, 0.25, 0.0)  # of the way to a range's end, until a value breaks nothing
_FEW_SURVEYED = 8


@attrs.frozen(kw_only=True)
class Tuner(Improvement):
    """The search for the values of a bot's constants.

    Attributes:
        as_written: The bot with the values that it has.
        ranges: By constant, where to search.
    """

    as_written: Arm
    ranges: Mapping[str, Range]

    def arm(self, rules: Sequence[Rule], notes: str = "") -> Arm:
        options = {CONSTANT: values_in(rules)} if rules else {}
        return attrs.evolve(self.as_written, bot="with the new values", options=options)

    def baseline(self) -> Arm:
        return attrs.evolve(self.as_written, bot="as written")

    def survey(self) -> Study:
        """With no level to find, a few games show that the bot runs."""
        study = super().survey()
        few = min(study.pairs, max(1, _FEW_SURVEYED // len(self.setups)))
        return study if self.are_levels else attrs.evolve(study, pairs=few)

    def task(self, rules: Sequence[Rule], opponent: str, number: int) -> PlayGame:
        return attrs.evolve(super().task(rules, opponent, number), must_start=False)

    def search(self, trials: Trials, store: LearningStore) -> Rounds[None]:
        def save(rules: Sequence[Rule], stage: str = "search") -> None:
            now = {"stage": stage, "rules": rules, **trials.progress(store.survey.study.games)}
            store.save(attrs.evolve(store.learning, **now))

        def with_values(values: Sequence[float]) -> list[Rule]:
            now, written = starts | dict(zip(ranges, values, strict=True)), store.learning.constants
            return [_rule(name, value) for name, value in now.items() if value != written[name]]

        trials.may_break, ranges, seed = True, dict(self.ranges), self.setups[0].seed
        for end in ("low", "high"):
            ranges = yield from _unbroken(trials, ranges, end)
        starts = {name: one.start for name, one in ranges.items()}
        checking = int(trials.left * _CHECKING)
        games = int((trials.left - checking) * _SCREENING)
        screening = Screening([*ranges.values()], games, seed)
        yield from search_numbers(trials, screening, with_values, games, save)
        starts = dict(zip(ranges, screening.best(), strict=True))
        moved = [name for name, one in ranges.items() if starts[name] != one.start]
        ranges = {name: attrs.evolve(ranges[name], start=starts[name]) for name in moved or ranges}
        optimizer = Optimizer([*ranges.values()], games := trials.left - checking, seed, near=True)
        yield from search_numbers(trials, optimizer, with_values, games, save)
        # Two values may help only together, and then neither seems to matter.
        best, whole = (
            Playbook(idea="", rules=with_values(one))
            for one in (optimizer.best(), optimizer.settled())
        )
        yield from trials.play([best, whole], max(1, trials.left // 3))
        best = whole if trials.is_ahead(whole, best, 1.0) else best
        is_sound = not any(game.is_broken for game in trials.records(best))
        save((yield from active_rules(trials, best)) if is_sound else [], "test")


def _unbroken(trials: Trials, ranges: Mapping[str, Range], end: str) -> Rounds[dict[str, Range]]:
    """*ranges*, with that *end* drawn in wherever it breaks the bot, as an index soon does.

    One such constant would otherwise spoil most games of the search.
    """

    def breaks(sets: Sequence[Sequence[str]], share: float) -> Rounds[list[bool]]:
        rules = [[_rule(name, towards(name, share)) for name in names] for names in sets]
        (seed,) = yield from trials.on_new_seeds([rules])
        return [game.is_broken for game in seed.games]

    def towards(name: str, share: float) -> float:
        return ranges[name].towards_end(share if end == "high" else -share)

    found, suspects = dict(ranges), list(ranges) * (yield from breaks([list(ranges)], 1.0))[0]
    for share, nearer in pairwise(_NEARER):
        if not suspects or 4 * len(suspects) > trials.left:
            break
        suspects = [*compress(suspects, (yield from breaks([[name] for name in suspects], share)))]
        for name in suspects:
            found[name] = attrs.evolve(found[name], **{end: towards(name, nearer)})  # type: ignore[arg-type]
    return found


def _rule(name: str, value: float) -> Rule:
    return Rule(advise={name: value})
