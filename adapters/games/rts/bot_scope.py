"""The global state of a process, of which each bot in it has its own copy.

A process holds the bots of one match and no others, so nothing here is ever undone.
"""

import gc
import os
import random
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

import attrs

from ....application.sources import turn_own_advisors_off
from ....games.rts import Bot, Game
from ....games.rts.api.loader import BotModules
from ...storage.constants import edited
from .tick_limit import TickLimit

_NUMPY = "numpy.random"


@attrs.frozen
class Script:
    """A bot file as one player of one match."""

    path: str
    label: str  # what messages call it
    luck: str  # the seed of its global random generators
    constants: Mapping[str, float] = attrs.Factory(dict)  # in place of its files' own


class BotHost:
    """This process, as the home of one match's bots. A tick may take *tick_limit* seconds."""

    def __init__(self, tick_limit: float | None) -> None:
        turn_own_advisors_off()
        gc.freeze()  # What is here now is ours, and not for `wind_up` to close.
        self.limit = TickLimit(tick_limit)
        self.folder, self.path = os.getcwd(), list(sys.path)  # noqa: PTH109
        self.variables = dict(vars(os.environ)["_data"])
        self.current: BotScope | None = None
        sys.meta_path.insert(0, self)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """A hook of `sys.meta_path`, which seeds numpy before the bot that imports it can draw."""
        spec: Any = PathFinder.find_spec(name, path) if name == _NUMPY else None
        if spec is None:
            return None
        run = spec.loader.exec_module

        def run_and_seed(module: ModuleType) -> None:
            run(module)
            if self.current:
                self.current.install_globals()

        spec.loader.exec_module = run_and_seed
        return spec  # type: ignore[no-any-return]


class BotScope:
    """One bot's modules, `sys.path`, working folder, environment and random generators.

    `with scope:` goes around each call into the bot, and times it. The state stays in place until
    the other bot's turn, so a bot with no other in its process is never disturbed.
    """

    def __init__(
        self, host: BotHost, script: Script, printer: Callable[..., None], game: Game
    ) -> None:
        self._host, self.name = host, f"{script.label}, {script.path},"
        # So that what a bot patches into `openwar3.Game` reaches no other player.
        game.__class__ = type("Game", (type(game),), {"__module__": "openwar3"})
        edit = partial(edited, folder=Path(script.path).resolve().parent, values=script.constants)
        self.modules = BotModules(script.path, printer, type(game), host.path, edit)
        self._folder, self._luck = host.folder, script.luck
        self._random = random.Random(script.luck)
        self._numpy: Any = None
        self._globals = [
            (vars(random), _methods(random, self._random)),
            (vars(os.environ), {"_data": dict(host.variables)}),
        ]

    def load(self) -> type[Bot]:
        """Call it inside `with`."""
        bot_class = self.modules.load()
        # The bot's threads go on during the other's turn, so its files get a `random` of their own.
        own_random = ModuleType("random")
        vars(own_random).update(vars(random))
        for module in self.modules.modules.values():
            if getattr(module, "__dict__", {}).get("random") is random:
                vars(module)["random"] = own_random
        return bot_class

    def reseed(self, luck: str) -> None:
        self._luck = luck
        self._random.seed(luck)
        if self._numpy:
            self._numpy.seed(random.Random(luck).getrandbits(32))

    def install_globals(self) -> None:
        """Functions are rebound, since saving a generator's state would cost more than a tick."""
        if self._numpy is None and (numpy := sys.modules.get(_NUMPY)):
            self._numpy = numpy.RandomState(random.Random(self._luck).getrandbits(32))
            self._globals += [
                (vars(numpy), _methods(numpy, self._numpy)),
                (vars(numpy.mtrand), {"_rand": self._numpy}),
            ]
        for names, own in self._globals:
            names.update(own)

    def __enter__(self) -> None:
        host = self._host
        if (other := host.current) is not self:
            if other:
                other.modules.remove()
                try:
                    other._folder = os.getcwd()  # noqa: PTH109
                    if other._folder != self._folder:
                        os.chdir(self._folder)
                except OSError:  # A bot has removed its own folder.
                    os.chdir(host.folder)
            host.current = self
            self.modules.install()
            self.install_globals()
        host.limit.call = [self]

    def __exit__(self, *exception: object) -> None:
        self._host.limit.call = None


def _methods(module: ModuleType, generator: object) -> dict[str, Any]:
    """The functions of *module* that draw from its global generator, bound to *generator*."""
    return {
        name: getattr(generator, name)
        for name, function in vars(module).items()
        if isinstance(getattr(function, "__self__", None), type(generator))
    }
