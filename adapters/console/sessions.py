"""Open replays, with their decisions. A match is played on only while a page asks for frames."""

import json
import threading
import time
import uuid
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import TypeAlias

import attrs

from ...application.match.review import ReviewBuilder
from ...application.match.verify import GAME_RECORDS, OpenBackend, OpenGame, rerun
from ...domain.errors import SetupError
from ...domain.frozen import Json, JsonObject
from ...domain.game import Board, Piece, Scene
from ...domain.learn.formatting import rule_sentence
from ...domain.replay.decisions import AdviceNews, Decision
from ...domain.replay.frames import unpack_frames
from ...domain.replay.labels import labelled, labelled_rule, labels_in
from ...domain.replay.recording import Recording
from ...domain.replay.records import (
    EventRecord,
    ForbiddenRecord,
    FramesRecord,
    Header,
    NoticeRecord,
    PlaybookRecord,
    Record,
    SkippedRecord,
    StaleRecord,
    VerdictRecord,
)
from ...domain.structuring import unstructure
from ...domain.text import describe_error, shorten
from ...ports.game import board_of, scene_of
from ..storage.replay_file import read_replay
from .folder import NotFound
from .forks import fork_flags

MAX_FRAMES = 3_600

# The board, a game time with its scene, or the reason why the scenes are coarse from here on.
Pictures: TypeAlias = Generator[Board | tuple[float, Scene] | str, None, None]
MOST_OPEN = 6
IDLE_SECONDS = 60.0
_SLICE_SECONDS = 0.15
_MOST_FRAMES_A_REPLY = 600
MAX_EVENTS = 5_000


@attrs.frozen
class FrameSource:
    """Draws a replay by playing its match again, or else from the coarse pictures that it holds."""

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


class FrameWriter:
    """Each frame holds only what changed: most pieces stand still for most of a match.

    A piece is [id, look, x, y, health, seen], where *seen* has a bit for each side and *look*
    counts through the [label, kind, side, radius, sight] that frames have brought so far.
    """

    def __init__(self) -> None:
        self._looks: dict[tuple[Json, ...], int] = {}
        self._pieces: dict[int, Piece] = {}

    def frame(self, seconds: float, scene: Scene) -> JsonObject:
        before, self._pieces = self._pieces, {piece.id: piece for piece in scene.pieces}
        known = len(self._looks)
        changed = [self._row(piece) for piece in scene.pieces if before.get(piece.id) != piece]
        return {
            "t": seconds,
            "looks": list(self._looks)[known:],
            "set": changed,
            "gone": list(before.keys() - self._pieces.keys()),
            "gauges": dict(scene.gauges),
            "text": scene.text,
        }

    def _row(self, piece: Piece) -> list[float]:
        look = piece.label, piece.kind, piece.side, round(piece.radius, 2), round(piece.sight, 1)
        return [
            piece.id,
            self._looks.setdefault(look, len(self._looks)),
            round(piece.x, 2),
            round(piece.y, 2),
            round(piece.health, 2),
            sum(1 << side for side in piece.seen_by),
        ]


class ReplaySession:
    def __init__(self, recording: Recording, frame_source: FrameSource) -> None:
        self.id = uuid.uuid4().hex
        self.recording = recording
        self.decisions = DecisionViews(recording)
        self.used = time.monotonic()
        self.done = recording.header.setup is None
        self._reviewing = ReviewBuilder(recording)
        self._pictures = frame_source.pictures(recording, self._reviewing)
        self._writer = FrameWriter()
        self._board: Board | None = None
        self._frames: list[str] = []
        self._problem: str | None = None
        self._coarse_because: str | None = None
        self._lock = threading.Lock()

    def frames(self, start: int) -> str:
        """As JSON. If none is ready from *start* on, the match is played on for a moment."""
        with self._lock:
            until = time.monotonic() + _SLICE_SECONDS
            if start >= len(self._frames):
                while self._play_on() and (start >= len(self._frames) or time.monotonic() < until):
                    pass
            ready = self._frames[start : start + _MOST_FRAMES_A_REPLY]
            done = self.done and start + len(ready) >= len(self._frames)
            state = {
                "board": list(self._board.rows) if self._board and start == 0 else None,
                "done": done,
                "findings": self._findings() if done else None,
                "problem": self._problem,
                "coarse_because": self._coarse_because,
            }
        return f'{json.dumps(state)[:-1]}, "frames": [{",".join(ready)}]}}'

    def close(self) -> None:
        with self._lock:
            if not self.done:
                self.done, self._problem = True, "The replay was closed. Reload the page."
            self._pictures.close()

    def _findings(self) -> Json:
        return self._reviewing.review(self._problem or self._coarse_because).to_dict()["findings"]

    def _play_on(self) -> bool:
        try:
            picture = None if self.done else next(self._pictures, None)
            if isinstance(picture, Board):
                self._board = picture
            elif isinstance(picture, str):
                self._coarse_because = picture
            elif picture:
                frame = self._writer.frame(*picture)
                self._frames.append(json.dumps(frame, separators=(",", ":"), allow_nan=False))
        except Exception as error:  # A stored file, and the game that it names, may hold anything.
            picture = None
            self._problem = str(error) if isinstance(error, SetupError) else describe_error(error)
            self._pictures.close()
        self.done = picture is None
        return not self.done


class ReplaySessions:
    """The last few that were opened, each as its file was then."""

    def __init__(self, frame_source: FrameSource) -> None:
        self._frame_source = frame_source
        self._open: dict[tuple[Path, int, int], ReplaySession] = {}
        self._lock = threading.Lock()

    def open(self, path: Path) -> ReplaySession:
        stat = path.stat()
        key = path, stat.st_size, stat.st_mtime_ns
        with self._lock:
            if key not in self._open:
                recording = read_replay(path)
                if recording.damage and recording.header == Header():
                    raise SetupError(f"{path}: is half-written: {recording.damage}.")
                self._open[key] = ReplaySession(recording, self._frame_source)
            session = self._open[key]
            session.used = time.monotonic()
            if len(self._open) > MOST_OPEN:
                self._open.pop(min(self._open, key=lambda one: self._open[one].used)).close()
            return session

    def get(self, name: str) -> ReplaySession | None:
        """None once it has been closed, or the console restarted."""
        with self._lock:
            for session in self._open.values():
                if session.id == name:
                    session.used = time.monotonic()
                    return session
        return None

    def close_abandoned(self, idle_seconds: float = IDLE_SECONDS) -> None:
        """A match that was left halfway may hold a game's process."""
        with self._lock:
            for key, session in list(self._open.items()):
                if not session.done and time.monotonic() - session.used >= idle_seconds:
                    self._open.pop(key).close()


class DecisionViews:
    """The decisions and events of one replay, as JSON."""

    def __init__(self, recording: Recording) -> None:
        self._recording, self._labels = recording, labels_in(recording.contract)
        self._by_number = {decision.number: decision for decision in recording.decisions()}

    def marks(self) -> list[JsonObject]:
        return [
            {
                "number": decision.number,
                "t": decision.asked_at,
                "fate": decision.outcome,
                "vetoed": any(not verdict.adopted for verdict in decision.verdicts),
            }
            for decision in self._by_number.values()
        ]

    def events(self) -> list[JsonObject]:
        recorded = filter(None, map(_event, self._recording.records))
        found = [*islice(recorded, MAX_EVENTS), *islice(self._advice_events(), MAX_EVENTS)]
        return sorted(found, key=lambda event: event["t"])

    def _advice_events(self) -> Iterator[JsonObject]:
        """Each change of advice, and each new reason for a veto."""
        news = AdviceNews(self._recording.contract)
        for record in filter(news.is_news, self._recording.records):
            if isinstance(record, PlaybookRecord):
                text = shorten(f"from the playbook: {news.changes or 'none'}", 2000)
                at, beneath = record.game_seconds, labelled(news.beneath, self._labels)
                yield {"t": at, "kind": "advice", "text": text, "beneath": beneath}
            elif not isinstance(record, VerdictRecord):
                text = shorten(news.changes, 2000) or news.withdrawn
                yield {"t": record.game_seconds, "kind": "advice", "text": text}
            elif not record.adopted:
                text = f"{record.field}: {record.reason}"
                yield {"t": record.game_seconds, "kind": "veto", "text": text}

    def plans(self) -> list[JsonObject]:
        """Each plan that came into force, from *t* and *until* when. Silence is an empty one."""
        return [
            {
                "number": decision.number,
                "t": decision.landed_at,
                "until": decision.ended_at,
                "advice": labelled(self._advice(decision), self._labels),
                "verdicts": unstructure(decision.verdicts),
                "rules": self._rules(decision, forbids=False),
                "author": decision.replies[-1].author if decision.replies else None,
            }
            for decision in self._by_number.values()
            if decision.plan is not None
        ]

    def _advice(self, decision: Decision) -> JsonObject:
        contract = self._recording.contract
        return contract.advice_in(decision.plan or {}) if contract else {}

    def _rules(self, decision: Decision, *, forbids: bool) -> list[str]:
        """Those of the playbook that held for the decision's view."""
        contract, view = self._recording.contract, decision.observation
        if not (contract and view):
            return []
        rules = contract.playbook if forbids else contract.lessons
        return [rule_sentence(labelled_rule(r, self._labels)) for r in rules if r.holds(view)]

    def detail(self, number: int) -> JsonObject:
        if (decision := self._by_number.get(number)) is None:
            raise NotFound(f"This replay has no decision {number}.")
        turn, plan = decision.turn, labelled(decision.plan, self._labels)
        return {
            "number": number,
            "fate": decision.outcome,
            "asked_at": decision.asked_at,
            "landed_at": decision.landed_at,
            "view": decision.view,
            "actor": turn and turn.actor,
            "source": turn and turn.source,
            "results": turn and unstructure(turn.results),
            "prefix": unstructure(self._recording.prefix(decision) or ()),
            "attempts": unstructure(decision.attempts) if decision.outcome != "unasked" else [],
            "plan": {"actions": decision.choice} if turn else plan,
            "corrections": unstructure(decision.corrections),
            "verdicts": unstructure(decision.verdicts),
            "rules": self._rules(decision, forbids=True),
            # Without a reply that steered the match, leaving it out would change nothing.
            "steered": turn.source == "model" if turn else bool(self._advice(decision)),
            "fork": fork_flags(self._recording, decision),
        }


def _event(record: Record) -> JsonObject | None:
    match record:
        case EventRecord(text=text) | NoticeRecord(text=text) | SkippedRecord(reason=text):
            pass
        case ForbiddenRecord():
            text = record.text
        case StaleRecord():
            text = "the last plan is too old, so the rules play alone"
        case _:
            return None
    said = isinstance(record, NoticeRecord) and record.kind == "output"
    kind = "game" if isinstance(record, EventRecord) else "bot" if said else "trouble"
    return {"t": record.game_seconds, "kind": kind, "text": shorten(text, 2000)}
