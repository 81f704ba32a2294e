"""A command's flags, made from the options of the function that it calls."""

import functools
import inspect
import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from types import UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin

import attrs
import typer

from ...domain.errors import SetupError
from ..flags import Flag, flags_of
from ..settings import Options, Settings, gathered
from .output import json_only

R = TypeVar("R")
_SETTINGS = {field.name: (field, flag) for field, flag in flags_of(Settings).items()}


def call(function: Callable[..., R], given: Options, **changes: object) -> R:
    """Call a public function with the options that a command was given."""
    return function(**{**attrs.asdict(given, recurse=False), **changes})


def command(run: Callable[[Any, bool], None]) -> Callable[..., None]:
    """What Typer is shown of *run*, which takes its options, and whether to print JSON."""
    group = next(iter(inspect.signature(run).parameters.values())).annotation
    flags = dict([*flags_of(group).items(), _SETTINGS["json"]])

    @functools.wraps(run, assigned=("__name__", "__doc__"))
    def parsed(context: typer.Context, **values: Any) -> None:
        # Only what was typed may override a settings file.
        sources = {name: context.get_parameter_source(name) for name in values}
        given = {
            name: values[name] for name, how in sources.items() if how and how.name != "DEFAULT"
        }
        for field in flags:
            if field.name in given and _has(field, Mapping):
                given[field.name] = dict(_key_and_value(field, pair) for pair in given[field.name])
        given = gathered(given)
        with json_only() if (as_json := bool(given.get("json"))) else nullcontext():
            run(group(**{k: v for k, v in given.items() if k in attrs.fields_dict(group)}), as_json)

    first = inspect.Parameter("context", inspect.Parameter.KEYWORD_ONLY, annotation=typer.Context)
    parameters = [first, *(_parameter(field, flag) for field, flag in flags.items())]
    parsed.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    parsed.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return parsed


def _has(field: "attrs.Attribute[Any]", kind: type) -> bool:
    is_union = get_origin(field.type) in (Union, UnionType)
    members = get_args(field.type) if is_union else [field.type]
    return any((get_origin(member) or member) is kind for member in members)


def _parameter(field: "attrs.Attribute[Any]", flag: Flag) -> inspect.Parameter:
    kind: Any = next((kind for kind in (bool, int, float) if _has(field, kind)), str)
    if _has(field, Mapping) or (_has(field, Sequence) and not _has(field, str)):
        kind = list[str]
    default = inspect.Parameter.empty if field.default is attrs.NOTHING else field.default
    if flag.is_argument:
        declared = typer.Argument(help=flag.help, metavar=flag.metavar, show_default=False)
    else:
        declared = typer.Option(
            flag.spelling or f"--{field.name.replace('_', '-')}",
            help=flag.help + f" Default: {default}." * bool(default and default is not True),
            metavar=flag.metavar,
            rich_help_panel=flag.panel,
            envvar=f"WARCOACH_{field.name.upper()}" if field.name in _SETTINGS else None,
            show_envvar=False,
            show_default=False,
        )
    annotation = Annotated[kind | None, declared]
    return inspect.Parameter(
        field.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
    )


def _key_and_value(field: "attrs.Attribute[Any]", pair: str) -> tuple[str, object]:
    key, equals, text = pair.partition("=")
    if not equals:
        raise SetupError(f"--{field.name} takes a name, = and a value, not {pair!r}.")
    try:
        return key, json.loads(text)
    except ValueError:
        return key, text
    except RecursionError:
        raise SetupError(f"--{field.name} {key} is nested too deeply.") from None
