"""The models of a study: how each is chosen, named, priced and told from another."""

from typing import TypeAlias
from urllib.parse import urlsplit

import attrs

from ...domain.frozen import digest, freeze
from ...domain.model.budget import Prices
from ...domain.model.exchange import Message, Prompt
from ...domain.model.ref import PLACEBO, ModelRef
from ...domain.study.spec import ModelSpec
from ...ports.llm import LLMClient
from ..llm import is_model
from ..llm.layers import innermost
from ..llm.registry import find_provider
from ..settings import Settings

_SAYS_WHICH_MODEL = ("base_url", "model", "temperature", "api", "extra", "thinking_off")


@attrs.frozen(eq=False)
class GivenClient:
    """A client that the caller opened, and will close. *settings* may give its prices."""

    client: LLMClient
    settings: Settings


ModelChoice: TypeAlias = Settings | GivenClient


def advisor_of(settings: ModelChoice, name: str = "") -> ModelRef:
    """What a study stores of a model. Without a *name*, it gets the model's own."""
    if isinstance(settings, GivenClient):
        bare = innermost(settings.client)
        kind = {"FakeClient": "fake", "HeuristicClient": "heuristic"}.get(type(bare).__name__)
        model, llm = getattr(bare, "model", None), kind or type(bare).__name__
        return ModelRef(name=kind or model or llm, llm=llm, model=model)
    llm = settings.llm_name
    if not is_model(llm):
        return ModelRef(name=llm, llm=llm)
    find_provider(llm, settings.profiles)
    name = name or settings.model or f"the model behind {llm}"
    if name == PLACEBO or not is_model(name):
        name = f"model {name}"
    return ModelRef(
        name=name,
        llm=llm,
        model=settings.model,
        server=_host(settings.base_url),
        temperature=settings.temperature,
    )


def _host(url: str | None) -> str | None:
    try:
        return url and urlsplit(url if "//" in url else f"//{url}").netloc.rpartition("@")[2]
    except ValueError:  # Opening its client says what is wrong with it.
        return None


def varied(settings: Settings, model: ModelSpec) -> Settings:
    """Another server inherits nothing of this one, so that no key or price goes astray."""
    given = attrs.asdict(model, filter=lambda _, value: value is not None)
    if model.llm or model.base_url:
        own = ("llm", "base_url", "model", "input_price", "output_price")
        given = {**dict.fromkeys(own), **given}
    return settings.overridden(given)


def prices_of(model: ModelChoice) -> Prices | None:
    """Each price is the one that was given, or else the profile's."""
    if isinstance(model, GivenClient):
        settings, profile = model.settings, None
    else:
        settings, profile = model, find_provider(model.llm_name, model.profiles).profile
    read, written = settings.input_price, settings.output_price
    if profile:
        read = profile.input_price if read is None else read
        written = profile.output_price if written is None else written
    return None if read is None or written is None else Prices(read, written)


def model_fingerprint(model: ModelChoice) -> str:
    """A digest of what decides a model's replies, wherever that was set."""
    if isinstance(model, GivenClient):
        bare, empty = innermost(model.client), Prompt(messages=(Message("user", ""),))
        return digest(getattr(bare, "fingerprint", lambda _: type(bare).__qualname__)(empty))
    named = is_model(model.llm_name)
    profile = find_provider(model.llm_name, model.profiles).profile if named else None
    found = {key: getattr(profile, key, None) for key in _SAYS_WHICH_MODEL}
    given = {key: getattr(model, key, None) for key in _SAYS_WHICH_MODEL}
    return digest(freeze([found[key] if given[key] is None else given[key] for key in found]))
