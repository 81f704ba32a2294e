"""`warcoach.doctor`"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import attrs

from ...application.doctor import Diagnosis, Doctor
from ...domain.advisor.probes import sample
from ...domain.errors import SetupError
from ...domain.frozen import Json, JsonObject
from ...domain.llm.doctor import Timing
from ...domain.llm.options import HEADLESS_TIMEOUT, LIVE_TIMEOUT, ModelOptions
from ..flags import FilePath, flag, options, public
from ..settings import Model, UncachedModel
from ..storage.contracts import probes_and_contract
from ..storage.paths import user_path
from ..wiring import describe_llm, settings_file_for, using_llm
from .match_options import Strategy, strategy_from

if TYPE_CHECKING:
    from ..llm.client import HttpClient


@options("Probes")
class DoctorOptions(UncachedModel, Strategy):
    probes: FilePath | None = flag(
        "A TOML file of probes. Default: warcraft.", "NAME", default=None
    )
    contract: FilePath | None = flag(
        "Try the model on this contract's prompt and fields.", "FILE", default=None
    )
    count: int = flag("How many probes to ask; 0 for all.", default=10, within=(0, 1_000_000))
    every: float = flag("The interval that you mean to play with.", "SECONDS", default=20.0)


@public(DoctorOptions)
def doctor(given: DoctorOptions) -> Diagnosis:
    """Try a model with real requests, as `warcoach doctor` does. Each step is an event."""
    from ..llm.client import HttpClient

    model, every = Model.of(given, no_cache=True), given.every
    pace = ModelOptions(
        every=every, timeout=model.timeout_or(LIVE_TIMEOUT), strategy=strategy_from(given.strategy)
    )
    names = (None if one is None else str(one) for one in (given.probes, given.contract))
    contract, situations = probes_and_contract(*names)
    chosen = sample(situations, given.count or len(situations))
    with using_llm(model) as llm:
        if llm is None:
            raise SetupError(
                "--llm off leaves nothing to try. Give a provider, as in --llm ollama."
            )
        name, is_model = model.llm_name, describe_llm(model).is_model
        inner = getattr(llm, "unwrapped", llm)
        server = inner if isinstance(inner, HttpClient) else None
        where = f" at {server.address.base}" if server else ""
        offline = f"No model is in use: {name} is offline, and these figures are not a model's.\n"
        given.watcher.announce(
            offline * (not is_model) + f"Trying {name}{where} on {len(chosen)} probes.\n"
        )
        listed = server.models(pace.timeout) if server else None
        found = Doctor(
            llm=llm,
            server=server,
            listed=listed,
            watch=given.watcher.event,
            timeout=pace.timeout,
            every=every,
            patience=model.timeout_or(HEADLESS_TIMEOUT),
        ).examine(contract, chosen, pace.strategy.text_alone())
    if not (found.ok and is_model):
        return found
    advised = _settings_to_use(model, server, listed or (), found.latency)
    return attrs.evolve(found, settings=advised, settings_file=str(settings_file_for(model)))


def _settings_to_use(
    settings: Model, server: "HttpClient | None", listed: Sequence[str], timing: Timing | None
) -> JsonObject:
    # A timeout in a file holds headless too, so one that only live play needs is left out.
    timeout = timing and timing.timeout(settings.timeout_or(HEADLESS_TIMEOUT))
    profiles = settings.profiles
    if profiles and settings_file_for(settings).is_absolute():
        profiles = str(user_path(profiles).absolute())
    advised: dict[str, Json] = {
        "llm": settings.llm_name,
        "profiles": profiles,
        "base_url": server.address.shareable if server else None,
        "model": settings.model or (listed[0] if len(listed) == 1 else None),
        "temperature": settings.temperature,
        "thinking": settings.thinking or None,
        "thinking_budget": settings.thinking_budget,
        "timeout": None if timeout == HEADLESS_TIMEOUT else timeout,
    }
    return {name: value for name, value in advised.items() if value is not None}
