"""The process of a Python bot. Its argument is `rules` or a file; the referee keeps its output."""

import logging
import os
import sys
import traceback
from functools import partial
from pathlib import Path

from ....domain.errors import SetupError
from ...arena import environment
from ...arena.client import play_slot
from ...processes import inside
from .player import RtsArenaPlayer


class _Lines(logging.Formatter):
    """A log formatter that marks warnings."""

    def format(self, record: logging.LogRecord) -> str:
        return ("warning: " if record.levelno >= logging.WARNING else "") + super().format(record)


def main() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Lines())
    log = logging.getLogger("warcoach")
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
    bot = sys.argv.pop(1)
    url, socket_path = os.environ[environment.URL], os.environ.get(environment.SOCKET)
    if bot != "rules":
        if ":" in str(environment.bot_settings().llm):
            sys.path.append(str(Path.cwd()))  # where the user's own provider may lie
        os.chdir(Path(bot).parent)
    inside.end_with_parent()
    try:
        play_slot(url, partial(RtsArenaPlayer, bot), socket_path)
        inside.wind_up()
    except SetupError as error:
        print(f"error: {error}", file=sys.stderr)
        inside.end(2)
    except BaseException:
        traceback.print_exc()
        inside.end(1)
    inside.end(0)


if __name__ == "__main__":
    main()
