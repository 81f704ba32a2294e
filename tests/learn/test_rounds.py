"""`warcoach learn --llm`: a model writes playbooks in rounds, and only games decide what stays."""

import json
import shutil

import pytest
from typer.testing import CliRunner

import warcoach
from warcoach import ProviderError, SetupError, load_contract
from warcoach.adapters.cli import app
from warcoach.adapters.llm.schemas import fits
from warcoach.testing import ScriptedClient
from warcoach.tests.helpers.learning_games import DEAF, RAIDS
from warcoach.tests.helpers.llm_server import ModelServer, error
from warcoach.tests.helpers.study_games import run_json

pytest.importorskip("numpy", reason="learn needs its extra")


def rule(when, farm, guard, about="It is wise."):
    return {"when": when, "advise": {"crew": {"farm": farm, "guard": guard}}, "about": about}


GOOD = [rule("", 6, 0, "Farm in peace."), rule("raiders == 'near'", 3, 3, "Guard in a raid.")]
NEVER = rule("stored > 99999", 1, 1)
IDLE = {"when": "", "advise": {"song": "march"}, "about": "Sing."}
LAZY = [rule("", 1, 0)]


def reply(notes="", **playbooks):
    return {"notes": notes, "playbooks": [{"idea": k, "rules": v} for k, v in playbooks.items()]}


def learn(folder, llm, game=RAIDS, **more):
    usual = {"games": 200, "rounds": 3, "pairs": 20, "workers": 1, "to": folder / "new.toml"}
    return warcoach.learn(game, llm, **{**usual, "out": folder / "run", **more})


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    broken = [rule("raidres == 'far'", 1, 1), rule("__import__('os')", 1, 1), {"advise": 3}]
    llm = ScriptedClient(
        [
            reply("Nothing yet.", lazy=[*LAZY, NEVER, *broken]),
            reply("It guards in vain.", lazy=LAZY, watchful=[*GOOD, NEVER]),
        ]
    )
    folder = tmp_path_factory.mktemp("rounds")
    return folder, llm, learn(folder, llm)


def test_the_best_playbook_is_written_short_with_its_reasons_and_the_models_notes(learned):
    folder, llm, result = learned
    contract = load_contract(folder / "new.toml")
    assert (result.test.verdict, len(llm.prompts), contract) == ("helps", 3, result.contract)
    assert [one.about for one in contract.playbook[:2]] == ["Farm in peace.", "Guard in a raid."]
    assert "99999" not in (folder / "new.toml").read_text("utf-8")
    assert contract.playbook[1].effect.gain > 0 and contract.playbook[1].effect.games >= 5
    assert contract.notes == "It guards in vain. A match lasts at most 3 minutes."
    assert result.games <= 200 and "(no model)" in str(result.test)


def test_a_clear_loser_is_dropped_early_and_the_opponents_move_up(learned):
    *_, result = learned
    lazy, watchful = result.rounds[1].trials
    assert lazy.games < watchful.games and watchful.leads
    assert (watchful.opponents, result.opponents) == (["few", "some"], ["some", "many"])


def test_the_model_reads_the_facts_its_results_and_why_a_rule_was_of_no_use(learned):
    _, llm, _ = learned
    first, second, third = llm.prompts
    assert first.messages[0] == third.messages[0]
    assert '"near"' in first.messages[0].content and '"dirge"' in json.dumps(first.schema)
    assert fits(
        json.dumps(reply(a=[{**IDLE, "advise": {"song": "march", "crew": None}}])), first.schema
    )
    for said in (
        "Did you mean 'raiders'",
        "Rule 4 of",
        "Rule 5 of",
        "lazy It won 0 of",
        "NEVER held",
        "differ in kind",
    ):
        assert said in second.view
    assert "It guards in vain." in third.view and "The leader: watchful" in third.view


def test_a_run_that_was_killed_asks_for_no_reply_again(learned, tmp_path):
    folder, _, result = learned
    out = shutil.copytree(folder / "run", tmp_path / "run", ignore=shutil.ignore_patterns("test"))
    stored = json.loads((out / "learn.json").read_text("utf-8"))
    stored["learning"] |= {"stage": "search", "file": None}
    del stored["learning"]["rounds"][2:]
    (out / "learn.json").write_text(json.dumps(stored), "utf-8")
    games = (out / "search.jsonl").read_text("utf-8").splitlines(keepends=True)
    (out / "search.jsonl").write_text("".join(games[:15]), "utf-8")
    llm = ScriptedClient([json.loads(result.rounds[2].reply)])
    assert learn(tmp_path, llm).rules == result.rules
    assert len(llm.prompts) == 1


def test_a_model_that_fails_gives_what_the_search_alone_does(tmp_path):
    llms = [None, ScriptedClient(["I would rather not.", ProviderError("refused")])]
    alone, helped = (
        learn(tmp_path, llm, games=48, pairs=1, out=tmp_path / str(at))
        for at, llm in enumerate(llms)
    )
    assert helped.tried == alone.tried and len(llms[1].prompts) == 2


def test_a_weak_model_soon_hands_over_to_the_search(tmp_path):
    llm = ScriptedClient([lambda _: reply(lazy=[rule("", 1, len(llm.prompts))])])
    result = learn(tmp_path, llm, rounds=12, games=100, pairs=1)
    assert (len(llm.prompts), result.rounds[-1].author) == (3, "the search")
    assert result.rounds[-1].trials[0].score > max(one.score for one in result.rounds[0].trials)


def test_a_strategy_is_written_as_it_is_though_it_gains_nothing(tmp_path):
    llm = ScriptedClient([reply(singing=[IDLE])])
    result = learn(tmp_path, llm, DEAF, strategy="Sing all day.", rounds=1, pairs=2)
    assert "Sing all day." in llm.prompts[0].messages[0].content
    assert [one.advise for one in load_contract(result.file).playbook] == [IDLE["advise"]]
    assert "not shown to gain" in str(result)
    with pytest.raises(SetupError, match="only a model"):
        learn(tmp_path, None, strategy="Sing all day.", to=None)


def test_it_waits_out_an_outage_and_shares_the_budget_and_the_cache(tmp_path):
    with ModelServer(*[error(503, "busy")] * 3, reply(watchful=GOOD)) as server:
        words = ["learn", "--game", RAIDS, "--games", 48, "--pairs", 1, "--workers", 1]
        words += ["--base-url", server.url, "--model", "m", "--max-requests", 5]
        first = run_json(*words, "--rounds", 4, "--out", tmp_path / "a")
        assert len(server.requests) == first["test"]["spent"]["requests"] == 5
        assert [bool(one["trials"]) for one in first["rounds"]][:3] == [True, True, False]
        again = run_json(*words, "--rounds", 4, "--cache-only", "--out", tmp_path / "b")
    assert again["tried"] == first["tried"]


def test_a_model_whose_playbook_moved_the_opponents_up_is_not_taken_for_a_weak_one(tmp_path):
    llm = ScriptedClient([reply(watchful=GOOD)])
    learn(tmp_path, llm, games=120, rounds=5, pairs=1, seed=3)
    assert len(llm.prompts) == 5


def test_a_short_run_moves_up_too_and_keeps_its_word_on_the_last_round(tmp_path):
    llm = ScriptedClient([reply(watchful=GOOD)])
    result = learn(tmp_path, llm, games=64, rounds=9, pairs=1)
    assert result.opponents == ["some", "many"]
    assert not any("at most 0 more" in prompt.view for prompt in llm.prompts[:-1])


@pytest.mark.parametrize("command", [["play"], ["compare", "--pairs", 1, "--workers", 1]])
def test_a_model_with_no_lessons_is_told_of_learn(learned, command, tmp_path):
    with ModelServer({"crew": {"farm": 3, "guard": 3}, "song": "march"}) as server:
        words = [
            *command,
            "--game",
            RAIDS,
            "--minutes",
            0.1,
            "--base-url",
            server.url,
            "--no-cache",
        ]
        for more, is_told in (([], True), (["--contract", learned[0] / "new.toml"], False)):
            flags = [*words, *more, "--out", tmp_path / str(is_told)]
            said = CliRunner().invoke(app, list(map(str, flags)), catch_exceptions=False).output
            assert ("`warcoach learn` lets it study" in said) == is_told
