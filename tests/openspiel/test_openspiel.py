import re
import sys
from collections import Counter

import pytest

from warcoach import Action, Policy, Setup, SetupError, StrategySpec, load_strategy
from warcoach.adapters.games.openspiel import OpenSpielGame, playable_games
from warcoach.adapters.testing.games import check_game
from warcoach.application.match.run import play
from warcoach.domain.policy.prompt import turn_prompt

pytest.importorskip("pyspiel")

# Scoring this one solves ten bridge deals by default.
QUICKER = {"bridge_uncontested_bidding": "bridge_uncontested_bidding(num_redeals=1)"}


def start(name, **setup):
    game = OpenSpielGame(name)
    return game.start(game.resolve(Setup(game=game.info.name, **setup)))


@pytest.mark.parametrize(
    "name",
    [*playable_games(), "go(board_size=5)", "turn_based_simultaneous_game(game=matrix_rps())"],
)
def test_every_game_that_qualifies_conforms(name):
    game = OpenSpielGame(QUICKER.get(name, name))
    check_game(game, Setup(game=game.info.name, seed=1, minutes=0.25))


def test_most_of_the_catalogue_qualifies():
    names = playable_games()
    assert len(names) > 60 and {"chess", "backgammon", "leduc_poker", "liars_dice"} <= set(names)


@pytest.mark.parametrize("name", ["connect_four", "pig", "kuhn_poker"])
def test_the_search_opponent_conforms(name):
    setup = Setup(
        game=f"openspiel:{name}", opponent="mcts", minutes=0.3, options={"simulations": 10}
    )
    check_game(OpenSpielGame(name), setup)


def test_the_search_opponent_beats_random_play_from_either_side():
    game = OpenSpielGame("connect_four")
    for seed in range(4):
        setup = Setup(game=game.info.name, seed=seed, side=seed % 2, opponent="mcts")
        outcome = play(game, setup).outcome
        assert (outcome.result, outcome.margin) == ("loss", -1)


def test_the_prompt_depends_on_our_card_and_never_on_theirs():
    prompts, deals = {}, Counter()
    for seed in range(240):
        match = start("kuhn_poker", seed=seed)
        ours, theirs = match.state.history()
        deals[ours, theirs] += 1
        turn = match.rulebook.turn(match.observe(), StrategySpec())
        prompt = turn_prompt(match.rulebook.manual, turn)
        prompts.setdefault(ours, set()).add((prompt.messages, match.scene().text))
    assert [len(seen) for seen in prompts.values()] == [1, 1, 1]
    assert len(set().union(*prompts.values())) == 3
    assert len(deals) == 6 and min(deals.values()) > 25


def test_the_opponents_move_is_shown_only_in_a_game_with_no_secrets():
    for name, shown in (("tic_tac_toe", True), ("phantom_ttt", False)):
        match = start(name, side=1)
        match.advance()
        assert bool(match.observe().facts["last_moves"]) == shown


def test_a_full_column_is_neither_offered_nor_taken():
    match = start("connect_four")
    for _ in range(6):
        match.state.apply_action(0)
    assert match.observe().options["move"] == [f"x{column}" for column in range(1, 7)]
    assert match.play([Action("play", {"move": "x0"})]).results[0].refused


def test_a_long_list_of_moves_is_cut_in_the_prompt_but_whole_in_the_schema():
    match = start("go")
    prompt = turn_prompt(
        match.rulebook.manual, match.rulebook.turn(match.observe(), StrategySpec())
    )
    assert "[302 more not listed]" in prompt.view
    assert "B PASS" in str(prompt.schema) and "B PASS" not in prompt.view


def test_moves_can_be_forbidden_but_other_levers_are_refused():
    match = start("connect_four")
    strategy = StrategySpec(forbidden=[f"x{column}" for column in range(6)])
    assert Policy(None, match.rulebook, strategy).act(match.observe())[0].params == {"move": "x6"}
    with pytest.raises(SetupError, match="sets aggression, which openspiel cannot enforce"):
        Policy(None, match.rulebook, load_strategy("hold"))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("conect_four", "Did you mean 'connect_four'?"),
        ("goofspiel", "move at the same time"),
        ("mfg_garnet", "do not take turns"),
        ("blackjack", "not for two players"),
        ("hearts", "not for two players"),
        ("kuhn_poker(players=3)", "not for two players"),
        ("misere", "needs parameters"),
        ("efg_game(filename=x)", "reads a file"),
        ("go(size=9)", "Unknown parameter 'size'"),
        ("go(board_size=9", "cannot be played"),
    ],
)
def test_other_games_are_refused_with_the_reason(name, message):
    with pytest.raises(SetupError, match=re.escape(message)):
        OpenSpielGame(name)


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspiel", None)
    with pytest.raises(SetupError, match=r"pip install .*\[openspiel\]"):
        OpenSpielGame("connect_four")
