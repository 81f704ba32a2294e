"""Decide whether what a server said is an answer."""

import json

from ...domain.errors import ProviderError, ServerUnavailable
from ...domain.model.exchange import Completion, Prompt
from .apis import chatml
from .apis.base import FinishReason, ProviderReply
from .failures import ErrorClassifier


class ReasoningOnlyError(ProviderError):
    """The model reasoned, and gave no answer."""


def completion_of(
    said: ProviderReply, prompt: Prompt, classifier: ErrorClassifier, *, prefilled: bool
) -> Completion:
    if said.ending is FinishReason.REFUSED:
        reason = f" ({classifier.quote(said.text)})" if said.text else ""
        raise ProviderError(f"the model refused to answer{reason}; reword the prompt or strategy")
    if said.ending is FinishReason.FAILED:
        raise ServerUnavailable(
            f"{classifier.where} gave up in mid-reply; if that lasts, see its log"
        )
    at_the_cap = (said.output_tokens or 0) >= prompt.max_tokens
    cut = said.ending is FinishReason.CUT or (said.ending is FinishReason.UNSTATED and at_the_cap)
    if said.text.strip():
        text = chatml.with_opening(prompt, said.text) if prefilled else said.text
    elif _is_misfiled(said):
        text = said.thoughts
    elif has_reasoning(said):
        raise ReasoningOnlyError(
            "the model only thought, and gave no answer; turn thinking off on the server, "
            "use its profile or --llm chatml, or choose a model that does not think"
        )
    else:
        raise ProviderError("the model's reply was empty; run `warcoach doctor`, or change model")
    return Completion(text, cut, said.input_tokens, said.output_tokens, said.cost)


def has_reasoning(said: ProviderReply) -> bool:
    return bool(said.thought_unseen or said.thoughts.strip()) and not _is_misfiled(said)


def _is_misfiled(said: ProviderReply) -> bool:
    """Some servers file a constrained answer as reasoning. With words around it, it is a draft."""
    if said.text.strip() or said.ending is not FinishReason.FINISHED:
        return False
    try:
        return isinstance(json.loads(said.thoughts, strict=False), dict)
    except (ValueError, RecursionError):
        return False
