"""The release's response cache still answers what filled it."""

import json
from contextlib import closing

from warcoach import Message, Prompt, connect
from warcoach.tests.released.scenarios import END_TURN, SAMPLES, expected


def test_the_releases_prompt_is_answered_from_the_cache_alone(folder):
    """Both games word their prompts otherwise now, so the sample has one of the release's."""
    stored = json.loads((SAMPLES / "cached_prompt.json").read_text("utf-8"))
    messages = tuple(Message(*message) for message in stored.pop("messages"))
    # The address is only a part of the key: cache_only opens no connection.
    url, cache = expected("cache")["skirmish"]["url"], folder / "cache"
    llm = connect("chat", base_url=url, model="scripted", cache=cache, cache_only=True)
    with closing(llm):
        reply = llm.complete(Prompt(messages=messages, **stored), timeout=60)
    assert reply.cached and json.loads(reply.text) == END_TURN
