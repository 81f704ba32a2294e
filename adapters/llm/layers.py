"""Look through the wrappers that `connect` puts around a provider's client."""

from ...ports.llm import LLMClient


def innermost(client: LLMClient) -> LLMClient:
    while inner := getattr(client, "inner", None):
        client = inner
    return client
