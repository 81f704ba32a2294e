"""The one place that picks adapters: a game by its name, and a client by the settings."""

import inspect
import pkgutil
import sys
from collections.abc import Callable
from importlib.metadata import entry_points
from pathlib import Path

from platformdirs import user_cache_path

from ..domain.errors import SetupError, unknown_name
from ..domain.text import describe_error
from ..ports.game import GameFacade
from ..ports.llm import LLMClient
from .llm import Budget, Ledger, connect, is_model
from .settings import Settings
from .storage.paths import user_path

GAMES_GROUP = "warcoach.games"


def game_names() -> list[str]:
    return sorted(entry_points(group=GAMES_GROUP).names)


def open_game(name: str) -> GameFacade:
    """A registered game, or `module:factory`. In `openspiel:chess`, chess goes to the factory."""
    family, colon, variant = name.partition(":")
    registered = entry_points(group=GAMES_GROUP)
    if family not in registered.names:
        if not colon:
            raise SetupError(f"{unknown_name('game', name, game_names())} Or give module:factory.")
        return _own_game(name)
    factory = registered[family].load()
    arguments = [variant] if colon else []
    try:
        inspect.signature(factory).bind(*arguments)
    except TypeError:
        form = family if colon else f"{family}:NAME"
        raise SetupError(f"unknown game {name!r}. Write it as {form}.") from None
    game: GameFacade = factory(*arguments)
    return game


def _own_game(name: str) -> GameFacade:
    # As with `python -m`, a module may lie in the current folder.
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    try:
        game: GameFacade = pkgutil.resolve_name(name)()
    except Exception as error:
        raise SetupError(f"cannot load the game {name!r}: {describe_error(error)}") from error
    if missing := [part for part in ("info", "resolve", "start") if not hasattr(game, part)]:
        raise SetupError(f"{name} does not make a GameFacade: it lacks {', '.join(missing)}.")
    return game


def stored_games(settings: Settings) -> Callable[[str], GameFacade]:
    """Opens the game that a stored file names. Such a file may come from anyone."""

    def open_stored(name: str) -> GameFacade:
        family, colon, _ = name.partition(":")
        if colon and family not in game_names() and name != settings.allow_game:
            raise SetupError(
                f"this match needs the game {name!r}, and loading it runs its code. "
                "If you trust it, name it with --allow-game."
            )
        return open_game(name)

    return open_stored


def open_llm(settings: Settings, ledger: Ledger | None = None) -> LLMClient | None:
    """With a *ledger*, the client spends from that shared account, not from one of its own."""
    if settings.no_cache and settings.cache_only:
        raise SetupError("--cache-only needs the cache, so it cannot go with --no-cache.")
    name = settings.llm_name
    cache = user_path(settings.cache_dir or user_cache_path("warcoach"))
    return connect(
        name,
        base_url=settings.base_url,
        model=settings.model,
        cache=cache if is_model(name) and not settings.no_cache else None,
        cache_only=settings.cache_only,
        temperature=settings.temperature,
        profiles=settings.profiles,
        input_price=settings.input_price,
        output_price=settings.output_price,
        budget=ledger or (None if settings.budget == Budget() else settings.budget),
    )
