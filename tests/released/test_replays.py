"""The release's replays still verify, fork and export."""

import re

import pytest

from warcoach.tests.released.scenarios import expected, fork, pick, read_lines, run


@pytest.mark.parametrize(("name", "state_hash"), expected("hashes").items())
def test_a_replay_verifies_as_identical(folder, name, state_hash):
    if name == "openspiel":
        pytest.importorskip("pyspiel")
    result = run(folder, f"replay replays/{name}.jsonl")
    assert (result["verdict"], result["state_hash"]) == ("identical", state_hash)


@pytest.mark.parametrize("name", ["rts-live", "rts-bot-file"])
def test_fork_lists_the_recorded_decisions(folder, name):
    records = read_lines(folder / f"replays/{name}.jsonl")
    plans = [record["plan"] for record in records if record["t"] == "reply"]
    listed = run(folder, f"fork replays/{name}.jsonl --run-bots")
    assert listed["state_hash"] == expected("hashes")[name]
    assert [decision["choice"] for decision in listed["decisions"]] == plans != []


@pytest.mark.parametrize(("name", "released"), expected("forks").items())
def test_a_changed_decision_plays_on_as_in_the_release(folder, name, released):
    assert pick([fork(folder, name)], [released]) == [released]


def test_export_gives_the_prompts_as_they_were_sent(folder):
    pytest.importorskip("pyspiel")
    run(folder, "export replays --outcome any --to again.jsonl")
    again, released = (read_lines(folder / name) for name in ("again.jsonl", "export.jsonl"))
    for chat in again:  # The release left out the note that a prompt asked for.
        answer = chat["messages"][-1]
        answer["content"] = re.sub(r',"note":".*"\}$', "}", answer["content"])
    assert again == released != []


@pytest.mark.parametrize("name", ["rts-live", "rts-bot-file"])
def test_a_replay_can_be_reviewed(folder, name):
    review = run(folder, f"review replays/{name}.jsonl")
    assert review["caveat"] is None and review["result"] and review["game_seconds"]


def test_a_replay_whose_playbook_now_means_otherwise_verifies_and_forks(folder):
    name = "replays-0.2.0/playbook.jsonl"
    result = run(folder, f"replay {name}")
    assert (result["verdict"], result["state_hash"]) == (
        "identical",
        "6c636311919126a3faa248bf7cee1725",
    )
    run(folder, f"fork {name} --decision 6 --then fake --seeds 1 --workers 1 --out forks")
    [fork_of_it] = (folder / "forks").rglob("*.jsonl")
    before, after = (
        [(one["tick"], one["plan"]) for one in read_lines(path) if one["t"] == "reply"]
        for path in (folder / name, fork_of_it)
    )
    assert before[:5] == after[:5] and before[5] != after[5]
    assert (
        run(folder, f"replay {fork_of_it.relative_to(folder).as_posix()}")["verdict"] == "identical"
    )
