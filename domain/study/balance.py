"""Find a side, map or strategy that is too strong, allowing for how many were tried."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import attrs

from .design import Study
from .progress import StudyProgress
from .statistics import ALPHA, Interval, fixed_interval, mean


@attrs.frozen(kw_only=True)
class BalanceFinding:
    """*difference* is the score of *subject* less that of its rivals, on the same seeds."""

    factor: str
    subject: str
    rivals: str
    difference: float
    interval: Interval

    @property
    def stands_out(self) -> bool:
        return self.interval[0] > 0 or self.interval[1] < 0


@attrs.frozen
class _Split:
    """Two sets of games within a block."""

    factor: str
    subject: str
    rivals: str
    ours: Sequence[int]
    theirs: Sequence[int]
    where: str = ""


def balance(progress: StudyProgress) -> list[BalanceFinding]:
    """Every check, the clearest first. They share a 5% chance of a false finding."""
    splits = [*_sides(progress.study), *_factors(progress.study)]
    samples = [Counter[float]() for _ in splits]
    for scores in progress.whole_blocks():
        for split, sample in zip(splits, samples, strict=True):
            ours = sum(scores[game] for game in split.ours) / len(split.ours)
            theirs = sum(scores[game] for game in split.theirs) / len(split.theirs)
            sample[round(ours - theirs, 4)] += 1
    findings = [
        _finding(split, mean(sample), fixed_interval(sample, ALPHA / len(splits), len(split.ours)))
        for split, sample in zip(splits, samples, strict=True)
        if sample
    ]
    return sorted(findings, key=lambda found: (not found.stands_out, -abs(found.difference)))


def _finding(split: _Split, difference: float, interval: Interval) -> BalanceFinding:
    subject, rivals, (low, high) = split.subject, split.rivals, interval
    if difference < 0 and len(split.ours) == len(split.theirs):
        subject, rivals, difference, low, high = rivals, subject, -difference, -high, -low
    return BalanceFinding(
        factor=split.factor,
        subject=subject + split.where,
        rivals=rivals,
        difference=round(difference, 6),
        interval=(round(low, 6), round(high, 6)),
    )


def _sides(study: Study) -> Iterator[_Split]:
    places = defaultdict[str, list[int]](list)
    for cell in range(study.cells):
        ground = study.cell(cell)[1]
        places["/".join(filter(None, (ground.map, ground.deployment)))].append(cell)
    everywhere = {"": list(range(study.cells))} if len(places) > 1 else {}
    for place, cells in {**everywhere, **places}.items():
        where = f" on {place}" if place else ""
        first, second = [2 * cell for cell in cells], [2 * cell + 1 for cell in cells]
        yield _Split("side", "side 0", "side 1", first, second, where)


def _factors(study: Study) -> Iterator[_Split]:
    if study.questions:
        return
    games = defaultdict[str, dict[str, list[int]]](dict)
    for cell in range(study.cells):
        arm, ground = study.cell(cell)
        for factor, level in (
            ("strategy", f"strategy {arm.strategy}"),
            ("adviser", arm.advisor.label),
            ("map", f"play on {ground.map}"),
            ("deployment", f"deployment {ground.deployment}"),
            ("opponent", f"play against {ground.opponent}"),
        ):
            games[factor].setdefault(level, []).extend((2 * cell, 2 * cell + 1))
    for factor, levels in games.items():
        names = list(levels)
        # With two levels, the second check would be the first again.
        for name in names if len(names) > 2 else names[:-1]:
            rest = [game for other in names if other != name for game in levels[other]]
            rivals = "the others" if len(names) > 2 else names[1]
            yield _Split(factor, name, rivals, levels[name], rest)
