"""The skirmish, behind GameFacade."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import TypeVar

import attrs

from ....domain.errors import SetupError, known_name, unknown_name
from ....domain.frozen import Json, JsonObject
from ....domain.game import GameInfo, Setup
from ....domain.policy.strategy import StrategySpec
from ....domain.structuring import structure
from ....games.skirmish.battle import DEFAULT_ROUNDS, ROUND_SECONDS, Battle, deploy
from ....games.skirmish.dice import SeededDice
from ....games.skirmish.position import Fighter
from ....games.skirmish.scenario import Deployment, Map, Party
from ...storage.paths import user_path
from ...storage.strategies import strategy_names
from ...storage.toml_file import read_toml, shipped
from .match import SkirmishMatch
from .turn import rulebook, tactics_of

T = TypeVar("T")

MAPS = ("bridge", "ruins", "hill")
DEPLOYMENTS = ("lines", "close")
PARTIES = ("wardens", "raiders")

_MINUTES = DEFAULT_ROUNDS * ROUND_SECONDS / 60


@attrs.frozen(kw_only=True)
class _Options:
    """The parties of side 0 and side 1."""

    first_party: str = PARTIES[0]
    second_party: str = PARTIES[1]


@attrs.frozen
class _Scenario:
    """A resolved setup, and what it stands for."""

    setup: Setup
    map: Map
    roster: Sequence[Fighter]
    opponent: StrategySpec


class SkirmishGame:
    """The `GameFacade` of the skirmish: it reads the scenario, and starts battles."""

    @property
    def info(self) -> GameInfo:
        return GameInfo(
            name="skirmish",
            view_version="2",
            maps=MAPS,
            deployments=DEPLOYMENTS,
            opponents=_opponents(),
        )

    def resolve(self, setup: Setup) -> Setup:
        return _scenario(setup).setup

    def start(self, setup: Setup, inputs: Mapping[int, Json] | None = None) -> SkirmishMatch:
        scenario = _scenario(setup)
        rounds = max(1, round((setup.minutes or _MINUTES) * 60 / ROUND_SECONDS))
        battle = Battle.begin(scenario.map.ground, scenario.roster, SeededDice(setup.seed), rounds)
        opponent = tactics_of(scenario.opponent)
        return SkirmishMatch(battle, scenario.roster, scenario.map.places, setup.side, opponent)


def _scenario(setup: Setup) -> _Scenario:
    options = structure(setup.options, _Options, "the options of skirmish")
    options = _Options(
        **{key: known_name(name, PARTIES) for key, name in attrs.asdict(options).items()}
    )
    map_name = known_name(setup.map or MAPS[0], MAPS)
    opponent_name = known_name(setup.opponent or "rules", _opponents())
    used: dict[str, JsonObject] = {}

    def load(what: str, name: str, kind: type[T], known: Collection[str]) -> T:
        key = f"{what} {name}"
        used[key] = setup.files[key] if key in setup.files else _read(what, name, known)
        return structure(used[key], kind, name)

    map_ = load("map", map_name, Map, MAPS)
    start = setup.deployment or next(iter(map_.deployments), None)
    if start is None:
        raise SetupError(f"{map_name}: add a [deployments.NAME], or give --deployment FILE.")
    start = known_name(start, map_.deployments)
    deployment = map_.deployments.get(start) or load(
        "deployment", start, Deployment, map_.deployments
    )
    parties = [load("party", name, Party, PARTIES) for name in attrs.astuple(options)]
    opponent = load("opponent", opponent_name, StrategySpec, _opponents())
    rulebook().manual.check(opponent)
    try:
        roster = deploy(map_.ground, parties, deployment)
    except ValueError as error:
        raise SetupError(f"{start} on {map_name}: {error}.") from None
    resolved = attrs.evolve(
        setup,
        map=map_name,
        deployment=start,
        opponent=opponent_name,
        minutes=setup.minutes or _MINUTES,
        options=attrs.asdict(options),
        files=used,
    )
    return _Scenario(resolved, map_, roster, opponent)


@cache
def _opponents() -> Sequence[str]:
    return ("rules", *strategy_names())


def _read(what: str, name: str, known: Collection[str]) -> JsonObject:
    if name in known:
        return _shipped(what, name)
    path = user_path(name)
    if not (path.suffix or path.is_file()):
        raise SetupError(f"{unknown_name(what, name, known)} Or give a TOML file's path.")
    return read_toml(path)


@cache
def _shipped(what: str, name: str) -> JsonObject:
    if what == "opponent":
        return {} if name == "rules" else read_toml(shipped("strategies")[name])
    folder = "maps" if what == "map" else "parties"
    return read_toml(files("warcoach.games.skirmish") / folder / f"{name}.toml")
