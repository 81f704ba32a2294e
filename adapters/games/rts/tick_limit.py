"""Ends the process of a bot that does not return, and says where the bot was."""

import faulthandler
import os
import sys
import threading
import traceback
from time import sleep  # A bot may replace `time.sleep`.
from types import FrameType
from typing import TYPE_CHECKING

from ...processes import inside

if TYPE_CHECKING:
    from .bot_scope import BotScope

_LOOK_SECONDS = 0.2
_GRACE_SECONDS = 5.0
_DEBUGGERS = {"bdb", "pdb", "IPython.terminal.embed"}
_MODEL_WAITS = ("warcoach.application.sources", "warcoach.adapters.llm.")


class TickLimit:
    """Watches the thread that makes it, from another. With no *seconds* it does nothing.

    Waits for a model do not count, and once a debugger has shown itself there is no limit.

    Attributes:
        call: While a bot runs, a list of just its scope, and a new list for each call.
    """

    def __init__(self, seconds: float | None) -> None:
        self.call: list[BotScope] | None = None
        self._thread = threading.get_ident()
        if seconds is not None:
            threading.Thread(None, self._watch, "warcoach-limit", [seconds], daemon=True).start()

    def _watch(self, seconds: float) -> None:
        seen, spent = None, 0.0
        while "pydevd" not in sys.modules:  # the debugger of VS Code, PyCharm and others
            # This needs no interpreter, so it also ends C code that never lets this thread run.
            faulthandler.dump_traceback_later(
                seconds + _GRACE_SECONDS, exit=True, file=inside.last_words
            )
            sleep(_LOOK_SECONDS)
            if (call := self.call) is None or call is not seen:
                seen, spent = call, 0.0
                continue
            frames = [f for f, _ in traceback.walk_stack(sys._current_frames()[self._thread])]
            modules = {_module_of(frame) for frame in frames}
            if modules & _DEBUGGERS:
                break
            # Looks are counted, and not the clock, which goes on while a laptop sleeps.
            spent += _LOOK_SECONDS * (not any(name.startswith(_MODEL_WAITS) for name in modules))
            if spent >= seconds:
                os.write(
                    inside.last_words, _report(call[0], frames, seconds).encode("utf-8", "replace")
                )
                inside.end(1)
        faulthandler.cancel_dump_traceback_later()


def is_debugged() -> bool:
    """Whether this thread is at a debugger's prompt, or is being stepped through."""
    tracer = getattr(sys.gettrace(), "__module__", None)
    callers = {_module_of(frame) for frame, _ in traceback.walk_stack(sys._getframe())}
    return bool(_DEBUGGERS & {tracer, *callers})


def _module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def _report(scope: "BotScope", frames: list[FrameType], seconds: float) -> str:
    """A line with the bot's innermost place, and then its stack. *frames* has that end first."""
    own = [f for f in frames if scope.modules.owns(_module_of(f), f.f_globals.get("__file__"))]
    own = own or frames[:1]
    stack = traceback.format_stack(frames[0], frames.index(own[-1]) + 1)
    place = f"{os.path.basename(own[0].f_code.co_filename)}, line {own[0].f_lineno}"  # noqa: PTH119
    return (
        f"{scope.name} did not return within {seconds:g} s. It was at {place}, in "
        f"{own[0].f_code.co_name}. If it is only slow, raise --tick-limit.\n{''.join(stack)}"
    )
