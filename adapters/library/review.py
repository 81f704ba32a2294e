"""`warcoach.review`"""

import attrs

from ...application.match import review as use_case
from ...domain.review.match import Review
from ...ports.game import GameFacade
from ..arena.backends import open_backend
from ..flags import options, public
from ..storage.replay_file import read_replay
from ..wiring import stored_games
from .replay import ReplayOptions


@options("Review")
class ReviewOptions(ReplayOptions):
    game: GameFacade | None = attrs.field(default=None, kw_only=False)


@public(ReviewOptions)
def review(given: ReviewOptions) -> Review:
    """Why a match went as it did, as `warcoach review` says it. It needs no model.

    Give your own `game`, if the replay is of one. A replay alone never loads code.
    """
    game = given.game
    open_game = (lambda _: game) if game else stored_games(given)
    return use_case.review(read_replay(given.path), open_game, open_backend)
