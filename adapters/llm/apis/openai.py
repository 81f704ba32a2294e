"""OpenAI's chat and raw completion APIs, which most servers copy."""

from ....domain.frozen import JsonObject
from ....domain.model.exchange import Prompt
from . import chatml
from .base import Ending, Said, Wire, amount, count, dig, text_of

_ENDINGS = {
    "stop": Ending.FINISHED,
    "length": Ending.CUT,
    "content_filter": Ending.REFUSED,
    "error": Ending.FAILED,
    "abort": Ending.FAILED,
    "insufficient_system_resource": Ending.FAILED,
}


def _write_chat(prompt: Prompt) -> JsonObject:
    return {"messages": chatml.messages(prompt)}


def _write_raw(prompt: Prompt) -> JsonObject:
    return {"prompt": chatml.transcript(prompt), "stop": chatml.STOPS}


def _read(data: JsonObject) -> Said | None:
    choice = dig(data, "choices", 0)
    if not isinstance(choice, dict):
        return None
    message, usage = choice.get("message"), data.get("usage")
    refusal = text_of(dig(message, "refusal"))
    ending = _ENDINGS.get(text_of(choice.get("finish_reason")), Ending.UNSTATED)
    return Said(
        text=refusal or text_of(dig(message, "content") or choice.get("text")),
        ending=Ending.REFUSED if refusal else ending,
        thoughts=text_of(dig(message, "reasoning_content") or dig(message, "reasoning")),
        thought_unseen=bool(dig(usage, "completion_tokens_details", "reasoning_tokens")),
        input_tokens=count(dig(usage, "prompt_tokens")),
        output_tokens=count(dig(usage, "completion_tokens")),
        cost=amount(dig(usage, "cost")),
    )


CHAT = Wire(route="/chat/completions", write=_write_chat, read=_read)
COMPLETIONS = Wire(route="/completions", write=_write_raw, read=_read, prefills=True)
