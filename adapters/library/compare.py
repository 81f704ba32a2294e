"""`warcoach.compare`"""

import logging
from collections.abc import Sequence
from pathlib import Path

import attrs

from ...application.match.run import contract_in
from ...application.study.compare import (
    RULES,
    Extras,
    arm_of,
    design_comparison,
    with_bot,
    with_contract,
)
from ...application.study.run import StudyResult
from ...domain.advisor.contract import Contract
from ...domain.advisor.playbook import NO_LESSONS
from ...domain.errors import SetupError
from ...domain.llm.options import HEADLESS_TIMEOUT
from ...domain.policy.strategy import StrategySpec
from ...domain.study.design import BOT, BUILT_IN_BOT, CONSTANT, strategy_label
from ...domain.study.records import Measure, measure_named
from ...domain.study.statistics import Answer, Interval
from ...ports.game import resolve
from ...ports.llm import LLMClient
from ..flags import FilePath, flag, options, public
from ..settings import Model
from ..storage.contracts import contract_from
from ..wiring import describe_llm
from .match_options import MatchOptions, Repairs, Strategy, strategy_from
from .studies import CheckedStudy, ScheduledOptions, advisor_of

log = logging.getLogger("warcoach")


@attrs.frozen(kw_only=True)
class Comparison(StudyResult):
    """What `compare` found. Printed, it gives the sentences that the command does.

    Attributes:
        verdict: "helps", "hurts", "equivalent" or "undecided".
        reason: Why these games can give no verdict, if they cannot.
        difference: The gain over the baseline, as a fraction from -1 to 1. None with no pairs.
        interval: Its 95% interval.
        pairs: How many seeds were counted.
        try_opponent: After one-sided games, the level at which they may go either way.
        warnings: What casts doubt on the figures.

    The others are those of `StudyResult`: `summary` has every arm and cell, and the cost.
    """

    verdict: Answer
    reason: str | None
    difference: float | None
    interval: Interval | None
    pairs: int
    try_opponent: str | None
    warnings: Sequence[str]

    @classmethod
    def of(cls, result: StudyResult) -> "Comparison":
        """The result of a comparison, with its main effect at the top."""
        main, summary = result.summary.effects[0], result.summary
        return cls(
            **attrs.asdict(result, recurse=False),
            verdict=main.verdict,
            reason=main.reason,
            difference=main.difference,
            interval=main.interval,
            pairs=summary.pairs,
            try_opponent=main.try_opponent,
            warnings=summary.warnings,
        )


@options("Verdict")
class VerdictOptions:
    """When a comparison stops."""

    pairs: int = flag("The most pairs to play. It stops sooner if it can.", default=200)
    margin: float = flag("A difference below this counts as none.", default=0.1)


@options("Comparison")
class CompareOptions(ScheduledOptions, VerdictOptions, Repairs, Strategy, MatchOptions):
    measure: Measure = flag(
        "What decides: result, wins, the final lead, or a graded score.", "NAME", default="result"
    )
    min_pairs: int = flag("Play this many pairs, even if the verdict is clear sooner.", default=0)
    placebo: bool = flag("Add an arm of valid replies drawn at random.", default=False)
    by_field: bool = flag("Add an arm for each plan field alone.", default=False)
    latencies: Sequence[float] | str = flag(
        "Also try advice that comes this late, as in 10,30,60.", "SECONDS", default=()
    )
    against_llm: str | LLMClient | None = flag(
        "The baseline's advisor. Default: off, or heuristic with playbook_plays.",
        "NAME",
        default=None,
    )
    against_base_url: str | None = flag("The baseline's server.", "URL", default=None)
    against_model: str | None = flag("The baseline's model.", "NAME", default=None)
    against_strategy: StrategySpec | FilePath | None = flag(
        "The baseline's strategy.", "TEXT", default=None
    )
    against_bot: FilePath | None = flag(
        "The baseline's bot, or built-in. Neither is advised unless you give --llm.",
        "FILE",
        default=None,
    )
    against_contract: Contract | FilePath | None = flag(
        "The baseline's contract.", "FILE", default=None
    )

    def extras(self) -> Extras:
        given = self.latencies
        try:
            words = given.replace(",", " ").split() if isinstance(given, str) else given
            seconds = [float(word) for word in words]
        except (ValueError, TypeError):
            raise SetupError(
                f"--latencies takes game seconds, as in 10,30,60, not {self.latencies!r}."
            ) from None
        return Extras(placebo=self.placebo, by_field=self.by_field, latencies=seconds)

    @property
    def asks_for_advice(self) -> bool:
        return bool(self.llm or self.base_url or self.model or self.strategy or self.contract)

    def models(self) -> tuple[Model, Model]:
        """Those of the tested arm and the baseline. What is not named is the same in both."""
        off, varies = self.varied({"llm": "off"}), (self.against_strategy, self.against_contract)
        tested = off if self.against_bot and not (any(varies) or self.asks_for_advice) else self
        other = {key: getattr(self, f"against_{key}") for key in ("llm", "base_url", "model")}
        if other := {key: value for key, value in other.items() if value is not None}:
            return tested, self.varied(other)
        return tested, off if all(one is None for one in (*varies, self.against_bot)) else tested


@public(CompareOptions)
def compare(given: CompareOptions) -> Comparison:
    """Play a model against a baseline on the same seeds, as `warcoach compare` does.

    It prints nothing. The games are played in other processes, and your script needs no `__main__`
    guard. `game` may also be your own `GameFacade`, which the workers get a copy of. `llm` and
    `against_llm` may be clients, which stay open. Any other keyword is an option of the game.

    With a `contract`, `game` may be a function `match(seed, advise)`, which plays one match, calls
    `advise(facts)` on each turn, and returns "win", "loss", "draw" or a lead from -1 to 1.
    """
    against = (one for key, one in vars(given).items() if key.startswith("against_"))
    if given.constant and not given.asks_for_advice and all(one is None for one in against):
        given = given.overridden({"against_bot": given.bot})  # The values are what is tested.
    return Comparison.of(given.run(_design(given)))


def _design(given: CompareOptions) -> CheckedStudy:
    game, setup, (tested, against) = given.opened_game, given.setup(), given.models()
    timeout, label = given.timeout_or(HEADLESS_TIMEOUT), _strategy_name(given.strategy)
    pace = given.model_options(strategy=strategy_from(given.strategy), timeout=timeout)
    is_default = given.against_llm is None and against.llm_name == "off"
    if is_default and tested.llm_name not in ("off", "heuristic"):
        contract = contract_in(game, resolve(game, setup), pace)
        if contract and contract.playbook_plays:  # Its gain is not the model's.
            against = given.varied({"llm": "heuristic"})
        if contract and not contract.lessons and describe_llm(tested).is_model:
            log.info(NO_LESSONS)
    ours, theirs = advisor_of(tested), advisor_of(against)
    if given.against_model and not theirs.is_model:
        raise SetupError("--against-model needs a server: give --llm, or --against-llm.")
    if ours.name == theirs.name and against != tested and (ours.is_model or against.client):
        theirs = attrs.evolve(theirs, name=f"{theirs.name} at {theirs.server or theirs.llm}")
    arm, baseline = arm_of(ours, pace, label), arm_of(theirs, pace, label)
    if given.against_strategy is not None:
        other = attrs.evolve(pace, strategy=strategy_from(given.against_strategy))
        baseline = arm_of(theirs, other, _apart(_strategy_name(given.against_strategy), label))
    if given.against_contract is not None:
        if RULES in (ours, theirs):
            raise SetupError("--against-contract needs an advisor in both arms, and one is off.")
        arm = with_contract(arm, _contract_name(given.contract), pace.contract)
        name = _apart(_contract_name(given.against_contract), arm.contract)
        baseline = with_contract(baseline, name, contract_from(given.against_contract, Path()))
    if given.against_bot is not None:
        bot, other_bot = str(setup.options.get(BOT) or BUILT_IN_BOT), str(given.against_bot)
        own = {key: one for key, one in setup.options.items() if key == CONSTANT}
        shared = {key: one for key, one in setup.options.items() if key not in (BOT, CONSTANT)}
        setup = attrs.evolve(setup, options=shared)
        arm = with_bot(arm, bot, game, setup, own)
        baseline = with_bot(baseline, other_bot, game, setup)
        baseline = attrs.evolve(baseline, bot=_apart(other_bot, arm.bot))
    study = design_comparison(
        game,
        setup,
        arm,
        baseline,
        pairs=given.pairs,
        min_pairs=given.min_pairs,
        margin=given.margin,
        measure=measure_named(given.measure),
        extras=given.extras(),
    )
    models = {RULES.name: given.varied({"llm": "off"}), ours.name: tested, theirs.name: against}
    return CheckedStudy(study, game, models, named=isinstance(given.game, str))


def _apart(name: str, taken: str | None) -> str:
    return f"{name} (2)" if name == taken else name


def _contract_name(given: Contract | FilePath | None) -> str:
    return given.name if isinstance(given, Contract) else str(given or "(the bot's own)")


def _strategy_name(given: StrategySpec | FilePath) -> str:
    return strategy_label(given.text if isinstance(given, StrategySpec) else str(given))
