"""A playbook is played at once, and so gives the same game wherever it is played."""

import random
import threading

import attrs
import pytest

import warcoach
from warcoach import Advisor, Choice, Contract, GameInfo, Observation, Outcome, Rule, Step
from warcoach.tests.helpers.replays import verified

CONTRACT = Contract(
    name="duel",
    fields={"guard": Choice(options=["high", "low"], optional=True)},
    playbook=[
        Rule(when="blow == 'high'", advise={"guard": "high"}),
        Rule(when="blow == 'low'", advise={"guard": "low"}),
    ],
)


class Duel:
    """Each turn brings a new blow, which only a guard chosen on that very turn can parry."""

    info = GameInfo(name="duel", sides=1)

    def resolve(self, setup):
        return setup

    def start(self, setup, inputs=None):
        return DuelMatch(setup.seed)


class DuelMatch:
    contract = attrs.evolve(CONTRACT, playbook=[])

    def __init__(self, seed):
        self.blows = random.Random(seed).choices(["high", "low", "feint"], k=31)
        self.guards = []

    @property
    def game_seconds(self):
        return len(self.guards)

    @property
    def outcome(self):
        if len(self.guards) < 30:
            return None
        parried = sum(map(str.__eq__, self.guards, self.blows))
        return Outcome("win" if parried >= 15 else "loss", "victory", parried / 15 - 1)

    def observe(self):
        return Observation({"blow": self.blows[len(self.guards)]})

    def step(self, plan):
        self.guards.append((plan or {}).get("guard", "none"))
        return Step()

    def state_hash(self):
        return " ".join(self.guards)


def played(seed, advise):
    match = DuelMatch(seed)
    while match.outcome is None:
        match.step(advise(match))
    return match.state_hash()


def by_plain_code(match):
    blow = match.observe().facts["blow"]
    return {} if blow == "feint" else {"guard": blow}


def by_advisor(contract, seed, **settings):
    with Advisor(warcoach.connect("heuristic"), contract, **settings) as advisor:
        threads = set(threading.enumerate())
        ending = played(seed, lambda match: advisor.tick(match.game_seconds, match.observe))
        assert set(threading.enumerate()) <= threads
    return ending


@pytest.mark.parametrize("settings", [{}, {"every": None}, {"latency": 2.0}], ids=str)
@pytest.mark.parametrize("optional", [True, False])
def test_an_advisor_plays_a_playbook_as_plain_code_does(settings, optional):
    fields = {"guard": attrs.evolve(CONTRACT.fields["guard"], optional=optional)}
    contract = attrs.evolve(CONTRACT, fields=fields)
    assert by_advisor(contract, 7, **settings) == played(7, by_plain_code)


@pytest.mark.parametrize("speed", [None, 1000])
def test_so_does_a_match_and_its_replay(speed, tmp_path):
    result = warcoach.play(Duel(), contract=CONTRACT, seed=7, speed=speed, out=tmp_path)
    assert result.state_hash == played(7, by_plain_code)
    assert verified(result.replay, Duel()).verdict == "identical"


def test_what_learn_tested_is_what_an_advisor_and_plain_code_play(tmp_path):
    game = "warcoach.tests.core.test_at_once:Duel"
    learned = warcoach.learn(game, games=96, workers=1, out=tmp_path, to=tmp_path / "duel.toml")
    replays = [warcoach.read_replay(path) for path in tmp_path.glob("test/replays/*/*.jsonl")]
    advised = [one for one in replays if one.had_model]
    assert learned.test.verdict == "helps" and advised
    for replay in advised:
        seed, contract = replay.setup.seed, learned.contract
        as_code = played(seed, lambda match: contract.advised(match.observe()))  # noqa: B023
        assert replay.end.state_hash == as_code == by_advisor(contract, seed)


def test_a_game_says_how_often_it_is_worth_observing():
    game = Duel()
    game.info = attrs.evolve(game.info, observe_every=5)
    result = warcoach.play(game, contract=CONTRACT, seed=7)
    assert result.status.observations == 6
    assert result.state_hash == by_advisor(CONTRACT, 7, observe_every=5)


def test_a_comparison_can_still_ask_what_lateness_costs(tmp_path):
    game = "warcoach.tests.core.test_at_once:Duel"
    result = warcoach.compare(
        game, contract=CONTRACT, latencies=[2], pairs=4, workers=1, out=tmp_path
    )
    at_once, late = result.summary.effects
    assert (at_once.latency, late.latency) == (0, 2)
    assert at_once.difference > late.difference
