"""A console on a loopback port of its own, a browser for it, and matches to show."""

import json
import shutil
import threading
from contextlib import contextmanager
from functools import partial

import httpx

from warcoach import JsonlSink, Setup, load_contract
from warcoach.adapters.arena.backends import open_backend
from warcoach.adapters.console.server import console_server, loopback_socket
from warcoach.adapters.console.sessions import FrameSource
from warcoach.adapters.settings import Settings
from warcoach.adapters.storage.ladder import LadderStore
from warcoach.adapters.storage.live import live_folder
from warcoach.adapters.wiring import open_game, stored_games
from warcoach.application.arena.referee import Referee
from warcoach.application.arena.replay import arena_header
from warcoach.application.match.run import play
from warcoach.domain.arena.ladder import Fixture, MatchReport
from warcoach.domain.arena.rules import MatchRules
from warcoach.domain.llm.options import ModelOptions
from warcoach.domain.llm.ref import ModelRef
from warcoach.domain.replay.records import to_json
from warcoach.domain.study.design import Arm, Study
from warcoach.tests.helpers import waiting

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
SCRIPT = "<script>window.ran = true</script><img src=x onerror='window.ran = true'>"
COLONY_GAME = "warcoach.tests.helpers.colony:ColonyGame"
PATIENCE = 120
wait_for = partial(waiting.wait_for, seconds=PATIENCE)

_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--disable-gpu",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


class Console:
    def __init__(self, folder, allow_game=None):
        self.folder = folder
        frame_source = FrameSource(stored_games(Settings(allow_game=allow_game)), open_backend)
        self._server = console_server(folder, live_folder(), frame_source)
        self._socket = loopback_socket(0)
        self.url = f"http://127.0.0.1:{self._socket.getsockname()[1]}"
        self.http = httpx.Client(base_url=self.url, timeout=PATIENCE, trust_env=False, verify=False)
        self._thread = threading.Thread(target=self._server.run, args=([self._socket],))
        self._thread.start()

    def get(self, name, status=200, **parameters):
        response = self.http.get(f"/api/{name}", params=parameters)
        assert response.status_code == status, response.text
        return response.json()

    def film(self, path):
        """Every frame of a replay, its board, and why it stops early if it does."""
        session, frames, board = self.get("replay", path=path)["session"], [], None
        while True:
            batch = self.get("frames", session=session, **{"from": len(frames)})
            frames, board = frames + batch["frames"], board or batch["board"]
            if batch["done"]:
                return frames, board, batch["problem"]

    def close(self):
        self.http.close()
        self._server.should_exit = True
        self._thread.join()
        self._socket.close()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=_OFFLINE)
        yield browser
        browser.close()


def record(path, game, llm=None, **setup):
    """Play a match into *path*. Any client is labelled as the stand-in that it is."""
    # The reference bot's own contract would forbid much of what the tests advise.
    contract = load_contract("warcraft") if game == "rts" else None
    options = ModelOptions(llm="fake" if llm else "off", every=20, contract=contract)
    with JsonlSink(path) as sink:
        return play(open_game(game), Setup(game=game, **setup), llm, options, sink)


def record_arena(path, bots):
    """Half a minute in which neither bot gives an order."""
    backend = open_backend("rts")
    setup = Setup(game="rts", minutes=0.5)
    with Referee(backend, setup, MatchRules(lockstep=True)) as referee, JsonlSink(path) as sink:
        sink.write(to_json(arena_header(referee, backend.info.version, bots, rated=True)))
        while referee.result is None:
            sink.write(to_json(referee.play([None, None])))
        sink.write(to_json(referee.closing_record()))


def sweep_of(pairs, name="trial"):
    """Two cells of skirmish: the rules, and random replies."""
    arms = [Arm(name=llm, advisor=ModelRef(name=llm, llm=llm)) for llm in ("off", "fake")]
    ground = open_game("skirmish").resolve(Setup(game="skirmish"))
    return Study(
        kind="sweep", name=name, game_version="1", seed=1, pairs=pairs, arms=arms, setups=[ground]
    )


def fill_ladder(folder, names):
    """The first of *names* beats each of the others from both sides."""
    store = LadderStore(folder, writable=True)
    best, *others = (store.enter(name, "digest") for name in names)
    replay = folder / "replays" / "game.jsonl"
    record_arena(replay, [best, others[0]])
    for other in others:
        for winner, fixture in enumerate([Fixture(0, best, other), Fixture(0, other, best)], 1):
            report = MatchReport(
                winner=winner,
                ended_by="time",
                game_seconds=30.0,
                state_hash="0",
                map="crossing",
                factions=["human", "orc"],
                replay=str(replay),
                logs=[],
                **dict.fromkeys(("errors", "skipped", "faults"), (0, 0)),
            )
            store.add_game(fixture, report)


def rewrite(path, change):
    records = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    change(records)
    path.write_text("".join(json.dumps(one) + "\n" for one in records), "utf-8")
