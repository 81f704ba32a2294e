"""`warcoach review`"""

from ..library import review as library
from .output import emit, say
from .watcher import watched


def review(given: library.ReviewOptions, as_json: bool) -> None:
    """Say why a bot loses, in one match or in a whole study. It needs no model.

    Example: warcoach review warcoach-runs
    """
    found = watched(library.review, given)
    if as_json:
        emit(found.to_dict())
    else:
        say(str(found))
