"""A hosted ladder: its HTTP routes, and behind them a thread that keeps the games going.

Every route but the first needs a player's token.
"""

import asyncio
import logging
import socket
import threading
import time
from collections.abc import Callable
from functools import lru_cache

import attrs
import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from ...application.arena.ladder import LadderScheduler
from ...domain.arena.ladder import LadderGame
from ...domain.errors import SetupError
from ...domain.frozen import JsonObject
from ...domain.structuring import unstructure
from ...domain.text import describe_error
from ..storage.ladder import LadderStore, name_in
from .local_ladder import LocalLadder, MatchPool, read_standings
from .sandbox import MAX_UPLOAD_BYTES, repack

log = logging.getLogger("warcoach")

UPLOADS_PER_HOUR = 20
MOST_VERSIONS = 200
UPLOAD_SECONDS = 120
PAGE = 100
_AS_TEXT = {"X-Content-Type-Options": "nosniff", "Content-Security-Policy": "sandbox"}
_HELP = """A warcoach Arena ladder. Send the header "Authorization: Bearer TOKEN".

POST /bots                 one Python file, or a ZIP with bot.py (or ?main=NAME), as the body
GET  /standings            ratings and the head-to-head table
GET  /matches              your matches, the newest first (?before=ID for more)
GET  /matches/ID/replay    a replay of yours, for `warcoach replay`
GET  /matches/ID/log       your bot's output in that match
"""
_LOOK_SECONDS = 5.0  # for what other processes change, such as a token that is issued again


def ladder_service(store: LadderStore, on_upload: Callable[[], None]) -> Starlette:
    api = _LadderApi(store, on_upload)
    routes = [
        Route("/", lambda _: PlainTextResponse(_HELP)),
        Route("/bots", api.upload, methods=["POST"]),
        Route("/standings", api.standings),
        Route("/matches", api.matches),
        Route("/matches/{id}/replay", api.replay),
        Route("/matches/{id}/log", api.log),
    ]
    return Starlette(routes=routes, exception_handlers={HTTPException: _refuse, SetupError: _fail})


def _refuse(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    return JSONResponse({"error": error.detail}, error.status_code, error.headers)


def _fail(request: Request, error: Exception) -> Response:
    log.warning("A request failed: %s", error)
    return JSONResponse({"error": "the ladder's store cannot be used now"}, 503)


class _LadderApi:
    """The handlers of the service's routes."""

    def __init__(self, store: LadderStore, on_upload: Callable[[], None]) -> None:
        self._store, self._on_upload = store, on_upload
        self._uploading: set[str] = set()
        self._rating = threading.Lock()
        self._standings = lru_cache(1)(lambda *_: attrs.asdict(read_standings(store)))

    async def upload(self, request: Request) -> Response:
        player = await run_in_threadpool(self._player, request)
        if player in self._uploading:
            raise HTTPException(429, "another upload of yours is still on its way")
        self._uploading.add(player)
        try:
            await run_in_threadpool(self._check_quota, player)
            body = await _body_of(request)
            try:
                archive = await run_in_threadpool(repack, body, request.query_params.get("main"))
            except SetupError as error:
                raise HTTPException(400, str(error)) from None
            label = await run_in_threadpool(self._store.upload, player, archive)
        finally:
            self._uploading.discard(player)
        log.info("%s has been uploaded.", label)
        self._on_upload()
        return JSONResponse({"bot": label, "version": int(label.rpartition("@")[2])}, 201)

    def standings(self, request: Request) -> Response:
        self._player(request)
        with self._rating:
            return JSONResponse(self._standings(self._store.game_count(), *self._store.bots()))

    def matches(self, request: Request) -> Response:
        player, before = self._player(request), request.query_params.get("before")
        games = self._store.games(player, None if before is None else _number(before), PAGE)
        return JSONResponse({"matches": [_listed(game) for game in games]})

    def replay(self, request: Request) -> Response:
        game, _ = self._own_game(request)
        return self._file(game.report.replay, "application/x-ndjson")

    def log(self, request: Request) -> Response:
        game, slot = self._own_game(request)
        return self._file(game.report.logs[slot], "text/plain")

    def _player(self, request: Request) -> str:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        player = self._store.player_with(token.strip()) if scheme.lower() == "bearer" else None
        if player is None:
            why = 'send the token from the operator, as the header "Authorization: Bearer TOKEN"'
            raise HTTPException(401, why, {"WWW-Authenticate": "Bearer"})
        return player

    def _check_quota(self, player: str) -> None:
        times = self._store.upload_times(player)
        if len(times) >= MOST_VERSIONS:
            raise HTTPException(429, f"a player may upload {MOST_VERSIONS} versions")
        if sum(added > time.time() - 3600 for added in times) >= UPLOADS_PER_HOUR:
            raise HTTPException(429, f"a player may upload {UPLOADS_PER_HOUR} versions an hour")

    def _own_game(self, request: Request) -> tuple[LadderGame, int]:
        player = self._player(request)
        if game := self._store.game(_number(request.path_params["id"])):
            for slot, label in enumerate((game.fixture.first, game.fixture.second)):
                if name_in(label) == player:
                    return game, slot
        raise HTTPException(404, "you have no match with that id")

    def _file(self, inside: str, kind: str) -> Response:
        if not (path := self._store.folder / inside).is_file():
            raise HTTPException(410, "the operator has removed that file")
        return FileResponse(path, media_type=kind, headers=_AS_TEXT)


async def _body_of(request: Request) -> bytes:
    if request.headers.get("Content-Type", "").startswith("multipart/"):
        raise HTTPException(415, "send the file itself as the body: curl --data-binary @bot.py")
    too_large = HTTPException(413, f"an upload may have at most {MAX_UPLOAD_BYTES:,} bytes")
    if int(request.headers.get("Content-Length", 0)) > MAX_UPLOAD_BYTES:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(UPLOAD_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_UPLOAD_BYTES:
                    raise too_large
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, f"an upload must be whole within {UPLOAD_SECONDS} s") from None
    return bytes(body)


def _number(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 16):
        raise HTTPException(400, "a match's id is a whole number")
    return int(text)


def _listed(game: LadderGame) -> JsonObject:
    return {
        "id": game.id,
        "bots": [game.fixture.first, game.fixture.second],
        **{key: value for key, value in unstructure(game.report).items() if key != "logs"},
        "replay": f"/matches/{game.id}/replay",
        "log": f"/matches/{game.id}/log",
    }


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
