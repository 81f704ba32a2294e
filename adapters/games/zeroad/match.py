"""One match against Petra, behind CoachedMatch."""

import random
from collections.abc import Sequence

from ....domain.advisor.contract import Contract
from ....domain.advisor.plan import Plan
from ....domain.frozen import Json, digest
from ....domain.game import Board, Outcome, Piece, Scene, Step
from ....domain.observation import Observation
from .bot import ZeroAdBot
from .catalog import FIGHTERS, RESOURCES
from .engine import TURN_SECONDS, Engine, EngineError
from .memory import Memory
from .observation import observe
from .view import GameObject, Place, View

TURNS_PER_STEP = 10
_CELL_METRES = 8
_DRAW_MARGIN = 0.1
_MOST_DRAWS = 1_000_000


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
        state = self._memory.view.state
        if state != "active":
            return (
                Outcome("win", "victory", 1.0)
                if state == "won"
                else Outcome("loss", "victory", -1.0)
            )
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
