"""Why a match went as it did: findings, each with a time and the advice then in force."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence

import attrs

from ..advisor.contract import Contract
from ..advisor.plan import Verdict, advice_words
from ..arena.rules import ArenaResult
from ..frozen import JsonObject, freeze_object
from ..replay.decisions import Decision
from ..replay.recording import Recording
from ..replay.records import ArenaEndRecord, NoticeRecord, SkippedRecord
from ..text import clock, shorten
from .rules import RuleUse, rule_uses
from .text import match_text

_CLEAR_LEAD = 0.05
_DECISIVE_LEAD = 1 / 3  # One side has twice what the other has.
# Once a match is decided, what goes wrong is more often an effect than a cause.
_AFTERMATH = 0.25
_MOST_STORED_CHARS = 40_000


@attrs.frozen(kw_only=True)
class Finding:
    """One thing that shaped a match, for the served player.

    Args:
        kind: A short name for its class, such as "fight".
        at: When it began, in game seconds.
        text: What happened, in a sentence or two.
        severity: Roughly what share of the match it cost, from 0 to 1. It only sets the order.
        cause: What the review of a study counts it as. The default is its *kind*, and "" is none.
        figures: The numbers behind *text*, for a program.
        advice: The advice in force then, in words. The review fills it in.
    """

    kind: str
    at: float = attrs.field(converter=float)
    text: str
    severity: float = attrs.field(default=0.0, converter=float)
    cause: str = attrs.Factory(lambda self: self.kind, takes_self=True)
    figures: JsonObject = attrs.field(factory=dict, converter=freeze_object)
    advice: str | None = None


@attrs.frozen(kw_only=True)
class Details:
    """The figures of a match. Each pair has the served player's first.

    Args:
        conditions: What it was played under, such as {"map": "marsh"}.
        gauges: By name, a pair of figures for the end of each minute.
        armies: For the end of each minute, a pair of counts by type of unit.
        purchases: By who ordered it and then by its name, the seconds at which a thing was bought.
        units: A pair of tables by type of unit: the damage that it "dealt" to the other player,
            and how many the other player killed ("lost").
    """

    conditions: Mapping[str, str] = attrs.Factory(dict)
    gauges: Mapping[str, Sequence[Sequence[float]]] = attrs.Factory(dict)
    armies: Sequence[Sequence[Mapping[str, int]]] = ()
    purchases: Mapping[str, Mapping[str, Sequence[int]]] = attrs.Factory(dict)
    units: Sequence[Mapping[str, Mapping[str, float]]] = ()


@attrs.frozen(kw_only=True)
class Review(Details):
    """Why a match went as it did, with its `Details`. `str()` gives a page of it.

    Attributes:
        result: "win", "loss", "draw" or "crash", or None if the replay stops before the end.
        game_seconds: How long the match lasted.
        findings: All of them, the worst first.
        rules: What came of each rule of the playbook.
        players: In the Arena, the name of the bot that is reviewed, and then the other's.
        seed: The match's.
        replay: Its file, if it has one.
        caveat: Why something may be missing.
    """

    result: str | None
    game_seconds: float
    findings: Sequence[Finding] = ()
    rules: Sequence[RuleUse] = ()
    players: Sequence[str] = ()
    seed: int | None = None
    replay: str | None = None
    caveat: str | None = None

    def to_dict(self) -> JsonObject:
        """Plain JSON values, as `warcoach review --json` prints them."""
        return dict(json.loads(json.dumps(attrs.asdict(self))))

    def compact(self) -> JsonObject | None:
        """What the review of a study needs of it, or None if that cannot be stored."""
        worst = {one.cause: one for one in reversed(self.findings) if one.cause}
        kept = attrs.evolve(self, findings=[attrs.evolve(f, figures={}) for f in worst.values()])
        try:
            plain = attrs.asdict(kept, filter=lambda _, value: value not in (None, (), {}))
            text = json.dumps(plain, allow_nan=False)
        except (TypeError, ValueError):  # A game's own reviewer may give anything.
            return None
        return dict(json.loads(text)) if len(text) <= _MOST_STORED_CHARS else None

    def __str__(self) -> str:
        return match_text(self)


def build_review(
    recording: Recording,
    contract: Contract | None,
    from_game: Sequence[Finding] = (),
    leads: Sequence[tuple[float, float]] = (),
    details: Details = Details(),
    slot: int = 0,
) -> Review:
    """Add what holds in any game to the game's own findings. *leads* has times and leads."""
    decisions, decided = recording.decisions(), decided_at(leads)
    played = recording.playbook.decisions()
    setup, arena = recording.header.setup, recording.header.arena
    players = [*arena.bots[slot:], *arena.bots[:slot]] if arena else []
    findings = [*_errors(recording), *_failed_requests(decisions)]
    for finding in from_game:
        weight = _AFTERMATH if finding.at > decided else 1
        findings.append(attrs.evolve(finding, severity=finding.severity * weight))
    findings += filter(None, [_last_turn(leads, players or ("We", "The enemy"))])
    advised = [
        attrs.evolve(
            finding,
            severity=round(min(1.0, finding.severity), 4),
            advice=_all_advice_at(contract, decisions, played, finding.at) if contract else None,
        )
        for finding in findings
    ]
    if arena:
        conditions = {"opponent": players[-1], "slot": str(slot + 1), "map": setup and setup.map}
    else:
        conditions = {**setup.conditions} if setup else {}
    conditions = {name: one for name, one in {**conditions, **details.conditions}.items() if one}
    return Review(
        **{**attrs.asdict(details, recurse=False), "conditions": conditions},
        result=_result(recording, slot),
        game_seconds=recording.records[-1].game_seconds if recording.records else 0.0,
        findings=sorted(advised, key=lambda finding: (-finding.severity, finding.at)),
        rules=rule_uses(contract, played or decisions, recording) if contract else (),
        players=players,
        seed=setup.seed if setup else None,
        caveat=recording.damage,
    )


def decided_at(leads: Sequence[tuple[float, float]]) -> float:
    """The time from which one side always had twice as much as the other, or infinity."""
    sign, decided = math.copysign(1, leads[-1][1] if leads else 0), math.inf
    for seconds, lead in reversed(leads):
        if lead * sign < _DECISIVE_LEAD:
            break
        decided = seconds
    return decided


def _result(recording: Recording, slot: int) -> str | None:
    if isinstance(end := recording.end, ArenaEndRecord):
        return ArenaResult(end.winner, end.ended_by).for_slot(slot)
    return end.result if end else None


def _last_turn(leads: Sequence[tuple[float, float]], names: Sequence[str]) -> Finding | None:
    """The moment from which the side that ends ahead was always clearly so."""
    if not leads or abs(final := leads[-1][1]) < _CLEAR_LEAD:
        return None
    sign = 1 if final > 0 else -1
    close = [at for at, (_, lead) in enumerate(leads) if lead * sign < _CLEAR_LEAD]
    if not close:
        return None
    text = f"{names[0 if final > 0 else -1]} took the lead, and kept it."
    when, best = max(leads[: close[-1] + 1], key=lambda one: -sign * one[1])
    if -sign * best >= _CLEAR_LEAD:
        text += f" {'Their' if final > 0 else 'Our'} best moment was {clock(when)}."
    return Finding(kind="lead", at=leads[close[-1] + 1][0], text=text, severity=0.9, cause="")


def _errors(recording: Recording) -> Iterator[Finding]:
    for notice in recording.of_type(NoticeRecord):
        first, *rest = notice.text.strip().splitlines() or [""]
        if notice.kind == "exception":
            who = "The game raised an exception." if first.startswith("Traceback") else first
            places = [line.strip() for line in rest if line.lstrip().startswith('File "')]
            text = " ".join([who, *rest[-1:], *(f"({place})" for place in places[-1:])])
        elif notice.kind == "failure":
            text = f"{first}."
        else:
            continue
        text = shorten(text[0].upper() + text[1:], 300)
        yield Finding(kind="error", at=notice.game_seconds, text=text, severity=1)
    if skipped := recording.of_type(SkippedRecord):
        text = f"No advice could be asked for, {len(skipped)} time(s): {skipped[0].reason}"
        yield Finding(kind="error", at=skipped[0].game_seconds, text=text, severity=1)


def _failed_requests(decisions: Sequence[Decision]) -> Iterator[Finding]:
    asked = [
        decision for decision in decisions if decision.outcome not in ("unasked", "unanswered")
    ]
    if failed := [decision for decision in asked if not decision.usable]:
        first = failed[0]
        last = first.attempts[-1]
        refusal = last.refusal and last.refusal.reason
        reasons = [last.reply.failure, refusal, *first.corrections[-1:]]
        why = next((f" The first: {reason}" for reason in reasons if reason), "")
        yield Finding(
            kind="requests",
            at=first.asked_at,
            text=shorten(f"{len(failed)} of {len(asked)} decisions got no usable reply.{why}", 300),
            severity=len(failed) / len(asked),
            figures={"failed": len(failed), "decisions": len(asked)},
        )


def _all_advice_at(
    contract: Contract, decisions: Sequence[Decision], played: Sequence[Decision], seconds: float
) -> str | None:
    """*played* has the decisions of a playbook beneath the model, if there was one."""
    own, beneath = _advice_at(contract, decisions, seconds), _advice_at(contract, played, seconds)
    if not played:
        return own
    parts = own and f"from the model, {own}", beneath and f"from the playbook, {beneath}"
    return "; ".join(filter(None, parts)) or None


def _advice_at(contract: Contract, decisions: Sequence[Decision], seconds: float) -> str | None:
    for decision in (one for one in decisions if one.in_force_at(seconds)):
        if advice := contract.advice_in(decision.plan_at(seconds)):
            latest = {one.field: one for one in decision.verdicts if one.game_seconds <= seconds}
            fates = {
                name: f" ({Verdict(name, one.adopted, one.reason, bool(one.under_way))})"
                for name, one in latest.items()
                if one.under_way or not one.adopted
            }
            return "; ".join(
                f"{name} {advice_words(value)}{fates.get(name, '')}"
                for name, value in advice.items()
            )
    return None
