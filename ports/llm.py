"""The way to a model."""

from typing import Protocol

from ..domain.frozen import digest
from ..domain.llm.exchange import Completion, Prompt
from ..domain.llm.ref import ClientDescription
from . import ClosesOnExit


class LLMClient(Protocol):
    """Anything that answers a prompt: a model behind an API, or a stand-in for one."""

    def complete(self, prompt: Prompt, *, timeout: float) -> Completion:
        """Return the model's text, unparsed, with whether it was cut off and its token counts.

        Runs off the game's thread. It may be called from several threads at once, and in a
        forked child. *timeout* is wall-clock seconds for the whole call, retries included. Fails
        only with ProviderError; with ProviderTimeout when time ran out.
        """
        ...

    def close(self) -> None:
        """Release connections and files. Safe to call twice."""
        ...


class ClientWrapper(ClosesOnExit):
    """The base of a client that adds something to another. It closes at the end of a `with`.

    Args:
        inner: The client that it passes requests to.
        description: The default is that of *inner*.
    """

    # Whether nothing in it can outlast a timeout, so that it needs no thread to watch it.
    keeps_deadline = False

    def __init__(self, inner: LLMClient, description: ClientDescription | None = None) -> None:
        self.inner, self.description = inner, description or describe(inner)

    @property
    def unwrapped(self) -> LLMClient:
        """The provider's own client, inside every wrapper."""
        return self.inner.unwrapped if isinstance(self.inner, ClientWrapper) else self.inner

    def complete(self, prompt: Prompt, *, timeout: float) -> Completion:
        return self.inner.complete(prompt, timeout=timeout)

    def forget(self, count: int) -> None:
        """Drop the last *count* replies from the cache, if there is one, as a broken server's."""
        forget(self.inner, count)

    def close(self) -> None:
        self.inner.close()


def forget(client: LLMClient | None, count: int) -> None:
    """`ClientWrapper.forget`, for any client."""
    if isinstance(client, ClientWrapper):
        client.forget(count)


def describe(client: LLMClient | None) -> ClientDescription:
    """The `description` of *client*. One that has none counts as a model, named by its `model`."""
    if client is None:
        return ClientDescription(provider="off")
    own, model = getattr(client, "description", None), getattr(client, "model", None)
    if isinstance(own, ClientDescription):
        return own
    kind, model = type(client), model if isinstance(model, str) else None
    return ClientDescription(
        provider=kind.__name__, model=model, digest=digest([kind.__qualname__, model])
    )
