"""What a study was measured on, and what to measure on instead when it was one-sided."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import attrs

from ..draws import drawn
from ..game import Setup
from .design import BOT, BUILT_IN_BOT, ENEMY_BOT, Study, spread_seed

# So many seeds have drawn every choice that more would.
_ENOUGH_SEEDS = 200
# Neighbouring levels split their games about 3 to 1, so at 19 to 1 the next one is too near.
_LEVELS_AWAY = 2


def measured_on(study: Study, pairs: int) -> Mapping[str, Sequence[str]]:
    """Each bot, opponent, map, deployment and option in words that the first *pairs* seeds had."""
    found = defaultdict[str, dict[str, None]](dict)
    bots = (arm.playing(study.setups[0]).options.get(BOT) for arm in study.arms)
    found[BOT] = dict.fromkeys(str(bot or BUILT_IN_BOT) for bot in bots)
    for setup in _played(study, pairs):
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


def _played(study: Study, pairs: int) -> Iterator[Setup]:
    seeds = min(pairs, _ENOUGH_SEEDS) if study.draws or study.mix else 1
    for block in range(max(1, seeds)):
        for setup in study.setups:
            opponent = study.mix[block % len(study.mix)] if study.mix else setup.opponent
            seed = spread_seed(study.seed, block)
            yield drawn(attrs.evolve(setup, seed=seed, opponent=opponent), study.draws)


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
