"""One live match: start the bots, let them in, referee, record, and clear up."""

import asyncio
import gc
import os
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AsyncExitStack, ExitStack, closing, suppress
from functools import partial
from pathlib import Path

import attrs

from ...application.arena.live import BotSession, record_errors, run_live_match
from ...application.arena.referee import Referee
from ...application.arena.replay import arena_header
from ...application.recorder import Recorder
from ...domain.arena.ladder import MatchReport
from ...domain.arena.rules import SLOTS, MatchRules
from ...domain.errors import SetupError
from ...domain.frozen import digest
from ...domain.game import TICK_LIMIT_SECONDS, Setup
from ..storage.replay_file import JsonlSink
from . import environment
from .addresses import LOOPBACK, name_from_afar, name_from_here
from .backends import open_backend
from .bots import BotLog, BotProcess, BotSpec
from .sandbox import Sandbox
from .server import BotServer

JOIN_SECONDS = 120.0
_OBJECTS_PER_COLLECTION = 20_000
# After the end: for `on_end` to run, and for the last output to arrive.
_PYTHON_LEAVES_SECONDS, _OTHERS_LEAVE_SECONDS, _EXIT_SECONDS = 10.0, 0.5, 2.0

Ready = Callable[[Sequence[str | None]], None]


@attrs.frozen(kw_only=True)
class MatchPlan:
    """All that is needed to run one live match.

    The replay and the logs go in *folder*. No upload sees *extra_environment*.
    """

    setup: Setup
    rules: MatchRules
    bots: Sequence[BotSpec]
    folder: Path
    label: str = "arena"
    rated: bool = False
    listen: str = LOOPBACK
    port: int = 0
    join_seconds: float = JOIN_SECONDS
    extra_environment: Mapping[str, str] = attrs.field(factory=dict)
    sandbox: Sandbox | None = None


def run_match(plan: MatchPlan, on_ready: Ready | None = None) -> MatchReport:
    """*on_ready* gets the join URL of each `remote` slot, and None for the others."""
    # A tick makes and frees thousands of dicts, which would set the collector off for nothing.
    usual = gc.get_threshold()
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    try:
        return asyncio.run(_LiveMatch(plan).run(on_ready))
    finally:
        gc.set_threshold(*usual)


class _LiveMatch:
    """One run of a `MatchPlan`, with its bots' processes and logs."""

    def __init__(self, plan: MatchPlan) -> None:
        self._plan = plan
        self._backend = open_backend(plan.setup.game)
        self._logs: list[BotLog] = []
        self._processes: list[BotProcess] = []
        self._port = 0

    async def run(self, on_ready: Ready | None) -> MatchReport:
        plan = self._plan
        # A hosted match's replay goes to both players, and a traceback shows a bot's code.
        tracebacks = plan.sandbox is None
        with ExitStack() as opened:
            referee = opened.enter_context(Referee(self._backend, plan.setup, plan.rules))
            sessions = [
                BotSession(referee.hello(s), plan.rules, partial(self._note, s)) for s in SLOTS
            ]
            async with AsyncExitStack() as serving:
                server = await serving.enter_async_context(BotServer(sessions))
                if any(bot.kind not in ("upload", "idle") for bot in plan.bots):
                    self._port = await server.listen(plan.listen, plan.port)
                sink = opened.enter_context(JsonlSink.in_folder(plan.folder, plan.label))
                recorder, names = Recorder(sink), [bot.name for bot in plan.bots]
                version = self._backend.info.version
                recorder.write(arena_header(referee, version, names, rated=plan.rated))
                for slot in SLOTS:
                    path = sink.path.with_suffix(f".{slot + 1}.log")
                    self._logs.append(opened.enter_context(closing(BotLog(path))))
                for slot in SLOTS:
                    await self._launch(slot, sessions[slot], server, opened)
                if on_ready:
                    on_ready([self._join_url(slot, server) for slot in SLOTS])
                await asyncio.gather(
                    *(session.wait_for_join(plan.join_seconds) for session in sessions)
                )
                await run_live_match(
                    referee, sessions, recorder.write, tracebacks=tracebacks, rated=plan.rated
                )
                await asyncio.gather(*map(_wait_for_leave, sessions, plan.bots))
            deadline = time.monotonic() + _EXIT_SECONDS
            for process in self._processes:
                await asyncio.to_thread(process.wait, deadline - time.monotonic())
            record_errors(referee, sessions, recorder.write, tracebacks=tracebacks)
            status = [attrs.asdict(session.stats) for session in sessions]
            recorder.write(referee.closing_record(status))
            return self._report(referee, sessions, sink.path)

    def _note(self, slot: int, text: str) -> None:
        self._logs[slot].note(text)

    def _join_url(self, slot: int, server: BotServer) -> str | None:
        if self._plan.bots[slot].kind != "remote":
            return None
        return server.url(slot, name_from_afar(self._plan.listen), self._port)

    async def _launch(
        self, slot: int, session: BotSession, server: BotServer, opened: ExitStack
    ) -> None:
        plan, bot, log = self._plan, self._plan.bots[slot], self._logs[slot]
        if bot.kind == "idle":
            session.stay_idle()
        if bot.kind in ("idle", "remote"):
            return
        loop = asyncio.get_running_loop()

        def on_exit(code: int) -> None:
            if code:
                log.note(f"The bot's process ended with code {code}.")
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(partial(session.process_ended, crashed=code != 0))

        url = server.url(slot, name_from_here(plan.listen), self._port or 80)
        runner, luck = self._backend.bot_runner, plan.setup.luck(slot)
        if bot.kind == "upload":
            if plan.sandbox is None:
                raise SetupError("uploaded code runs only inside the sandbox.")
            cell = Path(opened.enter_context(tempfile.TemporaryDirectory(prefix="warcoach-")))
            await server.listen_at(cell / "socket")
            # The match's seed is a secret from uploads.
            told = {environment.URL: url, environment.LUCK: digest(luck)}
            process = plan.sandbox.start(bot.archive, runner, told, cell, log, on_exit)
        else:
            told = {**environment.PYTHON, **plan.extra_environment, environment.URL: url}
            limit = max(TICK_LIMIT_SECONDS, plan.rules.wait_seconds)
            told |= {environment.LUCK: luck, environment.TICK_LIMIT: str(limit)}
            try:
                process = BotProcess(bot.command(runner, url), {**os.environ, **told}, log, on_exit)
            except OSError as error:
                raise SetupError(f"the bot {bot.name} cannot be started: {error}") from None
        opened.callback(process.stop)
        self._processes.append(process)

    def _report(
        self, referee: Referee, sessions: Sequence[BotSession], replay: Path
    ) -> MatchReport:
        assert referee.result is not None
        return MatchReport(
            winner=referee.result.winner,
            ended_by=referee.result.ended_by,
            game_seconds=referee.game_ms / 1000,
            state_hash=referee.field.state_hash(),
            map=referee.setup.map or "",
            factions=[referee.setup.options[key] for key in self._backend.faction_options],
            replay=str(replay),
            logs=[str(log.path) for log in self._logs],
            errors=[session.stats.errors for session in sessions],
            skipped=[session.stats.skipped for session in sessions],
            faults=[session.stats.faults for session in sessions],
        )


async def _wait_for_leave(session: BotSession, bot: BotSpec) -> None:
    await session.wait_for_leave(_PYTHON_LEAVES_SECONDS if bot.is_python else _OTHERS_LEAVE_SECONDS)
