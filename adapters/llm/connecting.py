"""Describe a client, and stack it: the cache outside, then the budget, then the provider."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

import attrs

from ...application.budget import LocalLedger, Meter, MeteredClient
from ...domain.errors import SetupError
from ...domain.frozen import Json, digest
from ...domain.llm.budget import Budget, Prices
from ...domain.llm.exchange import Prompt
from ...domain.llm.ref import ClientDescription, is_model
from ...ports.llm import ClientWrapper, Ledger, LLMClient
from ..storage.paths import user_path
from .address import Address
from .apis import APIS
from .keys import RedactedClient, find_key
from .profile import Endpoint, FilePath, Profile
from .registry import Plugin, find_provider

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
    budget: Budget | Ledger | None = None,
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
    meter = _meter(profile, budget, description.prices)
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
    # A plugin, or a ledger of the user's own, might hang.
    connected.keeps_deadline = bool(profile) and isinstance(meter.ledger, LocalLedger | None)
    return connected


def _meter(profile: Profile | None, budget: Budget | Ledger | None, prices: Prices | None) -> Meter:
    ledger = LocalLedger(budget) if isinstance(budget, Budget) else budget
    if ledger is not None and not hasattr(ledger, "reserve"):
        raise SetupError("budget must be a Budget, as in Budget(max_requests=100), or a ledger.")
    if (
        ledger
        and ledger.budget.max_cost is not None
        and not (prices or (profile and profile.reports_cost))
    ):
        raise SetupError(
            "--max-cost needs a price, and this provider reports none. "
            "Set --input-price and --output-price, each for a million tokens."
        )
    return Meter(ledger, prices)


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
