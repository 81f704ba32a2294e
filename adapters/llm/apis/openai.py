"""OpenAI's chat and raw completion APIs, which most servers copy."""

from collections.abc import Sequence

from ....domain.frozen import Json, JsonObject
from ....domain.llm.exchange import Prompt
from . import chatml
from .base import (
    Api,
    FinishReason,
    ProviderReply,
    amount,
    count,
    dig,
    has_thinking_block,
    joined,
    last,
    text_of,
)

_ENDINGS = {
    "stop": FinishReason.FINISHED,
    "length": FinishReason.CUT,
    "max_tokens": FinishReason.CUT,
    "model_length": FinishReason.CONTEXT_FULL,
    "content_filter": FinishReason.REFUSED,
    "error": FinishReason.FAILED,
    "abort": FinishReason.FAILED,
    "insufficient_system_resource": FinishReason.FAILED,
}


def _write_chat(prompt: Prompt) -> JsonObject:
    return {"messages": chatml.messages(prompt)}


def _write_raw(prompt: Prompt) -> JsonObject:
    return {"prompt": chatml.transcript(prompt), "stop": chatml.STOPS}


def _read(data: JsonObject) -> ProviderReply | None:
    choice = dig(data, "choices", 0)
    if not isinstance(choice, dict):
        return None
    message, usage = choice.get("message"), data.get("usage")
    refusal = text_of(dig(message, "refusal"))
    ending = _ENDINGS.get(text_of(choice.get("finish_reason")).lower(), FinishReason.UNSTATED)
    if data.get("truncated") is True:  # llama-server's word for a prompt that it shortened.
        ending = FinishReason.CONTEXT_FULL
    read, written = count(dig(usage, "prompt_tokens")), count(dig(usage, "completion_tokens"))
    reasoning = count(
        dig(usage, "completion_tokens_details", "reasoning_tokens")
        or dig(usage, "reasoning_tokens")
    )
    all_written = _all_written(read, written, reasoning or 0, count(dig(usage, "total_tokens")))
    content, details = dig(message, "content"), dig(usage, "prompt_tokens_details")
    return ProviderReply(
        text=refusal or text_of(content or choice.get("text")),
        ending=FinishReason.REFUSED if refusal else ending,
        thoughts=_thoughts(message),
        thought_unseen=bool(reasoning or dig(message, "reasoning_details"))
        or has_thinking_block(content)
        or (written is not None and all_written != written),
        input_tokens=read,
        output_tokens=all_written,
        cache_read_tokens=count(
            dig(details, "cached_tokens") or dig(usage, "prompt_cache_hit_tokens")
        ),
        cache_write_tokens=count(dig(details, "cache_write_tokens")),
        cost=_cost(usage),
    )


def _thoughts(message: Json) -> str:
    names = ("reasoning_content", "reasoning", "thinking")
    return next(filter(None, (text_of(dig(message, name)) for name in names)), "")


def _all_written(
    read: int | None, written: int | None, reasoning: int, total: int | None
) -> int | None:
    """Some servers count thinking apart from the answer, and some only in the total."""
    if written is not None and reasoning > written:
        written += reasoning
    if read is None or total is None or total <= read:
        return written
    return max(written or 0, total - read)


def _cost(usage: Json) -> float | None:
    """With the user's own key at a gateway, `cost` is only its fee, and the provider bills too."""
    reported = dig(usage, "cost")
    own = amount(dig(reported, "total_cost") if isinstance(reported, dict) else reported)
    upstream = amount(dig(usage, "cost_details", "upstream_inference_cost"))
    if dig(usage, "is_byok"):
        return None if upstream is None else (own or 0.0) + upstream
    costs = (own, upstream, amount(dig(usage, "estimated_cost")))
    return max((cost for cost in costs if cost is not None), default=None)


def _join(events: Sequence[Json]) -> JsonObject | None:
    choices = [dig(event, "choices", 0) for event in events]
    ending = last(choices, "finish_reason")
    if not (ending or "[DONE]" in events):
        return None
    deltas = [dig(choice, "delta") or dig(choice, "message") for choice in choices]
    thought = any(has_thinking_block(dig(delta, "content")) for delta in deltas)
    message = {
        "content": joined(deltas, "content") or joined(choices, "text"),
        "refusal": joined(deltas, "refusal"),
        "reasoning": "".join(map(_thoughts, deltas)),
        "reasoning_details": thought or last(deltas, "reasoning_details"),
    }
    return {
        "choices": [{"message": message, "finish_reason": ending}],
        "usage": last(events, "usage"),
    }


CHAT = Api(route="/chat/completions", write=_write_chat, read=_read, join=_join)
COMPLETIONS = Api(route="/completions", write=_write_raw, read=_read, join=_join, prefills=True)
