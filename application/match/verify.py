"""Play a recorded match again with no model, and compare the two records."""

from collections.abc import Callable
from typing import Literal

import attrs

from ...domain.frozen import JsonObject
from ...domain.replay.recording import Recording, first_difference, repeats
from ...ports.game import GameFacade
from .agents import Counsel
from .run import MatchResult, MatchRun


@attrs.frozen(kw_only=True)
class Verification:
    """*tick* is where the two runs part, or else the last that was checked."""

    verdict: Literal["identical", "diverged", "incomplete"]
    tick: int = 0
    game_seconds: float = 0.0
    records: int = 0
    detail: str = ""
    result: MatchResult | None = None


def verify(recording: Recording, open_game: Callable[[str], GameFacade]) -> Verification:
    if not recording.header:
        return Verification(verdict="incomplete", detail=recording.damage or "")
    setup = recording.setup
    game = open_game(setup.game)
    comparison = _Comparison(recording)
    counsel = Counsel(model_options=recording.model_options, recording=recording)
    result = None
    with MatchRun(game, game.resolve(setup), counsel, comparison) as run:
        while comparison.pending and result is None:
            if run.match.outcome is None:
                run.step()
            else:
                result = run.finish()

    found = Verification(
        verdict="identical",
        tick=comparison.latest.get("tick", 0),
        game_seconds=comparison.latest.get("game_seconds", 0.0),
        records=comparison.matched,
        result=result,
    )
    difference = comparison.difference
    if difference is None and result and (comparison.pending or recording.damage):
        difference = "the file goes on after the end of the match"
    if difference:
        made_with = recording.header.get("game_version")
        if made_with != game.info.version:
            difference += (
                f". It was recorded with version {made_with} of {setup.game}, "
                f"and this is version {game.info.version}"
            )
        return attrs.evolve(found, verdict="diverged", detail=difference, result=None)
    if result is None:
        detail = recording.damage or "the file stops before the end of the match"
        return attrs.evolve(found, verdict="incomplete", detail=detail)
    return found


class _Comparison:
    """A sink that holds each new record against the next one in the file."""

    def __init__(self, recording: Recording) -> None:
        self._expected = [record for record in recording.records if repeats(record)]
        self.matched = 0
        self.latest: JsonObject = {}
        self.difference: str | None = None

    @property
    def pending(self) -> bool:
        return self.difference is None and self.matched < len(self._expected)

    def write(self, record: JsonObject) -> None:
        if self.pending and repeats(record):
            self.latest = record
            self.difference = first_difference(self._expected[self.matched], record)
            self.matched += self.difference is None

    def close(self) -> None:
        pass
