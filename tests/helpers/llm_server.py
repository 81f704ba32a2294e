"""A model server on loopback that does what a test tells it to."""

import json
import select
import socket
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import attrs


@attrs.frozen
class Request:
    method: str
    path: str
    headers: object
    body: object


@attrs.frozen
class Http:
    """A whole response. A body that is not text or bytes is sent as JSON."""

    status: int
    body: object = ""
    headers: dict = attrs.field(factory=dict)


@attrs.frozen
class Raw:
    """Bytes for the socket, then *drip* over and over. With neither, it just hangs up."""

    start: bytes = b""
    drip: bytes = b""


HANG = object()
HANG_UP = Raw()
DRIP_HEADERS = Raw(b"HTTP/1.1 200 OK\r\nX-Slow: ", b"x")
DRIP_BODY = Raw(b"HTTP/1.1 200 OK\r\nContent-Length: 999999\r\n\r\n", b" ")


def chat(content, finish="stop", usage=(100, 20), **message):
    """A reply that both /chat/completions and /completions clients can read."""
    choice = {"message": {"content": content, **message}, "text": content, "finish_reason": finish}
    counts = usage and {"prompt_tokens": usage[0], "completion_tokens": usage[1]}
    return Http(200, {"choices": [choice], "usage": counts})


def error(status, message, headers=None, **details):
    return Http(status, {"error": {"message": message, **details}}, headers or {})


def cap_of(body):
    """A request's cap on tokens, under any of its names."""
    names = ("max_tokens", "max_completion_tokens", "num_predict")
    fields = {**body, **body.get("options", {})}
    return next((fields[name] for name in names if name in fields), 0)


def events(*chunks):
    """A stream of server-sent events."""
    lines = (chunk if isinstance(chunk, str) else json.dumps(chunk) for chunk in chunks)
    body = ": waiting\r\n\r\n" + "".join(f"event: x\r\ndata: {line}\r\n\r\n" for line in lines)
    return Http(200, body, {"Content-Type": "text/event-stream"})


class ModelServer:
    """Answers POSTs from *script* in order, then repeats its last line. Use it in a `with`.

    A line is a reply's text, a dict (a plan), an Http, a Raw, HANG, or a function from the
    Request to one of those. *requests* holds every POST; *models* answers every GET.
    """

    def __init__(self, *script, port=0, tls=None, host="127.0.0.1"):
        self.script = list(script)
        self.requests = []
        self.models = Http(200, {"data": [{"id": "test-model"}]})
        self.connections = 0
        self.hung_up = threading.Event()
        self.stopping = threading.Event()
        self._lock = threading.Lock()
        self._sockets = set()
        self._http = (_Server6 if ":" in host else _Server)((host, port), _Handler)
        self._http.owner = self
        if tls:
            self._http.socket = tls.wrap_socket(self._http.socket, server_side=True)
        self.port = self._http.server_address[1]
        self.origin = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        self.url = f"{self.origin}/v1"
        self._thread = threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True)
        self._thread.start()

    @property
    def bodies(self):
        return [request.body for request in self.requests]

    def answer(self, request):
        if request.method == "GET":
            return self.models
        with self._lock:
            self.requests.append(request)
            line = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        while callable(line):
            line = line(request)
        if isinstance(line, dict):
            line = json.dumps(line)
        return chat(line) if isinstance(line, str) else line

    def close(self):
        self.stopping.set()
        self._http.shutdown()
        self._http.server_close()
        for connection in list(self._sockets):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Server6(_Server):
    address_family = socket.AF_INET6


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        owner = self.server.owner
        owner.connections += 1
        owner._sockets.add(self.connection)
        with suppress(OSError):
            super().handle()
        owner._sockets.discard(self.connection)

    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, self.headers, json.loads(raw) if raw else None)
        line = self.server.owner.answer(request)
        if isinstance(line, Http):
            self._send(line)
            return
        self.close_connection = True
        if line is not HANG:
            self.wfile.write(line.start)
        if line is HANG or line.drip:
            self._stall(b"" if line is HANG else line.drip)

    do_GET = do_POST

    def _send(self, http):
        body = http.body if isinstance(http.body, str | bytes) else json.dumps(http.body)
        body = body.encode() if isinstance(body, str) else body
        headers = {"Content-Type": "application/json", "Content-Length": len(body), **http.headers}
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        self.wfile.write(f"HTTP/1.1 {http.status} X\r\n{head}\r\n".encode() + body)

    def _stall(self, drip):
        owner = self.server.owner
        with suppress(OSError):
            while not (
                owner.stopping.is_set() or select.select([self.connection], [], [], 0.02)[0]
            ):
                self.wfile.write(drip)
        owner.hung_up.set()

    def log_message(self, *arguments):
        pass
