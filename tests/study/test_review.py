"""`warcoach review DIR`, and what a study keeps for it."""

import json
import random
import shutil
import tracemalloc

import pytest

import warcoach
from warcoach import Finding, Review
from warcoach.domain.review.splits import Splits
from warcoach.domain.review.study import review_games
from warcoach.tests.helpers.console import sweep_of
from warcoach.tests.helpers.farm import FARM, Farm
from warcoach.tests.helpers.study_games import run, run_json

PLAYBOOK = """
name = "farm"
[fields.stance]
kind = "choice"
options = ["grow", "fortify"]
[[playbook]]
when = "food < 40"
advise = { stance = "fortify" }
[[playbook]]
when = "food >= 40"
advise = { stance = "grow" }
[[playbook]]
when = "food > 9999"
advise = { stance = "grow" }
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("review")
    (folder / "farm.toml").write_text(PLAYBOOK)
    (folder / "spec.toml").write_text(
        f"game = '{FARM}'\npairs = 16\ncontract = '{folder / 'farm.toml'}'\n"
        "[options]\nweather = 'random'"
    )
    return warcoach.sweep(folder / "spec.toml", workers=1, out=folder / "study")


def test_another_game_gets_splits_causes_rules_and_gauges(study):
    found = run_json("review", study.out)
    assert found == json.loads(json.dumps(warcoach.review(study.out).to_dict()))
    assert found["games"] == 32 and found["by"]["weather"]["stands_out"]
    assert not found["by"]["side"]["stands_out"]
    [cause] = found["causes"]  # Weeds grew in the wins too.
    assert (cause["kind"], cause["at"], cause["wins"]) == ("thirst", 30, 0)
    assert cause["losses"] == found["by"]["weather"]["results"]["drought"]["losses"]
    assert warcoach.read_replay(cause["example"]).end.result == "loss"
    fortify, grow, never = found["rules"]
    assert fortify["held"] + grow["held"] == pytest.approx(1, abs=1e-4) and never["held"] == 0
    assert fortify["vetoed"] > 0.9 and [*fortify["reasons"]["vetoed"]] == ["no enemy near"]
    assert grow["followed"] > 0.9
    win, loss = (found["minutes"][result][0]["gauges"]["food"][0] for result in ("win", "loss"))
    assert loss < 0 < win
    text = run("review", study.out)
    assert "NEVER held" in text and "The well ran dry." in text and len(text.splitlines()) < 50


def test_a_studys_own_result_names_the_split_and_the_dead_rule(study):
    assert str(study).startswith("Results differ by weather.")
    assert "Rule 3 of the playbook never held in any game: food > 9999" in str(study)
    assert study.to_dict()["never_held"] == [{"number": 3, "when": "food > 9999"}]
    pytest.importorskip("matplotlib")
    run("report", study.out)
    for page in ("report.md", "report.html"):
        text = (study.out / "report" / page).read_text(encoding="utf-8")
        assert "Won, by weather: drought (0/" in text and "Nothing stands out" not in text


def test_loose_replays_give_the_review_that_their_study_kept(study, tmp_path):
    folder = shutil.copytree(study.out / "replays", tmp_path / "replays")
    (folder / "notes.jsonl").write_text("{}")
    with pytest.raises(warcoach.SetupError, match="--allow-game"):
        warcoach.review(folder, workers=1)
    again, kept = warcoach.review(folder, Farm(), workers=1), warcoach.review(study.out)
    assert {**again.parts(), "causes": ""} == {**kept.parts(), "causes": ""}
    assert [cause.kind for cause in again.causes] == ["thirst"]


def test_an_empty_folder_and_an_unknown_arm_are_refused(study, tmp_path):
    with pytest.raises(warcoach.SetupError, match="holds no finished game"):
        warcoach.review(tmp_path)
    with pytest.raises(warcoach.SetupError, match=r"--player: .*heuristic"):
        warcoach.review(study.out, player="heurstic")


def test_a_split_stands_out_when_it_is_real_and_seldom_by_chance():
    def stands_out(games):
        splits = Splits()
        for race, result, seed in games:
            splits.add({"race": race}, result, seed)
        return splits.by_condition()["race"].stands_out

    mixed = ["win"] * 4 + ["loss"] * 6
    results = {"a": ["win"] * 10, "b": ["win"] * 10, "c": mixed, "d": mixed}
    assert stands_out((race, one, n % 5) for race in results for n, one in enumerate(results[race]))
    chance, false = random.Random(1), 0
    for _ in range(300):  # Each seed's four games end alike, and the race makes no difference.
        seeds = [(chance.choice("abcd"), chance.choice(["win", "loss"]), n) for n in range(40)]
        false += stands_out(game for game in seeds for _ in range(4))
    assert false <= 0.07 * 300


def test_ten_times_the_games_take_no_more_memory():
    def peak(games):
        chance = random.Random(1)
        reviews = (
            Review(
                result=chance.choice(["win", "loss"]),
                game_seconds=60,
                seed=seed,
                conditions={"map": chance.choice("ab")},
                gauges={"gold": [[chance.uniform(100, 300), 1]]},
                findings=[Finding(kind="late", at=chance.uniform(0, 20), text=f"game {seed}")],
            )
            for seed in range(games)
        )
        tracemalloc.start()
        assert review_games(reviews).games == games
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(3000) < 1.5 * peak(300)


def test_the_games_of_a_study_share_its_map_and_do_not_each_copy_it():
    study = sweep_of(2)
    assert study.match(5)[0].files is study.setups[0].files != {}
