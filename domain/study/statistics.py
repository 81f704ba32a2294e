"""Intervals for rates and for paired differences.

A sample is a count of each value, and every value lies from -1 to 1. Counts take no more memory
as games are added, and do not depend on the order in which the games finished.
"""

import math
from bisect import bisect_left
from collections.abc import Mapping
from statistics import NormalDist
from typing import Literal, TypeAlias

Sample: TypeAlias = Mapping[float, float]
Interval: TypeAlias = tuple[float, float]
Answer: TypeAlias = Literal["helps", "hurts", "equivalent", "undecided"]

ALPHA = 0.05
MOST_PAIRS = 1_000_000

# Shares of its wealth that each gambler stakes. Large ones find a large effect within a few
# pairs, and small ones narrow the interval over thousands.
_STAKES = (0.01, 0.03, 0.07, 0.13, 0.2, 0.3, 0.42, 0.56, 0.72, 0.9)
_HALVINGS = 24


def wilson(successes: float, trials: int, z: float = 3.0) -> Interval:
    """Wilson's interval for a rate. Unlike the plain formula, it has width at 0% and 100%.

    >>> [round(end, 2) for end in wilson(10, 20, z=1.96)]
    [0.3, 0.7]
    """
    if trials == 0:
        return 0.0, 1.0
    middle = (successes + z * z / 2) / (trials + z * z)
    half = z * math.sqrt(successes * (trials - successes) / trials + z * z / 4) / (trials + z * z)
    return max(0.0, middle - half), min(1.0, middle + half)


def size(sample: Sample) -> float:
    return math.fsum(sample.values())


def mean(sample: Sample) -> float:
    return math.fsum(value * count for value, count in sample.items()) / (size(sample) or 1)


def anytime_interval(sample: Sample, alpha: float = ALPHA) -> Interval:
    """Holds the true mean at every sample size at once, so one may stop on what it shows.

    It is a betting confidence sequence (Waudby-Smith and Ramdas, arXiv 2010.09686).
    """
    return _lower_bound(sample, alpha), 0.0 - _lower_bound(_mirrored(sample), alpha)


def answer(sample: Sample, margin: float, alpha: float = ALPHA) -> Answer:
    """Whether `anytime_interval` is above 0, below 0, or within *margin* of it."""
    mirrored = _mirrored(sample)
    if _is_above(sample, 0.0, alpha):
        return "helps"
    if _is_above(mirrored, 0.0, alpha):
        return "hurts"
    if _is_above(sample, -margin, alpha) and _is_above(mirrored, -margin, alpha):
        return "equivalent"
    return "undecided"


def pairs_to_settle(sample: Sample, margin: float, alpha: float = ALPHA) -> int | None:
    """How many more pairs give an answer, if they fall like those so far. None if none would."""
    played = size(sample)

    def settles(more: int) -> bool:
        grown = {value: count * (1 + more / played) for value, count in sample.items()}
        return answer(grown, margin, alpha) != "undecided"

    if not played or not settles(MOST_PAIRS):
        return None
    return bisect_left(range(MOST_PAIRS), True, key=settles)


def fixed_interval(sample: Sample, alpha: float = ALPHA, games: int = 1) -> Interval:
    """For a sample whose size was set beforehand. It is narrower, and allows one look only.

    Imaginary pairs, two ties, a gain and a loss, keep it honest when the real ones are few or
    all alike. Where each value is a mean of several *games*, they are as large as chance would
    make one, or as the largest seen.
    """
    padded, reach = dict(sample), max([games**-0.5, *map(abs, sample)])
    for value in (-reach, 0.0, 0.0, reach):
        padded[value] = padded.get(value, 0) + 1
    count, middle, seen = size(padded), mean(padded), mean(sample)
    variance = math.fsum(n * (value - middle) ** 2 for value, n in padded.items()) / (count - 1)
    half = NormalDist().inv_cdf(1 - alpha / 2) * math.sqrt(variance / count)
    return max(-1.0, min(seen, middle - half)), min(1.0, max(seen, middle + half))


def _mirrored(sample: Sample) -> Sample:
    return {-value: count for value, count in sample.items()}


def _is_above(sample: Sample, bound: float, alpha: float) -> bool:
    """Whether bets that the mean exceeds *bound* have won more than luck allows.

    Were the mean *bound* or less, the gamblers' mean wealth would ever reach 2 / alpha with a
    chance of at most alpha / 2 (Ville's inequality).
    """
    gains = [((value - bound) / (1 + bound), count) for value, count in sample.items()]
    logs = [math.fsum(n * math.log1p(stake * gain) for gain, n in gains) for stake in _STAKES]
    top = max(logs)
    wealth = top + math.log(math.fsum(math.exp(log - top) for log in logs) / len(logs))
    return wealth >= math.log(2 / alpha)


def _lower_bound(sample: Sample, alpha: float) -> float:
    low, high = -1.0, 1.0
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        low, high = (middle, high) if _is_above(sample, middle, alpha) else (low, middle)
    return low
