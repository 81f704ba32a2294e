"""Providers by name: profiles in TOML, factories behind entry points, and `module:factory`."""

import hashlib
import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from pkgutil import resolve_name

import attrs

from ...domain.errors import SetupError, unknown_name
from ...domain.llm.ref import is_model
from ...domain.text import describe_error
from ...ports.llm import LLMClient
from ..extras import resolve_own
from .keys import redact
from .profile import Endpoint, FilePath, Profile, load_profiles

GROUP = "warcoach.providers"

# Written as entry points are, and loaded the same way. They are listed here so that they also
# work in a frozen executable, which has no package metadata.
_BUILT_IN = {
    "heuristic": "warcoach.adapters.llm.stand_ins:HeuristicClient",
    "fake": "warcoach.adapters.llm.stand_ins:FakeClient",
}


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
