import pytest


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr("warcoach.adapters.llm.retry._FIRST_WAIT", 0.001)
