"""The total deadline, closing, retries, and a server that dies and returns."""

import pickle
import shutil
import socket
import ssl
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from email.utils import formatdate

import attrs
import pytest

from warcoach import (
    Advisor,
    Completion,
    Message,
    Observation,
    ProviderError,
    ProviderTimeout,
    ServerBlocked,
    ServerUnavailable,
)
from warcoach.adapters.llm import connect
from warcoach.adapters.llm.address import Address
from warcoach.adapters.llm.retry import RetryPolicy
from warcoach.adapters.llm.transport import proxy_for
from warcoach.tests.helpers.llm_server import DRIP_BODY, DRIP_HEADERS, HANG, ModelServer, error
from warcoach.tests.helpers.prompts import (
    ANSWER,
    CONTRACT,
    PATIENT,
    PROMPT,
    ask,
    client_threads,
    failure_of,
    served,
)
from warcoach.tests.helpers.waiting import wait_for

STALLS = [HANG, DRIP_HEADERS, DRIP_BODY]


@pytest.mark.parametrize("stall", STALLS)
def test_a_stalled_request_is_cut_at_the_deadline_and_leaves_nothing(stall):
    before = client_threads()
    with served(ANSWER, stall) as (server, llm):
        ask(llm)
        assert isinstance(failure_of(llm, timeout=0.3), ProviderTimeout)
        wait_for(lambda: client_threads() <= before)
        assert len(server.requests) == 1 or server.hung_up.wait(PATIENT)
        server.script = [ANSWER]
        assert ask(llm).text == ANSWER


def test_a_slow_name_lookup_is_within_the_deadline(monkeypatch):
    release, lookup = threading.Event(), socket.getaddrinfo
    with served(ANSWER) as (_, llm):
        monkeypatch.setattr(socket, "getaddrinfo", lambda *a: release.wait(PATIENT) and lookup(*a))
        assert isinstance(failure_of(llm, timeout=0.1), ProviderTimeout)
        release.set()


@pytest.mark.parametrize("stall", [*STALLS, error(429, "wait", {"Retry-After": "600"})])
def test_close_ends_a_call_in_flight(stall):
    before = client_threads()
    with ThreadPoolExecutor(1) as pool, served(stall) as (server, llm):
        call = pool.submit(failure_of, llm, timeout=3600)
        wait_for(lambda: server.requests)
        llm.close()
        assert "closed" in str(call.result(PATIENT))
        wait_for(lambda: client_threads() <= before)


def test_a_cold_model_keeps_its_first_connection_past_the_deadline():
    with served(HANG) as (server, llm):
        assert "may still be loading" in str(failure_of(llm, timeout=0.2))
        wait_for(lambda: server.requests)
        server.script = [ANSWER]
        assert ask(llm).text == ANSWER
        assert not server.hung_up.is_set()
        llm.close()
        assert server.hung_up.wait(PATIENT)


def test_the_wait_for_a_cold_model_has_an_end(tmp_path):
    (tmp_path / "p.toml").write_text("[brief]\nwarm_up = 0.5")
    with served(DRIP_BODY, name="brief", profiles=tmp_path / "p.toml") as (server, llm):
        failure_of(llm, timeout=0.2)
        assert server.hung_up.wait(PATIENT)


def test_one_connection_serves_many_calls_and_threads_get_their_own_replies():
    def echo(llm, text):
        return ask(llm, attrs.evolve(PROMPT, messages=(Message("user", text),))).text

    texts = [str(number) for number in range(40)]
    with served(lambda request: request.body["messages"][0]["content"]) as (server, llm):
        assert [echo(llm, text) for text in texts[:5]] == texts[:5]
        assert server.connections == 1
        with ThreadPoolExecutor(8) as pool:
            assert list(pool.map(lambda text: echo(llm, text), texts)) == texts


def test_retry_after_is_waited_for():
    with served(error(429, "wait", {"Retry-After": "0.3"}), ANSWER) as (_, llm):
        started = time.monotonic()
        assert ask(llm).text == ANSWER
        assert time.monotonic() - started >= 0.29


@pytest.mark.parametrize("as_date", [False, True])
def test_a_retry_after_past_the_deadline_fails_now_and_holds_later_calls(as_date):
    wait = formatdate(time.time() + 900, usegmt=True) if as_date else "900"
    with served(error(429, "wait", {"Retry-After": wait}), ANSWER) as (server, llm):
        assert "rate limit" in str(failure_of(llm))
        assert all("not asked again for" in str(failure_of(llm)) for _ in range(50))
    assert len(server.requests) == 1


def test_a_dead_server_is_picked_up_when_it_returns():
    with served(ANSWER) as (server, llm):
        ask(llm)
        server.close()
        assert all("start the server" in str(failure_of(llm)) for _ in range(6))
        with ModelServer(ANSWER, port=server.port):
            replies = []
            for _ in range(10):
                with suppress(ProviderError):
                    replies.append(ask(llm))
    assert len(replies) >= 6


def asked_at(moments, failure):
    """When a pacer lets a failing request through, for calls at these clock readings."""
    now, sent = 0.0, []

    def attempt():
        sent.append((number, now))
        raise failure

    retries = RetryPolicy(pause=lambda seconds: None, clock=lambda: now)
    for number, now in enumerate(moments):  # noqa: B007
        with pytest.raises(ProviderError):
            retries.run(attempt, now + 8)
    return sent


def test_pauses_double_in_seconds_and_in_calls():
    dead = ServerBlocked("dead")
    live = [now for _, now in asked_at(range(0, 320, 20), dead)]
    assert live == [0, 20, 40, 60, 80, 100, 140, 200, 260]
    headless = [number for number, _ in asked_at([0] * 120, dead)]
    assert headless == [0, 1, 3, 6, 11, 20, 37, 70, 103]


def test_a_prompt_that_does_not_fit_is_no_outage():
    assert len(asked_at([0] * 9, ProviderError("too long"))) == 9


def test_a_call_skipped_after_timeouts_is_no_timeout_and_names_the_next_try():
    def late():
        raise ProviderTimeout("late")

    retries = RetryPolicy(pause=lambda seconds: None, clock=lambda: 0)
    for attempt in (late, late):
        with pytest.raises(ProviderTimeout):
            retries.run(attempt, 8)
    with pytest.raises(ServerUnavailable) as caught:
        retries.run(lambda: Completion("never asked"), 8)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (type(error), error.skipped, error.retry_after) == (ServerUnavailable, True, 2)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_loopback_skips_the_proxy(host, monkeypatch):
    with ModelServer("from the proxy") as proxy, ModelServer(ANSWER) as server:
        for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, proxy.origin)
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        with closing(connect("chat", base_url=f"http://{host}:{server.port}")) as llm:
            assert ask(llm).text == ANSWER
        assert proxy_for(Address("http://model.example/v1", "")) == proxy.origin
        monkeypatch.setenv("no_proxy", "model.example")
        assert proxy_for(Address("http://model.example/v1", "")) is None


def test_localhost_also_finds_a_server_on_ipv6_only():
    try:
        socket.getaddrinfo("localhost", None, socket.AF_INET6)
        server = ModelServer(ANSWER, host="::1")
    except OSError:
        pytest.skip("no IPv6 loopback")
    with server, closing(connect("chat", base_url=f"http://localhost:{server.port}")) as llm:
        assert ask(llm).text == ANSWER


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_tls_is_verified_and_a_drip_over_it_is_cut(tmp_path, monkeypatch):
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem "
        "-out cert.pem -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    with ModelServer(ANSWER, DRIP_BODY, tls=tls) as server:
        with closing(connect("chat", base_url=server.url)) as llm:
            assert "SSL_CERT_FILE" in str(failure_of(llm))
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert.pem"))
        with closing(connect("chat", base_url=server.url)) as llm:
            assert ask(llm).text == ANSWER
            assert isinstance(failure_of(llm, timeout=0.3), ProviderTimeout)
            assert len(server.requests) == 1 or server.hung_up.wait(PATIENT)


def test_a_skipped_request_is_counted_apart_with_the_time_of_the_next_try():
    with served(HANG) as (_, llm), Advisor(llm, CONTRACT, 1, 0.05, latency=0) as advisor:
        for second in range(300):
            advisor.tick(second, Observation)
            if (status := advisor.status()).skipped:
                break
    assert (status.skipped, status.timeouts) == (1, status.failed - 1)
    assert 0 < status.next_try - status.last_failure_at <= 60


@pytest.mark.parametrize("latency", [None, 0])
def test_a_profile_needs_no_thread_to_keep_an_advisor_to_its_deadline(latency):
    before = set(threading.enumerate())
    with served(HANG) as (_, llm), Advisor(llm, CONTRACT, 1, 0.05, latency=latency) as advisor:
        advisor.tick(0, Observation)
        wait_for(lambda: advisor.status().timeouts)
        names = {thread.name for thread in set(threading.enumerate()) - before}
    assert "warcoach-request" not in names
