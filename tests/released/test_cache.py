"""The release's response cache still answers the matches that filled it."""

import pytest

from warcoach.tests.released.scenarios import CACHED, expected, model_flags, run


@pytest.mark.parametrize("name", CACHED)
def test_a_match_repeats_from_the_cache_alone(folder, name):
    released = expected("cache")[name]
    # The address is only a part of the key: --cache-only opens no connection.
    result = run(folder, CACHED[name][0], *model_flags(released["url"]), "--cache-only")
    assert (result["status"]["cached"], result["status"]["failed"]) == (released["requests"], 0)
    assert result["state_hash"] == released["hash"]
