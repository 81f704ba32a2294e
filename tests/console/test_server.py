"""The console's guards, its lists and its command."""

import json
import socket
import subprocess
import sys

import attrs
import httpx
import pytest

from warcoach import load_contract
from warcoach.adapters.storage.learning import LearningWriter
from warcoach.adapters.storage.paths import quoted
from warcoach.adapters.storage.results import ResultsWriter
from warcoach.domain.advisor.playbook import Rule
from warcoach.domain.learn.records import Learning
from warcoach.domain.llm.options import ModelOptions
from warcoach.domain.study.records import GameRecord
from warcoach.tests.helpers.command import warcoach
from warcoach.tests.helpers.console import PATIENCE, fill_ladder, sweep_of, wait_for

needs_links = pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege there")


def snapshot(folder):
    return {path: path.stat().st_mtime_ns for path in [folder, *folder.rglob("*")]}


@pytest.mark.parametrize("path", ["/", "/static/app.js", "/api/live", "/metrics"])
def test_it_answers_only_to_a_loopback_name(console, path):
    for host in ("localhost", "127.0.0.1:9000", "[::1]:9000"):
        assert console.http.get(path, headers={"Host": host}).status_code == 200
    for host in ("example.test", "localhost.example.test", "127.0.0.1.example.test:80", ""):
        assert console.http.get(path, headers={"Host": host}).status_code == 403


def test_another_site_may_link_to_it_and_no_more(console):
    foreign = {"Sec-Fetch-Site": "cross-site"}
    page = console.http.get("/", headers=foreign)
    assert page.status_code == 200
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]
    assert console.http.get("/api/replays", headers=foreign).status_code == 403


@pytest.mark.parametrize("method", ["POST", "PUT", "DELETE"])
def test_it_takes_no_writes(console, method):
    assert console.http.request(method, "/api/replays").status_code == 405


def test_it_serves_nothing_outside_its_folder(console, rts, tmp_path):
    outside = rts.rename(tmp_path / "outside.jsonl")
    for path in ("../outside.jsonl", str(outside), "..\\outside.jsonl", "a\0b", "", "x" * 5000):
        console.get("replay", 404, path=path)
    assert console.http.get("/static/%2e%2e/server.py").status_code == 404


@needs_links
def test_a_link_leads_nowhere_outside(console, folder, rts, tmp_path):
    with ResultsWriter(tmp_path / "study", sweep_of(1)), ResultsWriter(folder / "own", sweep_of(1)):
        pass
    rts.symlink_to(rts.rename(tmp_path / "outside.jsonl"))
    (folder / "linked").symlink_to(tmp_path / "study")
    (folder / "own/games.jsonl").unlink()
    (folder / "own/games.jsonl").symlink_to(tmp_path / "study/games.jsonl")
    assert console.get("replays")["total"] == 0
    console.get("replay", 404, path=rts.name)
    console.get("study", 404, path="linked")
    console.get("study", 404, path="own")
    assert [study["path"] for study in console.get("results")["studies"]] == ["own"]


def test_it_changes_nothing_and_keeps_a_ladders_private_files(console, folder, rts):
    fill_ladder(folder / "ladder", ["ann", "bob"])
    (folder / "ladder/replays/game.1.log").write_text("private")
    with ResultsWriter(folder / "sweep", sweep_of(1)) as results:
        results.keep(GameRecord(index=0, result="win"), b"")
    before = snapshot(folder)
    console.get("results")
    console.get("ladder", path="ladder")
    console.film(rts.name)
    for path in ("ladder/ladder.db", "ladder/replays/game.1.log"):
        console.get("replay", 404, path=path)
    assert snapshot(folder) == before


def test_the_list_is_paged_searched_and_marks_each_bad_file(console, folder, rts_bytes):
    (folder / "older").mkdir()
    for number in range(60):
        (folder / "older" / f"match-{number}.jsonl").write_bytes(rts_bytes)
    bad = {"cut": rts_bytes[:-40], "empty": b"", "other": b'{"a": 1}\n', "noise": b"\xff\x00\n"}
    for name, content in bad.items():
        (folder / f"Bad {name}.jsonl").write_bytes(content)
    last = console.get("replays", page=9)
    assert (last["total"], last["page"], len(last["rows"])) == (64, 2, 14)
    (row,) = console.get("replays", search="older 59")["rows"]
    assert (row["game"], row["seconds"], row["is_model"], row["failed"]) == ("rts", 120, False, 1)
    rows = console.get("replays", search="bad .jsonl")["rows"]
    assert len(rows) == 4 and all(row.get("unreadable") or row["damage"] for row in rows)
    assert "whole number" in console.get("replays", 422, page="two")["error"]


def test_a_folder_too_deep_to_search_says_so(console, folder):
    deepest = folder.joinpath(*"abcdef")
    deepest.mkdir(parents=True)
    (deepest / "a.jsonl").touch()
    assert [console.get("replays")[key] for key in ("total", "cut")] == [1, False]
    (deepest / "g").mkdir()
    assert console.get("replays")["cut"] and console.get("results")["cut"]


def test_a_study_is_followed_as_it_runs_and_filtered(console, folder):
    with ResultsWriter(folder / "sweep", sweep_of(2)) as results:
        assert console.get("study", path="sweep")["running"]
        for index, result in enumerate(["win", "loss", "win", "crash"]):
            results.keep(GameRecord(index=index, result=result), b"" if index == 3 else b"{}\n")
        wait_for(lambda: console.get("study", path="sweep")["stored"] == 4)
    study = console.get("study", path="sweep")
    assert (study["running"], study["finished"]) == (False, False)
    assert "crashed" in study["warnings"][0]
    rows = console.get("study/matches", path="sweep", cell=1)["rows"]
    assert [row["path"] for row in rows] == [None, "sweep/replays/000/000002.jsonl"]
    assert console.get("study/matches", path="sweep", result="win")["total"] == 2
    assert console.get("replays")["total"] == 0


def test_damaged_results_are_marked_and_hide_no_other(console, folder):
    with ResultsWriter(folder / "sound", sweep_of(1)) as results:
        results.keep(GameRecord(index=0, result="win"), b"")
    with (folder / "sound/games.jsonl").open("ab") as games:
        games.write(b'not a game\n{"index": 1, "res')
    for name in ("broken/study.json", "league/ladder.db"):
        (folder / name).parent.mkdir()
        (folder / name).write_text("{ half")
    found = console.get("results")
    studies = {study["path"]: study for study in found["studies"]}
    assert studies["broken"]["damage"].endswith("study.json: is damaged: it is not JSON.")
    assert (studies["sound"]["stored"], len(studies["sound"]["warnings"])) == (1, 1)
    assert "ladder.db" in found["ladders"][0]["damage"]


@pytest.mark.parametrize(
    ("platform", "name", "typed"),
    [
        ("linux", "-a.jsonl", "./-a.jsonl"),
        ("linux", "a; $(b).jsonl", "'a; $(b).jsonl'"),
        ("win32", "a & b.jsonl", '"a & b.jsonl"'),
        ("win32", "it's $(b).jsonl", "'it''s $(b).jsonl'"),
    ],
)
def test_a_file_name_stays_text_in_a_command(monkeypatch, platform, name, typed):
    with monkeypatch.context() as patched:
        patched.setattr(sys, "platform", platform)
        assert quoted(name).replace("\\", "/") == typed


def test_the_command_serves_on_loopback_and_makes_no_folder(tmp_path):
    arguments = [sys.executable, "-m", "warcoach", "console", "--port", "0", "--json"]
    with subprocess.Popen(arguments, cwd=tmp_path, stdout=subprocess.PIPE) as running:
        try:
            url = json.loads(running.stdout.readline())["url"]
            found = httpx.get(f"{url}api/replays", timeout=PATIENCE, trust_env=False).json()
        finally:
            running.terminate()
    assert url.startswith("http://127.0.0.1:")
    assert (found["folder"], found["total"]) == ("warcoach-runs", 0)
    assert not list(tmp_path.iterdir())


def test_the_command_names_a_wrong_folder_and_a_taken_port(tmp_path):
    assert "rnus is not a folder" in warcoach("console", "rnus", cwd=tmp_path, exits=2).stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = warcoach("console", "--port", taken.getsockname()[1], cwd=tmp_path, exits=2)
    assert "another --port" in done.stderr


def test_the_rules_of_learn_have_the_labels_of_their_codes(console, folder):
    study, options = sweep_of(1), ModelOptions(contract=load_contract("warcraft"))
    survey = attrs.evolve(study, arms=[attrs.evolve(study.arms[0], model_options=options)])
    learning = Learning(games=9, rules=[Rule(advise={"keep": {"hpea": 7}})])
    with LearningWriter(folder / "run", learning, survey):
        (rule,) = console.get("learning", path="run")["rules"]
    assert rule["text"] == "Always advise keep 7 hpea (worker 75)."
