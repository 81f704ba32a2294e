"""An Arena replay proves its match, and shows it."""

import json

import pytest

from warcoach.adapters.arena.backends import open_backend
from warcoach.adapters.storage.replay_file import read_replay
from warcoach.application.arena.replay import arena_turns
from warcoach.application.match.verify import rerun, verify
from warcoach.domain.arena.rules import MatchRules
from warcoach.domain.replay.records import TickRecord
from warcoach.tests.helpers.arena import PATIENT, live, march, play_at


@pytest.fixture(scope="module")
def match(tmp_path_factory):
    def think(obs):
        return [*march(obs), "<b>junk</b>", {"do": "stop", "unit": 999}, {}, {}]

    rules = MatchRules(
        lockstep=True, actions_per_tick=4, actions_per_minute=10, wait_seconds=PATIENT
    )
    with live(tmp_path_factory.mktemp("match"), "remote", "idle", rules, 2) as (urls, result):
        seen = play_at(urls[0], think)
        return result(), seen


def altered(match, tmp_path, change):
    with open(match[0].replay) as file:  # noqa: PTH123
        records = [json.loads(line) for line in file]
    change(records)
    path = tmp_path / "altered.jsonl"
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return read_replay(path)


def test_a_replay_holds_every_action_and_its_result(match):
    recording = read_replay(match[0].replay)
    assert verify(recording, None, open_backend).verdict == "identical"
    first = recording.of_type(TickRecord)[0].slots[0]
    assert [reason.partition(":")[0] for reason in first["results"]] == [
        *("accepted", "malformed", "not_owner", "malformed")
    ]
    assert (first["actions"][0]["do"], first["cut"], first["units"]) == ("move", 1, 6)


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (lambda r: r[1]["slots"][0]["actions"][0].update(x=-9000), "state_hash"),
        (lambda r: r[2]["slots"][1]["res"].update(gold=9), "slots.2.res.gold is 9"),
        (lambda r: r[-1].update(winner=2), "winner"),
        (lambda r: r[0]["setup"].update(seed=2), "hash"),
        (lambda r: r[3]["slots"][0].update(cut=10**12), "tick.slots.1"),
        (lambda r: r.pop(4), "at tick"),
        (lambda r: r.pop(-2), 'the match gives "tick"'),
        (lambda r: r.append(r[-1]), "goes on after the end"),
    ],
)
def test_a_changed_replay_diverges(match, tmp_path, change, why):
    found = verify(altered(match, tmp_path, change), None, open_backend)
    assert found.verdict == "diverged" and why in found.detail


def test_a_cut_replay_is_verified_and_drawn_as_far_as_it_goes(match, tmp_path):
    recording = altered(match, tmp_path, lambda records: records.__delitem__(slice(8, None)))
    found = verify(recording, None, open_backend)
    assert (found.verdict, found.records) == ("incomplete", 7)
    assert len(list(rerun(recording, None, open_backend)[1])) == 7


def test_scenes_show_the_units_moving(match):
    recording = read_replay(match[0].replay)
    first, *_, last = (
        (seconds, field.scene(), field.board())
        for seconds, field in rerun(recording, None, open_backend)[1]
    )
    assert last[0] == 2.0
    walks = [
        (before.side, before.kind)
        for before, after in zip(first[1].pieces, last[1].pieces, strict=True)
        if abs(after.x - before.x) + abs(after.y - before.y) > 2
    ]
    assert set(walks) == {(0, "worker")}
    assert len(first[2].rows) > 50


def test_a_replay_gives_back_each_whole_observation(match):
    turns = list(arena_turns(read_replay(match[0].replay), open_backend, 0))
    assert [json.loads(json.dumps(obs)) for obs, _ in turns] == match[1]
    assert turns[0][1].actions[0].do == "move"
