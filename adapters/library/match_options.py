"""The options that say which match is played, and how it is advised.

An option goes to the `Setup` or the `ModelOptions` that has a field of its name, and any other to
the game. So a new one is declared here, and read where it is used.
"""

from collections.abc import Mapping
from functools import cached_property
from os import PathLike, fspath
from pathlib import Path
from typing import Any, cast

import attrs

from ...domain.advisor.contract import Contract
from ...domain.errors import SetupError, known_name
from ...domain.frozen import Json, JsonObject
from ...domain.game import Setup
from ...domain.llm.options import ModelOptions
from ...domain.policy.strategy import StrategySpec
from ...domain.structuring import converted_by, structure
from ...ports.game import GameFacade
from ..flags import FilePath, flag, flags_of, options
from ..games.function import FunctionGame, MatchFunction
from ..storage.contracts import contract_from
from ..storage.strategies import load_strategy
from ..wiring import game_names, open_game

_USUAL = ModelOptions()
# A sweep's spec has only text where Python may also give an object.
converted_by(str | GameFacade | MatchFunction, lambda text: structure(text, str), str)  # type: ignore[arg-type]
converted_by(Contract | FilePath | None, lambda text: structure(text, str), str)  # type: ignore[arg-type]


@options("Match")
class SharedMatchOptions:
    """Those that a sweep's spec sets for all its cells."""

    game: str | GameFacade | MatchFunction = flag(
        "rts, skirmish, openspiel:NAME or a registered game.", "NAME", default="rts", kw_only=False
    )
    seed: int = flag("The same seed gives the same match.", default=1)
    minutes: float | None = flag("The limit in game minutes. rts: 30.", default=None)
    contract: Contract | FilePath | None = flag(
        "A TOML file or a shipped name. Default: the bot's own.", "FILE", default=None
    )
    every: float | None = flag(
        "Game seconds between requests. Default: ask when something has changed.",
        "SECONDS",
        default=None,
    )
    latency: float = flag(
        "Game seconds until a model's advice takes effect.", "SECONDS", default=_USUAL.latency
    )

    @cached_property
    def opened_game(self) -> GameFacade:
        if isinstance(self.game, str):
            return open_game(self.game)
        if hasattr(self.game, "info") or not callable(self.game):
            return cast("GameFacade", self.game)
        if not self.contract:
            raise SetupError("a function needs contract=..., which says what advise may return.")
        repeats = bool(self.game_options().get("repeats", True))
        game = FunctionGame(self.game, contract_from(self.contract, Path()), repeats)
        game.try_out(self._setup_of(game.info.name))
        return game

    def setup(self) -> Setup:
        """The setup, which is not yet resolved."""
        if isinstance(self.game, str):
            return self._setup_of(known_name(self.game, game_names()))
        return self._setup_of(self.opened_game.info.name)

    def _setup_of(self, game: str) -> Setup:
        values = self._values_for(Setup, "game", "options")
        return Setup(**values, game=game, options=self.game_options())

    def game_options(self) -> JsonObject:
        return {}

    def model_options(self, **more: Any) -> ModelOptions:
        """How an advisor or a policy takes part, but for who that is."""
        values = self._values_for(ModelOptions, "llm", "model", "timeout", "strategy")
        values["contract"] = self.contract and contract_from(self.contract, Path())
        return ModelOptions(**{**values, **more})

    def _values_for(self, kind: type, *but: str) -> dict[str, Any]:
        names = attrs.fields_dict(kind).keys() - {*but}
        return {name: getattr(self, name) for name in names if hasattr(self, name)}


@options("Match")
class MatchOptions(SharedMatchOptions):
    """Those of every command that sets up its own matches."""

    map: FilePath | None = flag(
        "A shipped map, a TOML file, or random (rts).", "NAME", default=None
    )
    deployment: str | None = flag("One of the map's deployments.", "NAME", default=None)
    opponent: str | None = flag(
        "rts: level-1 (weakest) to level-5, rules, rush, expand, tech, mixed. "
        "skirmish: rules or a strategy. openspiel: random, mcts.",
        "NAME",
        default=None,
    )
    race: str | None = flag(
        "human (default), orc, undead, nightelf or random.", "NAME", default=None
    )
    enemy_race: str | None = flag("As for --race. Default: orc.", "NAME", default=None)
    bot: FilePath | None = flag("Your bot: a file that imports openwar3.", "FILE", default=None)
    enemy_bot: FilePath | None = flag("The opponent's bot file.", "FILE", default=None)
    constant: Mapping[str, Json] | None = flag(
        "Play your bot as if its source had this value.", "NAME=VALUE", default=None
    )
    tick_limit: float | None = flag(
        "Stop a bot that takes longer over one tick. Default: 30.", "SECONDS", default=None
    )
    set: Mapping[str, Json] | None = flag(
        "Any other option of the game.", "KEY=VALUE", default=None
    )

    def game_options(self) -> JsonObject:
        taken = {*attrs.fields_dict(Setup), *attrs.fields_dict(ModelOptions), "set"}
        named = {
            f.name: getattr(self, f.name) for f in flags_of(MatchOptions) if f.name not in taken
        }
        given = {**(self.set or {}), **{key: one for key, one in named.items() if one is not None}}
        return {
            key: fspath(one) if isinstance(one, PathLike) else one for key, one in given.items()
        }


@options("Match")
class Repairs:
    repairs: int = flag("Second chances for a rejected turn.", "COUNT", default=_USUAL.repairs)


@options("Match")
class Strategy:
    strategy: StrategySpec | FilePath = flag(
        "Plain language, a file, or berserk, harry, headhunt or hold.", "TEXT", default=""
    )


def strategy_from(given: StrategySpec | FilePath) -> StrategySpec:
    return given if isinstance(given, StrategySpec) else load_strategy(fspath(given))
