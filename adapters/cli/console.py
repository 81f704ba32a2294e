"""`warcoach console`"""

import logging
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from ...domain.errors import SetupError
from ..arena.backends import open_backend
from ..extras import require_extra
from ..settings import DEFAULT_OUT, Settings
from ..storage.live import live_folder
from ..storage.paths import user_path
from ..wiring import stored_games
from .output import emit, say


def console(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="[DIR]", help="Replays and results. Default: warcoach-runs."),
    ] = None,
    port: Annotated[int, typer.Option(help="On 127.0.0.1. With 0, any free one.")] = 8765,
    browser: Annotated[bool, typer.Option("--open", help="Open the page in your browser.")] = False,
    allow_game: Annotated[
        str | None,
        typer.Option(
            help="Let a stored match load this game of your own.",
            metavar="MODULE:FACTORY",
            envvar="WARCOACH_ALLOW_GAME",
            show_envvar=False,
        ),
    ] = None,
    out: Annotated[str | None, typer.Option(envvar="WARCOACH_OUT", hidden=True)] = None,
    as_json: Annotated[
        bool | None,
        typer.Option(
            "--json", help="Print the address as JSON.", envvar="WARCOACH_JSON", show_envvar=False
        ),
    ] = None,
) -> None:
    """Watch running advisors, replays and results in your browser.

    Example: warcoach console warcoach-runs --open
    """
    require_extra("console", "warcoach console", "starlette", "uvicorn")
    from ..console.frames import FrameSource
    from ..console.server import console_server, loopback_socket

    given = {"allow_game": allow_game, "out": out, "json": as_json}
    settings = Settings.gather({key: value for key, value in given.items() if value is not None})
    shown = user_path(folder or settings.out or DEFAULT_OUT)
    # The default folder appears with the first match, but a typed one may be misspelt.
    if (folder or shown.exists()) and not shown.is_dir():
        raise SetupError(f"{shown} is not a folder. Give the one that holds your replays.")
    # A replay of a match whose model was down would say so again.
    logging.getLogger("warcoach").setLevel(logging.ERROR)
    server = console_server(shown, live_folder(), FrameSource(stored_games(settings), open_backend))
    with loopback_socket(port) as bound, suppress(KeyboardInterrupt):
        url = f"http://127.0.0.1:{bound.getsockname()[1]}/"
        if settings.json:
            emit({"url": url, "folder": str(shown)})
        else:
            say(f"The console for {shown} is at {url}", "bold")
            say("Press Ctrl+C to stop it.")
        if browser:
            # A browser in the terminal does not return until it is closed.
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        server.run([bound])
