"""A battle in words for a model, and as a drawing for a person."""

from collections.abc import Collection, Iterator, Sequence
from string import ascii_uppercase

from ....domain.frozen import JsonObject
from ....games.skirmish.grid import NAMES, STRIDE, distance
from ....games.skirmish.position import Fighter, Position
from ....games.skirmish.scenario import Melee
from .danger import Danger

MOST_AREAS = 20

_REACH = {"normal": "", "long": " reach 2 only", "natural": " reach 2"}


def setting(facts: JsonObject, position: Position) -> str:
    columns, rows = facts["size"]
    lines = [f"The map runs from A1, top left, to {ascii_uppercase[columns - 1]}{rows}."]
    for name, areas in facts["terrain"].items():
        cut = f" [{len(areas) - MOST_AREAS} more not listed]" * (len(areas) > MOST_AREAS)
        lines.append(f"{name}: {' '.join(areas[:MOST_AREAS])}{cut}")
    lines += [f"{name}: {square}" for name, square in facts["places"].items()]
    roster = sorted(position.fighters, key=lambda f: list(facts["sheets"]).index(f.name))
    for title, ours in (("Your side:", True), ("Enemies:", False)):
        lines += [title, *(_sheet(f) for f in roster if (f.side == position.actor.side) == ours)]
    return "\n".join(lines)


def _sheet(fighter: Fighter) -> str:
    sheet = fighter.sheet
    parts = [f"AC {10 + sheet.armour + sheet.dexterity}", f"speed {fighter.speed}"]
    for weapon in filter(None, (sheet.melee, sheet.ranged)):
        reach = _REACH[weapon.reach] if isinstance(weapon, Melee) else " ranged"
        extra = f"+{weapon.extra}" if weapon.extra else ""
        parts.append(f"{weapon.name} {weapon.bonus:+} {weapon.damage}{extra}{reach}")
    parts += [f"caster level {sheet.magic.level}"] if sheet.magic else []
    return f"{fighter.name}: {', '.join(parts)}"


def situation(facts: JsonObject, position: Position) -> str:
    actor = position.actor
    spells = [f"{spell} {uses}" for spell, uses in actor.spells.items() if uses]
    by_name = sorted(position.fighters, key=lambda f: f.name)
    others = [f for f in by_name if f is not actor and not f.dead]
    earlier = f"[{facts['earlier_events']} not listed] " * bool(facts["earlier_events"])
    later = [*position.fighters[position.turn + 1 :], *position.fighters[: position.turn]]
    lists = {
        "Spells left": ", ".join(spells),
        "Allies": "; ".join(_brief(f) for f in others if f.side == actor.side),
        "Enemies": "; ".join(
            _brief(f) + f", {distance(actor.at, f.at)} away" * f.conscious
            for f in others
            if f.side != actor.side
        ),
        "Threatened by": ", ".join(f.name for f in position.threats(actor, actor.at)),
        "If you stay": exposure(Danger(position).at(actor.at)),
        "Next to act": ", ".join(f.name for f in later if f.conscious),
        "Last turn": "; ".join(facts["last_turn"]),
        "Since then": earlier + " ".join(facts["events"]),
    }
    you = f"Round {position.round}. You are {actor.name} at {NAMES[actor.at]}, {_health(actor)}."
    return "\n".join([you, *(f"{title}: {text}" for title, text in lists.items() if text)])


def exposure(enemies: Collection[str]) -> str:
    """How a square stands that these *enemies* can reach."""
    return f"in reach of {', '.join(sorted(enemies))}" if enemies else "safe"


def _brief(fighter: Fighter) -> str:
    return f"{fighter.name} {NAMES[fighter.at]} {_health(fighter)}"


def _health(fighter: Fighter) -> str:
    return ", ".join([f"{fighter.hp}/{fighter.sheet.hp} hp", *_conditions(fighter)])


def _conditions(fighter: Fighter) -> Iterator[str]:
    if not fighter.conscious:
        yield "dead" if fighter.dead else "stable" if fighter.stable else "dying"
        return
    marked = {
        "one action only": fighter.hp == 0,
        "held": fighter.held,
        "prone": fighter.prone,
        "defending": fighter.defending,
        "ready": fighter.readied,
    }
    yield from (word for word, applies in marked.items() if applies)


def drawing(position: Position, roster: Sequence[Fighter], side: int) -> str:
    """The grid with a key beside it. The fighters of *side* are capitals, and the fallen are x."""
    letters = _letters(roster, side)
    marks = {f.at: "x" for f in roster if not f.conscious}
    marks |= {f.at: letters[f.name] for f in roster if f.conscious}
    rows = position.ground.rows
    lines = ["   " + " ".join(ascii_uppercase[: len(rows[0])])]
    for y, row in enumerate(rows):
        cells = (marks.get(y * STRIDE + x, mark) for x, mark in enumerate(row))
        lines.append(f"{y + 1:>2} {' '.join(cells)}")
    lines += [""] * (len(roster) + 1 - len(lines))
    for number, fighter in enumerate(roster, 1):
        key = f"{letters[fighter.name]} {fighter.name} {_health(fighter)}"
        lines[number] = f"{lines[number]:<{len(lines[0])}}   {key}"
    return "\n".join(lines)


def _letters(roster: Sequence[Fighter], side: int) -> dict[str, str]:
    """The first free letter of each name. The ground already uses T, w and x."""
    letters: dict[str, str] = {}
    for fighter in roster:
        initials = [letter for letter in fighter.name.upper() if letter in ascii_uppercase]
        cased = (c if fighter.side == side else c.lower() for c in [*initials, *ascii_uppercase])
        letters[fighter.name] = next(
            c for c in cased if c not in ("T", "w", "x", *letters.values())
        )
    return letters
