"""Fingerprints of a user's own code, by which a resumed study or ladder sees that it has changed.

Installed libraries and warcoach itself are left out.
"""

import ast
import dis
import hashlib
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType

import attrs

from ...domain.frozen import Json, digest
from ...domain.study.design import Study
from ...ports.game import GameFacade, has, opened_match
from .paths import failing_as

_NOT_OWN = {*sys.stdlib_module_names, "__main__", "warcoach", "openwar3"}
_INSTALLED = {"site-packages", "dist-packages"}
_IMPORTERS = ("import_module", "__import__")


def file_hash(path: str | Path) -> str:
    with failing_as(f"{path}: cannot be read"), Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def imported_by(script: Path, search: Sequence[str] = ()) -> Mapping[str, Path]:
    """The user's modules that *script* may import, at any depth and at any time. None is run.

    *search* is its `sys.path`, if that is known.
    """
    return _own_modules(_imports(script, ""), folder=script.parent, search=search)


def bot_modules(study: Study, game: GameFacade) -> Iterator[tuple[str, Path]]:
    """The user's modules that each bot imports, under the names of their fingerprints."""
    for arm in {arm.bot: arm for arm in study.arms}.values():
        setup = arm.playing(study.setups[0])
        search: dict[str, Sequence[str]] = {}
        if setup.scripts:
            # If this crashes, the games will show it.
            with suppress(Exception), opened_match(game.start(game.resolve(setup))) as match:
                if has(match, "import_path"):
                    search = {role: match.import_path(role) for role in setup.scripts}
        for role, script in setup.scripts.items():
            whose = f" of {arm.bot}" if role in arm.files else ""
            for name, path in imported_by(Path(script), search.get(role, ())).items():
                yield f"the {role}'s module {name}{whose}", path


def game_fingerprints(game: object, factory_module: str = "") -> Mapping[str, str]:
    """Of a user's game. One that a script or a notebook defines has no file to itself."""
    home = type(game).__module__
    roots, found = {factory_module, home} - {""}, dict[str, str]()
    if not factory_module:
        walk = _Definitions()
        found["the game"] = digest(walk.describe(game))
        roots |= walk.modules
    packages = {name.partition(".")[0] for name in (factory_module, home)}
    modules = _own_modules(roots, packages=packages)
    return found | {f"the module {name}": file_hash(path) for name, path in modules.items()}


def _own_modules(
    names: Iterable[str],
    *,
    folder: Path | None = None,
    search: Sequence[str] = (),
    packages: Set[str] = frozenset(),
) -> Mapping[str, Path]:
    """*packages* are the user's even if they are installed."""
    found, specs, waiting = dict[str, Path](), dict[str, ModuleSpec | None](), list(names)

    def find(name: str) -> ModuleSpec | None:
        if name not in specs:
            parent, _, last = name.rpartition(".")
            if not parent:
                spec = _top_level(name, folder, search, name in packages)
            elif (above := find(parent)) and above.submodule_search_locations:
                spec = PathFinder.find_spec(last, list(above.submodule_search_locations))
            else:
                spec = None
            specs[name] = spec
            if spec and spec.origin and spec.has_location:
                found[name] = Path(spec.origin)
                package = name if spec.submodule_search_locations else parent
                waiting.extend(_imports(found[name], package))
        return specs[name]

    while waiting:
        find(waiting.pop())
    return dict(sorted(found.items()))


def _top_level(
    name: str, folder: Path | None, search: Sequence[str], even_installed: bool
) -> ModuleSpec | None:
    if name in _NOT_OWN or not name.isidentifier():
        return None
    spec = PathFinder.find_spec(name, [str(folder), *search]) if folder else None
    with suppress(ImportError, ValueError):
        spec = spec or find_spec(name)
        places = spec and (spec.submodule_search_locations or [spec.origin or ""])
        if places and not even_installed and _INSTALLED & set(Path(next(iter(places))).parts):
            return spec if folder and _INSTALLED & set(folder.parts) else None
    if spec or not folder:
        return spec
    # A bot may put a folder beside or below its own on sys.path as it runs.
    nearby = [folder.parent, *sorted(folder.glob("*/")), *sorted(folder.parent.glob("*/"))]
    return PathFinder.find_spec(name, list(map(str, nearby)))


def _imports(file: Path, package: str) -> Iterator[str]:
    try:
        tree = ast.parse(file.read_bytes())
    except (OSError, SyntaxError, ValueError, RecursionError):
        return
    for node in ast.walk(tree):
        match node:
            case ast.Import(names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(module, names, level):
                with suppress(ImportError):
                    base = resolve_name("." * level + (module or ""), package)
                    yield from (f"{base}.{alias.name}" for alias in names)
            case ast.Call(ast.Attribute(attr=call) | ast.Name(call), [ast.Constant(str(name)), *_]):
                if call in _IMPORTERS:
                    yield name


class _Definitions:
    """Describes an object by its values, and by the code that it reaches in `__main__`.

    *modules* collects the other modules that it reaches.
    """

    def __init__(self) -> None:
        self.modules: set[str] = set()
        self._seen: set[int] = set()

    def describe(self, value: object) -> Json:
        if value is None or isinstance(value, str | bytes | int | float):
            return repr(value)
        if isinstance(value, tuple | Set):
            parts = [self.describe(part) for part in value]
            return sorted(parts, key=str) if isinstance(value, Set) else parts
        if isinstance(value, ModuleType):
            self.modules.add(value.__name__)
            return value.__name__
        if isinstance(value, type | FunctionType) and value.__module__ != "__main__":
            self.modules.add(str(value.__module__))
            # Its file has its code, but not what a function that made it has given it.
            given = _closed_over(value) if isinstance(value, FunctionType) else []
            if not given or self._seen:
                return value.__qualname__
            self._seen.add(id(value))
            return [value.__qualname__, *map(self.describe, given)]
        if id(value) in self._seen:
            return None
        self._seen.add(id(value))
        return [self.describe(part) for part in self._parts(value)]

    def _parts(self, value: object) -> Sequence[object]:
        match value:
            case list():
                return value
            case Mapping():
                return list(value.items())
            case property():
                return [value.fget]
            case staticmethod() | classmethod():
                return [value.__func__]
            case partial():
                return [value.func, value.args, value.keywords]
            case MethodType():
                return [value.__func__, value.__self__]
            case CodeType():
                return [value.co_code, value.co_consts, value.co_names]
            case FunctionType():
                used = [value.__globals__.get(name) for name in _names(value.__code__)]
                return [value.__code__, value.__defaults__, *used, *_closed_over(value)]
            case type():
                members = vars(value).items()
                own = (m for m in members if m[0] == "__init__" or not m[0].startswith("__"))
                return [value.__bases__, *own]
        if attrs.has(type(value)):
            return [type(value), *attrs.astuple(value, recurse=False)]  # type: ignore[arg-type]
        is_own = type(value).__module__ == "__main__" or len(self._seen) == 1
        return [type(value), *(getattr(value, "__dict__", {}).items() if is_own else ())]


def _closed_over(function: FunctionType) -> list[object]:
    return [cell.cell_contents for cell in function.__closure__ or ()]


def _names(code: CodeType) -> Iterator[str]:
    """The globals that *code* reads. An attribute of the same name is none of them."""
    reads = ("LOAD_GLOBAL", "LOAD_NAME")
    yield from (step.argval for step in dis.get_instructions(code) if step.opname in reads)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)
