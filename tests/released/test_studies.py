"""The release's half-finished sweep and comparisons still resume and open."""

import json

import pytest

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


def resume(folder, name, *flags):
    """Finish a study, and check that it ends as in the release with its stored games untouched."""
    released, study = expected("studies")[name], folder / name
    games = read_lines(study / "games.jsonl")
    replays = [study / f"replays/000/{game['index']:06}.jsonl" for game in games]
    written = [path.stat().st_mtime_ns for path in replays]
    assert 0 < len(games) < len(released["games"])

    result = run(folder, STUDIES[name], *flags)

    assert stored_games(study) == released["games"]
    assert pick(result["cells"], released["cells"]) == released["cells"]
    assert read_lines(study / "games.jsonl")[: len(games)] == games
    assert [path.stat().st_mtime_ns for path in replays] == written
    return result


def resume_under_a_new_prompt(folder, name, *flags):
    """The unadvised games are kept. The advised ones are played again, and stay on disk."""
    released, study = expected("studies")[name], folder / name
    games = read_lines(study / "games.jsonl")

    result = run(folder, STUDIES[name], *flags)

    lines = read_lines(study / "games.jsonl")
    assert lines[: len(games)] == games
    played = [game["index"] for game in lines[len(games) :]]
    assert sorted(played) == [
        index for index in range(12) if index % 4 < 2 or index not in [g["index"] for g in games]
    ]
    unadvised = [game for game in stored_games(study) if game[0] % 4 >= 2]
    assert unadvised == [game for game in released["games"] if game[0] % 4 >= 2]
    assert pick(result["cells"], released["cells"])[1] == released["cells"][1]
    return result


def test_a_killed_sweep_resumes(folder):
    resume(folder, "sweep")


def test_a_killed_comparison_resumes(folder):
    resume_under_a_new_prompt(folder, "heuristic")


def test_a_comparison_that_its_budget_stopped_resumes_and_remembers_what_it_spent(folder):
    released, spec = expected("studies")["model"], folder / "model/study.json"
    with scripted_server(PLAN) as (url, requests):
        # The study names its server, whose port may be taken by now.
        old, new = (address.split("/")[2] for address in (expected("study_url"), url))
        spec.write_text(spec.read_text("utf-8").replace(old, new), "utf-8")
        result = resume_under_a_new_prompt(
            folder, "model", *model_flags(url), "--max-requests", "100"
        )
    spent_before = released["spent"] - released["requests"]
    assert result["spent"]["requests"] == spent_before + len(requests)


@pytest.mark.parametrize("name", STUDIES)
def test_report_opens_an_unfinished_study(folder, name):
    run(folder, f"report {name}")
    report = json.loads((folder / name / "report/report.json").read_text("utf-8"))
    assert report["games"] == expected("studies")[name]["reported"]
    assert not report["finished"]
    assert (folder / name / "report/report.html").stat().st_size
