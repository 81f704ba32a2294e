"""Recent events, as a few short phrases."""

from collections import Counter, deque
from collections.abc import Collection

from ....games.rts import Event
from .catalog import NAME
from .unit_types import role

RECENT_SECONDS = 40
MOST_PHRASES = 3
CREEPS = 12
_VERBS = ("lost", "killed", "finished")


class News:
    def __init__(self) -> None:
        self._events: deque[tuple[float, str, str]] = deque(maxlen=200)

    def note(self, event: Event, me: int | None) -> None:
        """Events cover every player, so the enemy's production must be left out."""
        if me is None or event.owner is None or event.clock is None:
            return
        if event.kind == "production.done":
            if event.owner == me and event.done_code and event.done_kind != "training":
                self._events.append((event.clock, "finished", event.done_code))
        elif event.type and role(event.type) != "summon" and event.owner <= CREEPS:
            what = "creeps" if event.owner == CREEPS else event.type
            self._events.append((event.clock, "lost" if event.owner == me else "killed", what))

    def recent(self, now: float | None, living_heroes: Collection[str]) -> list[str]:
        """Losses first. The death of a hero that still lives was that of its mirror image."""
        counts = Counter(
            (verb, code)
            for clock, verb, code in self._events
            if now is not None and 0 <= now - clock <= RECENT_SECONDS
            if verb != "lost" or code not in living_heroes
        )
        ranked = sorted(counts.most_common(), key=lambda entry: _VERBS.index(entry[0][0]))
        return [
            f"{verb} {f'{count} ' if count > 1 else ''}{NAME.get(code, code)}"
            for (verb, code), count in ranked[:MOST_PHRASES]
        ]
