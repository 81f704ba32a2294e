"""The studies of earlier releases open, and resume unless their games would now differ."""

import json

import pytest

from warcoach.tests.helpers.command import warcoach
from warcoach.tests.helpers.learning_games import RAIDS
from warcoach.tests.helpers.study_games import VALLEY
from warcoach.tests.released.scenarios import (
    PLAN,
    STUDIES,
    expected,
    model_flags,
    pick,
    read_lines,
    run,
    scripted_server,
    stored_games,
)


def test_a_killed_sweep_resumes(folder):
    """The rules end as in the release. Random replies are drawn from the prompt, which is new."""
    released, study = expected("studies")["sweep"], folder / "sweep"
    games = read_lines(study / "games.jsonl")
    replays = [study / f"replays/000/{game['index']:06}.jsonl" for game in games]
    written = [path.stat().st_mtime_ns for path in replays]
    assert 0 < len(games) < len(released["games"])

    result = run(folder, STUDIES["sweep"])

    both = zip(stored_games(study), released["games"], strict=True)
    assert all(now == then for now, then in both if now[0] % 8 < 4 or now[0] < len(games))
    assert pick(result["cells"], released["cells"])[:2] == released["cells"][:2]
    assert read_lines(study / "games.jsonl")[: len(games)] == games
    assert [path.stat().st_mtime_ns for path in replays] == written


@pytest.mark.parametrize("name", ["heuristic", "model"])
def test_a_comparison_whose_advice_would_now_differ_is_refused_and_left_as_it_was(folder, name):
    stored = [folder / name / file for file in ("study.json", "games.jsonl")]
    with scripted_server(PLAN) as (url, requests):
        # The study names its server, whose port may be taken by now.
        old, new = (address.split("/")[2] for address in (expected("study_url"), url))
        stored[0].write_text(stored[0].read_text("utf-8").replace(old, new), "utf-8")
        before = [path.read_bytes() for path in stored]
        flags = model_flags(url) if name == "model" else []
        refused = warcoach(*STUDIES[name].split(), *flags, cwd=folder, exits=2)
    assert "may have changed" in refused.stderr and not requests
    assert [path.read_bytes() for path in stored] == before


@pytest.mark.parametrize("name", STUDIES)
def test_report_opens_an_unfinished_study(folder, name):
    run(folder, f"report {name}")
    report = json.loads((folder / name / "report/report.json").read_text("utf-8"))
    assert report["games"] == expected("studies")[name]["reported"]
    assert not report["finished"]
    assert (folder / name / "report/report.html").stat().st_size


def test_a_study_is_reviewed_from_its_replays(folder):
    review = run(folder, "review heuristic --workers 1")
    assert review["games"] == len(read_lines(folder / "heuristic/games.jsonl"))
    assert not review["caveats"] and any(review["minutes"].values())


def test_a_comparison_of_the_second_release_goes_on_from_its_games(folder):
    before = read_lines(folder / "compared/games.jsonl")
    assert run(folder, "report compared")["games"] == len(before) == 8
    words = f"compare --game {VALLEY} --llm fake --pairs 3 --workers 1 --out compared"
    assert run(folder, words)["games"] == 12
    assert read_lines(folder / "compared/games.jsonl")[:8] == before


def test_its_run_of_learn_opens_with_its_rules_and_is_not_resumed(folder):
    stored = json.loads((folder / "learned/learn.json").read_text("utf-8"))["learning"]
    notes = " ".join(run(folder, "report learned")["notes"])
    assert stored["rules"] and all(rule["when"] in notes for rule in stored["rules"])
    words = f"learn --game {RAIDS} --games 24 --pairs 1 --workers 1 --out learned"
    assert "0.2.0" in warcoach(*words.split(), cwd=folder, exits=2).stderr
