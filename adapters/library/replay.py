"""`warcoach.replay`"""

import attrs

from ...application.match.verify import verify
from ...domain.replay.verifier import Verification
from ..arena.backends import open_backend
from ..flags import FilePath, flag, options, public
from ..settings import StoredGames
from ..storage.replay_file import read_replay
from ..wiring import stored_games


@options("Replay")
class ReplayArgument:
    path: FilePath = flag("A replay.", "FILE", is_argument=True, kw_only=False)


@options("Replay")
class ReplayOptions(StoredGames, ReplayArgument):
    pass


@public(ReplayOptions)
def replay(given: ReplayOptions) -> Verification:
    """Play a replay again with no model and no bot, as `warcoach replay` does."""
    recording = read_replay(given.path)
    found = verify(recording, stored_games(given), open_backend)
    return attrs.evolve(found, end=recording.end if found.verdict == "identical" else None)
