"""A user's bot file as a player. What it raises or prints is reported, and play goes on."""

import builtins
import traceback
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import attrs

from ....application.advisor import Advisor
from ....domain.advisor.plan import Plan, Verdict
from ....domain.errors import SetupError
from ....domain.frozen import Json, JsonObject, freeze_facts
from ....domain.game import Notice, NoticeKind
from ....domain.llm.options import ModelOptions
from ....domain.text import describe_error, shorten
from ....games.rts import Bot, BotFileError, BotRunner, Command, Desk, Game, Receipt, SdkGaps
from ...storage.contracts import contract_from
from ..warcraft.coached import Coached, verdicts_in
from .bot_scope import BotHost, BotScope, Script
from .players import QUIET, Player, TickResult, take_turn
from .tick_limit import is_debugged

T = TypeVar("T")

MOST_TRACEBACKS = 5  # different ones; the rest are counted
MOST_PRINTS = 200
MOST_REFUSALS = 20  # different ones, between two records
TICKS_PER_REFUSALS = 50  # A bot may be refused on every tick, so refusals are recorded in bulk.


class BotFile(Player):
    """A bot with an `on_advice` method takes advice, and may have the `coach_` attributes.

    With *own_output*, as in a process that has its own log, the bot's `print` is left alone.
    """

    def __init__(
        self, host: BotHost, script: Script, game: Game, desk: Desk, *, own_output: bool = False
    ) -> None:
        self._label, self._game, self._desk = script.label, game, desk
        self._folder = Path(script.path).parent
        self._advisor: Advisor | None = None
        self._plan: Plan | None = None
        self._facts: JsonObject = {}
        self._unrecorded: dict[str, Json] = {}
        self._tracebacks: list[str] = []
        self._notices: list[str] = []
        self._new_errors: list[str] = []
        self._refused: dict[str, list[int]] = {}  # the first tick and the count, by reason
        self._tick = self._prints = 0
        self._gaps = SdkGaps()
        desk.on_refusal = self._note_refusal
        self.scope = BotScope(host, script, print if own_output else self._print, game)
        try:
            with self.scope, self._gaps:
                bot_class = self.scope.load()
        except BotFileError as error:
            raise SetupError(str(error)) from None
        try:
            with self.scope:
                self._runner = BotRunner(bot_class, game)
        except (Exception, SystemExit) as error:
            raise SetupError(f"{script.path}: {bot_class.__name__}() raised {error!r}") from None
        self._runner.on_error = self._report
        self._bot: Any = self._runner.bot
        self._takes_advice = callable(getattr(self._bot, "on_advice", None))

    def coach_options(self) -> ModelOptions | None:
        bot = self._bot
        if not self._takes_advice:
            return None
        if not isinstance(bot, Coached):
            contract = contract_from(getattr(bot, "coach_contract", "warcraft"), self._folder)
            return ModelOptions(contract=contract, strategy=getattr(bot, "coach_strategy", ""))
        try:
            with self.scope, bot.make_advisor(self._game) as own:
                return attrs.evolve(own.options, contract=own.contract)
        except SetupError:
            raise
        except Exception as error:
            raise SetupError(
                f"{type(bot).__name__}.make_advisor, which is called before on_start, raised "
                f"{describe_error(error)}"
            ) from error

    def attach(self, advisor: Advisor) -> None:
        """The bot tells *advisor* its verdicts itself, so they are noted for the replay."""
        self._advisor, advisor.on_verdict = advisor, self._note_verdict
        if isinstance(self._bot, Coached):
            self._bot.use_advisor(advisor)

    def facts(self, tick: int) -> JsonObject:
        runner, tell = self._runner, getattr(self._bot, "coach_facts", None)
        if tell and runner.ticks and runner.reason is None:
            facts = self._guarded(lambda: freeze_facts(tell(self._game))) or {}
            if isinstance(self._bot, Coached) and (leads := self._bot.coach_observer.memory.leads):
                facts = {"led_to": leads, **facts}  # The match's own observer cannot know this.
            if facts != self._facts:
                self._facts = self._unrecorded["facts"] = facts
        return self._facts

    def play(self, tick: int, plan: Plan | None) -> TickResult:
        runner, self._tick = self._runner, tick
        if runner.reason is not None:
            return QUIET
        if plan is not self._plan and runner.ticks and self._takes_advice:
            self._plan = plan
            self._guarded(self._advise)
        errors = self.errors
        self._guarded(runner.tick)
        if self.errors > errors and not runner.ticks:
            runner.end("unknown", "on_start raised an exception")
        self._collect_messages()
        if runner.reason is not None:
            self._tell("failure", f"has stopped: {runner.reason}")
        if self._refused and (tick % TICKS_PER_REFUSALS == 0 or runner.reason is not None):
            self._unrecorded["refused"], self._refused = self._refused, {}
        if not (self._desk.accepted or self._unrecorded or self._notices or self._new_errors):
            return QUIET
        # Handing the commands in again makes a live turn and its replay one and the same path.
        if commands := [command.to_json() for command in self._desk.take()]:
            self._unrecorded["commands"] = commands
            take_turn(self._desk, {"commands": commands})
        return self._news()

    def end(self, result: str) -> TickResult:
        with self.scope, self._gaps:
            self._runner.end(result)
        self._collect_messages()
        if self._refused:
            self._unrecorded["refused"] = self._refused
        if self.errors:
            self._tell("failure", f"raised {self.errors} exception(s) in all")
        if self._bot.event_kinds is not Bot.event_kinds:
            self._gaps.used["Bot.event_kinds"] = "on_event gets every kind there"
        if self._gaps.used:
            self._tell("note", f"used what the real game lacks: {self._gaps}")
        return self._news()

    def _tell(self, kind: NoticeKind, text: str) -> None:
        self._notices.append(Notice(f"{self._label} {text}", kind))

    def _news(self) -> TickResult:
        news = TickResult((), self._unrecorded or None, self._notices, self._new_errors)
        self._unrecorded, self._notices, self._new_errors = {}, [], []
        return news

    def _advise(self) -> None:
        for verdict in verdicts_in(self._bot.on_advice(self._game, self._plan), self._plan):
            if self._advisor:
                self._advisor.judge(verdict)

    def _note_verdict(self, verdict: Verdict) -> None:
        self._unrecorded.setdefault("verdicts", []).append(list(attrs.astuple(verdict)))

    def _note_refusal(self, command: Command, receipt: Receipt) -> None:
        code = command.code if isinstance(command.code, str) else None
        what = _refusal(command.do, code, receipt.note or receipt.reason)
        if what in self._refused or len(self._refused) < MOST_REFUSALS:
            self._refused.setdefault(what, [self._tick, 0])[1] += 1

    def _guarded(self, call: Callable[[], T]) -> T | None:
        try:
            with self.scope, self._gaps:
                return call()
        except (Exception, SystemExit):
            self._report(traceback.format_exc())
            return None

    def _collect_messages(self) -> None:
        while self._game.messages:
            self._tell("output", f"says: {self._game.messages.popleft()[1]}")

    def _print(self, *values: object, sep: str | None = " ", file: Any = None, **rest: Any) -> None:
        """The `print` of the bot's own files. It would flood a study, so it goes in the replay."""
        if file is not None or is_debugged():
            builtins.print(*values, sep=sep, file=file, **rest)
        elif (count := self._prints + 1) <= MOST_PRINTS:
            self._prints, text = count, (" " if sep is None else sep).join(map(str, values))
            last = " (Later prints are left out.)" * (count == MOST_PRINTS)
            self._tell("output", f"prints: {shorten(text, 2000)}{last}")

    def _report(self, text: str) -> None:
        self.errors += 1
        self._new_errors.append(text)
        if text not in self._tracebacks and len(self._tracebacks) < MOST_TRACEBACKS:
            self._tracebacks.append(text)
            self._tell("exception", f"raised an exception.\n{text.rstrip()}")


@lru_cache(maxsize=256)  # A bot that polls is refused the same thing on every tick.
def _refusal(do: str, code: str | None, reason: str) -> str:
    return shorten(f"{do}{'' if code is None else ' ' + code} ({reason})", 120)
