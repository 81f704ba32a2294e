"""Keep a ladder's games going, several at a time, and store each result as it comes."""

from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait

from ...domain.arena.ladder import Fixture, LadderGame, LadderSchedule, MatchReport
from ...domain.arena.ratings import next_fixture


class LadderScheduler:
    """The scheduler of a ladder's games, up to *jobs* at a time.

    *start* begins a game. *keep* stores its result, after which it is never played again.
    """

    def __init__(
        self,
        schedule: LadderSchedule,
        played: Sequence[LadderGame],
        start: Callable[[Fixture], Future[MatchReport]],
        keep: Callable[[Fixture, MatchReport], LadderGame],
        jobs: int,
    ) -> None:
        self._schedule, self._start, self._keep, self._jobs = schedule, start, keep, jobs
        self._played = list(played)
        self._taken = {game.fixture for game in played}
        self._running: dict[Future[MatchReport], Fixture] = {}

    def fill(self, bots: Sequence[str]) -> bool:
        """Start as many due games as there is room for. False if none is running or due."""
        while len(self._running) < self._jobs and (
            fixture := next_fixture(bots, self._schedule, self._taken, self._played)
        ):
            self._taken.add(fixture)
            self._running[self._start(fixture)] = fixture
        return bool(self._running)

    def collect(self, seconds: float) -> LadderGame | None:
        """Wait for a game to end, and store it.

        If the game could not be played, its error is raised. That is no bot's loss, and the
        game is due again when the ladder is next started.
        """
        done, _ = wait(self._running, seconds, FIRST_COMPLETED)
        if not done:
            return None
        future = min(done, key=lambda each: each.exception() is not None)
        game = self._keep(self._running.pop(future), future.result())
        self._played.append(game)
        return game
