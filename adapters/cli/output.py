"""Printing. Text from models, bots and files is never read as markup or as terminal codes."""

import json
import logging

from rich.console import Console
from rich.text import Text

from ...domain.frozen import JsonObject
from ...domain.text import one_line

stdout = Console(highlight=False, markup=False, emoji=False, soft_wrap=True)
stderr = Console(highlight=False, markup=False, emoji=False, soft_wrap=True, stderr=True)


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
    stdout.file.write(json.dumps(record) + "\n")
    stdout.file.flush()


def clock(game_seconds: float) -> str:
    return "{}:{:02}".format(*divmod(int(game_seconds), 60))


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
