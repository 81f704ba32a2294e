"""Stack a client: the cache outside, then the budget, then the provider."""

import attrs

from ...application.budget import Ledger, LocalLedger, Meter, MeteredClient
from ...domain.errors import SetupError
from ...domain.frozen import Json
from ...domain.model.budget import Budget, Prices
from ...domain.model.exchange import Prompt
from ...ports.llm import LLMClient
from ..storage.paths import user_path
from .endpoint import Endpoint
from .keys import RedactedClient, find_key
from .profile import FilePath, Profile
from .registry import find_provider, is_model


def connect(
    name: str,
    *,
    base_url: str | None = None,
    model: str | None = None,
    api_key: str | None = None,
    cache: FilePath | None = None,
    cache_only: bool = False,
    temperature: float | None = None,
    profiles: FilePath | None = None,
    input_price: float | None = None,
    output_price: float | None = None,
    budget: Budget | Ledger | None = None,
) -> LLMClient | None:
    """The client for *name*, as for --llm, or None for "off". A mistake raises SetupError.

    *cache* is a folder, and *profiles* a TOML file of your own profiles. Prices are for a
    million tokens. To share one *budget* between clients, give each the same ledger.
    """
    if name == "off":
        return None
    if cache_only and cache is None and is_model(name):
        raise SetupError("cache_only needs a cache: give its folder.")
    if isinstance(cache, bool):
        raise SetupError("cache must be a folder, or None for no cache.")
    provider = find_provider(name, profiles)
    meter = _meter(provider.profile, budget, input_price, output_price)
    endpoint = Endpoint(
        name=name,
        base_url=base_url or None,
        model=model or None,
        api_key=find_key(api_key, provider.profile, base_url) if is_model(name) else None,
        temperature=temperature,
        offline=cache_only,
        meter=meter,
    )
    bare = provider.factory(endpoint)
    client = _guard(bare, endpoint)
    if cache is None:
        return client
    from .cache import CachedClient

    fingerprint = getattr(bare, "fingerprint", lambda prompt: _fingerprint(endpoint, prompt))
    unnamed = provider.profile is not None and not (model or provider.profile.model)
    folder = user_path(cache)
    try:
        return CachedClient(client, folder, fingerprint, only=cache_only, unnamed=unnamed)
    except SetupError:
        client.close()
        raise


def _guard(client: LLMClient, endpoint: Endpoint) -> LLMClient:
    """Give any provider's client the budget, and keep the key out of what it says."""
    meter = endpoint.meter
    if (meter.ledger or meter.prices) and getattr(client, "meter", None) is not meter:
        client = MeteredClient(client, meter)
    return RedactedClient(client, endpoint.api_key) if endpoint.api_key else client


def _meter(
    profile: Profile | None,
    budget: Budget | Ledger | None,
    input_price: float | None,
    output_price: float | None,
) -> Meter:
    ledger = LocalLedger(budget) if isinstance(budget, Budget) else budget
    if ledger is not None and not hasattr(ledger, "reserve"):
        raise SetupError("budget must be a Budget, as in Budget(max_requests=100), or a ledger.")
    if profile is not None:
        input_price = profile.input_price if input_price is None else input_price
        output_price = profile.output_price if output_price is None else output_price
    if input_price is not None and output_price is not None:
        return Meter(ledger, Prices(input_price, output_price))
    if input_price is not None or output_price is not None:
        raise SetupError("give both --input-price and --output-price, or neither.")
    if ledger and ledger.budget.max_cost is not None and not (profile and profile.reports_cost):
        raise SetupError(
            "--max-cost needs a price, and this provider reports none. "
            "Set --input-price and --output-price, each for a million tokens."
        )
    return Meter(ledger)


def _fingerprint(endpoint: Endpoint, prompt: Prompt) -> Json:
    """For a client that does not say what its replies depend on: everything."""
    settings = [endpoint.name, endpoint.base_url, endpoint.model, endpoint.temperature]
    return [settings, attrs.asdict(prompt, filter=attrs.filters.exclude("playbook_reply"))]
