"""The facade and the match, attached to a stand-in."""

import socket
from contextlib import closing

import pytest

from warcoach import Outcome, Setup, SetupError
from warcoach.adapters.games.zeroad import ZeroAdGame
from warcoach.adapters.games.zeroad.engine import EngineError, loopback_address
from warcoach.adapters.wiring import open_game
from warcoach.tests.helpers.zeroad_engine import recorded

GAME = ZeroAdGame()


def attached(stand_in, **details):
    options = {"attach": stand_in.address, **details.pop("options", {})}
    return closing(GAME.start(GAME.resolve(Setup(game="0ad", options=options, **details))))


def test_it_is_registered():
    assert open_game("0ad").info.name == "0ad"


@pytest.mark.parametrize(
    ("details", "words"),
    [
        ({"map": "mainlnd"}, "Did you mean 'mainland'"),
        ({"map": "../../gui/common/x"}, "unknown map"),
        ({"opponent": "petra-6"}, "unknown opponent"),
        ({"deployment": "far"}, "no deployments"),
        ({"options": {"race": "orc"}}, "unknown race 'orc'"),
        ({"options": {"enemy_race": "sparta"}}, "Did you mean 'spart'"),
        ({"options": {"behavior": "defensive"}}, "Did you mean 'behaviour'"),
        ({"options": {"size": 5000}}, "128, 192, 256"),
        ({"options": {"program": "/bin/false"}}, "unknown key 'program'"),
        ({"options": {"attach": 6000}}, "attach"),
        ({"options": {"attach": "192.0.2.1:6000"}}, "loopback"),
    ],
)
def test_a_bad_setup_is_refused_by_name(details, words):
    with pytest.raises(SetupError, match=words):
        GAME.resolve(Setup(game="0ad", **details))


# Only the parser is called, so nothing could connect even if it let one through.
@pytest.mark.parametrize(
    "text",
    [
        "0.0.0.0:6000",
        "127.0.0.1.example.invalid:6000",
        "127.0.0.1:6000@example.invalid:80",
        "127.0.0.1:6000/path",
        "http://127.0.0.1:6000",
        "127.0.0.1",
        "127.0.0.1:0",
        "127.0.0.1:65536",
        "",
    ],
)
def test_only_a_loopback_address_with_a_port_passes(text):
    with pytest.raises(SetupError, match="loopback address and a port"):
        loopback_address(text)


def test_localhost_is_never_looked_up():
    assert loopback_address(" LocalHost:6000 ") == "127.0.0.1:6000"


@pytest.mark.parametrize("side", [0, 1])
def test_the_setup_reaches_the_engine_and_we_command_only_our_player(stand_in, side):
    options = {"race": "gaul", "behaviour": "aggressive"}
    with attached(stand_in, seed=-1, side=side, opponent="petra-4", options=options) as match:
        match.step(None)
        assert (match.game_seconds, stand_in.turns) == (2, 10)
    [(path, config)] = stand_in.resets
    players = config["settings"]["PlayerData"]
    assert path == f"/reset?playerID={side + 1}"
    assert config["settings"]["Seed"] == 2**32 - 1
    assert (players[side]["Civ"], players[side]["AI"]) == ("gaul", "")
    assert (players[1 - side]["AIDiff"], players[1 - side]["AIBehavior"]) == (4, "aggressive")
    assert {line.partition(";")[0] for line in stand_in.commands} == {str(side + 1)}


@pytest.mark.parametrize(
    ("state", "outcome"),
    [("won", Outcome("win", "victory", 1)), ("defeated", Outcome("loss", "victory", -1))],
)
def test_the_engine_decides_a_conquest(stand_in, state, outcome):
    with attached(stand_in) as match:
        assert match.outcome is None
        stand_in.look["state"] = state
        match.step(None)
        assert match.outcome == outcome


@pytest.mark.parametrize(
    ("worth", "outcome"),
    [(500, ("win", 0.5)), (1400, ("draw", 0.0345)), (4500, ("loss", -0.5))],
)
def test_at_the_time_limit_the_side_with_more_standing_wins(stand_in, worth, outcome):
    centre = stand_in.look["ours"][0]
    stand_in.look |= {"ours": [centre], "theirs": [{**centre, "id": 1, "worth": worth}]}
    with attached(stand_in, minutes=1 / 30) as match:
        match.step(None)
        assert match.outcome == Outcome(outcome[0], "time", outcome[1])


def test_a_scene_has_north_at_the_top_and_marks_what_is_fogged(stand_in):
    stand_in.look = recorded("ready")
    with attached(stand_in) as match:
        centres = {piece.side: piece for piece in match.scene().pieces if piece.label == "centre"}
        assert len(match.board().rows) == 96
    assert (centres[0].x, centres[0].y) == (492 / 8, (768 - 628) / 8)
    assert centres[1].seen_by == (1,)


def test_each_seed_moves_the_engines_chance_by_its_own_amount(stand_in):
    with attached(stand_in) as match:
        for seed in (1, 2, 1):
            match.reseed(seed)
    assert stand_in.draws[0] == stand_in.draws[2] != stand_in.draws[1]


def test_a_second_match_on_one_engine_stops_the_first(stand_in):
    with attached(stand_in) as first, attached(stand_in), pytest.raises(EngineError, match="our"):
        first.step(None)


def test_turns_taken_by_someone_else_stop_the_match(stand_in):
    with attached(stand_in) as match, pytest.raises(EngineError, match="clock"):
        stand_in.turns += 1
        match.step(None)


def test_a_script_error_names_the_version_that_works(stand_in):
    stand_in.answer = lambda *_: {"error": "TypeError: no such\ninterface"}
    with pytest.raises(SetupError, match=r"no such interface.*0\.0\.26"):
        attached(stand_in)


def test_attaching_where_nothing_listens_says_how_to_start_the_engine():
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(SetupError, match=f"does not answer.*--rl-interface={address}"):
            GAME.start(GAME.resolve(Setup(game="0ad", options={"attach": address})))
