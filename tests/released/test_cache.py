"""The release's response cache still answers the matches that filled it."""

from warcoach.tests.released.scenarios import CACHED, expected, model_flags, run


def test_a_match_repeats_from_the_cache_alone(folder):
    name = "skirmish"  # The RTS has another prompt now, to which no stored reply is an answer.
    released = expected("cache")[name]
    # The address is only a part of the key: --cache-only opens no connection.
    result = run(folder, CACHED[name][0], *model_flags(released["url"]), "--cache-only")
    assert (result["status"]["cached"], result["status"]["failed"]) == (released["requests"], 0)
    assert result["state_hash"] == released["hash"]
