"""A client that is no model: it gives the advice of the contract's own playbook."""

from ...domain.errors import ProviderError
from ...domain.llm.exchange import Completion, Prompt
from ...domain.llm.ref import ClientDescription


class HeuristicClient:
    """The `heuristic` client. It costs nothing, and the same moment always gets the same reply."""

    description = ClientDescription(provider="heuristic")

    def complete(self, prompt: Prompt, *, timeout: float) -> Completion:
        if prompt.playbook_reply is None:
            raise ProviderError(
                "the heuristic plays a contract's playbook, and here no rule holds and silence is "
                "not allowed. Mark the fields optional, or use a model (--llm chat) or --llm fake."
            )
        return Completion(prompt.playbook_reply)

    def close(self) -> None:
        pass
