import threading

import pytest

from warcoach.tests.zeroad.stand_in import StandIn


@pytest.fixture
def stand_in():
    with StandIn() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
