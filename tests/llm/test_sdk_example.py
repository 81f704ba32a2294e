"""The guide's client on an async SDK."""

from pathlib import Path

import pytest

import warcoach
from warcoach.testing import check_llm_client
from warcoach.tests.helpers.llm_server import HANG, error
from warcoach.tests.helpers.prompts import ANSWER, ask, failure_of, served

NAME = "sdk_provider:SdkClient"


def test_it_keeps_the_rules(monkeypatch):
    pytest.importorskip("openai")
    monkeypatch.syspath_prepend(Path(warcoach.__file__).with_name("examples") / "provider")
    with (
        served(ANSWER, name=NAME) as (_, llm),
        served(HANG, name=NAME) as (_, stalled),
        served(error(401, "no"), name=NAME) as (_, failing),
    ):
        assert ask(llm) == warcoach.Completion(ANSWER, False, 100, 20)
        assert isinstance(failure_of(failing), warcoach.ServerBlocked)
        check_llm_client(llm, stalled=stalled, failing=failing)
