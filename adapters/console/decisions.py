"""What a model was shown and said at each decision of a replay, and what came of it."""

from collections.abc import Sequence
from functools import cached_property

import attrs

from ...domain.advisor.prompt import Prompter
from ...domain.errors import SetupError
from ...domain.frozen import Json, JsonObject
from ...domain.model.exchange import Reply
from ...domain.observation import Observation
from ...domain.policy.decision import Attempt
from ...domain.replay.recording import Recording
from ...domain.structuring import structure, unstructure
from ...domain.text import shorten
from .folder import NotFound

MAX_EVENTS = 5_000


@attrs.define(kw_only=True)
class _Decision:
    """*asked* is its "ask" or "turn" record. *landed* is None if no reply had come by the end."""

    asked: JsonObject
    asked_at: float
    landed: float | None = None
    attempts: Sequence[Attempt] = ()
    plan: Json = None
    corrections: Sequence[JsonObject] = ()
    verdicts: list[JsonObject] = attrs.field(factory=list)
    prefix: Sequence[JsonObject] = ()

    @property
    def fate(self) -> str:
        source = self.asked.get("source")
        if source in ("rules", "forced") or self.landed is None:
            return "unasked" if source else "unanswered"
        if source == "fallback" or self.plan is None:
            return "failed"
        if self.corrections or len(self.attempts) > 1:
            return "corrected"
        return "clean"


class Decisions:
    """Of an advisor or of a policy. A record that makes no sense is counted, and left out."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._by_number: dict[int, _Decision] = {}
        self._in_force: _Decision | None = None
        self._prefix: Sequence[JsonObject] = ()
        self.events: list[JsonObject] = []
        self.damaged_records = 0
        self._clock = 0.0
        for record in recording.records:
            try:
                self._take(record)
            except (KeyError, TypeError, ValueError, OverflowError):
                self.damaged_records += 1

    def marks(self) -> list[JsonObject]:
        return [
            {
                "number": number,
                "t": decision.asked_at,
                "fate": decision.fate,
                "vetoed": any(not verdict["adopted"] for verdict in decision.verdicts),
            }
            for number, decision in self._by_number.items()
        ]

    def detail(self, number: int) -> JsonObject:
        if (decision := self._by_number.get(number)) is None:
            raise NotFound(f"This replay has no decision {number}.")
        asked = decision.asked
        return {
            "number": number,
            "fate": decision.fate,
            "asked_at": decision.asked_at,
            "landed_at": decision.landed,
            **{key: asked.get(key) for key in ("view", "actor", "source", "results")},
            "prefix": decision.prefix or self._rebuilt_prefix(asked),
            "attempts": [unstructure(attempt) for attempt in decision.attempts],
            "plan": decision.plan,
            "corrections": decision.corrections,
            "verdicts": decision.verdicts,
            "no_fork": self._why_no_fork(decision),
            "runs_bots": any(record["t"] == "inputs" for record in self._recording.records),
        }

    def _take(self, record: JsonObject) -> None:
        before, self._clock = self._clock, float(record.get("game_seconds") or 0)
        match record["t"]:
            case "ask":
                number = int(record["decision"])
                self._by_number[number] = _Decision(asked=record, asked_at=self._clock)
            case "reply":
                self._land(self._by_number[record["decision"]], record)
            case "verdict" if self._in_force:
                keys = ("field", "adopted", "reason", "game_seconds")
                self._in_force.verdicts.append({key: record[key] for key in keys})
            case "prefix":
                self._prefix = structure(record["messages"], list[dict[str, str]])
            case "turn":
                attempts = structure(record["attempts"], list[Attempt])
                self._by_number[int(record["decision"])] = _Decision(
                    asked=record,
                    # A turn is stamped once it is played. The map should show what it answered.
                    asked_at=before,
                    landed=self._clock,
                    attempts=attempts,
                    plan={"actions": record["actions"]},
                    prefix=self._prefix if attempts else (),
                )
            case "event" | "notice":
                self._tell(record, record["text"])
            case "skipped":
                self._tell(record, record["reason"])
            case "stale":
                self._in_force = None
                self._tell(record, "the last plan is too old, so the rules play alone")

    def _land(self, decision: _Decision, record: JsonObject) -> None:
        decision.attempts = [Attempt(structure(record["reply"], Reply))]
        decision.corrections = structure(record["corrections"], list[dict[str, str]])
        decision.plan, decision.landed = record["plan"], record["game_seconds"]
        if decision.plan is not None:
            self._in_force = decision

    def _tell(self, record: JsonObject, text: Json) -> None:
        if len(self.events) < MAX_EVENTS:
            told = {"text": shorten(str(text), 2000), "trouble": record["t"] != "event"}
            self.events.append({"t": self._clock, **told})

    def _why_no_fork(self, decision: _Decision) -> str | None:
        recording = self._recording
        if "setup" not in recording.header:
            return "This record has no match to play on, so it cannot be forked."
        if recording.damage or recording.records[-1]["t"] != "end":
            return "Only a whole match can be forked."
        if decision.landed is None:
            return "The match ended before this reply landed, so there is nothing to fork."
        if decision.asked.get("source") == "forced":
            return "There was only one legal action, so there is nothing to fork."
        return None

    def _rebuilt_prefix(self, asked: JsonObject) -> Sequence[JsonObject]:
        try:
            if self._prompter is None or self._prompter.version != asked["prompt_version"]:
                return ()
            prompt = self._prompter.prompt(Observation(**asked["observation"]))
        except (KeyError, TypeError, SetupError):
            return ()
        return [attrs.asdict(message) for message in prompt.messages[:-1]]

    @cached_property
    def _prompter(self) -> Prompter | None:
        return self._recording.prompter()
