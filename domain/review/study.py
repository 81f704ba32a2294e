"""The review of many matches. It takes them one at a time, so its memory does not grow."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Any

import attrs

from ..errors import SetupError
from ..frozen import JsonObject
from ..structuring import structure
from ..study.design import Study
from ..study.records import GameRecord
from .match import Finding, Review
from .rules import FATES, RuleUse
from .splits import Split, Splits
from .text import study_parts

_ENOUGH_WINS = 3  # Fewer cannot show that a cause is as common in wins.
_MOST_REASONS = 100


@attrs.frozen(kw_only=True)
class Cause:
    """Something that is commoner in the games that were not won.

    Attributes:
        kind: The `cause` of its findings.
        losses, draws, wins: How many of each had it.
        excess: Its share of the losses and draws, less its share of the wins.
        at: Its median time in those, in game seconds.
        example: The replay of the one that it cost most, if that has one.
        example_at: Its time in that game.
        text: What happened there.
    """

    kind: str
    losses: int
    draws: int
    wins: int
    excess: float
    at: float
    example: str | None
    example_at: float
    text: str


@attrs.frozen(kw_only=True)
class StudyReview:
    """Why a bot loses. `str()` gives two screens of it, and `parts()` a short form for a model.

    Attributes:
        games, wins, draws, losses: How many were reviewed. A crash is a loss.
        by: The results by each condition that varied, the clearest first.
        causes: The weightiest first.
        rules: For each rule of a playbook: `number`, `when`, `does`, the share of observations in
            which it `held`, in how many `games`, the share of its advice's time for each of
            `FATES`, and the commonest `reasons`.
        minutes: By result, a row for each minute that half of those games reached: `minute`,
            `games`, a pair of medians for each of the `gauges`, and a pair of mean `armies`.
        purchases: By who ordered it, how many of each thing were bought in a mean game.
        units: For each side, what each type of unit "dealt" and "lost" in a mean game.
        player: In the Arena, the bot that is reviewed.
        caveats: Why something is missing, with the number of games.
    """

    games: int
    wins: int
    draws: int
    losses: int
    by: Mapping[str, Split]
    causes: Sequence[Cause]
    rules: Sequence[JsonObject]
    minutes: Mapping[str, Sequence[JsonObject]]
    purchases: Mapping[str, Mapping[str, float]]
    units: Sequence[Mapping[str, Mapping[str, float]]]
    player: str | None
    caveats: Mapping[str, int]

    def to_dict(self) -> JsonObject:
        """Plain JSON values, as `warcoach review DIR --json` prints them."""
        return attrs.asdict(self)

    def parts(self, *, brief: bool = True) -> Mapping[str, str]:
        """Its text: "results", "causes", "rules", "minutes", "armies", "purchases" and "units"."""
        return study_parts(self, brief)

    def __str__(self) -> str:
        return "\n\n".join(filter(None, self.parts(brief=False).values()))


def review_in(record: GameRecord, study: Study | None = None, skip: Sequence[str] = ()) -> Review:
    """The one that was kept as the game was played, but for *skip*, or else its bare result."""
    kept = {key: part for key, part in (record.review or {}).items() if key not in skip}
    crash = [Finding(kind="crash", at=0, text=record.error, severity=1)] if record.error else []
    found = Review(result=record.result, game_seconds=record.game_seconds, findings=crash)
    with suppress(SetupError):
        found = structure(kept, Review) if kept else found
    if study is None:
        return found
    arm, seed = study.arm_of(record.index).name, study.seed_of(record.index)
    conditions = found.conditions or study.match(record.index)[0].conditions
    return attrs.evolve(found, conditions={**conditions, "arm": arm}, seed=seed)


def review_games(reviews: Iterable[Review]) -> StudyReview:
    """Add up the reviews of matches. One that has no result counts only as a caveat."""
    results, caveats, splits, player = Counter[str](), Counter[str](), Splits(), None
    causes, rules = defaultdict[str, _CauseTally](_CauseTally), dict[object, _RuleTally]()
    minutes = defaultdict[str, dict[int, _MinuteTally]](lambda: defaultdict(_MinuteTally))
    purchases = defaultdict[str, Counter[str]](Counter)
    units = [defaultdict[str, Any](Counter) for _ in range(2)]
    for review in reviews:
        if caveat := review.caveat or (not review.result and "The replay stops before the end."):
            caveats[caveat if len(caveats) < _MOST_REASONS else "Others."] += 1
        if review.result is None:
            continue
        result = review.result if review.result in ("win", "draw") else "loss"
        results[result] += 1
        player = review.players[0] if review.players else None
        splits.add(review.conditions, result, review.seed)
        worst = {f.cause: f for f in sorted(review.findings, key=lambda f: f.severity) if f.cause}
        for cause, finding in worst.items():
            causes[cause].add(finding, result, review.replay)
        for use in review.rules:
            rules.setdefault((use.number, use.when, use.does), _RuleTally(use)).add(use)
        for at in range(max(map(len, [review.armies, *review.gauges.values()]))):
            minutes[result][at].add(review, at)
        for who, bought in review.purchases.items():
            purchases[who].update({name: len(times) for name, times in bought.items()})
        for total, side in zip(units, review.units, strict=False):
            for name, figures in side.items():
                total[name].update(figures)
    games, weighed = results.total(), [one.cause(results) for one in causes.values() if one.times]
    return StudyReview(
        games=games,
        wins=results["win"],
        draws=results["draw"],
        losses=results["loss"],
        by=splits.by_condition(),
        causes=[one for weight, one in sorted(weighed, key=lambda one: -one[0]) if weight > 0],
        rules=[tally.figures() for tally in rules.values()],
        minutes={
            result: [
                one.row(at + 1) for at, one in rows.items() if 2 * one.games >= results[result]
            ]
            for result, rows in sorted(minutes.items(), reverse=True)
        },
        purchases={who: _means(bought, games) for who, bought in sorted(purchases.items())},
        units=[{name: _means(one, games) for name, one in sorted(side.items())} for side in units],
        player=player,
        caveats=dict(caveats),
    )


class _CauseTally:
    def __init__(self) -> None:
        self.times, self._results, self._severity = Counter[float](), Counter[str](), 0.0
        self._examples: list[tuple[bool, float, Finding, str | None]] = []

    def add(self, finding: Finding, result: str, replay: str | None) -> None:
        self._results[result] += 1
        if result != "win":
            self.times[round(finding.at)] += 1
            self._severity += finding.severity
            examples = [*self._examples, (result == "loss", finding.severity, finding, replay)]
            self._examples = [max(examples, key=lambda one: (*one[:2], one[2].text))]

    def cause(self, results: Counter[str]) -> tuple[float, Cause]:
        """With its weight: of two that are about as common, the dearer comes first."""
        own, count, (*_, finding, replay) = self._results, self.times.total(), self._examples[0]
        in_wins = own["win"] / max(_ENOUGH_WINS, results["win"])
        excess = round(count / (results["loss"] + results["draw"]) - in_wins, 4)
        return excess * (1 + self._severity / count), Cause(
            kind=finding.cause,
            losses=own["loss"],
            draws=own["draw"],
            wins=own["win"],
            excess=excess,
            at=_median(self.times),
            example=replay,
            example_at=finding.at,
            text=finding.text,
        )


class _RuleTally:
    def __init__(self, rule: RuleUse) -> None:
        self._rule, self._held, self._played, self._games = rule, 0.0, 0, 0
        self._seconds, self._reasons = Counter[str](), defaultdict[str, Counter[str]](Counter)

    def add(self, use: RuleUse) -> None:
        self._held += use.held
        self._played += 1
        self._games += use.held > 0
        self._seconds.update(use.seconds)
        for fate, reasons in use.reasons.items():
            common = dict(self._reasons[fate].most_common(_MOST_REASONS))
            self._reasons[fate] = Counter(common) + Counter(reasons)

    def figures(self) -> JsonObject:
        rule, total = self._rule, self._seconds.total() or 1
        return {
            **{"number": rule.number, "when": rule.when, "does": rule.does, "games": self._games},
            "held": round(self._held / self._played, 6),
            **{fate: round(self._seconds[fate] / total, 4) for fate in FATES},
            "reasons": {
                fate: {why: round(seconds / total, 4) for why, seconds in reasons.most_common(3)}
                for fate, reasons in self._reasons.items()
            },
        }


class _MinuteTally:
    """Gauges are counted to two digits, so that their medians need no list of the games."""

    def __init__(self) -> None:
        self.games, self._armies = 0, (Counter[str](), Counter[str]())
        self._gauges = defaultdict[str, list[Counter[float]]](lambda: [Counter(), Counter()])

    def add(self, review: Review, at: int) -> None:
        self.games += 1
        for name, rows in review.gauges.items():
            for counts, value in zip(self._gauges[name], _row(rows, at), strict=False):
                counts[float(f"{value:.2g}")] += 1
        for total, army in zip(self._armies, _row(review.armies, at), strict=False):
            total.update(army)

    def row(self, minute: int) -> JsonObject:
        gauges = {
            name: [_median(one) for one in pair if one] for name, pair in self._gauges.items()
        }
        armies = [_means(army, self.games) for army in self._armies]
        return {"minute": minute, "games": self.games, "gauges": gauges, "armies": armies}


def _row(rows: Sequence[Sequence[Any]], at: int) -> Iterator[Any]:
    return iter(rows[at] if at < len(rows) else ())


def _median(counts: Counter[float]) -> float:
    values = sorted(counts)
    running = zip(values, accumulate(counts[value] for value in values), strict=True)
    return next(value for value, seen in running if 2 * seen >= counts.total())


def _means(totals: Counter[str], games: int) -> Mapping[str, float]:
    ordered = sorted(totals.items(), key=lambda item: (-item[1], item[0]))
    return {name: round(total / games, 1) for name, total in ordered}
