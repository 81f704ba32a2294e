"""Decide whether what a server said is an answer. Each prompt here has the cap that was sent."""

import json

from ...domain.errors import ProviderError, ServerUnavailable
from ...domain.llm.exchange import Prompt
from ...domain.reading.answer import speech_in
from .apis.base import FinishReason, ProviderReply
from .failures import DOES_NOT_FIT, MAKE_IT_FIT, ErrorClassifier

_CONTEXT_SIZES = frozenset(2**power + off for power in range(11, 21) for off in range(-4, 5))
# Prose runs to about 4 characters a token.
_MOST_CHARACTERS_A_TOKEN = 5.5


def check_ending(said: ProviderReply, prompt: Prompt, classifier: ErrorClassifier) -> None:
    if said.ending is FinishReason.REFUSED:
        reason = f" ({classifier.quote(said.text)})" if said.text else ""
        raise ProviderError(f"the model refused to answer{reason}; reword the prompt or strategy")
    if said.ending is FinishReason.FAILED:
        raise ServerUnavailable(
            f"{classifier.where} gave up in mid-reply; if it lasts, see its log"
        )
    if said.ending is FinishReason.CONTEXT_FULL:
        raise ProviderError(f"{DOES_NOT_FIT}; {MAKE_IT_FIT}")
    # Some servers drop the start of a long prompt, or the end of a reply, and say nothing. Only
    # their counts tell: these stop at the size of a context, while there was more to come.
    read, written = said.input_tokens or 0, said.output_tokens or 0
    if read in _CONTEXT_SIZES:
        size = sum(len(message.content) for message in prompt.messages)
        if size > read * _MOST_CHARACTERS_A_TOKEN:
            raise ProviderError(f"{DOES_NOT_FIT} (only {read} tokens were read); {MAKE_IT_FIT}")
    if (
        said.ending is FinishReason.CUT
        and written < prompt.max_tokens
        and read + written in _CONTEXT_SIZES
    ):
        raise ProviderError(f"{DOES_NOT_FIT} (the reply filled it); {MAKE_IT_FIT}")


def answer_in(said: ProviderReply, prompt: Prompt) -> str:
    if said.text.strip():
        return said.text
    if _is_misfiled(said):
        return said.thoughts
    if has_reasoning(said):
        raise ProviderError(
            f"the model only thought, and gave no answer in {prompt.max_tokens:,} tokens; "
            "raise --thinking-budget, or choose a model that can be told not to think"
        )
    raise ProviderError("the model's reply was empty; run `warcoach doctor`, or change model")


def is_cut(said: ProviderReply, prompt: Prompt) -> bool:
    at_the_cap = (said.output_tokens or 0) >= prompt.max_tokens
    return said.ending is FinishReason.CUT or (said.ending is FinishReason.UNSTATED and at_the_cap)


def has_reasoning(said: ProviderReply) -> bool:
    """Whether there was some outside the text."""
    return bool(said.thought_unseen or said.thoughts.strip()) and not _is_misfiled(said)


def was_cut_by_thinking(said: ProviderReply, prompt: Prompt, *, wants_json: bool) -> bool:
    """Whether thinking, however it shows, used up the tokens that the answer needed."""
    if not said.text.strip():
        return has_reasoning(said) or said.ending is FinishReason.CUT
    if not is_cut(said, prompt):
        return False
    speech = speech_in(said.text)
    if _is_object(speech.text):
        return False
    if has_reasoning(said) or speech.has_thought:
        return True
    if not wants_json or said.ending is not FinishReason.CUT:
        return False
    too_short = len(said.text.encode(errors="replace")) < prompt.max_tokens
    if speech.text.lstrip().startswith(("{", "[", "```")):
        return too_short  # A stump cannot have used the cap, so something unseen did.
    # Prose where JSON was due: some templates open the reasoning in the prompt, so it has no tag.
    return not too_short or (said.output_tokens or 0) >= prompt.max_tokens


def _is_misfiled(said: ProviderReply) -> bool:
    """Some servers file a constrained answer as reasoning. With words around it, it is a draft."""
    finished = said.ending is FinishReason.FINISHED
    return finished and not said.text.strip() and _is_object(said.thoughts)


def _is_object(text: str) -> bool:
    try:
        return isinstance(json.loads(text, strict=False), dict)
    except (ValueError, RecursionError):
        return False
