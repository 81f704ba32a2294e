"""The parts of a setup that say "random", and what its seed draws for them."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import attrs

from .errors import known_name
from .frozen import Json, digest
from .game import Setup

RANDOM = "random"
# The choices for "map", or for an option by its name.
Draws: TypeAlias = Mapping[str, Sequence[str]]


def asked_for(setup: Setup, draws: Draws) -> Draws:
    """Those of *draws* that *setup* leaves to chance."""
    given = {**setup.options, "map": setup.map}
    return {name: choices for name, choices in draws.items() if _is_random(given.get(name))}


def drawn(setup: Setup, draws: Draws) -> Setup:
    """*setup* with a choice in place of each "random". Only its seed decides which."""
    picks = {
        name: choices[int(digest([setup.seed, name]), 16) % len(choices)]
        for name, choices in asked_for(setup, draws).items()
    }
    return _with(setup, picks)


def undrawn(resolved: Setup, asked: Draws) -> Setup:
    """*resolved* with "random" put back, so that other seeds can draw for themselves."""
    return _with(resolved, dict.fromkeys(asked, RANDOM))


def _is_random(value: Json) -> bool:
    return isinstance(value, str) and known_name(value, [RANDOM]) == RANDOM


def _with(setup: Setup, values: Mapping[str, str]) -> Setup:
    options = {**setup.options, **{name: one for name, one in values.items() if name != "map"}}
    return attrs.evolve(setup, map=values.get("map", setup.map), options=options)
