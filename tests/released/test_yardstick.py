"""The RTS, the reference bot and its opponents play hash for hash as in the release."""

import pytest

from warcoach.tests.released.scenarios import ADVISED, UNADVISED, advised_hash, expected, run


@pytest.mark.parametrize("flags", UNADVISED)
def test_with_no_plan(tmp_path, flags):
    assert run(tmp_path, f"play --llm off {flags}")["state_hash"] == expected("unadvised")[flags]


@pytest.mark.parametrize("name", ADVISED)
def test_under_fixed_plans(name):
    assert advised_hash(*ADVISED[name]) == expected("advised")[name]
