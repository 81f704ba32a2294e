"""One request to a model, with every way of failing turned into a value."""

import time

from ..domain.errors import ProviderError, ProviderTimeout
from ..domain.model.exchange import Completion, Prompt, Reply
from ..domain.text import describe_error, one_line
from ..ports.llm import LLMClient


def request_reply(llm: LLMClient, prompt: Prompt, timeout: float) -> Reply:
    started = time.monotonic()
    timed_out = False
    try:
        completion = llm.complete(prompt, timeout=timeout)
        if not isinstance(completion, Completion) or not isinstance(completion.text, str):
            raise TypeError("complete() must return a Completion that holds text")
        seconds = time.monotonic() - started if completion.seconds is None else completion.seconds
        return Reply(completion=completion, seconds=round(seconds, 4))
    except ProviderError as error:
        failure, timed_out = one_line(str(error)), isinstance(error, ProviderTimeout)
    except Exception as error:
        failure = f"the client has a bug: {describe_error(error)}"
    return Reply(failure=failure, timed_out=timed_out, seconds=round(time.monotonic() - started, 4))
