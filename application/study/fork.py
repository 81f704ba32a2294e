"""What a decision won or lost: play on from it over many seeds, kept and changed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing

import attrs

from ...domain.errors import SetupError
from ...domain.frozen import Json
from ...domain.game import Outcome
from ...domain.study.design import spread_seed
from ...domain.study.forks import Decision, ForkEffect, ForkSource, fork_effect
from ...ports.runner import Runner, TaskFailure
from .branch import Branch, BranchResult, Change

KEEP = Change("keep")


@attrs.frozen(kw_only=True)
class Fork:
    """*same_dice* is the changed match with chance as recorded. *problem* is why the change
    came to nothing, and *corrections* are what the clamp did to it.
    """

    decision: Decision
    choice: Json
    problem: str | None
    corrections: Sequence[str]
    same_dice: BranchResult


@attrs.frozen
class Forker:
    """*tick* is called after each match."""

    script: ForkSource
    runner: Runner
    runs_bots: bool = False
    tick: Callable[[], None] = lambda: None

    def forks(self, numbers: Sequence[int], change: Change) -> list[Fork]:
        """Try *change* once at each decision, after checking that the match repeats without it."""
        check = self._branch(0, KEEP, plays_on=False)
        endings = dict(self._play([check, *(self._branch(number, change) for number in numbers)]))
        if endings[0].state_hash != self.script.final_hash:
            raise SetupError(
                "the match does not repeat even with no change, so a fork would mean nothing. "
                "`warcoach replay` shows where it parts."
            )
        return [self._fork(number, endings[at]) for at, number in enumerate(numbers, 1)]

    def weigh(self, forks: Sequence[Fork], seeds: int, first_seed: int) -> Mapping[int, ForkEffect]:
        """By decision. Each seed is played both ways, with the replies that `forks` obtained."""
        branches = [
            self._branch(fork.decision.number, change, seed=spread_seed(first_seed, n))
            for fork in forks
            for n in range(seeds)
            for change in (KEEP, Change("replace", fork.same_dice.replies))
        ]
        outcomes: dict[int, Outcome] = {at: ending.outcome for at, ending in self._play(branches)}
        pairs = [(outcomes[at], outcomes[at + 1]) for at in range(0, len(branches), 2)]
        return {
            fork.decision.number: fork_effect(
                pairs[at * seeds : (at + 1) * seeds], among=len(forks)
            )
            for at, fork in enumerate(forks)
        }

    def _branch(
        self, number: int, change: Change, *, seed: int | None = None, plays_on: bool = True
    ) -> Branch:
        return Branch(
            script=self.script,
            number=number,
            change=change,
            seed=seed,
            plays_on=plays_on,
            runs_bots=self.runs_bots,
        )

    def _play(self, branches: Sequence[Branch]) -> Iterator[tuple[int, BranchResult]]:
        with closing(self.runner.run(enumerate(branches))) as endings:
            for at, ending in endings:
                if isinstance(ending, TaskFailure):
                    raise SetupError(f"a forked match crashed: {ending.reason}")
                self.tick()
                yield at, ending

    def _fork(self, number: int, ending: BranchResult) -> Fork:
        record = ending.record
        corrections = [f"{c['field']}: {c['reason']}" for c in record.get("corrections", ())]
        refusals = [a["refusal"]["reason"] for a in record.get("attempts", ()) if a["refusal"]]
        failures = [reply.failure for reply in ending.replies if reply.failure]
        took = record.get("plan") is not None or record.get("source") == "model"
        reasons = [*refusals, *corrections, *failures, "there is nothing to choose at it"]
        return Fork(
            decision=self.script.decisions[number],
            choice=record.get("actions") or record.get("plan"),
            problem=None if took else reasons[0],
            corrections=corrections,
            same_dice=ending,
        )
