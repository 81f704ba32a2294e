"""The opponents `level-1` to `level-5`: the reference bot, with a person's weaknesses."""

from collections.abc import Mapping

import attrs

from ....games.rts import Game, Unit
from ..warcraft.bot import ReferenceBot, Style
from ..warcraft.bot.reflexes import Reflexes

HOPELESS_ODDS = 99.0


@attrs.frozen(kw_only=True)
class Handicap:
    """How a bot falls short of its best. The defaults change nothing.

    Args:
        base_seconds: The least time between two looks at its base, to buy and to assign workers.
        unspent: The share of the gold that it mines and never spends.
        first_attack: The game second before which it does not choose to attack.
        micro: Whether it focuses fire, pulls the wounded back and casts spells.
    """

    base_seconds: int = 0
    unspent: float = 0.0
    first_attack: int = 0
    micro: bool = True


LEVELS: Mapping[str, Handicap] = {
    "level-1": Handicap(base_seconds=10, unspent=0.32, first_attack=480, micro=False),
    "level-2": Handicap(base_seconds=8, unspent=0.21, first_attack=360, micro=False),
    "level-3": Handicap(base_seconds=6, unspent=0.09, first_attack=240, micro=False),
    "level-4": Handicap(base_seconds=4, unspent=0.14),
    "level-5": Handicap(),
}


class HandicappedBot(ReferenceBot):
    """Plays a *style* under a *handicap*. It has the same units, prices and sight as any player."""

    def __init__(self, style: Style, handicap: Handicap) -> None:
        if handicap.first_attack:
            attack = max(style.attack, handicap.first_attack)
            style = attrs.evolve(style, attack=attack, pounce=HOPELESS_ODDS)
        super().__init__(style)
        self._handicap = handicap
        self._next_look = 0

    def on_start(self, g: Game) -> None:
        super().on_start(g)
        if not self._handicap.micro:
            self._reflexes = _NoReflexes(g, self._base, self._army, self.roster)

    def _run_base(self, g: Game) -> None:
        if self._beat < self._next_look:
            return
        self._next_look = self._beat + self._handicap.base_seconds
        if stock := g.resources():
            forgotten = int(self._handicap.unspent * stock["gold_gathered"])
            self._base.gold = max(0, self._base.gold - forgotten)
        super()._run_base(g)


class _NoReflexes(Reflexes):
    def react(self, enemies: list[Unit], *, fleeing: bool) -> None:
        pass
