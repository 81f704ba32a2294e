"""How to ask a server: its kind's profile, ours or the user's, and the settings of one client."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Literal

import attrs

from ...domain.errors import SetupError, check_name, unknown_name
from ...domain.frozen import JsonObject, freeze_object
from ...domain.llm.budget import Prices
from ...domain.structuring import structure
from ..flags import FilePath
from ..storage.paths import user_path
from ..storage.toml_file import read_toml, shipped
from .address import origin_of
from .schemas import NO_LIMITS, OPTIONAL_KEYWORDS, SchemaLimits

_HEADER_NAME = re.compile(r"[A-Za-z0-9_-]+")
_HEADER_VALUE = re.compile(r"[!-~](?:[ -~]*[!-~])?")
_VARIABLE = re.compile(r"[A-Z_][A-Z0-9_]*", re.IGNORECASE)
USUAL_THINKING_TOKENS = 2048


def _thinking_budget(_: object, __: object, value: int | None) -> None:
    if value is not None and not (type(value) is int and 1 <= value <= 1_000_000):
        raise SetupError(f"thinking_budget must be from 1 to 1,000,000 tokens, not {value!r}.")


def _temperature(_: object, __: object, value: float | None) -> None:
    if value is not None and not (isinstance(value, int | float) and 0 <= value <= 2):
        raise SetupError(f"temperature must be from 0 to 2, not {value!r}.")


def _frozen_tables(tables: Sequence[JsonObject]) -> Sequence[JsonObject]:
    return tuple(map(freeze_object, tables))


@attrs.frozen(kw_only=True)
class Profile:
    """How one kind of server wants to be asked. docs/providers.md describes each key."""

    extends: str | None = None
    api: Literal["chat", "completions", "ollama", "ollama-raw", "anthropic"] = "chat"
    base_url: str | None = None
    root: str = "/v1"
    model: str | None = None
    needs_model: bool = False
    is_router: bool = False
    start_hint: str = "start the server, or correct --base-url"

    key_variable: str | None = None
    key_origins: Sequence[str] = ()
    key_header: str = "Authorization"
    headers: Mapping[str, str] = attrs.field(factory=dict)

    temperature: float | None = attrs.field(default=None, validator=_temperature)
    length_fields: Sequence[str] = ("max_tokens",)
    formats: Sequence[JsonObject] = attrs.field(default=(), converter=_frozen_tables)
    schema_keywords: Sequence[str] = ()
    schema_limits: SchemaLimits = NO_LIMITS
    fixed_schema: bool = False
    cache_mark: JsonObject = attrs.field(factory=dict, converter=freeze_object)
    thinking_off: JsonObject = attrs.field(factory=dict, converter=freeze_object)
    thinking_on: Sequence[JsonObject] = attrs.field(default=(), converter=_frozen_tables)
    thinking_tokens: int = 0
    formats_with_thinking: int | None = None
    safeguards: JsonObject = attrs.field(default={"stream": False}, converter=freeze_object)
    fallbacks: Mapping[str, Sequence[JsonObject]] = attrs.field(
        factory=dict, converter=freeze_object
    )
    extra: JsonObject = attrs.field(factory=dict, converter=freeze_object)
    guess: bool = False

    warm_up: float = 0.0
    preload: bool = False

    reports_cost: bool = False
    input_price: float | None = None
    output_price: float | None = None
    cached_input_price: float | None = None
    cache_write_factor: float = 1.0

    def __attrs_post_init__(self) -> None:
        for keyword in self.schema_keywords:
            check_name("schema keyword", keyword, OPTIONAL_KEYWORDS)
        if not self.length_fields:
            raise SetupError('length_fields is empty; most servers take ["max_tokens"]')
        if not (0 <= self.warm_up <= 3600 and self.thinking_tokens >= 0):
            raise SetupError("warm_up must be 0 to 3600 seconds, and thinking_tokens 0 or more")
        if self.preload and not self.api.startswith("ollama"):
            raise SetupError('preload works only with api = "ollama" or "ollama-raw"')
        if self.key_variable is not None and not _VARIABLE.fullmatch(self.key_variable):
            raise SetupError("key_variable must be an environment variable's name, not the key")
        for name, value in {self.key_header: "key", **self.headers}.items():
            if not (_HEADER_NAME.fullmatch(name) and _HEADER_VALUE.fullmatch(value)):
                raise SetupError(f"the header {name!r} needs a plain ASCII name and value")
        Prices(
            self.input_price or 0,
            self.output_price or 0,
            self.cached_input_price,
            self.cache_write_factor,
        )
        if self.base_url is not None:
            origin_of(self.base_url)


@attrs.frozen(kw_only=True)
class Endpoint:
    """The user's settings for one client, as a provider's factory gets them. None is its choice.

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


def load_profiles(path: FilePath | None = None) -> Mapping[str, Profile]:
    """The shipped profiles, then those of the user's file, which may replace them."""
    if path is None:
        return _shipped()
    file = user_path(path)
    tables = read_toml(file)
    if not tables:
        raise SetupError(f"{file}: has no profile. Start one with its name, as in [my-server].")
    return _extend(_shipped(), tables, str(file))


@cache
def _shipped() -> Mapping[str, Profile]:
    profiles: Mapping[str, Profile] = {}
    for file in shipped("providers").values():
        profiles = _extend(profiles, read_toml(file), file.name)
    return profiles


def _extend(known: Mapping[str, Profile], tables: JsonObject, source: str) -> dict[str, Profile]:
    profiles = dict(known)
    for name, table in tables.items():
        if not isinstance(table, dict):
            raise SetupError(
                f"{source}: {name!r} is outside any profile. Put a name above it: [my-server]."
            )
        profiles[name] = _build(table, profiles, f"{source}: [{name}]")
    return profiles


def _build(table: JsonObject, known: Mapping[str, Profile], where: str) -> Profile:
    inherited: JsonObject = {}
    if (parent := table.get("extends")) is not None:
        if not isinstance(parent, str) or parent not in known:
            raise SetupError(f"{where}: extends: {unknown_name('earlier profile', parent, known)}")
        inherited = attrs.asdict(known[parent])
    merged = {**inherited, **table}
    if isinstance(table.get("extra"), dict):
        merged["extra"] = overlay(inherited.get("extra", {}), table["extra"])
    profile = structure(merged, Profile, where)
    # A key stays tied to the address beside which it was named, even in a profile that extends it.
    if "key_variable" not in table or "key_origins" in table:
        return profile
    if profile.base_url is None:
        raise SetupError(f"{where}: key_variable needs base_url: the one host that gets the key.")
    return attrs.evolve(profile, key_origins=(origin_of(profile.base_url),))


def overlay(base: JsonObject, top: JsonObject) -> JsonObject:
    """*top* over *base*, table by table."""
    merged = dict(base)
    for name, value in top.items():
        nested = isinstance(value, dict) and isinstance(merged.get(name), dict)
        merged[name] = overlay(merged[name], value) if nested else value
    return merged
