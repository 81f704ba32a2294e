"""`warcoach learn`, from the command line and from Python."""

import json
import shutil

import attrs
import pytest

import warcoach
from warcoach import Observation, SetupError, load_contract
from warcoach.adapters.llm.stand_ins import ScriptedClient
from warcoach.adapters.storage.results import Results
from warcoach.tests.helpers.learning_games import DEAF, RAIDS, SIEGE
from warcoach.tests.helpers.study_games import run, run_json

pytest.importorskip("numpy", reason="learn needs its extra")

# In so few minutes no one crew can win, so a condition adds to the best that holds always.
FLAGS = ["--game", RAIDS, "--minutes", "2.25", "--games", "300", "--workers", "1"]
NEAR, FAR = (
    Observation({"stored": 80, "raiders": where}, totals={"crew": 6}) for where in ("near", "far")
)


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("learned")
    return folder, run_json("learn", *FLAGS, "--out", folder / "run", "--to", folder / "new.toml")


def test_it_finds_the_rule_about_raiders_and_writes_what_it_is_for(learned):
    folder, result = learned
    assert result["verdict"] == "helps" and result["test"]["pairs"] >= 24
    assert 240 < result["games"] <= 300
    assert 0 < result["interval"][0] < result["difference"]
    contract = load_contract(folder / "new.toml")
    assert len(contract.playbook) == result["rules"] > 0
    assert all(rule.about for rule in contract.playbook)
    guards = [contract.advised(now).get("crew", {"guard": 2})["guard"] for now in (NEAR, FAR)]
    assert guards[0] > guards[1]


def test_the_file_is_the_contract_that_was_tested(learned):
    folder, _ = learned
    tested = Results(folder / "run/test").study.arms[0].model_options.contract
    assert load_contract(folder / "new.toml") == tested


def test_it_picks_the_levels_of_the_bots_size_and_tests_on_fresh_seeds(learned):
    folder, result = learned
    survey, test = (Results(folder / "run" / name).study for name in ("survey", "test"))
    assert survey.arms[0].name == test.arms[1].name == "rules alone"
    assert result["opponents"] == list(test.mix) in (["few", "some"], ["some", "many"])
    assert [test.match(n)[0].opponent for n in (0, test.block_size)] == result["opponents"]
    seeds = [{study.seed_of(n) for n in range(study.games)} for study in (survey, test)]
    assert not seeds[0] & seeds[1]


def test_no_test_uses_the_seeds_of_a_comparison_or_of_another_run(learned, tmp_path):
    def seeds(folder):
        study = Results(folder).study
        return {study.seed_of(n * study.block_size) for n in range(200)}

    small = ["--game", RAIDS, "--pairs", 1, "--workers", 1]
    run("compare", *small, "--llm", "fake", "--out", tmp_path / "paid")
    for name, more in (("more", []), ("taught", [tmp_path / "paid"])):
        run(
            "learn",
            *small,
            "--games",
            24,
            *more,
            "--out",
            tmp_path / name,
            "--to",
            tmp_path / f"{name}.toml",
        )
    folders = [
        learned[0] / "run/test",
        *(tmp_path / n for n in ("paid", "more/test", "taught/test")),
    ]
    assert len(set().union(*map(seeds, folders))) == 4 * 200


def test_an_undecided_test_is_not_yet_proven(tmp_path):
    said = run(
        "learn",
        *FLAGS,
        "--games",
        40,
        "--pairs",
        2,
        "--out",
        tmp_path,
        "--to",
        tmp_path / "new.toml",
    )
    assert "not yet proven" in said and "no gain" not in said


def test_it_learns_against_a_bot_file(tmp_path):
    (bot := tmp_path / "bot.py").write_text("import openwar3\nclass Idle(openwar3.Bot): ...\n")
    result = warcoach.learn(
        enemy_bot=bot, minutes=0.1, games=24, pairs=1, workers=1, out=tmp_path / "run"
    )
    assert result.test.summary.measured_on["enemy_bot"] == [str(bot)]


def test_a_run_that_was_killed_goes_on_to_the_same_rules(learned, tmp_path):
    folder, result = learned
    out = shutil.copytree(folder / "run", tmp_path / "run", ignore=shutil.ignore_patterns("test"))
    stored = json.loads((out / "learn.json").read_text("utf-8"))
    stored["learning"] |= {"stage": "search", "file": None, "rounds": [], "rules": []}
    (out / "learn.json").write_text(json.dumps(stored), "utf-8")
    kept = (out / "search.jsonl").read_text("utf-8").splitlines(keepends=True)[:-70]
    (out / "search.jsonl").write_text("".join(kept) + '{"index":4', "utf-8")

    again = run_json("learn", *FLAGS, "--out", out, "--to", tmp_path / "again.toml")

    assert again["tried"] == result["tried"]
    lines = (out / "search.jsonl").read_text("utf-8").splitlines(keepends=True)
    assert lines[:-70] == kept and len(lines) == len(
        (folder / "run/search.jsonl").read_text("utf-8").splitlines()
    )


def test_it_overwrites_nothing_and_refuses_another_runs_folder(learned, tmp_path):
    folder, _ = learned
    with pytest.raises(SetupError, match="overwrites nothing"):
        run("learn", *FLAGS, "--out", tmp_path / "run", "--to", folder / "new.toml")
    assert not (tmp_path / "run").exists()
    with pytest.raises(SetupError, match="different spec"):
        run("learn", *FLAGS, "--out", folder / "run", "--minutes", "2")
    assert "new.toml" in run("learn", *FLAGS, "--out", folder / "run")
    assert [path.name for path in folder.glob("*.toml")] == ["new.toml"]


def test_the_report_has_the_rules(learned):
    pytest.importorskip("matplotlib", reason="reports need their extra")
    notes = run_json("report", learned[0] / "run")["notes"]
    assert any("advise crew" in note for note in notes)


def test_a_game_that_ignores_advice_gets_none(tmp_path):
    result = warcoach.learn(
        DEAF, games=40, pairs=20, workers=1, out=tmp_path / "run", to=tmp_path / "new.toml"
    )
    assert result.test.verdict != "helps" and result.tried
    assert (result.rules, result.contract, result.file) == ([], None, None)
    assert "no advice was written" in str(result)
    assert not (tmp_path / "new.toml").exists()


def test_advice_that_only_turns_games_into_draws_is_no_gain(tmp_path):
    (tmp_path / "hide.toml").write_text(
        'name = "hide"\n[fields.song]\nkind = "choice"\noptions = ["dirge"]\n'
        '[[playbook]]\nadvise = { song = "dirge" }\n',
        "utf-8",
    )
    hiding = {"contract": tmp_path / "hide.toml", "workers": 1}
    for measure, verdict in (("result", "helps"), ("wins", "hurts")):
        found = warcoach.compare(SIEGE, measure=measure, out=tmp_path / measure, **hiding)
        assert found.verdict == verdict
    assert "A draw is no win." in str(found)
    learned = warcoach.learn(
        SIEGE, games=80, pairs=30, workers=1, out=tmp_path / "run", to=tmp_path / "new.toml"
    )
    assert learned.file is None and learned.test.verdict != "helps"


def test_it_extends_the_users_file_and_tries_what_the_advisor_of_a_replay_did(tmp_path):
    (tmp_path / "mine.toml").write_text(
        'name = "mine"\n[fields.crew]\nkind = "allocation"\noptional = true\n'
        "parts = { farm = [1, 6], guard = [0, 5] }\n",
        "utf-8",
    )
    crews = {True: {"farm": 2, "guard": 3}, False: {"farm": 6, "guard": 0}}
    watchful = ScriptedClient([lambda prompt: {"crew": crews["near" in prompt.view]}])
    mine = {"contract": tmp_path / "mine.toml", "opponent": "many"}
    warcoach.play(RAIDS, watchful, every=5, out=tmp_path / "paid", **mine)
    (tmp_path / "sub").mkdir()
    result = warcoach.learn(
        RAIDS,
        replays=[tmp_path / "paid"],
        **{"games": 100, "workers": 1, "out": tmp_path / "run", "to": tmp_path / "sub/new.toml"},
        **mine,
    )
    (copied,) = result.rounds[0].trials
    said = attrs.evolve(result.contract, playbook=copied.playbook.rules).advised
    assert [said(NEAR), said(FAR)] == [{"crew": crews[True]}, {"crew": crews[False]}]
    assert copied.wins > 0 and result.test.verdict == "helps"
    assert 'extends = "../mine.toml"' in result.file.read_text("utf-8")
    assert load_contract(result.file) == result.contract


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--game", "skirmish"], "take advice"),
        ([*FLAGS, "--games", "3"], "--games must be"),
        ([*FLAGS, "--pairs", "0"], "pairs must be"),
        ([*FLAGS, "--measure", "scor"], "Did you mean 'score'"),
        ([*FLAGS, "--to", "nowhere/new.toml"], "no folder"),
        ([*FLAGS, "missing.jsonl"], "cannot be read"),
    ],
)
def test_a_mistake_is_refused_before_any_game(tmp_path, flags, words):
    with pytest.raises(SetupError, match=words):
        run("learn", *flags, "--out", tmp_path / "run")
    assert not (tmp_path / "run").exists()
