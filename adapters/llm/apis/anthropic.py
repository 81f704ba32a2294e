"""Anthropic's Messages API."""

from collections.abc import Sequence

from ....domain.frozen import Json, JsonObject
from ....domain.llm.exchange import Prompt
from . import chatml
from .base import (
    Api,
    FinishReason,
    ProviderReply,
    count,
    dig,
    has_thinking_block,
    joined,
    last,
    text_of,
)

_ENDINGS = {
    "end_turn": FinishReason.FINISHED,
    "stop_sequence": FinishReason.FINISHED,
    "model_context_window_exceeded": FinishReason.CONTEXT_FULL,
    "refusal": FinishReason.REFUSED,
    "schema_enforcement_failed": FinishReason.FAILED,
}
_INPUTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def _write(prompt: Prompt) -> JsonObject:
    everything = chatml.messages(prompt)
    system = "\n\n".join(one["content"] for one in everything if one["role"] == "system")
    turns = [one for one in everything if one["role"] != "system"]
    return {"system": system, "messages": turns} if system else {"messages": turns}


def _read(data: JsonObject) -> ProviderReply | None:
    blocks = data.get("content")
    if not isinstance(blocks, list):
        return None
    inputs = [count(dig(data, "usage", name)) for name in _INPUTS]
    return ProviderReply(
        text=text_of(blocks),
        # Any other reason, such as max_tokens, leaves the text unfinished.
        ending=_ENDINGS.get(text_of(data.get("stop_reason")), FinishReason.CUT),
        thought_unseen=has_thinking_block(blocks),
        input_tokens=None if inputs[0] is None else sum(filter(None, inputs)),
        output_tokens=count(dig(data, "usage", "output_tokens")),
        cache_write_tokens=inputs[1],
        cache_read_tokens=inputs[2],
    )


def _join(events: Sequence[Json]) -> JsonObject | None:
    if not (ending := last(events, "delta", "stop_reason")):
        return None
    kinds = [{"type": dig(event, "content_block", "type")} for event in events]
    usages = (last(events, "message", "usage"), last(events, "usage"))
    return {
        "content": [*kinds, {"type": "text", "text": joined(events, "delta", "text")}],
        "stop_reason": ending,
        "usage": {name: last(usages, name) for name in (*_INPUTS, "output_tokens")},
    }


MESSAGES = Api(route="/messages", write=_write, read=_read, join=_join)
