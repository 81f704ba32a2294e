"""A game of the user's own that lists its opponents, and leaves a wrong name unchecked."""

import pytest

import warcoach
from warcoach.tests.helpers.study_games import Valley


class Careless(Valley):
    info = warcoach.GameInfo(name="careless", maps=("flat",), opponents=("novice", "champion"))

    def start(self, setup, inputs=None):
        self.skill = {"novice": 1, "champion": 9}[setup.opponent]
        return super().start(setup)


@pytest.mark.parametrize("command", [warcoach.play, warcoach.compare])
def test_a_misspelt_opponent_is_refused_with_the_names(command, tmp_path):
    with pytest.raises(warcoach.SetupError, match=r"'champoin'.*champion"):
        command(Careless(), "fake", opponent="champoin", out=tmp_path)


class Drawing(Valley):
    """Like most games, it refuses a map that it does not know, and leaves "random" to us."""

    info = warcoach.GameInfo(name="drawing", maps=("flat", "slope"), draws={"map": ["slope"]})


def test_a_random_map_is_drawn_before_the_game_sees_it(tmp_path):
    played = warcoach.play(Drawing(), "off", map="random", out=tmp_path)
    assert warcoach.read_replay(played.replay).setup.map == "slope"
    compared = warcoach.compare(Drawing(), "fake", map="random", pairs=1, out=tmp_path / "study")
    assert compared.summary.measured_on["map"] == ["slope"]
