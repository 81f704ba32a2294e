"""Who gives a side's commands: a built-in bot, or the recording of a user's."""

from collections.abc import Mapping, Sequence

import attrs

from ....application.advisor import Advisor
from ....domain.advisor.plan import Plan, Verdict
from ....domain.errors import SetupError
from ....domain.frozen import Json, JsonObject
from ....domain.llm.options import ModelOptions
from ....games.rts import BotRunner, Command, Desk, Game
from ...storage.contracts import load_contract
from ..warcraft.bot import ReferenceBot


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


class Player:
    """Gives one side's commands. This base gives none, and so is the idle opponent."""

    errors = 0  # how many exceptions its code has raised

    def coach_options(self) -> ModelOptions | None:
        """Its contract, strategy and interval, or None if it takes no advice."""
        return None

    def attach(self, advisor: Advisor) -> None:
        """Called before the first tick, if it takes advice."""

    def facts(self, tick: int) -> JsonObject:
        """What it adds to the view."""
        return {}

    def play(self, tick: int, plan: Plan | None) -> TickResult:
        return QUIET

    def end(self, result: str) -> TickResult:
        """The last notices and errors."""
        return QUIET


class Rules(Player):
    """A built-in bot."""

    def __init__(self, bot: ReferenceBot, game: Game) -> None:
        self._bot, self._runner = bot, BotRunner(bot, game, strict=True)
        self._plan: Plan | None = None

    def coach_options(self) -> ModelOptions:
        return ModelOptions(contract=load_contract(self._bot.coach_contract))

    def facts(self, tick: int) -> JsonObject:
        return self._bot.coach_facts(self._runner.game)

    def play(self, tick: int, plan: Plan | None) -> TickResult:
        if plan is not self._plan:
            self._plan = plan
            self._bot.on_advice(self._runner.game, plan)
        self._runner.tick()
        verdicts = self._bot.take_verdicts()
        return TickResult(verdicts) if verdicts else QUIET


class Recorded(Player):
    """Repeats recorded turns, by tick."""

    def __init__(self, desk: Desk, turns: Mapping[int, Json]) -> None:
        self._desk, self._turns = desk, turns
        self._facts: JsonObject = {}

    def facts(self, tick: int) -> JsonObject:
        if isinstance(record := self._turns.get(tick), dict):
            self._facts = record.get("facts", self._facts)
        return self._facts

    def play(self, tick: int, plan: Plan | None) -> TickResult:
        record = self._turns.get(tick)
        if record is None:
            return QUIET
        try:
            self.facts(tick)
            return take_turn(self._desk, record)
        except (AttributeError, TypeError, ValueError) as error:
            raise SetupError(f"the recorded commands of tick {tick} are damaged: {error}") from None


def take_turn(desk: Desk, record: JsonObject) -> TickResult:
    for command in record.get("commands", ()):
        desk.submit(Command.from_json(command))
    return TickResult([Verdict(*verdict) for verdict in record.get("verdicts", ())], record or None)
