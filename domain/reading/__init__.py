"""Read what a model wrote: find its answer, parse it leniently, and use only what it finished."""

from .answer import MAX_REPLY_CHARS, Answer, find_values
from .plans import read_plan

__all__ = ["MAX_REPLY_CHARS", "Answer", "find_values", "read_plan"]
