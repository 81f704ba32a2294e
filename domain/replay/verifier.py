"""Hold the records of a match that is played again against those of its replay."""

import json
from typing import Literal

import attrs

from ..frozen import Json
from ..game import GameInfo
from ..text import shorten
from .recording import Recording
from .records import (
    ArenaEndRecord,
    AskRecord,
    EndRecord,
    FramesRecord,
    Header,
    NoticeRecord,
    PlaybookRecord,
    PrefixRecord,
    Record,
    TurnRecord,
    VerdictRecord,
    to_json,
)

# A second run has no user's bot to speak, and draws nothing.
_NOT_REPEATED = Header | NoticeRecord | FramesRecord
# What changes with the version of a game's view, while the match stays the same.
_WORDING: dict[type[Record], tuple[str, ...]] = {
    AskRecord: ("view", "observation", "prompt_version"),
    TurnRecord: ("view", "schema_version", "prompt_version"),
    PrefixRecord: ("messages",),
    PlaybookRecord: ("record",),
}


@attrs.frozen(kw_only=True)
class Verification:
    """Whether a match repeats.

    Attributes:
        verdict: "incomplete" if the file is cut short or damaged, and right as far as it goes.
        tick: Where the two runs part, or else the last tick that was checked.
        game_seconds: The game time of that tick.
        records: How many records matched.
        detail: The first difference, or the damage.
        end: From `warcoach.replay`, the last record of a match that is identical.
    """

    verdict: Literal["identical", "diverged", "incomplete"]
    tick: int = 0
    game_seconds: float = 0.0
    records: int = 0
    detail: str = ""
    end: EndRecord | ArenaEndRecord | None = None


class Verifier:
    """Takes the records of the second run one by one, for as long as it is `pending`.

    With *only*, records of other classes are passed over on both sides.
    """

    def __init__(
        self, recording: Recording, game: GameInfo, only: tuple[type[Record], ...] = (Record,)
    ) -> None:
        self._recording = recording
        self._game_version = game.version
        self._reworded = recording.is_outdated(game.view_version)
        self._only, self._first_verdicts_only = only, recording.header.first_verdicts_only
        self._expected = [record for record in recording.records if self._counts(record)]
        self._latest = Record()
        self._difference: str | None = None
        self.matched = 0

    @property
    def pending(self) -> bool:
        return not (self._difference or self._ended) and self.matched < len(self._expected)

    def check(self, record: Header | Record) -> None:
        if self.pending and isinstance(record, Record) and self._counts(record):
            self._latest = record
            expected = self._expected[self.matched]
            if self._reworded and record.tag == expected.tag:
                wording = _WORDING.get(type(record), ())
                record = attrs.evolve(record, **{name: getattr(expected, name) for name in wording})
            self._difference = first_difference(expected, record)
            self.matched += self._difference is None

    def result(self) -> Verification:
        recording, difference = self._recording, self._difference
        found = Verification(
            verdict="identical",
            tick=self._latest.tick or 0,
            game_seconds=self._latest.game_seconds,
            records=self.matched,
        )
        if self._ended and (self.matched < len(self._expected) or recording.damage):
            difference = difference or "the file goes on after the end of the match"
        if difference:
            if (made_with := recording.header.game_version) != self._game_version:
                difference += (
                    f". It was recorded with version {made_with} of {recording.setup.game}, "
                    f"and this is version {self._game_version}"
                )
            return attrs.evolve(found, verdict="diverged", detail=difference)
        if not self._ended:
            detail = recording.damage or "the file stops before the end of the match"
            return attrs.evolve(found, verdict="incomplete", detail=detail)
        return found

    @property
    def _ended(self) -> bool:
        return isinstance(self._latest, EndRecord | ArenaEndRecord)

    def _counts(self, record: Record) -> bool:
        if isinstance(record, VerdictRecord) and record.again and self._first_verdicts_only:
            return False
        return isinstance(record, self._only) and not isinstance(record, _NOT_REPEATED)


def first_difference(recorded: Record, repeated: Record) -> str | None:
    """In words, the first way in which two records differ. A status holds wall times."""
    if recorded == repeated:
        return None
    if (recorded.tag, recorded.tick) != (repeated.tag, repeated.tick):
        return (
            f"the file has {_show(recorded.tag)} at tick {recorded.tick}, "
            f"but the match gives {_show(repeated.tag)} at tick {repeated.tick}"
        )
    was, now = (
        json.loads(json.dumps({**to_json(record), "status": None}))
        for record in (recorded, repeated)
    )
    if was == now:
        return None
    path, was, now = _narrow(recorded.tag, was, now)
    return f"{path} is {_show(was)} in the file, but {_show(now)} in the match"


def _narrow(path: str, was: Json, now: Json) -> tuple[str, Json, Json]:
    """The smallest part of two values that differs. The items of a list count from 1."""
    if isinstance(was, list) and isinstance(now, list) and len(was) == len(now):
        was, now = dict(enumerate(was, 1)), dict(enumerate(now, 1))
    if isinstance(was, dict) and isinstance(now, dict):
        for key in {**was, **now}:
            if was.get(key) != now.get(key):
                return _narrow(f"{path}.{key}", was.get(key), now.get(key))
    if isinstance(was, str) and isinstance(now, str):
        for old, new in zip(was.splitlines(), now.splitlines(), strict=False):
            if old != new:
                return path, old, new
    return path, was, now


def _show(value: Json) -> str:
    return shorten(json.dumps(value), 120)
