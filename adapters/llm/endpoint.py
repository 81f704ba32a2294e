"""What a provider's factory is given."""

import attrs

from ...domain.errors import SetupError
from .profile import Profile

USUAL_THINKING_TOKENS = 2048


def _thinking_budget(_: object, __: object, value: int | None) -> None:
    if value is not None and not (type(value) is int and 1 <= value <= 1_000_000):
        raise SetupError(f"thinking_budget must be from 1 to 1,000,000 tokens, not {value!r}.")


def _temperature(_: object, __: object, value: float | None) -> None:
    if value is not None and not (isinstance(value, int | float) and 0 <= value <= 2):
        raise SetupError(f"temperature must be from 0 to 2, not {value!r}.")


@attrs.frozen(kw_only=True)
class Endpoint:
    """The user's settings for one client. None leaves the choice to the provider.

    Args:
        name: The provider's, as it was given to --llm.
        base_url: From --base-url.
        model: From --model.
        api_key: From WARCOACH_API_KEY.
        temperature: From --temperature.
        thinking: Whether the model should think before it answers.
        thinking_budget: The most tokens for that, beyond a prompt's `max_tokens`.
        offline: Only the cache will answer: the factory needs no key, and must use no network.
    """

    name: str
    base_url: str | None = attrs.field(default=None, repr=False)
    model: str | None = None
    api_key: str | None = attrs.field(default=None, repr=False)
    temperature: float | None = attrs.field(default=None, validator=_temperature)
    thinking: bool = False
    thinking_budget: int | None = attrs.field(default=None, validator=_thinking_budget)
    offline: bool = False

    def __attrs_post_init__(self) -> None:
        if self.thinking_budget:
            object.__setattr__(self, "thinking", True)

    def over(self, profile: Profile) -> "Endpoint":
        """With the profile's address, model and temperature wherever the user gave none."""
        return attrs.evolve(
            self,
            base_url=self.base_url or profile.base_url,
            model=self.model or profile.model,
            temperature=profile.temperature if self.temperature is None else self.temperature,
        )

    @property
    def thinking_tokens(self) -> int:
        """What to allow for thinking at first."""
        return (self.thinking_budget or USUAL_THINKING_TOKENS) if self.thinking else 0
