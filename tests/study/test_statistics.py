import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from warcoach.domain.study import formatting
from warcoach.domain.study.balance import balance
from warcoach.domain.study.statistics import (
    answer,
    anytime_interval,
    fixed_interval,
    mean,
    pairs_to_settle,
    wilson,
)
from warcoach.domain.study.summary import summarise
from warcoach.tests.helpers.sweeps import simulated_sweep

samples = st.dictionaries(
    st.sampled_from([-1.0, -0.5, -0.25, 0.0, 0.25, 0.5, 1.0]), st.integers(1, 300), min_size=1
)


@pytest.mark.parametrize(
    ("wins", "games", "z", "expected"),
    [(81, 263, 1.96, (0.2553, 0.3662)), (0, 20, 3, (0, 9 / 29)), (20, 20, 3, (20 / 29, 1))],
)
def test_wilson(wins, games, z, expected):
    assert wilson(wins, games, z) == pytest.approx(expected, abs=1e-4)


@given(samples)
def test_the_answer_is_what_the_interval_shows(sample):
    low, high = anytime_interval(sample)
    assert low <= mean(sample) <= high
    inside = "equivalent" if low > -0.1 and high < 0.1 else "undecided"
    assert answer(sample, 0.1) == ("helps" if low > 0 else "hurts" if high < 0 else inside)


@pytest.mark.parametrize(
    ("values", "weights"), [((-1, 0, 1), (1, 2, 1)), ((-1, 0.25), (1, 4))], ids=["even", "skewed"]
)
def test_looking_after_every_pair_gives_at_most_5_percent_false_findings(values, weights):
    chance, runs = random.Random(1), 200

    def finds_something():
        sample = Counter()
        for value in chance.choices(values, weights, k=100):
            sample[value] += 1
            if answer(sample, 0.001) != "undecided":
                return True
        return False

    assert sum(finds_something() for _ in range(runs)) <= 0.05 * runs


def test_a_real_gain_is_found_and_identical_arms_are_equivalent():
    assert answer({1.0: 40, 0.0: 50, -1.0: 10}, 0.1) == "helps"
    assert answer({0.0: 70}, 0.1) == "equivalent"
    assert answer({0.0: 10}, 0.1) == answer({}, 0.1) == "undecided"


def test_the_pairs_said_to_settle_it_are_just_enough():
    more = pairs_to_settle({0.5: 4}, 0.1)
    assert answer({0.5: 4 + more}, 0.1) == "helps"
    assert answer({0.5: 3 + more}, 0.1) == "undecided"
    assert pairs_to_settle({0.5: 400}, 0.1) == 0
    assert pairs_to_settle({}, 0.1) is None


@pytest.mark.parametrize("pairs", [3, 10, 40])
@pytest.mark.parametrize("weights", [(1, 0, 1), (1, 2, 1), (1, 4, 5), (0, 9, 1)])
def test_the_fixed_interval_holds_the_true_mean(pairs, weights):
    chance, truth = random.Random(2), (weights[2] - weights[0]) / sum(weights)
    draws = (Counter(chance.choices((-1.0, 0.0, 1.0), weights, k=pairs)) for _ in range(1000))
    assert sum(low <= truth <= high for low, high in map(fixed_interval, draws)) >= 935


def balance_findings(chance, *, best=0.5, **how):
    progress = simulated_sweep(chance, [best, 0.5, 0.5], maps="xy", **how)
    return [finding.subject for finding in balance(progress).findings if finding.stands_out]


@pytest.mark.parametrize("pairs", [3, 12])
@pytest.mark.parametrize("shared_luck", [0.0, 0.7, 1.0])
def test_an_even_game_is_seldom_called_unbalanced(pairs, shared_luck):
    chance = random.Random(3)
    runs = [balance_findings(chance, pairs=pairs, shared_luck=shared_luck) for _ in range(200)]
    assert sum(map(bool, runs)) <= 10


def test_a_strong_strategy_is_found():
    chance = random.Random(4)
    runs = [balance_findings(chance, pairs=30, best=0.8) for _ in range(20)]
    assert sum("strategy 0" in found for found in runs) >= 17


def test_picking_the_leader_of_many_equals_does_not_inflate_false_findings():
    chance = random.Random(5)
    runs = [balance(simulated_sweep(chance, [0.5] * 12, pairs=15)).ranking for _ in range(100)]
    assert sum(any(place.beaten for place in ranking.places) for ranking in runs) <= 5


def test_one_hopeless_strategy_does_not_make_the_leader_stand_out():
    summary = summarise(simulated_sweep(random.Random(6), [0.0, 0.55, 0.6], pairs=30))
    leader, second, last = summary.ranking.places
    assert (last.name, last.beaten, summary.ranking.leader_shown) == ("strategy 0", True, False)
    assert second.behind == pytest.approx(leader.score - second.score, abs=1e-5)
    assert formatting.headline(summary).endswith(f"leads, but is not shown to beat {second.name}.")
    assert "95% interval" in (lead := next(formatting.details(summary)))
    assert lead.endswith("against the opponent 'rush'.")
    assert not any("others" in finding.rivals for finding in summary.balance)
