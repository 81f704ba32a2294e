"""Begin or resume a study, and play what it still lacks."""

import logging
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Literal

import attrs

from ...domain.errors import SetupError
from ...domain.frozen import JsonObject
from ...domain.llm.budget import Spend
from ...domain.study.design import Study
from ...domain.study.progress import StudyProgress
from ...domain.study.records import GameRecord
from ...domain.study.resuming import what_changed, with_stored_pace
from ...domain.study.summary import Summary, summarise
from ...ports.game import GameFacade
from ...ports.results import ResultsStore
from ...ports.runner import Runner, TaskFailure
from .checks import was_prompted_otherwise
from .games import Abandoned, Finished, PlayGame

log = logging.getLogger("warcoach")


@attrs.frozen(kw_only=True)
class StudyResult:
    """How a run of a comparison or a sweep ended.

    Attributes:
        summary: The figures, over every run in this folder.
        stopped: "settled" by a verdict, "played" to the last pair, out of "budget", "no_answers"
            from a server, "no_verdict" to be had from more games, or a "dry_run".
        interruption: What the budget or the server said, if that cut the run short. The same
            study in the same folder then goes on from there.
        spent: All that was sent, with retries and the games that do not count.
        out: The folder of the results. A dry run has none.
    """

    summary: Summary = attrs.field(repr=False)
    stopped: Literal["settled", "played", "budget", "no_answers", "no_verdict", "dry_run"]
    interruption: str | None = None
    spent: Spend = Spend()
    out: Path | None = None

    def to_dict(self) -> JsonObject:
        """Plain JSON values, as `--json` prints them."""
        return {
            **self.summary.to_dict(),
            "stopped": self.stopped,
            "interruption": self.interruption,
            "spent": attrs.asdict(self.spent),
            "out": self.out and str(self.out),
        }


def resume_study(study: Study, game: GameFacade, store: ResultsStore) -> StudyProgress:
    """The games of *study* that *store* already has. Another experiment's are refused."""
    progress = StudyProgress(store.study, store.games())
    study = with_stored_pace(store.study, study)
    if change := what_changed(progress, study):
        raise SetupError(
            f"{store.folder} holds the results of a different spec: {change}. "
            "Give another --out, or go back to that spec to resume it."
        )
    if attrs.evolve(store.study, name=study.name) == study:
        return progress
    is_over = progress.finished and (progress.settled or store.study.pairs >= study.pairs)
    if is_over and not store.study.fingerprints:
        return progress  # Its verdict stands, for the prompt that it had.
    # Version 0.1.0 kept no fingerprints, and its prompts cannot be had back.
    outdated = not store.study.fingerprints and was_prompted_otherwise(store, game)
    if outdated:
        log.warning("The stored games with advice had another prompt, so they are played again.")
    store.update(study, drop_advised_games=outdated)
    return StudyProgress(study, store.games())


def run_study(
    progress: StudyProgress,
    runner: Runner,
    store: ResultsStore,
    on_game: Callable[[GameRecord], None] = lambda record: None,
) -> StudyResult:
    """Play until the study is finished, or the budget or a server stops it.

    *on_game* sees each game before it is stored, and may raise to end the run without it.
    """
    abandoned: Abandoned | None = None

    def tasks() -> Iterator[tuple[int, PlayGame]]:
        for index in progress.missing():
            if abandoned:
                return
            yield index, _game_task(progress.study, index)

    if not progress.finished:
        with closing(runner.run(tasks())) as results:
            for index, result in results:
                if isinstance(result, Abandoned):
                    abandoned = abandoned or result
                    continue
                if isinstance(result, TaskFailure):
                    result = Finished(GameRecord(index=index, result="crash", error=result.reason))
                on_game(result.record)
                store.keep(result.record, result.replay)
                progress.add(result.record)
                if progress.finished:
                    break
    ended = StudyResult(
        summary=summarise(progress), stopped="played", spent=store.spent(), out=store.folder
    )
    if doubt := progress.hopeless:
        unanswered = doubt.cause == "no_answers"
        return attrs.evolve(ended, stopped="no_answers" if unanswered else "no_verdict")
    if abandoned and not progress.finished:
        return attrs.evolve(ended, stopped=abandoned.cause, interruption=abandoned.reason)
    return attrs.evolve(ended, stopped="settled") if progress.settled else ended


def _game_task(study: Study, index: int) -> PlayGame:
    setup, model_options = study.match(index)
    return PlayGame(
        index=index,
        setup=setup,
        model_options=model_options,
        advisor=study.cell(study.cell_of(index))[0].advisor.name,
        game_version=study.game_version,
    )
