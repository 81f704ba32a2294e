"""Sweep specs in TOML files."""

from collections.abc import Mapping
from pathlib import Path

import attrs

from ...domain.errors import SetupError
from ...domain.frozen import Json
from ...domain.policy.strategy import StrategySpec
from ...domain.structuring import structure
from ...domain.study.spec import SweepSpec
from ...domain.text import one_line, shorten
from .strategies import load_strategy
from .toml_file import locate, read_toml

_LABEL_CHARS = 40


@attrs.frozen
class SpecFile:
    """The paths in a spec start from its *folder*."""

    source: str
    name: str
    folder: Path
    spec: SweepSpec
    strategies: Mapping[str, StrategySpec]


def load_spec(name_or_path: str) -> SpecFile:
    """A shipped example by its name, or the user's own by its path."""
    path = locate("sweep", "sweeps", name_or_path)
    folder = path.parent if isinstance(path, Path) else Path()
    spec = structure(read_toml(path), SweepSpec, name_or_path)
    try:
        strategies = {
            label: _strategy(written, folder, label)
            for label, written in _by_label(spec.strategies).items()
        }
    except SetupError as error:
        raise SetupError(f"{name_or_path}: strategies: {error}") from None
    return SpecFile(name_or_path, Path(path.name).stem, folder, spec, strategies)


def strategy_label(written: str) -> str:
    """A short name for a strategy that was given as a name, a file or a sentence."""
    return shorten(one_line(written).strip().removesuffix(".toml"), _LABEL_CHARS) or "none"


def _by_label(strategies: Json) -> Mapping[str, Json]:
    if isinstance(strategies, Mapping):
        return strategies
    labelled: dict[str, Json] = {}
    for number, written in enumerate(strategies, 1):
        label = strategy_label(written)
        labelled[f"{label} ({number})" if label in labelled else label] = written
    return labelled


def _strategy(written: Json, folder: Path, label: str) -> StrategySpec:
    if not isinstance(written, str):
        return structure(written, StrategySpec, label)
    return StrategySpec() if written == "none" else load_strategy(written, folder)
