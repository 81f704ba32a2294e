import json
import shutil
import threading
import time
from pathlib import Path

import pytest

from warcoach import SetupError
from warcoach.adapters.storage.results import Results, ResultsWriter
from warcoach.adapters.storage.toml_file import shipped
from warcoach.domain.study.summary import summarise
from warcoach.tests.helpers.colony import FORTIFY, GROW
from warcoach.tests.helpers.llm_server import ModelServer
from warcoach.tests.helpers.study_games import VALLEY, figures, run, run_json, write_spec

CUBE = """
maps = ["flat", "slope"]
deployments = ["near", "far"]
[strategies]
greedy = "Grow fast."
timid = "Dig in."
"""


def obey(request):
    return GROW if "Grow fast" in request.body["messages"][0]["content"] else FORTIFY


def test_a_2x2x2_skirmish_sweep_runs_through_to_a_report_and_its_replays_repeat(tmp_path):
    spec, out = tmp_path / "cube.toml", tmp_path / "out"
    (tmp_path / "wary.toml").write_text('text = "Wait."\naggression = "defensive"')
    spec.write_text(
        'game = "skirmish"\npairs = 1\nstrategies = ["berserk", "wary.toml"]\n'
        'maps = ["bridge", "hill"]\ndeployments = ["lines", "close"]'
    )
    result = run_json("sweep", spec, "--llm", "fake", "--out", out)
    cells = {(c["strategy"], c["map"], c["deployment"]) for c in result["cells"] if c["games"] == 2}
    assert len(cells) == 8
    assert all(c["requests"] and c["cost"] is c["latency"] is None for c in result["cells"])
    assert run_json("replay", Results(out).replay_path(11))["identical"]
    assert run_json("report", out)["cells"] == result["cells"]
    assert "wary" in (out / "report" / "report.html").read_text(encoding="utf-8")


def test_a_model_sweep_is_the_same_for_any_workers_and_from_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("WARCOACH_API_KEY", "sk-not-for-any-file")
    spec, lock, flying, most = write_spec(tmp_path, CUBE, pairs=1), threading.Lock(), [], []

    def slowly(request):
        with lock:
            flying.append(1)
            most.append(len(flying))
        # Until the limit is reached, wait for company, however slow the machine is.
        deadline = time.monotonic() + 20
        while max(most) < 3 and time.monotonic() < deadline:
            time.sleep(0.01)
        time.sleep(0.005)
        flying.pop()
        return obey(request)

    with ModelServer(slowly) as server:
        words = ["sweep", spec, "--base-url", server.url, "--timeout", 60]
        words += ["--input-price", 2, "--output-price", 10]
        first = run_json(*words, "--workers", 2, "--in-flight", 3, "--out", tmp_path / "a")
        assert max(most) == 3
    again = run_json(*words, "--workers", 1, "--cache-only", "--out", tmp_path / "b")

    assert figures(again) == figures(first)
    assert again["spent"]["requests"] == 0 < first["spent"]["requests"] == len(server.requests)
    greedy, *_, timid = first["cells"]
    assert greedy["lead"] == 1 and greedy["requests"] < timid["requests"]
    assert greedy["input_tokens"] == 100 * greedy["requests"]
    assert greedy["cost"] == pytest.approx(0.0004 * greedy["requests"])
    assert greedy["latency"] > 0
    stored = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert not any(b"sk-not-for-any-file" in path.read_bytes() for path in stored)


def test_waiting_for_a_turn_at_the_server_is_not_latency(tmp_path):
    def slowly(request):
        time.sleep(0.02)
        return GROW

    with ModelServer(slowly) as server:
        words = ["--base-url", server.url, "--no-cache", "--workers", 2, "--out", tmp_path / "a"]
        started = time.monotonic()
        result = run_json("sweep", write_spec(tmp_path, pairs=6), *words)
        elapsed = time.monotonic() - started
    assert 0.02 * len(server.requests) <= result["usage"]["seconds"] < elapsed


def test_one_budget_holds_across_workers_and_runs_and_no_game_is_half_advised(tmp_path):
    with ModelServer(GROW) as server:
        words = ["sweep", write_spec(tmp_path), "--base-url", server.url, "--no-cache"]
        words += ["--workers", 2, "--in-flight", 2, "--out", tmp_path / "out"]
        for _ in range(2):
            stopped = run_json(*words, "--max-requests", 15)
            assert (stopped["stopped"], len(server.requests)) == ("budget", 15)
        stored = list(Results(tmp_path / "out").games())  # Game 1 may have ended, and not game 0.
        assert stopped["games"] <= len(stored) < 6
        assert stored and not any(game.usage.unanswered for game in stored)
        assert run_json(*words, "--max-requests", 500)["games"] == 6


def test_a_game_that_raises_or_kills_its_worker_is_counted_and_spares_the_others(tmp_path):
    spec, out = write_spec(tmp_path, 'maps = ["flat", "faulty", "deadly"]'), tmp_path / "out"
    # With a budget, the one worker holds several games at once.
    words = ["--llm", "fake", "--max-requests", 9999, "--workers", 1, "--in-flight", 4]
    result = run_json("sweep", spec, *words, "--out", out)
    assert [(c["games"], c["crashes"]) for c in result["cells"]] == [(6, 0), (6, 1), (6, 1)]
    assert ["1 of 6 games crashed" in warning for warning in result["warnings"]] == [True, True]
    errors = {game.index: game.error for game in Results(out).games() if game.error}
    assert errors == {
        8: "RuntimeError: =1+1 <b>flood</b>",
        10: "its process died twice (exit code 7)",
    }
    assert "Traceback" in Results(out).replay_path(8).read_text()


def test_balance_finds_the_strong_side_only_where_it_is(tmp_path):
    spec = write_spec(tmp_path, 'maps = ["flat", "slope"]', pairs=40)
    result = run_json("sweep", spec, "--workers", 1, "--out", tmp_path / "out")
    strong = {found["subject"] for found in result["balance"] if found["interval"][0] > 0}
    assert "side 1 on slope" in strong
    assert not any("flat" in subject for subject in strong)


def test_damage_is_played_again_and_another_spec_is_refused(tmp_path):
    spec, out = write_spec(tmp_path), tmp_path / "out"
    words = ["sweep", spec, "--llm", "fake", "--workers", 1, "--out", out]
    whole = run_json(*words)
    lines = (out / "games.jsonl").read_bytes().splitlines(keepends=True)
    (out / "games.jsonl").write_bytes(b"".join([lines[0], b"\0\0\n", *lines[2:5], lines[5][:20]]))
    results = Results(out)
    assert (len(list(results.games())), results.damaged_lines) == (4, 1)
    assert run_json(*words) == whole

    write_spec(tmp_path, 'maps = ["slope"]')
    with pytest.raises(SetupError, match=r"different spec: grounds\[1\].map is 'flat' there"):
        run(*words)
    assert not results.is_running()
    with ResultsWriter(out, results.study):
        assert results.is_running()
        with pytest.raises(SetupError, match="another run is writing"):
            ResultsWriter(out, results.study)


def test_a_dry_run_estimates_and_asks_nothing(tmp_path):
    with ModelServer(obey) as server:
        words = ["sweep", write_spec(tmp_path, CUBE, pairs=1), "--base-url", server.url]
        words += ["--input-price", 2, "--output-price", 10, "--out", tmp_path / "out"]
        guess = run_json(*words, "--dry-run")
        assert not server.requests
        assert not (tmp_path / "out").exists()
        real = run_json(*words, "--workers", 1)
    assert guess["games"] == real["games"] == 16
    assert guess["requests"] == pytest.approx(real["usage"]["requests"], rel=0.25)
    assert guess["cost"] == pytest.approx(
        (2 * guess["input_tokens"] + 10 * guess["output_tokens"]) / 1e6
    )


def test_models_are_an_axis(tmp_path):
    with ModelServer(GROW) as server:
        models = f'[models]\nnone = {{llm = "off"}}\nsage = {{base_url = "{server.url}"}}'
        spec = write_spec(tmp_path, f"minutes = 2\n{models}", pairs=8)
        result = run_json("sweep", spec, "--workers", 1, "--out", tmp_path / "out")
    assert [cell["adviser"] for cell in result["cells"]] == ["rules alone", "sage"]
    assert result["balance"][0]["subject"] == "sage"
    assert [place["name"] for place in result["ranking"]["places"]] == ["sage", "rules alone"]
    said = run("sweep", spec, "--out", tmp_path / "out")
    assert said.startswith("Sage leads, and is shown to beat rules alone.")


@pytest.mark.parametrize("name", shipped("sweeps"))
def test_each_example_is_a_valid_spec(name):
    if name == "openspiel":
        pytest.importorskip("pyspiel")
    assert run_json("sweep", name, "--dry-run")["cells"] >= 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f'game = "{VALLEY}"\nmap = ["flat"]', "unknown key 'map'. Did you mean 'maps'"),
        (f'game = "{VALLEY}"\nmaps = ["flat", "slop"]', "Did you mean 'slope'"),
        (f'game = "{VALLEY}"\nmaps = "flat"', "maps: expected a list"),
        (f'game = "{VALLEY}"\nmaps = ["flat", "flat"]', "lists 'flat' twice"),
        (f'game = "{VALLEY}"\npairs = 99999999', "at most 2,000,000 games"),
        (f'game = "{VALLEY}"\nstrategies = "hold"', "strategies must be a list"),
        (f'game = "{VALLEY}"\n[models.a]\nllm = "chta"', "Did you mean 'chat'"),
        (f'game = "{VALLEY}"\n[models.a]\napi_key = "x"', "unknown key 'api_key'"),
        (f'game = "{VALLEY}"\n[models.a]\nmodel = "x"', "no server"),
        ('game = "skirmish"\nstrategies = ["hold", "berserck"]', "Did you mean 'berserk'"),
        ('game = "skirmish"\n[strategies]\na = ""\nb = {target = "x"}', "strategy b: target"),
        ('maps = ["flat"]', "game is missing"),
    ],
)
def test_a_mistake_in_the_spec_is_named_before_any_game(tmp_path, text, message):
    (spec := tmp_path / "bad.toml").write_text(text)
    with pytest.raises(SetupError, match=message) as raised:
        run("sweep", spec, "--out", tmp_path / "out")
    assert "bad.toml" in str(raised.value)
    assert not (tmp_path / "out").exists()


def test_a_folder_of_format_1_opens_and_a_later_format_is_refused(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "format_1", tmp_path / "study")
    results = Results(folder)
    summary = summarise(results.progress())
    assert (summary.pairs, summary.effects[0].difference, results.damaged_lines) == (2, 1.0, 0)
    assert results.spent().tokens == summary.usage.input_tokens + summary.usage.output_tokens > 0

    stored = json.loads((folder / "study.json").read_text())
    (folder / "study.json").write_text(json.dumps({**stored, "version": 3}))
    with pytest.raises(SetupError, match="Upgrade warcoach"):
        Results(folder)
