"""A ladder on this machine: its store, its bots and the processes that play its games."""

import os
import signal
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import attrs

from ...application.arena.ladder import LadderScheduler
from ...domain.arena.ladder import Fixture, LadderRules, LadderSchedule, MatchReport
from ...domain.arena.ratings import Standings, standings
from ...domain.errors import MatchCrashed, SetupError
from ...domain.frozen import digest
from ...ports import ClosesOnExit
from ..processes.process import Process
from ..storage.code import file_hash, imported_by
from ..storage.ladder import REPLAYS_FOLDER, LadderStore, name_in
from .backends import open_backend
from .bots import BotSpec, stop_on_sigterm
from .match import MatchPlan, run_match
from .sandbox import Sandbox

_CLEAR_UP_SECONDS = 10


class MatchPool(ClosesOnExit):
    """Referees *jobs* matches at a time, each in a new process, so that none slows another.

    When it is closed, or its process dies, the matches stop and take their bots with them.
    """

    def __init__(self, jobs: int) -> None:
        self.jobs = jobs
        self._threads = ThreadPoolExecutor(jobs)
        self._running: dict[Process, int] = {}  # with its id
        self._changed = threading.Condition()
        self._is_closed = False

    def start(self, plan: MatchPlan) -> Future[MatchReport]:
        return self._threads.submit(self._play, plan)

    def _play(self, plan: MatchPlan) -> MatchReport:
        process = Process(_referee, for_match=True, warm_up=partial(_load, plan.setup.game))
        try:
            pid = process.ask(None)
            with self._changed:
                self._running[process] = pid
                if self._is_closed:
                    process.stop()
            answer: MatchReport | Exception = process.ask(plan)
        except MatchCrashed:
            answer = SetupError("a referee's process was killed. Run this again to resume.")
        with self._changed:
            self._running.pop(process, None)
            self._changed.notify_all()
        process.stop()
        if isinstance(answer, Exception):
            raise answer
        return answer

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            for pid in self._running.values():
                with suppress(OSError):
                    os.kill(pid, signal.SIGTERM)  # It then closes its logs, and clears up.
            self._changed.wait_for(lambda: not self._running, _CLEAR_UP_SECONDS)
            for process in self._running:
                process.stop()
        self._threads.shutdown()


def _load(game: str) -> None:
    """Being in this module, it loads the referee too."""
    open_backend(game)


def _referee(connection: Any) -> None:
    stop_on_sigterm()
    with suppress(KeyboardInterrupt):
        connection.recv()
        connection.send(os.getpid())
        try:
            connection.send(run_match(connection.recv()))
        except Exception as error:
            connection.send(error)


def read_standings(store: LadderStore) -> Standings:
    games = store.games()  # before the bots, so that none of a game's bots can be missing
    return standings(store.bots(), games)


def enter_bots(
    store: LadderStore, bots: Sequence[BotSpec], game: str, model: str, behind: str = ""
) -> dict[str, BotSpec]:
    """Enter *bots* in the ladder, and return them by label.

    A bot is a new version once its file, its own modules or its command have changed. So is a bot
    file whose *model* has, as the flags name it, or what is *behind* that name.
    """
    names = [bot.name for bot in bots]
    for bot in bots:
        if bot.kind == "remote":
            raise SetupError("a remote bot plays friendly games only: use `warcoach arena match`.")
        if names.count(bot.name) > 1:
            raise SetupError(f"two bots are called {bot.name!r}. Name one, as in other=BOT.")
    version = open_backend(game).info.version
    return {store.enter(bot.name, *_fingerprints(bot, version, model, behind)): bot for bot in bots}


def _fingerprints(bot: BotSpec, game_version: str, model: str, behind: str) -> list[object]:
    """Of the bot as it was named, of the modules that it imports, and of its model."""
    besides = {"file": model, "cmd": bot.source}.get(bot.kind, game_version)
    named = digest([bot.kind, besides, *map(file_hash, bot.files)])
    scripts = [Path(file).resolve() for file in bot.files if file.endswith((".py", ".pyw"))]
    modules = [file_hash(path) for script in scripts for path in imported_by(script).values()]
    return [named, modules, behind if bot.kind == "file" else ""]


@attrs.frozen(kw_only=True)
class LocalLadder:
    """A ladder that is played on this machine.

    *local* bots run as they are. Any other label is an upload, and runs in the *sandbox*.
    """

    store: LadderStore
    rules: LadderRules
    schedule: LadderSchedule
    local: Mapping[str, BotSpec]
    extra_environment: Mapping[str, str] = attrs.field(factory=dict)
    sandbox: Sandbox | None = None

    def scheduler(self, pool: MatchPool) -> LadderScheduler:
        def start(fixture: Fixture) -> Future[MatchReport]:
            return pool.start(self._plan(fixture))

        return LadderScheduler(
            self.schedule, self.store.games(), start, self.store.add_game, pool.jobs
        )

    def _plan(self, fixture: Fixture) -> MatchPlan:
        return MatchPlan(
            setup=self.rules.setup(fixture, open_backend(self.rules.game).faction_options),
            rules=self.rules.match_rules,
            bots=[self._bot(fixture.first), self._bot(fixture.second)],
            folder=self.store.folder / REPLAYS_FOLDER,
            label=f"{name_in(fixture.first)}-{name_in(fixture.second)}",
            rated=True,
            extra_environment=self.extra_environment,
            sandbox=self.sandbox,
        )

    def _bot(self, label: str) -> BotSpec:
        if label in self.local:
            return attrs.evolve(self.local[label], name=label)
        return BotSpec(label, "upload", archive=self.store.archive(label))
