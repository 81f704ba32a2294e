"""A replay holds no pictures, so its match is played again, and checked against its hashes."""

from collections.abc import Callable, Generator, Mapping
from typing import TypeAlias

import attrs

from ...application.arena.replay import OpenBackend, arena_moments, is_arena
from ...application.match.agents import Counsel
from ...application.match.run import MatchRun
from ...domain.errors import SetupError
from ...domain.game import Board, Scene
from ...domain.replay.recording import Recording
from ...ports.game import GameFacade
from ...ports.turns import TurnMatch

MAX_FRAMES = 3_600

Shots: TypeAlias = Generator[Board | tuple[float, Scene], None, None]


@attrs.frozen
class FrameSource:
    open_game: Callable[[str], GameFacade]
    open_backend: OpenBackend

    def shots(self, recording: Recording) -> Shots:
        """The board if there is one, then each game time and scene. Raises SetupError."""
        return self._arena(recording) if is_arena(recording) else self._match(recording)

    def _match(self, recording: Recording) -> Shots:
        game = self.open_game(recording.setup.game)
        checks, last_tick = _Checks(recording, game.info.version), _last_tick(recording)
        counsel = Counsel(model_options=recording.model_options, recording=recording)
        with MatchRun(game, game.resolve(recording.setup), counsel) as run:
            match, due = run.match, 0.0
            gap = 0.0 if isinstance(match, TurnMatch) else _seconds_a_frame(recording)
            if board := match.board():
                yield board
            while True:
                checks.check(run.tick, match.state_hash)
                over = match.outcome is not None or run.tick >= last_tick
                if over or match.game_seconds >= due:
                    due = match.game_seconds + gap - 1e-6
                    yield match.game_seconds, match.scene()
                if over:
                    checks.check_end(run.tick)
                    return
                run.step()

    def _arena(self, recording: Recording) -> Shots:
        checks = _Checks(recording, self.open_backend(recording.setup.game).info.version)
        seconds = recording.records[-1]["game_seconds"] if recording.records else 0
        every = round(_last_tick(recording) * _seconds_a_frame(recording) / (seconds or 1))
        tick = 0
        for referee in arena_moments(recording, self.open_backend, max(1, every)):
            tick, field = referee.tick, referee.field
            if tick == 0 and (board := field.board()):
                yield board
            checks.check(tick, field.state_hash)
            yield referee.game_ms / 1000, field.scene()
        checks.check_end(tick)


class _Checks:
    def __init__(self, recording: Recording, version: str) -> None:
        self._hashes: Mapping[int, str] = {
            record["tick"]: kept
            for record in recording.records
            if (kept := record.get("hash") or record.get("state_hash"))
        }
        self._last_tick = _last_tick(recording)
        made_with = recording.header.get("game_version")
        self._why = "`warcoach replay` shows where they part."
        if made_with != version:
            self._why = f"It was recorded with version {made_with} of the game, not {version}."

    def check(self, tick: int, state_hash: Callable[[], str]) -> None:
        if tick in self._hashes and self._hashes[tick] != state_hash():
            raise self._parted(tick)

    def check_end(self, tick: int) -> None:
        if tick < self._last_tick:
            raise self._parted(tick)

    def _parted(self, tick: int) -> SetupError:
        return SetupError(f"By tick {tick} the match no longer goes as recorded. {self._why}")


def _last_tick(recording: Recording) -> int:
    return int(recording.records[-1]["tick"]) if recording.records else 0


def _seconds_a_frame(recording: Recording) -> float:
    seconds: float = recording.records[-1]["game_seconds"] if recording.records else 0.0
    return max(1.0, seconds / MAX_FRAMES)
