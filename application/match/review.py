"""Follow a match, as it is played or played again, to find out why it went as it did."""

import math
from collections.abc import Callable
from contextlib import closing
from typing import Any, cast

import attrs

from ...domain.advisor.contract import Contract
from ...domain.game import Scene
from ...domain.replay.recording import Recording
from ...domain.replay.records import Header, Record
from ...domain.review.match import Details, Review, build_review
from ...domain.text import describe_error
from ...ports.game import HasDetails, Reviewer, has, scene_of
from ..advisor import Advisor
from .run import MatchResult, MatchRun
from .verify import GAME_RECORDS, OpenBackend, OpenGame, rerun


class ReviewBuilder:
    """Is shown a match before each of its steps and at its end, and then gives its `Review`.

    Args:
        recording: The match's. While the match is played, its records may still grow.
        slot: In the Arena, whose match it is, from 0.
        is_live: Whether it is being played. Scenes are then too dear to draw each second.
    """

    def __init__(self, recording: Recording, slot: int = 0, *, is_live: bool = False) -> None:
        self._recording, self._slot, self._is_live = recording, slot, is_live
        records = recording.records
        self._ends_at = records[-1].game_seconds if records and not is_live else math.inf
        self._reviewer: Reviewer | None = None
        self._leads: list[tuple[float, float]] = []
        self._gauges: dict[str, list[list[float]]] = {}
        self._gap = 1e-9 if recording.header.manual else 1 - 1e-6
        self.due_at, self._minute, self._has_details = 0.0, 1, False
        self._failure: str | None = None

    def watch(self, seconds: float, match: Any, *, is_last: bool = False) -> None:
        if is_last or seconds >= self.due_at or seconds >= self._ends_at:
            self._guarded(self._look, seconds, match)

    def review(self, failure: str | None = None, contract: Contract | None = None) -> Review:
        """With a *failure* to play it again, what was seen may not be what happened."""
        recording, reviewer = self._recording, self._reviewer
        contract = contract or recording.contract

        def whole() -> Review:
            findings = list(reviewer.findings()) if reviewer else []
            details = reviewer.details() if isinstance(reviewer, HasDetails) else Details()
            details = attrs.evolve(details, gauges=details.gauges or self._gauges)
            return build_review(recording, contract, findings, self._leads, details, self._slot)

        if not failure and (found := self._guarded(whole)):
            return found
        caveat = f"Only the replay's own records were read: {failure or self._failure}"
        return attrs.evolve(build_review(recording, contract, slot=self._slot), caveat=caveat)

    def _guarded(self, call: Callable[..., Review | None], *arguments: object) -> Review | None:
        """A fault in a game's reviewer or scene costs the review, and never the match."""
        try:
            return None if self._failure else call(*arguments)
        except Exception as error:
            self._failure = f"the game could not be followed ({describe_error(error)})."
            return None

    def _look(self, seconds: float, match: Any) -> None:
        if not self.due_at and has(match, "reviewer"):
            make: Callable[..., Reviewer] = match.reviewer
            self._reviewer = make(self._slot) if self._slot else make()
            self._has_details = isinstance(self._reviewer, HasDetails)
        self.due_at = seconds + self._gap
        if reviewer := self._reviewer:
            reviewer.watch()
            self._leads.append((seconds, reviewer.lead()))
        elif not self._is_live:
            self._leads.append((seconds, _lead_in(scene_of(match)) * (-1 if self._slot else 1)))
        if self._has_details:
            return
        # A match that ends within its first minute has its last gauges for that minute.
        until = max(seconds, 60) if getattr(match, "outcome", None) else seconds
        while until >= 60 * self._minute - 1e-6:
            self._minute += 1
            for name, values in scene_of(match).gauges.items():
                pair = [round(one, 3) for one in values[:: -1 if self._slot else 1]]
                self._gauges.setdefault(name, []).append(pair)


def finish_reviewed(run: MatchRun, written: list[Header | Record]) -> tuple[MatchResult, Review]:
    """Play *run* to its end, and review it on the way. It writes its records to *written*."""
    match, subject, records = run.match, run.agent.subject, list[Record]()
    recording = Recording("the match", cast("Header", written[0]), records)
    builder = ReviewBuilder(recording, is_live=True)

    def watch() -> None:
        if (seconds := match.game_seconds) >= builder.due_at:
            builder.watch(seconds, match)

    result = run.finish(watch=watch)
    builder.watch(match.game_seconds, match, is_last=True)
    records += (one for one in written if isinstance(one, Record))
    is_advised = recording.header.contract and isinstance(subject, Advisor)
    return result, builder.review(
        contract=cast("Advisor", subject).contract if is_advised else None
    )


def review(
    recording: Recording, open_game: OpenGame, open_backend: OpenBackend, slot: int = 0
) -> Review:
    """It asks no model, and runs no user's bot."""
    builder = ReviewBuilder(recording, slot)
    if recording.header.setup is None:
        return builder.review("it holds no match to play again.")
    verifier, moments = rerun(recording, open_game, open_backend, GAME_RECORDS)
    with closing(moments):
        for seconds, match in moments:
            builder.watch(seconds, match)
    if (found := verifier.result()).verdict == "diverged":
        return builder.review(f"played again, the match goes another way. {found.detail}.")
    return builder.review()


def _lead_in(scene: Scene) -> float:
    """By the health of each side's pieces, or else by the first gauge."""
    sides = [sum(piece.health for piece in scene.pieces if piece.side == side) for side in (0, 1)]
    gauge = next((values for values in scene.gauges.values() if len(values) == 2), (0, 0))
    ours, theirs = sides if any(sides) else gauge
    return (ours - theirs) / (abs(ours) + abs(theirs) or 1)
