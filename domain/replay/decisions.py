"""The decisions that a replay's records add up to."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

import attrs

from ..advisor.contract import Contract
from ..advisor.fields import Counts
from ..advisor.plan import Correction, advice_words
from ..frozen import JsonObject
from ..llm.exchange import Message, Reply
from ..observation import Observation
from .labels import labelled, labels_in
from .records import (
    AskRecord,
    Attempt,
    ForbiddenRecord,
    PlaybookRecord,
    PrefixRecord,
    Record,
    ReplyRecord,
    StaleRecord,
    TurnRecord,
    VerdictRecord,
)

# A failure with this text means that nobody was asked.
NO_REPLY = "no reply in this fork"


@attrs.frozen(kw_only=True)
class Decision:
    """One request of an advisor, or one turn of a policy, with all that came of it.

    Attributes:
        number: Its place in the match, from 1.
        asked_at: The game time of the question.
        landed_at: The game time at which the answer took effect. None if the match ended first.
        view: What the model was shown of this moment: the last message of its prompt.
        prompt_version: The version of the prompt's wording.
        attempts: Each reply. A policy has several if it asked for repairs.
        plan: An advisor's clamped plan, or None if the reply gave none.
        corrections: What the clamp changed to make that plan.
        verdicts: What the rules did with the plan's fields, in order of time.
        forbids: Each time that the playbook ended a part of the plan, or all of it.
        ended_at: When the plan ran out or was replaced, if it did.
        observation: What an advisor's view was written from.
        turn: A policy's whole record, with the actions that were played.
        prefix: The messages before a policy's view. See `Recording.prefix` for an advisor's.
    """

    number: int
    asked_at: float
    landed_at: float | None = None
    view: str
    prompt_version: str
    attempts: Sequence[Attempt] = ()
    plan: JsonObject | None = None
    corrections: Sequence[Correction] = ()
    verdicts: Sequence[VerdictRecord] = ()
    forbids: Sequence[ForbiddenRecord] = ()
    ended_at: float | None = None
    observation: Observation | None = None
    turn: TurnRecord | None = None
    prefix: Sequence[Message] = ()

    @property
    def replies(self) -> list[Reply]:
        return [attempt.reply for attempt in self.attempts]

    @property
    def choice(self) -> JsonObject | Sequence[JsonObject] | None:
        """The plan, or the actions that were played, as plain JSON."""
        return [action.to_dict() for action in self.turn.actions] if self.turn else self.plan

    @property
    def outcome(self) -> Literal["clean", "corrected", "failed", "unanswered", "unasked"]:
        """How the model fared. A turn that the rules took, or a forced one, is "unasked"."""
        if self.landed_at is None:
            return "unanswered"
        if all(reply.failure == NO_REPLY for reply in self.replies):
            return "unasked"
        if self.turn.source != "model" if self.turn else self.plan is None:
            return "failed"
        return "corrected" if self.corrections or len(self.attempts) > 1 else "clean"

    def in_force_at(self, seconds: float) -> bool:
        """Whether its plan was the one in force at this game time."""
        if self.plan is None or self.landed_at is None:
            return False
        return self.landed_at <= seconds and (self.ended_at is None or seconds < self.ended_at)

    def plan_at(self, seconds: float) -> JsonObject:
        """What was in force of its plan at this game time."""
        left = [self.plan or {}, *(one.plan for one in self.forbids if one.game_seconds <= seconds)]
        return left[-1] if self.in_force_at(seconds) else {}

    @property
    def usable(self) -> bool:
        """Whether a reply gave the plan or the actions."""
        return self.outcome in ("clean", "corrected")


def decisions_in(records: Iterable[Record]) -> list[Decision]:
    found: dict[int, Decision] = {}
    prefix: Sequence[Message] = ()
    in_force: int | None = None
    clock = 0.0

    def amend(number: int | None, **changes: Any) -> None:
        if number is not None:
            found[number] = attrs.evolve(found[number], **changes)

    for record in records:
        now = record.game_seconds
        match record:
            case AskRecord():
                found[record.decision] = _asked(record)
            case ReplyRecord(decision=number, reply=reply, plan=plan) if number in found:
                attempts, corrections = [Attempt(reply)] if reply else [], record.corrections
                amend(number, landed_at=now, attempts=attempts, plan=plan, corrections=corrections)
                if plan is not None:
                    amend(in_force, ended_at=now)
                    in_force = number
            case VerdictRecord() if in_force is not None:
                amend(in_force, verdicts=[*found[in_force].verdicts, record])
            case ForbiddenRecord() if in_force is not None:
                amend(in_force, forbids=[*found[in_force].forbids, record])
                if not record.plan:
                    amend(in_force, ended_at=now)
                    in_force = None
            case StaleRecord():
                amend(in_force, ended_at=now)
                in_force = None
            case PrefixRecord():
                prefix = record.messages
                continue
            case TurnRecord():
                # A turn is stamped once it is played, so it was asked at the time before.
                found[record.decision] = _played(record, clock, prefix)
        clock = now
    return list(found.values())


def _asked(ask: AskRecord) -> Decision:
    return Decision(
        number=ask.decision,
        asked_at=ask.game_seconds,
        view=ask.view,
        prompt_version=ask.prompt_version,
        observation=ask.observation,
    )


def _played(turn: TurnRecord, asked_at: float, prefix: Sequence[Message]) -> Decision:
    return Decision(
        number=turn.decision,
        asked_at=asked_at,
        landed_at=turn.game_seconds,
        view=turn.view,
        prompt_version=turn.prompt_version,
        attempts=turn.attempts,
        turn=turn,
        prefix=prefix if turn.attempts else (),
    )


class AdviceNews:
    """Follows a match's records. *advice* is what is in force, and *before* what it replaced."""

    def __init__(self, contract: Contract | None) -> None:
        self.contract = contract
        self.before: JsonObject = {}
        self.advice: JsonObject = {}
        self.beneath: JsonObject = {}  # the advice of a playbook that plays beneath the model
        self.changes = ""  # in words, what the last plan or the playbook changed
        self._told: set[tuple[str, bool, str]] = set()

    @property
    def withdrawn(self) -> str:
        """What to say when advice has ended."""
        plays = self.contract and self.contract.playbook_plays
        return f"none, so the {'playbook decides' if plays else 'rules decide'} again"

    def is_news(self, record: Record) -> bool:
        """Whether it changes the advice, or is a verdict not yet given on a field's advice."""
        match record:
            case ReplyRecord(plan=plan) | ForbiddenRecord(plan=plan) if (
                self.contract and plan is not None
            ):
                old, new = self.before, self.advice = self.advice, self.contract.advice_in(plan)
                self.changes = _changes(self.contract, old, new)
                self._told = {one for one in self._told if old.get(one[0]) == new.get(one[0])}
                return new != old
            case VerdictRecord(field=field, adopted=adopted, reason=reason):
                # What advice waits for changes every few seconds, so only the first is news.
                told = field, adopted, "under way" if record.under_way else reason
                is_new = told not in self._told
                self._told.add(told)
                return is_new
            case PlaybookRecord(record=ReplyRecord(plan=plan)) if self.contract:
                old, self.beneath = self.beneath, self.contract.advice_in(plan or {})
                self.changes = _changes(self.contract, old, self.beneath)
                return self.beneath != old
            case StaleRecord():
                self.advice, self._told = {}, set()
        return False


def _changes(contract: Contract, old: JsonObject, new: JsonObject) -> str:
    """The fields that changed and, of counts, only those that did. It is empty for no advice."""
    changed = {name: value for name, value in new.items() if old.get(name) != value}
    for name in changed.keys() & old.keys():
        if isinstance(contract.fields[name], Counts):
            counts = {**dict.fromkeys(old[name], "any"), **new[name]}
            changed[name] = {code: n for code, n in counts.items() if n != old[name].get(code)}
    shown = labelled(changed, labels_in(contract))
    told = [f"{name} {advice_words(value)}" for name, value in shown.items()]
    told += [f"{name} back to the rules" for name in old if name not in new]
    return " | ".join(told) if new else ""
