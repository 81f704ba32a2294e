"""Tell what kind of failure a server's reply is, and say what to do about it."""

import json
import math
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from enum import Enum, auto

import attrs

from ...application.budget import NotServed
from ...domain.errors import ProviderError
from ...domain.frozen import Json
from ...domain.text import one_line, shorten
from .apis.base import dig
from .keys import redact
from .transport import Response

_READ_CHARS = 8000


class Kind(Enum):
    BUSY = auto()  # It may work a moment later.
    BLOCKED = auto()  # No request will work until someone acts.
    INVALID = auto()  # A request with other fields may work.
    UNFIT = auto()  # This prompt will never work; the next may.


class Failure(NotServed):
    """*said* is the server's own account, in lower case, for finding the field that it refused."""

    def __init__(
        self,
        message: str,
        kind: Kind = Kind.BUSY,
        status: int = 0,
        said: str = "",
        retry_after: float | None = None,
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.status = status
        self.said = said
        self.retry_after = retry_after


class Interrupted(ProviderError):
    """The model may have worked, but its reply did not arrive. Worth another try."""


_QUOTA = re.compile(r"insufficient.(quota|balance|credit)|credit.balance|spend.limit|billing.hard")
_DAILY = re.compile(r"per.?day")
_BAD_KEY = re.compile(r"(invalid|incorrect).api.key|api.key.(is.)?(not.valid|invalid|expired)")
_TOO_LONG = re.compile(r"context.(length|size|window)|maximum context|(prompt|input) is too long")
_FILTERED = re.compile(r"content.filter|content.management|moderation|flagged")
_NO_MODEL = re.compile(
    r"model.not.found|deploymentnotfound|no models? loaded|(invalid|unknown|not a valid) model"
    r"|model\b.{0,80}(not found|not exist|is required)"
)
_NO_ROUTE = re.compile(r"unexpected endpoint")
_OVERLOADED = re.compile(r"overloaded|rate.limit|try again|unavailable|server.error|timed? ?out")
_TITLE = re.compile(r"<title>([^<]{0,200})", re.IGNORECASE)


def parse(body: bytes) -> Json:
    """The body's JSON, or None. Gemini wraps an error in a list."""
    try:
        data = json.loads(body.decode("utf-8-sig", "replace"), strict=False)
    except (ValueError, RecursionError):
        return None
    return data[0] if isinstance(data, list) and data else data


@attrs.frozen(kw_only=True)
class ErrorClassifier:
    """Reads the failures of one server. It holds what the remedies need to name."""

    where: str
    model: str | None
    key_variable: str
    key: str | None = attrs.field(repr=False)

    def quote(self, text: str) -> str:
        """Text from the other end, made safe to show. The key goes before the text is cut."""
        return shorten(" ".join(one_line(redact(text, self.key)[:_READ_CHARS]).split()), 200)

    def check(self, response: Response, data: Json) -> None:
        """Raise unless *response*, whose JSON is *data*, holds an answer."""
        error = dig(data, "error") or dig(data, "choices", 0, "error")
        if 200 <= response.status < 300 and not error:
            if isinstance(data, dict):
                return
            raise self._not_json(response)
        text = redact(response.body.decode(errors="replace"), self.key).strip()[:_READ_CHARS]
        said = f"{dig(error, 'param') or ''} {text}".lower()
        retry_after = _retry_after(response.headers, text)
        status = _meant_status(response.status, error, said)
        kind, cause, remedy = self._judge(status, said, retry_after)
        match response.headers.get("x-should-retry"):
            case "true":
                kind = Kind.BUSY
            case "false" if kind is Kind.BUSY:
                kind = Kind.BLOCKED
        words = self.quote(_words(data, error, text))
        account = f"HTTP {response.status}: {words}" if words else f"HTTP {response.status}"
        raise Failure(f"{cause} ({account}); {remedy}", kind, status, said, retry_after)

    def _not_json(self, response: Response) -> ProviderError:
        text = response.body.decode(errors="replace").strip()
        if not text or text.startswith("{"):
            return Interrupted(f"{self.where} sent an empty or broken reply; see its log")
        what = "a web page" if text.startswith("<") else "something other than JSON"
        return Failure(
            f"{self.where} sent {what} ({self.quote(_words(None, None, text))}); check that "
            "--base-url is the model server's API, with no login page before it",
            Kind.BLOCKED,
        )

    def _judge(self, status: int, said: str, retry_after: float | None) -> tuple[Kind, str, str]:
        if 300 <= status < 400:
            return Kind.BLOCKED, f"{self.where} redirects", "give its final address as --base-url"
        if _is_spent(status, said, retry_after):
            return Kind.BLOCKED, "the quota or credit is spent", "add credit, or wait for its reset"
        if status in (402, 429):
            wait = f"it asks for {retry_after:.3g} s; " if retry_after else ""
            return Kind.BUSY, "the rate limit was reached", f"{wait}ask less often, with --every"
        if status < 500 and _FILTERED.search(said):
            return Kind.UNFIT, "a content filter blocked the prompt", "reword it, or change model"
        if status == 407:
            return Kind.BLOCKED, "the proxy wants a login", "put it in HTTPS_PROXY"
        if status in (401, 403) or _BAD_KEY.search(said):
            cause = "the key was refused" if self.key else "the server wants a key"
            return Kind.BLOCKED, cause, f"set {self.key_variable} to a key that may use this model"
        if status == 413 or _TOO_LONG.search(said):
            remedy = "give the model a larger context, or shorten the prompt"
            return Kind.UNFIT, "the prompt does not fit the model's context", remedy
        if status < 500 and _NO_MODEL.search(said):
            cause = f"the server has no model {self.model!r}" if self.model else "no model is named"
            return Kind.BLOCKED, cause, "load or pull it, or give a --model that `doctor` lists"
        if status in (404, 405, 501) or _NO_ROUTE.search(said):
            remedy = "check --llm, --model and --base-url, which often ends in /v1"
            return Kind.BLOCKED, f"{self.where} has no such API", remedy
        if status in (408, 409) or status >= 500:
            return Kind.BUSY, f"{self.where} is busy or failing", "if that lasts, see its log"
        return Kind.INVALID, "the request was refused", "run `warcoach doctor`, or try a profile"


def _is_spent(status: int, said: str, retry_after: float | None) -> bool:
    if status == 402:
        return retry_after is None
    return bool(_QUOTA.search(said) or (status == 429 and _DAILY.search(said)))


def _meant_status(status: int, error: Json, said: str) -> int:
    """An error inside a 200 may carry its true status as its code."""
    if status == 500 and "validation error" in said:  # llama-cpp-python's word for a 422.
        return 422
    if status >= 300:
        return status
    code = str(dig(error, "code"))
    if re.fullmatch(r"[45][0-9][0-9]", code):
        return int(code)
    return 503 if _OVERLOADED.search(said) else 400


def _words(data: Json, error: Json, text: str) -> str:
    for found in (dig(error, "message"), error, dig(data, "message"), dig(data, "detail")):
        if isinstance(found, str):
            return found
    if text.startswith("<"):
        title = _TITLE.search(text)
        return title[1] if title else "HTML"
    return text


def _retry_after(headers: Mapping[str, str], text: str) -> float | None:
    if (milliseconds := _seconds(headers.get("retry-after-ms", ""))) is not None:
        return milliseconds / 1000
    header = headers.get("retry-after", "")
    if (seconds := _seconds(header)) is not None:
        return seconds
    try:
        return max(0.0, parsedate_to_datetime(header).timestamp() - time.time())
    except (ValueError, OverflowError, OSError):
        delay = re.search(r'"retryDelay":\s*"([0-9.]+)s"', text)
        return _seconds(delay[1]) if delay else None


def _seconds(text: str) -> float | None:
    try:
        seconds = float(text)
    except ValueError:
        return None
    return seconds if 0 <= seconds < math.inf else None
