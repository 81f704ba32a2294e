"""`rules` or a bot file in an Arena slot, run and coached just as `warcoach play` would."""

import logging
import traceback
from collections.abc import Sequence

from ....application.advisor import Advisor
from ....domain.errors import SetupError
from ....domain.frozen import JsonObject
from ....domain.model.options import ModelOptions
from ...arena.environment import bot_settings, bot_strategy
from ...storage.contracts import load_contract
from ..rts.players import BotFile, Player, Rules
from ..warcraft.bot import ReferenceBot
from .game import ArenaGame

log = logging.getLogger(__name__)


class RtsContestant:
    """A bot file with `on_advice` is advised by the model that the command line names."""

    def __init__(self, bot: str, hello: JsonObject) -> None:
        self._game = game = ArenaGame(hello)
        self._tick = 0
        self._player = _player(bot, game)
        coached = bot != "rules" and self._player.takes_advice
        self._advisor = _advisor(lockstep=hello["lockstep"]) if coached else None

    @property
    def errors(self) -> int:
        return self._player.errors

    def see(self, obs: JsonObject) -> None:
        self._tick = obs["tick"]
        self._game.update(obs)

    def act(self) -> Sequence[JsonObject]:
        game, advisor = self._game, self._advisor
        plan = advisor.tick(game.clock(), game.observer.observe) if advisor else None
        turn = self._player.play(self._tick, plan)
        if advisor:
            for verdict in turn.verdicts:
                advisor.judge(verdict)
        self._tell(turn.notices)
        return game.take_actions()

    def finish(self, end: JsonObject) -> None:
        self._game.update(end["last"], end["result"])
        self._tell(self._player.end(end["result"]).notices)
        if self._advisor:
            status, name = self._advisor.status(), bot_settings().llm_name
            self._tell([f"advice from {name}: {status.ok} of {status.asked} replies usable"])
            self._advisor.close()

    def _tell(self, notices: Sequence[str]) -> None:
        for notice in notices:
            log.info("[%.1f s] %s", self._game.clock(), notice)


def _player(bot: str, game: ArenaGame) -> Player:
    if bot == "rules":
        return Rules(ReferenceBot(), game)
    try:
        return BotFile(bot, "the bot", game, game.desk)
    except SetupError as error:
        if raised := error.__context__:
            traceback.print_exception(raised.__cause__ or raised)
        raise


def _advisor(*, lockstep: bool) -> Advisor | None:
    from ...wiring import open_llm  # most bots need no model, and start sooner without it

    settings = bot_settings()
    if (llm := open_llm(settings)) is None:
        return None
    return Advisor(
        llm,
        load_contract("warcraft"),
        timeout=settings.timeout_or(),
        strategy=bot_strategy(),
        latency=ModelOptions().latency if lockstep else None,
    )
