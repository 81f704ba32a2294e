"""Live matches over loopback, against bots that misbehave."""

import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from warcoach.adapters.arena import client
from warcoach.adapters.arena import server as meter
from warcoach.adapters.arena.bots import HEAD_BYTES, TAIL_BYTES, BotLog
from warcoach.adapters.arena.client import play_slot
from warcoach.adapters.arena.server import MOST_HANDSHAKES, REPLACED
from warcoach.adapters.storage.replay_file import read_replay
from warcoach.application.arena.live import BotSession
from warcoach.domain.arena.rules import MAX_MESSAGE_BYTES, MatchRules
from warcoach.domain.errors import SetupError
from warcoach.domain.replay.records import TickRecord
from warcoach.tests.helpers.arena import (
    LOCKSTEP,
    PATIENT,
    act_of,
    answer,
    join,
    live,
    march,
    new_referee,
    play_at,
    play_out,
    receive,
)
from warcoach.tests.helpers.replays import verified


@pytest.fixture(scope="module")
def clean_hash():
    """Of a second in which both bots `march` on every tick."""
    referee = new_referee(seed=1, minutes=1 / 60)
    while referee.result is None:
        referee.play([act_of(referee, march(referee.observe(slot))) for slot in (0, 1)])
    return referee.field.state_hash()


def against_a_good_bot(folder, misbehave, **match):
    with live(folder, **match) as (urls, result), ThreadPoolExecutor(1) as pool:
        good = pool.submit(play_at, urls[0])
        misbehave(urls[1])
        report = result()
    assert [obs["tick"] for obs in good.result()] == list(range(5))
    assert (report.skipped[0], report.faults[0]) == (0, 0)
    assert verified(report.replay).verdict == "identical"
    return report


def test_a_lockstep_match_is_the_same_however_slow_a_bot_is(tmp_path, clean_hash):
    def dawdle(obs):
        time.sleep(0.3 * (obs["tick"] % 2))
        return march(obs)

    assert against_a_good_bot(tmp_path, lambda url: play_at(url, dawdle)).state_hash == clean_hash


def test_malformed_messages_are_dropped_and_explained(tmp_path, clean_hash):
    junk = ["", "{", "null", b"\xff\x00", "[" * 5000, '{"t":"act","tick":NaN}', '{"t":"act"}']

    def babble(url):
        with join(url) as connection:
            obs = receive(connection, "obs")
            for message in junk:
                connection.send(message)
            answer(connection, obs, march(obs))
            assert "tick is the whole number" in play_out(connection)[0]["fault"]

    report = against_a_good_bot(tmp_path, babble)
    assert (report.state_hash, report.faults[1]) == (clean_hash, len(junk))
    assert "it is not JSON" in Path(report.logs[1]).read_text()
    assert not Path(report.logs[0]).read_text()


def test_a_huge_message_closes_the_connection_and_the_bot_may_return(tmp_path, clean_hash):
    def shout(url):
        with join(url) as connection, pytest.raises(ConnectionClosed):
            receive(connection, "obs")
            connection.send("x" * (8 * MAX_MESSAGE_BYTES))
            connection.recv(PATIENT)
        play_at(url)

    report = against_a_good_bot(tmp_path, shout)
    assert report.state_hash == clean_hash
    assert "exceeds limit" in Path(report.logs[1]).read_text()


@pytest.mark.parametrize("frame", [b"\x81\x80\0\0\0\0", b"\x89\x80\0\0\0\0"], ids=["text", "ping"])
def test_a_flood_is_read_at_a_limited_pace(tmp_path, monkeypatch, frame):
    read = []
    process = meter.MeteredConnection.process_event
    monkeypatch.setattr(
        meter.MeteredConnection, "process_event", lambda *a: (read.append(1), process(*a))
    )

    def flood(url):
        with join(url) as connection, suppress(ConnectionClosed, OSError):
            while (obs := receive(connection, "obs"))["tick"] < 4:
                answer(connection, obs)
            connection.socket.sendall(frame * 15_000)
            while len(read) < 400:
                time.sleep(0.05)

    started = time.monotonic()
    with live(tmp_path, rules=LOCKSTEP) as (urls, result):
        with ThreadPoolExecutor(1) as pool:
            good = pool.submit(play_at, urls[0])
            flood(urls[1])
            play_at(urls[1])
        assert len(good.result()) == 5 and result().skipped == [0, 0]
    burst = meter.MOST_CREDITS + meter.SLICE_BYTES // len(frame) + 100
    assert len(read) <= burst + meter.CREDITS_PER_SECOND * (time.monotonic() - started)


def test_a_late_act_is_dropped(tmp_path):
    with live(tmp_path, "idle", rules=MatchRules()) as (urls, result), join(urls[1]) as connection:
        earlier = receive(connection, "obs")
        assert earlier["deadlineMs"] == 180
        with suppress(ConnectionClosed):
            while (obs := receive(connection, "obs"))["t"] != "end":
                answer(connection, earlier, march(earlier))
                earlier = obs
        report = result()
    ticks = read_replay(report.replay).of_type(TickRecord)
    assert report.skipped == [0, 5]
    assert [tick.slots[1]["actions"] for tick in ticks] == [None] * 5


def test_real_time_is_never_faster_than_the_clock(tmp_path):
    started = time.monotonic()
    with live(tmp_path, "idle", "idle", rules=MatchRules()) as (_, result):
        assert result().game_seconds == 1
    assert time.monotonic() - started > 1.7


def test_a_silent_bot_costs_lockstep_one_timeout(tmp_path):
    rules = MatchRules(lockstep=True, wait_seconds=0.2)
    with live(tmp_path, "idle", rules=rules, seconds=20) as (urls, result), join(urls[1]):
        report = result()
    assert report.skipped == [0, 100]
    assert Path(report.logs[1]).read_text().count("No act for tick") == 1


def test_a_match_starts_without_a_bot_that_never_joins(tmp_path):
    with live(tmp_path, "idle", join_seconds=0.1) as (_, result):
        assert result().skipped == [0, 5]


def test_a_bot_may_reconnect_and_its_newest_connection_plays(tmp_path, clean_hash):
    def come_and_go(url):
        with join(url) as connection:
            first = receive(connection, "obs")
            answer(connection, first, march(first))
            waiting = receive(connection, "obs")
        with join(url) as stale:
            assert receive(stale, "hello")["me"] == 2
            assert receive(stale, "obs") == waiting
            with join(url) as fresh:
                with pytest.raises(ConnectionClosed) as closed:
                    stale.recv(PATIENT)
                assert closed.value.rcvd.code == REPLACED
                play_out(fresh)

    assert against_a_good_bot(tmp_path, come_and_go).state_hash == clean_hash


class Marcher:
    errors, last_error = 0, ""

    def __init__(self, hello):
        self.ticks = []

    def see(self, obs):
        self.obs = obs

    def act(self):
        self.ticks.append(self.obs["tick"])
        return march(self.obs)

    def finish(self, end):
        assert self.ticks == list(range(5))


def test_the_python_client_reconnects_and_thinks_once_a_tick(tmp_path, monkeypatch, clean_hash):
    opened, connect = [], client._connect
    monkeypatch.setattr(client, "_connect", lambda *a: opened.append(connect(*a)) or opened[-1])

    class Unlucky(Marcher):
        def act(self):
            if self.obs["tick"] == 2:
                opened[0].socket.shutdown(socket.SHUT_RDWR)
            return super().act()

    report = against_a_good_bot(tmp_path, lambda url: play_slot(url, Unlucky))
    assert (report.state_hash, len(opened)) == (clean_hash, 2)


def test_only_the_token_opens_a_slot(tmp_path, clean_hash):
    def knock(url):
        base, _, token = url.partition("=")
        for wrong in (base.partition("?")[0], f"{base}=", f"{base}={token[:-1]}", f"{base}=%ff"):
            with pytest.raises(InvalidStatus, match="403"), join(wrong):
                pass
        with pytest.raises(SetupError, match="does not know this token"):
            play_slot(f"{base}=x", Marcher)
        play_at(url)
        tokens.append(token)

    tokens = []
    assert against_a_good_bot(tmp_path, knock).state_hash == clean_hash
    assert not any(tokens[0] in path.read_text() for path in tmp_path.iterdir())


def test_connections_that_say_nothing_keep_no_bot_out(tmp_path):
    with live(tmp_path, "idle") as (urls, result), ExitStack() as opened:
        where = urlsplit(urls[1])
        mutes = [
            opened.enter_context(socket.create_connection((where.hostname, where.port), PATIENT))
            for _ in range(MOST_HANDSHAKES + 5)
        ]
        with suppress(ConnectionResetError):
            assert mutes[0].recv(1) == b""
        assert len(play_at(urls[1])) == 5
        assert result().skipped == [0, 0]


def test_joining_again_and_again_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("warcoach.adapters.arena.server.JOIN_SECONDS", PATIENT)
    monkeypatch.setattr("warcoach.adapters.arena.server.MOST_JOINS", 1)
    with live(tmp_path, "idle") as (urls, result), join(urls[1]) as connection:
        with pytest.raises(InvalidStatus, match="429"), join(urls[1]):
            pass
        play_out(connection)
        assert result().skipped == [0, 0]


def test_acts_cannot_fill_the_replay():
    notes = []
    session = BotSession({"timeLimitMs": 60_000}, LOCKSTEP, notes.append)
    for tick in range(17):
        session.show({"tick": tick})
        session.receive({"t": "act", "tick": tick, "actions": [{}]}, MAX_MESSAGE_BYTES)
    assert ["used up their bytes" in note for note in notes] == [True]


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS has only 127.0.0.1")
def test_a_friendly_game_is_reached_only_where_the_host_listens(tmp_path):
    elsewhere = "127.0.0.3"  # not .1, where any other connection may hold the same port
    for listen in ("127.0.0.1", "127.0.0.2"):
        named = {} if listen == "127.0.0.1" else {"listen": listen}
        with live(tmp_path, "idle", **named) as (urls, result), socket.socket() as other:
            assert urlsplit(urls[1]).hostname == listen
            # The same port is free on the other address, so the referee is not there.
            other.bind((elsewhere, urlsplit(urls[1]).port))
            assert len(play_at(urls[1])) == 5
            assert read_replay(result().replay).header.arena.rated is False


def test_a_log_keeps_its_start_and_its_end(tmp_path):
    log = BotLog(tmp_path / "log")
    for part in (b"first", *[b"." * 50_000] * 60, b"Traceback"):
        log.write(part)
    log.close()
    kept = log.path.read_bytes()
    assert kept.startswith(b"first") and kept.endswith(b"Traceback") and b"left out" in kept
    assert len(kept) < HEAD_BYTES + TAIL_BYTES + 100


def test_a_crash_is_counted_and_not_waited_for(tmp_path):
    script = tmp_path / "crash.py"
    script.write_text("print('about to'); raise KeyError('oops')")
    with live(tmp_path, "idle", f'cmd:"{sys.executable}" "{script}"') as (_, result):
        report = result()
    text = Path(report.logs[1]).read_text()
    assert report.errors == [0, 1]
    assert "about to" in text and "KeyError: 'oops'" in text and "ended with code 1" in text
    assert script.name not in Path(report.replay).read_text()
