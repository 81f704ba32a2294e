import pytest

pytest.importorskip("numpy", reason="learn needs its extra")

from warcoach.application.study.trials import Trials
from warcoach.domain.learn.effects import effects, variants
from warcoach.domain.study.records import GameRecord


@pytest.mark.parametrize("rules", [1, 4, 12])
def test_each_rule_gets_its_own_worth_whatever_the_luck_of_the_seeds(rules):
    worth = [0.02 * (at + 1) for at in range(rules)]

    def score(had, seed):
        return seed % 3 - 1 + 2 * sum(one for one, has in zip(worth, had, strict=True) if has)

    found = effects([[(had, score(had, n)) for had in variants(rules, n)] for n in range(16)])
    assert [one.gain for one in found] == pytest.approx(worth)
    assert all(one.interval[0] < one.gain < one.interval[1] for one in found)


@pytest.mark.parametrize("margin", [0.0, 0.04, 1.0])
def test_a_draw_is_a_mild_loss_however_narrow_the_games_are(margin):
    ends = [("loss", -margin), ("draw", 0.0), ("win", margin)]
    records = [GameRecord(index=0, result=end, lead=lead) for end, lead in ends]
    trials = Trials(task=None, opponents=[""], harder=[], left=3, minutes=None)
    next(games := trials.games([None] * 3))
    with pytest.raises(StopIteration):
        games.send(records)
    loss, draw, win = map(trials.score, records)
    assert loss < draw < 0 < win
