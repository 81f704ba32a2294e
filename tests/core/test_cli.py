import socket

import pytest
from typer.testing import CliRunner

from warcoach.adapters.cli import app
from warcoach.tests.helpers.command import last_json, warcoach
from warcoach.tests.helpers.llm_server import ModelServer

SHORT = ("play", "--minutes", 2)
ADVICE = {
    "diagnosis": "[bold red]\x1b[2J \u6728\u6750",
    "workers": {"gold": 2, "lumber": 40},
    "priority": ["hhou", "zzzz"],
    "posture": "attack",
}


def test_by_default_it_plays_with_no_model_and_says_so(tmp_path):
    shown = warcoach(*SHORT, cwd=tmp_path).stdout
    assert "No model is in use" in shown
    assert "--base-url" in shown
    assert "Result: draw, at the time limit, after 2:00." in shown
    assert len(list((tmp_path / "warcoach-runs").glob("*.jsonl"))) == 1


def test_the_timeline_shows_a_models_text_as_text_on_any_code_page(tmp_path):
    with ModelServer(ADVICE) as server:
        shown = warcoach(
            *SHORT, "--base-url", server.url, cwd=tmp_path, PYTHONIOENCODING="cp437"
        ).stdout
    for expected in ("advice", "[bold red]", "clamped workers", "dropped priority", "veto"):
        assert expected in shown
    assert "\x1b" not in shown


@pytest.mark.parametrize("pace", [(), ("--speed", 60)])
def test_a_match_replays_in_another_process_with_no_model(tmp_path, pace):
    with ModelServer(ADVICE) as server:
        played = last_json(
            warcoach(*SHORT, *pace, "--base-url", server.url, "--json", cwd=tmp_path)
        )
    assert (played["result"], played["ended_by"], played["game_seconds"]) == ("draw", "time", 120)
    assert played["status"]["ok"] > 0
    again = last_json(warcoach("replay", played["replay"], "--json", cwd=tmp_path))
    assert again["state_hash"] == played["state_hash"]

    replay = tmp_path / played["replay"]
    replay.write_bytes(replay.read_bytes()[:-40])
    assert "cut short" in warcoach("replay", replay, cwd=tmp_path, exits=1).stdout


def test_with_a_dead_model_the_match_is_the_one_with_none(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        dead = warcoach(*SHORT, "--base-url", url, "--timeout", 0.5, "--json", cwd=tmp_path)
    off = warcoach(*SHORT, "--llm", "off", "--json", cwd=tmp_path)
    assert last_json(dead)["state_hash"] == last_json(off)["state_hash"]
    assert [last_json(run)["status"]["state"] for run in (dead, off)] == ["down", "off"]
    assert dead.stderr.count("the model is down") == 1


def test_a_flag_beats_a_variable_which_beats_the_file(tmp_path):
    settings = 'llm = "off"\nout = "mes parties/\u00e9t\u00e9"\njson = true\nno-cache = true\n'
    (tmp_path / "warcoach.toml").write_text(settings, encoding="utf-8-sig", newline="\r\n")

    def played(*flags, **variables):
        return last_json(warcoach("play", "--minutes", 0.1, *flags, cwd=tmp_path, **variables))

    assert played()["llm"] == "off"
    assert played(WARCOACH_LLM="fake")["llm"] == "fake"
    assert played("--llm", "heuristic", WARCOACH_LLM="fake")["llm"] == "heuristic"
    assert len(list((tmp_path / "mes parties" / "\u00e9t\u00e9").iterdir())) == 3


@pytest.mark.parametrize(
    ("arguments", "settings", "message"),
    [
        (["play", "--race", "humna"], "", "Did you mean 'human'"),
        (["play", "--game", "rst"], "", "unknown game 'rst'"),
        (["play", "--game", "absent:Game"], "", "No module named 'absent'"),
        (["play", "--llm", "chat"], "", "--base-url"),
        (["play", "--minutes", "0"], "", "minutes must be above 0"),
        (["play"], "timout = 3", "warcoach.toml: unknown key 'timout'. Did you mean 'timeout'"),
        (["replay", "absent.jsonl"], "", "cannot be read"),
    ],
)
def test_a_mistake_exits_2_with_its_cause_and_leaves_nothing(
    tmp_path, arguments, settings, message
):
    (tmp_path / "warcoach.toml").write_text(settings)
    done = warcoach(*arguments, cwd=tmp_path, exits=2)
    assert message in done.stderr
    assert not done.stdout
    assert not (tmp_path / "warcoach-runs").exists()


def commands(typer_app, path=()):
    yield path
    for command in typer_app.registered_commands:
        yield (*path, command.name or command.callback.__name__)
    for group in typer_app.registered_groups:
        yield from commands(group.typer_instance, (*path, group.name))


@pytest.mark.parametrize("command", list(commands(app)), ids=" ".join)
def test_every_help_has_an_example(command):
    shown = CliRunner().invoke(app, [*command, "--help"])
    assert shown.exit_code == 0
    assert "Example: warcoach" in " ".join(shown.output.split())
