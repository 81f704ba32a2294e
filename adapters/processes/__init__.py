"""Clean processes, which end with the one that started them."""

import os


def usable_cores() -> int:
    """In a container or under taskset, that may be far fewer than the machine has."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
