"""0 A.D. 0.0.26 against its own Petra AI, behind GameFacade."""

from collections.abc import Mapping
from contextlib import ExitStack

import attrs

from ....domain.errors import SetupError, check_name, chosen_name
from ....domain.frozen import Json, JsonObject
from ....domain.game import GameInfo, Setup
from ....domain.structuring import structure
from ...storage.contracts import load_contract
from .catalog import FOR_THE_BRIDGE
from .engine import Engine, loopback_address
from .match import ZeroAdMatch

# Land maps only, as the bot has no ships. A name that the engine lacks would abort it.
MAPS = ("mainland", "continent")
OPPONENTS = ("petra-3", "petra-0", "petra-1", "petra-2", "petra-4", "petra-5")
RACES = ("athen", "gaul", "mace", "rome", "spart")
ENEMY_RACES = (*RACES, "brit", "cart", "han", "iber", "kush", "maur", "pers", "ptol", "sele")
BEHAVIOURS = ("balanced", "aggressive", "defensive")
SIZES = (128, 192, 256)
DEFAULT_MINUTES = 40.0


@attrs.frozen(kw_only=True)
class _Options:
    """What `--set` may change in a match of 0 A.D."""

    race: str = "athen"
    enemy_race: str = "spart"
    behaviour: str = BEHAVIOURS[0]
    size: int = 192
    attach: str | None = attrs.field(
        default=None, converter=attrs.converters.optional(loopback_address)
    )


class ZeroAdGame:
    """The `GameFacade` of 0 A.D. Each match runs in a real engine."""

    info = GameInfo(name="0ad", view_version="2", maps=MAPS, opponents=OPPONENTS, observe_every=4)

    def resolve(self, setup: Setup) -> Setup:
        if setup.deployment:
            raise SetupError("0ad has no deployments.")
        options = structure(setup.options, _Options, "the options of 0ad")
        check_name("size", options.size, SIZES, "0ad")
        options = attrs.evolve(
            options,
            race=chosen_name("race", options.race, RACES, "0ad"),
            enemy_race=chosen_name("enemy race", options.enemy_race, ENEMY_RACES, "0ad"),
            behaviour=chosen_name("behaviour", options.behaviour, BEHAVIOURS, "0ad"),
        )
        return attrs.evolve(
            setup,
            map=chosen_name("map", setup.map or MAPS[0], MAPS, "0ad"),
            opponent=chosen_name("opponent", setup.opponent or OPPONENTS[0], OPPONENTS, "0ad"),
            minutes=setup.minutes or DEFAULT_MINUTES,
            options=attrs.asdict(options, filter=lambda _, value: value is not None),
        )

    def start(self, setup: Setup, inputs: Mapping[int, Json] | None = None) -> ZeroAdMatch:
        contract = load_contract("0ad")
        # With inputs the setup is a replay's, and a file does not choose where we connect.
        engine = Engine(setup.options.get("attach") if inputs is None else None)
        with ExitStack() as on_failure:
            on_failure.callback(engine.close)
            engine.begin(_engine_settings(setup), setup.side + 1, FOR_THE_BRIDGE)
            match = ZeroAdMatch(engine, contract, setup.minutes or DEFAULT_MINUTES)
            on_failure.pop_all()
        return match


def _engine_settings(setup: Setup) -> JsonObject:
    """The seed places players 1 and 2, so the two sides of a seed swap start positions."""
    options, seed = setup.options, setup.seed % 2**32
    players = [
        {"Civ": options["race"], "AI": "", "Team": -1},
        {
            "Civ": options["enemy_race"],
            "AI": "petra",
            "AIDiff": int((setup.opponent or OPPONENTS[0]).removeprefix("petra-")),
            "AIBehavior": options["behaviour"],
            "Team": -1,
        },
    ]
    scripts = ("TriggerHelper", "ConquestCommon", "Conquest")
    return {
        "mapType": "random",
        "map": f"maps/random/{setup.map}",
        "script": f"{setup.map}.js",
        "settings": {
            "mapType": "random",
            "Size": options["size"],
            "Seed": seed,
            "AISeed": seed,
            "Biome": "generic/temperate",
            "CircularMap": True,
            "CheatsEnabled": False,
            "PopulationCap": 300,
            "VictoryConditions": ["conquest"],
            # Without these, a player who has lost everything plays on.
            "TriggerScripts": [f"scripts/{name}.js" for name in scripts],
            "PlayerData": players[::-1] if setup.side else players,
        },
    }
