"""Probe sets in TOML files."""

from os import PathLike
from pathlib import Path

import attrs

from ...domain.advisor.probes import ProbeSet
from ...domain.errors import SetupError
from ...domain.structuring import structure
from .contracts import load_contract
from .toml_file import locate, read_toml


def load_probes(name_or_path: str | PathLike[str]) -> ProbeSet:
    """A shipped set, such as "warcraft", or the one in a TOML file, checked against its contract.

    A contract given as a file is looked for beside the probes.
    """
    path = locate("probe set", "probes", name_or_path)
    found = structure(read_toml(path), ProbeSet, str(path))
    if not found.probes:
        raise SetupError(f"{path}: has no [[probes]].")
    if found.contract.endswith(".toml"):
        found = attrs.evolve(found, contract=str(Path(str(path)).parent / found.contract))
    try:
        contract = load_contract(found.contract)
    except SetupError as error:
        raise SetupError(f"{path}: contract: {error}") from None
    for number, probe in enumerate(found.probes, 1):
        try:
            probe.check(contract)
        except SetupError as error:
            raise SetupError(f"{path}: probes[{number}]: {error}") from None
    return found
