"""What `compare` and `sweep` share: a checked study, joined to its models, workers and folder."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import TypeAlias

import attrs

from ...application.study.checks import check_study
from ...application.study.estimate import Estimate, estimate
from ...application.study.run import StudyResult, resume_study, run_study
from ...domain.errors import SetupError
from ...domain.study.design import Study
from ...domain.study.progress import StudyProgress
from ...domain.study.records import GameRecord
from ...ports.game import GameFacade, RunsScripts, opened_match
from ..llm import FakeClient
from ..settings import Settings
from ..storage.code import file_hash, game_fingerprints, imported_by
from ..storage.results import ResultsWriter, new_folder
from ..workers.broker import StoredLedger
from ..workers.models import ModelChoice, describe_model
from ..workers.runners import Scale, open_runner

# Entered when the games begin, with the results' folder. What it gives is shown each new game.
Watcher: TypeAlias = Callable[
    [StudyProgress, Path], AbstractContextManager[Callable[[GameRecord], None]]
]


def _unwatched(*_: object) -> AbstractContextManager[Callable[[GameRecord], None]]:
    return nullcontext(lambda record: None)


@attrs.frozen
class PreparedStudy:
    """A study that is ready to run. *models* has each advisor's, by name."""

    study: Study
    game: GameFacade
    models: Mapping[str, ModelChoice]
    game_is_named: bool
    bot_modules: Mapping[Path, str]

    def estimate(self) -> Estimate:
        names = [advisor.name for advisor in self.study.advisors if advisor.is_model]
        models = {name: describe_model(self.models[name]) for name in names}
        return estimate(self.study, self.game, FakeClient(), models)

    def run(self, settings: Settings, scale: Scale, watcher: Watcher = _unwatched) -> StudyResult:
        """Play it in the folder that *settings* name, under their budget."""
        study, ledger, out = self.study, StoredLedger(settings.budget), settings.out_folder
        games = {} if self.game_is_named else {study.game: self.game}
        progress = StudyProgress(study)
        # Clients open first, so that a missing key leaves no folder behind.
        with (
            open_runner(
                self.models, scale, ledger, study.games, games, lambda: progress.unusable_advisors()
            ) as runner,
            ResultsWriter(out if settings.out else new_folder(out, study), study) as store,
        ):
            progress = resume_study(study, self.game, store)
            ledger.resume(store.spent(), store.charge)
            with watcher(progress, store.folder) as show:

                def on_game(record: GameRecord) -> None:
                    self.check_bot_modules()
                    show(record)

                return run_study(progress, runner, store, on_game)

    def check_bot_modules(self) -> None:
        """A bot is loaded afresh for each game, so an edit would take effect midway."""
        for path, known in self.bot_modules.items():
            if file_hash(path) != known:
                raise SetupError(f"{path} has changed since this study began. Undo that to resume.")


def prepare(
    study: Study, game: GameFacade, models: Mapping[str, ModelChoice], *, game_is_named: bool = True
) -> PreparedStudy:
    """Check *study*, and give it the fingerprints of its models, code, contract and prompts."""
    bot_modules: dict[Path, str] = {}
    fingerprints = {
        f"the model of {advisor.name}": describe_model(models[advisor.name]).digest
        for advisor in study.advisors
        if advisor.is_model
    }
    if not type(game).__module__.startswith("warcoach.adapters."):
        named = study.game.partition(":")[0] if ":" in study.game else type(game).__module__
        fingerprints |= game_fingerprints(game, named if game_is_named else "")
    fingerprints |= check_study(study, game)
    for name, path in _bot_modules(study, game):
        bot_modules[path] = fingerprints[name] = file_hash(path)
    study = attrs.evolve(study, fingerprints=fingerprints)
    return PreparedStudy(study, game, models, game_is_named, bot_modules)


def _bot_modules(study: Study, game: GameFacade) -> Iterator[tuple[str, Path]]:
    """The user's modules that each bot imports, under the names of their fingerprints."""
    for arm in {arm.bot: arm for arm in study.arms}.values():
        setup = arm.playing(study.setups[0])
        search: dict[str, Sequence[str]] = {}
        if setup.scripts:
            # If this crashes, the games will show it.
            with suppress(Exception), opened_match(game.start(game.resolve(setup))) as match:
                if isinstance(match, RunsScripts):
                    search = {role: match.import_path(role) for role in setup.scripts}
        for role, script in setup.scripts.items():
            whose = f" of {arm.bot}" if role in arm.files else ""
            for name, path in imported_by(Path(script), search.get(role, ())).items():
                yield f"the {role}'s module {name}{whose}", path
