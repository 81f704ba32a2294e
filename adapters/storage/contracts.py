"""Contracts in TOML files."""

from functools import cache
from importlib.resources.abc import Traversable
from os import PathLike
from pathlib import Path

import attrs

from ...domain.advisor.contract import Contract
from ...domain.errors import SetupError
from ...domain.structuring import blaming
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
        if not isinstance(extends, str):
            raise SetupError('it takes a name or a path in quotes, as in extends = "warcraft".')
        if file.resolve() in children or len(children) >= MAX_PARENTS:
            raise SetupError(f"the files form a circle, or a chain of more than {MAX_PARENTS}.")
        parent = _load(extends, file.parent, (*children, file.resolve()))
    return Contract.from_dict(data, str(path), parent)
