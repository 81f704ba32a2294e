"""What a study shows so far, as figures, and what it was measured on."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

import attrs

from ..frozen import JsonObject
from ..llm.budget import Usage
from ..policy.strategy import StrategySpec
from ..review.splits import Split
from ..structuring import stored_as, unstructure
from .balance import BalanceFinding, SweepRanking, balance
from .design import BOT, BUILT_IN_BOT, CONSTANT, ENEMY_BOT, FUNCTION, Question, Study
from .progress import StudyProgress, Tally
from .records import other_measure
from .statistics import Answer, Interval, anytime_interval, mean, pairs_to_settle, wilson

MANY_FAILURES = 0.1
_MOST_WARNINGS = 20
# So many seeds have drawn every choice that more would.
_ENOUGH_SEEDS = 200
# Neighbouring levels split their games about 3 to 1, so at 19 to 1 the next one is too near.
_LEVELS_AWAY = 2


@attrs.frozen(kw_only=True)
class CellSummary:
    """The figures of one arm in one setup.

    *interval* is the win rate's, at 3 sigma. A crash counts as a game that was not won, and
    *bot_errors* are the exceptions that a game survived. *reason* is why the cell counts towards
    no finding. A figure that is not known, or that needs a model when there was none, is None.
    """

    arm: str
    advisor: str = stored_as("adviser")
    is_model: bool
    strategy: str
    bot: str | None
    contract: str | None
    map: str | None
    deployment: str | None
    opponent: str | None
    games: int
    wins: int
    draws: int
    losses: int
    crashes: int
    bot_errors: int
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
    reason: str | None


@attrs.frozen(kw_only=True)
class Effect:
    """The gain of one arm over another. Differences are fractions, from -1 to 1.

    Args:
        kind: "main", or "placebo", "field" or "latency" for an extra arm.
        verdict: "helps", "hurts", "equivalent" or "undecided".
        reason: Why these games can give no verdict, if they cannot.
        cause: The same in a word: "crash", "bot_error", "unrepeatable", "unusable", "no_answers",
            "one_sided" or "identical".
        try_opponent: After one-sided games, the level at which they may go either way.
        difference: In the study's measure, with its 95% *interval*. Before a pair has been
            played, there is neither.
        other_difference: In the other measure, with its *other_interval*.
        more_pairs: About how many more would give a verdict, or None if none would.
    """

    kind: str
    arm: str
    baseline: str
    latency: float
    verdict: Answer
    reason: str | None
    cause: str | None
    try_opponent: str | None
    difference: float | None
    interval: Interval | None
    other_difference: float | None
    other_interval: Interval | None
    more_pairs: int | None


@attrs.frozen(kw_only=True)
class Summary:
    """What the games of a comparison or a sweep show.

    Args:
        pairs: How many seeds every cell has played.
        setups: How many combinations of map, deployment and opponent there are.
        measured_on: The bots, opponents, maps and the game's options, such as races, that played.
        warnings: What casts doubt on the figures, and so is shown before them.
        traceback: That of the earliest game in which a bot or the game raised.
        reason: Why there is no verdict or ranking, whatever the figures show.
        ranking: A sweep's arms, the best first.
        effects: A comparison's answers, the main one first.
        balance: Each side, map and so on that leads, against each of its rivals.
        by: The results by each condition that varied or was drawn, the clearest first.
        never_held: The `number` and `when` of each rule of a playbook that held in no game.
        usage: The requests to models, and not to stand-ins.
    """

    kind: Literal["compare", "sweep"]
    name: str
    game: str
    finished: bool
    games: int
    planned_games: int
    pairs: int
    setups: int = stored_as("grounds")
    margin: float
    measure: str
    measured_on: Mapping[str, Sequence[str]]
    warnings: Sequence[str]
    traceback: str | None
    reason: str | None
    notes: Sequence[str]
    ranking: SweepRanking | None
    effects: Sequence[Effect]
    cells: Sequence[CellSummary]
    balance: Sequence[BalanceFinding]
    by: Mapping[str, Split]
    never_held: Sequence[JsonObject]
    usage: Usage

    @property
    def cost(self) -> float | None:
        return _cost(self.usage)

    def to_dict(self) -> JsonObject:
        """A comparison's main effect is also given at the top."""
        plain = unstructure(self)
        main = plain["effects"][0] if self.effects else {}
        first = {key: plain[key] for key in ("warnings", "ranking")}
        return {**first, **main, **plain, "cost": self.cost}


def summarise(progress: StudyProgress) -> Summary:
    study = progress.study
    cells = [_cell(progress, cell) for cell in range(study.cells)]
    of_models = (t.usage for t, cell in zip(progress.tallies, cells, strict=True) if cell.is_model)
    effects = [_effect(progress, *asked) for asked in enumerate(study.questions)]
    found, hopeless = balance(progress), progress.hopeless
    reason = effects[0].reason if effects else hopeless.reason if hopeless else found.reason
    raised = {t.raised.index: t.raised.traceback for t in progress.tallies if t.raised}
    pairs = progress.blocks
    return Summary(
        kind=study.kind,
        name=study.name,
        game=study.game,
        finished=progress.finished,
        games=sum(cell.games for cell in cells),
        planned_games=study.games,
        pairs=pairs,
        setups=len(study.setups),
        margin=study.margin,
        measure=study.measure,
        measured_on=measured_on(study, pairs),
        warnings=list(_warnings(progress)),
        traceback=raised[min(raised)] if raised else None,
        reason=reason,
        notes=[*notes(study), *_repeats(progress)],
        ranking=None if reason else found.ranking,
        effects=effects,
        cells=cells,
        balance=found.findings,
        by=progress.splits.by_condition(),
        never_held=[
            {"number": number, "when": when}
            for (number, when, _), held in progress.held.items()
            if progress.has_all_rules and not held
        ],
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
    if len({arm.contract for arm in study.arms if arm.advisor.llm == "heuristic"}) > 1:
        yield "Only a model reads a contract's wording. The heuristic plays its playbook alone."


def _repeats(progress: StudyProgress) -> Iterator[str]:
    for main in progress.study.questions[:1]:
        if progress.is_identical(main) and progress.verdict(main) == "equivalent":
            yield "Both arms played identical games."
    games = sum(tally.games for tally in progress.tallies)
    if 4 * sum(tally.repeats for tally in progress.tallies) >= games >= 10:
        yield (
            "Many games were the same from both sides, and each such pair counts once in the "
            "intervals. If the game ignores the side, give its GameInfo sides=1."
        )


def _cell(progress: StudyProgress, cell: int) -> CellSummary:
    (arm, setup), tally = progress.study.cell(cell), progress.tallies[cell]
    results, usage, games = tally.results, tally.usage, tally.games
    doubt, distinct = progress.cell_doubt(cell), tally.distinct_games
    is_model, replies = arm.advisor.is_model, usage.usable + usage.invalid
    counted = is_model and not usage.uncounted
    return CellSummary(
        arm=arm.name,
        advisor=arm.advisor.label,
        is_model=is_model,
        strategy=arm.strategy,
        bot=arm.bot,
        contract=arm.contract,
        map=setup.map,
        deployment=setup.deployment,
        opponent=setup.opponent,
        games=games,
        wins=results["win"],
        draws=results["draw"],
        losses=results["loss"],
        crashes=results["crash"],
        bot_errors=tally.bot_errors,
        win_rate=_ratio(results["win"], games),
        interval=_rounded(wilson(results["win"] * distinct / (games or 1), distinct)),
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
        reason=doubt.reason if doubt else None,
    )


def _effect(progress: StudyProgress, number: int, question: Question) -> Effect:
    study, alpha, samples = progress.study, progress.alpha(question), progress.differences[number]
    sample, other = samples[study.measure], samples[other_measure(study.measure)]
    doubt = progress.doubt(question)
    return Effect(
        kind=question.kind,
        arm=study.arms[question.arm].name,
        baseline=study.arms[question.baseline].name,
        latency=study.arms[question.arm].model_options.latency,
        verdict=progress.verdict(question),
        reason=doubt.reason if doubt else None,
        cause=doubt.cause if doubt else None,
        try_opponent=level_to_try(study, doubt.ending) if doubt else None,
        difference=round(mean(sample), 6) if sample else None,
        interval=_rounded(anytime_interval(sample, alpha)) if sample else None,
        other_difference=round(mean(other), 6) if other else None,
        other_interval=_rounded(anytime_interval(other, alpha)) if other else None,
        more_pairs=None if doubt else pairs_to_settle(sample, study.margin, alpha),
    )


def _warnings(progress: StudyProgress) -> Iterator[str]:
    if not progress.study.repeats:
        yield (
            "This game says that its matches do not repeat. Whatever else differs between the "
            "arms, such as the time that a model takes, may pass for a gain."
        )
    found = [
        f"{progress.study.cell_name(cell)}: {warning}"
        for cell, tally in enumerate(progress.tallies)
        for warning in _cell_warnings(tally)
    ]
    yield from found[:_MOST_WARNINGS]
    if more := len(found[_MOST_WARNINGS:]):
        yield f"There are {more:,} more such warnings. The tables have every cell."


def _cell_warnings(tally: Tally) -> Iterator[str]:
    usage = tally.usage
    failed = usage.unanswered + usage.invalid
    if failed and failed >= MANY_FAILURES * (asked := failed + usage.usable):
        yield (
            f"{failed:,} of {asked:,} requests failed ({failed / asked:.0%}: "
            f"{usage.unanswered:,} unanswered, {usage.invalid:,} unusable), so its figures partly "
            f"measure the rules. One reason: {tally.failure or 'unknown'}"
        )
    if first := tally.crashed:
        crashes = f"{tally.results['crash']:,} of {tally.games:,} games crashed"
        yield f"{crashes}. Game {first.index}: {first.error or 'unknown'}"
    if tally.bot_errors:
        yield f"a bot raised {tally.bot_errors:,} exception(s) in {tally.games:,} games."


def _cost(usage: Usage) -> float | None:
    return None if usage.unpriced else usage.cost


def _ratio(part: float, whole: int) -> float | None:
    return round(part / whole, 6) if whole else None


def _rounded(interval: Interval) -> Interval:
    return round(interval[0], 6), round(interval[1], 6)


def measured_on(study: Study, pairs: int) -> Mapping[str, Sequence[str]]:
    """Each bot, opponent, map, deployment and option in words that the first *pairs* seeds had."""
    found = defaultdict[str, dict[str, None]](dict)
    bots = (arm.playing(study.setups[0]).options.get(BOT) for arm in study.arms)
    own = study.game if study.game.startswith(FUNCTION) else BUILT_IN_BOT
    found[BOT] = dict.fromkeys(str(bot or own) for bot in bots)
    for name, value in study.setups[0].options.get(CONSTANT, {}).items():
        found[CONSTANT][f"{name}={value}"] = None
    blocks = range(max(1, min(pairs, _ENOUGH_SEEDS)) if study.draws or study.mix else 1)
    for setup in (study.in_block(one, block) for block in blocks for one in study.setups):
        named = {
            "opponent": None if ENEMY_BOT in setup.options else setup.opponent,
            "map": setup.map,
            "deployment": setup.deployment,
            **setup.options,
        }
        for name, value in named.items():
            if isinstance(value, str):
                found[name][value] = None
    return {
        name: sorted(values) if name in study.draws else list(values)
        for name, values in found.items()
    }


def level_to_try(study: Study, ending: str) -> str | None:
    """The level to play next, after nearly every game had this *ending*, if there is one."""
    levels, opponent = study.levels, study.setups[0].opponent
    direction = ending.startswith("won") - ending.startswith("lost")
    if not (levels and direction) or study.mix:
        return None
    if opponent not in levels:
        return levels[0 if direction < 0 else len(levels) // 2]
    at = min(len(levels) - 1, max(0, levels.index(opponent) + _LEVELS_AWAY * direction))
    return None if levels[at] == opponent else levels[at]
