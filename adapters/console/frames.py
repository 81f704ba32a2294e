"""The pictures of a replay: from playing its match again, or else the coarse ones that it holds."""

from collections.abc import Generator
from contextlib import closing
from typing import TypeAlias

import attrs

from ...application.match.review import ReviewBuilder
from ...application.match.verify import GAME_RECORDS, OpenBackend, OpenGame, rerun
from ...domain.errors import SetupError
from ...domain.game import Board, Scene
from ...domain.replay.frames import unpack_frames
from ...domain.replay.recording import Recording
from ...domain.replay.records import FramesRecord
from ...domain.text import describe_error
from ...ports.game import board_of, scene_of

MAX_FRAMES = 3_600

# The board, a game time with its scene, or the reason why the scenes are coarse from here on.
Pictures: TypeAlias = Generator[Board | tuple[float, Scene] | str, None, None]


@attrs.frozen
class FrameSource:
    """Draws replays, of the games that it may open."""

    open_game: OpenGame
    open_backend: OpenBackend

    def pictures(self, recording: Recording, reviewing: ReviewBuilder) -> Pictures:
        """*reviewing* sees the same run. Raises SetupError once it can go no further."""
        shown, has_board = -1.0, False
        try:
            with closing(self._played_again(recording, reviewing)) as played:
                for picture in played:
                    yield picture
                    has_board = has_board or isinstance(picture, Board)
                    shown = picture[0] if isinstance(picture, tuple) else shown
        except Exception as error:  # A stored file, and the game that it names, may hold anything.
            why = str(error) if isinstance(error, SetupError) else describe_error(error)
            if not (stored := recording.of_type(FramesRecord)):
                raise SetupError(why) from None
            yield why
            for kept in unpack_frames(record.data for record in stored):
                if not has_board if isinstance(kept, Board) else kept[0] > shown:
                    yield kept

    def _played_again(self, recording: Recording, reviewing: ReviewBuilder) -> Pictures:
        """A scene is held back until the next hash shows that it happened."""
        verifier, moments = rerun(recording, self.open_game, self.open_backend, GAME_RECORDS)
        length = recording.records[-1].game_seconds if recording.records else 0.0
        gap = 0.0 if recording.header.manual else max(1.0, length / MAX_FRAMES)
        unconfirmed: list[Board | tuple[float, Scene]] = []
        due, matched = None, 0
        with closing(moments):
            for seconds, match in moments:
                reviewing.watch(seconds, match)
                if verifier.matched > matched:
                    yield from unconfirmed
                    unconfirmed, matched = [], verifier.matched
                if due is None and (board := board_of(match)):
                    unconfirmed.append(board)
                if due is None or seconds >= min(due, length):
                    due = seconds + gap - 1e-6
                    unconfirmed.append((seconds, scene_of(match)))
        found = verifier.result()
        if found.verdict == "diverged":
            raise SetupError(f"By tick {found.tick} the match goes another way: {found.detail}.")
        yield from unconfirmed
