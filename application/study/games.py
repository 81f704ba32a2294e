"""One game of a study, as a task for any worker."""

import random
import traceback
from typing import Any, Literal

import attrs

from ...domain.errors import BudgetSpent, ServerBlocked, SetupError
from ...domain.game import Setup
from ...domain.llm.budget import Usage
from ...domain.llm.exchange import Completion, Prompt
from ...domain.llm.options import ModelOptions
from ...domain.llm.status import Status
from ...domain.replay.parsing import parse_replay
from ...domain.replay.records import Header, NoticeRecord, Record
from ...domain.study.records import GameRecord
from ...domain.text import describe_error, shorten
from ...ports.llm import ClientWrapper, LLMClient
from ...ports.runner import WorkerContext
from ..match.review import finish_reviewed
from ..match.run import MatchRun
from ..recorder import MemorySink, Recorder
from ..sources import BlockingSource, RecordedSource, ReplySource

_TRACEBACK_CHARS = 4000


@attrs.frozen
class Finished:
    record: GameRecord
    replay: bytes = b""

    def changed(self, **changes: Any) -> "Finished":
        return Finished(attrs.evolve(self.record, **changes), self.replay)


@attrs.define
class Abandoned(BaseException):
    """A game lost its model midway. Played on by the rules, it would not measure its arm.

    It is raised to break the game off, and returned as its result. The core would take an
    Exception for a failed request, and play on.
    """

    cause: Literal["budget", "no_answers"]
    reason: str


class UsageCounter(ClientWrapper):
    """Adds up what one game's replies took, and breaks the game off when no more can come."""

    def __init__(self, inner: LLMClient) -> None:
        super().__init__(inner)
        self.usage = Usage()
        self.models: dict[str, None] = {}

    def complete(self, prompt: Prompt, *, timeout: float) -> Completion:
        try:
            reply = self.inner.complete(prompt, timeout=timeout)
        except BudgetSpent as error:
            raise Abandoned("budget", str(error)) from None
        except ServerBlocked as error:
            raise Abandoned("no_answers", str(error)) from None
        if reply.model:
            self.models[reply.model] = None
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


@attrs.frozen(kw_only=True)
class PlayGame:
    """The task that plays one game. Its record has a review, and the loop gives it a number.

    Args:
        recorded: Whether it has a replay.
        repeats: How often the loop plays it again, to see that it ends alike.
        earlier: The replay of an earlier play of it, from which the advisor's replies come.
        must_start: If false, a match that cannot be set up is a crash, and does not end the study.
    """

    setup: Setup
    model_options: ModelOptions
    advisor: str
    game_version: str
    recorded: bool = True
    repeats: int = 0
    earlier: bytes = b""
    must_start: bool = True

    def again(self, replay: bytes) -> "PlayGame":
        return attrs.evolve(self, earlier=replay, recorded=False, repeats=0)

    def __call__(self, context: WorkerContext) -> Finished | Abandoned:
        game = context.game(self.setup.game)
        if game.info.version != self.game_version:
            raise SetupError(
                f"a worker has version {game.info.version} of {self.setup.game}, and the study "
                f"needs version {self.game_version}. Install the same one everywhere."
            )
        client = context.client(self.advisor)
        llm = UsageCounter(client) if client else None
        run, written = None, list[Header | Record]()

        # A bot that uses the global generator gets the same luck in every arm and every worker.
        random.seed(f"{self.setup.seed}/{self.setup.side}")
        try:
            source: ReplySource | None = None
            if llm and self.earlier:
                first, *rest = self.earlier.splitlines()
                source = RecordedSource(parse_replay("the replay", first, rest).decisions())
            elif llm:
                # A worker's client waits in the study's queue, where the deadline is kept.
                source = BlockingSource(llm, self.model_options.latency, trusted=True)
            run = MatchRun(
                game, self.setup, self.model_options, source, written.append, frames=self.recorded
            )
            with run:
                result, review = finish_reviewed(run, written)
            had_playbook = result.status.playbook_plan is not None
            record = GameRecord(
                index=0,
                result=result.outcome.result,
                lead=round(result.outcome.margin, 6),
                game_seconds=result.game_seconds,
                state_hash=str(result.state_hash),
                unadvised=result.status.ok == result.status.silent and not had_playbook,
                review=review.compact(),
            )
        except Abandoned as stop:
            return stop
        except (Exception, SystemExit) as error:
            if run is None and isinstance(error, SetupError) and self.must_start:
                raise
            text, reason = traceback.format_exc(limit=-8), describe_error(error)
            record = GameRecord(index=0, result="crash", error=reason, traceback=_end(text))
            if run:
                notice = NoticeRecord(game_seconds=run.game_seconds, text=text, kind="exception")
                written.append(attrs.evolve(notice, tick=run.tick))
        if run and run.first_error:
            text = record.traceback or _end(run.first_error)
            record = attrs.evolve(record, bot_errors=run.errors, traceback=text)
        if run and llm:
            status = run.status()
            failure = status.last_failure and shorten(status.last_failure, 300)
            usage = llm.usage + _reply_counts(status)
            record = attrs.evolve(
                record, failure=failure, usage=usage, advisor=self.advisor, models=llm.models
            )
        recorder = Recorder(sink := MemorySink())
        for line in written if self.recorded else ():
            recorder.write(line)
        return Finished(record, sink.to_bytes())


def _end(text: str) -> str:
    """The end of a traceback, where the cause is, within the length of a stored line."""
    lines = (shorten(line, 300) for line in text.splitlines())
    return "\n".join(lines)[-_TRACEBACK_CHARS:]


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
