"""A loopback stand-in for the engine: it shows one recorded state, with a running clock.

As a script it takes the engine's flags, so it imports the standard library only.
The states are replies of `look` in one real match, less defaults and distant supplies.
"""

import json
import os
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path


def recorded(name):
    return json.loads(
        Path(__file__).with_name("zeroad_states").joinpath(f"{name}.json").read_bytes()
    )


class StandIn(HTTPServer):
    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.look = recorded("opening")
        self.look["ours"][0]["queue"] = []  # So that the bot has an order to give.
        self.resets, self.commands, self.draws = [], [], []
        self.turns, self.match = 0, None

    def answer(self, path, body):
        if path.startswith("/reset"):
            self.resets.append((path, json.loads(body)))
            self.turns, self.match = 0, None
        elif path == "/step":
            self.turns += 1
            self.commands += body.splitlines()
        elif body.startswith("warcoach(..."):
            match, name, *arguments = json.loads(body.removeprefix("warcoach(...")[:-1])
            return {"value": self._call(name, *arguments)} if match == self.match else None
        else:
            self.match = json.loads(body[body.rindex(")({") + 2 : -1])["match"]
        return {"value": True}

    def _call(self, name, *arguments):
        if name == "look":
            return {**self.look, "seconds": self.turns / 5}
        if name == "site":
            return arguments[1][0]
        if name == "ground":
            return ["." * (self.look["size"] // arguments[0])] * (self.look["size"] // arguments[0])
        if name == "reseed":
            return self.draws.extend(arguments)
        # The stock follows the commands, so that other play gives another hash.
        stock = {**self.look["stock"], "food": len("".join(self.commands))}
        return [
            {"stock": stock, "population": 9, "things": [{"health": 1, **one} for one in objects]}
            for objects in (self.look["ours"], self.look["theirs"])
        ]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        reply = json.dumps(self.server.answer(self.path, body)).encode()
        self.send_response(200)
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    started = {"pid": os.getpid(), "uid": os.getuid(), "argv": sys.argv, "env": dict(os.environ)}
    (Path(__file__).parent / "started" / f"{os.getpid()}.json").write_text(json.dumps(started))
    StandIn(int(sys.argv[1].rpartition(":")[2])).serve_forever()
