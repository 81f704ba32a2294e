"""The view of a battle: sparse facts from which the position can be rebuilt, and nothing more."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

import attrs

from ....domain.errors import SetupError
from ....domain.frozen import Json, JsonObject, freeze_object
from ....domain.structuring import structure
from ....games.skirmish.grid import NAMES, SQUARES, STRIDE, Square
from ....games.skirmish.ground import LEGEND, Ground, ground_of
from ....games.skirmish.position import Fighter, Position
from ....games.skirmish.scenario import Character

VERSION = 1
MOST_EVENTS = 4  # but each fighter's latest fall or death is always told

_FEATURES = {
    f"height {cell.height}" if cell.height else cell.terrain.value: mark
    for mark, cell in LEGEND.items()
    if mark != "."
}
_CONDITIONS = [field.name for field in attrs.fields(Fighter) if field.default in (False, "")]


def fixed_facts(
    ground: Ground, places: Mapping[str, str], fighters: Sequence[Fighter]
) -> JsonObject:
    """What never changes in a battle."""
    terrain = {name: list(_rectangles(ground, mark)) for name, mark in _FEATURES.items()}
    return freeze_object(
        {
            "version": VERSION,
            "size": [len(ground.rows[0]), len(ground.rows)],
            "terrain": {name: areas for name, areas in terrain.items() if areas},
            "places": {name: square.strip().upper() for name, square in places.items()},
            "sheets": {fighter.name: _sheet(fighter.sheet) for fighter in fighters},
        }
    )


def _sheet(character: Character) -> JsonObject:
    """Without defaults, and without the name and the spells, which a fighter's state holds."""
    sheet = attrs.asdict(character, filter=lambda field, value: value != field.default)
    del sheet["name"]
    if character.magic:
        sheet["magic"]["spells"] = {}
    return sheet


def changing_facts(
    position: Position, last_turn: Sequence[str], events: Sequence[str]
) -> JsonObject:
    grave = (at for at, event in enumerate(events) if event.endswith((" falls.", " dies.")))
    falls = list({events[at].rpartition(" ")[0]: at for at in grave}.values())
    others = [at for at in reversed(range(len(events))) if at not in falls]
    told = [events[at] for at in sorted(falls + others[: max(0, MOST_EVENTS - len(falls))])]
    return {
        "round": position.round,
        "actor": position.actor.name,
        "fighters": [_state(fighter) for fighter in position.fighters],
        "last_turn": last_turn,
        "events": told,
        "earlier_events": len(events) - len(told),
    }


def _state(fighter: Fighter) -> JsonObject:
    rare = {name: getattr(fighter, name) for name in (*_CONDITIONS, "spells")}
    return {
        "name": fighter.name,
        "side": fighter.side,
        "at": NAMES[fighter.at],
        "hp": fighter.hp,
        **({} if fighter.post == fighter.at else {"post": NAMES[fighter.post]}),
        **{name: value for name, value in rare.items() if value},
    }


def position_in(facts: JsonObject) -> Position:
    """The position at the start of the actor's turn."""
    if facts.get("version") != VERSION:
        raise SetupError(f"this is not a version {VERSION} view of a skirmish")
    fighters = []
    for state in facts["fighters"]:
        squares = {"at": SQUARES[state["at"]], "post": SQUARES[state.get("post", state["at"])]}
        sheet = _character(facts["sheets"][state["name"]])
        fighters.append(Fighter(**{**state, **squares}, sheet=sheet))
    turn = [fighter.name for fighter in fighters].index(facts["actor"])
    return Position(_ground(facts["size"], facts["terrain"]), fighters, turn, facts["round"])


@lru_cache(maxsize=256)
def _character(sheet: JsonObject) -> Character:
    return structure({**sheet, "name": "fighter"}, Character)


@lru_cache(maxsize=16)
def _ground(size: Json, terrain: Json) -> Ground:
    marks = {
        square: _FEATURES[name]
        for name, areas in terrain.items()
        for area in areas
        for square in _between(SQUARES[area.split(":")[0]], SQUARES[area.split(":")[-1]])
    }
    columns, rows = size
    return ground_of(
        tuple("".join(marks.get(y * STRIDE + x, ".") for x in range(columns)) for y in range(rows))
    )


def _between(first: Square, last: Square) -> list[Square]:
    rows = range(first // STRIDE, last // STRIDE + 1)
    columns = range(first % STRIDE, last % STRIDE + 1)
    return [y * STRIDE + x for y in rows for x in columns]


def _rectangles(ground: Ground, mark: str) -> Iterator[str]:
    """The squares with this mark, as areas such as "H1:I5"."""
    left = {square for square, cell in ground.cells.items() if cell == LEGEND[mark]}
    while left:
        first = last = min(left)
        while last + 1 in left:
            last += 1
        while left.issuperset(_between(first, last + STRIDE)):
            last += STRIDE
        left.difference_update(_between(first, last))
        yield NAMES[first] if first == last else f"{NAMES[first]}:{NAMES[last]}"
