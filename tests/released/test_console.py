"""The console lists and opens everything that the release stored."""

import json
import subprocess
import sys

import httpx
import pytest

import warcoach
from warcoach.tests.released.scenarios import expected, pick, read_lines


@pytest.fixture
def get(folder):
    """Asks the API of a console that shows the samples."""
    command = [sys.executable, "-m", "warcoach", "console", ".", "--port", "0", "--json"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as console:
        try:
            url = json.loads(console.stdout.readline())["url"]
            with httpx.Client(base_url=f"{url}api/", trust_env=False, timeout=120) as client:
                yield lambda api, **query: client.get(api, params=query).raise_for_status().json()
        finally:
            console.kill()


def test_every_replay_is_listed_and_opens_with_its_decisions_and_map(folder, get):
    pytest.importorskip("pyspiel")
    listed = json.dumps(get("replays"))
    for name in [*expected("hashes"), "embedded"]:
        path = f"replays/{name}.jsonl"
        assert path in listed
        replay = get("replay", path=path)
        assert not replay["damage"], name
        decisions = sum(record["t"] in ("ask", "turn") for record in read_lines(folder / path))
        assert len(replay["decisions"]) == decisions, name
        if name == "embedded":
            continue
        shown, done = 0, False
        while not done:
            page = get("frames", session=replay["session"], **{"from": shown})
            assert not page["problem"], name
            shown, done = shown + len(page["frames"]), page["done"]
        assert shown > 1, name


def test_the_studies_and_the_ladder_are_listed_and_open(folder, get):
    listed = json.dumps(get("results"))
    for name, released in expected("studies").items():
        assert f'"path": "{name}"' in listed
        study = get("study", path=name)
        assert study["stored"] == len(read_lines(folder / name / "games.jsonl"))
        assert study["planned"] == len(released["games"])
    assert '"path": "arena/ladder"' in listed
    rows = expected("ladder")["before"]
    assert pick(get("ladder", path="arena/ladder")["rows"], rows) == rows


def test_an_unfinished_run_of_learn_is_not_told_to_resume(folder, get):
    stored = folder / "learned/learn.json"
    stored.write_text(stored.read_text("utf-8").replace('"done"', '"search"'), "utf-8")
    (step,) = get("learning", path="learned")["ending"]["steps"]
    assert "0.2.0" in step["text"] and "a new --out" in step["text"]
    with pytest.raises(warcoach.SetupError, match="a new --out"):
        warcoach.report(folder / "learned")


def test_a_finished_run_of_learn_is_not_told_to_go_on_with_its_test(get):
    steps = json.dumps(get("learning", path="learned")["ending"]["steps"])
    assert "a new --out" in steps and "add --out" not in steps
