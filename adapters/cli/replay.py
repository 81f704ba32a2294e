"""`warcoach replay`"""

from pathlib import Path
from typing import Annotated

import typer

from ...application.replay import Verification, verify
from ..settings import Settings
from ..storage.replay_file import read_replay
from ..wiring import open_game
from .output import clock, emit, say


def replay(file: Annotated[Path, typer.Argument(help="A replay.")], settings: Settings) -> None:
    """Run a replay again with no model. Exits 0 only if the match is identical.

    Example: warcoach replay warcoach-runs/20260101-120000-rts-seed1.jsonl
    """
    found = verify(read_replay(file), open_game)
    if settings.json:
        emit(
            {
                "verdict": found.verdict,
                "identical": found.verdict == "identical",
                "tick": found.tick,
                "records": found.records,
                "detail": found.detail,
                **(found.result.to_dict() if found.result else {}),
            }
        )
    else:
        say(_sentence(found), "green" if found.verdict == "identical" else "red")
    if found.verdict != "identical":
        raise typer.Exit(1)


def _sentence(found: Verification) -> str:
    when = f"tick {found.tick} ({clock(found.game_seconds)})"
    if found.result:
        return (
            f"Identical: all {found.records} records match, to a {found.result.outcome.result} "
            f"at {when}. State hash {found.result.state_hash}."
        )
    if found.verdict == "diverged":
        return f"Diverged at {when}: {found.detail}."
    return (
        f"Incomplete: the replay is cut short ({found.detail}). "
        f"Its {found.records} records, up to {when}, are verified."
    )
