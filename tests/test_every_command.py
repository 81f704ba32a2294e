"""What holds for the command line as a whole."""

import subprocess
import sys

import pytest

from warcoach.tests.helpers.command import last_json, warcoach

SKIRMISH = ("play", "--game", "skirmish", "--llm", "off")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([*SKIRMISH, "--set", "deep=" + "[" * 20_000], "deep"),
        (["sweep", "huge.toml"], "huge.toml: has a number with too many digits"),
        (["sweep", "long" * 80], "long"),
        (["arena", "match", "~nobodys-bot.py", "idle"], "no bot file"),
    ],
    ids=["nesting", "digits", "long name", "tilde"],
)
def test_odd_input_exits_2_with_its_cause(tmp_path, arguments, message):
    (tmp_path / "huge.toml").write_text("pairs = " + "1" * 5000)
    assert message in warcoach(*arguments, cwd=tmp_path, exits=2).stderr


@pytest.mark.skipif(sys.platform == "win32", reason="Windows guesses a home for any name")
def test_a_tilde_that_names_no_user_is_part_of_the_name(tmp_path):
    played = last_json(warcoach(*SKIRMISH, "--out", "~my-runs", "--json", cwd=tmp_path))
    assert (tmp_path / played["replay"]).parent == tmp_path / "~my-runs"


def test_starting_up_loads_no_extra_and_nothing_that_only_a_request_needs(tmp_path):
    code = "import sys, warcoach.adapters.cli, warcoach.testing; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split()
    extras = "choix openskill orjson pyseccomp starlette uvicorn websockets distributed jinja2"
    others = "matplotlib numpy pyspiel hypothesis httpx tenacity diskcache jsonschema"
    assert "warcoach.adapters.cli.arena" in loaded
    assert not {*extras.split(), *others.split(), "warcoach.games"}.intersection(loaded)
