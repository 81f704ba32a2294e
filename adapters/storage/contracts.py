"""Contracts in TOML files."""

from importlib.resources.abc import Traversable
from os import PathLike
from pathlib import Path

from ...domain.advisor.checks import blaming
from ...domain.advisor.contract import Contract
from ...domain.errors import SetupError
from .paths import user_path
from .toml_file import locate, read_toml, shipped

MAX_PARENTS = 16


def load_contract(name_or_path: str | PathLike[str]) -> Contract:
    """A contract from a TOML file, with all that it extends.

    Args:
        name_or_path: A shipped name, such as "warcraft", or the path of your own file.
    """
    return _load(locate("contract", "contracts", name_or_path), ())


def find_contract(name_or_path: str | PathLike[str], folder: Path) -> Path | Traversable:
    """A shipped name, or else a path that starts from *folder*."""
    path = folder / user_path(name_or_path)
    is_name = name_or_path in shipped("contracts") or not (path.suffix or path.is_file())
    return locate("contract", "contracts", name_or_path) if is_name else path


def _load(path: Path | Traversable, children: tuple[str, ...]) -> Contract:
    data, identity = dict(read_toml(path)), str(Path(str(path)).resolve())
    if (extends := data.pop("extends", None)) is None:
        return Contract.from_dict(data, str(path))
    with blaming(f"{path}: extends"):
        if not isinstance(extends, str):
            raise SetupError('it takes a name or a path in quotes, as in extends = "warcraft".')
        if identity in children or len(children) >= MAX_PARENTS:
            raise SetupError(f"the files form a circle, or a chain of more than {MAX_PARENTS}.")
        parent = _load(find_contract(extends, Path(str(path)).parent), (*children, identity))
    return Contract.from_dict(data, str(path), parent)
