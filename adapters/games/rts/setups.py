"""What a setup may say for the RTS, its defaults, and the files that it names."""

import hashlib
import logging
import re
from contextlib import suppress
from functools import cache
from pathlib import Path

import attrs

from ....domain.draws import RANDOM, drawn
from ....domain.errors import SetupError, chosen_name, known_name, unknown_name
from ....domain.frozen import JsonObject
from ....domain.game import Setup
from ....domain.structuring import structure
from ....games.rts import MAP_NAMES, RACES, GameMap, MapError, load_map, parse_map
from ....games.rts.api.loader import MAX_FILE_BYTES
from ....games.rts.match import MAX_MINUTES
from ...storage.code import imported_by
from ...storage.constants import Constants
from ...storage.paths import failing_as, user_path
from .levels import LEVELS

log = logging.getLogger("warcoach")

MIXED = ("rush", "expand", "tech")
OPPONENTS = ("rules", *MIXED, "mixed", *LEVELS, "idle")
DRAWS = {"map": MAP_NAMES, "race": tuple(RACES), "enemy_race": tuple(RACES)}
DEFAULT_MINUTES = 30.0
BOT_OPTIONS = ("bot", "enemy_bot")  # by player
_RACE_FLAGS = ("--race", "--enemy-race")
_DAY = 86_400


@attrs.frozen(kw_only=True)
class Options:
    """*vetoes*, *full_sight* and *constant* are the served player's, unlike *tick_limit*."""

    race: str = "human"
    enemy_race: str = "orc"
    bot: str | None = None
    enemy_bot: str | None = None
    vetoes: bool = True
    full_sight: bool = False
    tick_limit: float | None = None
    constant: JsonObject | None = None


def options_of(setup: Setup) -> Options:
    options: Options = structure(setup.options, Options, "options of the rts game")
    return options


def resolve(setup: Setup) -> Setup:
    setup = drawn(setup, DRAWS)
    options = options_of(setup)
    race = chosen_name("race", options.race, [*RACES, RANDOM])
    enemy_race = chosen_name("race", options.enemy_race, [*RACES, RANDOM])
    options = attrs.evolve(options, race=race, enemy_race=enemy_race)
    opponent = chosen_name("opponent", setup.opponent or OPPONENTS[0], OPPONENTS)
    if setup.deployment is not None:
        raise SetupError("the rts game has no deployments; the side picks a start position")
    if (setup.minutes or 0) > MAX_MINUTES:
        raise SetupError(f"an rts match lasts at most {MAX_MINUTES} minutes")
    if options.tick_limit is not None and not 0 < options.tick_limit <= _DAY:
        raise SetupError(f"the tick limit must be above 0 and at most {_DAY:,} seconds")
    if options.enemy_bot and opponent != OPPONENTS[0]:
        raise SetupError(f"give an enemy bot file or the opponent {setup.opponent!r}, not both")
    map_name = known_name(setup.map or MAP_NAMES[0], MAP_NAMES)
    files = {} if map_name in MAP_NAMES else {"map": _map_file(map_name, setup.files)}
    for name, plays, flag in zip(BOT_OPTIONS, (race, enemy_race), _RACE_FLAGS, strict=True):
        if path := getattr(options, name):
            files[name] = _stored(setup.files, name, path) or _bot_file(path)
            if files[name] is not setup.files.get(name):  # A replay's path is not to be opened.
                _warn_of_race(files[name]["path"], plays, flag)
    if options.constant and not options.bot:
        raise SetupError("--constant is for a bot of your own. Name its file with --bot.")
    if options.constant and files["bot"] is not setup.files.get("bot"):  # It was not resolved yet.
        constant = Constants(Path(files["bot"]["path"])).checked(options.constant)
        options = attrs.evolve(options, constant=constant)
    return attrs.evolve(
        setup,
        map=map_name,
        opponent=opponent,
        minutes=setup.minutes or DEFAULT_MINUTES,
        options={key: value for key, value in attrs.asdict(options).items() if value is not None},
        files=files,
    )


def map_of(setup: Setup) -> GameMap:
    try:
        if "map" in setup.files:
            return parse_map(setup.files["map"].get("content"), str(setup.map))
        return load_map(setup.map or MAP_NAMES[0])
    except MapError as error:
        raise SetupError(str(error)) from None


def style_of(setup: Setup) -> str:
    """The opponent's style. `mixed` and the levels take each of the three in turn, by seed."""
    mixes = setup.opponent == "mixed" or setup.opponent in LEVELS
    return MIXED[setup.seed % len(MIXED)] if mixes else str(setup.opponent)


def unchanged_bot(stored: JsonObject) -> str:
    """The path of a bot file, if it still holds what it did when the setup was resolved."""
    path = str(stored.get("path"))
    if _bot_file(path)["sha256"] != stored.get("sha256"):
        raise SetupError(f"{path} has changed since this match was set up. Start a new match.")
    return path


def _stored(files: JsonObject, name: str, source: str) -> JsonObject | None:
    entry = files.get(name)
    return entry if isinstance(entry, dict) and entry.get("source") == source else None


def _map_file(source: str, files: JsonObject) -> JsonObject:
    if stored := _stored(files, "map", source):
        return stored
    path = user_path(source)
    if not path.suffix and len(path.parts) == 1 and not path.is_file():
        raise SetupError(f"{unknown_name('map', source, MAP_NAMES)} Or give a TOML file's path.")
    try:
        return {"source": source, "content": load_map(path).to_dict()}
    except MapError as error:
        raise SetupError(str(error)) from None


def _bot_file(source: str) -> JsonObject:
    """Only the path and a hash: code is never copied into a replay."""
    path = user_path(source).resolve()
    with failing_as(f"the bot file {source} cannot be read"), path.open("rb") as file:
        code = file.read(MAX_FILE_BYTES + 1)
    if len(code) > MAX_FILE_BYTES:
        raise SetupError(f"{source}: a bot file may have at most {MAX_FILE_BYTES:,} bytes.")
    return {"source": source, "path": str(path), "sha256": hashlib.sha256(code).hexdigest()}


@cache
def _warn_of_race(script: str, race: str, flag: str) -> None:
    """Once, if the bot's files name the worker of just one race, and it plays as another."""
    with suppress(OSError):
        files = [Path(script), *imported_by(Path(script)).values()]
        words = set(re.findall(rb"\b\w{4}\b", b" ".join(map(Path.read_bytes, files))))
        named = [name for name, one in RACES.items() if one.worker.encode() in words]
        if len(named) == 1 and race not in named:
            log.warning(
                f"{files[0].name} names only the worker of {named[0]}, but plays as {race}. "
                f"If it was written for {named[0]}, add {flag} {named[0]}"
            )
