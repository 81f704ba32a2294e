"""Groups of flags, declared once as a class and shared between commands."""

import functools
import inspect
import json
from collections.abc import Callable
from contextlib import nullcontext
from typing import Annotated, Any

import attrs
import typer

from ...domain.errors import SetupError, known_name
from ...domain.game import Setup
from ...domain.llm.options import ModelOptions, default_timeout
from ..settings import Settings, option
from ..storage.contracts import load_contract
from ..storage.strategies import load_strategy
from ..wiring import game_names
from .output import json_only


@attrs.frozen(kw_only=True)
class MatchOptions:
    game: str = option(
        "rts", "rts, skirmish, openspiel:NAME or a registered game.", "Match", "NAME"
    )
    seed: int = option(1, "The same seed gives the same match.", "Match")
    map: str | None = option(None, "A shipped map, a TOML file, or random (rts).", "Match", "NAME")
    deployment: str | None = option(None, "One of the map's deployments.", "Match", "NAME")
    opponent: str | None = option(
        None,
        "rts: level-1 (weakest) to level-5, rules, rush, expand, tech, mixed. "
        "skirmish: rules or a strategy. openspiel: random, mcts.",
        "Match",
        "NAME",
    )
    minutes: float | None = option(None, "The limit in game minutes. rts: 30.", "Match")
    race: str | None = option(
        None, "human (default), orc, undead, nightelf or random.", "Match", "NAME"
    )
    enemy_race: str | None = option(None, "As for --race. Default: orc.", "Match", "NAME")
    bot: str | None = option(None, "Your bot: a file that imports openwar3.", "Match", "FILE")
    enemy_bot: str | None = option(None, "The opponent's bot file.", "Match", "FILE")
    set: list[str] | None = option(None, "Any other option of the game.", "Match", "KEY=VALUE")
    strategy: str = option(
        "", "Plain language, a file, or berserk, harry, headhunt or hold.", "Advice", "TEXT"
    )
    contract: str | None = option(
        None, "A TOML file or a shipped name. Default: the bot's own.", "Advice", "FILE"
    )
    every: float | None = option(
        None,
        "Game seconds between requests. Default: ask when something has changed.",
        "Advice",
        "SECONDS",
    )
    latency: float = option(2.0, "Game seconds until a reply lands, headless.", "Advice", "SECONDS")
    repairs: int = option(2, "Second chances for a rejected turn.", "Advice", "COUNT")

    def setup(self, side: int = 0) -> Setup:
        named = {name: getattr(self, name) for name in ("race", "enemy_race", "bot", "enemy_bot")}
        options = {name: value for name, value in named.items() if value is not None}
        return Setup(
            game=known_name(self.game, game_names()),
            seed=self.seed,
            side=side,
            map=self.map,
            deployment=self.deployment,
            opponent=self.opponent,
            minutes=self.minutes,
            options={**dict(map(_key_and_value, self.set or ())), **options},
        )

    def model_options(self, settings: Settings, *, live: bool) -> ModelOptions:
        return ModelOptions(
            llm=settings.llm_name,
            model=settings.model,
            every=self.every,
            timeout=settings.timeout_or(default_timeout(live=live)),
            latency=self.latency,
            strategy=load_strategy(self.strategy),
            repairs=self.repairs,
            contract=load_contract(self.contract) if self.contract else None,
        )


def _key_and_value(pair: str) -> tuple[str, object]:
    key, equals, text = pair.partition("=")
    if not equals:
        raise SetupError(f"--set takes KEY=VALUE, as in --set vetoes=false, not {pair!r}.")
    try:
        return key, json.loads(text)
    except ValueError:
        return key, text
    except RecursionError:
        raise SetupError(f"--set {key} is nested too deeply.") from None


def expand_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each field of a parameter such as `settings: Settings` as a flag of its own."""
    signature = inspect.signature(command)
    groups: dict[str, Any] = {
        name: parameter.annotation
        for name, parameter in signature.parameters.items()
        if attrs.has(parameter.annotation)
    }
    flags = [p for name, p in signature.parameters.items() if name not in groups]
    flags += [_flag(group, field) for group in groups.values() for field in _options(group)]

    @functools.wraps(command, assigned=("__name__", "__doc__"))
    def run(**values: Any) -> None:
        for name, group in groups.items():
            given = {field.name: values.pop(field.name) for field in _options(group)}
            given = {key: value for key, value in given.items() if value is not None}
            values[name] = Settings.gather(given) if group is Settings else group(**given)
        as_json = any(isinstance(value, Settings) and value.json for value in values.values())
        with json_only() if as_json else nullcontext():
            command(**values)

    run.__signature__ = signature.replace(parameters=flags)  # type: ignore[attr-defined]
    run.__annotations__ = {flag.name: flag.annotation for flag in flags}
    return run


def _options(group: type) -> "list[attrs.Attribute[Any]]":
    return [field for field in attrs.fields(group) if field.metadata]


def _flag(group: type, field: "attrs.Attribute[Any]") -> inspect.Parameter:
    """Its default is None, so that a flag left out does not override the settings file."""
    about = field.metadata["help"] + (f" Default: {field.default}." if field.default else "")
    declared = typer.Option(
        f"--{field.name.replace('_', '-')}",
        help=about,
        metavar=field.metadata["meta"],
        rich_help_panel=field.metadata["panel"],
        envvar=f"WARCOACH_{field.name.upper()}" if group is Settings else None,
        show_envvar=False,
        show_default=False,
    )
    kind: Any = field.type
    return inspect.Parameter(
        field.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[kind | None, declared],
    )
