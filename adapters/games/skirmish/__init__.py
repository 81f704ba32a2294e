"""The skirmish, behind GameFacade."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from pathlib import Path

import attrs

from ....domain.errors import SetupError, unknown_name
from ....domain.frozen import Json, JsonObject, freeze_object
from ....domain.game import GameInfo, Setup
from ....domain.policy.strategy import StrategySpec
from ....domain.structuring import structure, unstructure
from ....games.skirmish.battle import DEFAULT_ROUNDS, ROUND_SECONDS, Battle, muster
from ....games.skirmish.dice import SeededDice
from ....games.skirmish.position import Fighter
from ....games.skirmish.scenario import Deployment, Map, Party
from ...storage.strategies import load_strategy, strategy_names
from ...storage.toml_file import read_toml
from .match import SkirmishMatch
from .turn import rulebook, tactics_of

MAPS = ("bridge", "ruins", "hill")
DEPLOYMENTS = ("lines", "close")
PARTIES = ("wardens", "raiders")


@attrs.frozen(kw_only=True)
class _Options:
    """The parties of side 0 and side 1."""

    first_party: str = PARTIES[0]
    second_party: str = PARTIES[1]


@attrs.frozen(kw_only=True)
class _Files:
    map: Map
    deployment: Deployment
    first_party: Party
    second_party: Party
    opponent: StrategySpec

    def roster(self) -> list[Fighter]:
        return muster(self.map.ground, (self.first_party, self.second_party), self.deployment)


class SkirmishGame:
    @property
    def info(self) -> GameInfo:
        opponents = ("rules", *strategy_names())
        return GameInfo(name="skirmish", maps=MAPS, deployments=DEPLOYMENTS, opponents=opponents)

    def resolve(self, setup: Setup) -> Setup:
        options = structure(setup.options, _Options, "the options of skirmish")
        names = {
            "map": setup.map or MAPS[0],
            "opponent": setup.opponent or "rules",
            **attrs.asdict(options),
        }
        read = dict(setup.files)
        if "map" not in read:
            read["map"] = _read("map", "maps", MAPS, names["map"], Map)
        deployment = setup.deployment or next(iter(read["map"].get("deployments", ())), None)
        if "deployment" not in read:
            read["deployment"] = _deployment(read["map"], deployment)
        for party in ("first_party", "second_party"):
            if party not in read:
                read[party] = _read("party", "parties", PARTIES, names[party], Party)
        if "opponent" not in read:
            read["opponent"] = unstructure(self._opponent(names["opponent"]))
        loaded = structure(read, _Files, "the files of skirmish")
        rulebook().manual.check(loaded.opponent)
        try:
            loaded.roster()
        except ValueError as error:
            raise SetupError(f"{deployment} on {names['map']}: {error}.") from None
        return attrs.evolve(
            setup,
            map=names["map"],
            deployment=deployment,
            opponent=names["opponent"],
            minutes=setup.minutes or DEFAULT_ROUNDS * ROUND_SECONDS / 60,
            options=attrs.asdict(options),
            files=read,
        )

    def _opponent(self, name: str) -> StrategySpec:
        if name not in self.info.opponents and not name.lower().endswith(".toml"):
            problem = unknown_name("opponent", name, self.info.opponents)
            raise SetupError(f"{problem} Or give the path of a strategy's TOML file.")
        return StrategySpec() if name == "rules" else load_strategy(name)

    def start(self, setup: Setup, inputs: Mapping[int, Json] | None = None) -> SkirmishMatch:
        loaded = structure(setup.files, _Files, "the files of skirmish")
        roster = loaded.roster()
        rounds = (
            max(1, round(setup.minutes * 60 / ROUND_SECONDS)) if setup.minutes else DEFAULT_ROUNDS
        )
        battle = Battle.begin(loaded.map.ground, roster, SeededDice(setup.seed), rounds)
        return SkirmishMatch(
            battle, roster, loaded.map.places, setup.side, tactics_of(loaded.opponent)
        )


def _read(what: str, folder: str, shipped: tuple[str, ...], name: str, kind: type) -> JsonObject:
    if name in shipped:
        return _shipped(folder, name)
    path = Path(name).expanduser()
    if not (path.suffix or path.exists()):
        raise SetupError(f"{unknown_name(what, name, shipped)} Or give a TOML file's path.")
    data = read_toml(path)
    structure(data, kind, str(path))
    return data


@cache
def _shipped(folder: str, name: str) -> JsonObject:
    return freeze_object(read_toml(files("warcoach.games.skirmish") / folder / f"{name}.toml"))


def _deployment(map_: JsonObject, name: str | None) -> JsonObject:
    own: Mapping[str, JsonObject] = map_.get("deployments", {})
    if name is None:
        raise SetupError("the map has no [deployments.NAME]; add one, or give --deployment FILE.")
    return own[name] if name in own else _read("deployment", "", tuple(own), name, Deployment)
