"""Rank a sweep's arms, and find a side, map or strategy that is too strong.

A leader is picked after looking, so its intervals allow for every pair that could have been
picked. The ranking has half of a 5% chance of a false finding, and the other checks the rest.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from math import comb
from typing import TypeAlias

import attrs

from ..game import Setup
from .design import Arm, Study
from .progress import StudyProgress, one_sided
from .statistics import ALPHA, Interval, fixed_interval, mean

# The games of each level of a factor, by their places within a block.
_Levels: TypeAlias = Mapping[str, Sequence[int]]

_FACTORS: Mapping[str, Callable[[Arm, Setup], str]] = {
    "strategy": lambda arm, _: f"strategy {arm.strategy}",
    "adviser": lambda arm, _: arm.advisor.label,
    "bot": lambda arm, _: f"bot {arm.bot}",
    "contract": lambda arm, _: f"contract {arm.contract}",
    "map": lambda _, setup: f"play on {setup.map}",
    "deployment": lambda _, setup: f"deployment {setup.deployment}",
    "opponent": lambda _, setup: f"play against {setup.opponent}",
}
_ARM_FACTORS = 4  # the first ones


@attrs.frozen(kw_only=True)
class BalanceFinding:
    """How much more *subject* scores than the one named by *rivals*, on the same seeds."""

    factor: str
    subject: str
    rivals: str
    difference: float
    interval: Interval

    @property
    def stands_out(self) -> bool:
        return self.interval[0] > 0 or self.interval[1] < 0


@attrs.frozen(kw_only=True)
class Place:
    """One row of a ranking.

    Args:
        score: The share of games won, with a draw as half a win.
        behind: The leader's score less this one.
        interval: That of *behind*, or None for the leader.
        beaten: Whether the leader is shown to beat this one.
    """

    name: str
    score: float
    behind: float = 0.0
    interval: Interval | None = None
    beaten: bool = False


@attrs.frozen(kw_only=True)
class SweepRanking:
    """What a sweep varies, the best first.

    Args:
        factor: What is ranked: "strategy", "adviser", "bot" or "contract", "arm" if several of
            them vary, or else the first of "map", "deployment" and "opponent" that does.
        leader_shown: Whether the leader is shown to beat the second.
        confidence: The chance that all the sweep's intervals hold at once.
        opponents: Those that the ranked games were played against.
        left_out: Those whose games do not count, each with the reason.
    """

    factor: str
    places: Sequence[Place]
    leader_shown: bool
    confidence: float
    opponents: Sequence[str]
    left_out: Sequence[str]


@attrs.frozen
class Balance:
    """*findings* has the clearest first. *reason* is why a sweep can have none."""

    findings: Sequence[BalanceFinding] = ()
    ranking: SweepRanking | None = None
    reason: str | None = None


def balance(progress: StudyProgress) -> Balance:
    study = progress.study
    cells, left_out = _sound_cells(progress)
    if not cells:
        return Balance(reason=left_out[0])
    if not progress.blocks:
        return Balance()
    if doubt := one_sided([progress.tallies[cell] for cell in cells], "result"):
        return Balance(reason=doubt.reason)
    factors = {} if study.questions else _factors(study, cells)
    checks = [*(("side", levels) for levels in _sides(study, cells)), *factors.items()]
    ranked = next(iter(factors), None)
    other_pairs = sum(comb(len(levels), 2) for factor, levels in checks if factor != ranked)
    share = ALPHA / 2 if ranked and other_pairs else ALPHA
    findings, ranking = list[BalanceFinding](), None
    for factor, levels in checks:
        pairs = comb(len(levels), 2) if factor == ranked else other_pairs
        places = _rank(progress, levels, share / pairs)
        findings += _findings(factor, places)
        if factor == ranked:
            opponents = dict.fromkeys(study.cell(cell)[1].opponent for cell in cells)
            ranking = SweepRanking(
                factor=factor,
                places=places,
                leader_shown=places[1].beaten,
                confidence=1 - ALPHA,
                opponents=list(filter(None, opponents)),
                left_out=left_out,
            )
    findings.sort(key=lambda found: (not found.stands_out, -found.difference))
    # With the only rival gone, what the sweep set out to rank has no ranking.
    return Balance(findings, ranking, left_out[0] if left_out and not ranking else None)


def _sound_cells(progress: StudyProgress) -> tuple[list[int], list[str]]:
    """The cells that count, and why others do not. Every arm that stays has the same setups.

    A setup that fails for every arm is left out, and then each arm that fails in another.
    """
    width, cells = len(progress.study.setups), range(progress.study.cells)
    doubts = {cell: doubt.reason for cell in cells if (doubt := progress.cell_doubt(cell))}
    setups = {cell % width for cell in cells if cell not in doubts}
    arms = {cell // width for cell in doubts if cell % width in setups}
    sound = [cell for cell in cells if cell % width in setups and cell // width not in arms]
    return sound, list(doubts.values())


def _sides(study: Study, cells: Sequence[int]) -> Iterator[_Levels]:
    if study.sides == 1:
        return
    places = defaultdict[str, list[int]](list)
    for cell in cells:
        setup = study.cell(cell)[1]
        places["/".join(filter(None, (setup.map, setup.deployment)))].append(cell)
    everywhere = {"": cells} if len(places) > 1 else {}
    for place, there in {**everywhere, **places}.items():
        where = f" on {place}" if place else ""
        yield {f"side {n}{where}": [study.games_of(cell)[n] for cell in there] for n in (0, 1)}


def _factors(study: Study, cells: Sequence[int]) -> dict[str, _Levels]:
    """Each factor that varies. Its levels are held against each other where all else is equal."""
    levels_of = {cell: [of(*study.cell(cell)) for of in _FACTORS.values()] for cell in cells}
    factors, arms = dict[str, _Levels](), defaultdict[str, list[int]](list)
    for at, factor in enumerate(_FACTORS):
        found = defaultdict[str, dict[tuple[str, ...], int]](dict)
        for cell, levels in levels_of.items():
            found[levels[at]][(*levels[:at], *levels[at + 1 :])] = cell
        shared = sorted(set.intersection(*map(set, found.values())))
        if len(found) > 1 and shared:
            factors[factor] = {
                level: [game for rest in shared for game in study.games_of(by_rest[rest])]
                for level, by_rest in found.items()
            }
    for cell in cells:
        arms[study.cell(cell)[0].name] += study.games_of(cell)
    vary = [len({levels[at] for levels in levels_of.values()}) > 1 for at in range(_ARM_FACTORS)]
    return {"arm": arms, **factors} if sum(vary) > 1 else factors


def _rank(progress: StudyProgress, levels: _Levels, alpha: float) -> list[Place]:
    """*alpha* is for one pair of levels."""

    def scores() -> Iterator[dict[str, float]]:
        for block in progress.whole_blocks():
            yield {
                name: sum(block[g] for g in games) / len(games) for name, games in levels.items()
            }

    samples = {name: Counter[float]() for name in levels}
    for block in scores():
        for name, score in block.items():
            samples[name][score] += 1
    means = {name: round(mean(sample), 6) for name, sample in samples.items()}
    leader, *others = sorted(levels, key=lambda name: -means[name])
    gaps = {name: Counter[float]() for name in others}
    for block in scores():
        for name, gap in gaps.items():
            gap[round(block[leader] - block[name], 6)] += 1
    places = [Place(name=leader, score=means[leader])]
    for name, gap in gaps.items():
        low, high = (round(end, 6) for end in fixed_interval(gap, alpha, len(levels[name])))
        behind = round(mean(gap), 6)
        places.append(
            Place(name=name, score=means[name], behind=behind, interval=(low, high), beaten=low > 0)
        )
    return places


def _findings(factor: str, places: Sequence[Place]) -> Iterator[BalanceFinding]:
    for place in places:
        if place.interval:
            yield BalanceFinding(
                factor=factor,
                subject=places[0].name,
                rivals=place.name.partition(" on ")[0] if factor == "side" else place.name,
                difference=place.behind,
                interval=place.interval,
            )
