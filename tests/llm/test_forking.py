"""A client that was made and used before a fork."""

import http.client
import json
import multiprocessing
import sys
import threading
from contextlib import suppress

import attrs
import pytest

from warcoach import Budget, Completion, Message, ProviderError
from warcoach.testing import check_llm_client
from warcoach.tests.helpers.llm_server import ModelServer
from warcoach.tests.helpers.prompts import ANSWER, PATIENT, PROMPT, ask, served

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="needs fork"),
    pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning"),
]


def echo(request):
    return request.body["messages"][-1]["content"]


def in_children(work):
    context = multiprocessing.get_context("fork")
    results = context.Queue()
    children = [context.Process(target=lambda n=n: results.put(work(n))) for n in range(3)]
    for child in children:
        child.start()
    try:
        return [results.get(timeout=PATIENT) for _ in children]
    finally:
        for child in children:
            child.kill()


@pytest.mark.parametrize("cached", [False, True])
def test_each_child_gets_its_own_replies(tmp_path, cached):
    def say(text):
        return ask(llm, attrs.evolve(PROMPT, messages=(Message("user", text),)))

    def work(child):
        texts = [f"{child}/{number}" for number in range(10)]
        return [say(text).text for text in texts] == texts and say("parent").cached == cached

    with served(echo, cache=tmp_path if cached else None) as (_, llm):
        say("parent")
        assert in_children(work) == [True] * 3
        assert say("again").text == "again" and say("2/9").cached == cached


def test_children_share_their_parents_budget():
    def work(_):
        for _ in range(10):
            with suppress(ProviderError):
                ask(llm)

    with served(ANSWER, budget=Budget(max_requests=8)) as (server, llm):
        ask(llm)
        in_children(work), work(0)
    assert len(server.requests) == 8


def test_each_worker_gets_a_sample_of_its_own(tmp_path):
    prompt = attrs.evolve(PROMPT, own_sample=True)
    with served("a", "b", "c", cache=tmp_path) as (_, llm):
        assert sorted(in_children(lambda _: ask(llm, prompt).text)) == ["a", "b", "c"]


class OneConnection:
    """Right between threads, and wrong after a fork."""

    def __init__(self, port):
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=2)
        self.lock = threading.Lock()

    def complete(self, prompt, *, timeout):
        with self.lock:
            body = json.dumps({"messages": [{"content": prompt.view}]}).encode()
            self.connection.request("POST", "/", body)
            return Completion(self.connection.getresponse().read().decode())

    def close(self):
        self.connection.close()


def test_the_check_catches_a_connection_that_children_share():
    with ModelServer(echo) as server, pytest.raises(AssertionError, match="forked children"):
        # Replies cross only by a race, so it gets several chances.
        for _ in range(20):
            check_llm_client(OneConnection(server.port), timeout=3)
