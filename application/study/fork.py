"""What a decision won or lost: play on from it over many seeds, kept and changed."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import PurePath

import attrs

from ...domain.errors import SetupError
from ...domain.replay.decisions import Decision
from ...domain.replay.recording import Recording
from ...domain.replay.records import EndRecord, InputsRecord
from ...domain.study.design import spread_seed
from ...domain.study.forks import ForkEffect, fork_effect
from ...domain.study.records import GameRecord
from .branch import Branch, BranchResult, Change
from .loop import Rounds

KEEP = Change("keep")


def end_of(recording: Recording) -> EndRecord:
    """How a match that can be forked ended. Raises SetupError for any other replay."""
    _ = recording.setup, recording.options  # Each says what kind of replay lacks it.
    if recording.damage or not isinstance(recording.end, EndRecord):
        why = recording.damage or "it stops before the end of the match"
        raise SetupError(f"{recording.source}: only a whole match can be forked, and {why}.")
    return recording.end


def forkable(recording: Recording) -> dict[int, Decision]:
    """By number, the decisions that took effect and could have gone another way."""
    return {
        one.number: one
        for one in recording.decisions()
        if one.landed_at is not None and not (one.turn and one.turn.source == "forced")
    }


@attrs.frozen(kw_only=True)
class Fork:
    """One decision as it *was* and as it is *now*, and what followed with the same dice."""

    was: Decision
    now: Decision
    same_dice: BranchResult

    @property
    def problem(self) -> str | None:
        """Why the replacement came to nothing."""
        now = self.now
        refusals = [attempt.refusal.reason for attempt in now.attempts if attempt.refusal]
        failures = [reply.failure for reply in now.replies if reply.failure]
        reasons = [*refusals, *map(str, now.corrections), *failures, "there is nothing to choose"]
        return None if now.usable else reasons[0]

    @property
    def vetoes(self) -> list[str]:
        return [f"{v.field}: {v.reason}" for v in self.now.verdicts if not v.adopted]


@attrs.frozen
class Forker:
    """The games of a fork, as rounds for the loop.

    Args:
        original: The replay.
        authors: The labels of the runner's advisors ASKED and THEN, of those that take part.
        timeout: The deadline of their requests. By default it is the match's own.
        runs_bots: Whether the bot files that the replay names may be run.
    """

    original: Recording
    authors: Mapping[str, str] = attrs.field(factory=dict)
    timeout: float | None = None
    runs_bots: bool = False

    def forks(self, numbers: Sequence[int], change: Change) -> Rounds[list[Fork]]:
        """Try *change* once at each decision, after checking that the match repeats without it."""
        final_hash, known = end_of(self.original).state_hash, forkable(self.original)
        if numbers and self.original.of_type(InputsRecord) and not self.runs_bots:
            raise SetupError(
                "this match had a bot file, and a fork has to run it. If you trust the files that "
                "the replay names, add --run-bots."
            )
        check = attrs.evolve(self._branch(sys.maxsize, KEEP), authors={})
        results = yield from _play([check, *(self._branch(number, change) for number in numbers)])
        if results[0].state_hash != final_hash:
            raise SetupError(
                "the match does not repeat even with no change, so a fork would mean nothing. "
                "`warcoach replay` shows where it parts."
            )
        return [
            Fork(
                was=known[number], now=results[at].decision or known[number], same_dice=results[at]
            )
            for at, number in enumerate(numbers, 1)
        ]

    def weigh(self, forks: Sequence[Fork], seeds: int, first_seed: int) -> Rounds[list[ForkEffect]]:
        """One for each fork. Each seed is played both ways, with the replies that `forks` got.

        Copies of one game count once: those of a game that cannot reseed, or whose seeds all
        end in the very same state.
        """
        if not all(fork.same_dice.can_reseed for fork in forks):
            seeds = 1
        branches = [
            self._branch(fork.was.number, change, spread_seed(first_seed, n))
            for fork in forks
            for n in range(seeds)
            for change in (KEEP, Change("replace", fork.now.replies))
        ]
        ends = [(result.state_hash, result.outcome) for result in (yield from _play(branches))]
        pairs = [(ends[at], ends[at + 1]) for at in range(0, len(branches), 2)]
        effects = []
        for at in range(0, len(pairs), seeds):
            played = pairs[at : at + seeds]
            counted = played if len(set(played)) > 1 else played[:1]
            outcomes = [(kept, changed) for (_, kept), (_, changed) in counted]
            effects.append(fork_effect(outcomes, among=len(forks)))
        return effects

    def _branch(self, number: int, change: Change, seed: int | None = None) -> Branch:
        return Branch(
            original=attrs.evolve(self.original, source=PurePath(self.original.source).name),
            number=number,
            change=change,
            authors=self.authors,
            timeout=self.timeout or self.original.options.timeout,
            seed=seed,
            runs_bots=self.runs_bots,
        )


def _play(branches: Sequence[Branch]) -> Rounds[list[BranchResult]]:
    results = yield branches
    for result in results:
        if isinstance(result, GameRecord):
            raise SetupError(f"a forked match crashed: {result.error}")
    return results
