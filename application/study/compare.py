"""Design a study's arms, which may differ in bot or contract, and a comparison's questions."""

from collections.abc import Sequence
from typing import Any, Literal

import attrs

from ...domain.advisor.contract import Contract
from ...domain.draws import asked_for, undrawn
from ...domain.errors import SetupError
from ...domain.frozen import FrozenDict, JsonObject
from ...domain.game import Setup
from ...domain.llm.options import ModelOptions
from ...domain.llm.ref import PLACEBO, ModelRef
from ...domain.study.design import BOT, BUILT_IN_BOT, Arm, Question, Study, constants_label
from ...domain.study.records import Measure
from ...ports.game import CoachedMatch, GameFacade, opened_match, resolve
from ..match.run import options_in

RULES, PLAYBOOK = (ModelRef(name=name, llm=name) for name in ("off", "heuristic"))


@attrs.frozen(kw_only=True)
class Extras:
    """Arms besides the two that are compared. Each is held against the baseline."""

    placebo: bool = False
    by_field: bool = False
    latencies: Sequence[float] = ()


def arm_of(advisor: ModelRef, model_options: ModelOptions, strategy: str, name: str = "") -> Arm:
    """The arm in which *advisor* follows the strategy that is labelled *strategy*."""
    arm = Arm(name=name, advisor=advisor, strategy=strategy, model_options=model_options)
    return _advised_by(advisor, arm, name)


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
    if tested.advisor.llm == "heuristic":
        # Its extra arms keep this timing, but for the one thing that each varies.
        options = tested.model_options.at_once(game.info.observe_every)
        tested = attrs.evolve(tested, model_options=options)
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
        add("field", _varied(tested, f"only {field}", only=field))
    for seconds in sorted(set(extras.latencies) - {tested.model_options.latency}):
        add("latency", _varied(tested, f"{seconds:g} s late", latency=seconds))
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


def _advised_by(advisor: ModelRef, arm: Arm, name: str = "") -> Arm:
    options = attrs.evolve(arm.model_options, llm=advisor.llm, model=advisor.model)
    return attrs.evolve(arm, name=name or advisor.label, advisor=advisor, model_options=options)


def _varied(arm: Arm, how: str, **changes: Any) -> Arm:
    options = attrs.evolve(arm.model_options, **changes)
    return attrs.evolve(arm, name=f"{arm.name}, {how}", model_options=options)


def _advice_fields(
    game: GameFacade, setup: Setup, arm: Arm, extras: Extras
) -> Sequence[str] | None:
    """The fields on which the bot of *arm* takes advice, or None if it takes none."""
    setup = resolve(game, arm.playing(setup))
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


def resolved_for_study(game: GameFacade, setup: Setup) -> Setup:
    """*setup* resolved, but for what is "random", which each seed draws for itself."""
    return undrawn(resolve(game, setup), asked_for(setup, game.info.draws))


def with_bot(
    arm: Arm, bot: str, game: GameFacade, setup: Setup, own: JsonObject = FrozenDict()
) -> Arm:
    """*arm*, played by the bot in the file *bot*, with its *own* options. *setup* names no bot."""
    if bot == BUILT_IN_BOT and not own:
        return attrs.evolve(arm, bot=bot)
    if not bot.strip():
        raise SetupError(f"a bot is a file's path or {BUILT_IN_BOT!r}, and this one is empty.")
    without = game.resolve(setup)
    played = game.resolve(attrs.evolve(without, options={**without.options, BOT: bot, **own}))
    options, files = _added(without.options, played.options), _added(without.files, played.files)
    if not (options or files):
        raise SetupError(f"{setup.game} takes no bot file.")
    return attrs.evolve(arm, bot=bot + constants_label(options), options=options, files=files)


def with_contract(arm: Arm, name: str, contract: Contract | None) -> Arm:
    """*arm* under the *contract* that is called *name*. With None it keeps its bot's own."""
    options = attrs.evolve(arm.model_options, contract=contract)
    return attrs.evolve(arm, contract=name, model_options=options)


def named_by(arm: Arm, *, strategy: bool) -> Arm:
    """*arm*, with its bot, its contract and perhaps its *strategy* in its name."""
    parts = [
        arm.bot and f"bot {arm.bot}",
        None if arm.bot and arm.advisor.llm == "off" else arm.name,
        f"strategy {arm.strategy}" if strategy else None,
        arm.contract and f"contract {arm.contract}",
    ]
    return attrs.evolve(arm, name=", ".join(filter(None, parts)))


def _added(before: JsonObject, after: JsonObject) -> JsonObject:
    return {key: value for key, value in after.items() if before.get(key) != value}
