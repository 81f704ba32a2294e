"""What every kind of study shares: its options, its fingerprints, and the loop that plays it."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import attrs

from ...application.study.checks import check_study, estimate
from ...application.study.loop import Loop
from ...application.study.run import StudyResult, run_study
from ...domain.errors import SetupError
from ...domain.llm.budget import Budget
from ...domain.llm.ref import PLACEBO, ModelRef, is_model
from ...domain.study.design import Study
from ...domain.study.progress import StudyProgress
from ...domain.study.summary import summarise
from ...domain.text import describe_error
from ...ports.game import GameFacade
from ...ports.llm import LLMClient
from ...ports.runner import Runner
from ..extras import require_extra
from ..flags import flag, options
from ..games.function import FunctionGame
from ..llm import FakeClient, LocalLedger
from ..processes import usable_cores
from ..settings import Model, Output
from ..storage.code import bot_modules, file_hash, game_fingerprints
from ..storage.results import ResultsWriter, new_folder
from ..wiring import describe_llm, using_llm
from ..workers.broker import RequestBroker
from ..workers.local import MAX_WORKERS, LocalRunner
from ..workers.worker import WorkerConfig


@options("Scale")
class WorkerOptions(Output):
    """Where games are played."""

    workers: int | None = flag(
        "Processes that play. Default: one a core.", default=None, within=(1, MAX_WORKERS)
    )
    cluster: str | None = flag("Play on this Dask scheduler's workers.", "ADDRESS", default=None)

    def folder_for(self, name: str) -> Path:
        """The one that `out` names, or else a new one."""
        return self.out_folder if self.out else new_folder(self.out_folder, name)

    def __attrs_post_init__(self) -> None:
        if self.cluster and self.workers:
            raise SetupError("--workers is for this machine. With --cluster, leave it out.")
        if self.cluster:
            require_extra("cluster", "--cluster", "distributed")


@options("Scale")
class StudyOptions(Model, WorkerOptions):
    """Those of a study that may ask a model: how hard its server is pressed."""

    in_flight: int = flag(
        "Most model requests at once, over all workers.", default=1, within=(1, 256)
    )
    max_wait: float = flag(
        "The longest outage to wait out.", "SECONDS", default=600.0, within=(0, 7 * 86_400)
    )

    @contextmanager
    def open_loop(
        self,
        models: Mapping[str, Model],
        ledger: LocalLedger,
        most_tasks: int,
        games: Mapping[str, GameFacade] | None = None,
    ) -> Iterator[Loop]:
        """The loop, with the workers that these options ask for.

        Args:
            models: By advisor. Real ones draw on *ledger*. If there is none, stand-ins do.
            most_tasks: No more workers than this are started.
            games: Those that a worker cannot open by their names.
        """
        real = {name for name, model in models.items() if describe_llm(model).is_model}
        clients, offline = dict[str, LLMClient](), {PLACEBO: "fake"}
        pickled = {name: _pickled(game) for name, game in (games or {}).items()}
        with ExitStack() as opened:
            for name, model in models.items():
                billed = name in real if real else ledger.budget != Budget()
                client = opened.enter_context(using_llm(model, ledger)) if billed else model.client
                if client:
                    clients[name] = client
                else:
                    offline[name] = model.llm_name
            broker = RequestBroker(clients, self.in_flight, self.max_wait)
            # More games than a model can serve would only spread the budget over unfinished ones.
            useful = min(usable_cores(), 2 * self.in_flight if real else MAX_WORKERS, MAX_WORKERS)
            workers, config = self.workers or useful, WorkerConfig(offline, pickled)
            opened.callback(lambda: broker.forget(loop.unusable_advisors()))
            opened.callback(broker.close)
            runner: Runner
            if self.cluster:
                from ..workers.cluster import ClusterRunner

                runner = ClusterRunner(config, broker, self.cluster)
            else:
                local = LocalRunner(config, broker, min(workers, most_tasks))
                runner = opened.enter_context(closing(local))
            yield (loop := Loop(runner, self.watcher))


@options("Scale")
class ScheduledOptions(StudyOptions):
    """Those of a comparison or a sweep, whose games are all known beforehand."""

    dry_run: bool = flag("Estimate requests and cost, and ask no model.", default=False)

    def run(self, checked: "CheckedStudy") -> StudyResult:
        study, models, ledger = checked.study, checked.models, LocalLedger(self.budget)
        if self.dry_run:
            described = {name: describe_llm(model) for name, model in models.items()}
            found = estimate(study, checked.game, FakeClient(), described)
            summary = summarise(StudyProgress(study))
            return StudyResult(summary=summary, stopped="dry_run", estimate=found)
        name = f"{study.kind}-{study.game if study.questions else study.name}"
        # Clients open first, so that a missing key leaves no folder behind.
        with (
            self.open_loop(models, ledger, study.games, checked.own_games) as loop,
            ResultsWriter(self.folder_for(name), study) as store,
        ):
            ledger.resume(store.spent(), store.charge)
            loop.check = checked.check_bot_modules
            about = f"{study.game}: {'up to ' * bool(study.questions)}{study.games:,} games"
            self.watcher.study_began(store.folder, about)
            return run_study(study, loop, store)


class CheckedStudy:
    """A study whose arms all start, with the fingerprints of its models, code and prompts.

    *models* has each advisor's, by name. A game that is not *named* is copied to the workers.
    """

    def __init__(
        self, study: Study, game: GameFacade, models: Mapping[str, Model], *, named: bool = True
    ) -> None:
        self.game, self.models = game, models
        self.own_games = {} if named else {study.game: game}
        self._bot_modules: dict[Path, str] = {}
        fingerprints = {
            f"the model of {advisor.name}": describe_llm(models[advisor.name]).digest
            for advisor in study.advisors
            if advisor.is_model
        }
        if isinstance(game, FunctionGame):
            fingerprints |= game_fingerprints(game.function)
        elif not type(game).__module__.startswith("warcoach.adapters."):
            module = study.game.partition(":")[0] if ":" in study.game else type(game).__module__
            fingerprints |= game_fingerprints(game, module if named else "")
        fingerprints |= check_study(study, game)
        for name, path in bot_modules(study, game):
            self._bot_modules[path] = fingerprints[name] = file_hash(path)
        self.study = attrs.evolve(study, fingerprints=fingerprints)

    def check_bot_modules(self) -> None:
        """A bot is loaded afresh for each game, so an edit would take effect midway."""
        for path, known in self._bot_modules.items():
            if file_hash(path) != known:
                raise SetupError(f"{path} has changed since this study began. Undo that to resume.")


def advisor_of(model: Model, name: str = "") -> ModelRef:
    """What a study stores of a model. Without a *name*, it gets the model's own."""
    described = describe_llm(model)
    llm = described.provider
    if not described.is_model:
        return ModelRef(name=llm, llm=llm)
    if model.client:
        return ModelRef(name=described.name, llm=llm, model=described.model)
    name = name or model.model or f"the model behind {llm}"
    if name == PLACEBO or not is_model(name):
        name = f"model {name}"
    server, temperature = _host(model.base_url), model.temperature
    return ModelRef(name=name, llm=llm, model=model.model, server=server, temperature=temperature)


def _host(url: str | None) -> str | None:
    try:
        return url and urlsplit(url if "//" in url else f"//{url}").netloc.rpartition("@")[2]
    except ValueError:  # Opening its client says what is wrong with it.
        return None


def _pickled(game: GameFacade) -> bytes:
    """Unlike pickle, cloudpickle takes along the classes of a script or a notebook."""
    import cloudpickle

    own = game.function if isinstance(game, FunctionGame) else game
    module = sys.modules.get(getattr(own, "func", own).__module__)  # A partial has a func.
    top = module.__name__.partition(".")[0] if module else ""
    # One that a test runner or `runpy` loaded by its path is no more importable than a script.
    if module and not any(finder.find_spec(top, None) for finder in sys.meta_path):
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(game))
    except Exception as error:
        raise SetupError(
            f"the game cannot be copied to a worker ({describe_error(error)}). "
            "Open its files, sockets and locks when a match starts, not before."
        ) from None
