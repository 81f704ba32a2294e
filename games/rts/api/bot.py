"""The base class of bots, and the runner that calls their hooks as the SDK's does."""

import logging
import traceback
from collections.abc import Callable, Collection
from typing import Any

from .game import Game
from .values import EVENT_KINDS, Event

log = logging.getLogger(__name__)

START_SECONDS = 1.5
MAX_FAILING_TICKS = 20


class Bot:
    name = "bot"
    linger_s = 0.0  # a simulated match has no window to keep open
    run_stats: dict[str, Any] | None = None
    event_kinds: Collection[str] = EVENT_KINDS  # not in the real SDK: fewer kinds cost less
    _finish_request: tuple[str, str] | None = None

    def on_start(self, g: Game) -> None:
        """Called once, before the first tick."""

    def on_event(self, g: Game, ev: Event) -> None:
        """Called for each new event, before the tick."""

    def on_tick(self, g: Game) -> None:
        """Called five times a game second."""

    def on_end(self, g: Game, reason: str) -> None:
        """Called once, when the run is over."""

    def finish(self, result: str = "unknown", reason: str = "the bot finished") -> None:
        """End the run after this tick."""
        self._finish_request = result, reason


class BotRunner:
    """Drives one bot. Its exceptions are counted and survived, unless *strict* or in `on_start`."""

    def __init__(self, bot: Bot | type[Bot], game: Game, *, strict: bool = False) -> None:
        self.bot = bot() if isinstance(bot, type) else bot
        self.game = game
        self.ticks = 0
        self.errors = 0
        self.traceback: str | None = None  # of the latest error
        self.on_error: Callable[[str], None] = self._log_first  # gets each traceback
        self.reason: str | None = None  # why the run ended, once it has
        self._strict = strict
        self._result = game.result  # slow to look up, as the real SDK lacks it
        self._joined: float | None = None
        self._failing_ticks = 0
        self._listens = getattr(self.bot.on_event, "__func__", None) is not Bot.on_event
        self.bot._finish_request = None
        game.listen(self.bot.event_kinds if self._listens else ())

    def tick(self) -> None:
        """Give the bot its turn. Does nothing once the run has ended."""
        bot, game = self.bot, self.game
        if self.reason is not None or (self._joined is None and not self._start()):
            return
        if (result := self._result()) is not None:
            self.end(result)
            return
        self.ticks += 1
        errors = self.errors
        if self._listens:
            self._deliver_events()
        try:
            bot.on_tick(game)
        except (Exception, SystemExit):
            self._record_error()
        self._failing_ticks = self._failing_ticks + 1 if self.errors > errors else 0
        if bot._finish_request is not None:
            self.end(*bot._finish_request)
        elif self._failing_ticks >= MAX_FAILING_TICKS:
            self.end("unknown", f"{MAX_FAILING_TICKS} ticks in a row raised an exception")

    def end(self, result: str, reason: str | None = None) -> None:
        """Set `bot.run_stats` and call `on_end`. Only the first call counts."""
        if self.reason is not None:
            return
        self.reason = reason or f"the match ended in a {result}"
        if self._joined is not None:
            if self._listens:
                self._deliver_events()
            try:
                self.bot.on_end(self.game, self.reason)
            except (Exception, SystemExit):
                self._record_error()
        self.bot.run_stats = {
            "reason": self.reason,
            "result": result if result in ("win", "loss") else "unknown",
            "ticks": self.ticks,
            "errors": self.errors,
            "gameMinutes": self.game.clock() / 60,
            "joinClock": self._joined,
        }

    def _start(self) -> bool:
        if self.game.clock() < START_SECONDS:
            return False
        self._joined = self.game.clock()
        self.bot.on_start(self.game)
        return True

    def _deliver_events(self) -> None:
        for event in self.game.events():
            try:
                self.bot.on_event(self.game, event)
            except (Exception, SystemExit):
                self._record_error()

    def _record_error(self) -> None:
        if self._strict:
            raise
        self.errors += 1
        self.traceback = traceback.format_exc()
        self.on_error(self.traceback)

    def _log_first(self, text: str) -> None:
        if self.errors == 1:
            name = type(self.bot).__name__
            log.warning("%s raised; later errors are only counted.\n%s", name, text)
