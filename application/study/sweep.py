"""Design a sweep: every model, strategy, bot and contract, in every setup."""

from collections.abc import Mapping, Sequence
from itertools import product

import attrs

from ...domain.advisor.contract import Contract
from ...domain.draws import asked_for
from ...domain.game import Setup
from ...domain.llm.options import ModelOptions
from ...domain.llm.ref import ModelRef
from ...domain.policy.strategy import StrategySpec
from ...domain.study.design import Study
from ...domain.study.spec import SweepSpec
from ...ports.game import GameFacade
from .arms import named_by, resolved_for_study, with_bot, with_contract
from .compare import arm_of


def design_sweep(
    game: GameFacade,
    name: str,
    spec: SweepSpec,
    strategies: Mapping[str, StrategySpec],
    contracts: Mapping[str, Contract],
    timeouts: Mapping[ModelRef, float],
    pace: ModelOptions,
) -> Study:
    """The study that *spec* asks for. *timeouts* has each advisor that takes part."""
    setups = setups_of(game, spec)
    arms = [
        arm_of(advisor, attrs.evolve(pace, strategy=strategy, timeout=timeout), label)
        for advisor, timeout in timeouts.items()
        for label, strategy in (strategies or {"none": StrategySpec()}).items()
    ]
    if spec.bots:
        arms = [with_bot(arm, bot, game, setups[0]) for arm in arms for bot in spec.bots]
    if contracts:
        arms = [with_contract(arm, *named) for arm in arms for named in contracts.items()]
    by_strategy = bool(strategies) or not (spec.bots or contracts)
    return Study(
        kind="sweep",
        name=name,
        game_version=game.info.version,
        seed=spec.seed,
        pairs=spec.pairs,
        arms=tuple(named_by(arm, strategy=by_strategy) for arm in arms),
        setups=tuple(setups),
        draws={k: v for setup in setups for k, v in asked_for(setup, game.info.draws).items()},
        sides=game.info.sides,
        repeats=game.info.repeats,
    )


def pace_of(spec: SweepSpec, contract: Contract | None) -> ModelOptions:
    return ModelOptions(
        every=spec.every, latency=spec.latency, repairs=spec.repairs, contract=contract
    )


def setups_of(game: GameFacade, spec: SweepSpec) -> list[Setup]:
    base = Setup(game=spec.game, seed=spec.seed, minutes=spec.minutes, options=spec.options)
    axes = map(_or_default, (spec.maps, spec.deployments, spec.opponents))
    return [
        resolved_for_study(
            game, attrs.evolve(base, map=place, deployment=deployment, opponent=opponent)
        )
        for place, deployment, opponent in product(*axes)
    ]


def _or_default(levels: Sequence[str]) -> Sequence[str | None]:
    return levels or [None]
