"""From settings to a runner: which advisors need the broker, and where the games are played."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager

import attrs

from ...application.budget import Meter, MeteredClient
from ...domain.errors import SetupError
from ...domain.llm.budget import Budget
from ...domain.llm.ref import PLACEBO
from ...domain.text import describe_error
from ...ports.game import GameFacade
from ...ports.llm import LLMClient
from ...ports.runner import Runner
from ..cores import usable_cores
from ..extras import require_extra
from ..llm import Ledger
from ..settings import option
from ..wiring import open_game, open_llm
from .broker import RequestBroker
from .local import MAX_WORKERS, LocalRunner
from .models import GivenClient, ModelChoice, describe_model
from .worker import WorkerConfig

MAX_IN_FLIGHT = 256
_LONGEST_WAIT = 7 * 86_400


@attrs.frozen(kw_only=True)
class Scale:
    """The flags that say where games are played, and how hard a server is pressed."""

    workers: int | None = option(None, "Processes that play. Default: one a core.", "Scale")
    in_flight: int = option(1, "Most model requests at once, over all workers.", "Scale")
    max_wait: float = option(600.0, "The longest outage to wait out.", "Scale", "SECONDS")
    cluster: str | None = option(None, "Play on this Dask scheduler's workers.", "Scale", "ADDRESS")

    def __attrs_post_init__(self) -> None:
        if self.workers is not None and not 1 <= self.workers <= MAX_WORKERS:
            raise SetupError(f"--workers must be from 1 to {MAX_WORKERS}, not {self.workers}.")
        if not 1 <= self.in_flight <= MAX_IN_FLIGHT:
            raise SetupError(f"--in-flight must be from 1 to {MAX_IN_FLIGHT}.")
        if not 0 <= self.max_wait <= _LONGEST_WAIT:
            raise SetupError(f"--max-wait must be from 0 to {_LONGEST_WAIT:,} seconds.")
        if self.cluster and self.workers:
            raise SetupError("--workers is for this machine. With --cluster, leave it out.")
        if self.cluster:
            require_extra("cluster", "--cluster", "distributed")


@contextmanager
def open_runner(
    models: Mapping[str, ModelChoice],
    scale: Scale,
    ledger: Ledger,
    most_tasks: int,
    games: Mapping[str, GameFacade] | None = None,
    unusable: Callable[[], Iterable[str]] = tuple,
) -> Iterator[Runner]:
    """The runner that *scale* asks for.

    Args:
        models: By advisor. Real ones draw on *ledger*. If there is none, stand-ins do, to try it.
        most_tasks: No more workers than this are started.
        games: Those that a worker cannot open by their names.
        unusable: Gives, at the end, the advisors whose replies are to leave the cache.
    """
    real = {name for name, model in models.items() if describe_model(model).is_model}
    clients: dict[str, LLMClient] = {}
    offline = {PLACEBO: "fake"}
    pickled = {name: _pickled(game) for name, game in (games or {}).items()}
    with ExitStack() as opened:
        for name, model in models.items():
            billed = name in real if real else ledger.budget != Budget()
            if isinstance(model, GivenClient):
                clients[name] = _metered(model, ledger) if billed else model.client
            elif billed and (client := open_llm(model, ledger)):
                clients[name] = opened.enter_context(client)
            else:
                offline[name] = model.llm_name
        broker = RequestBroker(clients, scale.in_flight, scale.max_wait)
        opened.callback(lambda: broker.forget(unusable()))
        opened.callback(broker.close)
        config = WorkerConfig(open_game, offline, pickled)
        if scale.cluster:
            from .cluster import ClusterRunner

            yield ClusterRunner(config, broker, scale.cluster)
        else:
            # More games than a model can serve would only spread the budget over unfinished ones.
            useful = 2 * scale.in_flight if real else MAX_WORKERS
            workers = scale.workers or min(usable_cores(), useful, MAX_WORKERS)
            with closing(LocalRunner(config, broker, min(workers, most_tasks))) as runner:
                yield runner


def _metered(given: GivenClient, ledger: Ledger) -> LLMClient:
    return MeteredClient(given.client, Meter(ledger, describe_model(given).prices))


def _pickled(game: GameFacade) -> bytes:
    """Unlike pickle, cloudpickle takes along the classes of a script or a notebook."""
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps(game))
    except Exception as error:
        raise SetupError(
            f"the game cannot be copied to a worker ({describe_error(error)}). "
            "Open its files, sockets and locks in start(), not before."
        ) from None
