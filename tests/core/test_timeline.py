"""The timeline of `warcoach play` tells only what is new."""

import pytest

import warcoach
from warcoach.adapters.cli.play import Timeline
from warcoach.domain.replay.records import Header, ReplyRecord, VerdictRecord

FOLLOWED = VerdictRecord(game_seconds=0, field="posture", adopted=True, reason="")
VETOED = VerdictRecord(game_seconds=0, field="posture", adopted=False, reason="no army")


@pytest.fixture
def told(capsys):
    def lines(*steps):
        timeline = Timeline()
        timeline.show(Header(contract=warcoach.load_contract("warcraft").to_dict()))
        for step in steps:
            if isinstance(step, dict):
                step = ReplyRecord(
                    game_seconds=0, decision=1, reply=None, plan=step, corrections=()
                )
            timeline.show(step)
        return [" ".join(line.split()[1:]) for line in capsys.readouterr().out.splitlines()]

    return lines


def test_only_the_fields_that_changed_are_shown(told):
    hold = {"posture": "hold"}
    assert told(hold, {**hold, "workers": {"gold": 5, "lumber": 3}}, hold, hold) == [
        "advice posture hold",
        "advice workers 5 gold, 3 lumber",
        "advice workers back to the rules",
    ]


def test_a_code_is_explained(told):
    assert told({"priority": ["htow"], "avoid": ["hkee", "towers"]}) == [
        "advice priority htow (expansion 385/205) | avoid hkee (tier 2 320/210), towers"
    ]


def test_silence_shows_only_when_it_ends_advice_that_was_followed(told):
    attack = {"posture": "attack"}
    assert told({}, {}, attack, FOLLOWED, {}, {}) == [
        "advice posture attack",
        "advice none, so the rules decide again",
    ]
    assert told(attack, VETOED, {}) == ["advice posture attack", "veto posture: no army"]


def test_a_veto_is_told_once_until_the_advice_changes(told):
    shown = told({"posture": "attack"}, VETOED, FOLLOWED, VETOED, {"posture": "creep"}, VETOED)
    assert shown == [
        "advice posture attack",
        "veto posture: no army",
        "advice posture creep",
        "veto posture: no army",
    ]
