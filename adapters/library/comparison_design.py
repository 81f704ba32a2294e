"""From a comparison's flags to a study that is ready to run."""

from collections.abc import Mapping
from pathlib import Path

import attrs

from ...application.study.arms import with_bot, with_contract
from ...application.study.compare import RULES, Extras, arm_of, design_comparison
from ...domain.advisor.contract import Contract
from ...domain.errors import SetupError
from ...domain.game import Setup
from ...domain.llm.options import HEADLESS_TIMEOUT, ModelOptions
from ...domain.policy.strategy import StrategySpec
from ...domain.study.design import BOT, BUILT_IN_BOT
from ...domain.study.records import measure_named
from ...domain.study.spec import ModelSpec
from ...ports.game import GameFacade
from ...ports.llm import LLMClient
from ..settings import Settings, option
from ..storage.contracts import contract_from
from ..storage.specs import strategy_label
from ..storage.strategies import load_strategy
from ..workers.models import GivenClient, ModelChoice, advisor_of, varied
from .studies import PreparedStudy, prepare


@attrs.frozen(kw_only=True)
class CompareFlags:
    """The flags that only a comparison has."""

    pairs: int = option(200, "The most pairs to play. It stops sooner if it can.", "Comparison")
    margin: float = option(0.1, "A difference below this counts as none.", "Comparison")
    measure: str = option(
        "result",
        "What decides: result, wins, the final lead, or a graded score.",
        "Comparison",
        "NAME",
    )
    placebo: bool = option(False, "Add an arm of valid replies drawn at random.", "Comparison")
    by_field: bool = option(False, "Add an arm for each plan field alone.", "Comparison")
    latencies: str = option("", "Add an arm for each, as in 10,30,60.", "Comparison", "SECONDS")
    against_llm: str | None = option(None, "Default: rules alone.", "Baseline", "NAME")
    against_base_url: str | None = option(None, "Another server.", "Baseline", "URL")
    against_model: str | None = option(None, "Another model.", "Baseline", "NAME")
    against_strategy: str | None = option(None, "Another strategy.", "Baseline", "TEXT")
    against_bot: str | None = option(
        None,
        "Another bot, or built-in. Neither is advised unless you give --llm.",
        "Baseline",
        "FILE",
    )
    against_contract: str | None = option(None, "Another contract.", "Baseline", "FILE")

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

    def baseline(self, tested: ModelChoice, settings: Settings) -> ModelChoice:
        """What is not named stays the same. With nothing named, the baseline is rules alone."""
        other = ModelSpec(
            llm=self.against_llm, base_url=self.against_base_url, model=self.against_model
        )
        if other != ModelSpec():
            return varied(settings, other)
        others = (self.against_strategy, self.against_bot, self.against_contract)
        return _off(settings) if all(one is None for one in others) else tested


def _off(settings: Settings) -> Settings:
    return varied(settings, ModelSpec(llm="off"))


def prepare_comparison(
    game: GameFacade,
    setup: Setup,
    pace: ModelOptions,
    strategy: StrategySpec | str,
    contract: Contract | str | None,
    flags: CompareFlags,
    settings: Settings,
    clients: Mapping[str, LLMClient] | None = None,
    game_is_named: bool = True,
) -> PreparedStudy:
    """The comparison that these flags ask for. *clients* stand in for "llm" and "against_llm"."""
    given = {key: GivenClient(client, settings) for key, client in (clients or {}).items()}
    asks_for_advice = settings.llm or settings.base_url or settings.model or strategy or contract
    only_bots = flags.against_bot and not (flags.against_strategy or flags.against_contract)
    tested = given.get("llm") or (_off(settings) if only_bots and not asks_for_advice else settings)
    against = given.get("against_llm") or flags.baseline(tested, settings)
    ours, theirs = advisor_of(tested), advisor_of(against)
    if flags.against_model and not theirs.is_model:
        raise SetupError("--against-model needs a server: give --llm, or --against-llm.")
    if ours.name == theirs.name and against != tested and (ours.is_model or given):
        theirs = attrs.evolve(theirs, name=f"{theirs.name} at {theirs.server or theirs.llm}")
    label, spec = _strategy(strategy)
    options = attrs.evolve(
        pace,
        strategy=spec,
        contract=None if contract is None else contract_from(contract, Path()),
        timeout=settings.timeout_or(HEADLESS_TIMEOUT),
    )
    arm, baseline = arm_of(ours, options, label), arm_of(theirs, options, label)
    if flags.against_strategy is not None:
        name, other = _strategy(flags.against_strategy)
        baseline = arm_of(theirs, attrs.evolve(options, strategy=other), _apart(name, label))
    if flags.against_contract is not None:
        if RULES in (ours, theirs):
            raise SetupError("--against-contract needs an advisor in both arms, and one is off.")
        arm = with_contract(arm, _contract_name(contract), options.contract)
        name = _apart(_contract_name(flags.against_contract), arm.contract)
        baseline = with_contract(baseline, name, contract_from(flags.against_contract, Path()))
    if flags.against_bot is not None:
        bot = str(setup.options.get(BOT) or BUILT_IN_BOT)
        setup = attrs.evolve(setup, options={k: v for k, v in setup.options.items() if k != BOT})
        arm = with_bot(arm, bot, game, setup)
        baseline = with_bot(baseline, flags.against_bot, game, setup)
        baseline = attrs.evolve(baseline, bot=_apart(flags.against_bot, bot))
    study = design_comparison(
        game,
        setup,
        arm,
        baseline,
        pairs=flags.pairs,
        margin=flags.margin,
        measure=measure_named(flags.measure),
        extras=flags.extras(),
    )
    models = {ours.name: tested, theirs.name: against}
    if RULES in study.advisors:
        models.setdefault(RULES.name, _off(settings))
    return prepare(study, game, models, game_is_named=game_is_named)


def _apart(name: str, taken: str | None) -> str:
    return f"{name} (2)" if name == taken else name


def _contract_name(given: Contract | str | None) -> str:
    return given.name if isinstance(given, Contract) else given or "(the bot's own)"


def _strategy(given: StrategySpec | str) -> tuple[str, StrategySpec]:
    if isinstance(given, StrategySpec):
        return strategy_label(given.text), given
    return strategy_label(given), load_strategy(given)
