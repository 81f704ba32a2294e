"""Play what a study still lacks."""

from collections.abc import Callable, Iterator
from contextlib import closing

from ...domain.errors import SetupError
from ...domain.study.design import Study
from ...domain.study.progress import StudyProgress
from ...domain.study.records import GameRecord
from ...ports.game import GameFacade
from ...ports.runner import Runner, TaskFailure
from ..match.run import MatchRun
from .games import BudgetExhausted, Finished, PlayGame


def run_study(
    progress: StudyProgress, runner: Runner, keep: Callable[[GameRecord, bytes], None]
) -> str | None:
    """Play until the study is finished, or return why the budget stopped it.

    Each game is added to *progress* and given to *keep*, with its replay, as soon as it ends.
    """
    shortfall: str | None = None

    def tasks() -> Iterator[tuple[int, PlayGame]]:
        for index in progress.missing():
            if shortfall:
                return
            yield index, game_task(progress.study, index)

    if progress.finished:
        return None
    with closing(runner.run(tasks())) as results:
        for index, result in results:
            if isinstance(result, BudgetExhausted):
                shortfall = shortfall or result.reason
                continue
            if isinstance(result, TaskFailure):
                result = Finished(GameRecord(index=index, result="crash", error=result.reason))
            progress.add(result.record)
            keep(result.record, result.replay)
            if progress.finished:
                return None
    return shortfall


def game_task(study: Study, index: int) -> PlayGame:
    setup, model_options = study.match(index)
    return PlayGame(
        index=index,
        setup=setup,
        model_options=model_options,
        advisor=study.cell(study.cell_of(index))[0].advisor.name,
        game_version=study.game_version,
    )


def rehearse(study: Study, game: GameFacade) -> None:
    """Seat each arm and lay out each ground, so that a mistake shows before any game is played."""
    first_arm, first_ground = study.cell(0)
    trials = [(first_arm, ground) for ground in study.grounds]
    trials += [(arm, first_ground) for arm in study.arms[1:]]
    for arm, ground in trials:
        try:
            with MatchRun(game, ground, arm.model_options):
                pass
        except SetupError as error:
            raise SetupError(f"{arm.name}: {error}") from None
        except Exception:  # It is not the spec's fault. The game will be played, and counted.
            continue
