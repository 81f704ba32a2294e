"""Why a match went as it did: findings, each with a time and the advice then in force."""

from collections.abc import Iterator, Sequence

import attrs

from .advisor.plan import Verdict, advice_words
from .arena.result import ArenaResult
from .frozen import JsonObject
from .replay.decisions import Decision
from .replay.recording import Recording
from .replay.records import ArenaEndRecord, NoticeRecord, SkippedRecord
from .text import clock, one_line, shorten

_MOST_LINES = 12
_MOST_OF_A_KIND = 4
_CLEAR_LEAD = 0.05
# Once a match is lost for good, what goes wrong is more often an effect than a cause.
_AFTERMATH = 0.25


@attrs.frozen(kw_only=True)
class Finding:
    """One thing that shaped a match, for the served player.

    Args:
        kind: A short name for its class, such as "fight".
        at: When it began, in game seconds.
        text: What happened, in one sentence.
        severity: Roughly what share of the match it cost, from 0 to 1. It only sets the order.
        advice: The advice in force then, in words. The review fills it in.
    """

    kind: str
    at: float = attrs.field(converter=float)
    text: str
    severity: float = attrs.field(default=0.0, converter=float)
    advice: str | None = None


@attrs.frozen(kw_only=True)
class Review:
    """Why a match went as it did. `str()` gives half a page of it, for a person or a model.

    Attributes:
        result: "win", "loss" or "draw", or None if the replay stops before the end.
        game_seconds: How long the match lasted.
        findings: All of them, the worst first.
        caveat: Why some may be missing.
    """

    result: str | None
    game_seconds: float
    findings: Sequence[Finding]
    caveat: str | None = None

    def to_dict(self) -> JsonObject:
        """Plain JSON values, as `warcoach review --json` prints them."""
        return attrs.asdict(self)

    def __str__(self) -> str:
        shown: list[Finding] = []
        for finding in self.findings:
            if sum(one.kind == finding.kind for one in shown) < _MOST_OF_A_KIND:
                shown.append(finding)
        del shown[_MOST_LINES:]
        ending = f"A {self.result} after" if self.result else "The replay stops at"
        opening = "Worst first:" if shown else "Nothing stands out."
        lines = [f"{ending} {clock(self.game_seconds)}. {opening}"]
        for finding in shown:
            lines.append(f"{clock(finding.at):>6}  {finding.text}")
            if finding.advice:
                lines.append(f"{'':8}Advice then: {finding.advice}.")
        if more := len(self.findings) - len(shown):
            lines.append(f"{'':8}And {more} smaller.")
        return "\n".join(map(one_line, filter(None, [*lines, self.caveat])))


def build_review(
    recording: Recording,
    from_game: Sequence[Finding],
    leads: Sequence[tuple[float, float]],
    caveat: str | None,
) -> Review:
    """Add what holds in any game to the game's own findings. *leads* has times and leads."""
    decisions, result = recording.decisions(), _result(recording)
    findings = [*_errors(recording), *_failed_requests(decisions)]
    turned = _last_turn(leads)
    lost_at = turned.at if turned and leads[-1][1] < 0 else float("inf")
    for finding in from_game:
        weight = _AFTERMATH if finding.at > lost_at else 1
        findings.append(attrs.evolve(finding, severity=finding.severity * weight))
    findings += [turned] if turned else []
    advised = [
        attrs.evolve(
            finding,
            severity=round(min(1.0, finding.severity), 4),
            advice=_advice_at(recording, decisions, finding.at),
        )
        for finding in findings
    ]
    return Review(
        result=result,
        game_seconds=recording.records[-1].game_seconds if recording.records else 0.0,
        findings=sorted(advised, key=lambda finding: (-finding.severity, finding.at)),
        caveat=caveat,
    )


def _result(recording: Recording) -> str | None:
    if isinstance(end := recording.end, ArenaEndRecord):
        return ArenaResult(end.winner, end.ended_by).for_slot(0)
    return end.result if end else None


def _last_turn(leads: Sequence[tuple[float, float]]) -> Finding | None:
    """The moment from which the side that ends ahead was always clearly so."""
    if not leads or abs(final := leads[-1][1]) < _CLEAR_LEAD:
        return None
    sign = 1 if final > 0 else -1
    close = [at for at, (_, lead) in enumerate(leads) if lead * sign < _CLEAR_LEAD]
    if not close:
        return None
    text = f"{'We' if final > 0 else 'The enemy'} took the lead, and kept it."
    when, best = max(leads[: close[-1] + 1], key=lambda one: -sign * one[1])
    if -sign * best >= _CLEAR_LEAD:
        text += f" {'Their' if final > 0 else 'Our'} best moment was {clock(when)}."
    return Finding(kind="lead", at=leads[close[-1] + 1][0], text=text, severity=0.9)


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
        reasons = [
            last.reply.failure,
            last.refusal and last.refusal.reason,
            *first.corrections[-1:],
        ]
        why = next((f" The first: {reason}" for reason in reasons if reason), "")
        yield Finding(
            kind="requests",
            at=first.asked_at,
            text=shorten(f"{len(failed)} of {len(asked)} decisions got no usable reply.{why}", 300),
            severity=len(failed) / len(asked),
        )


def _advice_at(recording: Recording, decisions: Sequence[Decision], seconds: float) -> str | None:
    if not (contract := recording.contract):
        return None
    for decision in decisions:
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
