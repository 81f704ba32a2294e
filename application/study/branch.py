"""One branch of a fork: a recorded match up to one decision, and on from there another way."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal

import attrs

from ...domain.game import Outcome, Setup
from ...domain.llm.exchange import Reply
from ...domain.replay.decisions import Decision, decisions_in
from ...domain.replay.recording import Recording
from ...domain.replay.records import ForkOrigin, Header, Record
from ...ports.game import Reseedable, reseed
from ...ports.runner import WorkerContext
from ..match.run import MatchRun
from ..sources import BlockingSource, Deliver, Request
from .games import Abandoned, GameAbandoned, UsageCounter

# The names of a fork's advisors: the one asked at the decision, and the one that plays on.
ASKED, THEN = "asked", "then"


@attrs.frozen
class Change:
    """What happens at the decision: the same, *replies* in its place, or a question to ASKED.

    With no replies, no new plan arrives, or the rules take the turn.
    """

    kind: Literal["keep", "replace", "ask"] = "replace"
    replies: Sequence[Reply] = ()


@attrs.frozen(kw_only=True)
class BranchResult:
    """How a branch ended. If it kept the match's dice, it has its *decision* and its *replay*."""

    outcome: Outcome
    state_hash: str
    can_reseed: bool
    decision: Decision | None = None
    replay: Sequence[Header | Record] = ()


@attrs.frozen(kw_only=True)
class Branch:
    """A task for a worker: play *original* again, with *change* at the decision *number*.

    With a *seed*, chance starts afresh at that decision. *authors* has the label of ASKED and of
    THEN, if they take part. *timeout* is for their requests.
    """

    original: Recording
    number: int
    change: Change
    authors: Mapping[str, str]
    timeout: float
    seed: int | None = None
    runs_bots: bool = False

    @property
    def setup(self) -> Setup | None:
        """The match, if its bots run, so that a runner gives it a process of its own."""
        return self.original.setup if self.runs_bots else None

    @property
    def changes_nothing(self) -> bool:
        return self.change.kind == "keep" and self.seed is None

    def __call__(self, context: WorkerContext) -> BranchResult | Abandoned:
        original, records = self.original, list[Header | Record]()
        game = context.game(original.setup.game)
        origin = ForkOrigin(replay=original.source, decision=self.number)
        try:
            with MatchRun(
                game,
                game.resolve(original.setup),
                attrs.evolve(original.options, timeout=self.timeout),
                ForkSource(self, context, lambda seed: reseed(run.match, seed)),
                records.append if self.seed is None else None,
                header=Header(fork=origin),
                original=original,
                departs_at=None if self.changes_nothing else self.number,
                bots="run" if self.runs_bots else "recorded",
            ) as run:
                result = run.finish()
        except GameAbandoned as stop:
            return stop.result()
        decisions = decisions_in(record for record in records if isinstance(record, Record))
        return BranchResult(
            outcome=result.outcome,
            state_hash=result.state_hash,
            can_reseed=isinstance(run.match, Reseedable),
            decision=next((one for one in decisions if one.number == self.number), None),
            replay=records,
        )


class ForkSource:
    """The replies of a branch: the recorded ones, then the change, then those of THEN.

    After the change, a recorded reply is still used wherever the model would see just what it
    saw then. It lands when it landed then, even if that match was live.
    """

    def __init__(self, branch: Branch, context: WorkerContext, reseed: Callable[[int], None]):
        self._branch, self._context, self._reseed = branch, context, reseed
        self._decisions = {one.number: one for one in branch.original.decisions()}
        self._recorded: Decision | None = None

    def send(self, request: Request, deliver: Deliver) -> None:
        branch, now = self._branch, request.game_seconds
        at_fork = request.decision == branch.number
        if request.attempt == 0:
            self._recorded = self._same_moment(request)
            if at_fork and branch.seed is not None:
                self._reseed(branch.seed)
        recorded, lands_at = self._recorded, now + branch.original.options.latency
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

    def close(self) -> None:
        pass

    def _same_moment(self, request: Request) -> Decision | None:
        recorded = self._decisions.get(request.decision)
        branch = self._branch
        before_the_change = branch.changes_nothing or request.decision <= branch.number
        return (
            recorded
            if recorded and (before_the_change or recorded.view == request.prompt.view)
            else None
        )

    def _ask(self, advisor: str, request: Request) -> Reply | None:
        author = self._branch.authors.get(advisor)
        if author is None or (client := self._context.client(advisor)) is None:
            return None
        if (seed := self._branch.seed) is not None:
            prompt = attrs.evolve(request.prompt, sample=f"fork/{seed}")
            request = attrs.evolve(request, prompt=prompt)
        reply = BlockingSource(UsageCounter(client), trusted=True).ask(request)
        return attrs.evolve(reply, author=author)


def _nth(replies: Sequence[Reply], attempt: int) -> Reply | None:
    return replies[attempt] if attempt < len(replies) else None
