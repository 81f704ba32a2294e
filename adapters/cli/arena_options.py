"""The flags that the Arena's commands share."""

from collections.abc import Mapping
from pathlib import Path

import attrs

from ...domain.arena.rules import MatchRules
from ...domain.llm.options import HEADLESS_TIMEOUT, LIVE_TIMEOUT, default_timeout
from ..arena.environment import model_environment
from ..llm import is_model
from ..settings import Settings
from ..storage.strategies import load_strategy
from ..wiring import open_llm
from .groups import option

GAME = "rts"
BOT_HELP = "rules, idle, a Python file or cmd:COMMAND. NAME=BOT gives it a name."


@attrs.frozen(kw_only=True)
class RefereeOptions:
    """The flags that set the rules of a match."""

    minutes: float | None = option(None, "The limit in game minutes. Default: 30.", "Referee")
    tick_ms: int = option(200, "Game time between observations.", "Referee", "MS")
    actions_per_tick: int = option(32, "A bot's budget; the rest are cut off.", "Referee", "N")
    actions_per_minute: int | None = option(None, "A further budget.", "Referee", "N")
    wait: float | None = option(
        None,
        "How long lockstep waits for an act. Default: 30, or twice a model's --timeout.",
        "Referee",
        "SECONDS",
    )
    time_bank: float | None = option(
        None, "How long lockstep waits for a bot in a whole match.", "Referee", "SECONDS"
    )
    strategy: str = option("", "For bots that use the model, in plain language.", "Model", "TEXT")

    def match_rules(self, settings: Settings, *, lockstep: bool) -> MatchRules:
        waits_for_model = lockstep and is_model(settings.llm_name)
        timeout = settings.timeout_or(default_timeout(live=not waits_for_model))
        return MatchRules(
            lockstep=lockstep,
            tick_ms=self.tick_ms,
            actions_per_tick=self.actions_per_tick,
            actions_per_minute=self.actions_per_minute,
            wait_seconds=max(30.0, 2 * timeout) if self.wait is None else self.wait,
            bank_seconds=self.time_bank,
        )

    def environment(
        self, settings: Settings, match_rules: MatchRules, processes: int
    ) -> Mapping[str, str]:
        """Tries the model's settings here, where a mistake is seen, and not in a bot's log."""
        if llm := open_llm(settings):
            llm.close()
        # A bot that waited for its model for longer than the referee waits for it would lose ticks.
        default = (
            min(HEADLESS_TIMEOUT, match_rules.wait_seconds / 2)
            if match_rules.lockstep
            else LIVE_TIMEOUT
        )
        settings = settings.overridden({"timeout": settings.timeout_or(default)})
        return model_environment(settings, load_strategy(self.strategy).text_alone(), processes)


def ladder_folder(settings: Settings, *, hosted: bool) -> Path:
    return settings.out_folder / ("host" if hosted else "ladder")
