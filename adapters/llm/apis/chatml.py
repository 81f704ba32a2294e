"""Turn messages into what a model reads, so that no text in them acts as a control token."""

import re

import attrs

from ....domain.frozen import JsonObject
from ....domain.llm.exchange import Message, Prompt
from ....domain.reading.answer import opens_reasoning, speech_in

THINK = "<think>\n"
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


def without_system_role(prompt: Prompt) -> Prompt:
    """With the system text at the start of the first user message."""
    if [message.role for message in prompt.messages[:2]] != ["system", "user"]:
        return prompt
    system, first, *rest = prompt.messages
    merged = Message("user", f"{system.content}\n\n{first.content}")
    fixed = max(0, prompt.fixed_messages - 1)
    return attrs.evolve(prompt, messages=(merged, *rest), fixed_messages=fixed)


def marked(body: JsonObject, prompt: Prompt, mark: JsonObject) -> JsonObject:
    """*body* with *mark* on the last of the prompt's fixed messages."""
    if not (mark and prompt.fixed_messages and "messages" in body):
        return body
    turns = list(body["messages"])
    # An API that takes the system text apart has that many turns fewer.
    at = prompt.fixed_messages - 1 - (len(prompt.messages) - len(turns))
    block = [{"type": "text", "text": body["system"] if at < 0 else turns[at]["content"], **mark}]
    if at < 0:
        return {**body, "system": block}
    turns[at] = {**turns[at], "content": block}
    return {**body, "messages": turns}


def transcript(prompt: Prompt) -> str:
    """ChatML that ends in an empty think block and the reply's opening, unless that is THINK."""
    turns = (f"<|im_start|>{m.role}\n{defuse(m.content)}<|im_end|>\n" for m in prompt.messages)
    start = THINK if prompt.opening == THINK else f"{THINK}\n</think>\n\n{defuse(opening(prompt))}"
    return f"{''.join(turns)}<|im_start|>assistant\n{start}"


def with_opening(prompt: Prompt, text: str) -> str:
    """Put the prefill back, unless the model began afresh, as it does behind a chat template."""
    start = opening(prompt)
    if start == THINK and text.lstrip().startswith('{"') and not speech_in(text).thought_ended:
        return text  # A model that knows nothing of thinking just answers.
    first_key = "".join(start.partition(":")[0].split())
    # Within a text or a key, an object's start can only be a new reply.
    new_object = '{"' if start.endswith('"') else first_key
    afresh = "".join(text[:200].split()).startswith((new_object, "```"))
    return text if afresh or opens_reasoning(text) else start + text
