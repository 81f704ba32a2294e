"""How a clean process begins and ends."""

import atexit
import ctypes
import faulthandler
import gc
import io
import multiprocessing
import os
import signal
import sys
import traceback
from collections.abc import Container
from contextlib import suppress
from types import GeneratorType
from typing import Any, NoReturn

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36

last_words = 2  # the descriptor on which this process says why it had to end
_is_unused = False


def command(module: str, *numbers: int) -> list[str]:
    """The command of a Python that has our `sys.path`, and calls `main(*numbers)` of *module*."""
    code = f"import sys; sys.path[:] = sys.argv[1:]; import {module} as it; it.main(*{numbers})"
    return [sys.executable, "-P", "-c", code, *map(str, sys.path)]


def environment() -> dict[str, str]:
    return {**os.environ, "PYTHONHASHSEED": "0"}


def take_for_match() -> bool:
    """True once, in a process that was started for one match."""
    global _is_unused
    was_unused, _is_unused = _is_unused, False
    return was_unused


def run(connection: Any, words: int) -> NoReturn:
    """Become what the `Process` at the other end of *connection* asks for."""
    global last_words, _is_unused
    try:
        last_words = words
        faulthandler.enable(words, all_threads=False)
        folder, variables, sys.path[:], serve, _is_unused = connection.recv()
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(variables)
        del sys.argv[1:]
        # After a fork these descriptors are other files than Python took them for.
        for number, name in enumerate(("stdin", "stdout", "stderr")):
            raw = open(number, "wb" if number else "rb", 0, closefd=False)  # noqa: SIM115
            stream = io.TextIOWrapper(raw, "utf-8", "replace", write_through=True)
            vars(sys).update({name: stream, f"__{name}__": stream})
        connection.send("ready")
        serve(connection)
    except (EOFError, ConnectionError):
        pass  # The parent has gone.
    except BaseException:
        traceback.print_exc()
    os._exit(1)


def wind_up() -> None:
    """Do what Python does at exit, so that a bot's files are saved, but wait for no thread."""
    for child in multiprocessing.active_children():
        if not child.daemon:  # Its exit handler would wait for these.
            child.kill()
    atexit._run_exitfuncs()
    objects = gc.get_objects()
    kinds = {kind for kind in set(map(type, objects)) if hasattr(kind, "__del__")} - {GeneratorType}
    # A file is closed after whatever writes into it.
    order: dict[type, int] = {
        io.TextIOWrapper: -1, io.BufferedWriter: 1, io.BufferedRandom: 1, io.FileIO: 2
    }  # fmt: skip
    for one in sorted(
        (o for o in objects if type(o) in kinds), key=lambda o: order.get(type(o), 0)
    ):
        with suppress(Exception):
            one.__del__()


def adopt_orphans() -> None:
    """On Linux, a descendant whose parent ends becomes our child, even one in its own session."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def end_with_parent() -> None:
    """For a process that no fork server looks after: SIGTERM, or its parent's end, `end`s it."""
    adopt_orphans()
    signal.signal(signal.SIGTERM, lambda *_: end(1))
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM, 0, 0, 0)


def end(code: int) -> NoReturn:
    """Exit now. Wait for no thread, and leave no child."""
    end_children()
    os._exit(code)


def end_children(but: Container[int] = ()) -> None:
    """On Linux, end our children. After `adopt_orphans`, theirs end too."""
    if sys.platform != "linux":
        return
    ended = os.path.isdir("/proc")  # noqa: PTH112 - the Arena's sandbox has none
    while ended:
        ended = False
        for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):  # noqa: PTH208
            with suppress(ChildProcessError, PermissionError):
                if pid not in but and os.waitpid(pid, os.WNOHANG) == (0, 0):
                    os.kill(pid, signal.SIGKILL)
                    os.waitpid(pid, 0)
                    ended = True


if sys.platform == "win32":

    def main(pipe: int, words: int) -> NoReturn:
        import msvcrt
        from multiprocessing.connection import PipeConnection

        for handle in (pipe, words):
            os.set_handle_inheritable(handle, False)
        run(PipeConnection(pipe), msvcrt.open_osfhandle(words, 0))
