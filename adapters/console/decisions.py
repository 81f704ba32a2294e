"""What a model was shown and said at each decision of a replay, as the page needs it."""

from collections.abc import Iterator
from itertools import islice

import attrs

from ...domain.advisor.plan import advice_words
from ...domain.frozen import JsonObject
from ...domain.learn.formatting import rule_sentence
from ...domain.replay.decisions import AdviceNews, Decision
from ...domain.replay.recording import Recording
from ...domain.replay.records import (
    EventRecord,
    ForbiddenRecord,
    InputsRecord,
    NoticeRecord,
    Record,
    SkippedRecord,
    StaleRecord,
    VerdictRecord,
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
        recorded = filter(None, map(_event, self._recording.records))
        found = [*islice(recorded, MAX_EVENTS), *islice(self._advice_events(), MAX_EVENTS)]
        return sorted(found, key=lambda event: event["t"])

    def _advice_events(self) -> Iterator[JsonObject]:
        """Each change of advice, and each new reason for a veto."""
        news = AdviceNews(self._recording.contract)
        for record in filter(news.is_news, self._recording.records):
            if not isinstance(record, VerdictRecord):
                said = "; ".join(f"{name} {advice_words(one)}" for name, one in news.advice.items())
                text = shorten(said, 300) or "none, so the rules decide again"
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
                "advice": self._advice(decision),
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
        return [rule_sentence(attrs.evolve(r, effect=None)) for r in rules if r.holds(view)]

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
            "attempts": unstructure(decision.attempts) if decision.outcome != "unasked" else [],
            "plan": {"actions": decision.choice} if turn else decision.plan,
            "corrections": unstructure(decision.corrections),
            "verdicts": unstructure(decision.verdicts),
            "rules": self._rules(decision, forbids=True),
            # Without a reply that steered the match, leaving it out would change nothing.
            "steered": turn.source == "model" if turn else bool(self._advice(decision)),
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
        case ForbiddenRecord():
            text = record.text
        case StaleRecord():
            text = "the last plan is too old, so the rules play alone"
        case _:
            return None
    said = isinstance(record, NoticeRecord) and record.kind == "output"
    kind = "game" if isinstance(record, EventRecord) else "bot" if said else "trouble"
    return {"t": record.game_seconds, "kind": kind, "text": shorten(text, 2000)}
