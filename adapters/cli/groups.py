"""Flags for the commands that take several groups of options."""

import functools
import inspect
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import attrs

from ..flags import Flag, flags_of
from ..settings import Settings
from .options import _parameter
from .output import json_only


def option(default: Any, about: str, panel: str, metavar: str | None = None) -> Any:
    return attrs.field(default=default, metadata={Flag: Flag(about, metavar, panel=panel)})


def expand_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each field of a parameter such as `settings: Settings` as a flag of its own."""
    signature = inspect.signature(command)
    groups = {n: p.annotation for n, p in signature.parameters.items() if attrs.has(p.annotation)}
    flags = [p for name, p in signature.parameters.items() if name not in groups]
    pairs = (pair for group in groups.values() for pair in flags_of(group).items())
    flags += [_parameter(*pair).replace(default=None) for pair in pairs]

    @functools.wraps(command, assigned=("__name__", "__doc__"))
    def run(**values: Any) -> None:
        for name, group in groups.items():
            given = {field.name: values.pop(field.name) for field in flags_of(group)}
            given = {key: value for key, value in given.items() if value is not None}
            values[name] = Settings.gather(given) if group is Settings else group(**given)
        as_json = any(isinstance(value, Settings) and value.json for value in values.values())
        with json_only() if as_json else nullcontext():
            command(**values)

    run.__signature__ = signature.replace(parameters=flags)  # type: ignore[attr-defined]
    run.__annotations__ = {flag.name: flag.annotation for flag in flags}
    return run
