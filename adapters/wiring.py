"""The one place that picks adapters: a game by its name, and a client by the settings."""

import inspect
from importlib.metadata import entry_points
from pathlib import Path

from platformdirs import user_cache_path

from ..domain.errors import SetupError, unknown_name
from ..ports.game import GameFacade
from ..ports.llm import LLMClient
from .llm import Budget, connect, is_model
from .settings import Settings

GAMES_GROUP = "warcoach.games"


def game_names() -> list[str]:
    return sorted(entry_points(group=GAMES_GROUP).names)


def open_game(name: str) -> GameFacade:
    """A registered game. What follows a colon, as in openspiel:chess, goes to its factory."""
    family, colon, variant = name.partition(":")
    registered = entry_points(group=GAMES_GROUP)
    if family not in registered.names:
        raise SetupError(unknown_name("game", name, game_names()))
    factory = registered[family].load()
    try:
        inspect.signature(factory).bind(*[variant] * bool(colon))
    except TypeError:
        form = family if colon else f"{family}:NAME"
        raise SetupError(f"unknown game {name!r}. Write it as {form}.") from None
    game: GameFacade = factory(variant) if colon else factory()
    return game


def open_llm(settings: Settings) -> LLMClient | None:
    if settings.no_cache and settings.cache_only:
        raise SetupError("--cache-only needs the cache, so it cannot go with --no-cache.")
    name = settings.llm_name
    cache = Path(settings.cache_dir or user_cache_path("warcoach")).expanduser()
    caps = (settings.max_requests, settings.max_tokens, settings.max_cost)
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
        budget=Budget(*caps) if any(cap is not None for cap in caps) else None,
    )
