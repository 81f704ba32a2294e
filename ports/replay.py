"""Where the record of a match goes."""

from typing import Protocol

from ..domain.frozen import JsonObject


class ReplaySink(Protocol):
    """Takes the records of one match or advisor, such as a `JsonlSink` does for a file."""

    def write(self, record: JsonObject) -> None:
        """Keep one record, in order. Its "t" names its type, and the first is the "header".

        Called from one thread at a time. It may raise: the failure is reported and play goes on.
        """
        ...

    def close(self) -> None:
        """Called by whoever made the sink. Safe to call twice."""
        ...
