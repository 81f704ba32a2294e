"""`warcoach replay`"""

from pathlib import Path
from typing import Annotated

import typer

from ...application.match.verify import verify
from ...domain.replay.records import ArenaEndRecord, EndRecord, to_json
from ...domain.replay.verifier import Verification
from ...domain.text import clock
from ..arena.backends import open_backend
from ..settings import Settings
from ..storage.replay_file import read_replay
from ..wiring import stored_games
from .output import emit, say


def replay(file: Annotated[Path, typer.Argument(help="A replay.")], settings: Settings) -> None:
    """Run a replay again with no model and no bot. Exits 0 only if the match is identical.

    Example: warcoach replay warcoach-runs/20260101-120000-rts-seed1.jsonl
    """
    recording = read_replay(file)
    found = verify(recording, stored_games(settings), open_backend)
    end = recording.end if found.verdict == "identical" else None
    if settings.json:
        ending = {key: value for key, value in to_json(end).items() if key != "t"} if end else {}
        checked = {"tick": found.tick, "records": found.records, "detail": found.detail}
        emit({"verdict": found.verdict, "identical": end is not None, **checked, **ending})
    else:
        say(_sentence(found, end), "green" if end else "red")
    if end is None:
        raise typer.Exit(1)


def _sentence(found: Verification, end: EndRecord | ArenaEndRecord | None) -> str:
    when = f"tick {found.tick} ({clock(found.game_seconds)})"
    if end:
        if isinstance(end, EndRecord):
            result: str = end.result
        else:
            result = f"win for slot {end.winner}" if end.winner else "draw"
        return (
            f"Identical: all {found.records} records match, to a {result} at {when}. "
            f"State hash {end.state_hash}."
        )
    if found.verdict == "diverged":
        return f"Diverged at {when}: {found.detail}."
    return (
        f"Incomplete: the replay is cut short ({found.detail}). "
        f"Its {found.records} records, up to {when}, are verified."
    )
