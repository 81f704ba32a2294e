"""A hosted ladder: the HTTP service, and behind it a thread that keeps the games going."""

import logging
import socket
import threading
from collections.abc import Callable

import uvicorn

from ...application.arena.ladder import LadderScheduler
from ...domain.arena.ladder import LadderGame
from ...domain.text import describe_error
from .local_ladder import LocalLadder
from .pool import MatchPool
from .service import ladder_service

log = logging.getLogger("warcoach")

_LOOK_SECONDS = 5.0  # for what other processes change, such as a token that is issued again


def host(
    local_ladder: LocalLadder,
    pool: MatchPool,
    bound: socket.socket,
    on_game: Callable[[LadderGame], object],
) -> None:
    """Serve on *bound* until interrupted. A game that is cut short is played after a restart."""
    news, stopping = threading.Event(), threading.Event()

    def keep_playing(scheduler: LadderScheduler) -> None:
        while not stopping.is_set():
            try:
                news.clear()
                if not scheduler.fill([*local_ladder.local, *local_ladder.store.latest_uploads()]):
                    news.wait(_LOOK_SECONDS)
                elif game := scheduler.collect(0.5):
                    on_game(game)
            except Exception as error:
                log.warning("A game is put off until the next start: %s", describe_error(error))
                stopping.wait(_LOOK_SECONDS)

    config = uvicorn.Config(
        ladder_service(local_ladder.store, news.set),
        log_config=None,
        log_level="error",
        access_log=False,
        server_header=False,
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=5,
    )
    games = threading.Thread(target=keep_playing, args=(local_ladder.scheduler(pool),), daemon=True)
    games.start()
    try:
        uvicorn.Server(config).run([bound])
    finally:
        stopping.set()
        news.set()
        games.join()
