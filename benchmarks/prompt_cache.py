"""The share of a match's input that a hosted provider could take from its prompt cache.

    python benchmarks/prompt_cache.py

The `openai` profile plays against a mock that gives random legal replies. A request's input is
its schema and then its messages, counted in characters. The cacheable part is the longest run of
these, from the start, that an earlier request of the match also began with. Providers' least
sizes and expiry times are left out. It fails if the schema changes within a match, or if a game's
share falls below 70%.
"""

import json
import logging
import tempfile
from pathlib import Path

import httpx
from gates import require

import warcoach
from warcoach.ports.llm import ClientWrapper
from warcoach.testing import FakeClient

LEAST_SHARE = 0.70
SEEDS = range(90_001, 90_006)
PROFILES = '[exact]\nextends = "openai"\nfixed_schema = false\n[fixed]\nextends = "openai"'


class Recorder(ClientWrapper):
    """Keeps each request's parts. Every profile gets the same replies, and so the same match."""

    def __init__(self, profile, profiles):
        transport = httpx.MockTransport(self.answer)
        options = {"base_url": "http://127.0.0.1/v1", "model": "mock", "api_key": ""}
        super().__init__(
            warcoach.connect(profile, profiles=profiles, transport=transport, **options)
        )
        self.requests = []

    def complete(self, prompt, *, timeout):
        self.reply = FakeClient().complete(prompt, timeout=timeout).text
        return super().complete(prompt, timeout=timeout)

    def answer(self, request):
        body = json.loads(request.content)
        schema = json.dumps(body["response_format"], separators=(",", ":"))
        self.requests.append((schema, *(message["content"] for message in body["messages"])))
        return httpx.Response(
            200, json={"choices": [{"text": self.reply, "finish_reason": "stop"}]}
        )


def cacheable(requests):
    seen, size = set(), 0
    for parts in requests:
        starts = [parts[: end + 1] for end in range(len(parts))]
        size += sum(len(start[-1]) for start in starts if start in seen)
        seen.update(starts)
    return size


def measure(game, profile, profiles):
    """The cacheable share, and the mean number of different schemas in a match."""
    cached = total = requests = schemas = 0
    for seed in SEEDS:
        with Recorder(profile, profiles) as llm:
            warcoach.play(game, llm, seed=seed)
        cached += cacheable(llm.requests)
        total += sum(len(part) for parts in llm.requests for part in parts)
        requests += len(llm.requests)
        schemas += len({parts[0] for parts in llm.requests})
    print(
        f"{game:<9}{profile} schema: {cached / total:4.0%} cacheable; {requests} requests, "
        f"{schemas} schemas, {total // requests:,} characters a request"
    )
    return cached / total, schemas / len(SEEDS)


def main():
    logging.disable(logging.WARNING)  # Random advice raises health flags.
    with tempfile.TemporaryDirectory() as folder:
        profiles = Path(folder, "profiles.toml")
        profiles.write_text(PROFILES)
        claims = {}
        for game in ("rts", "skirmish"):
            measure(game, "exact", profiles)
            share, schemas = measure(game, "fixed", profiles)
            claims[f"{game}: at least {LEAST_SHARE:.0%} is cacheable"] = share >= LEAST_SHARE
            claims[f"{game}: each match has one schema"] = schemas == 1
    require(claims)


if __name__ == "__main__":
    main()
