"""The few moments of a match that deserve a line, as a spectator sees them."""

from ....games.rts import UNITS, Game
from ....games.rts.api.values import is_finished, target_of
from ..warcraft.bot.measures import food_of, within

QUIET_SECONDS = 45  # before another battle or raid is news
BATTLE_FOOD = 10


class Highlights:
    def __init__(self, ours: Game, theirs: Game) -> None:
        self._sides = {"we": ours, "the enemy": theirs}
        self._owned = {who: self._landmarks(g) for who, g in self._sides.items()}
        self._last_heard: dict[str, float] = {}

    def news(self) -> list[str]:
        lines = []
        for who, g in self._sides.items():
            before, now = self._owned[who], self._landmarks(g)
            if now == before:
                continue
            self._owned[who] = now
            lines += [
                f"{who} {_gain(code)}" for addr, code in now.items() if before.get(addr) != code
            ]
            lines += [f"{who} lost the {UNITS[c].name}" for a, c in before.items() if a not in now]
        return lines + self._fighting()

    def _landmarks(self, g: Game) -> dict[int, str]:
        notable = (*g.my_buildings(_LANDMARKS), *g.my_heroes())
        return {unit.addr: unit.type for unit in notable if is_finished(unit)}

    def _fighting(self) -> list[str]:
        ours, theirs = self._sides.values()
        lines = self._raid("our base is under attack", ours)
        lines += self._raid("we attack the enemy's base", theirs)
        foes = {unit.addr for unit in ours.enemies(fighters_only=True)}
        if foes and (front := next((u for u in ours.my_army() if target_of(u) in foes), None)):
            us, them = (food_of(within(g.my_army(), front, 1500)) for g in (ours, theirs))
            if min(us, them) >= BATTLE_FOOD and self._is_news("battle", ours):
                lines.append(f"battle: our {us} food against their {them}")
        return lines

    def _raid(self, line: str, victim: Game) -> list[str]:
        raiders = victim.enemies(fighters_only=True)
        if food_of(raiders) < BATTLE_FOOD:
            return []
        near = (within(raiders, hall, 1100) for hall in victim.my_buildings(_LANDMARKS))
        raided = any(food_of(units) >= BATTLE_FOOD for units in near)
        return [line] if raided and self._is_news(line, victim) else []

    def _is_news(self, topic: str, g: Game) -> bool:
        last, self._last_heard[topic] = self._last_heard.get(topic), g.clock()
        return last is None or g.clock() - last > QUIET_SECONDS


_LANDMARKS = frozenset(code for code, kind in UNITS.items() if kind.role == "hall") | {"ugol"}


def _gain(code: str) -> str:
    kind = UNITS[code]
    if kind.is_hero:
        return f"fielded the {kind.name}"
    return f"reached tier {kind.tier}" if kind.tier > 1 else f"expanded with a {kind.name}"
