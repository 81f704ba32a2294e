"""`rules` or a bot file in an Arena slot, run and coached just as `warcoach play` would."""

import logging
import traceback
from collections.abc import Sequence

from ....application.advisor import Advisor
from ....domain.errors import SetupError
from ....domain.frozen import JsonObject
from ....domain.llm.options import ModelOptions, default_timeout
from ....domain.observation import Observation
from ...arena.environment import bot_luck, bot_settings, bot_strategy, bot_tick_limit
from ..rts.bot_file import BotFile
from ..rts.bot_scope import BotHost
from ..rts.players import Player, Rules, TickResult
from ..warcraft.bot import ReferenceBot
from .game import ArenaGame

log = logging.getLogger(__name__)


class RtsArenaPlayer:
    """The reference bot or a bot file, as an `ArenaPlayer`.

    A bot file with `on_advice` is advised by the model that the command line names.
    """

    def __init__(self, bot: str, hello: JsonObject) -> None:
        self._game = game = ArenaGame(hello)
        self._tick = 0
        self.last_error = ""
        self._player = _player(bot, game)
        own = None if bot == "rules" else self._player.coach_options()
        self._advisor = _advisor(own, lockstep=hello["lockstep"]) if own else None
        if self._advisor:
            self._player.attach(self._advisor)

    @property
    def errors(self) -> int:
        return self._player.errors

    def see(self, obs: JsonObject) -> None:
        self._tick = obs["tick"]
        self._game.update(obs)

    def act(self) -> Sequence[JsonObject]:
        game, advisor = self._game, self._advisor
        plan = advisor.tick(game.clock(), self._observe) if advisor else None
        self._report(self._player.play(self._tick, plan))
        return game.take_actions()

    def finish(self, end: JsonObject) -> None:
        self._game.update(end["last"], end["result"])
        self._report(self._player.end(end["result"]))
        if self._advisor and self._advisor.llm:
            status, name = self._advisor.status(), bot_settings().llm_name
            self._tell([f"advice from {name}: {status.ok} of {status.asked} replies usable"])
            self._advisor.close()

    def _observe(self) -> Observation:
        return self._game.observer.observe().with_facts(self._player.facts(self._tick))

    def _report(self, result: TickResult) -> None:
        self._tell(result.notices)
        if result.errors:
            self.last_error = result.errors[-1]

    def _tell(self, notices: Sequence[str]) -> None:
        for notice in notices:
            log.info("[%.1f s] %s", self._game.clock(), notice)


def _player(bot: str, game: ArenaGame) -> Player:
    if bot == "rules":
        return Rules(ReferenceBot(), game)
    try:
        return BotFile(
            BotHost(bot_tick_limit()), bot, "the bot", bot_luck(), game, game.desk, own_output=True
        )
    except SetupError as error:
        if raised := error.__context__:
            traceback.print_exception(raised.__cause__ or raised)
        raise


def _advisor(own: ModelOptions, *, lockstep: bool) -> Advisor:
    from ...wiring import open_llm  # most bots need no model, and start sooner without it

    assert own.contract is not None
    settings = bot_settings()
    return Advisor(
        open_llm(settings),
        own.contract,
        every=own.every,
        timeout=settings.timeout_or(default_timeout(live=not lockstep)),
        strategy=bot_strategy() or own.strategy,
        latency=ModelOptions().latency if lockstep else None,
    )
