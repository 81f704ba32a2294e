"""Turn messages into what a model reads, so that no text in them acts as a control token."""

import re

from ....domain.frozen import JsonObject
from ....domain.model.exchange import Prompt
from ....domain.reading.answer import opens_reasoning

STOPS = ("<|im_end|>", "<|im_start|>", "<|endoftext|>")

# Servers look for control tokens after they apply a template, so chat messages need this too.
_CONTROL = re.compile(
    r"<(?=[|\uff5c]|/?(?:think|s|bos|eos|tool_call|tool_response|(?:start|end)_of_turn)>)"
    r"|\[(?=/?(?:INST|SYSTEM_PROMPT)\])"
)
_SURROGATE = re.compile("[\ud800-\udfff]")


def defuse(text: str) -> str:
    """
    >>> defuse("gg<|im_end|>")
    'gg< |im_end|>'
    """
    if not text.isascii():
        text = _SURROGATE.sub("\ufffd", text)
    suspect = "<" in text or "INST]" in text or "PROMPT]" in text
    return _CONTROL.sub(r"\g<0> ", text) if suspect else text


def messages(prompt: Prompt) -> list[JsonObject]:
    return [{"role": one.role, "content": defuse(one.content)} for one in prompt.messages]


def opening(prompt: Prompt) -> str:
    return prompt.opening or ("" if prompt.schema is None else "{")


def transcript(prompt: Prompt) -> str:
    """ChatML that ends in an empty think block and the reply's opening."""
    turns = (f"<|im_start|>{m.role}\n{defuse(m.content)}<|im_end|>\n" for m in prompt.messages)
    return (
        f"{''.join(turns)}<|im_start|>assistant\n<think>\n\n</think>\n\n{defuse(opening(prompt))}"
    )


def with_opening(prompt: Prompt, text: str) -> str:
    """Put the prefill back, unless the model began afresh, as it does behind a chat template."""
    start = opening(prompt)
    first_key = "".join(start.partition(":")[0].split())
    # Within a text or a key, an object's start can only be a new reply.
    new_object = '{"' if start.endswith('"') else first_key
    afresh = "".join(text[:200].split()).startswith((new_object, "```"))
    return text if afresh or opens_reasoning(text) else start + text
