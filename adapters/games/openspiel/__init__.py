"""Any two-player sequential OpenSpiel game with text observations, behind GameFacade."""

import subprocess
import sys
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import attrs

from ....domain.errors import SetupError, chosen_name, known_name, unknown_name
from ....domain.frozen import Json
from ....domain.game import GameInfo, Setup
from ....domain.structuring import structure
from ....domain.text import one_line, shorten
from ...extras import require_extra
from .match import DEFAULT_MINUTES, OpenSpielMatch

OPPONENTS = ("random", "mcts")
_TRIAL_SECONDS = 60


@attrs.frozen(kw_only=True)
class _Options:
    simulations: int = 200

    def __attrs_post_init__(self) -> None:
        if not 2 <= self.simulations <= 1_000_000:
            raise SetupError(f"simulations must be from 2 to 1,000,000, not {self.simulations}")


class OpenSpielGame:
    """*name* is as OpenSpiel takes it, with any parameters: "go(board_size=9)"."""

    def __init__(self, name: str) -> None:
        family, bracket, parameters = name.partition("(")
        self._name = known_name(family, _pyspiel().registered_names()) + bracket + parameters
        self._type = self._load(seed=0).get_type()

    @property
    def info(self) -> GameInfo:
        # OpenSpiel's search takes only games whose rewards all come at the end.
        searchable = self._type.reward_model.name == "TERMINAL"
        return GameInfo(name=f"openspiel:{self._name}", opponents=OPPONENTS[: 1 + searchable])

    def resolve(self, setup: Setup) -> Setup:
        info = self.info
        if setup.map or setup.deployment:
            raise SetupError(f"{info.name} has no maps or deployments.")
        opponent = chosen_name(
            "opponent", setup.opponent or OPPONENTS[0], info.opponents, info.name
        )
        options = structure(setup.options, _Options, f"the options of {info.name}")
        return attrs.evolve(
            setup,
            opponent=opponent,
            minutes=setup.minutes or DEFAULT_MINUTES,
            options=attrs.asdict(options) if opponent == "mcts" else {},
        )

    def start(self, setup: Setup, inputs: Mapping[int, Json] | None = None) -> OpenSpielMatch:
        return OpenSpielMatch(_pyspiel(), self._load(setup.seed), setup)

    def _load(self, seed: int) -> Any:
        pyspiel, name = _pyspiel(), self._name
        types = {kind.short_name: kind for kind in pyspiel.registered_games()}
        family = name.partition("(")[0]
        if family not in types:
            raise SetupError(unknown_name("OpenSpiel game", family, playable_games()))
        if "file" in name.partition("(")[2]:
            raise _refusal(name, "it reads a file, so its replays would not stand alone")
        if "(" not in name and (why := _why_not(types[family])):
            raise _refusal(name, why)
        if "(" in name and (why := _fails_in_trial(name)):
            raise _refusal(name, why)
        # Some games roll their own dice, from the clock unless they are given a seed.
        implied = {"players": 2, "seed": seed % 2**31, "rng_seed": seed % 2**31}
        known = types[family].parameter_specification
        try:
            given = pyspiel.game_parameters_from_string(name)
            given.pop("name")
            game = pyspiel.load_game(family, {k: implied[k] for k in implied if k in known} | given)
        except (pyspiel.SpielError, IndexError, ValueError) as error:
            raise _refusal(name, shorten(one_line(str(error)), 300)) from None
        if why := _why_not(game.get_type(), game.num_players()):
            raise _refusal(name, why)
        return game


@cache
def _fails_in_trial(name: str) -> str | None:
    """OpenSpiel checks few parameters, and a bad one can crash the process. So another tries."""
    command = [sys.executable, "-P", str(Path(__file__).with_name("trial.py")), name]
    try:
        done = subprocess.run(command, capture_output=True, timeout=_TRIAL_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        return f"with these parameters, its first moves take over {_TRIAL_SECONDS} s"
    said = shorten(one_line(done.stdout.decode(errors="replace")).strip(" ."), 300)
    return (said or "OpenSpiel crashes with these parameters") if done.returncode else None


def playable_games() -> list[str]:
    """The registered games that qualify with no parameters."""
    return [kind.short_name for kind in _pyspiel().registered_games() if not _why_not(kind)]


def _why_not(kind: Any, players: int | None = None) -> str | None:
    if kind.dynamics.name == "SIMULTANEOUS":
        wrapped = f"turn_based_simultaneous_game(game={kind.short_name}())"
        return f'its players move at the same time. Try "openspiel:{wrapped}"'
    if kind.dynamics.name != "SEQUENTIAL":
        return "its players do not take turns"
    if players not in (None, 2) or not kind.min_num_players <= 2 <= kind.max_num_players:
        return "it is not for two players"
    if not (kind.provides_observation_string or kind.provides_information_state_string):
        return "it has no text observations"
    if players is None and not kind.default_loadable:
        return f"it needs parameters, as in {kind.short_name}(name=value)"
    return None


def _refusal(name: str, why: str) -> SetupError:
    return SetupError(f"openspiel:{name} cannot be played: {why}.")


def _pyspiel() -> ModuleType:
    require_extra("openspiel", "An OpenSpiel game", "pyspiel")
    return import_module("pyspiel")
