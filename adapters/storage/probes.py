"""Probe sets in TOML files."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import attrs

from ...domain.advisor.contract import Contract
from ...domain.advisor.probes import Probe, ProbeSet, probe_of
from ...domain.errors import SetupError
from ...domain.structuring import blaming, structure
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
    with blaming(f"{path}: contract"):
        contract = load_contract(found.contract)
    for number, probe in enumerate(found.probes, 1):
        with blaming(f"{path}: probes[{number}]"):
            probe.check(contract)
    return found


def probes_and_contract(
    probes: str | None, contract: str | None
) -> tuple[Contract, Sequence[Probe]]:
    """What `doctor` asks. With a *contract* and no *probes*, its own playbook says what is right.

    It is then asked about the shipped situations if it has their fields, or else its own examples.
    """
    found = load_probes(probes or "warcraft")
    theirs = load_contract(found.contract)
    own = load_contract(contract) if contract else theirs
    if probes or not contract:
        for probe in found.probes:
            probe.check(own)
        return own, found.probes
    if own.fields.keys() >= theirs.fields.keys():
        cases = [(p.observation, own.advised(p.observation), p.name, p.kind) for p in found.probes]
    else:
        cases = [
            (example.observation, own.advice_in(example.plan), f"example {number}", "example")
            for number, example in enumerate(own.examples, 1)
        ]
    if made := list(filter(None, (probe_of(own, *case) for case in cases))):
        return own, made
    raise SetupError(f"{contract} has no examples to ask about. Add some, or give --probes FILE.")
