"""One match against Petra, behind CoachedMatch, and what the model is told of it."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from math import dist

from ....domain.advisor.contract import Contract
from ....domain.advisor.plan import Plan
from ....domain.frozen import Json, digest
from ....domain.game import Board, Outcome, Piece, Scene, Step
from ....domain.observation import Observation
from .army import is_outnumbered, is_raided, is_ready
from .bot import ZeroAdBot
from .build_order import FULL_POPULATION, objection, room
from .catalog import CODES, FIGHTERS, RESOURCES, WORKERS
from .engine import TURN_SECONDS, Engine, EngineError
from .labour import gatherers
from .view import GameObject, Memory, Place, View, middle

TURNS_PER_STEP = 10
_CELL_METRES = 8
_DRAW_MARGIN = 0.1
_MOST_DRAWS = 1_000_000
_PILE = 900
_SHORT = 100


class ZeroAdMatch:
    """A match against Petra, as a `CoachedMatch`.

    Takes over *engine*, in which the match has just begun.
    """

    def __init__(self, engine: Engine, contract: Contract, minutes: float) -> None:
        self.contract = contract
        self._engine = engine
        self._limit = minutes * 60
        with engine.awake():
            self._memory = Memory(self._read_view(due=0))
        self._bot = ZeroAdBot(self._memory, self._find_site)
        self._sides: Json = None

    @property
    def game_seconds(self) -> float:
        return self._memory.view.seconds

    @property
    def outcome(self) -> Outcome | None:
        if (state := self._memory.view.state) == "won":
            return Outcome("win", "victory", 1.0)
        if state != "active":
            return Outcome("loss", "victory", -1.0)
        if self.game_seconds < self._limit:
            return None
        ours, theirs = map(_worth, self._full_state())
        margin = round((ours - theirs) / max(ours + theirs, 1), 4)
        if abs(margin) < _DRAW_MARGIN:
            return Outcome("draw", "time", margin)
        return Outcome("win" if margin > 0 else "loss", "time", margin)

    def step(self, plan: Plan | None) -> Step:
        with self._engine.awake():
            step = self._bot.decide(plan)
            self._engine.advance(step.commands, TURNS_PER_STEP)
            view = self._read_view(due=self.game_seconds + TURNS_PER_STEP * TURN_SECONDS)
        self._sides = None
        return Step(step.verdicts, [*step.news, *self._memory.update(view)])

    def observe(self) -> Observation:
        left = {"minutes_left": int((self._limit - self.game_seconds) // 60), **self._bot.facts()}
        return observe(self._memory, self._bot.army.away).with_facts(left)

    def state_hash(self) -> str:
        return digest([self.game_seconds, self._full_state()])[:16]

    def reseed(self, seed: int) -> None:
        self._ask("reseed", random.Random(seed).randint(1, _MOST_DRAWS))

    def board(self) -> Board:
        return Board(self._ask("ground", _CELL_METRES))

    def scene(self) -> Scene:
        sides = self._full_state()
        pieces = [
            _piece(GameObject(**each), side, self._memory.view.size)
            for side in (0, 1)
            for each in sides[side]["things"]
        ]
        gauges = {one: [int(side["stock"][one]) for side in sides] for one in RESOURCES}
        return Scene(pieces, {**gauges, "population": [side["population"] for side in sides]})

    def close(self) -> None:
        self._engine.close()

    def _read_view(self, due: float) -> View:
        view = View.parse(self._engine.ask("look"))
        if abs(view.seconds - due) > TURN_SECONDS / 2:
            raise EngineError("the clock of 0 A.D. jumped: something else is stepping the engine.")
        return view

    def _full_state(self) -> Json:
        """Both sides without fog. It never reaches the bot or the observation."""
        if self._sides is None:
            self._sides = self._ask("truth")
        return self._sides

    def _ask(self, name: str, *arguments: Json) -> Json:
        with self._engine.awake():
            return self._engine.ask(name, *arguments)

    def _find_site(self, template: str, places: Sequence[Place]) -> Place | None:
        found: Place | None = self._engine.ask("site", template, places)
        return found


def _worth(side: Json) -> float:
    return float(sum(each["worth"] * each["health"] for each in side["things"]))


def _piece(each: GameObject, side: int, size: float) -> Piece:
    return Piece(
        id=each.id,
        label=each.code,
        kind="building" if each.building else "unit" if each.code in FIGHTERS else "worker",
        side=side,
        x=each.at[0] / _CELL_METRES,
        y=(size - each.at[1]) / _CELL_METRES,
        radius=max(each.radius, 2) / _CELL_METRES,
        health=each.health,
        sight=each.sight / _CELL_METRES,
        seen_by=(side,) if each.in_fog else (0, 1),
    )


def observe(memory: Memory, away: Sequence[GameObject]) -> Observation:
    view = memory.view
    workers = {unit.id for unit in view.own(*WORKERS)} - {unit.id for unit in away}
    contact = memory.last_contact
    facts = {
        "minute": int(view.seconds // 60),
        "phase": view.phase,
        # As text, since a small model copies {"food": 300} into its worker counts.
        "stock": ", ".join(f"{view.stock[one]} {one}" for one in RESOURCES),
        "population": f"{view.population} of {view.housing}",
        "gathering": {one: gatherers(view)[one] for one in RESOURCES},
        "buildings": _tally([one for one in view.buildings if one.finished]),
        "making": view.making,
        "army": _tally(view.own(*FIGHTERS)),
        "army_at": _whereabouts(memory, away),
        "enemy_army": None if contact is None else _tally(memory.fighters),
        "enemy_seen": "never" if contact is None else f"{view.seconds - contact:.0f} s ago",
        "enemy_buildings": _tally(memory.buildings) or None,
        "raiders": len(memory.raiders),
        "alerts": list(_alerts(memory)),
    }
    return Observation(
        facts,
        options={"priority": [code for code in CODES if objection(view, code) is None]},
        totals={"workers": len(workers)},
    )


def _tally(objects: Sequence[GameObject]) -> Counter[str]:
    return Counter(each.code for each in objects)


def _whereabouts(memory: Memory, away: Sequence[GameObject]) -> str:
    if not away:
        return "home"
    return "enemy base" if dist(middle(away), memory.enemy_home) < 120 else "on the march"


def _alerts(memory: Memory) -> Iterator[str]:
    view = memory.view
    if is_raided(memory):
        yield "our base is under attack"
    if is_outnumbered(memory):
        yield "the enemy's army is larger"
    elif is_ready(view):
        yield "our army is strong and ready"
    if room(view) <= 2 and view.population < FULL_POPULATION and not view.making["house"]:
        yield "we need houses"
    most = max(RESOURCES, key=view.stock.__getitem__)
    if view.stock[most] >= _PILE:
        yield f"too much {most}"
        yield from (f"short of {one}" for one in RESOURCES if view.stock[one] < _SHORT)
