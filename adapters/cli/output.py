"""Printing. Text from models, bots and files is never read as markup or as terminal codes."""

import errno
import io
import json
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from typing import Any, TextIO

from rich.console import Console
from rich.text import Text

from ...domain.frozen import JsonObject
from ...domain.text import one_line

stdout = Console(highlight=False, markup=False, emoji=False, soft_wrap=True)
stderr = Console(highlight=False, markup=False, emoji=False, soft_wrap=True, stderr=True)
_json_stream: TextIO | None = None


def plain(text: str, style: str = "") -> Text:
    return Text("\n".join(map(one_line, text.splitlines())), style)


def say(text: str = "", style: str = "") -> None:
    stdout.print(plain(text, style))


def note(text: str, style: str = "") -> None:
    """On standard error, so that --json output stays JSON."""
    stderr.print(plain(text, style))


def warn(text: str) -> None:
    note(f"warning: {text}", "yellow")


def complain(text: str) -> None:
    stderr.print(Text("error: ", "bold red") + plain(text))


def emit(record: JsonObject) -> None:
    """One line of --json output. It is ASCII, so any code page carries it."""
    print(json.dumps(record), file=_json_stream, flush=True)


@contextmanager
def json_only() -> Iterator[None]:
    """Keep standard output for `emit`. All else that is printed goes to standard error.

    The descriptor itself is moved, so this holds for a bot's C code and child processes. It is
    never moved back, since they may still print as the process ends.
    """
    global _json_stream
    with ExitStack() as opened:
        _json_stream = sys.stdout
        if _descriptor(sys.stdout) == 1:
            _json_stream = opened.enter_context(_utf8(_Pipe(os.dup(1), "w")))
            os.dup2(2, 1)
        opened.enter_context(redirect_stdout(sys.stderr))
        try:
            yield
        finally:
            _json_stream = None


def prepare_streams() -> None:
    """Let standard output and error carry any text."""
    for name in ("stdout", "stderr"):
        if not isinstance(stream := getattr(sys, name), io.TextIOWrapper):
            continue
        stream.reconfigure(errors="replace")
        # Into a pipe or a file, Windows would use a code page, in which most letters are "?".
        if sys.platform == "win32" and not (stream.isatty() or os.environ.get("PYTHONIOENCODING")):
            setattr(sys, name, _utf8(_Pipe(stream.fileno(), "w", closefd=False)))


class _Pipe(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno == errno.EINVAL:  # How Windows says that the reader has gone.
                raise BrokenPipeError(errno.EPIPE, "Broken pipe") from None
            raise


def _utf8(pipe: _Pipe) -> TextIO:
    return io.TextIOWrapper(io.BufferedWriter(pipe), "utf-8", "replace", line_buffering=True)


def _descriptor(stream: TextIO) -> int | None:
    try:
        return stream.fileno()
    except (AttributeError, OSError):
        return None


class _LogLines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warning = record.levelno >= logging.WARNING
        prefix, style = ("warning: ", "bold yellow") if warning else ("", "green")
        note(prefix + record.getMessage(), style)


_LOG_LINES = _LogLines()


def show_log() -> None:
    log = logging.getLogger("warcoach")
    log.addHandler(_LOG_LINES)
    log.setLevel(logging.INFO)
    log.propagate = False
