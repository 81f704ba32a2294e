"""Makes samples/ by running the release. See README.md."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import warcoach
from warcoach.tests.released import scenarios
from warcoach.tests.released.scenarios import (
    PLAN,
    SAMPLES,
    STUDIES,
    model_flags,
    run,
    scripted_server,
)

MATCHES = {
    "rts-heuristic": "play --race undead --enemy-race nightelf --map marsh --opponent rush "
    "--seed 11 --minutes 9",
    "rts-fake": "play --llm fake --race orc --enemy-race human --seed 12 --minutes 4",
    "rts-live": "play --llm fake --race nightelf --enemy-race undead --map highlands --seed 13 "
    "--minutes 2 --speed 30",
    "rts-bot-file": "play --bot examples/coached_bot.py --race orc --opponent idle --seed 14 "
    "--minutes 3",
    "rts-off": "play --llm off --side 1 --seed 15 --minutes 2",
    "skirmish": "play --game skirmish --llm fake --strategy levers.toml --seed 16",
    "openspiel": "play --game openspiel:connect_four --llm fake --seed 17",
    "arena": "arena match rules examples/bots/army_bot.py --lockstep --seed 18 --minutes 1",
}
TROUBLED_REPLIES = [
    PLAN,
    f"<think>Hm.</think>```json\n{json.dumps({**PLAN, 'posture': 'attack'})}\n```",
    "Désolé, I cannot help with that. ⚔",
    "",
    '{"diagnosis": "cut sho',
    401,
    {**PLAN, "priority": ["dragon", "hfoo"], "posture": "panic"},
    503,
]
LEVERS = """\
text = "Hold the bridge, and shoot their caster first."
aggression = "defensive"
target = "caster"
retreat_below = 0.3
forbidden = ["fireball", "withdraw"]
notes = true
"""
SWEEP = """\
game = "skirmish"
pairs = 2

[strategies]
careful = "levers.toml"
bold = { text = "Charge the nearest enemy.", aggression = "aggressive", target = "weakest" }

[models]
rules = { llm = "off" }
random = { llm = "fake" }
"""


def pack(folder, name, *members):
    with zipfile.ZipFile(SAMPLES / f"{name}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for member in members:
            for path in sorted([folder / member, *(folder / member).rglob("*")]):
                if path.is_file() and "__pycache__" not in path.parts:
                    assert str(folder).encode() not in path.read_bytes(), path
                    archive.write(path, path.relative_to(folder))


def record_embedded_advisor(path):
    def observe():
        return warcoach.Observation(
            {"stock": {"coins": 420}}, options={"priority": ["hpea"]}, totals={"workers": 16}
        )

    llm, contract = warcoach.connect("fake"), warcoach.load_contract("warcraft")
    sink = warcoach.JsonlSink(path)
    with warcoach.Advisor(llm, contract, latency=2.0, sink=sink) as advisor:
        for second in range(100):
            if advisor.tick(float(second), observe):
                advisor.adopt("workers")
                advisor.veto("posture", "the army is too small")
    sink.close()


def make_replays(folder):
    (folder / "replays").mkdir()
    hashes = {}

    def keep(name, result):
        # A replay names a bot file by its full path, which would name this machine.
        text = (folder / result["replay"]).read_text("utf-8").replace(f"{folder}/", "")
        (folder / f"replays/{name}.jsonl").write_text(text, "utf-8")
        hashes[name] = result["state_hash"]

    for name, command in MATCHES.items():
        keep(name, run(folder, command))
    with scripted_server(*TROUBLED_REPLIES) as (url, _):
        keep("rts-server", run(folder, "play --seed 19 --minutes 5 --no-cache", *model_flags(url)))
    forks = {name: scenarios.fork(folder, name) for name in scenarios.FORK_CHANGES}
    assert not any(fork["identical"] for fork in forks.values()), forks
    keep("rts-fork", forks["rts-fake"])
    record_embedded_advisor(folder / "replays/embedded.jsonl")
    run(folder, "export replays --outcome any --to export.jsonl")
    pack(folder, "replays", "replays", "export.jsonl", "examples/coached_bot.py", "examples/bots")
    return {
        "hashes": hashes,
        "forks": {
            name: {key: fork[key] for key in ("was", "now", "state_hash")}
            for name, fork in forks.items()
        },
    }


def kill_part_way(folder, name, games):
    command = [sys.executable, "-m", "warcoach", *STUDIES[name].split()]
    stored = folder / name / "games.jsonl"
    with subprocess.Popen(command, cwd=folder, start_new_session=True) as process:
        while not stored.exists() or stored.read_bytes().count(b"\n") < games:
            assert process.poll() is None
            time.sleep(0.001)
        os.killpg(process.pid, signal.SIGKILL)


def make_studies(folder):
    (folder / "sweep.toml").write_text(SWEEP)
    kill_part_way(folder, "sweep", 7)
    kill_part_way(folder, "heuristic", 5)
    with scripted_server(PLAN) as (url, requests):
        stopped = run(folder, STUDIES["model"], *model_flags(url), "--max-requests", "10")
        assert stopped["stopped"] == "budget"
        pack(folder, "studies", *STUDIES, "sweep.toml", "levers.toml")
        studies = {}
        for name, command in STUDIES.items():
            requests.clear()
            run(folder, f"report {name}")
            report = json.loads((folder / name / "report/report.json").read_text("utf-8"))
            flags = [*model_flags(url), "--max-requests", "100"] if name == "model" else []
            result = run(folder, command, *flags)
            figures = ("games", "wins", "draws", "losses", "lead", "requests", "clamps")
            studies[name] = {
                "reported": report["games"],
                "requests": len(requests),
                "spent": result["spent"]["requests"],
                "cells": [{key: cell[key] for key in figures} for cell in result["cells"]],
                "games": scenarios.stored_games(folder / name),
            }
    return {"studies": studies, "study_url": url}


def make_ladder(folder):
    before = run(folder, scenarios.LADDER, "--games", "2")
    pack(folder, "ladder", "arena")
    after = run(folder, scenarios.LADDER, "--games", "4")
    figures = ("bot", "games", "wins", "losses", "draws", "elo", "openskill")
    return {
        "ladder": {
            when: [{key: row[key] for key in figures} for row in standings["rows"]]
            for when, standings in (("before", before), ("after", after))
        }
    }


def make_cache(folder):
    cached = {}
    for name, (command, reply) in scenarios.CACHED.items():
        with scripted_server(reply) as (url, requests):
            result = run(folder, command, *model_flags(url))
        cached[name] = {"url": url, "requests": len(requests), "hash": result["state_hash"]}
    pack(folder, "cache", "cache")
    return {"cache": cached}


def play_yardstick(folder):
    return {
        "unadvised": {
            flags: run(folder, f"play --llm off {flags}")["state_hash"]
            for flags in scenarios.UNADVISED
        },
        "advised": {
            name: scenarios.advised_hash(*match) for name, match in scenarios.ADVISED.items()
        },
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary).resolve()
        os.environ["WARCOACH_LIVE_DIR"] = str(work / "live")
        shutil.copytree(Path(warcoach.__file__).with_name("examples"), work / "examples")
        (work / "levers.toml").write_text(LEVERS)
        expected = {}
        for make in (make_replays, make_studies, make_ladder, make_cache, play_yardstick):
            expected |= make(work)
    (SAMPLES / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")
