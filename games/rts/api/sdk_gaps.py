"""Finds what a bot uses that the real SDK lacks, while the bot's code runs inside `with gaps:`.

The engine and the built-in bots are free to use all of it.
"""

import sys
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from types import FrameType
from typing import Any, TypeVar

T = TypeVar("T", bound=type)

_PACKAGE = __name__.partition(".")[0] + "."
_current: ContextVar["SdkGaps | None"] = ContextVar("sdk_gaps", default=None)


class SdkGaps:
    """What one bot has used that works here and not in the real game."""

    def __init__(self) -> None:
        self.used: dict[str, str] = {}  # where each thing was first used

    def __enter__(self) -> None:
        self._token = _current.set(self)

    def __exit__(self, *raised: object) -> None:
        _current.reset(self._token)

    def __str__(self) -> str:
        return "; ".join(f"{what} ({where})" for what, where in self.used.items())


def note(what: str) -> None:
    """Record that the running bot uses *what*, with its nearest line."""
    if (gaps := _current.get()) is not None and what not in gaps.used:
        frame = sys._getframe()
        while _is_ours(frame) and frame.f_back:
            frame = frame.f_back
        gaps.used[what] = f"{Path(frame.f_code.co_filename).name}, line {frame.f_lineno}"


def refuse(message: str) -> None:
    """Fail as the SDK does, if it is a user's bot that is running."""
    if _current.get() is not None:
        raise TypeError(message)


def not_in_sdk(label: str, *names: str) -> Callable[[T], T]:
    """A class decorator: a bot's own use of these members is noted, as *label* with the name."""

    def noted(what: str, read: Callable[[object], Any]) -> property:
        def get(instance: object) -> Any:
            if _current.get() is not None and not _is_ours(sys._getframe(1)):
                note(what)
            return read(instance)

        return property(get)

    def decorate(cls: T) -> T:
        for name in names:
            setattr(cls, name, noted(label.format(name), getattr(cls, name).__get__))
        return cls

    return decorate


def _is_ours(frame: FrameType) -> bool:
    return bool(frame.f_globals.get("__name__", "").startswith(_PACKAGE))
