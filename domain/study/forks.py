"""What changing one decision of a match was worth."""

from collections import Counter
from collections.abc import Sequence

import attrs

from ..game import Outcome
from .records import SCORES
from .statistics import ALPHA, Interval, fixed_interval, mean


@attrs.frozen(kw_only=True)
class ForkEffect:
    """Winning chances, in which a draw counts half. *difference* is changed less kept."""

    seeds: int
    kept: float
    changed: float
    difference: float
    interval: Interval
    lead_difference: float


def fork_effect(pairs: Sequence[tuple[Outcome, Outcome]], among: int = 1) -> ForkEffect:
    """Each pair is one seed, kept and changed. The interval allows for *among* such questions."""
    scores = [(SCORES[kept.result], SCORES[changed.result]) for kept, changed in pairs]
    gains = Counter(changed - kept for kept, changed in scores)
    low, high = fixed_interval(gains, ALPHA / among)
    leads = sum(changed.margin - kept.margin for kept, changed in pairs) / 2
    return ForkEffect(
        seeds=len(pairs),
        kept=sum(kept for kept, _ in scores) / len(pairs),
        changed=sum(changed for _, changed in scores) / len(pairs),
        difference=mean(gains),
        interval=(round(low, 6), round(high, 6)),
        lead_difference=round(leads / len(pairs), 6),
    )
