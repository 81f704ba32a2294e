"""`warcoach.console`"""

import threading
import webbrowser
from contextlib import suppress

from ...domain.errors import SetupError
from ..arena.backends import open_backend
from ..extras import require_extra
from ..flags import FilePath, flag, options, public
from ..settings import DEFAULT_OUT, Output, StoredGames
from ..storage.live import live_folder
from ..storage.paths import user_path
from ..wiring import stored_games


@options("Console")
class ConsoleOptions(Output, StoredGames):
    folder: FilePath | None = flag(
        "Replays and results. Default: --out.",
        "[DIR]",
        default=None,
        is_argument=True,
        kw_only=False,
    )
    port: int = flag("On 127.0.0.1. With 0, any free one.", default=8765)
    open: bool = flag("Open the page in your browser.", default=False)


@public(ConsoleOptions)
def console(given: ConsoleOptions) -> None:
    """Serve the web console until Ctrl+C, as `warcoach console` does. An event gives its URL."""
    require_extra("console", "warcoach console", "starlette", "uvicorn")
    from ..console.server import console_server, loopback_socket
    from ..console.sessions import FrameSource

    shown = user_path(given.folder or given.out or DEFAULT_OUT)
    # The default folder appears with the first match, but a typed one may be misspelt.
    if (given.folder or shown.exists()) and not shown.is_dir():
        raise SetupError(f"{shown} is not a folder. Give the one that holds your replays.")
    server = console_server(shown, live_folder(), FrameSource(stored_games(given), open_backend))
    with loopback_socket(given.port) as bound, suppress(KeyboardInterrupt):
        url = f"http://127.0.0.1:{bound.getsockname()[1]}/"
        given.watcher.announce(f"The console for {shown} is at {url}\nPress Ctrl+C to stop it.")
        given.watcher.event({"url": url, "folder": str(shown)})
        if given.open:
            # A browser in the terminal does not return until it is closed.
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        server.run([bound])
