"""A comparison or a sweep in the loop: begin or resume it, and play what it lacks."""

from pathlib import Path
from typing import Literal

import attrs

from ...domain.errors import SetupError
from ...domain.frozen import JsonObject
from ...domain.llm.budget import Spend
from ...domain.study import formatting
from ...domain.study.design import Study, what_changed
from ...domain.study.ending import Ending, study_ending
from ...domain.study.progress import StudyProgress
from ...domain.study.summary import Summary, summarise
from ...ports.results import ResultsStore
from .checks import Estimate
from .games import PlayGame
from .loop import Interrupted, Loop, Rounds


@attrs.frozen(kw_only=True)
class StudyResult:
    """How a run of a comparison or a sweep ended. Printed, it gives the command's sentences.

    Attributes:
        summary: The figures, over every run in this folder.
        stopped: "settled" by a verdict, "played" to the last pair, out of "budget", "no_answers"
            from a server, "no_verdict" to be had from more games, or a "dry_run".
        interruption: What the budget or the server said, if that cut the run short. The same
            study in the same folder then goes on from there.
        spent: All that was sent, with retries and the games that do not count.
        out: The folder of the results. A dry run has none.
        estimate: After a dry run, what the study would take at most.
    """

    summary: Summary = attrs.field(repr=False)
    stopped: Literal["settled", "played", "budget", "no_answers", "no_verdict", "dry_run"]
    interruption: str | None = None
    spent: Spend = Spend()
    out: Path | None = None
    estimate: Estimate | None = None

    @staticmethod
    def after(progress: StudyProgress) -> "StudyResult":
        """As far as its games tell, which is nothing of a budget or a server."""
        ended = StudyResult(summary=summarise(progress), stopped="played")
        if doubt := progress.hopeless:
            unanswered = doubt.cause == "no_answers"
            return attrs.evolve(ended, stopped="no_answers" if unanswered else "no_verdict")
        return attrs.evolve(ended, stopped="settled") if progress.settled else ended

    def ending(self, folder: str) -> Ending:
        """The sentences that the command ends with. *folder* is `out`, quoted for a shell."""
        return study_ending(self.summary, self.stopped, self.interruption, folder)

    def __str__(self) -> str:
        warnings = [f"Warning: {warning}" for warning in self.summary.warnings]
        stop = [f"Stopped early: {self.interruption}."] if self.interruption else []
        said = [formatting.headline(self.summary), *formatting.details(self.summary)]
        return "\n".join([*warnings, *said, *stop])

    def to_dict(self) -> JsonObject:
        """Plain JSON values, as `--json` prints them. A dry run's figures are its estimate's."""
        return {
            **self.summary.to_dict(),
            "stopped": self.stopped,
            "interruption": self.interruption,
            "spent": attrs.asdict(self.spent),
            "out": self.out and str(self.out),
            **({"dry_run": True, **attrs.asdict(self.estimate)} if self.estimate else {}),
        }


def run_study(study: Study, loop: Loop, store: ResultsStore, unit: str = "games") -> StudyResult:
    """Play until *study* is finished, or the budget or a server stops it."""
    _resume(study, loop, store)
    progress, checked, stop = StudyProgress(study), set(study.checked_games), None
    # Before a verdict it is played twice in a row, which a bot that takes turns cannot match.
    repeats = 2 * progress.may_give_verdict() if study.questions else 1
    store.note_interruption(None)
    try:
        loop.run(progress, lambda n: _game_task(study, n, repeats * (n in checked)), unit, store)
    except Interrupted as interrupted:
        store.note_interruption((stop := interrupted).reason)
    ended = attrs.evolve(StudyResult.after(progress), spent=store.spent(), out=store.folder)
    return attrs.evolve(ended, stopped=stop.cause, interruption=stop.reason) if stop else ended


def _resume(study: Study, loop: Loop, store: ResultsStore) -> None:
    """Go on under *study*, unless the stored games are those of another experiment."""
    change = what_changed(store.study, study, store.games())
    if not change and not StudyProgress(study, store.games()).finished:
        change = loop.play(_played_otherwise(study, store), "stored games", 1)
    if change:
        raise SetupError(
            f"{store.folder} holds the results of a different spec: {change}. "
            "Give another --out, or go back to that spec to resume it."
        )
    store.update(study)


def _played_otherwise(study: Study, store: ResultsStore) -> Rounds[str | None]:
    """Plays a stored game of each bot again, advised and not, for what no fingerprint shows."""
    stored = {
        (study.arm_of(one.index).bot, one.unadvised or not one.usage.requests): one
        for one in store.games()
        if one.ending and study.repeats
    }
    replays = {one: replay for one in stored.values() if (replay := store.replay(one.index))}
    now = yield [_game_task(study, one.index).again(replay) for one, replay in replays.items()]
    changed = [was.index for was, one in zip(replays, now, strict=True) if was.ending != one.ending]
    return f"game {changed[0]} now plays otherwise than it did" if changed else None


def _game_task(study: Study, index: int, repeats: int = 0) -> PlayGame:
    setup, model_options = study.match(index)
    return PlayGame(
        setup=setup,
        model_options=model_options,
        advisor=study.arm_of(index).advisor.name,
        game_version=study.game_version,
        repeats=repeats,
    )
