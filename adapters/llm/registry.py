"""Providers by name: profiles in TOML, and factories behind entry points."""

from collections.abc import Callable, Mapping
from functools import partial
from pkgutil import resolve_name
from typing import TypeAlias

import attrs

from ...domain.errors import SetupError, unknown_name
from ...domain.text import describe_error
from ...ports.llm import LLMClient
from .endpoint import Endpoint
from .fake import FakeClient
from .heuristic import HeuristicClient
from .profile import FilePath, Profile, load_profiles

GROUP = "warcoach.providers"

Factory: TypeAlias = Callable[[Endpoint], LLMClient]

# Written as entry points are, and loaded the same way. They are listed here so that they also
# work in a frozen executable, which has no package metadata.
_BUILT_IN = {"heuristic": f"{__name__}:open_heuristic", "fake": f"{__name__}:open_fake"}
_NOT_MODELS = ("off", *_BUILT_IN)


@attrs.frozen
class Provider:
    factory: Factory
    profile: Profile | None = None


def is_model(name: str) -> bool:
    return name not in _NOT_MODELS


def provider_names(profiles: FilePath | None = None) -> list[str]:
    """Every name that `connect` takes. *profiles* is the user's TOML file."""
    return list(dict.fromkeys([*_NOT_MODELS, *load_profiles(profiles), *_installed()]))


def find_provider(name: str, profiles: FilePath | None = None) -> Provider:
    known = load_profiles(profiles) if profiles or is_model(name) else {}
    if taken := known.keys() & _NOT_MODELS:
        raise SetupError(f"{profiles}: the name {min(taken)!r} is built in; choose another.")
    if name in known:
        return Provider(partial(_open_profile, known[name]), known[name])
    target = _BUILT_IN.get(name) or _installed().get(name)
    if target is None:
        raise SetupError(unknown_name("provider", name, provider_names(profiles)))
    try:
        return Provider(resolve_name(target))
    except Exception as error:
        raise SetupError(
            f"the provider {name!r} ({target}) cannot be loaded: {describe_error(error)}. "
            "Install its package again."
        ) from error


def _installed() -> Mapping[str, str]:
    from importlib.metadata import entry_points

    return {point.name: point.value for point in entry_points(group=GROUP)}


def _open_profile(profile: Profile, endpoint: Endpoint) -> LLMClient:
    from .client import HttpClient

    return HttpClient(profile, endpoint)


def open_fake(_: Endpoint) -> LLMClient:
    return FakeClient()


def open_heuristic(_: Endpoint) -> LLMClient:
    return HeuristicClient()
