"""The one place that picks adapters: a game by its name, and a client by the settings."""

import inspect
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from importlib.metadata import entry_points
from pathlib import Path

import attrs
from platformdirs import user_cache_path

from ..application.budget import LocalLedger, Meter, MeteredClient
from ..application.sources import admit
from ..domain.errors import SetupError, known_name, unknown_name
from ..domain.frozen import JsonObject
from ..domain.llm.ref import ClientDescription
from ..domain.text import describe_error
from ..ports.game import GameFacade
from ..ports.llm import LLMClient, describe
from .extras import resolve_own
from .llm import Budget, Client, Endpoint, connect, is_model
from .llm.connecting import description_of, find_profile, find_provider, prices_from
from .llm.keys import SHARED_VARIABLE, find_key, key_variable
from .settings import HOW_TO_TRUST, SETTINGS_FILE, Model, StoredGames, user_settings_file
from .storage.paths import leaves_folder, user_path

log = logging.getLogger("warcoach")

GAMES_GROUP = "warcoach.games"


def game_names() -> list[str]:
    return sorted(entry_points(group=GAMES_GROUP).names)


def is_shipped(game: str) -> bool:
    registered = entry_points(group=GAMES_GROUP, name=game)
    return any(one.module.startswith("warcoach.") for one in registered)


def open_game(name: str) -> GameFacade:
    """A registered game, or `module:factory`. In `openspiel:chess`, chess goes to the factory."""
    family, colon, variant = name.partition(":")
    registered = entry_points(group=GAMES_GROUP)
    # With a colon, another spelling may be a module's name.
    family = family if colon else known_name(family, registered.names)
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
    try:
        game: GameFacade = resolve_own(name)()
    except Exception as error:
        raise SetupError(f"cannot load the game {name!r}: {describe_error(error)}") from error
    if missing := [part for part in ("info", "resolve", "start") if not hasattr(game, part)]:
        raise SetupError(f"{name} does not make a GameFacade: it lacks {', '.join(missing)}.")
    return game


def stored_games(settings: StoredGames) -> Callable[[str], GameFacade]:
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


def open_llm(settings: Model, ledger: LocalLedger | None = None) -> Client | None:
    """With a *ledger*, the client spends from that shared account, not from one of its own."""
    if settings.no_cache and settings.cache_only:
        raise SetupError("--cache-only needs the cache, so it cannot go with --no-cache.")
    name = settings.llm_name
    cache = user_path(settings.cache_dir or _usual_cache())
    llm = connect(
        name,
        **_endpoint_settings(settings),
        api_key="" if _withholds_key(settings) else None,
        cache=cache if is_model(name) and not settings.no_cache else None,
        cache_only=settings.cache_only,
        profiles=settings.profiles,
        input_price=settings.input_price,
        output_price=settings.output_price,
        cached_input_price=settings.cached_input_price,
        budget=ledger or (None if settings.budget == Budget() else settings.budget),
    )
    if llm:
        admit(llm)
    if llm and is_model(name) and not settings.cache_only:
        log.info("Requests go to %s.", llm.description.address or f"the provider {name}")
    return llm


@contextmanager
def using_llm(settings: Model, ledger: LocalLedger | None = None) -> Iterator[LLMClient | None]:
    """As `open_llm`, closed at the end. A client of the caller's is metered, and left open."""
    if client := settings.client:
        meter = Meter(ledger or LocalLedger(settings.budget), describe_llm(settings).prices)
        yield MeteredClient(client, meter) if ledger or settings.budget != Budget() else client
    else:
        with open_llm(settings, ledger) or nullcontext() as llm:
            yield llm


def describe_llm(settings: Model) -> ClientDescription:
    """The description that the client of `open_llm` would have. It needs no key and no network."""
    if client := settings.client:
        own = describe(client)
        return attrs.evolve(own, prices=prices_from(settings.prices) or own.prices)
    if (name := settings.llm_name) == "off":
        return ClientDescription(provider=name)
    endpoint = Endpoint(name=name, **_endpoint_settings(settings))
    return description_of(find_provider(name, settings.profiles), endpoint, settings.prices)


def _endpoint_settings(settings: Model) -> JsonObject:
    """Those that an `Endpoint` has, and `connect` takes, under the same names."""
    shared = attrs.fields_dict(Endpoint).keys() & attrs.fields_dict(Model).keys()
    return {key: getattr(settings, key) for key in shared}


def _usual_cache() -> Path:
    """On Windows, version 0.1 kept it one folder deeper. Such a cache stays in use."""
    deeper = user_cache_path("warcoach")
    return deeper if deeper.exists() else user_cache_path("warcoach", appauthor=False)


def settings_file_for(settings: Model) -> Path:
    """The file in which these settings work: the user's own, if they use a key or run code."""
    profile = find_profile(settings.llm_name, settings.profiles)
    needs_trust = (
        not profile
        or profile.headers
        or profile.key_variable
        or leaves_folder(str(settings.profiles or ""))
        or find_key(None, profile, settings.base_url)
    )
    return user_settings_file() if needs_trust else Path(SETTINGS_FILE)


def _withholds_key(settings: Model) -> bool:
    """No secret goes with a request whose server or model the folder's file had a say in."""
    keys = settings.untrusted_server_keys
    if not (keys and is_model(settings.llm_name)):
        return False
    profile = find_profile(settings.llm_name, settings.profiles)
    # The headers of the user's own profile may hold a secret too.
    has_headers = profile and profile.headers and "profiles" not in settings.untrusted
    if has_headers or key_variable(profile, settings.base_url) != SHARED_VARIABLE:
        raise SetupError(
            f"{SETTINGS_FILE} may not set {keys} for {settings.llm_name!r}, which uses a key of "
            f"yours. {HOW_TO_TRUST}."
        )
    if find_key(None, profile, settings.base_url):
        cause = f"{SETTINGS_FILE} sets {keys}"
        log.warning("%s is not sent, since %s. %s.", SHARED_VARIABLE, cause, HOW_TO_TRUST)
    return True
