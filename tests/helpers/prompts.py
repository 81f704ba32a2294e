"""A prompt, and short ways to put it to a scripted server."""

import threading
from contextlib import closing, contextmanager

import pytest

from warcoach import Allocation, Choice, Contract, Observation, ProviderError, Ranking, Text
from warcoach.adapters.llm import connect
from warcoach.domain.advisor.prompt import Prompter
from warcoach.tests.helpers.llm_server import ModelServer

CONTRACT = Contract(
    name="colony",
    max_tokens=100,
    fields={
        "why": Text(),
        "stance": Choice(options=["grow", "fortify"]),
        "crew": Allocation(parts={"farm": [1, 9], "mine": [0, 500]}),
        "build": Ranking(at_most=2),
    },
)
OBSERVATION = Observation({"food": 3}, {"build": ["hut", "wall", "well"]}, {"crew": 200})
PROMPT = Prompter(CONTRACT).prompt(OBSERVATION)
ANSWER = '{"stance": "grow"}'
KEY = "sk-test/0123456789+abcdef"
# Far longer than any test needs, so that a busy machine fails none.
PATIENT = 30


@contextmanager
def served(*script, name="chat", **options):
    with (
        ModelServer(*script) as server,
        closing(connect(name, base_url=server.url, **{"model": "m", **options})) as llm,
    ):
        yield server, llm


def ask(llm, prompt=PROMPT, timeout=PATIENT):
    return llm.complete(prompt, timeout=timeout)


def failure_of(llm, prompt=PROMPT, timeout=PATIENT):
    with pytest.raises(ProviderError) as caught:
        ask(llm, prompt, timeout)
    return caught.value


def client_threads():
    names = ("warcoach-http", "warcoach-warm-up", "warcoach-cache")
    return {thread for thread in threading.enumerate() if thread.name.startswith(names)}


def install(folder, monkeypatch, entry_point):
    """Put a package's metadata on the path, as pip would."""
    metadata = folder / "plugin-1.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: plugin\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text(f"[warcoach.providers]\n{entry_point}\n")
    monkeypatch.syspath_prepend(folder)
