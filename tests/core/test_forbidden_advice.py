"""Advice ends when the playbook comes to forbid it, and each rule's holding is counted."""

import attrs
import pytest

import warcoach
from warcoach import Advisor, Observation, Rule, clamp
from warcoach.adapters.cli.play import summary
from warcoach.tests.helpers.colony import COLONY, FORTIFY, QUIET_COLONY, Answers, ListSink
from warcoach.tests.helpers.study_games import run_json

CALM = Rule(when="raiders == 0", forbid={"stance": ["fortify"]})
CREW = {"crew": {"farm": 2, "mine": 1}}


def play(contract, reply, every, latency=0, seconds=60):
    """The raiders leave at 10 s. Gives the plan of each second, the status and the records."""
    sink = ListSink()
    with Advisor(Answers(reply), contract, every, latency=latency, sink=sink) as advisor:
        plans = [
            advisor.tick(at, lambda at=at: Observation({"raiders": int(at < 10)}))
            for at in range(seconds)
        ]
        return plans, advisor.status(), sink


@pytest.mark.parametrize("contract", [COLONY, QUIET_COLONY])
@pytest.mark.parametrize("every", [None, 20])
def test_repeating_what_has_become_forbidden_is_silence_and_the_plan_has_ended(contract, every):
    contract = attrs.evolve(contract, playbook=[CALM], watch=["raiders"])
    plans, status, _ = play(contract, FORTIFY, every)
    assert plans[:12] == [{"stance": "fortify"}] * 12
    assert plans[12:] == [None] * 48
    assert (status.state, status.failed) == ("ok", 0)
    assert status.silent == status.corrections["stance"]["forbidden"] == status.asked - 1 > 0


def test_the_other_fields_stay_in_force_and_the_end_is_recorded():
    reply = '{"stance": "fortify", "crew": {"farm": 2, "mine": 1}}'
    plans, _, records = play(attrs.evolve(QUIET_COLONY, playbook=[CALM]), reply, 20, seconds=20)
    assert (plans[11], plans[12]) == ({"stance": "fortify", **CREW}, CREW)
    assert plans[19] is plans[12]
    [ended] = [record for record in records if record["t"] == "forbidden"]
    assert (ended["game_seconds"], list(ended["fields"]), ended["plan"]) == (12, ["stance"], CREW)


def test_a_plan_that_lands_after_it_became_forbidden_is_not_followed():
    plans, _, _ = play(attrs.evolve(QUIET_COLONY, playbook=[CALM]), FORTIFY, 20, latency=15)
    assert not any(plans)


def test_forbidden_advice_beside_unusable_advice_is_still_a_failure():
    contract, now = attrs.evolve(QUIET_COLONY, playbook=[CALM]), Observation({"raiders": 0})
    assert clamp({"stance": "fortify", "crew": "all"}, contract, now).plan is None


def test_the_status_counts_each_rule_and_the_summary_names_those_that_never_held():
    dead = Rule(when="raiders > 5", advise={"stance": "grow"})
    _, status, _ = play(attrs.evolve(QUIET_COLONY, playbook=[CALM, dead]), "{}", 20)
    assert status.observations == 3
    assert status.to_dict()["rules"] == [
        {"where": "playbook[1]", "when": "raiders == 0", "held": 2},
        {"where": "playbook[2]", "when": "raiders > 5", "held": 0},
    ]
    named = [line for line in summary(status, is_model=False) if "Never held" in line]
    assert named == ["Never held in 3 observations: playbook[2]: raiders > 5"]


def test_a_match_in_which_advice_ended_repeats(tmp_path):
    rule = '[[playbook]]\nwhen = "minute == 1"\nforbid = { posture = true, priority = true }'
    (tmp_path / "mine.toml").write_text(f'extends = "warcraft"\n{rule}')
    flags = [
        "--llm",
        "fake",
        "--contract",
        tmp_path / "mine.toml",
        "--minutes",
        "2",
        "--every",
        "25",
    ]
    played = run_json("play", *flags, "--out", tmp_path)
    [counted] = played["status"]["rules"]
    assert counted["where"] == "mine.toml: playbook[1]"
    assert 0 < counted["held"] < played["status"]["observations"]
    [cut] = [one for one in warcoach.read_replay(played["replay"]).decisions() if one.forbids]
    assert "posture" in cut.plan_at(59) and "posture" not in cut.plan_at(64)
    assert run_json("replay", played["replay"])["verdict"] == "identical"
