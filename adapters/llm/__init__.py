"""Model clients. `connect` builds one by name; heavy libraries load only when one needs them."""

from ...application.budget import LocalLedger
from ...domain.llm.budget import Budget
from ...domain.llm.ref import is_model
from ...ports.llm import Ledger
from .connecting import Client, connect
from .endpoint import Endpoint
from .fake import FakeClient
from .registry import provider_names
from .scripted import ScriptedClient

__all__ = [
    "Budget",
    "Client",
    "Endpoint",
    "FakeClient",
    "Ledger",
    "LocalLedger",
    "ScriptedClient",
    "connect",
    "is_model",
    "provider_names",
]
