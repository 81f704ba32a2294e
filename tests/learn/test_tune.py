"""`warcoach tune`, and `--constant`."""

import json
import shutil
from pathlib import Path

import pytest

import warcoach
from warcoach import SetupError
from warcoach.adapters.library.tune import _range, _usual
from warcoach.adapters.storage.constants import Constants, edited
from warcoach.tests.helpers.study_games import run, run_json

pytest.importorskip("cmaes", reason="tune needs its extra")

# Against an idle enemy it leads by the workers that it trains, and it begins at START.
MINER = """\
import openwar3
from limits import HALLS

START, UNUSED = 40, 7  # seconds
BEGIN = START - 1
HALL = 1


class Miner(openwar3.Bot):
    crew = 5

    def on_tick(self, g):
        assert HALL <= HALLS
        if g.clock() >= BEGIN and len(g.my_workers()) < 2 * self.crew:
            g.train(g.my_buildings()[0], "hpea")
"""
PRINTER = """\
import openwar3, limits
A, B = 1, -2 * 3; TWICE = 2 * A  # é
class Shower(openwar3.Bot):
    wave: int = 10
    def on_start(self, g):
        print(A, B, TWICE, self.wave, limits.HALLS, limits.A)
"""


def write_bot(folder, text, limits="HALLS = 1\n"):
    (folder / "limits.py").write_text(limits, "utf-8")
    (bot := folder / "bot.py").write_text(text, "utf-8")
    return bot


@pytest.fixture
def printer(tmp_path):
    return write_bot(tmp_path, PRINTER, "HALLS = 1\nA = 'text'\n")


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tuned")
    flags = ["--bot", write_bot(folder, MINER), "--minutes", 1, "--opponent", "idle"]
    flags += ["--games", 52, "--measure", "lead", "--pairs", 2, "--min-pairs", 1, "--workers", 2]
    flags += [word for name in ("START", "UNUSED", "HALL") for word in ("--constant", name)]
    return folder, flags, run_json("tune", *flags, "--out", folder / "run")


def test_it_finds_the_value_that_matters_though_another_breaks_the_bot(tuned):
    folder, _, result = tuned
    assert result["values"].keys() == {"START"} and result["values"]["START"] < 30
    assert result["difference"] > 0 and result["games"] <= 52
    assert (folder / "bot.py").read_text("utf-8") == MINER
    games = map(json.loads, (folder / "run/search.jsonl").read_text("utf-8").splitlines())
    assert 0 < sum("bot_errors" in game for game in games) < 8


def test_with_no_proof_it_prints_no_line_to_change(tuned):
    folder, flags, result = tuned
    assert (result["verdict"], result["reason"], result["changes"]) == ("undecided", None, [])
    said = run("tune", *flags, "--out", folder / "run")
    assert ", in place of 40\n" in said and "nothing to change in bot.py" in said


def test_a_run_that_was_killed_goes_on_to_the_same_values(tuned, tmp_path):
    folder, flags, result = tuned
    out = shutil.copytree(folder / "run", tmp_path / "run", ignore=shutil.ignore_patterns("test"))
    stored = json.loads((out / "learn.json").read_text("utf-8"))
    stored["learning"] |= {"stage": "search", "rules": []}
    (out / "learn.json").write_text(json.dumps(stored), "utf-8")
    games = (out / "search.jsonl").read_text("utf-8").splitlines(keepends=True)
    (out / "search.jsonl").write_text("".join(games[:-12]), "utf-8")
    assert run_json("tune", *flags, "--out", out)["values"] == result["values"]
    with pytest.raises(SetupError, match=r"START from 10 to 160.* and the code that it had"):
        run("tune", *flags, "--constant", "Miner.crew", "--out", out)


def test_a_value_with_which_the_bot_does_not_load_is_only_a_bad_value(tmp_path):
    bot = write_bot(
        tmp_path, "import openwar3\nSIZE = 8\nassert SIZE == 8\nclass B(openwar3.Bot): ..."
    )
    result = warcoach.tune(bot=bot, games=24, pairs=1, minutes=0.05, out=tmp_path / "run")
    assert result.values == {} and "No other value did better" in str(result)
    assert "--pairs" not in str(result)


def test_a_value_acts_as_if_it_had_been_typed(printer, tmp_path):
    values = ["bot.A=21", "B=.5", "wave=3", "HALLS=1_000"]
    flags = [word for value in values for word in ("--constant", value)]
    played = run_json("play", "--bot", printer, "--minutes", 0.05, *flags, "--out", tmp_path)
    assert "prints: 21 0.5 42 3 1000 text" in Path(played["replay"]).read_text("utf-8")
    printer.unlink()
    assert "identical" in run("replay", played["replay"]).lower()


def test_a_number_may_have_a_sign_or_be_a_sum(tmp_path):
    bot = write_bot(tmp_path, "LOW, HIGH = -3, +4\nHALF = 61 // 2\nWIDTH = HIGH - LOW")
    assert [one.number for one in Constants(bot).all] == [-3, 4, 30, None]


def test_two_files_of_one_name_have_their_own_constants(tmp_path):
    (tmp_path / "orc").mkdir()
    (tmp_path / "orc/limits.py").write_text("HALLS = 2", "utf-8")
    shows = "print(limits.HALLS, orc.limits.HALLS)\nclass B(openwar3.Bot): ..."
    bot = write_bot(tmp_path, f"import openwar3, limits, orc.limits\n{shows}")
    with pytest.raises(SetupError, match=r"Write limits\.HALLS or orc\.limits\.HALLS"):
        Constants(bot).named("HALLS")
    values = {"limits.HALLS": 5, "orc.limits.HALLS": 7}
    played = warcoach.play(bot=bot, minutes=0.05, constant=values, out=tmp_path)
    assert "prints: 5 7" in Path(played.replay).read_text("utf-8")


def test_the_lines_to_change_keep_all_else_as_it_was(printer):
    changes = Constants(printer).changes({"bot.A": 100, "B": -1, "Shower.wave": 4, "HALLS": 2})
    assert [(one.line, one.now) for one in changes] == [
        (2, "A, B = 100, -1; TWICE = 2 * A  # é"),
        (4, "wave: int = 4"),
        (1, "HALLS = 2"),
    ]
    assert edited("É = 'é'; N = 1 # n", printer, printer.parent, {"N": 25}) == "É = 'é'; N = 25 # n"


@pytest.mark.parametrize(
    ("start", "encoding"), [("", "utf-8-sig"), ("# coding: cp1252\n", "cp1252")]
)
def test_a_file_as_windows_saves_it_has_the_same_constants(printer, start, encoding):
    printer.write_text(start + PRINTER, encoding, newline="\r\n")
    (change,) = Constants(printer).changes({"B": 4})
    assert change.now == "A, B = 1, 4; TWICE = 2 * A  # é"


def test_compare_holds_a_value_against_the_bot_as_written_and_never_the_enemys(tmp_path):
    bot = write_bot(tmp_path, MINER)
    found = warcoach.compare(
        bot=bot, enemy_bot=bot, constant={"START": 1}, minutes=1, pairs=1, out=tmp_path / "run"
    )
    assert found.summary.name.endswith(f"with START=1 against bot {bot}")
    assert found.summary.effects[0].other_difference > 0


@pytest.mark.parametrize(
    ("command", "constant", "words"),
    [
        ("play", "HALL=3", "unknown constant 'HALL'. Did you mean 'HALLS'"),
        ("play", "A=3", "Write bot.A or limits.A"),
        ("play", "B=0,5", "takes a number"),
        ("play", "B=1e999", "takes a number"),
        ("learn", "B", "takes a name, = and a value"),
        ("tune", "B=3", "tune searches a range"),
        ("tune", "TWICE", "not a plain number"),
        ("tune", "B=5..1", "lower end comes first"),
    ],
)
def test_a_mistake_is_refused_before_any_game(printer, tmp_path, command, constant, words):
    with pytest.raises(SetupError, match=words):
        run(command, "--bot", printer, "--constant", constant, "--out", tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("flags", [["tune"], ["play", "--constant", "HALLS=2"]])
def test_a_syntax_error_is_named_and_not_the_constant_that_it_hides(tmp_path, flags):
    bot = write_bot(tmp_path, "import limits", "HALLS = 1\nWAVE = = 2\n")
    with pytest.raises(SetupError, match=r"limits\.py cannot be read as Python: .*line 2"):
        run(*flags, "--bot", bot, "--out", tmp_path / "run")


def test_it_needs_a_bot_that_has_constants(tmp_path):
    bot = write_bot(tmp_path, "import openwar3\nOFF = 0\nclass B(openwar3.Bot): ...")
    for keywords, words in (({}, "Name its file"), ({"bot": bot}, "this bot has 0")):
        with pytest.raises(SetupError, match=words):
            warcoach.tune(out=tmp_path / "run", **keywords)
    with pytest.raises(SetupError, match="Name its file"):
        warcoach.play(constant={"A": 1}, out=tmp_path)


def test_by_default_it_searches_the_upper_case_numbers_that_the_bot_reads(tmp_path):
    assert _usual(Constants(write_bot(tmp_path, MINER))) == ["START", "HALL", "HALLS"]


def test_a_range_that_leaves_out_the_written_value_starts_at_its_nearer_end(tmp_path):
    _, found = _range(Constants(write_bot(tmp_path, MINER)), "START=50..60")
    assert (found.start, found.low, found.high) == (50, 50, 60)
