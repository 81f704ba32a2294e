"""`warcoach review`"""

from pathlib import Path
from typing import Annotated

import typer

from ...application.match import review as use_case
from ..arena.backends import open_backend
from ..settings import Settings
from ..storage.replay_file import read_replay
from ..wiring import stored_games
from .output import emit, say


def review(file: Annotated[Path, typer.Argument(help="A replay.")], settings: Settings) -> None:
    """Say why a match went as it did, worst first. It needs no model.

    Example: warcoach review warcoach-runs/20260101-120000-rts-seed1.jsonl
    """
    found = use_case.review(read_replay(file), stored_games(settings), open_backend)
    if settings.json:
        emit(found.to_dict())
    else:
        say(str(found))
