"""Design a comparison: its arms, and the questions asked of them."""

from collections.abc import Sequence
from typing import Literal

import attrs

from ...domain.errors import SetupError
from ...domain.game import Setup
from ...domain.model.options import ModelOptions
from ...domain.model.ref import PLACEBO, ModelRef
from ...domain.study.design import Arm, Question, Study
from ...domain.study.records import Measure
from ...ports.game import CoachedMatch, GameFacade, opened_match
from ..match.run import options_in

RULES = ModelRef(name="off", llm="off")


@attrs.frozen(kw_only=True)
class Extras:
    """Arms besides the two that are compared. Each is held against the baseline."""

    placebo: bool = False
    by_field: bool = False
    latencies: Sequence[float] = ()


def arm_of(advisor: ModelRef, model_options: ModelOptions, strategy: str, name: str = "") -> Arm:
    """The arm in which *advisor* follows the strategy that is labelled *strategy*."""
    return Arm(
        name=name or advisor.label,
        advisor=advisor,
        strategy=strategy,
        model_options=attrs.evolve(model_options, llm=advisor.llm, model=advisor.model),
    )


def design_comparison(
    game: GameFacade,
    setup: Setup,
    tested: Arm,
    baseline: Arm,
    *,
    pairs: int,
    margin: float = 0.1,
    measure: Measure = "result",
    extras: Extras = Extras(),
) -> Study:
    """The study that holds *tested* against *baseline* in *setup*, for at most *pairs* seeds."""
    setup = game.resolve(setup)
    fields = _advice_fields(game, setup, tested, extras)
    if tested.strategy != baseline.strategy:
        tested, baseline = (_varied(arm, f"strategy {arm.strategy}") for arm in (tested, baseline))
    arms, questions = [tested, baseline], [Question("main", 0, 1)]

    def add(kind: Literal["placebo", "field", "latency"], arm: Arm) -> None:
        questions.append(Question(kind, len(arms), 1))
        arms.append(arm)

    if extras.placebo:
        add(
            "placebo",
            arm_of(ModelRef(name=PLACEBO, llm="fake"), tested.model_options, tested.strategy),
        )
        questions.append(Question("placebo", 0, len(arms) - 1))
    for field in fields if extras.by_field else ():
        add(
            "field",
            _varied(tested, f"only {field}", attrs.evolve(tested.model_options, only=field)),
        )
    for seconds in sorted(set(extras.latencies) - {tested.model_options.latency}):
        late = attrs.evolve(tested.model_options, latency=seconds)
        add("latency", _varied(tested, f"{seconds:g} s late", late))
    return Study(
        kind="compare",
        name=f"{tested.name} against {baseline.name}",
        game_version=game.info.version,
        seed=setup.seed,
        pairs=pairs,
        arms=tuple(arms),
        setups=(setup,),
        questions=tuple(questions),
        margin=margin,
        measure=measure,
        sides=game.info.sides,
    )


def _varied(arm: Arm, how: str, model_options: ModelOptions | None = None) -> Arm:
    return attrs.evolve(
        arm, name=f"{arm.name}, {how}", model_options=model_options or arm.model_options
    )


def _advice_fields(game: GameFacade, setup: Setup, tested: Arm, extras: Extras) -> Sequence[str]:
    with opened_match(game.start(setup)) as match:
        if not isinstance(match, CoachedMatch):
            if extras.by_field or extras.latencies:
                raise SetupError(
                    f"--by-field and --latencies are for games that take advice. In {setup.game} "
                    "the model picks actions, and a turn waits for it."
                )
            return ()
        contract = options_in(match, tested.model_options).contract
    if contract is None and tested.advisor != RULES:
        raise SetupError("this bot takes no advice, so no advisor can change how it plays.")
    return contract.advice_fields if contract else ()
