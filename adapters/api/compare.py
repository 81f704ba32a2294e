"""`warcoach.compare`"""

from collections.abc import Mapping, Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import Any, TypeVar

import attrs

from ...application.study.arms import with_bot, with_contract
from ...application.study.compare import RULES, Extras, arm_of, design_comparison
from ...application.study.estimate import Estimate
from ...application.study.run import StudyResult
from ...domain.advisor.contract import Contract
from ...domain.errors import SetupError
from ...domain.frozen import Json
from ...domain.game import Setup
from ...domain.model.options import HEADLESS_TIMEOUT, ModelOptions
from ...domain.policy.strategy import StrategySpec
from ...domain.study import formatting
from ...domain.study.design import BOT, BUILT_IN_BOT
from ...domain.study.progress import StudyProgress
from ...domain.study.records import Measure, measure_named
from ...domain.study.spec import ModelSpec
from ...domain.study.statistics import Answer, Interval
from ...domain.study.summary import summarise
from ...ports.game import GameFacade
from ...ports.llm import LLMClient
from ..settings import Settings, option
from ..storage.contracts import contract_from
from ..storage.specs import strategy_label
from ..storage.strategies import load_strategy
from ..wiring import open_game
from ..workers.models import GivenClient, ModelChoice, advisor_of, varied
from ..workers.runners import Scale
from .studies import PreparedStudy, prepare

T = TypeVar("T")
FilePath = str | PathLike[str]


@attrs.frozen(kw_only=True)
class Comparison(StudyResult):
    """What `compare` found. Printed, it gives the sentences that the command does.

    Attributes:
        verdict: "helps", "hurts", "equivalent" or "undecided".
        reason: Why these games can give no verdict, if they cannot.
        difference: The gain over the baseline, as a fraction from -1 to 1.
        interval: Its 95% interval.
        pairs: How many seeds were counted.
        try_opponent: After one-sided games, the level at which they may go either way.
        warnings: What casts doubt on the figures.
        estimate: After a dry run, what the comparison would take at most.

    The others are those of `StudyResult`: `summary` has every arm and cell, and the cost.
    """

    verdict: Answer
    reason: str | None
    difference: float
    interval: Interval
    pairs: int
    try_opponent: str | None
    warnings: Sequence[str]
    estimate: Estimate | None = None

    def __str__(self) -> str:
        warnings = [f"Warning: {warning}" for warning in self.warnings]
        stop = [f"Stopped early: {self.interruption}."] if self.interruption else []
        said = [formatting.headline(self.summary), *formatting.details(self.summary)]
        return "\n".join([*warnings, *said, *stop])


def compare(
    game: str | GameFacade = "rts",
    llm: str | LLMClient | None = None,
    *,
    pairs: int = 200,
    margin: float = 0.1,
    measure: Measure = "result",
    placebo: bool = False,
    by_field: bool = False,
    latencies: Sequence[float] = (),
    against_llm: str | LLMClient | None = None,
    against_base_url: str | None = None,
    against_model: str | None = None,
    against_strategy: StrategySpec | FilePath | None = None,
    against_bot: FilePath | None = None,
    against_contract: Contract | FilePath | None = None,
    seed: int = 1,
    map: FilePath | None = None,
    deployment: str | None = None,
    opponent: str | None = None,
    minutes: float | None = None,
    strategy: StrategySpec | FilePath = "",
    contract: Contract | FilePath | None = None,
    every: float | None = None,
    timeout: float | None = None,
    latency: float = 2.0,
    repairs: int = 2,
    base_url: str | None = None,
    model: str | None = None,
    temperature: float | None = None,
    thinking: bool = False,
    thinking_budget: int | None = None,
    profiles: FilePath | None = None,
    no_cache: bool = False,
    cache_only: bool = False,
    cache_dir: FilePath | None = None,
    max_requests: int | None = None,
    max_tokens: int | None = None,
    max_cost: float | None = None,
    input_price: float | None = None,
    output_price: float | None = None,
    cached_input_price: float | None = None,
    workers: int | None = None,
    in_flight: int = 1,
    max_wait: float = 600.0,
    cluster: str | None = None,
    out: FilePath | None = None,
    dry_run: bool = False,
    **options: Json,
) -> Comparison:
    """Play a model against a baseline on the same seeds, as `warcoach compare` does.

    Each keyword means what the flag of its name does. It reads no `warcoach.toml`, and prints
    nothing. The games are played in other processes, and your script needs no `__main__` guard.

    Args:
        game: A name as for `--game`, or your own `GameFacade`, which the workers get a copy of.
        llm: A client, which stays in this process and stays open, or a name as for `--llm`.
            None is "heuristic", or "chat" with a *base_url*.
        pairs: The most seeds to play. It stops sooner if it can.
        margin: A difference below this counts as none.
        measure: What decides: the "result", the final "lead", or a graded "score".
        placebo, by_field, latencies: Extra arms.
        against_llm, against_base_url, against_model, against_strategy: How the baseline differs.
            With no `against_` keyword it is the rules alone.
        against_bot: The baseline's bot file, or "built-in". Both arms then have the same
            advisor, which is none unless you name one.
        against_contract: The baseline's contract. Both arms then have the same advisor.
        seed, map, deployment, opponent, minutes, strategy, contract, every, timeout, latency,
            repairs: As for `play`.
        base_url, model, temperature, thinking, thinking_budget, profiles, no_cache, cache_only,
            cache_dir: For a model that is given by name.
        max_requests, max_tokens, max_cost: Caps on all runs in one folder.
        input_price, output_price, cached_input_price: Money for a million tokens.
        workers, in_flight, cluster: Where games are played, and how many requests go at once.
        max_wait: Seconds for which an outage is waited out.
        out: The folder of the results, from which the same call resumes. With None it is a new
            one in `warcoach-runs`.
        dry_run: Ask no model and store nothing, and only fill in the result's `estimate`.
        options: The game's own, such as `race="orc"` or `bot="my_bot.py"`.
    """
    given = {key: _plain(value) for key, value in locals().items()}
    clients = {key: given.pop(key) for key in ("llm", "against_llm") if _is_client(given[key])}
    settings, trial = _picked(Settings, given), _picked(Trial, given)
    scale, opened = _picked(Scale, given), open_game(game) if isinstance(game, str) else game
    setup = Setup(
        game=game if isinstance(game, str) else opened.info.name,
        options={key: _plain(value) for key, value in options.items()},
        **{key: given[key] for key in ("seed", "map", "deployment", "opponent", "minutes")},
    )
    pace = ModelOptions(
        every=every,
        latency=latency,
        repairs=repairs,
    )
    prepared = prepare_comparison(
        opened,
        setup,
        pace,
        given["strategy"],
        given["contract"],
        trial,
        settings,
        clients,
        isinstance(game, str),
    )
    if dry_run:
        result = StudyResult(summary=summarise(StudyProgress(prepared.study)), stopped="dry_run")
    else:
        result = prepared.run(settings, scale)
    return comparison_of(result, prepared.estimate() if dry_run else None)


def comparison_of(result: StudyResult, estimate: Estimate | None = None) -> Comparison:
    main = result.summary.effects[0]
    return Comparison(
        **attrs.asdict(result, recurse=False),
        verdict=main.verdict,
        reason=main.reason,
        difference=main.difference,
        interval=main.interval,
        pairs=result.summary.pairs,
        try_opponent=main.try_opponent,
        warnings=result.summary.warnings,
        estimate=estimate,
    )


def _plain(value: Any) -> Any:
    return fspath(value) if isinstance(value, PathLike) else value


def _is_client(llm: object) -> bool:
    if llm is None or isinstance(llm, str):
        return False
    if not callable(getattr(llm, "complete", None)):
        raise SetupError('llm must be a name, or a client as from connect("fake")')
    return True


def _picked(group: type[T], given: Mapping[str, Any]) -> T:
    return group(**{key: given[key] for key in attrs.fields_dict(group) if key in given})  # type: ignore[arg-type]


@attrs.frozen(kw_only=True)
class Trial:
    """The flags that only a comparison has."""

    pairs: int = option(200, "The most pairs to play. It stops sooner if it can.", "Comparison")
    margin: float = option(0.1, "A difference below this counts as none.", "Comparison")
    measure: str = option(
        "result", "What decides: result, the final lead, or a graded score.", "Comparison", "NAME"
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
    trial: Trial,
    settings: Settings,
    clients: Mapping[str, LLMClient] | None = None,
    game_is_named: bool = True,
) -> PreparedStudy:
    """The comparison that these flags ask for. *clients* stand in for "llm" and "against_llm"."""
    given = {key: GivenClient(client, settings) for key, client in (clients or {}).items()}
    asks_for_advice = settings.llm or settings.base_url or settings.model or strategy or contract
    only_bots = trial.against_bot and not (trial.against_strategy or trial.against_contract)
    tested = given.get("llm") or (_off(settings) if only_bots and not asks_for_advice else settings)
    against = given.get("against_llm") or trial.baseline(tested, settings)
    ours, theirs = advisor_of(tested), advisor_of(against)
    if trial.against_model and not theirs.is_model:
        raise SetupError("--against-model needs a server: give --llm, or --against-llm.")
    if ours.name == theirs.name and against != tested and ours.is_model:
        theirs = attrs.evolve(theirs, name=f"{theirs.name} at {theirs.server or theirs.llm}")
    label, spec = _strategy(strategy)
    options = attrs.evolve(
        pace,
        strategy=spec,
        contract=None if contract is None else contract_from(contract, Path()),
        timeout=settings.timeout_or(HEADLESS_TIMEOUT),
    )
    arm, baseline = arm_of(ours, options, label), arm_of(theirs, options, label)
    if trial.against_strategy is not None:
        name, other = _strategy(trial.against_strategy)
        baseline = arm_of(theirs, attrs.evolve(options, strategy=other), _apart(name, label))
    if trial.against_contract is not None:
        if RULES in (ours, theirs):
            raise SetupError("--against-contract needs an advisor in both arms, and one is off.")
        arm = with_contract(arm, _contract_name(contract), options.contract)
        name = _apart(_contract_name(trial.against_contract), arm.contract)
        baseline = with_contract(baseline, name, contract_from(trial.against_contract, Path()))
    if trial.against_bot is not None:
        bot = str(setup.options.get(BOT) or BUILT_IN_BOT)
        setup = attrs.evolve(setup, options={k: v for k, v in setup.options.items() if k != BOT})
        arm = with_bot(arm, bot, game, setup)
        baseline = with_bot(baseline, trial.against_bot, game, setup)
        baseline = attrs.evolve(baseline, bot=_apart(trial.against_bot, bot))
    study = design_comparison(
        game,
        setup,
        arm,
        baseline,
        pairs=trial.pairs,
        margin=trial.margin,
        measure=measure_named(trial.measure),
        extras=trial.extras(),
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
