"""Tell whether a server's reply is an answer, or what kind of failure, and what to do about it.

Each prompt here has the cap that was sent.
"""

import json
import math
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime

import attrs
import httpx

from ...domain.errors import ProviderError, ProviderTimeout, ServerBlocked, ServerUnavailable
from ...domain.frozen import Json
from ...domain.llm.exchange import Prompt
from ...domain.reading.answer import speech_in
from ...domain.text import one_line, shorten
from .apis.base import FinishReason, ProviderReply, dig
from .keys import redact
from .transport import Response

DOES_NOT_FIT = "the prompt does not fit the model's context"
MAKE_IT_FIT = "give the model a larger context, or shorten the prompt"

_REFUSED = "the request was refused"
_READ_CHARS = 8000


_QUOTA = re.compile(r"insufficient.(quota|balance|credit)|credit.balance|spend.limit|billing.hard")
_DAILY = re.compile(r"per.?day")
_BAD_KEY = re.compile(r"(invalid|incorrect).api.key|api.key.(is.)?(not.valid|invalid|expired)")
_TOO_LONG = re.compile(
    r"context.(length|size|window|limit|overflow)|max(imum)?.context|\b(n|num)_ctx\b|\bn_keep\b"
    r"|context (is |was )?(full|exceeded|too (small|short))|(exceed|overflow)\w* (\S+ ){0,3}context"
    r"|(prompt|input|messages?|request|conversation)s? (length )?(is |was |are )?"
    r"too (long|large|big)"
    r"|(prompt|input)\b.{0,60}(exceed|longer than|is over|larger than)"
    r"|exceed\w*.{0,30}\b(input|prompt)\b"
    r"|too many (input |prompt )?tokens|token.limit|max(imum)?.(model|seq(uence)?|prompt|input).len"
    r"|reduce the length|inputs` (tokens|must have less)"
)
_CAP_TOO_HIGH = re.compile(
    r"(max.?(completion.|output.|new.)?tokens|num_predict).{0,80}"
    r"(too (large|high|big)|at most|less than|maximum|exceed|range|greater|between|<=| > )"
)
_FILTERED = re.compile(r"content.filter|content.management|moderation|flagged")
_NO_MODEL = re.compile(
    r"model.not.found|deploymentnotfound|no models? loaded|(invalid|unknown|not a valid) model"
    r"|model\b.{0,80}(not found|not exist|is required)"
)
_NO_ROUTE = re.compile(r"unexpected endpoint")
_OVERLOADED = re.compile(r"overloaded|rate.limit|try again|unavailable|server.error|timed? ?out")
_TITLE = re.compile(r"<title>([^<]{0,200})", re.IGNORECASE)
_CONTEXT_SIZES = frozenset(2**power + off for power in range(11, 21) for off in range(-4, 5))
# Prose runs to about 4 characters a token.
_MOST_CHARACTERS_A_TOKEN = 5.5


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
    start_hint: str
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
        # Some servers answer 500 to a schema that they cannot turn into a grammar.
        arguable = cause in (_REFUSED, DOES_NOT_FIT) or (
            status == 500 and kind is ServerUnavailable
        )
        match response.headers.get("x-should-retry"):
            case "true":
                kind = ServerUnavailable
            case "false" if kind is ServerUnavailable:
                kind = ServerBlocked
        words = self.quote(_words(data, error, text))
        account = f"HTTP {response.status}: {words}" if words else f"HTTP {response.status}"
        failure = kind(f"{cause} ({account}); {remedy}", billed=False)
        failure.complaint = said if arguable else ""
        if isinstance(failure, ServerUnavailable):
            failure.retry_after = retry_after
            failure.may_be_prompt = status in (500, 502, 504) and retry_after is None
        raise failure

    def translate(self, error: Exception) -> ProviderError:
        """What httpx raised, in our terms. It is not kept as a cause: it can quote a header."""
        if isinstance(error, httpx.TimeoutException):
            return ProviderTimeout()
        where, detail = self.where, self.quote(str(error) or type(error).__name__)
        if not isinstance(error, httpx.ProxyError | httpx.ConnectError | UnicodeError):
            cut = ServerUnavailable(f"{where} broke off ({detail}); see whether the server crashed")
            cut.may_be_prompt = True
            return cut
        if "[SSL" in detail:
            remedy = "use http:// if it has no TLS, or put its certificate in SSL_CERT_FILE"
            return ServerBlocked(
                f"no secure connection to {where} ({detail}); {remedy}", billed=False
            )
        if isinstance(error, httpx.ProxyError):
            detail = f"the proxy answered: {detail}"
        return ServerUnavailable(
            f"cannot reach {where} ({detail}); {self.start_hint}", billed=False
        )

    def _not_json(self, response: Response) -> ProviderError:
        text = response.body.decode(errors="replace").strip()
        if not text or text.startswith(("{", "data:", "event:", ":")):
            return ServerUnavailable(f"{self.where} sent an empty or broken reply; see its log")
        what = "a web page" if text.startswith("<") else "something other than JSON"
        return ServerBlocked(
            f"{self.where} sent {what} ({self.quote(_words(None, None, text))}); check that "
            "--base-url is the model server's API, with no login page before it",
            billed=False,
        )

    def _judge(
        self, status: int, said: str, retry_after: float | None
    ) -> tuple[type[ProviderError], str, str]:
        if 300 <= status < 400:
            return ServerBlocked, f"{self.where} redirects", "give its final address as --base-url"
        if _is_spent(status, said, retry_after):
            return ServerBlocked, "the quota or credit is spent", "add credit, or wait for a reset"
        if status in (402, 429):
            wait = f"it asks for {retry_after:.3g} s; " if retry_after else ""
            remedy = f"{wait}ask less often, with --every"
            return ServerUnavailable, "the rate limit was reached", remedy
        if status < 500 and _FILTERED.search(said):
            remedy = "reword it, or change model"
            return ProviderError, "a content filter blocked the prompt", remedy
        if status == 407:
            return ServerBlocked, "the proxy wants a login", "put it in HTTPS_PROXY"
        if status in (401, 403) or _BAD_KEY.search(said):
            cause = "the key was refused" if self.key else "the server wants a key"
            return ServerBlocked, cause, f"set {self.key_variable} to a key that may use this model"
        if (status == 413 and "schema" not in said) or (status <= 500 and is_too_long(said)):
            return ProviderError, DOES_NOT_FIT, MAKE_IT_FIT
        if status < 500 and _NO_MODEL.search(said):
            cause = f"the server has no model {self.model!r}" if self.model else "no model is named"
            return ServerBlocked, cause, "load or pull it, or give a --model that `doctor` lists"
        if status in (404, 405, 501) or _NO_ROUTE.search(said):
            remedy = "check --llm, --model and --base-url, which often ends in /v1"
            return ServerBlocked, f"{self.where} has no such API", remedy
        if status in (408, 409) or status >= 500:
            return ServerUnavailable, f"{self.where} is busy or failing", "if it lasts, see its log"
        return ProviderError, _REFUSED, "run `warcoach doctor`, or try a profile"


def is_too_long(said: str) -> bool:
    """Whether a server's words say that the context is full, and do not blame the schema."""
    found = _TOO_LONG.search(said)
    return found is not None and "schema" not in said[: found.end()]


def is_cap_too_high(said: str) -> bool:
    return _CAP_TOO_HIGH.search(said[:400]) is not None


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


def check_ending(said: ProviderReply, prompt: Prompt, classifier: ErrorClassifier) -> None:
    if said.ending is FinishReason.REFUSED:
        reason = f" ({classifier.quote(said.text)})" if said.text else ""
        raise ProviderError(f"the model refused to answer{reason}; reword the prompt or strategy")
    if said.ending is FinishReason.FAILED:
        raise ServerUnavailable(
            f"{classifier.where} gave up in mid-reply; if it lasts, see its log"
        )
    if said.ending is FinishReason.CONTEXT_FULL:
        raise ProviderError(f"{DOES_NOT_FIT}; {MAKE_IT_FIT}")
    # Some servers drop the start of a long prompt, or the end of a reply, and say nothing. Only
    # their counts tell: these stop at the size of a context, while there was more to come.
    read, written = said.input_tokens or 0, said.output_tokens or 0
    if read in _CONTEXT_SIZES:
        size = sum(len(message.content) for message in prompt.messages)
        if size > read * _MOST_CHARACTERS_A_TOKEN:
            raise ProviderError(f"{DOES_NOT_FIT} (only {read} tokens were read); {MAKE_IT_FIT}")
    is_cut_early = said.ending is FinishReason.CUT and written < prompt.max_tokens
    if is_cut_early and read + written in _CONTEXT_SIZES:
        raise ProviderError(f"{DOES_NOT_FIT} (the reply filled it); {MAKE_IT_FIT}")


def answer_in(said: ProviderReply, prompt: Prompt) -> str:
    if said.text.strip():
        return said.text
    if _is_misfiled(said):
        return said.thoughts
    if has_reasoning(said):
        raise ProviderError(
            f"the model only thought, and gave no answer in {prompt.max_tokens:,} tokens; "
            "raise --thinking-budget, or choose a model that can be told not to think"
        )
    raise ProviderError("the model's reply was empty; run `warcoach doctor`, or change model")


def is_cut(said: ProviderReply, prompt: Prompt) -> bool:
    at_the_cap = (said.output_tokens or 0) >= prompt.max_tokens
    return said.ending is FinishReason.CUT or (said.ending is FinishReason.UNSTATED and at_the_cap)


def has_reasoning(said: ProviderReply) -> bool:
    """Whether there was some outside the text."""
    return bool(said.thought_unseen or said.thoughts.strip()) and not _is_misfiled(said)


def was_cut_by_thinking(said: ProviderReply, prompt: Prompt, *, wants_json: bool) -> bool:
    """Whether thinking, however it shows, used up the tokens that the answer needed."""
    if not said.text.strip():
        return has_reasoning(said) or said.ending is FinishReason.CUT
    if not is_cut(said, prompt):
        return False
    speech = speech_in(said.text)
    if _is_object(speech.text):
        return False
    if has_reasoning(said) or speech.has_thought:
        return True
    if not wants_json or said.ending is not FinishReason.CUT:
        return False
    too_short = len(said.text.encode(errors="replace")) < prompt.max_tokens
    if speech.text.lstrip().startswith(("{", "[", "```")):
        return too_short  # A stump cannot have used the cap, so something unseen did.
    # Prose where JSON was due: some templates open the reasoning in the prompt, so it has no tag.
    return not too_short or (said.output_tokens or 0) >= prompt.max_tokens


def _is_misfiled(said: ProviderReply) -> bool:
    """Some servers file a constrained answer as reasoning. With words around it, it is a draft."""
    finished = said.ending is FinishReason.FINISHED
    return finished and not said.text.strip() and _is_object(said.thoughts)


def _is_object(text: str) -> bool:
    try:
        return isinstance(json.loads(text, strict=False), dict)
    except (ValueError, RecursionError):
        return False
