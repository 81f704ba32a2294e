"""The games that the referee can run, by name."""

from ...domain.errors import SetupError
from ...ports.arena import ArenaBackend


def open_backend(name: str) -> ArenaBackend:
    if name != "rts":
        raise SetupError(f"the Arena has no back end for the game {name!r}. It plays rts.")
    from ..games.rts_arena.backend import RtsArena

    return RtsArena()
