"""Try an installed warcoach on each of its libraries. CI runs this with their lowest versions."""

import json
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

ModelServer = runpy.run_path(str(Path(__file__).parent / "helpers" / "llm_server.py"))[
    "ModelServer"
]

with tempfile.TemporaryDirectory() as folder, ModelServer({"posture": "attack"}) as server:

    def run(*words):
        command = [sys.executable, "-m", "warcoach", *words]
        return subprocess.check_output(command, cwd=folder, text=True)

    assert "play" in run("--help") and "--base-url" in run("play", "--help")
    assert "--lockstep" in run("arena", "host", "--help")
    run("play", "--game", "skirmish", "--llm", "fake", "--out", "runs")
    assert "distinct examples" in run("export", "runs", "--outcome", "any")
    match = ("play", "--minutes", "1", "--base-url", server.url, "--model", "m", "--json")
    for answered_by, *more in (["ok"], ["cached", "--cache-only"]):
        result = json.loads(run(*match, "--cache-dir", "cache", *more).splitlines()[-1])
        assert result["status"][answered_by] and not result["status"]["failed"], result
