"""Write a contract with a learned playbook, as a person would."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import tomlkit

from ...domain.advisor.contract import Contract
from ...domain.errors import SetupError
from ...domain.frozen import Json
from ...domain.text import one_line
from .contracts import contract_from


def contract_text(contract: Contract, parent: Contract, folder: Path, notes: Sequence[str]) -> str:
    """*contract* as TOML for a file in *folder*. It extends *parent*, if that has a file."""
    document, whole = tomlkit.document(), contract.to_dict()
    for note in notes:
        document.add(tomlkit.comment(one_line(note)))
    if extends := _reference(parent, folder):
        freed = [name for name in contract.fields if contract.fields[name] != parent.fields[name]]
        own: Json = {"extends": extends, "fields": {name: {"optional": True} for name in freed}}
        rules = whole["playbook"][len(parent.playbook) :]
    else:
        own, rules = {**whole, "playbook": None}, whole["playbook"]
    document.update({key: _plain(value) for key, value in own.items() if value})
    document.add(tomlkit.nl())
    document["playbook"] = tomlkit.aot()
    for rule in rules:
        keys = {key: inline(value) for key, value in rule.items() if value and key != "where"}
        document["playbook"].append(keys)
    return tomlkit.dumps(document)


def _reference(parent: Contract, folder: Path) -> str | None:
    """A shipped name or a path from *folder*, unless a program has made or changed *parent*."""
    with suppress(SetupError):
        if parent.origin and contract_from(parent.origin, Path()) == parent:
            path = Path(parent.origin)
            with suppress(ValueError):  # It is on another drive.
                path = Path(os.path.relpath(path, folder.resolve())) if path.is_absolute() else path
            return path.as_posix()
    return None


def _plain(value: Json) -> Json:
    """TOML has no null."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_plain(item) for item in value if item is not None]
    return value


def inline(value: Json) -> Json:
    if not isinstance(value, dict):
        return _plain(value)
    table = tomlkit.inline_table()
    table.update({key: inline(item) for key, item in value.items()})
    return table
