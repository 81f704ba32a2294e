"""From settings to a runner: which advisors need the desk, and where the games are played."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import attrs

from ...domain.errors import SetupError
from ...domain.model.budget import Budget, Prices
from ...domain.model.ref import PLACEBO, ModelRef
from ...domain.study.spec import ModelSpec
from ...ports.game import GameFacade
from ...ports.llm import LLMClient
from ...ports.runner import Runner
from ..cores import usable_cores
from ..extras import require_extra
from ..llm import Ledger, is_model
from ..llm.registry import find_provider
from ..settings import Settings, option
from ..wiring import open_game, open_llm
from .broker import RequestBroker
from .local import MAX_WORKERS, LocalRunner
from .worker import WorkerConfig

MAX_IN_FLIGHT = 256


@attrs.frozen(kw_only=True)
class Scale:
    workers: int | None = option(None, "Processes that play. Default: one a core.", "Scale")
    in_flight: int = option(1, "Most model requests at once, over all workers.", "Scale")
    cluster: str | None = option(None, "Play on this Dask scheduler's workers.", "Scale", "ADDRESS")

    def __attrs_post_init__(self) -> None:
        if self.workers is not None and not 1 <= self.workers <= MAX_WORKERS:
            raise SetupError(f"--workers must be from 1 to {MAX_WORKERS}, not {self.workers}.")
        if not 1 <= self.in_flight <= MAX_IN_FLIGHT:
            raise SetupError(f"--in-flight must be from 1 to {MAX_IN_FLIGHT}.")
        if self.cluster and self.workers:
            raise SetupError("--workers is for this machine. With --cluster, leave it out.")
        if self.cluster:
            require_extra("cluster", "--cluster", "distributed")


def advisor_of(settings: Settings, name: str = "") -> ModelRef:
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


def check_heuristic(game: GameFacade, *advisors: Settings) -> None:
    if not game.info.has_heuristic and any(one.llm_name == "heuristic" for one in advisors):
        raise SetupError(
            f"{game.info.name} has no heuristic. Name a model, as in --llm chat --base-url URL, "
            "or use --llm fake for random legal play."
        )


def varied(settings: Settings, model: ModelSpec) -> Settings:
    """Another server inherits nothing of this one, so that no key or price goes astray."""
    given = attrs.asdict(model, filter=lambda _, value: value is not None)
    if model.llm or model.base_url:
        own = ("llm", "base_url", "model", "input_price", "output_price")
        given = {**dict.fromkeys(own), **given}
    return settings.overridden(given)


def prices_of(settings: Settings) -> Prices | None:
    profile = find_provider(settings.llm_name, settings.profiles).profile
    read, written = settings.input_price, settings.output_price
    if profile and read is None and written is None:
        read, written = profile.input_price, profile.output_price
    return None if read is None or written is None else Prices(read, written)


@contextmanager
def open_runner(
    advisors: Mapping[str, Settings], scale: Scale, ledger: Ledger, most_tasks: int
) -> Iterator[Runner]:
    """Models draw on *ledger*. If there is none among *advisors*, the stand-ins do, to try it."""
    any_model = any(is_model(settings.llm_name) for settings in advisors.values())
    clients: dict[str, LLMClient] = {}
    offline = {PLACEBO: "fake"}
    with closing(RequestBroker(clients, scale.in_flight)) as broker:
        for name, settings in advisors.items():
            billed = is_model(settings.llm_name) if any_model else ledger.budget != Budget()
            if billed and (client := open_llm(settings, ledger)):
                clients[name] = client
            else:
                offline[name] = settings.llm_name
        config = WorkerConfig(open_game, offline)
        if scale.cluster:
            from .cluster import ClusterRunner

            yield ClusterRunner(config, broker, scale.cluster)
        else:
            # More games than a model can serve would only spread the budget over unfinished ones.
            useful = 2 * scale.in_flight if any_model else MAX_WORKERS
            workers = scale.workers or min(usable_cores(), useful, MAX_WORKERS)
            yield LocalRunner(config, broker, min(workers, most_tasks))
