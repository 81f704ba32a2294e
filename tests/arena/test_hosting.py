"""The service and the sandbox. The bots here try only files and servers that their test made."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager
from pathlib import Path

import httpx
import pytest
import uvicorn

from warcoach.adapters.arena.addresses import listening_socket
from warcoach.adapters.arena.backends import open_backend
from warcoach.adapters.arena.bots import BotSpec
from warcoach.adapters.arena.sandbox import MAX_UPLOAD_BYTES, Sandbox, repack
from warcoach.adapters.arena.service import UPLOADS_PER_HOUR, ladder_service
from warcoach.adapters.storage.ladder import LadderStore
from warcoach.domain.arena.ladder import Fixture
from warcoach.domain.errors import SetupError
from warcoach.tests.helpers.arena import PATIENT, WARCOACH, live, report_of
from warcoach.tests.helpers.command import warcoach

RUNNER = open_backend("rts").bot_runner
TALKER = "from openwar3 import Bot\nclass B(Bot):\n    def on_start(self, g): print('v{}')\n"


def player(url, token):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return httpx.Client(
        base_url=url, headers=headers, timeout=PATIENT, trust_env=False, verify=False
    )


@pytest.fixture
def service(tmp_path):
    """A store, and a function that gives a player's client."""
    store = LadderStore(tmp_path / "host", writable=True)
    server = uvicorn.Server(uvicorn.Config(ladder_service(store, lambda: None), log_config=None))
    with listening_socket("127.0.0.1", 0) as bound:
        url = f"http://127.0.0.1:{bound.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([bound],))
        thread.start()
        yield store, lambda name, token=None: player(url, token or store.issue_token(name))
        server.should_exit = True
        thread.join()


def test_nothing_is_served_without_a_token(service):
    store, client_of = service
    with client_of(None, "wc_guess") as stranger:
        assert "POST /bots" in stranger.get("/").text
        for path in ("/standings", "/matches", "/matches/1/replay", "/matches/1/log"):
            assert stranger.get(path).status_code == 401
        assert stranger.post("/bots", content="pass\n").status_code == 401
    assert not store.bots()


def test_uploads_are_versioned_and_limited(service):
    store, client_of = service
    with client_of("alice") as alice:
        chunks = iter([b"#" * MAX_UPLOAD_BYTES, b"\n"])
        assert alice.post("/bots", content=chunks).status_code == 413
        assert alice.post("/bots", files={"f": b"pass\n"}).status_code == 415
        assert "damaged" in alice.post("/bots", content=b"PK\x03\x04").json()["error"]
        assert alice.post("/bots", content="pass\n").json() == {"bot": "alice@1", "version": 1}
        assert [row["bot"] for row in alice.get("/standings").json()["rows"]] == ["alice@1"]
        for _ in range(UPLOADS_PER_HOUR - 1):
            store.upload("alice", b"")
        assert alice.post("/bots", content="pass\n").status_code == 429


def test_a_player_gets_their_own_replays_and_only_their_own_log(service):
    store, client_of = service
    files = [store.folder / name for name in ("replay", "bob's", "alice's")]
    for file in files:
        file.write_text(f"<script>{file.name}")
    labels = [store.upload(name, b"") for name in ("bob", "alice")]
    store.add_game(Fixture(0, *labels), report_of(1, files[0], files[1:]))
    with client_of("alice") as alice, client_of("carol") as carol:
        (listed,) = alice.get("/matches").json()["matches"]
        assert str(store.folder) not in json.dumps(listed)
        assert alice.get(listed["replay"]).text == "<script>replay"
        log = alice.get(listed["log"])
        assert (log.text, log.headers["Content-Type"][:10]) == ("<script>alice's", "text/plain")
        assert alice.get("/matches?before=1").json() == {"matches": []}
        assert alice.get("/matches/1 OR 1/log").status_code == 400
        assert carol.get("/matches").json() == {"matches": []}
        assert {carol.get(listed[key]).status_code for key in ("replay", "log")} == {404}


def test_hosting_refuses_to_start_with_no_sandbox(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "only in a sandbox" in warcoach("arena", "host", cwd=tmp_path, exits=2).stderr
    assert not (tmp_path / "warcoach-runs").exists()


def test_an_upload_never_runs_outside_the_sandbox(tmp_path):
    upload = BotSpec("a", "upload", archive=repack(b"pass\n"))
    with pytest.raises(SetupError, match="only inside the sandbox"), live(tmp_path, upload, "idle"):
        pass


@pytest.fixture(scope="module")
def sandbox():
    try:
        Sandbox().check(RUNNER)
    except SetupError as error:
        pytest.skip(str(error))
    return Sandbox()


def play_upload(folder, sandbox, code):
    upload = BotSpec("upload", "upload", archive=repack(code.encode()))
    with live(folder, upload, "idle", seconds=2, sandbox=sandbox) as (_, result):
        report = result()
    return report, Path(report.logs[0]).read_text()


PROWLER = """
import json, os, socket, stat, threading
from openwar3 import Bot

def works(attempt):
    try:
        attempt()
    except (OSError, MemoryError, RuntimeError):
        return False
    return True

def fork():
    if os.fork() == 0:
        os._exit(0)

def threads(count):
    done = threading.Event()
    try:
        for _ in range(count):
            threading.Thread(target=done.wait, args=(30,), daemon=True).start()
    finally:
        done.set()

def fill(mib):
    with open("/tmp/{name}", "wb") as file:
        os.remove(file.name)
        for _ in range(mib):
            file.write(bytes(2**20))

def is_read_only(path):
    return os.statvfs(path).f_flag & os.ST_RDONLY

def is_file(descriptor):
    return works(lambda: os.fstat(descriptor)) and stat.S_ISREG(os.fstat(descriptor).st_mode)

class Prowler(Bot):
    def on_start(self, g):
        print(json.dumps({{
            "tcp": works(lambda: socket.create_connection(("127.0.0.1", {port}), 5).close()),
            "abstract socket": works(lambda: socket.socket(socket.AF_UNIX).connect({abstract!r})),
            "database": os.path.exists({database!r}),
            "other bot": os.path.exists({other!r}),
            "secret": "WARCOACH_API_KEY" in os.environ,
            "host's process": works(lambda: os.getpriority(os.PRIO_PROCESS, {pid})),
            "open file": any(map(is_file, range(64))),
            "root": os.getuid() == 0,
            "own folder": works(lambda: open("note", "w").close()),
            "writable": not all(map(is_read_only, ("/", "/dev", os.__file__))),
            "process": works(fork),
            "memory file": works(lambda: os.memfd_create("m")),
            "700 MiB": works(lambda: bytes(700 * 2**20)),
            "40 threads": works(lambda: threads(40)),
            "20 MiB of disk": works(lambda: fill(20)),
        }}))
        print(works(lambda: bytes(100 * 2**20)), works(lambda: fill(4)))
        print("." * 2_000_000)
        raise ValueError("my own mistake")
"""


def test_an_upload_is_kept_in(sandbox, tmp_path, monkeypatch):
    monkeypatch.setenv("WARCOACH_API_KEY", "a secret of the host")
    other = tmp_path / "other_bot.py"
    other.write_text("pass")
    name = f"warcoach-test-{os.getpid()}"
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(socket.AF_UNIX) as unix:
        unix.bind(f"\0{name}")
        unix.listen()
        code = PROWLER.format(
            name=name,
            port=tcp.getsockname()[1],
            abstract=f"\0{name}",
            database=str(LadderStore(tmp_path, writable=True).path),
            other=str(other),
            pid=os.getpid(),
        )
        report, log = play_upload(tmp_path, sandbox, code)
    found, allowed = log.splitlines()[:2]
    assert [attempt for attempt, worked in json.loads(found).items() if worked] == []
    assert allowed == "True True"
    assert len(log) < 1_100_000 and "ValueError: my own mistake" in log
    assert (report.errors, report.skipped) == ([1, 0], [0, 0])


def test_an_upload_that_spins_is_killed(sandbox, tmp_path):
    code = "import time\nwhile time.process_time() < 6: pass\nprint('survived')\n"
    report, log = play_upload(tmp_path, Sandbox(cpu_seconds=2), code)
    assert "2 s of CPU" in log and "survived" not in log
    assert report.errors == [1, 0]


def test_the_store_may_not_lie_where_bots_can_read(sandbox):
    with pytest.raises(SetupError, match="every bot can read"):
        sandbox.check(RUNNER, [Path(sys.prefix, "runs")])


@contextmanager
def hosted(folder):
    """It is ended by a kill, as in a crash."""
    flags = ["idle", "--port=0", "--games=2", "--minutes=0.04", "--jobs=1", "--json"]
    command = [*WARCOACH, "arena", "host", *flags]
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE)
    with closing(process.stdout):
        try:
            yield json.loads(process.stdout.readline())["url"]
        finally:
            process.kill()
            process.wait()
            # This ends once the referees, which share the pipe, have followed their parent.
            process.stdout.read()


def matches_once_there_are(count, client):
    deadline = time.monotonic() + PATIENT
    while len(matches := client.get("/matches").json()["matches"]) < count:
        assert time.monotonic() < deadline
        time.sleep(0.3)
    return matches


def test_a_hosted_ladder_loses_nothing_in_a_crash(sandbox, tmp_path):
    token = warcoach("arena", "token", "alice", cwd=tmp_path).stdout.strip()
    with hosted(tmp_path) as url, player(url, token) as alice:
        assert url.startswith("http://127.0.0.1:")
        alice.post("/bots", content=TALKER.format(1)).raise_for_status()
        before = matches_once_there_are(2, alice)
        alice.post("/bots", content=TALKER.format(2)).raise_for_status()
    with hosted(tmp_path) as url, player(url, token) as alice:
        after = matches_once_there_are(4, alice)
        assert after[2:] == before
        assert [alice.get(game["log"]).text for game in after] == ["v2\n", "v2\n", "v1\n", "v1\n"]
        (tmp_path / "fetched.jsonl").write_bytes(alice.get(after[0]["replay"]).content)
    assert "Identical" in warcoach("replay", "fetched.jsonl", cwd=tmp_path).stdout
