"""Write a contract with a learned playbook, as a person would, and never over another file."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

import tomlkit

from ...domain.advisor.contract import Contract
from ...domain.errors import SetupError
from ...domain.frozen import Json
from ...domain.text import one_line
from .contracts import contract_from
from .learning import LEARNING_FILE, read_learning
from .paths import user_path


def contract_text(contract: Contract, parent: Contract, folder: Path, notes: Sequence[str]) -> str:
    """*contract* as TOML for a file in *folder*. It extends *parent*, if that has a file."""
    document, whole = tomlkit.document(), contract.to_dict()
    for note in notes:
        document.add(tomlkit.comment(one_line(note)))
    if extends := _reference(parent, folder):
        freed = [name for name in contract.fields if contract.fields[name] != parent.fields[name]]
        own: Json = {
            "extends": extends,
            "playbook_plays": contract.playbook_plays,
            "notes": contract.notes != parent.notes and contract.notes,
            "fields": {name: {"optional": True} for name in freed},
        }
        rules = whole["playbook"][len(parent.playbook) :]
    else:
        examples = [{**one, "facts": _plain(one["facts"], "unknown")} for one in whole["examples"]]
        own, rules = {**whole, "examples": examples, "playbook": None}, whole["playbook"]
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


def _plain(value: Json, null: str | None = None) -> Json:
    """TOML has no null, so None is left out, or written as *null*."""
    if isinstance(value, dict):
        return {key: _plain(one, null) for key, one in value.items() if null or one is not None}
    if isinstance(value, list):
        return [_plain(one, null) for one in value if null or one is not None]
    return null if value is None else value


def inline(value: Json) -> Json:
    if not isinstance(value, dict):
        return _plain(value)
    table = tomlkit.inline_table()
    table.update({key: inline(item) for key, item in value.items()})
    return table


def is_written(file: str, to: str | None) -> bool:
    """Whether the *file* that a run wrote is still there, and is the one that *to* asks for."""
    return Path(file).exists() and (to is None or user_path(to).resolve() == Path(file))


def check_target(to: str | None, folder: Path) -> None:
    """Refuse now what could not be written at the end of the run in *folder*."""
    if to is None:
        return
    target = user_path(to)
    written = read_learning(folder).file if (folder / LEARNING_FILE).exists() else None
    if (target.exists() or target.is_symlink()) and not (written and is_written(written, to)):
        raise SetupError(f"{to} exists, and learn overwrites nothing. Give another --to.")
    if not target.parent.is_dir():
        raise SetupError(f"--to {to}: there is no folder {target.parent}.")


def write_new(to: str | None, text_for: Callable[[Path], str]) -> Path:
    """Under the next free name, if the one that was asked for has been taken meanwhile."""
    wanted = user_path(to or "learned.toml")
    text = text_for(wanted.parent)
    for number in count(1):
        path = wanted.with_stem(f"{wanted.stem}-{number}") if number > 1 else wanted
        try:
            with path.open("x", encoding="utf-8") as file:
                file.write(text)
            return path
        except FileExistsError:
            continue
    raise AssertionError("unreachable")
