"""The constants in a bot's own files: where they are, and their source with other values in it.

A constant is a name that is assigned at the top of a file, or in a class there. Nothing is run.
"""

import ast
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from importlib.util import decode_source
from pathlib import Path

import attrs

from ...domain.errors import SetupError, unknown_name
from ...domain.frozen import Json
from ...domain.learn.records import LineChange
from ...domain.text import quote
from .code import imported_by
from .paths import failing_as

_OPERATORS = (ast.UAdd, ast.USub, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv)
_ARITHMETIC = (ast.Constant, ast.UnaryOp, ast.BinOp, *_OPERATORS)


@attrs.frozen
class Constant:
    """One assignment. "my_bot.Army.wave" has the *module* "my_bot" and the *inner* "Army.wave"."""

    module: str
    inner: str
    file: Path
    value: ast.expr

    @property
    def name(self) -> str:
        return f"{self.module}.{self.inner}"

    @property
    def number(self) -> float | None:
        """Its value, if that is written in numbers alone, such as `40` or `6 * 60`."""
        parts = list(ast.walk(self.value))
        values = (type(part.value) for part in parts if isinstance(part, ast.Constant))
        if all(isinstance(part, _ARITHMETIC) for part in parts) and {*values} <= {int, float}:
            with suppress(ArithmeticError):
                number: float = eval(compile(ast.Expression(self.value), "", "eval"))
                return number if math.isfinite(number) else None
        return None

    def is_called(self, name: str) -> bool:
        return name == self.name or f".{self.inner}".endswith(f".{name}")


class Constants:
    """Those of the bot in the file *script*, and of the user's own modules that it imports."""

    def __init__(self, script: Path) -> None:
        self._sources, self.all = dict[Path, str](), list[Constant]()
        self._folder, self._faults = script.resolve().parent, list[str]()
        for file in dict.fromkeys([script, *imported_by(script).values()]):
            with failing_as(f"{file}: cannot be read"):
                data = file.read_bytes()
            try:
                self.all += _constants_in(source := decode_source(data), file, self._folder)
                self._sources[file] = source
            except (SyntaxError, ValueError) as error:  # The bot may never import this one.
                self._faults.append(f"{file} cannot be read as Python: {error}")

    def missing(self, problem: str) -> SetupError:
        """The error for a constant that was not found, which a broken file would explain."""
        return SetupError(self._faults[0] if self._faults else problem)

    def named(self, name: str) -> Constant:
        found = [one for one in self.all if one.is_called(name)]
        if not found:
            numbers = [self.short_name(one) for one in self.all if one.number is not None]
            raise self.missing(unknown_name("constant", name, numbers))
        if len({one.name for one in found}) > 1:
            names = " or ".join(one.name for one in found)
            raise SetupError(f"the bot has more than one constant {name}. Write {names}.")
        return found[0]

    def is_read(self, constant: Constant) -> bool:
        """Whether its name stands anywhere else in the bot's files."""
        word = rf"\b{constant.name.rpartition('.')[2]}\b"
        return len(re.findall(word, "\n".join(self._sources.values()))) > 1

    def short_name(self, constant: Constant) -> str:
        """Without its module's name, unless another would then be called the same."""
        name = constant.inner
        return constant.name if sum(one.is_called(name) for one in self.all) > 1 else name

    def checked(self, values: Mapping[str, Json]) -> dict[str, float]:
        """The user's values by short name. One that is text is read as Python reads it."""
        return {self.short_name(self.named(name)): as_number(name, values[name]) for name in values}

    def changes(self, values: Mapping[str, Json]) -> Iterator[LineChange]:
        """The lines that would differ with these values."""
        for file, source in self._sources.items():
            typed = edited(source, file, self._folder, values)
            pairs = zip(source.split("\n"), typed.split("\n"), strict=True)
            for line, (was, now) in enumerate(pairs, 1):
                if was != now:
                    yield LineChange(file=str(file), line=line, was=was.strip(), now=now.strip())


def as_number(name: str, given: Json) -> float:
    with suppress(SyntaxError, ValueError, TypeError, OverflowError, MemoryError, RecursionError):
        value: float = ast.literal_eval(given.strip()) if isinstance(given, str) else given
        if math.isfinite(value):
            return value
    raise SetupError(f"--constant {name} takes a number, as in 30 or 0.5, not {quote(given)}.")


def edited(source: str, file: Path, folder: Path, values: Mapping[str, Json]) -> str:
    """The *source* of a file of the bot in *folder*, with these values typed into it."""
    lines = [line.encode() for line in source.split("\n")]  # Python counts columns in bytes.
    found = _constants_in(source, file, folder) if values else []
    for constant in sorted(found, key=lambda one: -one.value.col_offset):
        for name in filter(constant.is_called, values):
            at, line = constant.value, lines[constant.value.lineno - 1]
            typed = repr(values[name]).encode()
            lines[at.lineno - 1] = line[: at.col_offset] + typed + line[at.end_col_offset :]
    return b"\n".join(lines).decode()


def _constants_in(source: str, file: Path, folder: Path) -> Sequence[Constant]:
    """Of a name that is assigned twice, the last. A value that spans lines is left out."""
    home = file.parent.resolve()
    parts = [*home.relative_to(folder).parts] if home.is_relative_to(folder) else []
    parts += [file.stem.replace(".", "_")] * (file.stem != "__init__")
    module, found = ".".join(parts) or home.name, dict(_assignments(ast.parse(source, file).body))
    return [Constant(module, key, file, v) for key, v in found.items() if v.lineno == v.end_lineno]


def _assignments(body: Sequence[ast.stmt], owner: str = "") -> Iterator[tuple[str, ast.expr]]:
    for statement in body:
        match statement:
            case ast.ClassDef(name):
                yield from _assignments(statement.body, f"{owner}{name}.")
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                pairs = zip(targets, values, strict=True) if len(targets) == len(values) else ()
                yield from ((owner + t.id, v) for t, v in pairs if isinstance(t, ast.Name))
            case ast.Assign([ast.Name(name), *_], value) | ast.AnnAssign(ast.Name(name), _, value):
                yield from [(owner + name, value)] if value else ()
