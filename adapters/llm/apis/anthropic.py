"""Anthropic's Messages API."""

from ....domain.frozen import JsonObject
from ....domain.model.exchange import Prompt
from . import chatml
from .base import Api, FinishReason, ProviderReply, count, dig, text_of

_ENDINGS = {
    "end_turn": FinishReason.FINISHED,
    "stop_sequence": FinishReason.FINISHED,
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
        # Any other reason, such as max_tokens or a full context, leaves the text unfinished.
        ending=_ENDINGS.get(text_of(data.get("stop_reason")), FinishReason.CUT),
        # A thinking block is never the answer, so only its presence is passed on.
        thought_unseen=any("thinking" in str(dig(block, "type")) for block in blocks),
        input_tokens=None if inputs[0] is None else sum(filter(None, inputs)),
        output_tokens=count(dig(data, "usage", "output_tokens")),
    )


MESSAGES = Api(route="/messages", write=_write, read=_read)
