"""An alarm means what it says."""

import multiprocessing
import signal
import subprocess
import sys
import threading

import attrs
import pytest

import warcoach
from warcoach import Advisor, Observation, ProviderError, Status
from warcoach.adapters.storage import live
from warcoach.adapters.storage.live import live_folder, sightings
from warcoach.domain.llm.alarms import ALARMS, Entry, condition_of
from warcoach.domain.llm.status import BotErrors, Latency
from warcoach.tests.helpers.colony import COLONY, GROW, Answers
from warcoach.tests.helpers.command import warcoach as command
from warcoach.tests.helpers.console import wait_for

NOW = 1000.0
OK = Status(state="ok", last_input="day: 1", last_success=NOW, latency=Latency().add(1.0))
DOWN = attrs.evolve(OK, state="down", last_failure="refused", recent=(True, False))
FLAGGED = attrs.evolve(OK, flags={"constant": "the same"})
SLOW = attrs.evolve(OK, latency=Latency().add(16.0))
RAISING = BotErrors(count=3, last="KeyError", at=NOW - 149)
posix = pytest.mark.skipif(sys.platform == "win32", reason="it needs fork or signals")


def condition(status, alive=True, heard=NOW, is_model=True, **rest):
    known = {"name": "bot", "kind": "advisor", "advisor": "m", "pid": 1, "started": 0.0}
    entry = Entry(status=status, is_model=is_model, **known, **rest)
    return condition_of(entry, alive=alive, heard=heard, now=NOW)


@pytest.mark.parametrize(
    ("status", "signs", "state", "label"),
    [
        (OK, {}, "ok", "ok"),
        (OK, {"heard": NOW - 14, "last_tick": NOW - 28, "asked_at": NOW - 14}, "ok", "ok"),
        (OK, {"ended": True, "crash": "KeyError"}, "gone", "gone"),
        (OK, {"alive": False}, "gone", "gone"),
        (DOWN, {"alive": False, "ended": True, "heard": 0.0}, "ended", "ended"),
        (DOWN, {"heard": NOW - 16, "last_tick": 1.0}, "silent", "silent"),
        (DOWN, {"last_tick": NOW - 16}, "stalled", "stalled"),
        (OK, {"last_tick": NOW - 16, "is_model": False}, "stalled", "stalled"),
        (DOWN, {}, "down", "down"),
        (DOWN, {"asked_at": NOW - 99}, "down", "down"),
        (DOWN, {"server": "back"}, "waiting", "waiting"),
        (OK, {"server": "lost"}, "down", "down"),
        (OK, {"server": "back"}, "ok", "ok"),
        (Status(state="down", last_failure="observe() failed"), {}, "broken", "broken"),
        (OK, {"bot_errors": RAISING, "is_model": False}, "broken", "broken"),
        (OK, {"bot_errors": RAISING, "ended": True}, "gone", "gone"),
        (OK, {"bot_errors": attrs.evolve(RAISING, count=2)}, "ok", "raised"),
        (OK, {"bot_errors": attrs.evolve(RAISING, at=NOW - 151)}, "ok", "ok"),
        (OK, {"bot_errors": BotErrors(stopped="It gave up.")}, "broken", "broken"),
        (OK, {"asked_at": NOW - 16}, "hung", "hung"),
        (SLOW, {"asked_at": NOW - 20}, "ok", "ok"),
        (SLOW, {"asked_at": NOW - 25}, "ok", "slow"),
        (SLOW, {"asked_at": NOW - 33}, "hung", "hung"),
        (Status(state="waiting"), {"asked_at": NOW - 16}, "waiting", "slow"),
        (Status(state="waiting"), {"asked_at": NOW - 61}, "hung", "hung"),
        (FLAGGED, {}, "ok", "flagged"),
        (FLAGGED, {"is_model": False}, "ok", "no model"),
        (Status(), {}, "off", "no model"),
        (attrs.evolve(OK, last_success=NOW - 301), {}, "ok", "idle"),
        (Status(state="waiting"), {}, "waiting", "waiting"),
    ],
)
def test_the_state_follows_from_the_process_the_ticks_and_the_model(status, signs, state, label):
    found = condition(status, **signs)
    assert (found.state, found.label) == (state, label)
    assert found.reason or state not in ALARMS
    assert not (found.reason and label in ("ok", "ended"))


@pytest.mark.parametrize(
    ("requests", "alarms"),
    [
        (".u.u.uu.u.", "          "),
        (".uuu..", "   !  "),
        (".uuu.u.u.uu.....", "   ! !!!!!!!!!! "),
        (".xxxx.", " !!!! "),
        (".x.x.x.x.", " !       "),
    ],
)
def test_failures_now_and_then_do_not_make_an_alarm_flap(requests, alarms):
    answers = {".": GROW, "u": "no idea", "x": ProviderError("no reply")}
    shown = ""
    with Advisor(Answers(*map(answers.get, requests)), COLONY, latency=0) as advisor:
        for number in range(len(requests)):
            advisor.tick(20 * number, Observation)
            shown += "!" if condition(advisor.status()).state in ALARMS else " "
    assert shown == alarms


def only():
    (sighting,) = sightings(live_folder())
    return sighting


def in_a_with():
    with Advisor(None, COLONY) as advisor:
        warcoach.publish(advisor)
        raise KeyError("a bug")


def with_a_logged_exit():
    advisor = Advisor(None, COLONY)
    warcoach.publish(advisor)
    try:
        raise KeyError("a bug")
    except KeyError:
        sys.exit(1)
    finally:
        advisor.close()


def cleanly():
    warcoach.publish(Advisor(None, COLONY))


def cleanly_and_still_in_use(kept=[]):  # noqa: B006
    kept.append(Advisor(None, COLONY))
    warcoach.publish(kept[0])


@pytest.mark.parametrize("bot", [in_a_with, with_a_logged_exit])
def test_a_crash_is_gone_though_the_process_lives_on(bot):
    with pytest.raises((KeyError, SystemExit)):
        bot()
    assert only().state == "gone" and "KeyError: 'a bug'" in only().condition.reason


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@posix
@pytest.mark.parametrize(
    ("bot", "state"), [(cleanly, "ended"), (cleanly_and_still_in_use, "ended"), (in_a_with, "gone")]
)
def test_a_forked_worker_says_how_it_ended(bot, state):
    worker = multiprocessing.get_context("fork").Process(target=bot)
    worker.start()
    worker.join()
    assert only().state == state


@posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_match_that_is_told_to_stop_has_ended(tmp_path, name):
    number = getattr(signal, name)
    play = [sys.executable, "-m", "warcoach", "play", "--realtime", "--json"]
    with subprocess.Popen(
        play, cwd=tmp_path, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)
    ) as match:
        try:
            wait_for(lambda: any(one.entry.status.ok for one in sightings(live_folder())))
        finally:
            match.send_signal(number)
    assert (match.returncode, only().state) == (-number, "ended")


def test_a_paused_clock_and_a_slow_reply_are_still_ticks():
    release = threading.Event()
    with Advisor(Answers(GROW, lambda: release.wait() and GROW), COLONY, latency=0) as advisor:
        advisor.tick(0, Observation)
        assert advisor.has_ticked() and not advisor.has_ticked()
        for paused in (0, None):
            advisor.tick(paused, Observation)
            assert advisor.has_ticked()
        waiting = threading.Thread(target=advisor.tick, args=(20, Observation))
        waiting.start()
        wait_for(lambda: advisor.status().asked == 2)
        during = [advisor.has_ticked(), advisor.has_ticked()]
        release.set()
        waiting.join()
    assert during == [True, True]


def test_a_coached_bot_that_publishes_is_one_entry_and_in_a_study_none(tmp_path):
    (tmp_path / "bot.py").write_text(
        "import warcoach\nfrom openwar3 import Bot\n"
        "class Mine(warcoach.Coached, Bot):\n"
        "    def on_start(self, g):\n"
        "        super().on_start(g)\n"
        "        warcoach.publish(self.advisor, 'mine')\n"
    )
    warcoach.play(llm="fake", bot=str(tmp_path / "bot.py"), minutes=0.1)
    assert not sightings(live_folder())
    command("play", "--bot", "bot.py", "--llm", "fake", "--minutes", "0.1", cwd=tmp_path)
    assert (only().entry.name, only().entry.advisor, only().state) == ("mine", "fake", "ended")


def test_a_failure_is_shown_as_it_was_logged_and_a_long_reply_keeps_its_end():
    failure = ProviderError("run `serve --model M`, or correct --base-url")
    long = "x" * live.MAX_TEXT + GROW
    with Advisor(Answers(failure, long), COLONY, latency=0) as advisor:
        warcoach.publish(advisor)
        advisor.tick(0, Observation)
        advisor.tick(20, Observation)
    status = only().entry.status
    assert status.last_failure.endswith("run `serve --model M`, or correct --base-url")
    assert status.last_reply.endswith(GROW) and "characters left out" in status.last_reply
