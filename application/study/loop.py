"""The one loop that plays the games of every kind of study.

A kind of study says which games it wants, and is told how they went. The loop owns all the rest:
the workers, the progress bar, the budget, outages and resuming.
"""

from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from itertools import count, islice
from typing import Any, Literal, TypeAlias, TypeVar, cast

import attrs

from ...domain.errors import SetupError
from ...domain.study.progress import StudyProgress
from ...domain.study.records import GameRecord
from ...ports.results import GameLog
from ...ports.runner import Runner, Task, TaskFailure
from ..watcher import Watcher
from .games import Abandoned, Finished, PlayGame

R = TypeVar("R")
# Yields the games that it wants next, is sent their results in that order, and returns its finding.
# A `PlayGame`, and any task that crashes, gives a `GameRecord`.
Rounds: TypeAlias = Generator[Sequence[Task[Any]], list[Any], R]


class Interrupted(SetupError):
    """The budget or a server cut a study short. No game that this touched has been told."""

    def __init__(self, reason: str, cause: Literal["budget", "no_answers"]) -> None:
        super().__init__(f"{reason}.")
        self.reason, self.cause = reason, cause


@attrs.define
class Loop:
    """Plays studies, one after another, on the same workers. Any may raise `Interrupted`.

    Args:
        runner: The workers. Their requests draw on the budget, and wait out outages.
        watcher: Is shown the progress.
        check: Called after each game. It may raise to end the run without that game.
    """

    runner: Runner
    watcher: Watcher = attrs.field(factory=Watcher)
    check: Callable[[], None] = lambda: None
    _models: dict[str | None, str] = attrs.field(factory=dict, init=False)
    _excess_failures: Counter[str | None] = attrs.field(factory=Counter, init=False)

    def run(
        self, progress: StudyProgress, task: Callable[[int], PlayGame], unit: str, log: GameLog
    ) -> None:
        """Play the *task* of each game that *log* lacks, until *progress* is finished."""
        for record in self._stored(log):
            progress.add(record)
        wanted = ((number, task(number)) for number in progress.missing())
        with (
            self.watcher.counting(unit, progress.study.games, progress.stored) as advance,
            closing(self._played(wanted, log, advance)) as played,
        ):
            while not progress.finished:
                progress.add(next(played)[1])

    def play(self, rounds: Rounds[R], unit: str, total: int, log: GameLog | None = None) -> R:
        """Play *rounds* to their end. Their games are numbered in order, so a *log* resumes."""
        known: dict[int, Any] = {record.index: record for record in self._stored(log)}
        first, results = 0, None
        with self.watcher.counting(unit, total, len(known)) as advance:
            while True:
                try:
                    tasks = next(rounds) if results is None else rounds.send(results)
                except StopIteration as end:
                    return cast("R", end.value)
                if wanted := [task for task in enumerate(tasks, first) if task[0] not in known]:
                    known.update(self._played(iter(wanted), log, advance))
                results = [known.pop(first + at) for at in range(len(tasks))]
                first += len(tasks)

    def unusable_advisors(self) -> list[str]:
        """Those of whose replies most were of no use, as when a server is broken."""
        return list(filter(None, +self._excess_failures))

    def _stored(self, log: GameLog | None) -> Iterator[GameRecord]:
        for record in log.games() if log else ():
            self._count(record)
            yield record

    def _played(
        self,
        wanted: Iterator[tuple[int, Task[Any]]],
        log: GameLog | None,
        advance: Callable[[], None],
    ) -> Generator[tuple[int, Any]]:
        with closing(self._results(wanted)) as results:
            for number, result in results:
                self.check()
                if isinstance(result, Finished):
                    self.watcher.game_ended(result.record)
                    if log:
                        log.keep(result.record, result.replay)
                    result = result.record
                advance()
                yield number, result

    def _results(self, wanted: Iterator[tuple[int, Task[Any]]]) -> Generator[tuple[int, Any]]:
        checks, stop = _RepeatChecks(), None

        def tasks() -> Iterator[tuple[int, Task[Any]]]:
            while task := checks.next_task() or (None if stop else next(wanted, None)):
                yield checks.noted(*task)

        while True:
            with closing(self.runner.run(tasks())) as results:
                for number, result in results:
                    if isinstance(result, TaskFailure):
                        result = Finished(
                            GameRecord(index=number, result="crash", error=result.reason)
                        )
                    if isinstance(result, Finished):
                        result = self._other_model(result.record) or result
                    if isinstance(result, Abandoned):
                        stop = stop or Interrupted(result.reason, result.cause)
                    elif not isinstance(result, Finished):
                        yield number, result
                    elif game := checks.checked(number, result):
                        self._count(game.record)
                        yield game.record.index, game
            if not checks.waiting:
                break
        if stop:
            raise stop

    def _other_model(self, record: GameRecord) -> Abandoned | None:
        known = self._models.get(record.advisor)
        names = list(dict.fromkeys(filter(None, (known, *record.models))))
        if len(names) < 2:
            return None
        swap = f"the server has answered with {names[0]} and now with {names[1]}. Load the first"
        return Abandoned("no_answers", swap)

    def _count(self, record: GameRecord) -> None:
        self._excess_failures[record.advisor] += record.usage.fallbacks - record.usage.usable
        if record.models:
            self._models.setdefault(record.advisor, record.models[0])


class _RepeatChecks:
    """Holds back each game that has `repeats`, until it has been played again with its replies."""

    def __init__(self) -> None:
        self.waiting: list[tuple[int, PlayGame]] = []
        self._to_check: dict[int, PlayGame] = {}
        self._held: dict[int, Finished] = {}
        self._playing: dict[int, int] = {}
        self._numbers = count(-1, -1)

    def next_task(self) -> tuple[int, PlayGame] | None:
        return self.waiting.pop() if self.waiting else None

    def noted(self, number: int, task: Task[Any]) -> tuple[int, Task[Any]]:
        if isinstance(task, PlayGame) and task.repeats:
            self._to_check[number] = task
        return number, task

    def checked(self, number: int, game: Finished) -> Finished | None:
        """The game that is ready to count, now that the task *number* has given *game*."""
        if number in self._playing:
            first = self._held[index := self._playing.pop(number)]
            if game.record.ending != first.record.ending:
                self._held[index] = first.changed(differed=True)
            return None if index in self._playing.values() else self._held.pop(index)
        game, task = game.changed(index=number), self._to_check.pop(number, None)
        if not (task and game.record.ending):
            return game
        self._held[number] = game
        for again in islice(self._numbers, task.repeats):
            self._playing[again] = number
            self.waiting.append((again, task.again(game.replay)))
        return None
