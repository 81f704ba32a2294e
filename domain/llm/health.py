"""Ways in which advice fails while the model is up."""

from collections import Counter
from collections.abc import Sequence

import attrs

from ..frozen import JsonObject

HISTORY = 30
_CONSTANT_PLANS = 12
_JUDGED_PLANS = 10
_FEWEST_JUDGED = 6
_LATE_REQUESTS = 3


@attrs.frozen(kw_only=True)
class RequestOutcome:
    """One request. *advice* is None if it failed, and empty for silence.

    *corrected* names the fields that were changed. *taught* advice is just what the playbook gives.
    """

    view: str
    advice: JsonObject | None = None
    corrected: frozenset[str] = frozenset()
    late: bool = False
    adopted: bool = False
    taught: bool = False


def health_flags(history: Sequence[RequestOutcome]) -> dict[str, str]:
    """Each flag that the last HISTORY requests raise, with its cause and remedy."""
    plans = [outcome for outcome in history if outcome.advice]
    flags = {
        "constant": _constant([one for one in history if one.advice is not None]),
        "mostly_clamped": _mostly_clamped(plans[-_JUDGED_PLANS:]),
        "always_late": _always_late(history[-_LATE_REQUESTS:]),
        # The rules may not have looked at the newest plan yet.
        "never_adopted": _never_adopted(plans[:-1][-_JUDGED_PLANS:]),
    }
    return {flag: message for flag, message in flags.items() if message}


def _constant(plans: Sequence[RequestOutcome]) -> str | None:
    """Good advice may stand for minutes, so any change within the history clears it."""
    if len(plans) < _CONSTANT_PLANS or len({outcome.view for outcome in plans}) == 1:
        return None
    remedy = "while the game changed; try a larger model or worked examples"
    if not (latest := plans[-1].advice) or plans[-1].taught:
        return None  # Silence is never a fault, and nor is following a lesson.
    if all(outcome.advice == latest for outcome in plans):
        return f"the last {len(plans)} plans were the same {remedy}"
    for field, value in latest.items():
        same = sum((outcome.advice or {}).get(field) == value for outcome in plans)
        if isinstance(value, str) and same >= HISTORY:
            return f"{field} was {value!r} in the last {same} plans {remedy}"
    return None


def _mostly_clamped(plans: Sequence[RequestOutcome]) -> str | None:
    counts = Counter(field for outcome in plans for field in sorted(outcome.corrected))
    fields = [field for field, count in counts.items() if 2 * count > len(plans)]
    if len(plans) < _FEWEST_JUDGED or not fields:
        return None
    return (
        f"most recent plans needed a correction in {', '.join(fields)}; "
        "check that the server takes a schema and that the view shows the limits"
    )


def _always_late(requests: Sequence[RequestOutcome]) -> str | None:
    if len(requests) < _LATE_REQUESTS or not all(outcome.late for outcome in requests):
        return None
    return (
        f"the last {len(requests)} replies timed out or took longer than the interval; "
        "use a faster model, or ask less often"
    )


def _never_adopted(plans: Sequence[RequestOutcome]) -> str | None:
    if len(plans) < _FEWEST_JUDGED or any(outcome.adopted for outcome in plans):
        return None
    return (
        f"the rules adopted nothing from the last {len(plans)} plans; "
        "read the vetoes, and check that the bot calls adopt()"
    )
