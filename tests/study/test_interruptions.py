"""Real processes, really killed."""

import json
import os
import signal
import subprocess
import sys
import threading

import pytest

from warcoach import SetupError
from warcoach.adapters.storage.results import Results
from warcoach.tests.helpers.colony import FORTIFY, GROW
from warcoach.tests.helpers.llm_server import ModelServer
from warcoach.tests.helpers.study_games import WARCOACH, figures, run, run_json, write_spec
from warcoach.tests.helpers.waiting import wait_for

psutil = pytest.importorskip("psutil")


class Gate:
    """A model that holds every request after its first few, until it is opened."""

    def __init__(self, after):
        self._left = after
        self.reached, self.opened = threading.Event(), threading.Event()

    def __call__(self, request):
        self._left -= 1
        if self._left < 0:
            self.reached.set()
            self.opened.wait(120)
        return GROW if len(json.dumps(request.body["messages"][-1])) % 2 else FORTIFY


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("how", ["kill", "interrupt"])
def test_a_stopped_sweep_leaves_no_worker_and_resumes_to_the_same_numbers(tmp_path, how):
    if how == "interrupt" and sys.platform == "win32":
        pytest.skip("Ctrl-C cannot be sent to one process group")
    gate, out = Gate(after=35), tmp_path / "out"
    with ModelServer(gate) as server:
        words = ["sweep", write_spec(tmp_path, pairs=5), "--base-url", server.url, "--timeout", 200]
        child = subprocess.Popen(
            [*WARCOACH, *map(str, words), "--workers", "2", "--out", str(out)],
            stderr=subprocess.PIPE,
            start_new_session=True,
            # A test run that was started in the background ignores Ctrl-C, and so would its child.
            preexec_fn=(lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
            if how == "interrupt"
            else None,
        )
        try:
            assert gate.reached.wait(120)
            wait_for(lambda: any(Results(out).games()), 60)
            workers = psutil.Process(child.pid).children(recursive=True)
            assert len(workers) >= 2
            assert Results(out).is_running()
            child.kill() if how == "kill" else os.killpg(child.pid, signal.SIGINT)
            said = child.communicate(timeout=60)[1].decode()
        finally:
            child.kill()
            gate.opened.set()
        wait_for(lambda: all(map(is_gone, workers)), 60)
        assert "Traceback" not in said
        assert how == "kill" or (child.returncode == 130 and "--out" in said)
        assert 0 < len(list(Results(out).games())) < 10

        resumed = run_json(*words, "--workers", 1, "--out", out)
        unbroken = run_json(*words, "--workers", 1, "--no-cache", "--out", tmp_path / "whole")
    assert figures(resumed) == figures(unbroken)
    assert sorted(game.index for game in Results(out).games()) == list(range(10))


def test_a_cluster_that_loses_a_worker_gives_the_same_numbers(tmp_path):
    distributed = pytest.importorskip("distributed")
    gate, results = Gate(after=20), []
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=tmp_path / "dask",
        memory_limit=0,
    )
    with cluster, distributed.Client(cluster) as client, ModelServer(gate) as server:
        words = ["sweep", write_spec(tmp_path, pairs=4), "--base-url", server.url]
        words += ["--timeout", 200, "--no-cache", "--in-flight", 2]

        def kill_a_busy_worker():
            try:
                gate.reached.wait(120)
                busy = next(worker for worker, tasks in client.processing().items() if tasks)
                psutil.Process(client.run(os.getpid)[busy]).kill()
                results.append("killed")
            finally:
                gate.opened.set()

        killer = threading.Thread(target=kill_a_busy_worker)
        killer.start()
        remote = run_json(*words, "--cluster", cluster.scheduler_address, "--out", tmp_path / "a")
        killer.join()
        local = run_json(*words, "--workers", 1, "--out", tmp_path / "b")
    assert results == ["killed"]
    assert figures(remote) == figures(local)
    assert run_json(
        "replay", Results(tmp_path / "a").replay_path(5), "--allow-game", remote["game"]
    )["identical"]


def test_a_missing_extra_gives_its_install_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(SetupError, match=r'pip install "\.\[cluster\]"'):
        run("sweep", write_spec(tmp_path), "--cluster", "tcp://127.0.0.1:1")
