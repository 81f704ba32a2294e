"""Hashes for a bot's own objects that are the same in every run."""

import itertools
import weakref
from typing import Any


class SteadyHash:
    """Numbers objects in the order in which they are first hashed.

    Python hashes an object by its address, so a bot that walks a set of its own squads would play
    another game on every run, whatever the hash seed.
    """

    def __init__(self) -> None:
        numbers = itertools.count()
        known: dict[int, tuple[int, object]] = {}

        def steady_hash(instance: object) -> int:
            if (key := id(instance)) not in known:
                known[key] = next(numbers), weakref.ref(instance, lambda _: known.pop(key, None))
            return known[key][0]

        self._hash = steady_hash

    def apply(self, cls: Any) -> Any:
        """A class decorator. It leaves alone a class that is hashed by value, or not at all."""
        if isinstance(cls, type) and not getattr(cls, "_is_protocol", False):
            hashes = (vars(base).get("__hash__", self._hash) for base in cls.__mro__)
            # Past our own, which a plain mixin would otherwise put before that of `str`.
            usual = next(one for one in hashes if one is not self._hash)
            wanted = self._hash if usual is object.__hash__ and cls.__weakrefoffset__ else usual
            if cls.__hash__ is not wanted:
                cls.__hash__ = wanted  # type: ignore[method-assign, assignment]
        return cls
