"""A summary in words, the same in the terminal, the report and the console."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeAlias

from ..review.splits import Split
from ..review.text import split_lines
from .balance import BalanceFinding, SweepRanking
from .records import other_measure
from .statistics import Interval
from .summary import CellSummary, Effect, Summary

Table: TypeAlias = list[list[str]]

UNKNOWN = "-"
MEASURES = {"result": "win rate", "wins": "win rate", "lead": "final lead", "score": "graded score"}
_DRAWS = {"result": " A draw counts half.", "wins": " A draw is no win."}


def points(difference: float | None) -> str:
    """
    >>> points(0.123), points(-0.0001)
    ('+12.3', '+0.0')
    """
    return UNKNOWN if difference is None else f"{100 * difference:+z.1f}"


def span(interval: Interval | None) -> str:
    return f"{points(interval[0])} to {points(interval[1])}" if interval else UNKNOWN


def percent(rate: float | None) -> str:
    return UNKNOWN if rate is None else f"{rate:.0%}"


def money(cost: float | None) -> str:
    return UNKNOWN if cost is None else f"{cost:,.2f}" if cost >= 1 else f"{cost:.4f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def headline(summary: Summary) -> str:
    if summary.effects:
        return _answer(summary.effects[0], summary.margin)
    if summary.reason:
        return "Undecided: these games can rank nothing."
    if summary.ranking:
        leader, second, *_ = summary.ranking.places
        if summary.ranking.leader_shown:
            return f"{capitalised(leader.name)} leads, and is shown to beat {second.name}."
        if second.behind == 0:
            return f"{capitalised(leader.name)} and {second.name} share the lead."
        return f"{capitalised(leader.name)} leads, but is not shown to beat {second.name}."
    if found := [finding for finding in summary.balance if finding.stands_out]:
        return f"Unbalanced: {finding_sentence(found[0])}"
    if drawn := _drawn_splits(summary):
        return f"Results differ by {next(iter(drawn)).replace('_', ' ')}."
    return f"No side, map or strategy stands out in {counted(summary.games, 'game')}."


def other_findings(summary: Summary) -> list[str]:
    """What stands out besides the ranking."""
    ranked = summary.ranking and summary.ranking.factor
    return [finding_sentence(f) for f in summary.balance if f.stands_out and f.factor != ranked]


def _drawn_splits(summary: Summary) -> Mapping[str, Split]:
    """Those that stand out, of the conditions that the balance of its cells does not cover."""
    covered = {"arm", "bot", *(finding.factor for finding in summary.balance)}
    return {name: one for name, one in summary.by.items() if one.stands_out and name not in covered}


def about(summary: Summary) -> str:
    kind = "Comparison" if summary.effects else f"Sweep {summary.name}"
    cells, games = counted(len(summary.cells), "cell"), counted(summary.games, "game")
    return f"{kind}, in {summary.game}: {cells}, {games}."


def capitalised(sentence: str) -> str:
    return sentence[:1].upper() + sentence[1:]


def _answer(effect: Effect, margin: float) -> str:
    arm, baseline = effect.arm, effect.baseline
    return {
        "helps": f"Helps: {arm} against {baseline}.",
        "hurts": f"Hurts: {arm} against {baseline}.",
        "equivalent": f"Equivalent within {100 * margin:g} points: {arm} and {baseline}.",
        "undecided": f"Undecided: {arm} against {baseline}.",
    }[effect.verdict]


def details(summary: Summary) -> Iterator[str]:
    """The sentences that follow the headline."""
    if summary.reason:
        yield f"No verdict: {summary.reason}."
    if summary.ranking:
        yield from _lead(summary, summary.ranking)
    if summary.effects:
        yield from _evidence(summary, summary.effects[0])
    elif not summary.finished:
        yield (
            f"Only {summary.games:,} of {summary.planned_games:,} games count so far, "
            "so every finding is provisional."
        )
    yield from split_lines(_drawn_splits(summary))
    for rule in summary.never_held:
        yield f"Rule {rule['number']} of the playbook never held in any game: {rule['when']}"
    if summary.games:
        yield _conditions(summary)
    if summary.usage.requests:
        yield _bill(summary)
    yield from summary.notes


def _lead(summary: Summary, ranking: SweepRanking) -> Iterator[str]:
    second, opponents = ranking.places[1], ranking.opponents
    assert second.interval
    named = f"the opponent{'s' * (len(opponents) > 1)} {', '.join(map(repr, opponents))}"
    lead = f"Its lead over the second is {points(second.behind)} points"
    yield (
        f"{lead if second.behind else 'Their scores are equal'} "
        f"({ranking.confidence:.0%} interval {span(second.interval)}) "
        f"over {counted(summary.pairs, 'seed')}{f', against {named}' * bool(opponents)}."
    )
    yield "The intervals hold all at once, and allow for picking the leader after the games."
    if ranking.left_out:
        more = len(ranking.left_out) - 1
        others = f", and the like in {counted(more, 'more cell')}" * bool(more)
        yield f"Left out of the ranking: {ranking.left_out[0]}{others}."


def _evidence(summary: Summary, main: Effect) -> Iterator[str]:
    if main.cause == "one_sided":
        lead = ", or let --measure score decide" * (summary.measure != "score")
        change = "Change the opponent or --minutes until"
        if main.try_opponent:
            change = f"Try --opponent {main.try_opponent}, so that"
        yield f"{change} games can go either way{lead}."
    if not summary.pairs:
        yield "No pair has been played to its end, so there is no figure."
    if main.reason or not summary.pairs:
        return
    any_drawn = any(cell.draws for cell in summary.cells)
    draws = _DRAWS.get(summary.measure, "") if any_drawn else ""
    other = MEASURES[other_measure(summary.measure)]
    yield (
        f"{MEASURES[summary.measure].capitalize()}: {points(main.difference)} points "
        f"(95% interval {span(main.interval)}) over {counted(summary.pairs, 'pair')}.{draws}"
    )
    yield (
        f"{other.capitalize()}: {points(main.other_difference)} points "
        f"({span(main.other_interval)})."
    )
    if main.more_pairs:
        yield (
            f"About {_roughly(main.more_pairs):,} more pairs would settle it, "
            "if they go like these."
        )


def _conditions(summary: Summary) -> str:
    parts = (
        f"{name.replace('_', ' ')} {', '.join(values)}"
        for name, values in summary.measured_on.items()
    )
    return f"Measured on: {'; '.join(parts)}."


def _roughly(count: int) -> int:
    return round(count, 2 - len(str(count)))


def _bill(summary: Summary) -> str:
    usage = summary.usage
    tokens = f"{usage.input_tokens + usage.output_tokens:,} tokens"
    cost = "unknown (set --input-price and --output-price)"
    return (
        f"Cost: {cost if summary.cost is None else money(summary.cost)}, "
        f"for {counted(usage.requests, 'request')} ({usage.cached:,} from the cache) "
        f"and {'unreported tokens' if usage.uncounted else tokens}."
    )


def finding_sentence(finding: BalanceFinding) -> str:
    return (
        f"{finding.subject} scores {100 * finding.difference:.1f} points "
        f"more than {finding.rivals} ({span(finding.interval)})."
    )


def ranking_table(summary: Summary) -> Table:
    """Empty if there is no ranking. Equal scores share a rank."""
    if not summary.ranking:
        return []
    places, level = summary.ranking.places, f"{summary.ranking.confidence:.0%} interval"
    scores = [place.score for place in places]
    rows = [["Rank", "Name", "Score", "Leader is ahead by", level, "Shown"]]
    for place in places:
        gap = ["", "", ""]
        if place.interval:
            gap = [points(place.behind), span(place.interval), "yes" if place.beaten else "no"]
        rows.append([str(1 + scores.index(place.score)), place.name, f"{place.score:.1%}", *gap])
    return rows


def effects_table(summary: Summary) -> Table:
    rows = [["Arm", "Against", "Points", "Interval", "Verdict"]]
    for one in summary.effects:
        verdict = one.verdict + (f" ({one.cause.replace('_', ' ')})" if one.cause else "")
        rows.append([one.arm, one.baseline, points(one.difference), span(one.interval), verdict])
    return rows


def cell_labels(summary: Summary) -> Table:
    """A column for each thing that differs between cells, headed by its name."""
    factors = ("advisor", "strategy", "bot", "contract", "map", "deployment", "opponent")
    varying = [name for name in factors if len({getattr(c, name) for c in summary.cells}) > 1]
    names = ["arm"] if summary.effects or not varying else varying
    rows = ([str(getattr(cell, name)) for name in names] for cell in summary.cells)
    return [[name.capitalize() for name in names], *rows]


_Column: TypeAlias = tuple[str, Callable[[CellSummary], str]]

_RESULTS: Sequence[_Column] = (
    ("W-D-L", lambda c: f"{c.wins}-{c.draws}-{c.losses}"),
    ("Win rate", lambda c: percent(c.win_rate)),
    ("±3σ", lambda c: f"{100 * c.interval[0]:.0f}-{c.interval[1]:.0%}"),  # noqa: RUF001
    ("Crashes", lambda c: str(c.crashes)),
    ("Bot errors", lambda c: f"{c.bot_errors:,}"),
)
_REPLIES: Sequence[_Column] = (
    ("Requests", lambda c: f"{c.requests:,}"),
    ("Invalid", lambda c: percent(c.invalid_rate)),
    ("Repairs", lambda c: f"{c.repairs:,}"),
    ("Fallbacks", lambda c: f"{c.fallbacks:,}"),
    ("Clamps", lambda c: f"{c.clamps:,}"),
)
_BILL: Sequence[_Column] = (
    ("Tokens", lambda c: UNKNOWN if (tokens := total_tokens(c)) is None else f"{tokens:,}"),
    ("Latency", lambda c: UNKNOWN if c.latency is None else f"{c.latency:.2f} s"),
    ("Cost", lambda c: money(c.cost)),
)


def total_tokens(cell: CellSummary) -> int | None:
    return None if cell.input_tokens is None else cell.input_tokens + (cell.output_tokens or 0)


def results_table(summary: Summary) -> Table:
    raised = any(cell.bot_errors for cell in summary.cells)
    return _table(summary, _RESULTS if raised else _RESULTS[:-1], lambda cell: True)


def usage_table(summary: Summary) -> Table:
    """Empty if nothing was ever asked."""
    if not any(cell.requests for cell in summary.cells):
        return []
    columns = [*_REPLIES, *(_BILL if summary.usage.requests else ())]
    return _table(summary, columns, lambda cell: cell.requests > 0)


def _table(
    summary: Summary, columns: Sequence[_Column], shown: Callable[[CellSummary], bool]
) -> Table:
    head, *labels = cell_labels(summary)
    rows = (
        [*label, *(show(cell) for _, show in columns)]
        for label, cell in zip(labels, summary.cells, strict=True)
        if shown(cell)
    )
    return [[*head, *(title for title, _ in columns)], *rows]
