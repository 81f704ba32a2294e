"""Keep the time of a live match, in real time or in lockstep."""

import asyncio
import time
from collections.abc import Sequence

from ...domain.game import NoticeKind
from ...domain.replay.records import NoticeRecord
from ..recorder import WriteRecord
from .referee import Referee
from .session import BotSession

GET_READY_SECONDS = 1.0  # in real time, to read the hello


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
