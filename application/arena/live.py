"""A live match: each slot's session with its bot, and the time, in real time or in lockstep."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

import attrs

from ...domain.arena.messages import Act, ErrorCount, Malformed, read_message
from ...domain.arena.rules import ACT_BYTES_PER_MINUTE, MatchRules, TimeBank
from ...domain.frozen import Json, JsonObject
from ...domain.game import NoticeKind
from ...domain.replay.records import NoticeRecord
from ..recorder import WriteRecord
from .referee import Referee

MOST_NOTES = 20
MOST_ERROR_TEXTS = 5  # different ones; the rest are only counted

# It never waits or raises: a message that cannot go out at once is dropped.
Send = Callable[[JsonObject], None]
GET_READY_SECONDS = 1.0  # in real time, to read the hello


@attrs.define
class BotStats:
    """Counts of a bot's exceptions, of the ticks that it missed, and of its dropped messages."""

    errors: int = 0
    skipped: int = 0
    faults: int = 0
    joins: int = 0


class BotSession:
    """The referee's side of one slot: its connection, its deadline and its counts.

    Whatever its bot sends or fails to send ends here. Used from one event loop.
    *note* takes a line for the bot's author.
    """

    def __init__(self, hello: JsonObject, rules: MatchRules, note: Callable[[str], None]) -> None:
        self.stats = BotStats()
        self._hello, self._rules, self._note = hello, rules, note
        self._send: Send | None = None
        self._showing: JsonObject | None = None  # what a bot that joins now must be sent
        self._open_tick: int | None = None
        self._act: Act | None = None
        self._opened_at = self._answered_at = 0.0
        self._bytes_left = ACT_BYTES_PER_MINUTE * (1 + hello["timeLimitMs"] / 60_000)
        self._time_bank = TimeBank()
        self._fault: str | None = None
        self._error_texts: list[str] = []
        self._errors_taken = 0
        self._ended = self._gone = self._idle = False
        self._changed = asyncio.Event()

    @property
    def has_gone(self) -> bool:
        """Whether no act can come any more."""
        return self._gone and self._send is None

    def attach(self, send: Send) -> None:
        self._send = send
        self.stats.joins += 1
        send(self._hello)
        if self._showing is not None:
            send(self._showing)
        self._changed.set()

    def detach(self, send: Send) -> None:
        if self._send == send:
            self._send = None
            self._changed.set()

    def receive(self, message: Json, size: int) -> None:
        read = read_message(message, self._rules.actions_per_tick)
        if isinstance(read, Malformed):
            self.fault(read.reason)
        elif isinstance(read, ErrorCount):
            self._count_errors(read.count, read.last)
        else:
            self._time_bank = self._time_bank.heard()
            self._take(read, size)

    def fault(self, reason: str) -> None:
        self.stats.faults += 1
        self._fault = reason
        if self.stats.faults <= MOST_NOTES:
            more = " Later faults are only counted." if self.stats.faults == MOST_NOTES else ""
            self._note(f"Dropped a message: {reason}.{more}")

    def take_errors(self) -> list[str]:
        """What the bot has said of each new kind of error since the last call. It may be blank."""
        new, self._errors_taken = self._error_texts[self._errors_taken :], len(self._error_texts)
        return new

    def stay_idle(self) -> None:
        """The slot has no bot, and passes every tick."""
        self._idle = self._gone = True

    def process_ended(self, *, crashed: bool) -> None:
        """The bot's process has ended, so nobody will come back."""
        self._gone = True
        if crashed and not self._ended:
            self._count_errors(self.stats.errors + 1, "Its process crashed. See its log.")
        self._changed.set()

    async def wait_for_join(self, seconds: float) -> None:
        if not await self._until(lambda: bool(self.stats.joins) or self._gone, seconds):
            self._note(f"The bot did not join within {seconds:g} s. The match starts without it.")
            self._time_bank = TimeBank(absent=True)

    def show(self, observation: JsonObject) -> None:
        """Send a tick's observation, which starts the time for its act."""
        self._open_tick, self._act = observation["tick"], None
        if self._fault is not None:
            observation, self._fault = {**observation, "fault": self._fault}, None
        self._deliver(observation)
        self._opened_at = time.perf_counter()

    async def answer(self) -> Act | None:
        allowed = self._time_bank.allowance(self._rules)
        in_time = await self._until(
            lambda: self._act is not None or self.has_gone,
            self._opened_at + allowed - time.perf_counter(),
        )
        tick, act, self._open_tick = self._open_tick or 0, self._act, None
        if self._rules.lockstep and allowed:
            waited = max(0.0, self._answered_at - self._opened_at) if in_time else allowed
            self._time_bank = self._time_bank.after(waited, timed_out=not in_time)
            if not in_time:
                self._note(f"No act for tick {tick} within {allowed:g} s. The match goes on.")
        if self._idle:
            return Act(tick)
        self.stats.skipped += act is None
        return act

    def send_end(self, end_message: JsonObject) -> None:
        self._ended = True
        self._deliver(end_message)

    async def wait_for_leave(self, seconds: float) -> None:
        await self._until(lambda: self._send is None, seconds)

    def _count_errors(self, count: int, text: str) -> None:
        if count > self.stats.errors:
            self.stats.errors = count
            if text not in self._error_texts and len(self._error_texts) < MOST_ERROR_TEXTS:
                self._error_texts.append(text)

    def _take(self, act: Act, size: int) -> None:
        if act.tick != self._open_tick:
            self.fault(f"the act for tick {act.tick} is late, or names the wrong tick")
        elif self._act is not None:
            self.fault(f"tick {act.tick} already has its act")
        else:
            self._bytes_left -= size
            if self._bytes_left < 0 and act.actions:
                self.fault("its acts have used up their bytes for this match")
                act = Act(act.tick)
            self._act, self._answered_at = act, time.perf_counter()
            self._changed.set()

    def _deliver(self, message: JsonObject) -> None:
        self._showing = message
        if self._send is not None:
            self._send(message)

    async def _until(self, done: Callable[[], bool], seconds: float) -> bool:
        if done():
            return True
        if seconds > 0:
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    while not done():
                        self._changed.clear()
                        await self._changed.wait()
                    return True
        # If the referee itself was held up, what came meanwhile is still unread.
        for _ in range(3):
            await asyncio.sleep(0)
        return done()


async def run_live_match(
    referee: Referee,
    sessions: Sequence[BotSession],
    record: WriteRecord,
    *,
    tracebacks: bool,
    rated: bool = False,
) -> None:
    """Play from the first observation to the `end` message.

    In a *rated* match, a bot that never acts, as when it cannot be loaded, loses by forfeit.
    The bots' errors are recorded as notices: in the bots' own words only with *tracebacks*.
    """
    rules = referee.rules
    due = time.perf_counter() + GET_READY_SECONDS
    while referee.result is None:
        observations = [referee.observe(slot) for slot in range(len(sessions))]
        if not rules.lockstep:
            await asyncio.sleep(due - time.perf_counter())
            # A referee that has fallen behind slows the match, and never shortens a deadline.
            due = max(due, time.perf_counter() - rules.tick_ms / 10_000) + rules.tick_ms / 1000
        for session, observation in zip(sessions, observations, strict=True):
            session.show(observation)
        await asyncio.sleep(0)  # even if nobody is waited for, bots may join and Ctrl-C is heard
        # Each deadline runs from its own observation, so waiting in turn gives no one more time.
        acts = [await session.answer() for session in sessions]
        record_errors(referee, sessions, record, tracebacks=tracebacks)
        record(referee.play(acts))
        silent = [one for one, acted in zip(sessions, referee.has_acted, strict=True) if not acted]
        if rated and silent and (referee.result or all(one.has_gone for one in silent)):
            referee.forfeit()
    for slot, session in enumerate(sessions):
        session.send_end(referee.end_message(slot))


def record_errors(
    referee: Referee,
    sessions: Sequence[BotSession],
    record: WriteRecord,
    *,
    tracebacks: bool,
) -> None:
    """A notice for each new kind of error, and once the match is over for each bot's total."""
    for number, session in enumerate(sessions, 1):
        notices: list[tuple[NoticeKind, str]] = [
            ("exception", f"raised an exception.\n{text if tracebacks else ''}".rstrip())
            for text in session.take_errors()
        ]
        if referee.result is not None and session.stats.errors:
            notices.append(("failure", f"raised {session.stats.errors} exception(s) in all"))
        for kind, text in notices:
            told, now = f"the bot in slot {number} {text}", referee.game_ms / 1000
            record(NoticeRecord(tick=referee.tick, game_seconds=now, text=told, kind=kind))
