"""`tune` first finds which of a bot's many numbers are worth changing."""

import random

import pytest

pytest.importorskip("numpy", reason="tune needs its extra")

from warcoach.domain.learn.optimizer import Range
from warcoach.domain.learn.screening import Screening


def screened(play, games=320):
    screening = Screening([Range.around(40, 4)] * 16, games, seed=1)
    tried = []
    for _ in range(games // screening.size):
        tried += (asked := screening.ask())
        screening.tell(list(map(play, asked)))
    return screening.best(), tried


def test_it_finds_the_far_value_of_one_number_among_many_that_must_stay_as_they_are():
    chance = random.Random(1)

    def play(values):
        if any(not 25 <= one <= 64 for one in values[1:9]):
            return -0.6  # A slow loss, which a search that changes all at once would settle for.
        return 0.8 if chance.random() < (0.8 if values[0] >= 100 else 0.2) else -0.8

    best, _ = screened(play)
    assert best[0] >= 100 and all(25 <= one <= 64 for one in best[1:9])


def test_each_game_changes_few_numbers_and_one_that_does_nothing_keeps_its_value():
    best, tried = screened(lambda values: 0.8 if values[3] < 20 else -0.8)
    assert best[3] < 20 and best[:3] + best[4:] == [40] * 15
    assert max(sum(one != 40 for one in values) for values in tried) <= 4
