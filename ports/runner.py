"""The way to other processes and machines."""

from collections.abc import Generator, Iterable
from typing import Protocol, TypeVar

import attrs

from .game import GameFacade
from .llm import LLMClient

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


class WorkerContext(Protocol):
    """All that a task may reach, wherever it runs. It shares no disk with the caller."""

    def game(self, name: str) -> GameFacade: ...

    def client(self, advisor: str) -> LLMClient | None:
        """The client of the advisor with this name, or None if that is "off". Do not close it."""
        ...


class Task(Protocol[T_co]):
    """Work that can be sent to another process, and done twice if the first try is lost."""

    def __call__(self, context: WorkerContext) -> T_co: ...


@attrs.frozen
class TaskFailure:
    """A task raised, or its worker died again and again."""

    reason: str


class Runner(Protocol):
    """Does tasks in other processes."""

    def run(self, tasks: Iterable[tuple[int, Task[T]]]) -> Generator[tuple[int, T | TaskFailure]]:
        """Each task's number and result, as they finish.

        Takes tasks only a little ahead of the workers, and drops those in hand when the
        generator is closed. A task's SetupError ends the run, and is raised here.
        """
        ...
