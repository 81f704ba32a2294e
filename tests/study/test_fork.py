import json

import pytest

from warcoach import JsonlSink, ProviderError, Setup, SetupError
from warcoach.adapters.storage.replay_file import read_replay
from warcoach.adapters.wiring import open_game
from warcoach.application.match.run import play
from warcoach.application.study.fork import KEEP, Change, Forker, forkable
from warcoach.application.study.loop import Loop
from warcoach.domain.llm.options import ModelOptions
from warcoach.tests.helpers.colony import FORTIFY, GROW, Answers
from warcoach.tests.helpers.llm_server import ModelServer
from warcoach.tests.helpers.study_games import VALLEY, InlineRunner, run, run_json

OWN = ("--allow-game", VALLEY, "--workers", 1)


def record(folder, llm, game=VALLEY, name="chat", speed=None, **setup):
    with JsonlSink.in_folder(folder, "match") as sink:
        play(open_game(game), Setup(game=game, **setup), llm, ModelOptions(llm=name), sink, speed)
    return sink.path


@pytest.fixture
def match(tmp_path):
    """At this length, 20 seconds of growth decide most matches."""
    return record(tmp_path, Answers(FORTIFY, GROW, FORTIFY), seed=3, minutes=2.1)


def forker(path):
    return Forker(read_replay(path), {"then": "a script"})


def played(rounds):
    return Loop(InlineRunner(then=Answers(FORTIFY))).play(rounds, "matches", 0)


@pytest.mark.parametrize("speed", [None, 1000])
def test_no_change_reproduces_the_match_at_every_decision(tmp_path, speed):
    llm = Answers(GROW, ProviderError("busy"), "what?", FORTIFY, GROW)
    forking = forker(record(tmp_path, llm, speed=speed))
    forks = played(forking.forks(list(forkable(forking.original)), KEEP))
    assert {one.same_dice.state_hash for one in forks} == {forking.original.end.state_hash}
    assert played(forking.weigh(forks[:1], 5, 1))[0].difference == 0


def test_taking_away_the_one_good_plan_costs_most_of_the_winning_chance(match):
    forking = forker(match)
    second, fourth = played(forking.weigh(played(forking.forks([2, 4], Change())), 40, 1))
    assert second.interval[1] < -0.15
    assert 0 < second.kept < 1
    assert fourth.difference == 0


def test_other_advice_is_clamped_weighed_and_saved_as_a_replay(match, tmp_path):
    plan = json.dumps({"stance": "grow", "crew": {"farm": 99, "mine": 0}})
    found = run_json("fork", match, "--decision", 3, "--with", plan, "--out", tmp_path, *OWN)
    assert found["was"] == {"stance": "fortify"}
    assert found["now"] == {"stance": "grow", "crew": {"farm": 6, "mine": 0}}
    assert found["corrections"]
    assert found["difference"] > 0
    assert run_json("replay", found["replay"], *OWN[:2])["state_hash"] == found["state_hash"]


def test_a_long_remark_does_not_push_the_advice_off_the_list(tmp_path):
    llm = Answers(json.dumps({"diagnosis": "All is well. " * 20, "priority": ["hpea"]}))
    assert '"priority": ["hpea"]' in run("fork", record(tmp_path, llm, "rts", minutes=0.1))


def test_another_model_is_asked_once(match, tmp_path):
    with ModelServer(GROW) as server:
        words = ["--decision", 1, "--ask", "--base-url", server.url, "--no-cache", "--seeds", 5]
        found = run_json("fork", match, *words, "--out", tmp_path, *OWN)
    assert (found["now"], found["then"], len(server.requests)) == (
        json.loads(GROW),
        "rules alone",
        1,
    )


def test_a_veto_is_shown(match, tmp_path):
    words = ["--decision", 2, "--with", FORTIFY, "--seeds", 1, "--out", tmp_path]
    assert "vetoed: stance: no enemy near" in run("fork", match, *words, *OWN)


def test_the_ranking_puts_the_decisive_decision_first(match):
    ranking = run_json("fork", match, "--rank", *OWN)["ranking"]
    assert (ranking[0]["decision"], ranking[0]["won"] > 0.3) == (2, True)
    assert ranking[-1]["won"] <= 0


def test_a_turn_takes_another_action_and_refuses_an_illegal_one(tmp_path):
    path = record(tmp_path, None, "skirmish", "off")
    words = ["fork", path, "--decision", 2, "--seeds", 1, "--workers", 1, "--out", tmp_path]
    found = run_json(*words, "--with", '[{"kind": "end_turn"}]')
    assert found["now"] == [{"kind": "end_turn", "params": {}}] != found["was"]
    assert run_json("replay", found["replay"])["state_hash"] == found["state_hash"]
    with pytest.raises(SetupError, match=r"cannot be used: .*fly"):
        run(*words, "--with", '[{"kind": "fly"}]')


def test_a_replay_that_cannot_be_trusted_or_repeated_is_refused(match):
    with pytest.raises(SetupError, match="--allow-game"):
        run("fork", match)
    with pytest.raises(SetupError, match="no decision 99"):
        run("fork", match, "--decision", 99, *OWN)
    text = match.read_text()
    first, rest = text.split("\n", 1)
    match.write_text(first + '\n{"t":"inputs","tick":1,"game_seconds":1,"inputs":{}}\n' + rest)
    assert "Add --decision" in run("fork", match, *OWN)
    with pytest.raises(SetupError, match="--run-bots"):
        run("fork", match, "--decision", 1, *OWN)
    match.write_text(text.replace('"seed":3', '"seed":4'))
    with pytest.raises(SetupError, match="does not repeat"):
        played(forker(match).forks([], KEEP))
    match.write_text(text[:-30])
    with pytest.raises(SetupError, match="only a whole match"):
        played(forker(match).forks([], KEEP))


def test_a_forks_replay_shows_nothing_that_did_not_happen(match, tmp_path):
    words = ["--decision", 1, "--with", GROW, "--seeds", 1, "--out", tmp_path, *OWN]
    saved = read_replay(run_json("fork", match, *words)["replay"])
    assert (saved.header.fork.replay, saved.header.fork.decision) == (match.name, 1)
    changed, *later = saved.decisions()
    assert changed.replies[0].author == "you"
    assert {one.outcome for one in later} <= {"unasked", "unanswered"}
    assert (saved.end.status["failed"], saved.end.status["asked"]) == (0, 1)


def test_the_users_own_plan_is_not_bound_by_the_playbooks_forbids(tmp_path):
    played = run_json("play", "--minutes", 1, "--out", tmp_path)["replay"]
    change = ("--decision", 1, "--with", '{"posture": "defend"}', "--seeds", 1, "--workers", 1)
    found = run_json("fork", played, *change, "--out", tmp_path)
    assert (found["now"], found["corrections"]) == ({"posture": "defend"}, [])
    forked = read_replay(found["replay"])
    first, *later = forked.decisions()
    assert forked.contract.permitted(first.choice, first.observation) != first.choice
    assert all(one.asked_at > 15 for one in later)  # Nor is it replaced at the next look.
    assert run_json("replay", found["replay"])["identical"]
