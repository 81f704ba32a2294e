import threading

import pytest

from warcoach.tests.helpers.zeroad_engine import StandIn


@pytest.fixture
def stand_in():
    with StandIn() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
