"""Design a comparison: its arms, and the questions asked of them."""

from collections.abc import Sequence
from typing import Literal

import attrs

from ...domain.draws import asked_for
from ...domain.errors import SetupError
from ...domain.game import Setup
from ...domain.llm.options import ModelOptions
from ...domain.llm.ref import PLACEBO, ModelRef
from ...domain.study.design import Arm, Question, Study
from ...domain.study.records import Measure
from ...ports.game import CoachedMatch, GameFacade, opened_match
from ..match.run import options_in
from .arms import named_by, resolved_for_study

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
    min_pairs: int = 0,
    margin: float = 0.1,
    measure: Measure = "result",
    extras: Extras = Extras(),
) -> Study:
    """The study that holds *tested* against *baseline* in *setup*, for at most *pairs* seeds."""
    setup = resolved_for_study(game, setup)
    fields, theirs = (_advice_fields(game, setup, arm, extras) for arm in (tested, baseline))
    advice_is_idle = theirs is None and tested.advisor != RULES
    if fields is None and (advice_is_idle or any(attrs.astuple(extras))):
        raise SetupError("this bot takes no advice, so no advisor can change how it plays.")
    # Of two bots, one that takes no advice plays alone.
    tested = _advised_by(RULES, tested) if fields is None and tested.bot else tested
    baseline = _advised_by(RULES, baseline) if theirs is None and baseline.bot else baseline
    by_strategy = tested.strategy != baseline.strategy
    tested, baseline = (named_by(arm, strategy=by_strategy) for arm in (tested, baseline))
    arms, questions = [tested, baseline], [Question("main", 0, 1)]

    def add(kind: Literal["placebo", "field", "latency"], arm: Arm) -> None:
        questions.append(Question(kind, len(arms), 1))
        arms.append(arm)

    if extras.placebo:
        add("placebo", _advised_by(ModelRef(name=PLACEBO, llm="fake"), tested))
        questions.append(Question("placebo", 0, len(arms) - 1))
    for field in fields if fields and extras.by_field else ():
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
        min_pairs=min_pairs,
        margin=margin,
        measure=measure,
        draws=asked_for(setup, game.info.draws),
        levels=game.info.levels,
        sides=game.info.sides,
        repeats=game.info.repeats,
    )


def _advised_by(advisor: ModelRef, arm: Arm) -> Arm:
    options = attrs.evolve(arm.model_options, llm=advisor.llm, model=advisor.model)
    return attrs.evolve(arm, name=advisor.label, advisor=advisor, model_options=options)


def _varied(arm: Arm, how: str, model_options: ModelOptions | None = None) -> Arm:
    return attrs.evolve(
        arm, name=f"{arm.name}, {how}", model_options=model_options or arm.model_options
    )


def _advice_fields(
    game: GameFacade, setup: Setup, arm: Arm, extras: Extras
) -> Sequence[str] | None:
    """The fields on which the bot of *arm* takes advice, or None if it takes none."""
    setup = game.resolve(arm.playing(setup))
    with opened_match(game.start(setup)) as match:
        if not isinstance(match, CoachedMatch):
            if extras.by_field or extras.latencies:
                raise SetupError(
                    f"--by-field and --latencies are for games that take advice. In {setup.game} "
                    "the model picks actions, and a turn waits for it."
                )
            return ()
        contract = options_in(match, arm.model_options).contract
    return contract.advice_fields if contract else None
