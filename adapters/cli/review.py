"""`warcoach review`"""

from ..library import review as library
from .options import call
from .output import emit, say


def review(given: library.ReviewOptions, as_json: bool) -> None:
    """Say why a match went as it did, worst first. It needs no model.

    Example: warcoach review warcoach-runs/20260101-120000-rts-seed1.jsonl
    """
    found = call(library.review, given)
    if as_json:
        emit(found.to_dict())
    else:
        say(str(found))
