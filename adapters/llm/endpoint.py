"""What a provider's factory is given."""

import attrs

from ...application.budget import Meter
from ...domain.errors import SetupError


def _temperature(_: object, __: object, value: float | None) -> None:
    if value is not None and not (isinstance(value, int | float) and 0 <= value <= 2):
        raise SetupError(f"temperature must be from 0 to 2, not {value!r}.")


@attrs.frozen(kw_only=True)
class Endpoint:
    """The user's settings for one client. None leaves the choice to the provider.

    With *offline*, only the cache will answer: the factory needs no key, and must use no network.
    A client that retries may keep *meter* as its own `meter` and charge each request itself.
    Any other is charged once a call.
    """

    name: str
    base_url: str | None = attrs.field(default=None, repr=False)
    model: str | None = None
    api_key: str | None = attrs.field(default=None, repr=False)
    temperature: float | None = attrs.field(default=None, validator=_temperature)
    offline: bool = False
    meter: Meter = attrs.field(factory=Meter, repr=False)
