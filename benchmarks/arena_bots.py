"""The raw clients of benchmarks/arena.py. The argument is a number of squads, or `flood`."""

import json
import os
import sys
import time
from contextlib import suppress

from websockets.exceptions import WebSocketException
from websockets.sync.client import connect

URL = os.environ["WARCOACH_ARENA_URL"]
FLOOD_SECONDS = 2.0
MOST_ROUNDS = 10


def frame(opcode: int, payload: bytes = b"") -> bytes:
    size = len(payload)
    length = bytes([0x80 | size]) if size < 126 else b"\xff" + size.to_bytes(8)
    return bytes([0x80 | opcode]) + length + bytes(4) + payload


def command(squads: int) -> None:
    """Orders every soldier on every tick, in so many actions. The targets change each second."""
    with connect(URL, proxy=None) as connection:
        for text in connection:
            if (obs := json.loads(text))["t"] != "obs":
                continue
            soldiers = [unit["id"] for unit in obs["units"] if unit["type"] in ("hrif", "ohun")]
            enemies = [unit["id"] for unit in obs["visibleEnemies"]] or [0]
            actions = [
                {
                    "do": "attack",
                    "units": soldiers[number::squads],
                    "target": enemies[(number + obs["tick"] // 5) % len(enemies)],
                }
                for number in range(squads)
            ]
            connection.send(json.dumps({"t": "act", "tick": obs["tick"], "actions": actions}))


def flood() -> None:
    """Takes turns at each kind of flood, as fast as the socket takes it."""
    big = json.dumps({"t": "act", "tick": 0, "actions": [{"do": "stop", "unit": 7}] * 9000})
    floods = (frame(1) * 10_000, frame(9) * 10_000, frame(1, big.encode()), frame(1, bytes(2**21)))
    for data in floods * MOST_ROUNDS:
        until = time.monotonic() + FLOOD_SECONDS
        # A connection that is closed is opened again at once, which is a flood of its own.
        while time.monotonic() < until:
            with suppress(OSError, WebSocketException), connect(URL, proxy=None) as connection:
                connection.socket.settimeout(FLOOD_SECONDS)
                while time.monotonic() < until:
                    connection.socket.sendall(data)
                connection.socket.shutdown(2)


if __name__ == "__main__":
    flood() if sys.argv[1] == "flood" else command(int(sys.argv[1]))
