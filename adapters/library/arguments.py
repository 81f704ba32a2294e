"""The arguments that the library's functions share."""

from collections.abc import Mapping
from os import PathLike, fspath
from typing import Any, TypeAlias

from ...domain.frozen import Json
from ...domain.game import Setup
from ...ports.game import GameFacade
from ..wiring import open_game

FilePath: TypeAlias = str | PathLike[str]


def plain(value: Any) -> Any:
    """A path as text, and anything else as it is."""
    return fspath(value) if isinstance(value, PathLike) else value


def game_and_setup(
    game: str | GameFacade, options: Mapping[str, Json], **common: Any
) -> tuple[GameFacade, Setup]:
    """*options* are the game's own, and *common* are the other fields of a `Setup`."""
    opened = open_game(game) if isinstance(game, str) else game
    return opened, Setup(
        game=game if isinstance(game, str) else opened.info.name,
        options={key: plain(value) for key, value in options.items()},
        **{key: plain(value) for key, value in common.items()},
    )
