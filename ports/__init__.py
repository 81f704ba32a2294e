"""The Protocols through which the core reaches models, games and storage."""

from typing import Self


class ClosesOnExit:
    """The base of whatever a `with` closes at its end."""

    def close(self) -> None:
        """Release what it holds, if anything."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
