"""Conformance checks for LLMClient and ReplaySink. A broken rule fails; an odd choice warns."""

import json
import math
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import attrs

from ...domain.advisor.fields import object_schema
from ...domain.errors import ProviderError, ProviderTimeout
from ...domain.frozen import JsonObject, freeze
from ...domain.model.exchange import Completion, Message, Prompt
from ...domain.replay.codec import to_json
from ...domain.replay.records import Header
from ...domain.text import describe_error
from ...ports.llm import LLMClient
from ...ports.replay import ReplaySink

AWKWARD_TEXT = 'Zo\u00eb \u517d\u65cf \U0001f3f0 "quoted" back\\slash\r\n\u2028<|im_end|> {x} %s'

_PROMPT = Prompt(
    messages=(
        Message("system", 'Reply with one JSON object. Its key "stance" is "grow" or "fortify".'),
        Message("user", "food: 3"),
    ),
    schema=object_schema({"stance": {"type": "string", "enum": ["grow", "fortify"]}}),
    opening='{"stance": "',
    max_tokens=40,
)
_THREADS = 4
_SHORT_TIMEOUT = 0.1
# Room for a busy machine.
_SLACK_SECONDS = 2.0


def check_llm_client(
    client: LLMClient,
    *,
    stalled: LLMClient | None = None,
    failing: LLMClient | None = None,
    prompt: Prompt = _PROMPT,
    timeout: float = 30.0,
) -> None:
    """Drive *client* through the port's rules with a few requests, then close it.

    *stalled* is the same kind of client on a server that never answers, and *failing* on one
    that is down or sends errors. Give them to check the deadline and the errors too.
    """
    with _rule("complete() answers a plain prompt"):
        _check_completion(client.complete(prompt, timeout=timeout))
    awkward = (*prompt.messages[:-1], Message("user", f"{prompt.view}\n{AWKWARD_TEXT}"))
    with _rule("complete() takes any text"):
        _check_completion(client.complete(attrs.evolve(prompt, messages=awkward), timeout=timeout))
    bare = Prompt(messages=prompt.messages, max_tokens=prompt.max_tokens)
    with _rule("with no schema, complete() fails only with ProviderError"), suppress(ProviderError):
        _check_completion(client.complete(bare, timeout=timeout))
    with _rule("complete() works from several threads"), ThreadPoolExecutor(_THREADS) as pool:
        calls = [pool.submit(client.complete, prompt, timeout=timeout) for _ in range(_THREADS)]
        for call in calls:
            _check_completion(call.result())
    _hurry(client, attrs.evolve(prompt, sample="hurried"))
    if stalled is not None and not isinstance(_hurry(stalled, prompt), ProviderTimeout):
        raise AssertionError("broke the rule: a server that never answers gives ProviderTimeout")
    if failing is not None and not str(_hurry(failing, prompt) or ""):
        raise AssertionError("broke the rule: a failure is a ProviderError that gives its cause")
    for one in filter(None, (client, stalled, failing)):
        _close_twice(one)
    with _rule("after close(), complete() fails only with ProviderError"), suppress(ProviderError):
        client.complete(prompt, timeout=timeout)


def check_replay_sink(
    sink: ReplaySink, read_back: Callable[[], Sequence[JsonObject]] | None = None
) -> None:
    """Write records to *sink*, then close it. *read_back* returns what it kept, as plain JSON."""
    records = [
        to_json(Header(every=20.0, strategy=AWKWARD_TEXT)),
        {"t": "ask", "game_seconds": 0.2, "decision": 1, "view": "x" * 100_000},
        # A reply that is cut inside an escaped character holds half of it.
        {"t": "reply", "game_seconds": 2.2, "plan": None, "reply": {"text": "cut \ud83c"}},
        *({"t": "stale", "game_seconds": float(second)} for second in range(3, 50)),
    ]
    with _rule("write() takes any read-only record"):
        sink.write(freeze(records[0]))
    with _rule("write() takes any text, from any one thread"), ThreadPoolExecutor(1) as pool:
        list(pool.map(sink.write, map(freeze, records[1:])))
    _close_twice(sink)
    if read_back is not None and list(read_back()) != json.loads(json.dumps(records)):
        raise AssertionError("broke the rule: every record is kept, unchanged and in order")


@contextmanager
def _rule(rule: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise AssertionError(f"broke the rule: {rule} ({describe_error(error)})") from error


def _close_twice(thing: LLMClient | ReplaySink) -> None:
    with _rule("close() is safe to call twice"):
        thing.close()
        thing.close()


def _hurry(client: LLMClient, prompt: Prompt) -> ProviderError | None:
    started, failure = time.monotonic(), None
    with _rule("complete() fails only with ProviderError"):
        try:
            client.complete(prompt, timeout=_SHORT_TIMEOUT)
        except ProviderError as error:
            failure = error
    if (took := time.monotonic() - started) > _SHORT_TIMEOUT + _SLACK_SECONDS:
        raise AssertionError(
            f"broke the rule: the timeout spans the whole call ({_SHORT_TIMEOUT} took {took:.1f})"
        )
    return failure


def _check_completion(completion: object) -> None:
    if not isinstance(completion, Completion) or not isinstance(completion.text, str):
        raise TypeError("it must return a Completion that holds the unparsed text")
    if not isinstance(completion.truncated, bool):
        raise TypeError("truncated must be True or False")
    counts = (completion.input_tokens, completion.output_tokens)
    if not all(count is None or (type(count) is int and count >= 0) for count in counts):
        raise ValueError("a token count must be a whole number, or None")
    if completion.cost is not None and not 0 <= completion.cost < math.inf:
        raise ValueError("a cost must be 0 or more, or None")
    if 0 in counts and completion.text:
        warnings.warn("a token count is 0; one that is unknown should be None", stacklevel=3)
