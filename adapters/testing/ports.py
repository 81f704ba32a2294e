"""Conformance checks for LLMClient and ReplaySink. A broken rule fails; an odd choice warns."""

import json
import multiprocessing
import re
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import attrs

from ...domain.advisor.fields import object_schema
from ...domain.errors import ProviderError, ProviderTimeout
from ...domain.frozen import JsonObject, freeze
from ...domain.llm.exchange import Completion, Message, Prompt
from ...domain.replay.records import Header, to_json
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
_SLACK_SECONDS = 0.9
_TRIES = 3
_CHILDREN = 3


def check_llm_client(
    client: LLMClient,
    *,
    stalled: LLMClient | None = None,
    failing: LLMClient | None = None,
    prompt: Prompt = _PROMPT,
    timeout: float = 30.0,
) -> None:
    """Drive *client* through the port's rules with a few requests, then close it.

    Args:
        client: One whose server works.
        stalled: The same kind of client on a server that never answers, to check the deadline.
        failing: The same on a server that is down or sends errors, to check the errors.
        prompt: What to ask, for a client that cannot answer just any prompt.
        timeout: The deadline of each request that should work.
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
        list(pool.map(partial(_ask_marked, client, prompt, timeout), range(_THREADS)))
    if sys.platform == "linux":  # Elsewhere, multiprocessing does not fork.
        with _rule("complete() works in forked children, as in a multiprocessing.Pool"):
            _ask_in_children(client, prompt, timeout)
    _hurry(client, prompt)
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
    """Write records to a sink, then close it.

    Args:
        sink: A new one.
        read_back: Returns what it kept, as plain JSON.
    """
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


def _ask_marked(client: LLMClient, prompt: Prompt, timeout: float, number: int) -> None:
    """Ask with a mark of its own. A reply that holds only another's was meant for that one."""
    mark = f"ticket-{number}-zq"
    view = Message("user", f'{prompt.view}\nAdd the key "ticket", with the value "{mark}".')
    prompt = attrs.evolve(prompt, messages=(*prompt.messages[:-1], view))
    if prompt.schema and "properties" in prompt.schema:
        ticket = {"ticket": {"type": "string", "enum": [mark]}}
        prompt = attrs.evolve(
            prompt, schema=object_schema({**prompt.schema["properties"], **ticket})
        )
    completion = client.complete(prompt, timeout=timeout)
    _check_completion(completion)
    if re.search(r"ticket-\d+-zq", completion.text) and mark not in completion.text:
        raise ValueError("one caller was given the reply to another")


def _ask_in_children(client: LLMClient, prompt: Prompt, timeout: float) -> None:
    context: Any = multiprocessing.get_context("fork")  # On Windows it has no type of its own.
    problems, start = context.SimpleQueue(), context.Barrier(_CHILDREN)

    def ask(child: int) -> None:
        try:
            start.wait(timeout)
            for turn in (1, 2):
                _ask_marked(client, prompt, timeout, 10 * turn + child)
        except Exception as error:
            problems.put(describe_error(error))

    children = [context.Process(target=ask, args=[child]) for child in range(_CHILDREN)]
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        for child in children:
            child.start()
    deadline = time.monotonic() + 2 * timeout + _SLACK_SECONDS
    for child in children:
        child.join(max(0.0, deadline - time.monotonic()))
        child.kill()
        child.join()
    if not problems.empty():
        raise ValueError(f"{problems.get()}; give each process its own connections")
    if any(child.exitcode for child in children):
        raise ValueError("a child hung or died; give each process its own threads and locks")


def _hurry(client: LLMClient, prompt: Prompt) -> ProviderError | None:
    """A late call is tried again, in case it was the machine that was slow."""
    failures: list[ProviderError] = []
    for number in range(_TRIES):
        started = time.monotonic()
        with _rule("complete() fails only with ProviderError"):
            try:
                client.complete(
                    attrs.evolve(prompt, sample=f"hurried {number}"), timeout=_SHORT_TIMEOUT
                )
            except ProviderError as error:
                failures.append(error)
        took = time.monotonic() - started
        if took <= _SHORT_TIMEOUT + _SLACK_SECONDS:
            return failures[0] if failures else None
        if took > _TRIES * _SLACK_SECONDS:
            break
    raise AssertionError(
        f"broke the rule: the timeout spans the whole call ({_SHORT_TIMEOUT} took {took:.1f})"
    )


def _check_completion(completion: object) -> None:
    if not isinstance(completion, Completion):
        raise TypeError("it must return a Completion that holds the unparsed text")
    if 0 in (completion.input_tokens, completion.output_tokens) and completion.text:
        warnings.warn("a token count is 0; one that is unknown should be None", stacklevel=3)
