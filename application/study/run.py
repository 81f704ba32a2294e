"""Begin or resume a study, and play what it still lacks."""

import logging
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import count, islice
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
    study, abandoned = progress.study, list[Abandoned]()
    store.note_interruption(None)
    missing, checks = progress.missing(), _RepeatChecks(study)

    def tasks() -> Iterator[tuple[int, PlayGame]]:
        while True:
            if checks.waiting:
                yield checks.waiting.pop()
            elif abandoned or (index := next(missing, None)) is None:
                return
            else:
                yield index, _game_task(study, index)

    while not progress.finished and (checks.waiting or not abandoned):
        with closing(runner.run(tasks())) as results:
            for index, result in results:
                if isinstance(result, TaskFailure):
                    result = Finished(GameRecord(index=index, result="crash", error=result.reason))
                if isinstance(result, Abandoned):
                    abandoned.append(result)
                elif index >= 0 and (swap := progress.other_model(result.record)):
                    abandoned.append(Abandoned("no_answers", swap))
                elif game := checks.checked(index, result):
                    on_game(game.record)
                    store.keep(game.record, game.replay)
                    progress.add(game.record)
                    if progress.finished:
                        break
    ended = StudyResult(
        summary=summarise(progress), stopped="played", spent=store.spent(), out=store.folder
    )
    if doubt := progress.hopeless:
        unanswered = doubt.cause == "no_answers"
        return attrs.evolve(ended, stopped="no_answers" if unanswered else "no_verdict")
    if abandoned and not progress.finished:
        store.note_interruption(abandoned[0].reason)
        return attrs.evolve(ended, stopped=abandoned[0].cause, interruption=abandoned[0].reason)
    return attrs.evolve(ended, stopped="settled") if progress.settled else ended


class _RepeatChecks:
    """Holds a study's checked games back until each has been played again, with its replies."""

    def __init__(self, study: Study) -> None:
        self._study, self._checked = study, set(study.checked_games)
        self.waiting: list[tuple[int, PlayGame]] = []
        self._held: dict[int, Finished] = {}
        self._playing: dict[int, int] = {}
        self._numbers = count(-1, -1)

    def checked(self, number: int, game: Finished) -> Finished | None:
        """The game that is ready to count, now that the task *number* has given *game*."""
        if number in self._playing:
            first = self._held[index := self._playing.pop(number)]
            if game.record.ending != first.record.ending:
                self._held[index] = Finished(
                    attrs.evolve(first.record, differed=True), first.replay
                )
            return None if index in self._playing.values() else self._held.pop(index)
        if number not in self._checked or not game.record.ending:
            return game
        self._held[number] = game
        again = attrs.evolve(_game_task(self._study, number), earlier=game.replay, recorded=False)
        # Before a verdict it is played twice in a row, which a bot that takes turns cannot match.
        for task in islice(self._numbers, 2 if self._study.questions else 1):
            self._playing[task] = number
            self.waiting.append((task, again))
        return None


def _game_task(study: Study, index: int) -> PlayGame:
    setup, model_options = study.match(index)
    return PlayGame(
        index=index,
        setup=setup,
        model_options=model_options,
        advisor=study.cell(study.cell_of(index))[0].advisor.name,
        game_version=study.game_version,
    )
