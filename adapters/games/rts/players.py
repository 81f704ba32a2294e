"""Who gives a side's commands: the reference bot, a user's file, or a recording of one."""

import traceback
from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

import attrs

from ....application.sources import running_bot
from ....domain.advisor.plan import Plan, Verdict
from ....domain.errors import SetupError
from ....domain.frozen import Json, JsonObject
from ....games.rts import BotFileError, BotRunner, Command, Desk, Game, load_bot
from ..warcraft.bot import ReferenceBot

MOST_TRACEBACKS = 5  # different ones; the rest are counted


@attrs.frozen
class TickResult:
    """What one player did in one tick.

    *record* is what a replay needs to take this turn again, or None if it needs nothing.
    *errors* has a traceback for each exception that the player's code raised.
    """

    verdicts: Sequence[Verdict] = ()
    record: Json = None
    notices: Sequence[str] = ()
    errors: Sequence[str] = ()


QUIET = TickResult()


class Player(Protocol):
    @property
    def takes_advice(self) -> bool: ...

    @property
    def errors(self) -> int:
        """How many exceptions its code has raised."""
        ...

    def play(self, tick: int, plan: Plan | None) -> TickResult: ...

    def end(self, result: str) -> TickResult:
        """The last notices and errors."""
        ...


class Rules:
    takes_advice = True
    errors = 0

    def __init__(self, bot: ReferenceBot, game: Game) -> None:
        self._bot, self._runner = bot, BotRunner(bot, game, strict=True)
        self._plan: Plan | None = None

    def play(self, tick: int, plan: Plan | None) -> TickResult:
        if plan is not self._plan:
            self._plan = plan
            self._bot.on_advice(self._runner.game, plan)
        self._runner.tick()
        verdicts = self._bot.take_verdicts()
        return TickResult(verdicts) if verdicts else QUIET

    def end(self, result: str) -> TickResult:
        return QUIET


class Recorded:
    """Repeats recorded turns, by tick. With none it is the idle opponent."""

    takes_advice = True
    errors = 0

    def __init__(self, desk: Desk, turns: Mapping[int, Json]) -> None:
        self._desk, self._turns = desk, turns

    def play(self, tick: int, plan: Plan | None) -> TickResult:
        record = self._turns.get(tick)
        if record is None:
            return QUIET
        try:
            return _take_turn(self._desk, record)
        except (AttributeError, TypeError, ValueError) as error:
            raise SetupError(f"the recorded commands of tick {tick} are damaged: {error}") from None

    def end(self, result: str) -> TickResult:
        return QUIET


class BotFile:
    """A user's bot. Whatever it raises is reported, and the match goes on."""

    @running_bot()
    def __init__(self, path: str, label: str, game: Game, desk: Desk) -> None:
        self._label, self._game, self._desk = label, game, desk
        try:
            bot_class = load_bot(path)
        except BotFileError as error:
            raise SetupError(str(error)) from None
        try:
            self._runner = BotRunner(bot_class, game)
        except (Exception, SystemExit) as error:
            raise SetupError(f"{path}: {bot_class.__name__}() raised {error!r}") from None
        self._on_advice = getattr(self._runner.bot, "on_advice", None)
        self.takes_advice = callable(self._on_advice)
        self._plan: Plan | None = None
        self._verdicts: list[Json] = []
        self._tracebacks: list[str] = []
        self._notices: list[str] = []
        self._new_errors: list[str] = []
        self.errors = 0
        self._runner.on_error = self._report

    @running_bot()
    def play(self, tick: int, plan: Plan | None) -> TickResult:
        runner = self._runner
        if runner.reason is not None:
            return QUIET
        if plan is not self._plan and runner.ticks and self.takes_advice:
            self._plan = plan
            self._guarded(self._advise)
        if not self._guarded(runner.tick):
            runner.end("unknown", "on_start raised an exception")
        self._collect_notices()
        if runner.reason is not None:
            self._notices.append(f"{self._label} has stopped: {runner.reason}")
        if not (self._desk.accepted or self._verdicts or self._notices or self._new_errors):
            return QUIET
        # Handing the commands in again makes a live turn and its replay one and the same path.
        given = {"commands": [c.to_json() for c in self._desk.take()], "verdicts": self._verdicts}
        record = {key: value for key, value in given.items() if value}
        self._verdicts = []
        return self._with_news(_take_turn(self._desk, record))

    @running_bot()
    def end(self, result: str) -> TickResult:
        self._runner.end(result)
        self._collect_notices()
        if self.errors:
            self._notices.append(f"{self._label} raised {self.errors} exception(s) in all")
        return self._with_news(QUIET)

    def _with_news(self, result: TickResult) -> TickResult:
        if self._notices or self._new_errors:
            result = attrs.evolve(result, notices=self._notices, errors=self._new_errors)
            self._notices, self._new_errors = [], []
        return result

    def _advise(self) -> None:
        """`on_advice` may answer, for each field, True to adopt it or a reason to veto it."""
        assert self._on_advice is not None
        answer = self._on_advice(self._game, self._plan)
        if self._plan is not None and isinstance(answer, Mapping):
            self._verdicts = [
                [field, said is True, said if isinstance(said, str) else ""]
                for field, said in answer.items()
                if field in self._plan
            ]

    def _guarded(self, call: Callable[[], None]) -> bool:
        try:
            call()
        except (Exception, SystemExit):
            self._report(traceback.format_exc())
            return False
        return True

    def _collect_notices(self) -> None:
        while self._game.messages:
            self._notices.append(f"{self._label} says: {self._game.messages.popleft()[1]}")

    def _report(self, text: str) -> None:
        self.errors += 1
        self._new_errors.append(text)
        if text not in self._tracebacks and len(self._tracebacks) < MOST_TRACEBACKS:
            self._tracebacks.append(text)
            self._notices.append(f"{self._label} raised an exception.\n{text.rstrip()}")


def _take_turn(desk: Desk, record: JsonObject) -> TickResult:
    for command in record.get("commands", ()):
        desk.submit(Command.from_json(command))
    return TickResult([Verdict(*verdict) for verdict in record.get("verdicts", ())], record or None)
