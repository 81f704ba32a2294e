"""A runner's processes: how long they live, and what their games share."""

import random
from contextlib import closing

from warcoach.adapters.workers.broker import RequestBroker
from warcoach.adapters.workers.local import LocalRunner
from warcoach.adapters.workers.worker import WorkerConfig
from warcoach.testing import ScriptedClient
from warcoach.tests.helpers.tasks import Draw


def test_one_worker_serves_every_run_and_keeps_its_games_luck_apart():
    broker = RequestBroker({"model": ScriptedClient(["{}"])}, in_flight=4, max_wait=0)
    with closing(LocalRunner(WorkerConfig({}), broker, workers=1)) as runner:
        with closing(runner.run((seed, Draw(seed)) for seed in range(99))) as cut_short:
            results = [next(cut_short)]
        results += runner.run((seed, Draw(seed)) for seed in range(8))
    assert len(results) == 9 and len({pid for _, (pid, *_) in results}) == 1
    for seed, (_, *draws) in results:
        own = random.Random(seed)
        assert draws == [own.random(), own.random()]
