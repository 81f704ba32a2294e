"""Turn parsed TOML or JSON into attrs values, strictly, with errors that name the key.

cattrs is slow to import, so it loads on first use.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from enum import StrEnum
from functools import cache, partial
from types import GenericAlias, NoneType, UnionType
from typing import TYPE_CHECKING, Any, Literal, TypeVar, get_args, get_origin

import attrs

from .errors import SetupError, unknown_name
from .text import quote

if TYPE_CHECKING:
    from cattrs import Converter

T = TypeVar("T")
_Hook = Callable[[Any, Any], Any]

_READERS: dict[Any, _Hook] = {}
_WRITERS: dict[Any, Callable[[Any], Any]] = {}
_WORDS: Mapping[type, str] = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text in quotes",
}


def structure(data: object, cls: type[T], where: str = "") -> T:
    """Build *cls* from *data*. *where* starts the error message: usually a file's name."""
    import cattrs

    try:
        return _converter().structure(data, cls)
    except (cattrs.BaseValidationError, ValueError) as error:
        lines = (f"{where}: {problem}" if where else problem for problem in _problems(error, ""))
        raise SetupError("\n".join(lines)) from None


@contextmanager
def blaming(where: str) -> Iterator[None]:
    """Start the message of any SetupError with *where*."""
    try:
        yield
    except SetupError as error:
        raise SetupError(f"{where}: {error}") from None


def stored_as(key: str, default: Any = attrs.NOTHING) -> Any:
    """An attrs field that files and JSON spell as *key*."""
    return attrs.field(default=default, metadata={"key": key})


def converted_by(cls: type[T], read: Callable[[Any], T], write: Callable[[T], Any]) -> None:
    """Let `structure` and `unstructure` use these for *cls*, wherever it is nested."""
    _READERS[cls], _WRITERS[cls] = (lambda data, _: read(data)), write


def unstructure(value: object) -> Any:
    return _converter().unstructure(value)


@cache
def _converter() -> "Converter":
    import cattrs
    from cattrs.cols import list_structure_factory, mapping_structure_factory
    from cattrs.gen import make_dict_structure_fn, make_dict_unstructure_fn

    # Left alone, cattrs reads true as 1, 9.9 as 9 and "abc" as three letters.
    converter = cattrs.Converter(forbid_extra_keys=True)
    for kind in _WORDS:
        converter.register_structure_hook(kind, _scalar)
    converter.register_structure_hook(StrEnum, lambda value, kind: kind(value))
    converter.register_structure_hook_func(_is_scalar_union, _scalar)
    converter.register_structure_hook_func(_is_literal, _literal)

    def require(
        applies: Callable[[Any], bool], shape: Any, words: str, build: Callable[[Any], _Hook]
    ) -> None:
        def factory(kind: Any) -> _Hook:
            hook = build(kind)

            def check(value: object, _: Any) -> Any:
                if not isinstance(value, shape):
                    raise ValueError(f"expected {words}, found {quote(value)}")
                return hook(value, kind)

            return check

        converter.register_structure_hook_factory(applies, factory)

    def sequence_hook(kind: Any) -> _Hook:
        items = list_structure_factory(GenericAlias(list, get_args(kind)[0]), converter)  # type: ignore[arg-type]
        collect = list if get_origin(kind) is list else tuple
        return lambda value, _: collect(items(value, kind))

    def class_hook(kind: Any) -> _Hook:
        return make_dict_structure_fn(kind, converter, **_renamed(kind))

    table_hook = partial(mapping_structure_factory, converter=converter)
    require(_is_sequence, list | tuple, "a list in [brackets]", sequence_hook)
    require(lambda kind: get_origin(kind) in (dict, Mapping), Mapping, "a table", table_hook)
    require(attrs.has, Mapping, "a table", class_hook)
    converter.register_unstructure_hook_factory(
        attrs.has, lambda kind: make_dict_unstructure_fn(kind, converter, **_renamed(kind))
    )
    converter.register_structure_hook_factory(_READERS.__contains__, lambda kind: _READERS[kind])
    converter.register_unstructure_hook_factory(_WRITERS.__contains__, lambda kind: _WRITERS[kind])
    return converter


def _renamed(kind: type) -> dict[str, Any]:
    from cattrs.gen import override

    fields = attrs.fields(attrs.resolve_types(kind))
    return {f.name: override(rename=f.metadata["key"]) for f in fields if "key" in f.metadata}


def _is_sequence(kind: Any) -> bool:
    return get_origin(kind) in (list, Sequence) or ... in get_args(kind)


def _is_scalar_union(kind: Any) -> bool:
    return isinstance(kind, UnionType) and all(m in _WORDS or m is NoneType for m in get_args(kind))


def _scalar(value: Any, kind: Any) -> Any:
    allowed = get_args(kind) or (kind,)
    if type(value) in allowed:
        return value
    if type(value) is int and float in allowed:
        return float(value)
    expected = " or ".join(_WORDS[member] for member in allowed if member is not NoneType)
    raise ValueError(f"expected {expected}, found {quote(value)}")


def _is_literal(kind: Any) -> bool:
    origin: object = get_origin(kind)
    return origin is Literal


def _literal(value: Any, kind: Any) -> Any:
    if value not in get_args(kind):
        raise ValueError(unknown_name("value", value, map(str, get_args(kind))))
    return value


def _problems(error: BaseException, path: str) -> Iterator[str]:
    import cattrs

    prefix = f"{path}: " if path else ""
    if isinstance(error, cattrs.ClassValidationError | cattrs.IterableValidationError):
        noted, plain = error.group_exceptions()
        # A misspelt key also shows as a missing one, so it comes first.
        for inner in plain:
            yield from _problems(inner, path)
        for inner, note in noted:
            step = note.name if isinstance(note, cattrs.AttributeValidationNote) else note.index
            below = f"{path}[{step + 1}]" if isinstance(step, int) else f"{path}.{step}"
            yield from _problems(inner, below.lstrip("."))
    elif isinstance(error, cattrs.ForbiddenExtraKeysError):
        known = [
            field.metadata.get("key", field.alias) for field in attrs.fields(error.cl) if field.init
        ]
        for key in sorted(error.extra_fields):
            yield prefix + unknown_name("key", key, known)
    elif isinstance(error, KeyError):
        yield f"{path} is missing."
    else:
        yield from (prefix + line for line in str(error).split("\n"))
