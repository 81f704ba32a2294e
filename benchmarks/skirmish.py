"""The skirmish: how long a battle takes, how small its view is, and how its strategies fare."""

import json
import statistics
import time
from collections import Counter
from collections.abc import Iterator

from warcoach import Setup, StrategySpec, load_strategy
from warcoach.adapters.games.skirmish import SkirmishGame
from warcoach.adapters.llm import FakeClient
from warcoach.adapters.storage.strategies import strategy_names
from warcoach.application.match.run import play
from warcoach.domain.llm.options import ModelOptions
from warcoach.domain.policy.prompt import turn_prompt
from warcoach.tests.helpers.skirmish import snapshot
from warcoach.tests.skirmish.test_view import escapes

GAME = SkirmishGame()


def setups(seeds: int) -> Iterator[Setup]:
    for name in GAME.info.maps:
        for deployment in GAME.info.deployments:
            for seed in range(seeds):
                yield GAME.resolve(
                    Setup(
                        game="skirmish", map=name, deployment=deployment, seed=seed, side=seed % 2
                    )
                )


def battle(setup: Setup) -> None:
    match = GAME.start(setup)
    while match.outcome is None:
        match.advance()


def speed() -> None:
    for title, run in {
        "default policy on both sides": battle,
        "through Policy, with no model": lambda setup: play(GAME, setup),
        "through Policy, with the fake client": lambda setup: play(GAME, setup, FakeClient()),
    }.items():
        spent = []
        for setup in setups(10):
            started = time.process_time()
            run(setup)
            spent.append(1000 * (time.process_time() - started))
        print(
            f"{title}: median {statistics.median(spent):.0f} ms of CPU a battle, "
            f"slowest of {len(spent)} {max(spent):.0f} ms"
        )


def view_size() -> None:
    shares: dict[str, list[float]] = {"as text": [], "with legal actions": [], "as JSON facts": []}
    snapshots = []
    for setup in setups(2):
        match = GAME.start(setup)
        while match.outcome is None:
            observation = match.observe()
            turn = match.rulebook.turn(observation, StrategySpec())
            offered = turn_prompt(match.rulebook.manual, turn).view
            snapshots.append(len(json.dumps(snapshot(match.battle))))
            forms = (
                turn.setting() + turn.view(),
                turn.setting() + offered,
                json.dumps(observation.facts),
            )
            for sizes, form in zip(shares.values(), forms, strict=True):
                sizes.append(len(form) / snapshots[-1])
            match.advance()
    print(
        f"snapshot: median {statistics.median(snapshots):,.0f} characters, {len(snapshots)} turns"
    )
    for title, sizes in shares.items():
        print(
            f"view {title}: median {statistics.median(sizes):.1%} of it, largest {max(sizes):.1%}"
        )


def strength() -> None:
    players = {
        name or "default policy": (None, ModelOptions(strategy=load_strategy(name)))
        for name in ("", *strategy_names())
    }
    for title, player in {**players, "random legal play": (FakeClient(),)}.items():
        results = Counter(play(GAME, setup, *player).outcome.result for setup in setups(10))
        print(f"{title} against the default policy: {dict(sorted(results.items()))}")


if __name__ == "__main__":
    speed()
    view_size()
    strength()
    print(f"hp that the hurt lose in a round: {dict(escapes(range(1000, 1060)))}")
