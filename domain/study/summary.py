"""What a study shows so far, as figures."""

from collections.abc import Iterator, Sequence
from typing import Literal

import attrs

from ..frozen import JsonObject
from ..model.usage import Usage
from ..policy.strategy import StrategySpec
from ..structuring import stored_as, unstructure
from .balance import BalanceFinding, balance
from .design import Question, Study
from .progress import StudyProgress, Tally
from .statistics import Answer, Interval, answer, anytime_interval, mean, pairs_to_settle, wilson

MANY_FAILURES = 0.1


@attrs.frozen(kw_only=True)
class CellSummary:
    """*interval* is the win rate's, at 3 sigma. A crash counts as a game that was not won.

    A figure that is not known, or that needs a model when there was none, is None.
    """

    arm: str
    advisor: str = stored_as("adviser")
    is_model: bool
    strategy: str
    map: str | None
    deployment: str | None
    opponent: str | None
    games: int
    wins: int
    draws: int
    losses: int
    crashes: int
    win_rate: float | None
    interval: Interval
    lead: float | None
    requests: int
    unanswered: int
    invalid_rate: float | None
    repairs: int
    fallbacks: int
    clamps: int
    dropped: int
    input_tokens: int | None
    output_tokens: int | None
    latency: float | None
    cost: float | None


@attrs.frozen(kw_only=True)
class Effect:
    """The gain of *arm* over *baseline* in the study's measure, and then in the other one."""

    kind: str
    arm: str
    baseline: str
    latency: float
    verdict: Answer
    difference: float
    interval: Interval
    other_difference: float
    other_interval: Interval
    more_pairs: int | None


@attrs.frozen(kw_only=True)
class Summary:
    """*warnings* cast doubt on the figures, so they are shown before them. *usage* is of models."""

    kind: Literal["compare", "sweep"]
    name: str
    game: str
    finished: bool
    games: int
    planned_games: int
    pairs: int
    grounds: int
    margin: float
    measure: str
    warnings: Sequence[str]
    notes: Sequence[str]
    effects: Sequence[Effect]
    cells: Sequence[CellSummary]
    balance: Sequence[BalanceFinding]
    usage: Usage

    @property
    def cost(self) -> float | None:
        return _cost(self.usage)

    def to_dict(self) -> JsonObject:
        """A comparison's main effect is also given at the top."""
        plain = unstructure(self)
        main = plain["effects"][0] if self.effects else {}
        return {"warnings": plain["warnings"], **main, **plain, "cost": self.cost}


def summarise(progress: StudyProgress) -> Summary:
    study = progress.study
    cells = [_cell(study, cell, tally) for cell, tally in enumerate(progress.tallies)]
    of_models = (t.usage for t, cell in zip(progress.tallies, cells, strict=True) if cell.is_model)
    return Summary(
        kind=study.kind,
        name=study.name,
        game=study.game,
        finished=progress.finished,
        games=sum(cell.games for cell in cells),
        planned_games=study.games,
        pairs=sum(1 for _ in progress.whole_blocks()),
        grounds=len(study.grounds),
        margin=study.margin,
        measure=study.measure,
        warnings=list(_warnings(progress)),
        notes=list(notes(study)),
        effects=[_effect(progress, *asked) for asked in enumerate(study.questions)],
        cells=cells,
        balance=balance(progress),
        usage=sum(of_models, Usage()),
    )


def notes(study: Study) -> Iterator[str]:
    """What a reader might wrongly assume."""
    if not any(advisor.is_model for advisor in study.advisors):
        yield "No model took part, so this says nothing about any model."
    unread = {
        arm.model_options.strategy
        for arm in study.arms
        if not arm.advisor.is_model and arm.model_options.strategy != StrategySpec()
    }
    if len({arm.strategy for arm in study.arms}) > 1 and any(
        not any(strategy.levers()) for strategy in unread
    ):
        yield "Only a model reads a strategy's words. With no model, only its levers change play."


def _cell(study: Study, cell: int, tally: Tally) -> CellSummary:
    arm, ground = study.cell(cell)
    results, usage, games = tally.results, tally.usage, tally.results.total()
    is_model, replies = arm.advisor.is_model, usage.usable + usage.invalid
    counted = is_model and not usage.uncounted
    return CellSummary(
        arm=arm.name,
        advisor=arm.advisor.label,
        is_model=is_model,
        strategy=arm.strategy,
        map=ground.map,
        deployment=ground.deployment,
        opponent=ground.opponent,
        games=games,
        wins=results["win"],
        draws=results["draw"],
        losses=results["loss"],
        crashes=results["crash"],
        win_rate=_ratio(results["win"], games),
        interval=_rounded(wilson(results["win"], games)),
        lead=_ratio(tally.lead, games),
        requests=usage.requests,
        unanswered=usage.unanswered,
        invalid_rate=_ratio(usage.invalid, replies),
        repairs=usage.repairs,
        fallbacks=usage.fallbacks,
        clamps=usage.clamps,
        dropped=usage.dropped,
        input_tokens=usage.input_tokens if counted else None,
        output_tokens=usage.output_tokens if counted else None,
        latency=_ratio(usage.seconds, usage.timed) if is_model else None,
        cost=_cost(usage) if is_model else None,
    )


def _effect(progress: StudyProgress, number: int, question: Question) -> Effect:
    study, alpha, samples = progress.study, progress.alpha(question), progress.differences[number]
    sample, other = (
        samples[study.measure],
        samples["lead" if study.measure == "result" else "result"],
    )
    # A model that never answered has not been tested, however alike the arms turn out.
    untested = progress.never_answered
    verdict = "undecided" if untested else answer(sample, study.margin, alpha)
    return Effect(
        kind=question.kind,
        arm=study.arms[question.arm].name,
        baseline=study.arms[question.baseline].name,
        latency=study.arms[question.arm].model_options.latency,
        verdict=verdict,
        difference=round(mean(sample), 6),
        interval=_rounded(anytime_interval(sample, alpha)),
        other_difference=round(mean(other), 6),
        other_interval=_rounded(anytime_interval(other, alpha)),
        more_pairs=None if untested else pairs_to_settle(sample, study.margin, alpha),
    )


def _warnings(progress: StudyProgress) -> Iterator[str]:
    study, tallies = progress.study, progress.tallies
    for advisor in study.advisors:
        own = [t for cell, t in enumerate(tallies) if study.cell(cell)[0].advisor == advisor]
        usage = sum((tally.usage for tally in own), Usage())
        failed = usage.unanswered + usage.invalid
        if failed and failed >= MANY_FAILURES * (asked := failed + usage.usable):
            reason = min((tally.failure for tally in own if tally.failure), default=(0, "unknown"))
            yield (
                f"{failed:,} of {asked:,} requests to {advisor.label} failed "
                f"({failed / asked:.0%}: {usage.unanswered:,} unanswered, {usage.invalid:,} "
                f"unusable), so these figures partly measure the rules. One reason: {reason[1]}"
            )
    if crashes := sum(tally.results["crash"] for tally in tallies):
        index, error = min((tally.error for tally in tallies if tally.error), default=(0, ""))
        games = sum(tally.results.total() for tally in tallies)
        yield f"{crashes:,} of {games:,} games crashed, and count as losses. Game {index}: {error}"


def _cost(usage: Usage) -> float | None:
    return None if usage.unpriced else usage.cost


def _ratio(part: float, whole: int) -> float | None:
    return round(part / whole, 6) if whole else None


def _rounded(interval: Interval) -> Interval:
    return round(interval[0], 6), round(interval[1], 6)
