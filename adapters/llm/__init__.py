"""Model clients. `connect` builds one by name; heavy libraries load only when one needs them."""

from ...application.budget import LocalLedger as LocalLedger
from ...domain.llm.budget import Budget as Budget
from ...domain.llm.ref import is_model as is_model
from .connecting import Client as Client
from .connecting import connect as connect
from .connecting import provider_names as provider_names
from .profile import Endpoint as Endpoint
from .stand_ins import FakeClient as FakeClient
from .stand_ins import ScriptedClient as ScriptedClient
