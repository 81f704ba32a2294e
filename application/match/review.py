"""Play a recorded match again, to find out why it went as it did."""

from contextlib import closing

from ...domain.errors import SetupError
from ...domain.game import Scene
from ...domain.replay.recording import Recording
from ...domain.review import Finding, Review, build_review
from ...ports.arena import ArenaBackend
from ...ports.game import GameFacade, Reviewable, Reviewer, scene_of
from .verify import GAME_RECORDS, OpenBackend, OpenGame, rerun


class ReviewBuilder:
    """Is shown a match before each of its steps, and then gives its `Review`."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._reviewer: Reviewer | None = None
        self._leads: list[tuple[float, float]] = []
        self._due = 0.0

    def watch(self, seconds: float, match: object) -> None:
        if seconds < self._due and seconds < self._recording.records[-1].game_seconds:
            return
        if not self._due and isinstance(match, Reviewable):
            self._reviewer = match.reviewer()
        self._due = seconds + (1e-9 if self._recording.header.manual else 1 - 1e-6)
        if self._reviewer:
            self._reviewer.watch()
        lead = self._reviewer.lead() if self._reviewer else _lead_in(scene_of(match))
        self._leads.append((seconds, lead))

    def review(self, failure: str | None = None) -> Review:
        """With a *failure* to play it again, what was seen may not be what happened."""
        if failure:
            caveat = f"Only the replay's own records were read: {failure}"
            return build_review(self._recording, (), (), caveat)
        found: list[Finding] = list(self._reviewer.findings()) if self._reviewer else []
        return build_review(self._recording, found, self._leads, self._recording.damage)


def review(recording: Recording, open_game: OpenGame, open_backend: OpenBackend) -> Review:
    """It asks no model, and runs no user's bot."""
    builder = ReviewBuilder(recording)
    if recording.header.setup is None:
        return builder.review("it holds no match to play again.")
    verifier, moments = rerun(recording, open_game, open_backend, GAME_RECORDS)
    with closing(moments):
        for seconds, match in moments:
            builder.watch(seconds, match)
    if (found := verifier.result()).verdict == "diverged":
        return builder.review(f"played again, the match goes another way. {found.detail}.")
    return builder.review()


def review_of(game: GameFacade, recording: Recording) -> Review:
    """The review of a match of *game*, outside the Arena."""

    def no_backend(name: str) -> ArenaBackend:
        raise SetupError(f"{recording.source}: is an Arena match.")

    return review(recording, lambda _: game, no_backend)


def _lead_in(scene: Scene) -> float:
    """By the health of each side's pieces, or else by the first gauge."""
    sides = [sum(piece.health for piece in scene.pieces if piece.side == side) for side in (0, 1)]
    gauge = next((values for values in scene.gauges.values() if len(values) == 2), (0, 0))
    ours, theirs = sides if any(sides) else gauge
    return (ours - theirs) / (abs(ours) + abs(theirs) or 1)
