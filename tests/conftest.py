import gc
import logging
import os
import re
from importlib.util import find_spec

import pytest
from hypothesis import HealthCheck, settings

from warcoach.adapters.processes import usable_cores

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.register_profile("thorough", deadline=None, max_examples=5000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))

# numpy would start a thread for each core, in every process of every test.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

EXTRAS = """choix distributed jinja2 matplotlib numpy openskill orjson playwright prometheus_client
    psutil pyspiel starlette uvicorn websockets"""
MISSING = [name for name in EXTRAS.split() if find_spec(name) is None]


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, since many tests wait for a timeout or another process."""
    return usable_cores() + 1


def pytest_collection_finish():
    """The tests and their imports stay, so no later search for garbage need go through them."""
    gc.freeze()


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return skipped_without_extra((yield))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return skipped_without_extra((yield))


def skipped_without_extra(report):
    """Some extras have no wheel on some systems. What fails for want of one is a skip."""
    for name in MISSING if report.failed else ():
        if re.search(
            rf"No module named '{name}\b| needs (\w+ and )*{name}\b", str(report.longrepr)
        ):
            report.outcome = "skipped"
            report.longrepr = (report.fspath, 0, f"{name} is not installed")
            break
    return report


@pytest.fixture(autouse=True)
def own_settings(monkeypatch, tmp_path):
    """Keep the developer's settings, keys and cache out of every test."""
    for name in list(os.environ):
        if name.startswith("WARCOACH_") or name.endswith("_API_KEY"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("WARCOACH_CACHE_DIR", str(tmp_path / "response-cache"))
    monkeypatch.setenv("WARCOACH_CONFIG", os.devnull)
    monkeypatch.setenv("WARCOACH_LIVE_DIR", str(tmp_path / "live-status"))
    yield
    os.environ.pop("WARCOACH_IN_BOT", None)  # A test that loads a bot in this process sets it.


@pytest.fixture(autouse=True)
def own_log(monkeypatch):
    """A command that runs in this process takes the log over. Give it back afterwards."""
    log = logging.getLogger("warcoach")
    monkeypatch.setattr(log, "handlers", [])
    monkeypatch.setattr(log, "propagate", True)
    yield
    log.setLevel(logging.NOTSET)
