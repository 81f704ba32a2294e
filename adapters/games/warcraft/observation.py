"""Observe a match through OpenWar3's `Game`, with nothing that only the simulated game has."""

from collections import deque
from operator import sub

from ....domain.observation import Observation
from ....games.rts import Event, Game
from .describe import News, describe
from .offers import RealGameOffers
from .situation import Memory, Situation

EVENT_KINDS = frozenset({"unit.died", "production.done"})
_LOOK_EVERY_SECONDS = 2.0
_INCOME_LOOKS = 16  # half a minute


class Observer:
    """What a Warcraft III coach sees, read from an OpenWar3 `Game`.

    Call `tick` each tick, `note` for each event, and `observe` when the advisor asks for it. It
    gives no order, and never calls `events()`, which would take them from the bot.

    Args:
        g: The game.
    """

    def __init__(self, g: Game) -> None:
        self._g = g
        self.memory = Memory(g)
        self._real_offers = RealGameOffers(g)
        self._news = News()
        self._gathered: deque[tuple[float, int, int]] = deque(maxlen=_INCOME_LOOKS)

    def tick(self) -> None:
        g, memory = self._g, self.memory
        if (now := g.clock()) is None or 0 <= now - memory.looked < _LOOK_EVERY_SECONDS:
            return
        if now < memory.looked:  # a new game
            self.memory = memory = Memory(g)
            self._gathered.clear()
        memory.looked = now
        memory.heroes |= {unit.type: unit for unit in g.my_army() or () if unit.is_hero}
        if stock := g.resources():
            self._gathered.append((now, stock["gold_gathered"], stock["lumber_gathered"]))
        memory.workforce.look(now)
        memory.mines.look()

    def note(self, event: Event) -> None:
        if event.kind not in EVENT_KINDS:
            return
        me = self._g.me()
        self._news.note(event, me)
        if event.kind != "unit.died" or not event.handle or not event.type:
            return
        if event.type == "ngol":
            self.memory.mines.forget(event.handle)
        elif event.owner == me:
            self.memory.workforce.forget(event.handle)

    def observe(self) -> Observation:
        """Changes nothing. Of the reads that wait for the game it makes two, and one a mine."""
        now = Situation(self._g, self.memory)
        return describe(now, self._news, self._income(), self._real_offers.now(now.own))

    def _income(self) -> dict[str, int] | None:
        """Gold and lumber a minute, lately."""
        if len(self._gathered) < 2:
            return None
        seconds, gold, lumber = map(sub, self._gathered[-1], self._gathered[0])
        tens = 6 / seconds
        return {"coins": 10 * round(gold * tens), "wood": 10 * round(lumber * tens)}
