"""Ollama's native API. Unlike its /v1, it can set the context size and skip the template."""

from collections.abc import Sequence

import attrs

from ....domain.frozen import Json, JsonObject
from ....domain.llm.exchange import Prompt
from . import chatml
from .base import Api, FinishReason, ProviderReply, count, dig, joined, text_of

PRELOAD_ROUTE = "/api/generate"

_ENDINGS = {"stop": FinishReason.FINISHED, "length": FinishReason.CUT}


def _write_chat(prompt: Prompt) -> JsonObject:
    return {"messages": chatml.messages(prompt), "stream": False}


def _write_raw(prompt: Prompt) -> JsonObject:
    text = chatml.transcript(prompt)
    return {"prompt": text, "raw": True, "stream": False, "options": {"stop": chatml.STOPS}}


def _read(data: JsonObject) -> ProviderReply | None:
    if "message" not in data and "response" not in data:
        return None
    ending = _ENDINGS.get(text_of(data.get("done_reason")), FinishReason.UNSTATED)
    return ProviderReply(
        text=text_of(dig(data, "message", "content") or data.get("response")),
        ending=FinishReason.CUT if data.get("done") is False else ending,
        thoughts=text_of(dig(data, "message", "thinking") or data.get("thinking")),
        input_tokens=count(data.get("prompt_eval_count")),
        output_tokens=count(data.get("eval_count")),
    )


def _join(events: Sequence[Json]) -> JsonObject | None:
    if dig(events[-1], "done") is not True:
        return None
    message = {
        "content": joined(events, "message", "content") or joined(events, "response"),
        "thinking": joined(events, "message", "thinking") or joined(events, "thinking"),
    }
    return {**events[-1], "message": message}


OLLAMA_CHAT = Api(
    route="/api/chat",
    write=_write_chat,
    read=_read,
    join=_join,
    models_route="/api/tags",
    temperature_field="options.temperature",
)
OLLAMA_RAW = attrs.evolve(OLLAMA_CHAT, route="/api/generate", write=_write_raw, prefills=True)
