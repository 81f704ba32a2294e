"""Maps: the file format, its checks, and the maps that ship."""

import difflib
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from importlib.resources.abc import Traversable
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import attrs

from .ground import Ground, Point, Rect, distance
from .tables import DATA, UNITS

FORMAT_VERSION = 1
MAX_FILE_BYTES = 100_000
MAX_ENTRIES = 64  # in each list of a map file
SIZE_STEP, MIN_SIZE, MAX_SIZE = 256, 4096, 16384
HOME_MINE_RANGE = 900
MAP_NAMES = tuple(sorted(Path(file.name).stem for file in (DATA / "maps").iterdir()))
_KEYS = ("version", "name", "size", "mirror", "starts", "mines", "camps", "cliffs", "forests")
_HALL_SIZE, _MINE_SIZE = UNITS["htow"].size, UNITS["ngol"].size


class MapError(ValueError):
    """A map cannot be used. The message names the file, the key and what would work."""


class Mine(NamedTuple):
    x: float
    y: float
    gold: int


class Camp(NamedTuple):
    x: float
    y: float
    level: int  # the sum of its creeps' levels


@attrs.frozen(cache_hash=True)
class GameMap:
    """A map as written. With `mirror`, each entry also stands turned half round the centre."""

    name: str
    size: tuple[int, int]
    mirror: bool
    _starts: tuple[Point, ...]
    _mines: tuple[Mine, ...]
    _camps: tuple[Camp, ...]
    _cliffs: tuple[Rect, ...]
    _forests: tuple[Rect, ...]

    @property
    def starts(self) -> list[Point]:
        return [(x, y) for start in self._starts for x, y in self.copies(*start)]

    @property
    def mines(self) -> list[Mine]:
        return [Mine(*at, gold) for x, y, gold in self._mines for at in self.copies(x, y)]

    @property
    def camps(self) -> list[Camp]:
        return [Camp(*at, level) for x, y, level in self._camps for at in self.copies(x, y)]

    @property
    def ground(self) -> Ground:
        cliffs, forests = self._mirrored(self._cliffs), self._mirrored(self._forests)
        return _shared_ground(self.size, cliffs, forests, self._starts[0])

    def copies(self, x: float, y: float) -> list[Point]:
        return [(x, y), (0.0 - x, 0.0 - y)] if self.mirror and (x or y) else [(x, y)]

    def to_dict(self) -> dict[str, Any]:
        """The plain data that `parse_map` turns back into this map."""
        return {
            "version": FORMAT_VERSION,
            "name": self.name,
            "size": list(self.size),
            "mirror": self.mirror,
            "starts": [list(start) for start in self._starts],
            "mines": [{"at": [x, y], "gold": gold} for x, y, gold in self._mines],
            "camps": [{"at": [x, y], "level": level} for x, y, level in self._camps],
            "cliffs": [list(rect) for rect in self._cliffs],
            "forests": [list(rect) for rect in self._forests],
        }

    def _mirrored(self, rects: tuple[Rect, ...]) -> tuple[Rect, ...]:
        turned = tuple((-right, -top, -left, -low) for left, low, right, top in rects)
        return rects + turned if self.mirror else rects


# Matches on one map share its ground, and so the routes already found.
_shared_ground = lru_cache(maxsize=8)(Ground)


def load_map(name_or_path: str | PathLike[str]) -> GameMap:
    """Read a map that ships, by name, or a TOML file."""
    if name_or_path in MAP_NAMES:
        return _shipped_map(str(name_or_path))
    return _read_file(Path(name_or_path), name_or_path)


@cache
def _shipped_map(name: str) -> GameMap:
    return _read_file(DATA / "maps" / f"{name}.toml", name)


def _read_file(file: Path | Traversable, name_or_path: str | PathLike[str]) -> GameMap:
    if not file.is_file():
        raise MapError(
            f"There is no map {str(name_or_path)!r}. "
            f"Give the path of a TOML file, or one of: {', '.join(MAP_NAMES)}."
        )
    if isinstance(file, Path) and file.stat().st_size > MAX_FILE_BYTES:
        raise MapError(f"{file}: a map file may have at most {MAX_FILE_BYTES:,} bytes.")
    try:
        data = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        raise MapError(f"{file}: this is not UTF-8 text. Save it as UTF-8.") from error
    except (OSError, ValueError, RecursionError) as error:
        raise MapError(f"{file}: {error}") from error
    return parse_map({"name": Path(file.name).stem, **data}, source=str(file))


def parse_map(data: Mapping[str, Any], source: str = "map") -> GameMap:
    """Check plain data in the shape of a map file. Errors begin with *source*."""
    try:
        game_map = _read(data)
        _check_layout(game_map)
    except MapError as error:
        raise MapError(f"{source}: {error}") from None
    return game_map


def _read(data: Mapping[str, Any]) -> GameMap:
    _check_keys(data, "the map", _KEYS, required=("size", "starts", "mines"))
    if data.get("version", FORMAT_VERSION) != FORMAT_VERSION:
        raise MapError(f"version is {data['version']!r}; this release reads {FORMAT_VERSION}.")
    name, mirror = data.get("name", "unnamed"), data.get("mirror", False)
    if not isinstance(name, str) or not name.isprintable():
        raise MapError(f"name is {name!r}; it must be one line of text.")
    if not isinstance(mirror, bool):
        raise MapError(f"mirror is {mirror!r}; it must be true or false.")
    width, height = _numbers(data["size"], "size", "width, height")
    if any(side % SIZE_STEP or not MIN_SIZE <= side <= MAX_SIZE for side in (width, height)):
        raise MapError(
            f"size is {data['size']}; each side must be a multiple of {SIZE_STEP} "
            f"from {MIN_SIZE} to {MAX_SIZE}."
        )
    return GameMap(
        name,
        (int(width), int(height)),
        mirror,
        tuple(_point(*entry) for entry in _entries(data, "starts")),
        tuple(Mine(*_site(*e, "gold", 1_000_000, 12_500)) for e in _entries(data, "mines")),
        tuple(Camp(*_site(*entry, "level", 30)) for entry in _entries(data, "camps")),
        tuple(_rect(*entry) for entry in _entries(data, "cliffs")),
        tuple(_rect(*entry) for entry in _entries(data, "forests")),
    )


def _check_keys(table: object, where: str, known: Sequence[str], required: Sequence[str]) -> None:
    if not isinstance(table, Mapping):
        raise MapError(f"{where} is {table!r}; it must be a table with: {', '.join(known)}.")
    for key in table:
        if key not in known:
            nearest = difflib.get_close_matches(str(key).lower(), known, n=1, cutoff=0)[0]
            raise MapError(f"{where} has the unknown key {key!r}. Did you mean {nearest!r}?")
    for key in required:
        if key not in table:
            raise MapError(f"{where} lacks the key {key!r}.")


def _entries(data: Mapping[str, Any], key: str) -> Iterator[tuple[Any, str]]:
    entries = data.get(key, [])
    if not isinstance(entries, list) or len(entries) > MAX_ENTRIES:
        raise MapError(f"{key} must be a list of at most {MAX_ENTRIES} entries.")
    return ((entry, f"entry {number} of {key}") for number, entry in enumerate(entries, 1))


def _numbers(value: object, where: str, names: str) -> list[float]:
    if (
        not isinstance(value, list)
        or len(value) != len(names.split(","))
        or not all(type(number) in (int, float) and abs(number) < 1e6 for number in value)
    ):
        raise MapError(f"{where} is {value!r}; it must be the numbers [{names}].")
    return [float(number) for number in value]


def _point(value: object, where: str) -> Point:
    x, y = _numbers(value, where, "x, y")
    return x, y


def _rect(value: object, where: str) -> Rect:
    x1, y1, x2, y2 = _numbers(value, where, "x1, y1, x2, y2")
    return min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)


def _site(
    table: Any, where: str, key: str, most: int, default: int | None = None
) -> tuple[float, float, int]:
    _check_keys(table, where, ("at", key), required=("at",) if default else ("at", key))
    amount = table.get(key, default)
    if type(amount) not in (int, float) or not 1 <= amount <= most or amount % 1:
        raise MapError(f"{where} has {key} = {amount!r}; give a whole number from 1 to {most}.")
    return *_point(table["at"], f"'at' in {where}"), int(amount)


def _check_layout(game_map: GameMap) -> None:
    starts, mines = game_map.starts, game_map.mines
    if len(starts) != 2 or distance(*starts[0], *starts[1]) < 2048:
        raise MapError("starts must give two points 2048 or more apart (or one, with mirror).")
    places = [
        *(("start", x, y, _HALL_SIZE) for x, y in starts),
        *(("mine", x, y, _MINE_SIZE) for x, y, _ in mines),
        *(("camp", x, y, _MINE_SIZE) for x, y, _ in game_map.camps),
    ]
    for index, (what, x, y, size) in enumerate(places):
        where = f"the {what} at [{x:g}, {y:g}]"
        if any(2 * abs(at) + size > side for at, side in zip((x, y), game_map.size, strict=True)):
            raise MapError(f"{where} is off the map, whose centre is [0, 0].")
        if not game_map.ground.fits(x, y, size):
            raise MapError(f"{where} needs {size} x {size} of open ground that units can walk to.")
        for other, other_x, other_y, other_size in places[:index]:
            if 2 * max(abs(x - other_x), abs(y - other_y)) < size + other_size:
                raise MapError(f"{where} overlaps the {other} at [{other_x:g}, {other_y:g}].")
    for x, y in starts:
        if all(distance(x, y, mine.x, mine.y) > HOME_MINE_RANGE for mine in mines):
            raise MapError(f"the start at [{x:g}, {y:g}] needs a mine within {HOME_MINE_RANGE}.")
