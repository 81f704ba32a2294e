"""`warcoach.compare`"""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import attrs

from ...application.study.estimate import Estimate
from ...application.study.run import StudyResult
from ...domain.advisor.contract import Contract
from ...domain.errors import SetupError
from ...domain.frozen import Json
from ...domain.llm.options import ModelOptions
from ...domain.policy.strategy import StrategySpec
from ...domain.study import formatting
from ...domain.study.progress import StudyProgress
from ...domain.study.records import Measure
from ...domain.study.statistics import Answer, Interval
from ...domain.study.summary import summarise
from ...ports.game import GameFacade
from ...ports.llm import LLMClient
from ..settings import Settings
from ..workers.runners import Scale
from .arguments import FilePath, game_and_setup, plain
from .comparison_design import CompareFlags, prepare_comparison

T = TypeVar("T")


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
        estimate: After a dry run, what the comparison would take at most.

    The others are those of `StudyResult`: `summary` has every arm and cell, and the cost.
    """

    verdict: Answer
    reason: str | None
    difference: float | None
    interval: Interval | None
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
        measure: What decides: the "result", "wins" alone, the final "lead", or a graded "score".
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
    given = {key: plain(value) for key, value in locals().items()}
    clients = {key: given.pop(key) for key in ("llm", "against_llm") if _is_client(given[key])}
    settings, flags, scale = (
        _picked(Settings, given),
        _picked(CompareFlags, given),
        _picked(Scale, given),
    )
    opened, setup = game_and_setup(
        game, options, seed=seed, map=map, deployment=deployment, opponent=opponent, minutes=minutes
    )
    pace = ModelOptions(every=every, latency=latency, repairs=repairs)
    prepared = prepare_comparison(
        opened,
        setup,
        pace,
        given["strategy"],
        given["contract"],
        flags,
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


def _is_client(llm: object) -> bool:
    if llm is None or isinstance(llm, str):
        return False
    if not callable(getattr(llm, "complete", None)):
        raise SetupError('llm must be a name, or a client as from connect("fake")')
    return True


def _picked(group: type[T], given: Mapping[str, Any]) -> T:
    return group(**{key: given[key] for key in attrs.fields_dict(group) if key in given})  # type: ignore[arg-type]
