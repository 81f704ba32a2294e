"""The shapes of request and reply that a profile's `api` chooses between."""

from collections.abc import Mapping

from .anthropic import MESSAGES
from .base import Api
from .ollama import OLLAMA_CHAT, OLLAMA_RAW
from .openai import CHAT, COMPLETIONS

APIS: Mapping[str, Api] = {
    "chat": CHAT,
    "completions": COMPLETIONS,
    "ollama": OLLAMA_CHAT,
    "ollama-raw": OLLAMA_RAW,
    "anthropic": MESSAGES,
}
