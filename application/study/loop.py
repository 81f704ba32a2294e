"""The one loop that plays the games of every kind of study.

A kind of study is a `Design`: it is asked which games it wants, and told how they went. The loop
owns all the rest: the workers, the progress bar, the budget, outages and resuming.
"""

from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import count, islice
from typing import Any, Generic, Literal, Protocol, TypeAlias, TypeVar

import attrs

from ...domain.errors import SetupError
from ...domain.study.records import GameRecord
from ...ports.results import GameLog
from ...ports.runner import Runner, Task, TaskFailure
from ..watcher import Watcher
from .games import Abandoned, Finished, PlayGame

R = TypeVar("R")
# Yields the games that it wants next, is sent their results in that order, and returns its finding.
Rounds: TypeAlias = Generator[Sequence[Task[Any]], list[Any], R]


class Design(Protocol):
    """What a kind of study tells the loop."""

    @property
    def finished(self) -> bool: ...

    def ask(self) -> Iterator[tuple[int, Task[Any]]]:
        """The games that it wants now, by number. It is asked again once all have been told."""
        ...

    def tell(self, number: int, result: Any) -> None:
        """A `PlayGame`, and any task that crashes, gives a `GameRecord`.

        On resuming, it is told the stored games before it has asked for them.
        """
        ...


class Interrupted(SetupError):
    """The budget or a server cut a study short. No game that this touched has been told."""

    def __init__(self, reason: str, cause: Literal["budget", "no_answers"]) -> None:
        super().__init__(f"{reason}.")
        self.reason, self.cause = reason, cause


@attrs.define
class Loop:
    """Plays designs, one after another, on the same workers.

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

    def run(self, design: Design, unit: str, total: int, log: GameLog | None = None) -> None:
        """Play until *design* is finished, or raise `Interrupted`. With a *log*, it resumes."""
        done = 0
        for record in log.games() if log else ():
            self._count(record)
            design.tell(record.index, record)
            done += 1
        with self.watcher.counting(unit, total, done) as advance:
            while not design.finished:
                with closing(self._results(design.ask())) as results:
                    for number, result in results:
                        self.check()
                        if isinstance(result, Finished):
                            self.watcher.game_ended(result.record)
                            if log:
                                log.keep(result.record, result.replay)
                            result = result.record
                        design.tell(number, result)
                        advance()
                        if design.finished:
                            return

    def play(self, rounds: Rounds[R], unit: str, total: int, log: GameLog | None = None) -> R:
        """`run`, for a design that is written as a generator."""
        self.run(design := _InRounds(rounds), unit, total, log)
        return design.finding

    def unusable_advisors(self) -> list[str]:
        """Those of whose replies most were of no use, as when a server is broken."""
        return list(filter(None, +self._excess_failures))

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


class _InRounds(Generic[R]):
    """The `Design` of a generator. Its games are numbered in the order in which it yields them."""

    finding: R

    def __init__(self, rounds: Rounds[R]) -> None:
        self._rounds, self._results = rounds, dict[int, Any]()
        self._tasks: Sequence[Task[Any]] | None = None
        self._first = self._told = 0

    @property
    def finished(self) -> bool:
        while not hasattr(self, "finding") and self._is_round_over():
            numbers = range(self._first, self._first + len(self._tasks or ()))
            results = None if self._tasks is None else [self._results.pop(n) for n in numbers]
            try:
                self._tasks, self._first = self._rounds.send(results), numbers.stop  # type: ignore[arg-type]
                self._told = 0
            except StopIteration as end:
                self.finding = end.value
        return hasattr(self, "finding")

    def ask(self) -> Iterator[tuple[int, Task[Any]]]:
        # A list, since the loop may go on drawing from this after the next round has begun.
        numbered: Iterable[tuple[int, Task[Any]]] = enumerate(self._tasks or (), self._first)
        return iter([task for task in numbered if task[0] not in self._results])

    def tell(self, number: int, result: Any) -> None:
        self._results[number] = result

    def _is_round_over(self) -> bool:
        while self._first + self._told in self._results:
            self._told += 1
        return self._told >= len(self._tasks or ())
