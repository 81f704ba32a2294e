"""Loads a bot file that imports `openwar3`, without touching the process's own imports.

The file and the modules beside it get an `__import__` of their own. So a real SDK in the same
process stays as it is, and two bots may each have a `helpers.py`. This is no sandbox.
"""

import builtins
import itertools
import sys
import traceback
from collections.abc import Callable, Mapping, Sequence
from importlib.machinery import PathFinder, SourceFileLoader
from importlib.util import resolve_name
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import Any

from .bot import Bot
from .sdk import sdk_modules

MAX_FILE_BYTES = 2_000_000
_loads = itertools.count()


class BotFileError(ValueError):
    """A bot file cannot be used. The message names the file and the cause."""


def load_bot(path: str | PathLike[str], printer: Callable[..., None] = print) -> type[Bot]:
    """Run the file afresh, and return the last `Bot` subclass that it defines.

    In it and in its own modules, `print` is *printer*.
    """
    file = Path(path).resolve()
    if not file.is_file():
        raise BotFileError(f"There is no bot file at {path}.")
    if file.stat().st_size > MAX_FILE_BYTES:
        raise BotFileError(f"{path}: a bot file may have at most {MAX_FILE_BYTES:,} bytes.")
    try:
        module = _Imports(file.parent, printer).execute(file.stem, str(file))
    except (Exception, SystemExit) as error:
        raise BotFileError(f"{path} failed to load: {_describe(error)}") from error
    bots = [
        value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Bot)
        if value.__module__ == module.__name__
    ]
    if not bots:
        raise BotFileError(f"{path} defines no subclass of openwar3.Bot.")
    return bots[-1]


def _describe(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if frame.filename != __file__ and frame.line]
    where = f" ({Path(theirs[-1].filename).name}, line {theirs[-1].lineno})" if theirs else ""
    return f"{type(error).__name__}: {error}{where}"


class _Imports:
    """The private modules of one bot: the SDK's stand-ins, and the bot's own files."""

    def __init__(self, folder: Path, printer: Callable[..., None]) -> None:
        self._folder = str(folder)
        self._usual_path = set(sys.path)
        self._prefix = f"_warcoach_bot_{next(_loads)}."
        self._modules = sdk_modules()
        self._builtins = {**vars(builtins), "__import__": self._import, "print": printer}

    def execute(self, name: str, file: str | None, folders: list[str] | None = None) -> ModuleType:
        """Make the module *name* from *file*. With *folders* it is a package."""
        module = self._modules[name] = ModuleType(self._prefix + name)
        package = name if folders is not None else name.rpartition(".")[0]
        vars(module).update(__builtins__=self._builtins, __file__=file, __package__=package)
        if folders is not None:
            module.__path__ = folders
        # Dataclasses look their module up while they are being defined.
        sys.modules[module.__name__] = module
        try:
            if file is not None:
                code = compile(Path(file).read_bytes(), file, "exec", dont_inherit=True)
                exec(code, vars(module))
        except BaseException:
            del self._modules[name]
            raise
        finally:
            del sys.modules[module.__name__]
        return module

    def _import(
        self,
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: Mapping[str, Any] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        if level:
            name = resolve_name("." * level + name, (globals or {}).get("__package__"))
        top_name = name.partition(".")[0]
        top = self._find(top_name)
        if top is None:
            return builtins.__import__(name, globals, locals, fromlist or ())
        module = self._find(name)
        if module is None:
            why = "is not simulated" if top_name == "openwar3" else "was not found"
            raise ModuleNotFoundError(f"The module {name} {why}.", name=name)
        for wanted in fromlist or ():
            if wanted != "*" and wanted not in vars(module):
                if top_name == "openwar3":
                    raise ImportError(f"{name}.{wanted} is not simulated.", name=name)
                self._find(f"{name}.{wanted}")
        return module if fromlist else top

    def _find(self, name: str) -> ModuleType | None:
        parent_name, _, last = name.rpartition(".")
        parent = self._find(parent_name) if parent_name else None
        if name in self._modules:
            return self._modules[name]
        if parent_name:
            folders = vars(parent).get("__path__", []) if parent else []
        elif name in sys.stdlib_module_names or name == "warcoach":
            return None
        else:
            # Folders that the bot itself puts on sys.path hold its own modules too.
            folders = [self._folder, *(p for p in sys.path if p not in self._usual_path)]
        spec = PathFinder.find_spec(last, folders)
        if spec is None or (spec.origin and not isinstance(spec.loader, SourceFileLoader)):
            return None
        if spec.origin is None and not parent_name and PathFinder.find_spec(name):
            return None  # a plain folder gives way to an installed package
        inside = spec.submodule_search_locations
        module = self.execute(name, spec.origin, None if inside is None else list(inside))
        if parent is not None:
            setattr(parent, last, module)
        return module
