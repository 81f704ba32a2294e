"""What a publisher leaves, and what the console makes of it."""

import gc
import json
import os
import subprocess
import sys
import threading
import time

import pytest
from prometheus_client.parser import text_string_to_metric_families

import warcoach
from warcoach import Advisor, Observation, Policy, ProviderError, Setup, SetupError
from warcoach.adapters.llm import ScriptedClient
from warcoach.adapters.storage import live
from warcoach.adapters.storage.live import live_folder, sightings
from warcoach.adapters.wiring import open_game
from warcoach.tests.helpers.colony import COLONY, FORTIFY, GROW, Answers
from warcoach.tests.helpers.command import warcoach as command
from warcoach.tests.helpers.console import COLONY_GAME, wait_for
from warcoach.tests.helpers.llm_server import ModelServer

BOT = """
import sys, warcoach
advisor = warcoach.Advisor(warcoach.connect("fake"), warcoach.load_contract("warcraft"))
warcoach.publish(advisor)
if sys.stdin.readline().strip() == "crash":
    raise RuntimeError("a bug in the bot")
"""


@pytest.fixture(autouse=True)
def quick_polls(monkeypatch):
    monkeypatch.setattr(live, "POLL_SECONDS", 0.05)


def day(number):
    return lambda: Observation({"day": number}, totals={"crew": 6})


def entry_when(console, condition):
    return wait_for(lambda: next(filter(condition, console.get("live")["entries"]), None))


def states():
    return sorted(sighting.state for sighting in sightings(live_folder()))


def samples(console):
    families = text_string_to_metric_families(console.http.get("/metrics").text)
    return [sample for family in families for sample in family.samples]


def test_an_input_stands_beside_its_own_reply_while_the_next_is_in_flight(console):
    release = threading.Event()
    llm = Answers(GROW, lambda: release.wait() and FORTIFY)
    with Advisor(llm, COLONY, timeout=600) as advisor, warcoach.publish(advisor):
        wait_for(lambda: advisor.tick(0, day(1)))
        advisor.tick(20, day(2))
        status = entry_when(console, lambda e: e["status"]["asked"] == 2)["status"]
        assert (status["last_input"].splitlines()[0], status["last_reply"]) == ("day: 1", GROW)

        release.set()
        entry = entry_when(console, lambda e: e["status"]["ok"] == 2)
        assert entry["status"]["last_input"].startswith("day: 2")
        # With no tick since, the new plan has not come into force.
        assert entry["last_plan"] == {"stance": "fortify"}
        assert (entry["status"]["plan"], entry["status"]["plan_age"]) == ({"stance": "grow"}, 20)


@pytest.mark.parametrize(("second", "reply"), [("no idea", "no idea"), (ProviderError("x"), None)])
def test_a_failure_does_not_borrow_the_plan_or_reply_before_it(console, second, reply):
    with Advisor(Answers(GROW, second), COLONY, latency=0) as advisor, warcoach.publish(advisor):
        advisor.tick(0, day(1))
        advisor.tick(20, day(2))
        entry = entry_when(console, lambda e: e["status"]["failed"])
    assert entry["status"]["last_input"].startswith("day: 2")
    assert (entry["status"]["last_reply"], entry["last_plan"]) == (reply, None)


def test_a_policy_shows_its_repair_and_its_actions_and_ends_when_thrown_away(console):
    game = open_game("skirmish")
    match = game.start(game.resolve(Setup(game="skirmish")))
    while not match.awaits_actions:
        match.advance()
    turn = {"actions": [{"kind": "end_turn", "params": {}}]}
    policy = Policy(ScriptedClient(["gibberish", turn]), match.rulebook)
    warcoach.publish(policy, "duellist")
    view = policy.decide(match.observe()).view
    entry = entry_when(console, lambda e: e["status"]["turns"] == 1)
    assert (entry["kind"], entry["adviser"], entry["is_model"]) == ("policy", "scripted", False)
    assert (entry["last_plan"], entry["status"]["repairs"]) == (turn, 1)
    assert entry["status"]["last_input"].removeprefix(view).strip()
    del policy
    gc.collect()
    entry_when(console, lambda e: e["state"] == "ended")


def test_closing_the_advisor_ends_its_entry_and_its_thread():
    with Advisor(None, COLONY) as advisor:
        warcoach.publish(advisor)
        wait_for(lambda: states() == ["off"])
    wait_for(lambda: states() == ["ended"])
    wait_for(lambda: all(thread.name != "warcoach-publish" for thread in threading.enumerate()))


@pytest.mark.parametrize(("end", "state"), [("kill", "gone"), ("crash", "gone"), ("", "ended")])
def test_a_process_that_dies_is_gone(tmp_path, end, state):
    (tmp_path / "my_bot.py").write_text(BOT)
    with subprocess.Popen([sys.executable, tmp_path / "my_bot.py"], stdin=subprocess.PIPE) as bot:
        wait_for(lambda: states() == ["waiting"])
        if end == "kill":
            bot.kill()
        bot.communicate(f"{end}\n".encode())
    wait_for(lambda: states() == [state])
    entry = sightings(live_folder())[0].entry
    assert (entry.name, entry.advisor, entry.is_model) == ("my_bot.py", "fake", False)


def test_a_living_process_that_stops_reporting_is_silent():
    file = live.EntryFile(live_folder())
    entry = live.Entry(name="a", kind="advisor", advisor="m", is_model=True, pid=1, started=0.0)
    file.write(entry)
    os.utime(next(live_folder().glob("*.json")), (0, time.time() - 60))
    assert states() == ["silent"]
    file.write(entry)
    assert states() == ["off"]
    file.close()
    assert states() == ["gone"]


def test_play_publishes_with_no_flag(tmp_path):
    command("play", "--game", COLONY_GAME, "--llm", "fake", cwd=tmp_path)
    (sighting,) = sightings(live_folder())
    assert (sighting.state, sighting.entry.is_model) == ("ended", False)
    assert sighting.entry.status.asked > 1 and sighting.entry.status.last_reply


def test_a_new_publisher_clears_old_entries_and_nothing_else():
    with Advisor(None, COLONY) as advisor:
        warcoach.publish(advisor, "old").close()
        (live_folder() / "live-notes.json").write_text("{}")
        for path in live_folder().iterdir():
            os.utime(path, (0, 0))
        assert states() == []
        warcoach.publish(advisor, "new").close()
    assert [sighting.entry.name for sighting in sightings(live_folder())] == ["new"]
    assert sorted(path.suffix for path in live_folder().iterdir()) == [".json", ".json", ".lock"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes")
def test_only_its_user_can_read_an_entry():
    with Advisor(None, COLONY) as advisor:
        warcoach.publish(advisor).close()
    assert live_folder().stat().st_mode & 0o077 == 0
    assert next(live_folder().glob("*.json")).stat().st_mode & 0o077 == 0


def test_a_folder_that_cannot_be_written_is_logged_once_and_stops_nothing(monkeypatch):
    warnings = []
    monkeypatch.setattr(live.log, "warning", lambda *parts: warnings.append(parts))
    live_folder().write_text("a file is in the way")
    with Advisor(Answers(GROW), COLONY, latency=0) as advisor, warcoach.publish(advisor):
        wait_for(lambda: warnings)
        assert advisor.tick(0, day(1))
        live_folder().unlink()
        wait_for(lambda: states() == ["ok"])
    assert len(warnings) == 1


def test_a_disk_that_hangs_holds_up_no_tick(monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(live.EntryFile, "write", lambda *_: release.wait())
    with Advisor(Answers(GROW), COLONY, latency=0) as advisor, warcoach.publish(advisor):
        assert all(advisor.tick(seconds, day(seconds)) for seconds in range(100))
        release.set()


@pytest.mark.parametrize("text", ['{"format": "warcoach-live", "ver', "[]", "[" * 9999, ""])
def test_a_damaged_entry_is_marked_and_hides_no_other(console, text):
    with Advisor(None, COLONY) as advisor, warcoach.publish(advisor):
        wait_for(states)
        (live_folder() / "live-0123456789ab.json").write_text(text)
        damaged, sound = console.get("live")["entries"]
        assert (damaged["state"], sound["state"]) == ("damaged", "off")
        assert "live-0123456789ab.json" in damaged["damage"]
        assert [s.value for s in samples(console) if s.name == "warcoach_up"] == [0, 0]


def test_metrics_give_the_status_to_prometheus(console):
    name = 'bot "one" \\ two'
    with ModelServer(json.dumps({"stance": "grow", "crew": {"farm": 50, "mine": 0}})) as server:
        llm = warcoach.connect(
            "chat", base_url=server.url, model="stub", input_price=1e4, output_price=0
        )
        with Advisor(llm, COLONY, timeout=120, latency=0) as advisor:
            publication = warcoach.publish(advisor, name)
            advisor.tick(0, day(1))
            advisor.veto("stance", "not now")
            entry_when(console, lambda e: e["status"]["vetoed"])
            found = samples(console)
            publication.close()
        llm.close()
    assert {(s.labels["name"], s.labels["adviser"]) for s in found} == {(name, "stub")}
    values = {(s.name, *list(s.labels.values())[4:]): s.value for s in found}
    expected = {
        ("warcoach_up",): 1,
        ("warcoach_state", "ok"): 1,
        ("warcoach_state", "down"): 0,
        ("warcoach_requests_total",): 1,
        ("warcoach_vetoed_total", "stance"): 1,
        ("warcoach_corrections_total", "crew", "out_of_range"): 1,
        ("warcoach_tokens_total", "input"): 100,
        ("warcoach_cost_total",): 1.0,
    }
    assert {key: values[key] for key in expected} == expected
    assert samples(console) == []


def test_a_stand_in_is_never_up(console):
    llm = warcoach.connect("fake")
    with Advisor(llm, COLONY, latency=0) as advisor, warcoach.publish(advisor):
        advisor.tick(0, day(1))
        entry_when(console, lambda e: e["state"] == "ok")
        assert [s.value for s in samples(console) if s.name == "warcoach_up"] == [0]


@pytest.mark.parametrize("wrong", [None, "advisor", Advisor])
def test_publish_says_what_it_takes(wrong):
    with pytest.raises(SetupError, match="an Advisor or a Policy"):
        warcoach.publish(wrong)
