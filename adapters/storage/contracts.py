"""Contracts in TOML files."""

from os import PathLike

from ...domain.advisor.contract import Contract
from .toml_file import locate, read_toml


def load_contract(name_or_path: str | PathLike[str]) -> Contract:
    """A shipped contract, such as "warcraft", or the one in a TOML file."""
    path = locate("contract", "contracts", name_or_path)
    return Contract.from_dict(read_toml(path), str(path))
