"""Small games for studies, which a worker can load as module:factory, and ways to run them."""

import json
import os
import sys
from contextlib import closing
from pathlib import Path

import attrs

from warcoach import GameInfo, Outcome, SetupError
from warcoach.adapters.workers.worker import WorkerConfig, perform
from warcoach.domain.errors import ProviderError, unknown_name
from warcoach.tests.helpers.colony import QUIET_COLONY, ColonyGame, ColonyMatch

VALLEY = "warcoach.tests.helpers.study_games:Valley"
WARCOACH = [sys.executable, "-m", "warcoach"]


class Valley:
    """The colony, on maps. Side 1 has a head start on "slope", and two maps go wrong."""

    info = GameInfo(
        name="valley", maps=("flat", "slope", "faulty", "deadly"), deployments=("near", "far")
    )

    def resolve(self, setup):
        if setup.map not in (None, *self.info.maps):
            raise SetupError(unknown_name("map", setup.map, self.info.maps))
        return attrs.evolve(setup, map=setup.map or "flat", minutes=setup.minutes or 2.5)

    def start(self, setup, inputs=None):
        return ValleyMatch(setup)


class ValleyMatch(ColonyMatch):
    def __init__(self, setup):
        super().__init__(setup)
        self._setup = setup
        self._food = 40 * (setup.map == "slope" and setup.side == 1)

    @property
    def outcome(self):
        ended = super().outcome
        return ended and Outcome(ended.result, ended.ended_by, round(ended.margin, 4))

    def step(self, plan):
        setup = self._setup
        if self.game_seconds == 5 and (setup.seed % 1000, setup.side) == (1, 0):
            if setup.map == "faulty":
                raise RuntimeError("=1+1 <b>flood</b>")
            if setup.map == "deadly":
                os._exit(7)
        return super().step(plan)


class Restless(ColonyGame):
    """A colony with a head start that grows with each match, for as long as *file* lasts."""

    def __init__(self, file, period=999, repeats=True):
        super().__init__(QUIET_COLONY)
        self.file, self.period, self.info = file, period, GameInfo(name="colony", repeats=repeats)

    def start(self, setup, inputs=None):
        with self.file.open("a") as file:
            file.write("x")
        match = super().start(setup)
        match._food = 5 * (self.file.stat().st_size % self.period)
        return match


class InlineRunner:
    """Runs tasks in this process, a few at a time and the last first."""

    def __init__(self, **clients):
        self._clients = clients

    def run(self, tasks):
        config, tasks = (
            WorkerConfig({"off": "off", "fake": "fake", "placebo": "fake"}),
            iter(tasks),
        )
        while batch := [task for _, task in zip(range(3), tasks, strict=False)]:
            for number, task in reversed(batch):
                result = perform(task, config, self._relay)
                if isinstance(result, SetupError):
                    raise result
                yield number, result

    def _relay(self, request):
        with closing(self._clients[request.advisor]) as client:
            try:
                return client.complete(request.prompt, timeout=request.timeout)
            except ProviderError as error:
                return error


def run(*arguments):
    """The command's standard output. A setup error is raised."""
    # Each worker loads this module for its games, and has no use for the command line.
    from typer.testing import CliRunner

    from warcoach.adapters.cli import app

    done = CliRunner().invoke(app, [str(word) for word in arguments], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def run_json(*arguments):
    return [json.loads(line) for line in run(*arguments, "--json").splitlines()][-1]


def write_spec(folder, text="", pairs=3):
    path = Path(folder, "spec.toml")
    path.write_text(f'game = "{VALLEY}"\npairs = {pairs}\n{text}', encoding="utf-8")
    return path


def figures(summary):
    """What must be the same however a study was run: all but wall time and cache hits."""
    return [{**cell, "latency": None} for cell in summary["cells"]], summary["balance"]
