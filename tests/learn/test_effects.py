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


def test_the_result_outweighs_a_small_lead():
    ends = [("loss", 0.0), ("loss", -0.04), ("draw", 0.0), ("win", 0.04), ("win", 1.0)]
    trials = Trials(task=None, opponents=[""], harder=[], left=0, minutes=None)
    scores = [trials.score(GameRecord(index=0, result=end, lead=lead)) for end, lead in ends]
    assert scores == sorted(scores) and len(set(scores)) == len(ends)
    assert (scores[2] + scores[3]) / 2 > scores[1] + 0.5
