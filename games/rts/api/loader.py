"""Loads a bot file that imports `openwar3`, with Python's own import system.

Each bot has its own modules and its own `sys.path`, which are in place only while it runs. So a
real SDK in the same process stays as it is, and two bots may each have a `helpers.py`. This is no
sandbox.
"""

import ast
import functools
import inspect
import itertools
import pkgutil
import sys
import sysconfig
import traceback
import weakref
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import decode_source, module_from_spec, spec_from_file_location
from os import PathLike
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from .bot import Bot
from .game import Game
from .sdk import sdk_modules

MAX_FILE_BYTES = 2_000_000
_NEVER_OWN = ("warcoach", "__main__", "numpy")  # numpy cannot be loaded twice
_INSTALLED = {"site-packages", "dist-packages"}
_STDLIB = Path(sysconfig.get_path("stdlib"))
_FOR_CHILDREN = str(Path(__file__).with_name("for_children"))
_BLOCKS = ("body", "orelse", "handlers", "finalbody", "cases")
_CLASS_HOOK = "__warcoach_class__"


class BotFileError(ValueError):
    """A bot file cannot be used. The message names the file and the cause."""


def load_bot(path: str | PathLike[str]) -> type[Bot]:
    """Run the file afresh, and return the class that the SDK's launcher would take.

    The bot's modules are in `sys.modules` only while one of that class's methods runs.
    """
    modules = BotModules(path)

    def with_modules(method: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(method)
        def call(*args: Any, **kwargs: Any) -> Any:
            if modules in sys.meta_path:
                return method(*args, **kwargs)
            modules.install()
            try:
                return method(*args, **kwargs)
            finally:
                modules.remove()

        return call

    bot_class: type[Bot] = with_modules(modules.load)()
    if bot_class.__module__ not in modules.modules:  # The file only imports one of ours.
        return bot_class
    for name, method in inspect.getmembers_static(bot_class, inspect.isfunction):
        if method is not getattr(Bot, name, None) and name != "__hash__":
            setattr(bot_class, name, with_modules(method))
    return bot_class


class BotModules:
    """One bot's part of `sys.modules` and its `sys.path`, which `install` and `remove` swap.

    Its part is the SDK's stand-ins, and all that it imports except libraries.

    Args:
        path: The bot's file.
        printer: What `print` is in its own files.
        game_class: What `openwar3.Game` is.
        search: Its `sys.path`, after its own folder. The default is ours.
        edit: Gives the source to run, from that of one of its own files and the file's path.
    """

    def __init__(
        self,
        path: str | PathLike[str],
        printer: Callable[..., None] = print,
        game_class: type[Game] = Game,
        search: Sequence[str] | None = None,
        edit: Callable[[str, Path], str] = lambda source, _: source,
    ) -> None:
        self._edit = edit
        self._named, self._file = path, Path(path).resolve()
        self.path = [str(self._file.parent), *(search or sys.path), _FOR_CHILDREN]
        self._globals = {"print": printer, _CLASS_HOOK: SteadyHash().apply}
        # What a bot sets on these classes reaches no other bot.
        self._base = type("Bot", (Bot,), {"__module__": "openwar3"})
        self.modules = sdk_modules()
        for module in self.modules.values():
            module.__path__ = []  # so that `find_spec` is asked about a name that it lacks
            for name, own in (("Bot", self._base), ("Game", game_class)):
                if name in vars(module):
                    setattr(module, name, own)
        self._own_packages = {"openwar3"}
        # A file beside the bot comes before a library of its name, even one that we have loaded.
        beside = {found.name for found in pkgutil.iter_modules(self.path[:1])}
        self._beside = beside - {*sys.stdlib_module_names, *_NEVER_OWN}
        self._shared: set[str] = set()
        self._shadowed: set[str] = set()
        self._hidden: dict[str, ModuleType] = {}
        self._outer_path = sys.path
        self._count = 0

    def install(self) -> None:
        loaded = sys.modules
        if len(loaded) != len(self._shared):
            self._shared = set(loaded)
            tops = self._beside | self._own_packages | self.modules.keys()
            self._shadowed = {name for name in loaded if name.partition(".")[0] in tops}
        self._hidden = {name: loaded.pop(name) for name in self._shadowed if name in loaded}
        loaded.update(self.modules)
        self._count = len(loaded)
        self._outer_path, sys.path = sys.path, self.path
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)

    def remove(self) -> None:
        loaded = sys.modules
        if len(loaded) != self._count:
            self._adopt_new()
        self.modules = {name: loaded.pop(name) for name in self.modules if name in loaded}
        loaded.update(self._hidden)
        self.path, sys.path = sys.path, self._outer_path
        sys.meta_path.remove(self)

    def load(self) -> type[Bot]:
        """While installed: the last `Bot` class that the file defines, or else that it imports."""
        if not self._file.is_file():
            raise BotFileError(f"There is no bot file at {self._named}.")
        if self._file.stat().st_size > MAX_FILE_BYTES:
            raise BotFileError(
                f"{self._named}: a bot file may have at most {MAX_FILE_BYTES:,} bytes."
            )
        try:
            module = self._run_file()
        except (Exception, SystemExit) as error:
            raise BotFileError(f"{self._named} failed to load: {_describe(error)}") from error
        bots = [
            value
            for value in vars(module).values()
            if isinstance(value, type) and issubclass(value, Bot) and value not in (Bot, self._base)
        ]
        if not bots:
            raise BotFileError(f"{self._named} defines no subclass of openwar3.Bot.")
        bot_class = ([bot for bot in bots if bot.__module__ == module.__name__] or bots)[-1]
        # A package that was installed with pip is no library if the bot's class comes from it.
        homes = (base.__module__ for base in bot_class.__mro__ if issubclass(base, self._base))
        self._own_packages |= {home.partition(".")[0] for home in homes}
        self._adopt_new()
        return bot_class

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """The hook of `sys.meta_path`."""
        if name.startswith("openwar3."):
            raise ModuleNotFoundError(f"{name} is not simulated.")
        spec = PathFinder.find_spec(name, path)
        if spec and isinstance(spec.loader, SourceFileLoader) and self.owns(name, spec.origin):
            spec.loader = _OwnFileLoader(name, spec.loader.path, self._globals, self._edit)
        return spec

    def owns(self, name: str, place: str | None) -> bool:
        """Whether the module *name*, which lies at *place*, is the bot's own."""
        if (top := name.partition(".")[0]) in self._own_packages:
            return True
        if top in _NEVER_OWN or place is None:
            return False
        path, folder = Path(place), self._file.parent
        if path.is_relative_to(folder) and not _STDLIB.is_relative_to(folder):
            return not _INSTALLED & set(path.relative_to(folder).parts)
        in_stdlib = top in sys.stdlib_module_names or path.is_relative_to(_STDLIB)
        return not (in_stdlib or _INSTALLED & set(path.parts))

    def _adopt_new(self) -> None:
        for name in sys.modules.keys() - (self._shared - self._shadowed):
            top = name.partition(".")[0]
            names = getattr(sys.modules.get(top), "__dict__", {})
            if self.owns(top, names.get("__file__") or next(iter(names.get("__path__", ())), None)):
                self.modules[name] = sys.modules[name]

    def _run_file(self) -> ModuleType:
        """Under its own name if an import of that would find it, and else under the launcher's."""
        name, file = self._file.stem, str(self._file)
        found = PathFinder.find_spec(name, self.path[:1]) if name in self._beside else None
        name = name if found and found.origin == file else "user_bot"
        loader = _OwnFileLoader(name, file, self._globals, self._edit)
        spec = spec_from_file_location(name, file, loader=loader, submodule_search_locations=None)
        assert spec is not None
        module = sys.modules[name] = module_from_spec(spec)
        loader.exec_module(module)
        return module


class _OwnFileLoader(SourceFileLoader):
    """Loads one of a bot's own files, with *names* among its globals."""

    def __init__(
        self, name: str, path: str, names: dict[str, Any], edit: Callable[[str, Path], str]
    ) -> None:
        super().__init__(name, path)
        self._names, self._edit = names, edit

    def get_code(self, fullname: str) -> CodeType:
        """Always from the source: a cached .pyc misses an edit made within the same second."""
        source = decode_source(self.get_data(self.path))
        tree = ast.parse(self._edit(source, Path(self.path)), self.path)
        statements: list[ast.AST] = [tree]
        for node in statements:  # Far quicker than `ast.walk`, which visits every expression.
            statements += [one for part in _BLOCKS for one in getattr(node, part, ())]
            if isinstance(node, ast.ClassDef):
                first = [*node.decorator_list, node][0]
                hook = ast.copy_location(ast.Name(_CLASS_HOOK, ast.Load()), first)
                node.decorator_list.insert(0, hook)
        return compile(tree, self.path, "exec", dont_inherit=True)

    def exec_module(self, module: ModuleType) -> None:
        vars(module).update(self._names)
        super().exec_module(module)


def _describe(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [f for f in frames if f.filename not in (__file__, ast.__file__) and f.line]
    where = f" ({Path(theirs[-1].filename).name}, line {theirs[-1].lineno})" if theirs else ""
    return f"{type(error).__name__}: {error}{where}"


class SteadyHash:
    """Numbers objects in the order in which they are first hashed.

    Python hashes an object by its address, so a bot that walks a set of its own squads would play
    another game on every run, whatever the hash seed.
    """

    def __init__(self) -> None:
        numbers = itertools.count()
        known: dict[int, tuple[int, object]] = {}

        def steady_hash(instance: object) -> int:
            if (key := id(instance)) not in known:
                known[key] = next(numbers), weakref.ref(instance, lambda _: known.pop(key, None))
            return known[key][0]

        self._hash = steady_hash

    def apply(self, cls: Any) -> Any:
        """A class decorator. It leaves alone a class that is hashed by value, or not at all."""
        if isinstance(cls, type) and not getattr(cls, "_is_protocol", False):
            hashes = (vars(base).get("__hash__", self._hash) for base in cls.__mro__)
            # Past our own, which a plain mixin would otherwise put before that of `str`.
            usual = next(one for one in hashes if one is not self._hash)
            wanted = self._hash if usual is object.__hash__ and cls.__weakrefoffset__ else usual
            if cls.__hash__ is not wanted:
                cls.__hash__ = wanted  # type: ignore[method-assign, assignment]
        return cls
