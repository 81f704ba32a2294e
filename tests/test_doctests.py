"""The examples in docstrings, and the API page's list of names."""

import doctest
import re
from importlib import import_module
from pathlib import Path

import pytest

import warcoach

ROOT = Path(warcoach.__file__).parent
MODULES = [
    ".".join(["warcoach", *path.relative_to(ROOT).with_suffix("").parts]).removesuffix(".__init__")
    for layer in ("domain", "ports", "application", "adapters", "games")
    for path in sorted((ROOT / layer).rglob("*.py"))
    if ">>> " in path.read_text("utf-8")
]


@pytest.mark.parametrize("name", MODULES)
def test_the_examples_of_a_module(name):
    failed, attempted = doctest.testmod(import_module(name))
    assert (failed, bool(attempted)) == (0, True)


def test_every_export_is_on_the_api_page_and_has_a_docstring():
    page = (Path(__file__).parents[1] / "docs" / "api.md").read_text("utf-8")
    assert set(warcoach.__all__) <= set(re.findall(r"`(\w+)", page))
    assert [name for name in warcoach.__all__ if not getattr(warcoach, name).__doc__] == []
