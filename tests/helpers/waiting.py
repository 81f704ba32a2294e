"""Wait for another thread or process."""

import time


def wait_for(condition, seconds=30):
    """The first true value of *condition*. Only a test that fails waits for all of *seconds*."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value
