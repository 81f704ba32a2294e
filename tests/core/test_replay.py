import json
from pathlib import Path

import pytest

from warcoach import JsonlSink, ProviderError, Setup, SetupError
from warcoach.adapters.storage.replay_file import read_replay
from warcoach.application.match.run import play
from warcoach.tests.helpers.colony import FORTIFY, GROW, Answers, ColonyGame
from warcoach.tests.helpers.replays import verified

SETUP = Setup(game="colony", seed=3)


def record(folder, *, live=False):
    llm = Answers(GROW, ProviderError("busy"), "\ud800 no", FORTIFY, GROW)
    with JsonlSink.in_folder(folder, "colony") as sink:
        result = play(ColonyGame(), SETUP, llm, sink=sink, speed=500 if live else None)
    return sink.path, result


def check(path):
    return verified(path, ColonyGame())


def test_advice_changes_the_match_and_a_dead_model_does_not():
    def final_hash(llm):
        return play(ColonyGame(), SETUP, llm).state_hash

    assert (
        final_hash(Answers(ProviderError("dead"))) == final_hash(None) != final_hash(Answers(GROW))
    )


@pytest.mark.parametrize("live", [False, True])
def test_a_match_repeats_with_no_model(tmp_path, live):
    path, result = record(tmp_path, live=live)
    assert check(path).verdict == "identical"
    assert read_replay(path).end.state_hash == result.state_hash


@pytest.mark.parametrize(
    ("kind", "change", "named"),
    [
        ("state", {"hash": "other"}, "state.hash"),
        ("ask", {"view": "food: 99"}, "ask.view"),
        ("reply", {"plan": {"stance": "fortify"}}, "reply.plan.stance"),
        ("verdict", {"adopted": False}, "verdict.adopted"),
        ("end", {"result": "draw"}, "end.result"),
    ],
)
def test_the_first_divergence_is_named(tmp_path, kind, change, named):
    path, _ = record(tmp_path)
    records = [json.loads(line) for line in path.read_text().splitlines()]
    changed = next(record for record in records if record["t"] == kind)
    changed.update(change)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    found = check(path)
    assert (found.verdict, found.tick) == ("diverged", changed["tick"])
    assert named in found.detail


def test_a_file_cut_anywhere_verifies_as_far_as_it_goes(tmp_path):
    path, _ = record(tmp_path)
    whole = path.read_bytes()
    for length in range(0, len(whole) - 1, 37):
        path.write_bytes(whole[:length])
        found = check(path)
        assert found.verdict == "incomplete"
        lines = whole[: length + 1].split(b"\n")[1:-1]
        assert found.records == sum(b'"t":"frames"' not in line for line in lines)


def test_a_file_saved_again_on_windows_still_verifies(tmp_path):
    path, _ = record(tmp_path)
    path.write_text(path.read_text() + "\n", encoding="utf-8-sig", newline="\r\n")
    assert check(path).verdict == "identical"


def test_records_after_the_end_are_a_divergence(tmp_path):
    path, _ = record(tmp_path)
    path.write_text(path.read_text() + path.read_text().splitlines()[1] + "\n")
    assert "goes on after the end" in check(path).detail


def test_no_run_overwrites_an_earlier_one(tmp_path):
    paths = {record(tmp_path)[0] for _ in range(3)}
    assert len(paths) == 3
    with pytest.raises(SetupError, match="exists"):
        JsonlSink(paths.pop())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hello\n", "not a warcoach replay"),
        ('{"t": "header", "format": "warcoach-replay", "version": 99}\n', "Upgrade warcoach"),
    ],
)
def test_other_files_are_refused(tmp_path, text, message):
    (tmp_path / "other").write_text(text)
    with pytest.raises(SetupError, match=message):
        read_replay(tmp_path / "other")


def test_a_replay_of_format_1_still_opens_and_repeats():
    path = Path(__file__).with_name("replay_format_1.jsonl")
    assert (check(path).verdict, read_replay(path).end.result) == ("identical", "win")


@pytest.mark.parametrize("start", [b'{"t":"stote",', b'{"u":"state",', b'{"t":["state"],'])
def test_a_line_of_no_known_type_is_damage(tmp_path, start):
    path, _ = record(tmp_path)
    header, state, *rest = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join([header, state.replace(b'{"t":"state",', start), *rest]))
    assert (check(path).verdict, read_replay(path).damage) == ("incomplete", "line 2 is damaged")
