"""What a decision won or lost: play on from it over many seeds, kept and changed.

Each of those games is a `Branch`: the recorded match up to the decision, and on from there.
"""

import sys
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Literal

import attrs

from ...domain.errors import SetupError
from ...domain.game import Outcome, Setup
from ...domain.llm.exchange import Reply
from ...domain.replay.decisions import Decision, decisions_in
from ...domain.replay.recording import Recording
from ...domain.replay.records import EndRecord, ForkEffect, ForkOrigin, Header, InputsRecord, Record
from ...domain.study.design import spread_seed
from ...domain.study.records import SCORES, GameRecord
from ...domain.study.statistics import ALPHA, fixed_interval, mean
from ...ports.game import has, reseed
from ...ports.runner import WorkerContext
from ..match.run import MatchRun
from ..sources import BlockingSource, Deliver, ReplySource, Request
from .games import Abandoned, UsageCounter
from .loop import Rounds

# The names of a fork's advisors: the one asked at the decision, and the one that plays on.
ASKED, THEN = "asked", "then"


@attrs.frozen
class Change:
    """What happens at the decision: the same, *replies* in its place, or a question to ASKED.

    With no replies, no new plan arrives, or the rules take the turn.
    """

    kind: Literal["keep", "replace", "ask"] = "replace"
    replies: Sequence[Reply] = ()


KEEP = Change("keep")


@attrs.frozen(kw_only=True)
class BranchResult:
    """How a branch ended. If it kept the match's dice, it has its *decision* and its *replay*."""

    outcome: Outcome
    state_hash: str
    can_reseed: bool
    decision: Decision | None = None
    replay: Sequence[Header | Record] = ()


@attrs.frozen
class Branch:
    """A task for a worker: play a *fork*'s match again, with *change* at the decision *number*.

    With a *seed*, chance starts afresh at that decision.
    """

    fork: "Forker"
    number: int
    change: Change
    seed: int | None = None

    @property
    def setup(self) -> Setup | None:
        """The match, if its bots run, so that a runner gives it a process of its own."""
        return self.fork.original.setup if self.fork.runs_bots else None

    @property
    def changes_nothing(self) -> bool:
        return self.change.kind == "keep" and self.seed is None

    def __call__(self, context: WorkerContext) -> BranchResult | Abandoned:
        original, records = self.fork.original, list[Header | Record]()
        game = context.game(original.setup.game)
        try:
            with MatchRun(
                game,
                game.resolve(original.setup),
                attrs.evolve(
                    original.options, timeout=self.fork.timeout or original.options.timeout
                ),
                ForkSource(self, context, lambda seed: reseed(run.match, seed)),
                records.append if self.seed is None else None,
                header=Header(fork=ForkOrigin(decision=self.number)),
                original=original,
                departs_at=None if self.changes_nothing else self.number,
                bots="run" if self.fork.runs_bots else "recorded",
            ) as run:
                result = run.finish()
        except Abandoned as stop:
            return stop
        decisions = decisions_in(record for record in records if isinstance(record, Record))
        return BranchResult(
            outcome=result.outcome,
            state_hash=result.state_hash,
            can_reseed=has(run.match, "reseed"),
            decision=next((one for one in decisions if one.number == self.number), None),
            replay=records,
        )


class ForkSource(ReplySource):
    """The replies of a branch: the recorded ones, then the change, then those of THEN.

    After the change, a recorded reply is still used wherever the model would see just what it
    saw then. It lands when it landed then, even if that match was live.
    """

    def __init__(self, branch: Branch, context: WorkerContext, reseed: Callable[[int], None]):
        self._branch, self._context, self._reseed = branch, context, reseed
        self._decisions = {one.number: one for one in branch.fork.original.decisions()}
        self._recorded: Decision | None = None

    def send(self, request: Request, deliver: Deliver) -> None:
        branch, now = self._branch, request.game_seconds
        at_fork = request.decision == branch.number
        if request.attempt == 0:
            self._recorded = self._same_moment(request)
            if at_fork and branch.seed is not None:
                self._reseed(branch.seed)
        recorded, lands_at = self._recorded, now + branch.fork.original.options.latency
        if recorded and recorded.asked_at == now:
            if recorded.landed_at is None:
                recorded = None
            else:
                lands_at = recorded.landed_at
        if at_fork and branch.change.kind == "ask":
            deliver(self._ask(ASKED, request), lands_at)
        elif at_fork and branch.change.kind == "replace":
            deliver(_nth(branch.change.replies, request.attempt), lands_at)
        elif recorded:
            deliver(_nth(recorded.replies, request.attempt), lands_at)
        else:
            deliver(self._ask(THEN, request), lands_at)

    def _same_moment(self, request: Request) -> Decision | None:
        recorded, branch = self._decisions.get(request.decision), self._branch
        if branch.changes_nothing or request.decision <= branch.number:
            return recorded
        return recorded if recorded and recorded.view == request.prompt.view else None

    def _ask(self, advisor: str, request: Request) -> Reply | None:
        author = self._branch.fork.authors.get(advisor)
        if author is None or (client := self._context.client(advisor)) is None:
            return None
        if (seed := self._branch.seed) is not None:
            prompt = attrs.evolve(request.prompt, sample=f"fork/{seed}")
            request = attrs.evolve(request, prompt=prompt)
        reply = BlockingSource(UsageCounter(client), trusted=True).ask(request)
        return attrs.evolve(reply, author=author)


def _nth(replies: Sequence[Reply], attempt: int) -> Reply | None:
    return replies[attempt] if attempt < len(replies) else None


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


def fork_effect(pairs: Sequence[tuple[Outcome, Outcome]], among: int = 1) -> ForkEffect:
    """Each pair is one seed, kept and changed. The interval allows for *among* such questions."""
    scores = [(SCORES[kept.result], SCORES[changed.result]) for kept, changed in pairs]
    gains = Counter(changed - kept for kept, changed in scores)
    low, high = fixed_interval(gains, ALPHA / among)
    leads = sum(changed.margin - kept.margin for kept, changed in pairs) / 2
    return ForkEffect(
        seeds=len(pairs),
        kept=sum(kept for kept, _ in scores) / len(pairs),
        changed=sum(changed for _, changed in scores) / len(pairs),
        difference=mean(gains),
        interval=(round(low, 6), round(high, 6)),
        lead_difference=round(leads / len(pairs), 6),
    )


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
        check = Branch(attrs.evolve(self, authors={}), sys.maxsize, KEEP)
        branches = (Branch(self, number, change) for number in numbers)
        unchanged, *results = yield from _play([check, *branches])
        if unchanged.state_hash != final_hash:
            raise SetupError(
                "the match does not repeat even with no change, so a fork would mean nothing. "
                "`warcoach replay` shows where it parts."
            )
        return [
            Fork(was=known[number], now=result.decision or known[number], same_dice=result)
            for number, result in zip(numbers, results, strict=True)
        ]

    def weigh(self, forks: Sequence[Fork], seeds: int, first_seed: int) -> Rounds[list[ForkEffect]]:
        """One for each fork. Each seed is played both ways, with the replies that `forks` got.

        Copies of one game count once: those of a game that cannot reseed, or whose seeds all
        end in the very same state.
        """
        if not all(fork.same_dice.can_reseed for fork in forks):
            seeds = 1
        branches = [
            Branch(self, fork.was.number, change, spread_seed(first_seed, n))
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


def _play(branches: Sequence[Branch]) -> Rounds[list[BranchResult]]:
    results = yield branches
    for result in results:
        if isinstance(result, GameRecord):
            raise SetupError(f"a forked match crashed: {result.error}")
    return results
