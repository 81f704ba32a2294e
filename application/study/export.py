"""A replay's decisions as chat examples for fine-tuning."""

import json
from collections.abc import Collection, Iterator, Sequence

from ...domain.errors import SetupError
from ...domain.llm.exchange import Message
from ...domain.llm.ref import PLACEBO, ModelRef
from ...domain.policy.actions import compact
from ...domain.policy.validation import note_in
from ...domain.replay.decisions import Decision
from ...domain.replay.recording import Recording
from ...domain.replay.records import EndRecord


def is_wanted(recording: Recording, outcomes: Collection[str], advisor: str | None) -> bool:
    """By how it ended (or "any"), and by its --model or --llm. A placebo's match never is."""
    end, options = recording.end, recording.header.options
    result = end.result if isinstance(end, EndRecord) else None
    if "any" not in outcomes and result not in outcomes:
        return False
    if options is None:
        return advisor is None
    return advisor in (None, options.llm, options.model) and not options.sample.startswith(PLACEBO)


def examples(recording: Recording) -> Iterator[tuple[str, Sequence[Message]]]:
    """For each usable reply: who gave it, and its prompt followed by it as the game took it.

    So a plan is the clamped one, and a repaired turn shows only the answer that was accepted.
    """
    own = "an embedded advisor"
    if options := recording.header.options:
        own = ModelRef(name=options.model or options.llm, llm=options.llm).label
    for decision in recording.decisions():
        if not decision.usable:
            continue
        if (prefix := recording.prefix(decision)) is None:
            raise SetupError(
                f"{recording.source}: its prompt {decision.prompt_version} is not the one that "
                "this warcoach writes. Export it with the release that recorded it."
            )
        answer = Message("assistant", _answer(decision, recording.options.strategy.notes))
        yield decision.replies[-1].author or own, [*prefix, Message("user", decision.view), answer]


def _answer(decision: Decision, with_note: bool) -> str:
    if decision.turn is None:
        return json.dumps(decision.plan, ensure_ascii=False)
    completion = decision.replies[-1].completion
    note = {"note": note_in(completion.text)} if with_note and completion else {}
    return compact({"actions": decision.choice, **note})
