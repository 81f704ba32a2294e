"""`warcoach replay`"""

from pathlib import Path
from typing import Annotated

import typer

from ...application.arena.replay import is_arena, verify_arena
from ...application.match.verify import Verification, verify
from ...domain.frozen import JsonObject
from ...domain.replay.recording import Recording
from ..arena.backends import open_backend
from ..settings import Settings
from ..storage.replay_file import read_replay
from ..wiring import stored_games
from .output import clock, emit, say


def replay(file: Annotated[Path, typer.Argument(help="A replay.")], settings: Settings) -> None:
    """Run a replay again with no model and no bot. Exits 0 only if the match is identical.

    Example: warcoach replay warcoach-runs/20260101-120000-rts-seed1.jsonl
    """
    found, ending = _verify(read_replay(file), settings)
    if settings.json:
        emit(
            {
                "verdict": found.verdict,
                "identical": found.verdict == "identical",
                "tick": found.tick,
                "records": found.records,
                "detail": found.detail,
                **ending,
            }
        )
    else:
        say(_sentence(found, ending), "green" if found.verdict == "identical" else "red")
    if found.verdict != "identical":
        raise typer.Exit(1)


def _verify(recording: Recording, settings: Settings) -> tuple[Verification, JsonObject]:
    """With how the match ended, if it is identical."""
    if not is_arena(recording):
        found = verify(recording, stored_games(settings))
        return found, found.result.to_dict() if found.result else {}
    found = verify_arena(recording, open_backend)
    if found.verdict != "identical":
        return found, {}
    end = recording.of_type("end")[0]
    return found, {
        key: end.get(key) for key in ("winner", "ended_by", "game_seconds", "state_hash")
    }


def _sentence(found: Verification, ending: JsonObject) -> str:
    when = f"tick {found.tick} ({clock(found.game_seconds)})"
    if ending:
        winner = ending.get("winner")
        result = ending.get("result") or (f"win for slot {winner}" if winner else "draw")
        return (
            f"Identical: all {found.records} records match, to a {result} at {when}. "
            f"State hash {ending['state_hash']}."
        )
    if found.verdict == "diverged":
        return f"Diverged at {when}: {found.detail}."
    return (
        f"Incomplete: the replay is cut short ({found.detail}). "
        f"Its {found.records} records, up to {when}, are verified."
    )
