"""The models of a study: how each is chosen, named, priced and told from another."""

from typing import TypeAlias
from urllib.parse import urlsplit

import attrs

from ...domain.llm.ref import PLACEBO, ClientDescription, ModelRef, is_model
from ...domain.study.spec import ModelSpec
from ...ports.llm import LLMClient, describe
from ..llm.connecting import prices_from
from ..settings import PRICE_KEYS, Settings
from ..wiring import describe_llm


@attrs.frozen(eq=False)
class GivenClient:
    """A client that the caller opened, and will close. *settings* may give its prices."""

    client: LLMClient
    settings: Settings


ModelChoice: TypeAlias = Settings | GivenClient


def describe_model(model: ModelChoice) -> ClientDescription:
    if isinstance(model, Settings):
        return describe_llm(model)
    own = describe(model.client)
    return attrs.evolve(own, prices=prices_from(model.settings.prices) or own.prices)


def advisor_of(settings: ModelChoice, name: str = "") -> ModelRef:
    """What a study stores of a model. Without a *name*, it gets the model's own."""
    described = describe_model(settings)
    llm = described.provider
    if not described.is_model:
        return ModelRef(name=llm, llm=llm)
    if isinstance(settings, GivenClient):
        return ModelRef(name=described.name, llm=llm, model=described.model)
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
        own = ("llm", "base_url", "model", *PRICE_KEYS)
        given = {**dict.fromkeys(own), **given}
    if model.thinking is False:  # A budget would turn it on again.
        given["thinking_budget"] = None
    return settings.overridden(given)
