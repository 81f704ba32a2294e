"""The console's routes, and what every request must pass."""

import asyncio
import json
import logging
import re
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from urllib.parse import parse_qsl

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...domain.errors import SetupError
from ...domain.frozen import JsonObject
from ...domain.text import describe_error
from ..storage.live import sightings
from . import listing, live
from .folder import Folder, NotFound, StoredResults
from .forks import fork_change
from .kinds import KINDS, Query
from .sessions import FrameSource, ReplaySession, ReplaySessions

log = logging.getLogger("warcoach")

_STATIC = Path(__file__).with_name("static")
# Not the system's table of types: on Windows it may call a script plain text.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_EXAMPLES = "", "comparison", "sweep"  # where the commands of an empty page write
_LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def _api(folder: Folder, live_folder: Path, sessions: ReplaySessions) -> list[Route]:
    def opened(query: Query) -> ReplaySession:
        return sessions.open(folder.find_replay(query["path"]))

    def session(query: Query) -> ReplaySession:
        return sessions.get(query["session"]) or opened(query)

    def metrics(request: Request) -> Response:
        return Response(live.metrics(sightings(live_folder)), media_type=live.METRICS_TYPE)

    stored = StoredResults(folder)
    answers: dict[str, Callable[[Query], JsonObject | str]] = {
        "live": lambda _: live.live_json(sightings(live_folder)),
        "replays": lambda q: listing.replays(folder, q["search"], q.number("page")),
        "replay": lambda q: _replay(folder, q["path"], opened(q)),
        "frames": lambda q: session(q).frames(q.number("from")),
        "decision": lambda q: session(q).decisions.detail(q.number("number")),
        "out": lambda _: {name or "folder": folder.argument(name) for name in _EXAMPLES},
        "results": lambda _: stored.overview(),
        "study/review": stored.review,
    }
    for kind in KINDS:
        answers[kind.page] = partial(stored.page, kind)
        answers[f"{kind.page}/matches"] = partial(stored.matches, kind)
    api = [Route(f"/api/{name}", partial(_respond, folder, how)) for name, how in answers.items()]
    return [*api, Route("/metrics", metrics)]


def _replay(folder: Folder, path: str, session: ReplaySession) -> JsonObject:
    recording, decisions = session.recording, session.decisions
    return {
        **listing.describe(recording),
        "conditions": listing.conditions(recording.header),
        "origin": listing.origin_of(folder, path, recording),
        "advice_fields": recording.contract and recording.contract.advice_fields,
        "plans": decisions.plans(),
        "session": session.id,
        "argument": folder.argument(path),
        "out": folder.argument(),
        "change": fork_change(recording, folder.argument(path)),
        "damage": recording.damage,
        "decisions": decisions.marks(),
        "events": decisions.events(),
    }


def _respond(
    folder: Folder, answer: Callable[[Query], JsonObject | str], request: Request
) -> Response:
    try:
        found = answer(Query(parse_qsl(request.url.query)))
        text = found if isinstance(found, str) else _as_json(found)
        return Response(text, media_type="application/json")
    except NotFound as error:
        status, message = 404, str(error)
    except SetupError as error:
        status, message = 422, str(error)
    except Exception as error:
        status, message = 500, f"This could not be read: {describe_error(error)}"
        log.error("%s: %s", request.url.path, message)
    told = _as_json({"error": folder.without_root(message)})
    return Response(told, status, media_type="application/json")


def _as_json(value: JsonObject) -> str:
    """ASCII, since a model may write half a character. NaN is no JSON, so it becomes null."""
    try:
        return json.dumps(value, allow_nan=False)
    except ValueError:
        return json.dumps(json.loads(json.dumps(value), parse_constant=lambda _: None))


def _asset(path: Path) -> Route:
    def endpoint(request: Request) -> Response:
        return Response(path.read_bytes(), media_type=_TYPES[path.suffix])

    return Route("/" if path.name == "index.html" else f"/static/{path.name}", endpoint)


def _refusal(scope: Scope) -> str | None:
    headers = Headers(scope=scope)
    if not _LOOPBACK_HOST.fullmatch(headers.get("host", "")):
        return "The console answers only as 127.0.0.1 or localhost."
    # Another site could not read the answer, but it could still make us run a match.
    if scope["path"] != "/" and headers.get("sec-fetch-site") in ("cross-site", "same-site"):
        return "The console answers only its own page."
    return None


def _guarded(app: ASGIApp) -> ASGIApp:
    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = scope["type"] == "http" and _refusal(scope)
        await (PlainTextResponse(refusal, 403) if refusal else app)(scope, receive, with_headers)

    return guard


def console_server(folder: Path, live_folder: Path, frame_source: FrameSource) -> uvicorn.Server:
    """Run it on a socket from `loopback_socket`."""
    sessions = ReplaySessions(frame_source)

    async def tidy() -> None:
        while True:
            await asyncio.sleep(20)
            await asyncio.to_thread(sessions.close_abandoned)

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        tidying = asyncio.create_task(tidy())
        try:
            yield
        finally:
            tidying.cancel()
            sessions.close_abandoned(0)

    assets = [_asset(path) for path in _STATIC.iterdir() if path.suffix in _TYPES]
    routes = [*_api(Folder(folder), live_folder, sessions), *assets]
    app = _guarded(Starlette(routes=routes, lifespan=lifespan))
    return uvicorn.Server(
        uvicorn.Config(
            app, ws="none", access_log=False, log_level="error", timeout_graceful_shutdown=2
        )
    )


def loopback_socket(port: int) -> socket.socket:
    try:
        bound = socket.create_server(("127.0.0.1", port))
    except OverflowError:
        raise SetupError(f"--port takes 0 to 65535, not {port}.") from None
    except OSError:
        raise SetupError(
            f"port {port} is taken or not allowed. If a console runs already, open "
            f"http://127.0.0.1:{port}. Otherwise give another --port, or 0 for any free one."
        ) from None
    bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return bound
