"""Contracts in TOML files, and the probe sets that try a model on them."""

from collections.abc import Sequence
from functools import cache
from importlib.resources.abc import Traversable
from os import PathLike
from pathlib import Path

import attrs

from ...domain.advisor.contract import Contract
from ...domain.advisor.probes import Probe, ProbeSet, probe_of
from ...domain.errors import SetupError
from ...domain.structuring import blaming, structure
from ...domain.text import quote
from .toml_file import locate, read_toml, shipped

MAX_PARENTS = 16


def load_contract(name_or_path: str | PathLike[str]) -> Contract:
    """A contract from a TOML file, with all that it extends.

    Args:
        name_or_path: A shipped name, such as "warcraft", or the path of your own file.
    """
    return contract_from(name_or_path, Path())


def contract_from(given: Contract | str | PathLike[str], folder: Path) -> Contract:
    """*given* itself, a shipped contract by its name, or a file whose path starts from *folder*."""
    if isinstance(given, Contract):
        return given
    if not isinstance(given, str | PathLike):
        raise SetupError(f"a contract is a name, a path or a Contract, not {quote(given)}.")
    return _load(given, folder, ())


def _load(given: str | PathLike[str], folder: Path, children: tuple[Path, ...]) -> Contract:
    if isinstance(given, str) and given in shipped("contracts"):
        return _shipped(given)
    found = locate("contract", "contracts", given, folder)
    return attrs.evolve(_read(found, children), origin=str(Path(str(found)).resolve()))


@cache
def _shipped(name: str) -> Contract:
    """Read once, since every simulated match asks for one."""
    return attrs.evolve(_read(shipped("contracts")[name], ()), origin=name)


def _read(path: Path | Traversable, children: tuple[Path, ...]) -> Contract:
    data, file = dict(read_toml(path)), Path(str(path))
    if (extends := data.pop("extends", None)) is None:
        return Contract.from_dict(data, str(path))
    with blaming(f"{path}: extends"):
        if not (isinstance(extends, str) and extends.strip()):
            raise SetupError('it takes a name or a path in quotes, as in extends = "warcraft".')
        if file.resolve() in children or len(children) >= MAX_PARENTS:
            raise SetupError(f"the files form a circle, or a chain of more than {MAX_PARENTS}.")
        parent = _load(extends, file.parent, (*children, file.resolve()))
    return Contract.from_dict(data, str(path), parent)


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
