"""Read, change and check replays."""

import json

from warcoach import read_replay
from warcoach.adapters.arena.backends import open_backend
from warcoach.adapters.wiring import open_game
from warcoach.application.match.verify import verify


def verified(path, game=None):
    """What `warcoach replay` finds. *game* stands in for the one that the replay names."""
    return verify(read_replay(path), (lambda _: game) if game else open_game, open_backend)


def lines_of(path, kind=None):
    lines = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    return [line for line in lines if kind in (None, line["t"])]
