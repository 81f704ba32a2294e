"""Describe a client from its settings alone, with no key and no network."""

from ...domain.errors import SetupError
from ...domain.frozen import digest
from ...domain.llm.budget import Prices
from ...domain.llm.ref import ClientDescription, is_model
from .address import Address
from .apis import APIS
from .endpoint import Endpoint
from .profile import Profile
from .registry import Plugin

# The keys of a profile that can change a reply, beside its address, model and temperature.
_SHAPES_REPLIES = (
    *("api", "headers", "extra", "formats", "schema_keywords", "fixed_schema"),
    *("thinking_off", "thinking_on", "thinking_tokens"),
)


def description_of(
    provider: Profile | Plugin,
    endpoint: Endpoint,
    input_price: float | None,
    output_price: float | None,
    cached_input_price: float | None,
) -> ClientDescription:
    """Each setting is the one that was given, or else the profile's."""
    profile = provider if isinstance(provider, Profile) else Profile()
    prices = prices_from(input_price, output_price, cached_input_price, profile)
    if not is_model(endpoint.name):
        return ClientDescription(provider=endpoint.name, prices=prices)
    model, url = endpoint.model or profile.model, endpoint.base_url or profile.base_url
    temperature = profile.temperature if endpoint.temperature is None else endpoint.temperature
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


def prices_from(
    input_price: float | None,
    output_price: float | None,
    cached_input_price: float | None,
    profile: Profile = Profile(),
) -> Prices | None:
    """Each price is the one that was given, or else the profile's."""
    read = profile.input_price if input_price is None else input_price
    written = profile.output_price if output_price is None else output_price
    cached = profile.cached_input_price if cached_input_price is None else cached_input_price
    if read is not None and written is not None:
        return Prices(read, written, cached, profile.cache_write_factor)
    if (read, written, cached) != (None, None, None):
        raise SetupError("give both --input-price and --output-price, or no price at all.")
    return None
