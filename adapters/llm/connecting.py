"""Find a provider by name, describe it, and stack it: the cache, the budget, then the provider.

A provider is a profile in TOML, a factory behind an entry point, or `module:factory`.
"""

import hashlib
import inspect
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, TypeAlias

import attrs

from ...application.budget import LocalLedger, Meter, MeteredClient
from ...domain.errors import SetupError, unknown_name
from ...domain.frozen import Json, digest
from ...domain.llm.budget import Budget, Prices
from ...domain.llm.exchange import Prompt
from ...domain.llm.ref import ClientDescription, is_model
from ...domain.text import describe_error
from ...ports.llm import ClientWrapper, LLMClient
from ..extras import resolve_own
from ..flags import FilePath
from ..storage.paths import user_path
from .address import Address
from .apis import APIS
from .keys import RedactedClient, find_key, redact
from .profile import Endpoint, Profile, load_profiles

GROUP = "warcoach.providers"

# Written as entry points are, and loaded the same way. They are listed here so that they also
# work in a frozen executable, which has no package metadata.
_BUILT_IN = {
    "heuristic": "warcoach.adapters.llm.stand_ins:HeuristicClient",
    "fake": "warcoach.adapters.llm.stand_ins:FakeClient",
}
if TYPE_CHECKING:
    import httpx

# For input, for output and for cached input.
GivenPrices: TypeAlias = tuple[float | None, float | None, float | None]

# The keys of a profile that can change a reply, beside its address, model and temperature.
_SHAPES_REPLIES = (
    *("api", "headers", "extra", "formats", "schema_keywords", "fixed_schema"),
    *("thinking_off", "thinking_on", "thinking_tokens"),
)
# These follow from the rest of a prompt, or only say how to use the cache.
_NOT_IN_KEY = ("fixed_schema", "fixed_messages", "own_sample", "playbook_reply")


@attrs.frozen
class Plugin:
    """A provider that is code. *source* is a hash of its file, if it has no package."""

    factory: Callable[..., LLMClient]
    source: str = ""

    def open(self, endpoint: Endpoint) -> LLMClient:
        try:
            wants_settings = inspect.signature(self.factory).parameters
            client = self.factory(endpoint) if wants_settings else self.factory()
        except SetupError:
            raise
        except Exception as error:
            problem = redact(describe_error(error), endpoint.api_key)
            raise SetupError(f"the provider {endpoint.name!r} cannot start: {problem}") from None
        if missing := [part for part in ("complete", "close") if not hasattr(client, part)]:
            raise SetupError(f"{endpoint.name} makes no client: it lacks {' and '.join(missing)}.")
        return client


def provider_names(profiles: FilePath | None = None) -> list[str]:
    """Every name that `connect` takes. *profiles* is the user's TOML file."""
    return list(dict.fromkeys(["off", *_BUILT_IN, *load_profiles(profiles), *_installed()]))


def find_provider(name: str, profiles: FilePath | None = None) -> Profile | Plugin:
    known = load_profiles(profiles) if profiles or is_model(name) else {}
    if taken := [one for one in known if not is_model(one)]:
        raise SetupError(f"{profiles}: the name {taken[0]!r} is built in; choose another.")
    if name in known:
        return known[name]
    target = _BUILT_IN.get(name) or _installed().get(name)
    if target is None:
        return _own_provider(name, profiles)
    try:
        return Plugin(resolve_name(target))
    except Exception as error:
        raise SetupError(
            f"the provider {name!r} ({target}) cannot be loaded: {describe_error(error)}. "
            "Install its package again."
        ) from error


def find_profile(name: str, profiles: FilePath | None = None) -> Profile | None:
    """None for a provider that is code, which is not loaded."""
    return load_profiles(profiles).get(name)


def _own_provider(name: str, profiles: FilePath | None) -> Plugin:
    module, colon, factory = name.partition(":")
    if not colon:
        names = provider_names(profiles)
        raise SetupError(f"{unknown_name('provider', name, names)} Or give module:factory.")
    if module.endswith(".py") or not f"{module}{factory}".replace(".", "").isidentifier():
        raise SetupError(
            "--llm takes a provider's name, or module:factory, as in my_client:MyClient for "
            "my_client.py in this folder. A server goes in --base-url, and a model in --model."
        )
    try:
        found, file = resolve_own(name), Path(inspect.getfile(resolve_own(module)))
    except Exception as error:
        raise SetupError(
            f"cannot load the provider {name!r}: {describe_error(error)}. "
            "If that is a model's name, give it as --model."
        ) from error
    return Plugin(found, hashlib.sha256(file.read_bytes()).hexdigest() if file.is_file() else "")


def _installed() -> Mapping[str, str]:
    from importlib.metadata import entry_points

    return {point.name: point.value for point in entry_points(group=GROUP)}


class Client(ClientWrapper):
    """What `connect` gives: a provider's client, with its budget, its cache and its description."""


def connect(
    name: str,
    *,
    base_url: str | None = None,
    model: str | None = None,
    api_key: str | None = None,
    cache: FilePath | None = None,
    cache_only: bool = False,
    temperature: float | None = None,
    thinking: bool = False,
    thinking_budget: int | None = None,
    profiles: FilePath | None = None,
    input_price: float | None = None,
    output_price: float | None = None,
    cached_input_price: float | None = None,
    budget: Budget | LocalLedger | None = None,
    transport: "httpx.BaseTransport | None" = None,
) -> Client | None:
    """A client, to close or to use in a `with`, or None for "off". A mistake raises SetupError.

    Args:
        name: A provider, as for --llm: a profile, a registered name or `module:factory`.
        base_url: The server's address. The default is the profile's.
        model: The model's name on that server.
        api_key: The default is in the provider's own variable, or else in WARCOACH_API_KEY.
        cache: A folder in which to keep replies.
        cache_only: Answer from *cache* alone, with no network and no key.
        temperature: The default is the profile's.
        thinking: Ask the model to think before it answers.
        thinking_budget: The most tokens for that. It implies *thinking*.
        profiles: A TOML file of your own profiles.
        input_price: Money for a million input tokens.
        output_price: Money for a million output tokens, thinking included.
        cached_input_price: Money for a million that the provider had cached.
        budget: Caps for this client, or a `LocalLedger` that several share.
        transport: An httpx transport for a profile's requests. It is closed with the client.

    >>> with connect("fake") as llm:
    ...     llm.description.is_model
    False
    """
    if name == "off":
        return None
    if cache_only and cache is None and is_model(name):
        raise SetupError("cache_only needs a cache: give its folder.")
    if isinstance(cache, bool):
        raise SetupError("cache must be a folder, or None for no cache.")
    provider = find_provider(name, profiles)
    profile = provider if isinstance(provider, Profile) else None
    endpoint = Endpoint(
        name=name,
        base_url=base_url,
        model=model,
        api_key=find_key(api_key, profile, base_url) if is_model(name) else None,
        temperature=temperature,
        thinking=thinking,
        thinking_budget=thinking_budget,
        offline=cache_only,
    ).over(profile or Profile())
    description = description_of(
        provider, endpoint, (input_price, output_price, cached_input_price)
    )
    ledger = LocalLedger(budget) if isinstance(budget, Budget) else budget
    if not isinstance(ledger, LocalLedger | None):
        raise SetupError("budget must be a Budget, as in Budget(max_requests=100), or a ledger.")
    is_priced = description.prices or (profile and profile.reports_cost)
    if ledger and ledger.budget.max_cost is not None and not is_priced:
        raise SetupError(
            "--max-cost needs a price, and this provider reports none. "
            "Set --input-price and --output-price, each for a million tokens."
        )
    meter = Meter(ledger, description.prices)
    client: LLMClient
    fingerprint: Callable[[Prompt], Json]
    if isinstance(provider, Profile):
        from .client import HttpClient

        client = http = HttpClient(provider, endpoint, meter, transport)
        fingerprint = http.fingerprint
    elif transport is not None:
        raise SetupError(f"only a profile takes a transport, and {name!r} is not one.")
    else:
        client = MeteredClient(Client(provider.open(endpoint), description), meter)
        fingerprint = partial(_fingerprint, provider, endpoint)
    if endpoint.api_key:
        client = RedactedClient(client, endpoint.api_key)
    if cache is not None:
        from .cache import CachedClient

        try:
            client = CachedClient(
                client,
                user_path(cache),
                fingerprint,
                only=cache_only,
                model=description.model,
                server_picks=profile is not None and description.model is None,
                is_random=temperature != 0,
            )
        except SetupError:
            client.close()
            raise
    connected = Client(client, description)
    connected.keeps_deadline = profile is not None  # A plugin might hang.
    return connected


def _fingerprint(plugin: Plugin, endpoint: Endpoint, prompt: Prompt) -> Json:
    """Nobody knows what a plugin's replies depend on, so everything counts."""
    settings: list[Any] = [endpoint.name, endpoint.base_url, endpoint.model, endpoint.temperature]
    settings += filter(None, [endpoint.thinking_tokens, plugin.source])
    return [settings, attrs.asdict(prompt, filter=attrs.filters.exclude(*_NOT_IN_KEY))]


def description_of(
    provider: Profile | Plugin, endpoint: Endpoint, given: GivenPrices
) -> ClientDescription:
    """Each setting is the one that was given, or else the profile's."""
    profile = provider if isinstance(provider, Profile) else Profile()
    endpoint, prices = endpoint.over(profile), prices_from(given, profile)
    if not is_model(endpoint.name):
        return ClientDescription(provider=endpoint.name, prices=prices)
    model, url, temperature = endpoint.model, endpoint.base_url, endpoint.temperature
    if isinstance(provider, Profile):
        address = Address.parse(url, profile.root, APIS[profile.api].route) if url else None
        url = address.url("") if address else None
        own = [getattr(profile, key) for key in _SHAPES_REPLIES]
    else:  # Its base URL may be of any form, so no part of it is known to be safe to show.
        address, own = None, [endpoint.name, provider.source]
    thinking = [endpoint.thinking, endpoint.thinking_budget]
    return ClientDescription(
        provider=endpoint.name,
        model=model,
        address=address.base if address else None,
        prices=prices,
        digest=digest(
            [url, model, None if temperature is None else float(temperature), thinking, own]
        ),
        thinking_tokens=endpoint.thinking_tokens,
        sends_fixed_schema=profile.fixed_schema,
    )


def prices_from(given: GivenPrices, profile: Profile = Profile()) -> Prices | None:
    """Each price is the one that was given, or else the profile's."""
    listed = (profile.input_price, profile.output_price, profile.cached_input_price)
    read, written, cached = (b if a is None else a for a, b in zip(given, listed, strict=True))
    if read is not None and written is not None:
        return Prices(read, written, cached, profile.cache_write_factor)
    if (read, written, cached) != (None, None, None):
        raise SetupError("give both --input-price and --output-price, or no price at all.")
    return None
