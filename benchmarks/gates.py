"""How a benchmark fails: it states what must hold, and exits with 1 if anything does not.

A gate is on a count, or on a ratio from one run, so that it means the same on any machine.
"""

import sys
from collections.abc import Mapping


def require(claims: Mapping[str, object]) -> None:
    """Exit with the wording of each claim that is false."""
    if broken := [claim for claim, holds in claims.items() if not holds]:
        sys.exit("\n".join(f"FAILED: {claim}" for claim in broken))
