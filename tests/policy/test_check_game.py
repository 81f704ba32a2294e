"""The conformance check fails on the faults that it claims to find."""

from itertools import count

import attrs
import pytest

from warcoach import ActionResult, Played, Setup
from warcoach.adapters.games.skirmish import SkirmishGame
from warcoach.adapters.games.skirmish.match import SkirmishMatch
from warcoach.adapters.testing.games import check_game
from warcoach.games.skirmish.battle import Battle
from warcoach.games.skirmish.orders import Reason

SETUP = Setup(game="skirmish", minutes=0.3)


def test_unseeded_chance(monkeypatch):
    start, seeds = SkirmishGame.start, count()
    monkeypatch.setattr(
        SkirmishGame,
        "start",
        lambda game, setup: start(game, attrs.evolve(setup, seed=next(seeds))),
    )
    with pytest.raises(AssertionError, match="differ at step 0"):
        check_game(SkirmishGame(), SETUP)


def test_a_look_that_rolls_the_dice(monkeypatch):
    board = SkirmishMatch.board
    monkeypatch.setattr(SkirmishMatch, "board", lambda m: m.battle.dice.roll(6) and board(m))
    with pytest.raises(AssertionError, match="reading a match must not change it"):
        check_game(SkirmishGame(), SETUP)


@pytest.mark.parametrize(
    ("owner", "name", "fault", "message"),
    [
        (SkirmishMatch, "state_hash", lambda _: "same", "must change as the game does"),
        (SkirmishMatch, "play", lambda *_: Played([ActionResult("done")]), "refuse an illegal"),
        (SkirmishMatch, "reseed", lambda m, _: m.advance(), "must not change the present"),
        (Battle, "refusal", lambda *_: Reason.NO_LINE, "was offered, yet refused"),
    ],
)
def test_a_broken_method(monkeypatch, owner, name, fault, message):
    monkeypatch.setattr(owner, name, fault)
    with pytest.raises(AssertionError, match=message):
        check_game(SkirmishGame(), SETUP)


def test_a_match_that_goes_on_too_long():
    with pytest.raises(AssertionError, match="did not end within 5 steps"):
        check_game(SkirmishGame(), SETUP, most_steps=5)


def test_a_match_may_keep_its_own_data_under_the_name_of_an_optional_method(monkeypatch):
    monkeypatch.setattr(SkirmishMatch, "board", ["x", "o", " "])
    check_game(SkirmishGame(), SETUP)
