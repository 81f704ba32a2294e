"""Design a sweep: every model with every strategy, on every map, deployment and opponent."""

from collections.abc import Mapping, Sequence
from itertools import product

import attrs

from ...domain.advisor.contract import Contract
from ...domain.game import Setup
from ...domain.model.options import ModelOptions
from ...domain.model.ref import ModelRef
from ...domain.policy.strategy import StrategySpec
from ...domain.study.design import Study
from ...domain.study.spec import SweepSpec
from ...ports.game import GameFacade
from .compare import arm_of


def design_sweep(
    game: GameFacade,
    name: str,
    spec: SweepSpec,
    strategies: Mapping[str, StrategySpec],
    timeouts: Mapping[ModelRef, float],
    pace: ModelOptions,
) -> Study:
    """The study that *spec* asks for. *timeouts* has each advisor that takes part."""
    arms = [
        arm_of(
            advisor,
            attrs.evolve(pace, strategy=strategy, timeout=timeout),
            label,
            f"{advisor.label}, strategy {label}",
        )
        for advisor, timeout in timeouts.items()
        for label, strategy in (strategies or {"none": StrategySpec()}).items()
    ]
    return Study(
        kind="sweep",
        name=name,
        game_version=game.info.version,
        seed=spec.seed,
        pairs=spec.pairs,
        arms=tuple(arms),
        setups=tuple(setups_of(game, spec)),
        sides=game.info.sides,
    )


def pace_of(spec: SweepSpec, contract: Contract | None) -> ModelOptions:
    return ModelOptions(
        every=spec.every, latency=spec.latency, repairs=spec.repairs, contract=contract
    )


def setups_of(game: GameFacade, spec: SweepSpec) -> list[Setup]:
    base = Setup(game=spec.game, seed=spec.seed, minutes=spec.minutes, options=spec.options)
    axes = map(_or_default, (spec.maps, spec.deployments, spec.opponents))
    return [
        game.resolve(attrs.evolve(base, map=place, deployment=deployment, opponent=opponent))
        for place, deployment, opponent in product(*axes)
    ]


def _or_default(levels: Sequence[str]) -> Sequence[str | None]:
    return levels or [None]
