"""OpenAI's chat and raw completion APIs, which most servers copy."""

from ....domain.frozen import JsonObject
from ....domain.model.exchange import Prompt
from . import chatml
from .base import Api, FinishReason, ProviderReply, amount, count, dig, text_of

_ENDINGS = {
    "stop": FinishReason.FINISHED,
    "length": FinishReason.CUT,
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
    ending = _ENDINGS.get(text_of(choice.get("finish_reason")), FinishReason.UNSTATED)
    return ProviderReply(
        text=refusal or text_of(dig(message, "content") or choice.get("text")),
        ending=FinishReason.REFUSED if refusal else ending,
        thoughts=text_of(dig(message, "reasoning_content") or dig(message, "reasoning")),
        thought_unseen=bool(dig(usage, "completion_tokens_details", "reasoning_tokens")),
        input_tokens=count(dig(usage, "prompt_tokens")),
        output_tokens=count(dig(usage, "completion_tokens")),
        cost=amount(dig(usage, "cost")),
    )


CHAT = Api(route="/chat/completions", write=_write_chat, read=_read)
COMPLETIONS = Api(route="/completions", write=_write_raw, read=_read, prefills=True)
