"""An option is declared once, and is then both a function's keyword and a command's flag."""

import functools
import inspect
import os
from collections.abc import Callable, Mapping
from typing import Any, ParamSpec, TypeAlias, TypeVar, dataclass_transform

import attrs

from ..domain.errors import SetupError

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R")
FilePath: TypeAlias = str | os.PathLike[str]


@attrs.frozen
class Flag:
    """How the command line shows an option. *spelling* is for a flag that Python cannot name."""

    help: str
    metavar: str | None = None
    spelling: str | None = None
    is_argument: bool = False
    panel: str = ""


def flag(
    help: str,
    metavar: str | None = None,
    *,
    default: Any = attrs.NOTHING,
    within: tuple[float, float] | None = None,
    spelling: str | None = None,
    is_argument: bool = False,
    kw_only: bool = True,
) -> Any:
    """A field of an `options` class. A path that it is given becomes text."""

    def check(_: object, field: "attrs.Attribute[Any]", value: Any) -> None:
        if within and value is not None and not within[0] <= value <= within[1]:
            name, (low, high) = field.name.replace("_", "-"), within
            raise SetupError(f"--{name} must be from {low:,} to {high:,}, not {value}.")

    return attrs.field(
        default=default,
        kw_only=kw_only,
        validator=check,
        converter=lambda value: os.fspath(value) if isinstance(value, os.PathLike) else value,
        metadata={Flag: Flag(help, metavar, spelling, is_argument)},
    )


@dataclass_transform(
    kw_only_default=True, frozen_default=True, field_specifiers=(flag, attrs.field)
)
def options(panel: str) -> Callable[[type[T]], type[T]]:
    """Makes a group of options, under the heading *panel*. A command's class inherits groups."""

    def with_panel(_: type, fields: "list[attrs.Attribute[Any]]") -> "list[attrs.Attribute[Any]]":
        return [
            field.evolve(metadata={Flag: attrs.evolve(field.metadata[Flag], panel=panel)})
            if Flag in field.metadata and not field.metadata[Flag].panel
            else field
            for field in fields
        ]

    return attrs.frozen(slots=False, field_transformer=with_panel)


def flags_of(group: type) -> "Mapping[attrs.Attribute[Any], Flag]":
    return {field: field.metadata[Flag] for field in attrs.fields(group) if Flag in field.metadata}


def public(group: Callable[P, T]) -> Callable[[Callable[[T], R]], Callable[P, R]]:
    """Gives a function of one options value the keywords of that value's class, *group*."""
    signature, kind = inspect.signature(group), group if isinstance(group, type) else type(None)

    def decorate(function: Callable[[T], R]) -> Callable[P, R]:
        @functools.wraps(function)
        def call(*arguments: Any, **keywords: Any) -> R:
            if "set" in signature.parameters:  # Any other keyword is an option of the game.
                own = {key: keywords.pop(key) for key in {*keywords} - {*signature.parameters}}
                keywords["set"] = {**dict(sorted(own.items())), **(keywords.get("set") or {})}
            given = signature.bind(*arguments, **keywords).arguments
            return function(kind.with_config(given))  # type: ignore[attr-defined]

        listed = "".join(f"\n    {f.name}: {flag.help}" for f, flag in flags_of(kind).items())
        call.__doc__ = f"{inspect.getdoc(function)}\n\nArgs:{listed}\n"
        returns = inspect.signature(function).return_annotation
        call.__signature__ = signature.replace(return_annotation=returns)  # type: ignore[attr-defined]
        return call

    return decorate
