"""Model clients. `connect` builds one by name; heavy libraries load only when one needs them."""

from ...application.budget import Ledger, LocalLedger
from ...domain.model.budget import Budget
from .connecting import connect
from .endpoint import Endpoint
from .fake import FakeClient
from .registry import is_model, provider_names
from .scripted import ScriptedClient

__all__ = [
    "Budget",
    "Endpoint",
    "FakeClient",
    "Ledger",
    "LocalLedger",
    "ScriptedClient",
    "connect",
    "is_model",
    "provider_names",
]
