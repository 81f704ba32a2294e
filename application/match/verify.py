"""Play a recorded match again, with no model and no user's bot, and check that it repeats."""

from collections.abc import Callable, Generator
from typing import TypeAlias

from ...domain.replay.recording import Recording
from ...domain.replay.records import ArenaEndRecord, EndRecord, Record, StateRecord, TickRecord
from ...domain.replay.verifier import Verification, Verifier
from ...ports.arena import ArenaBackend, Field
from ...ports.game import GameFacade, Match
from ..arena.replay import recorded_acts, referee_of
from ..sources import RecordedSource
from .run import MatchRun

OpenGame: TypeAlias = Callable[[str], GameFacade]
OpenBackend: TypeAlias = Callable[[str], ArenaBackend]
Moments: TypeAlias = Generator[tuple[float, Match | Field], None, None]
# What shows that the game itself repeats. A reworded view or event does not touch these.
GAME_RECORDS = (StateRecord, EndRecord, TickRecord, ArenaEndRecord)


def verify(recording: Recording, open_game: OpenGame, open_backend: OpenBackend) -> Verification:
    """Each reply is read, and each act refereed, anew. They must give the very same records."""
    if recording.damage and not (recording.header.setup or recording.records):
        return Verification(verdict="incomplete", detail=recording.damage)
    verifier, moments = rerun(recording, open_game, open_backend)
    for _ in moments:
        pass
    return verifier.result()


def rerun(
    recording: Recording,
    open_game: OpenGame,
    open_backend: OpenBackend,
    only: tuple[type[Record], ...] = (Record,),
) -> tuple[Verifier, Moments]:
    """The game time and the match before each step, until the verifier has seen enough."""
    if recording.header.arena:
        backend = open_backend(recording.setup.game)
        verifier = Verifier(recording, backend.info, only)
        return verifier, _arena_moments(recording, backend, verifier)
    game = open_game(recording.setup.game)
    verifier = Verifier(recording, game.info, only)
    return verifier, _match_moments(recording, game, verifier)


def _match_moments(recording: Recording, game: GameFacade, verifier: Verifier) -> Moments:
    source = RecordedSource(recording.decisions()) if recording.had_model else None
    setup, options = game.resolve(recording.setup), recording.options
    with MatchRun(
        game, setup, options, source, verifier.check, original=recording, frames=False
    ) as run:
        while verifier.pending:
            yield run.match.game_seconds, run.match
            if run.match.outcome is None:
                run.step()
            else:
                run.finish()


def _arena_moments(recording: Recording, backend: ArenaBackend, verifier: Verifier) -> Moments:
    acts, end = recorded_acts(recording), recording.end
    forfeit_at = end.tick if end and end.ended_by == "forfeit" else None
    with referee_of(recording, backend) as referee:
        while verifier.pending:
            yield referee.game_ms / 1000, referee.field
            if referee.result is None:
                verifier.check(referee.play(next(acts, [None, None])))
                if referee.tick == forfeit_at and not all(referee.has_acted):
                    referee.forfeit()
            else:
                verifier.check(referee.closing_record())
