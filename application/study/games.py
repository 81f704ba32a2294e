"""One game of a study, as a task for any worker."""

import traceback

import attrs

from ...domain.errors import BudgetSpent, SetupError
from ...domain.game import Setup
from ...domain.model.exchange import Completion, Prompt
from ...domain.model.options import ModelOptions
from ...domain.model.status import Status
from ...domain.model.usage import Usage
from ...domain.replay.records import NoticeRecord
from ...domain.study.records import GameRecord
from ...domain.text import describe_error, shorten
from ...ports.llm import LLMClient
from ...ports.runner import WorkerContext
from ..match.run import MatchRun
from ..recorder import MemorySink, Recorder
from ..sources import BlockingSource


@attrs.frozen
class Finished:
    record: GameRecord
    replay: bytes = b""


@attrs.frozen
class BudgetExhausted:
    """The budget ran out midway. Played on by the rules, the game would not measure its arm."""

    reason: str


class OutOfBudget(BaseException):
    """Not an Exception, since the core would take one for a failed request and play on."""


class UsageCounter:
    """Adds up what one game's replies took, and breaks the game off when the budget is spent."""

    def __init__(self, inner: LLMClient) -> None:
        self._inner = inner
        self.usage = Usage()

    def complete(self, prompt: Prompt, *, timeout: float) -> Completion:
        try:
            reply = self._inner.complete(prompt, timeout=timeout)
        except BudgetSpent as error:
            raise OutOfBudget(str(error)) from None
        timed = reply.seconds is not None and not reply.cached
        self.usage += Usage(
            cached=int(reply.cached),
            input_tokens=reply.input_tokens or 0,
            output_tokens=reply.output_tokens or 0,
            uncounted=int(reply.output_tokens is None),
            cost=reply.cost or 0.0,
            unpriced=int(reply.cost is None),
            timed=int(timed),
            seconds=(reply.seconds or 0.0) * timed,
        )
        return reply

    def close(self) -> None:
        pass


@attrs.frozen(kw_only=True)
class PlayGame:
    index: int
    setup: Setup
    model_options: ModelOptions
    advisor: str
    game_version: str

    def __call__(self, context: WorkerContext) -> Finished | BudgetExhausted:
        game = context.game(self.setup.game)
        if game.info.version != self.game_version:
            raise SetupError(
                f"a worker has version {game.info.version} of {self.setup.game}, and the study "
                f"needs version {self.game_version}. Install the same one everywhere."
            )
        client = context.client(self.advisor)
        llm = UsageCounter(client) if client else None
        sink, run = MemorySink(), None
        try:
            # A worker's client waits in the study's queue, where the deadline is kept.
            source = BlockingSource(llm, self.model_options.latency, trusted=True) if llm else None
            write = Recorder(sink).write
            run = MatchRun(game, self.setup, self.model_options, source, write)
            with run:
                result = run.finish()
            record = GameRecord(
                index=self.index,
                result=result.outcome.result,
                lead=round(result.outcome.margin, 6),
                game_seconds=result.game_seconds,
                state_hash=result.state_hash,
            )
        except OutOfBudget as stop:
            return BudgetExhausted(str(stop))
        except (Exception, SystemExit) as error:
            if run is None and isinstance(error, SetupError):
                raise
            record = GameRecord(index=self.index, result="crash", error=describe_error(error))
            if run:
                text, seconds = traceback.format_exc(limit=-8), run.game_seconds
                write(NoticeRecord(tick=run.tick, game_seconds=seconds, text=text))
        if run and llm:
            status = run.status()
            failure = status.last_failure and shorten(status.last_failure, 300)
            record = attrs.evolve(record, failure=failure, usage=llm.usage + _reply_counts(status))
        return Finished(record, sink.to_bytes())


def _reply_counts(status: Status) -> Usage:
    """How the replies fared. An advisor's fallback is a request that brought no plan."""
    invalid = status.latency.count + status.cached - status.ok
    return Usage(
        requests=status.asked,
        usable=status.ok,
        invalid=invalid,
        unanswered=status.failed - invalid,
        repairs=status.counters.get("repairs", 0),
        fallbacks=status.counters.get("fallbacks", status.failed),
        clamps=status.clamped,
        dropped=status.dropped,
    )
