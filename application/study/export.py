"""A replay's decisions as chat examples for fine-tuning."""

import json
from collections.abc import Iterator, Sequence

from ...domain.errors import SetupError
from ...domain.model.exchange import Message
from ...domain.observation import Observation
from ...domain.policy.actions import compact
from ...domain.replay.recording import Recording
from ...domain.structuring import structure


def conversations(recording: Recording) -> Iterator[Sequence[Message]]:
    """Each prompt that brought a usable reply, then that reply as the game took it.

    So a plan is the clamped one, and a repaired turn shows only the answer that was accepted.
    """
    yield from _advice(recording)
    prefix: Sequence[Message] = ()
    for record in recording.records:
        if record["t"] == "prefix":
            prefix = structure(record["messages"], list[Message], recording.source)
        elif record["t"] == "turn" and record["source"] == "model":
            answer = compact({"actions": record["actions"]})
            yield [*prefix, Message("user", record["view"]), Message("assistant", answer)]


def _advice(recording: Recording) -> Iterator[Sequence[Message]]:
    if (prompter := recording.prompter()) is None:
        return
    asks = {record["decision"]: record for record in recording.of_type("ask")}
    for record in recording.of_type("reply"):
        if plan := record["plan"]:
            ask = asks[record["decision"]]
            if ask["prompt_version"] != prompter.version:
                raise SetupError(
                    f"{recording.source}: its prompt {ask['prompt_version']} is not the one that "
                    "this warcoach writes. Export it with the release that recorded it."
                )
            prefix = prompter.prompt(Observation(**ask["observation"])).messages[:-1]
            answer = json.dumps(plan, ensure_ascii=False)
            yield [*prefix, Message("user", ask["view"]), Message("assistant", answer)]
