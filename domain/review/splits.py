"""Results split by each thing that varied, and whether a split is more than chance."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from statistics import NormalDist

import attrs

_ALPHA = 0.05
_FEWEST_GAMES = 12  # for the chi-squared test to be fair
_OPEN_SEEDS = 64  # The games of one seed end close together.


@attrs.frozen(kw_only=True)
class Split:
    """The results under each value of one condition.

    Attributes:
        results: By value, its "games", "wins", "draws" and "losses". A crash is a loss.
        chance: The probability that luck alone splits the wins this unevenly.
        stands_out: Whether that is below 5%, after allowing for how many splits there are.
    """

    results: Mapping[str, Mapping[str, int]]
    chance: float
    stands_out: bool


class _Level:
    """The results under one value, with how often two games on the same seed ended alike."""

    def __init__(self) -> None:
        self.counts = dict.fromkeys(("games", "wins", "draws", "losses"), 0)
        self.pairs = Counter[int]()  # by how many of the two were won
        self._seeds: dict[int | None, list[int]] = {}  # those not won, and those won

    def add(self, result: str, seed: int | None) -> None:
        self.counts["games"] += 1
        self.counts[{"win": "wins", "draw": "draws"}.get(result, "losses")] += 1
        earlier, won = self._seeds.setdefault(seed, [0, 0]), int(result == "win")
        self.pairs[won] += earlier[0]
        self.pairs[won + 1] += earlier[1]
        earlier[won] += 1
        if len(self._seeds) > _OPEN_SEEDS:
            del self._seeds[next(iter(self._seeds))]


class Splits:
    """Takes games one at a time, and keeps only counts."""

    def __init__(self) -> None:
        self._levels = defaultdict[str, dict[str, _Level]](lambda: defaultdict(_Level))

    def add(self, conditions: Mapping[str, str], result: str, seed: int | None) -> None:
        for name, value in conditions.items():
            self._levels[name][value].add(result, seed)

    def by_condition(self) -> Mapping[str, Split]:
        """Those that varied, the clearest first."""
        chances = {name: _chance(of.values()) for name, of in self._levels.items() if len(of) > 1}
        return {
            name: Split(
                results={
                    value: {**one.counts} for value, one in sorted(self._levels[name].items())
                },
                chance=round(chances[name], 6),
                stands_out=chances[name] * len(chances) < _ALPHA,
            )
            for name in sorted(chances, key=lambda name: (chances[name], name))
        }


def _chance(levels: Iterable[_Level]) -> float:
    """Pearson's test, with Rao and Scott's correction for games that share a seed's luck."""
    rows = [(one.counts["games"], one.counts["wins"], one.pairs) for one in levels]
    games, wins = sum(row[0] for row in rows), sum(row[1] for row in rows)
    if games < _FEWEST_GAMES or wins in (0, games):
        return 1.0
    rate, spread, shared = wins / games, 0.0, 0.0
    statistic = sum((won - n * rate) ** 2 / n for n, won, _ in rows) / (rate * (1 - rate))
    for n, won, pairs in rows:
        p = (won + 0.5) / (n + 1)
        spread += n * p * (1 - p)
        shared += pairs[0] * p**2 - pairs[1] * p * (1 - p) + pairs[2] * (1 - p) ** 2
    statistic /= max(1.0, 1 + 2 * shared / spread)
    freedom = len(rows) - 1  # The cube root is nearly normal (Wilson and Hilferty).
    normal = NormalDist(1 - 2 / (9 * freedom), (2 / (9 * freedom)) ** 0.5)
    return 1 - normal.cdf((statistic / freedom) ** (1 / 3))
