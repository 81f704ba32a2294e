"""What a model was shown and said at each decision of a replay, as the page needs it."""

from itertools import islice

from ...domain.frozen import JsonObject
from ...domain.replay.decisions import Decision
from ...domain.replay.recording import Recording
from ...domain.replay.records import (
    EventRecord,
    InputsRecord,
    NoticeRecord,
    Record,
    SkippedRecord,
    StaleRecord,
)
from ...domain.structuring import unstructure
from ...domain.text import shorten
from .folder import NotFound

MAX_EVENTS = 5_000


class DecisionViews:
    """The decisions and events of one replay, as JSON."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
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
        return list(islice(filter(None, map(_event, self._recording.records)), MAX_EVENTS))

    def detail(self, number: int) -> JsonObject:
        if (decision := self._by_number.get(number)) is None:
            raise NotFound(f"This replay has no decision {number}.")
        turn = decision.turn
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
            "attempts": unstructure(decision.attempts),
            "plan": {"actions": decision.choice} if turn else decision.plan,
            "corrections": unstructure(decision.corrections),
            "verdicts": unstructure(decision.verdicts),
            "no_fork": self._why_no_fork(decision),
            "runs_bots": bool(self._recording.of_type(InputsRecord)),
        }

    def _why_no_fork(self, decision: Decision) -> str | None:
        recording = self._recording
        if recording.header.setup is None:
            return "This record has no match to play on, so it cannot be forked."
        if recording.damage or recording.end is None:
            return "Only a whole match can be forked."
        if decision.landed_at is None:
            return "The match ended before this reply landed, so there is nothing to fork."
        if decision.turn and decision.turn.source == "forced":
            return "There was only one legal action, so there is nothing to fork."
        return None


def _event(record: Record) -> JsonObject | None:
    match record:
        case EventRecord(text=text) | NoticeRecord(text=text) | SkippedRecord(reason=text):
            pass
        case StaleRecord():
            text = "the last plan is too old, so the rules play alone"
        case _:
            return None
    trouble = not isinstance(record, EventRecord)
    return {"t": record.game_seconds, "text": shorten(text, 2000), "trouble": trouble}
