"""`warcoach.review`"""

from os import PathLike

from ...application.match import review as use_case
from ...domain.review.match import Review
from ...ports.game import GameFacade
from ..arena.backends import open_backend
from ..settings import Settings
from ..storage.replay_file import read_replay
from ..wiring import stored_games


def review(path: str | PathLike[str], game: GameFacade | None = None) -> Review:
    """Why a match went as it did, as `warcoach review` says it. It needs no model.

    Args:
        path: A replay.
        game: Your own game, if the replay is of one. A replay alone never loads code.
    """
    open_game = (lambda _: game) if game else stored_games(Settings())
    return use_case.review(read_replay(path), open_game, open_backend)
