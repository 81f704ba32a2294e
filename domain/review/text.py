"""Reviews in words. Each pair of figures is written ours/theirs."""

import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from ..frozen import JsonObject
from ..text import clock, one_line, shorten
from .rules import FATES
from .splits import Split

if TYPE_CHECKING:
    from .match import Finding, Review
    from .study import StudyReview

_MOST_FINDINGS, _MOST_OF_A_KIND = 12, 4
_WIDTH = 100


def match_text(review: "Review") -> str:
    shown: list[Finding] = []
    for finding in review.findings:
        if sum(one.kind == finding.kind for one in shown) < _MOST_OF_A_KIND:
            shown.append(finding)
    del shown[_MOST_FINDINGS:]
    ending = f"A {review.result} after" if review.result else "The replay stops at"
    opening = "Worst first:" if shown else "Nothing stands out."
    lines = [_players(*review.players), f"{ending} {clock(review.game_seconds)}. {opening}"]
    for finding in shown:
        lines.append(f"{clock(finding.at):>6}  {finding.text}")
        if finding.kind == "fight":
            lines += [f"{'':8}{line}" for line in _units(finding.figures.get("units", ()), 5)]
        if finding.advice:
            lines.append(f"{'':8}Advice then: {finding.advice}.")
    if more := len(review.findings) - len(shown):
        lines.append(f"{'':8}And {more} smaller.")
    minutes = range(max(map(len, review.gauges.values()), default=0))
    rows = [
        {"minute": at + 1, "gauges": {k: one[at] for k, one in review.gauges.items() if one[at:]}}
        for at in minutes
    ]
    table = _table("By minute (we/they):", _spaced(rows, 15))
    blocks = _joined([*lines, review.caveat]), _joined(_order(review)), _joined(table)
    return "\n\n".join(filter(None, blocks))


def study_parts(review: "StudyReview", brief: bool) -> Mapping[str, str]:
    results = f"{review.wins:,} won, {review.draws:,} drawn, {review.losses:,} lost"
    ended = [one for one in ("loss" if review.losses else "draw", "win") if review.minutes.get(one)]
    spaced = {result: _spaced(review.minutes[result], 4 if brief else 7) for result in ended}
    most = 4 if brief else 6
    parts = {
        "results": [
            _players(review.player) if review.player else None,
            f"{review.games:,} game{'s' * (review.games != 1)}: {results}.",
            *split_lines(review.by, brief=brief),
            *(f"In {count:,} of the files: {why}" for why, count in [*review.caveats.items()][:3]),
        ],
        "causes": _causes(review, brief),
        "rules": [_rule(rule, brief) for rule in review.rules],
        "minutes": [
            line
            for result in ended[: 1 if brief else 2]
            for line in _table(f"The median {result} (we/they):", spaced[result], brief)
        ],
        "armies": [
            f"Armies at {row['minute']}:00 of a {ended[0]}: "
            + " against ".join(_counts(army, 3 if brief else 4) for army in row["armies"])
            for row in (spaced[ended[0]][1 :: 1 if brief else 2] if ended else ())
            if any(row["armies"])
        ],
        "purchases": [
            f"The {who} bought, a game: {_counts(bought, 2 * most)}"
            for who, bought in review.purchases.items()
        ],
        "units": _units(review.units, most, "a game"),
    }
    return {name: _joined(lines) for name, lines in parts.items()}


def split_lines(by: Mapping[str, Split], *, brief: bool = False) -> Iterator[str]:
    """In *brief*, only the clearest split, and any other that stands out."""
    for at, (name, split) in enumerate(by.items()):
        if split.stands_out or not brief or (at == 0 and split.chance < 1):
            won = [f"{value} ({n['wins']}/{n['games']})" for value, n in split.results.items()]
            mark = " This stands out beyond chance." * split.stands_out
            yield f"Won, by {name.replace('_', ' ')}: {shorten(', '.join(won), 300)}.{mark}"
    if by and not brief and not any(split.stands_out for split in by.values()):
        yield "None of these splits stands out beyond chance."


def _players(*names: str) -> str | None:
    return ", and the enemy is ".join(names).join(['"We" is ', "."]) if names else None


def _causes(review: "StudyReview", brief: bool) -> Iterator[str]:
    if review.losses or review.draws:
        yield "Causes:" if review.causes else "No known cause is commoner in losses than in wins."
    for cause in review.causes[: 3 if brief else 5]:
        counts = [
            f"{getattr(cause, result):,} of {getattr(review, result):,} {result}"
            for result in ("losses", "draws", "wins")
            if getattr(review, result)
        ]
        yield f"- {cause.kind}: {', '.join(counts)}, usually at {clock(cause.at)}."
        if not brief or cause is review.causes[0] or len(cause.text) < _WIDTH:
            yield f"  At {clock(cause.example_at)} of one: {cause.text}"
        if cause.example and not brief:
            yield f"  {cause.example}"


def _rule(rule: JsonObject, brief: bool) -> str:
    label = shorten(rule["when"] or "always", 40 if brief else 80)
    label += "" if brief else f": {shorten(rule['does'], 80)}"
    said = [f"held {_percent(rule['held'])}" if rule["games"] else "NEVER held"]
    for fate in (fate for fate in FATES if rule[fate] >= 0.05):
        reason = next(iter(rule["reasons"].get(fate, ())), "")
        why = f" ({'waits for ' * (fate == 'under_way')}{shorten(reason, 60)})" * bool(reason)
        said.append(f"{fate.replace('_', ' ')} {rule[fate]:.0%}{why}")
    return f"Rule {rule['number']} ({label}): {', '.join(said)}."


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "under 1%"


def _units(sides: Sequence[JsonObject], most: int, per: str = "") -> Iterator[str]:
    for who, side in zip(("Our", "Their"), sides, strict=False):
        best = sorted(side.items(), key=lambda item: -item[1].get("dealt", 0))[:most]
        rows = [f"{name} {one.get('dealt', 0):.0f}/{one.get('lost', 0):g}" for name, one in best]
        if rows:
            yield f"{who} damage dealt/units lost{per and ', ' + per}: {', '.join(rows)}"


def _counts(counts: Mapping[str, float], most: int) -> str:
    return ", ".join(f"{n:g} {name}" for name, n in [*counts.items()][:most] if n) or "none"


def _order(review: "Review") -> list[str]:
    """The first three of each thing, in order of time. Spaces within an entry do not break."""
    bought = sorted(
        (at, f"{clock(at)} {name}" + f" ({who})" * (who != "bot"))
        for who, things in review.purchases.items()
        for name, times in things.items()
        for at in times[:3]
    )
    text = ", ".join(entry.replace(" ", "\xa0") for _, entry in bought)
    lines = [line.replace("\xa0", " ") for line in textwrap.wrap(text, _WIDTH)]
    return ["Build order (the first three of each):", *lines] if bought else []


def _spaced(rows: Sequence[JsonObject], most: int) -> Sequence[JsonObject]:
    """Evenly, from the minutes in which matches are decided."""
    step = -(-min(len(rows), max(12, 2 * most)) // most) or 1
    return rows[step - 1 :: step][:most]


def _table(title: str, rows: Sequence[JsonObject], brief: bool = False) -> list[str]:
    if not (names := [*rows[0]["gauges"]][:8] if rows else []):
        return []
    cells = [["minute", *names]]
    for row in rows:
        pairs = ("/".join(f"{n:g}" for n in row["gauges"].get(name, ())) for name in names)
        cells.append([str(row["minute"]), *pairs])
    widths = [0 if brief else max(map(len, column)) + 1 for column in zip(*cells, strict=True)]
    return [title, *(" ".join(map(str.rjust, row, widths)) for row in cells)]


def _joined(lines: Iterable[str | None]) -> str:
    return "\n".join(map(one_line, filter(None, lines)))
