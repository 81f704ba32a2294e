"""What came of each rule of a playbook: how often it held, and what was done about its advice."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import attrs

from ..advisor.contract import Contract
from ..advisor.plan import advice_words
from ..advisor.playbook import Rule, named
from ..replay.decisions import Decision
from ..replay.recording import Recording
from ..replay.records import EndRecord

FATES = ("followed", "under_way", "vetoed", "overridden", "unreported")
_MOST_REASONS = 4


@attrs.frozen(kw_only=True)
class RuleUse:
    """One rule in one match.

    Attributes:
        number: Its place in the playbook, from 1.
        when: Its condition.
        does: What it advises and forbids, in words.
        held: The share of the observations in which its condition held.
        seconds: For how long each of `FATES` met its advice, summed over its fields. It is
            "overridden" if the plan had none of it, and "unreported" if the bot gave no verdict.
        reasons: By "under_way" and "vetoed", the seconds of each of the commonest reasons.
    """

    number: int
    when: str = ""
    does: str = ""
    held: float = 0.0
    seconds: Mapping[str, float] = attrs.Factory(dict)
    reasons: Mapping[str, Mapping[str, float]] = attrs.Factory(dict)


def rule_uses(
    contract: Contract, decisions: Sequence[Decision], recording: Recording
) -> list[RuleUse]:
    asked = [(one, one.observation) for one in decisions if one.observation]
    status = end.status if isinstance(end := recording.end, EndRecord) else {}
    uses = []
    for at, rule in enumerate(contract.playbook if asked else ()):
        holding = [one for one, observation in asked if rule.holds(observation)]
        held = len(holding) / len(asked)
        if status.get("observations"):  # An advisor observes more often than it asks.
            held = status["rules"][at]["held"] / status["observations"]
        seconds, reasons = Counter[str](), {fate: Counter[str]() for fate in FATES}
        for decision in holding:
            for fate, reason, length in _fates(rule, decision, recording.records[-1].game_seconds):
                seconds[fate] += round(length)
                reasons[fate][reason] += round(length)
        does = [f"{name} {advice_words(value)}" for name, value in rule.advise.items()]
        does += [f"forbid {name}" for name in rule.forbid]
        why = {fate: dict(reasons[fate].most_common(_MOST_REASONS)) for fate in FATES[1:3]}
        uses.append(
            RuleUse(
                number=at + 1,
                when=rule.when,
                does="; ".join(does),
                held=round(held, 6),
                seconds=dict(+seconds),
                reasons=why,
            )
        )
    return uses


def _fates(rule: Rule, decision: Decision, last: float) -> Iterator[tuple[str, str, float]]:
    """Each stretch of the time for which the decision's plan stood: its fate, reason and length."""
    if decision.plan is None or decision.landed_at is None:
        return
    for field, value in rule.advise.items():
        since, end = decision.landed_at, decision.ended_at or last
        fate, reason, planned = "unreported", "", decision.plan.get(field)
        if isinstance(value, dict) and isinstance(planned, dict):
            is_planned = any(planned.get(key) == count for key, count in value.items())
        else:
            is_planned = any(one in named(planned) for one in named(value))
        if not is_planned:
            yield "overridden", "", end - since
            continue
        end = min([end, *(one.game_seconds for one in decision.forbids if field in one.fields)])
        for verdict in decision.verdicts:
            if verdict.field == field and verdict.game_seconds <= end:
                yield fate, reason, max(0.0, verdict.game_seconds - since)
                since, reason = verdict.game_seconds, verdict.reason
                fate = "under_way" if verdict.under_way else "followed"
                fate = fate if verdict.adopted else "vetoed"
        yield fate, reason, end - since
