"""The referee of one match, apart from clocks and sockets: observations out, acts in."""

from collections import deque
from collections.abc import Sequence

from ...domain.arena.messages import Act, BotAction, MapObject, sight
from ...domain.arena.orders import ActionStatus, screen_actions
from ...domain.arena.rules import PROTOCOL, SLOTS, ArenaResult, MatchRules
from ...domain.errors import SetupError
from ...domain.frozen import Json, JsonObject
from ...domain.game import Setup
from ...domain.replay.records import ArenaEndRecord, TickRecord
from ...ports import ClosesOnExit
from ...ports.arena import ArenaBackend

TICKS_PER_HASH = 25

# One for each slot; None if it missed the tick.
Acts = Sequence[Act | None]


def steps_per_tick(backend: ArenaBackend, rules: MatchRules) -> int:
    steps, rest = divmod(rules.tick_ms, backend.step_ms)
    if rest:
        raise SetupError(f"tick-ms must be a multiple of {backend.step_ms}, not {rules.tick_ms}.")
    return steps


class Referee(ClosesOnExit):
    """The referee of one match: it makes the messages, applies the acts and keeps the limits."""

    def __init__(self, backend: ArenaBackend, setup: Setup, rules: MatchRules) -> None:
        self.setup = backend.resolve(setup)
        self.rules = rules
        self.tick = 0
        self.result: ArenaResult | None = None
        self._steps = steps_per_tick(backend, rules)
        steps = round((self.setup.minutes or 0) * 60_000 / backend.step_ms)
        self.limit_ms = max(1, steps) * backend.step_ms
        self.field = backend.start(self.setup)
        self.has_acted = [False, False]
        # For each slot, the number of its actions in each earlier tick of the last minute.
        self._spent = [deque[int](maxlen=(60_000 - 1) // rules.tick_ms) for _ in SLOTS]
        self._results: list[list[ActionStatus]] = [[], []]
        self._objects: Sequence[MapObject] | None = None
        self._observations: dict[int, JsonObject] = {}

    @property
    def game_ms(self) -> int:
        return self.tick * self.rules.tick_ms

    def hello(self, slot: int) -> JsonObject:
        return {
            "t": "hello",
            "protocol": PROTOCOL,
            "me": slot + 1,
            "game": self.setup.game,
            "timeLimitMs": self.limit_ms,
            **self.rules.announce(),
            **self.field.briefing(slot),
        }

    def observe(self, slot: int) -> JsonObject:
        if slot not in self._observations:
            self._observations[slot] = {
                "t": "obs",
                "tick": self.tick,
                "gameMs": self.game_ms,
                "me": slot + 1,
                "deadlineMs": round(self.rules.deadline_seconds * 1000),
                "actionsLeft": self._actions_left(slot),
                **self.field.report(slot),
                **sight(self._map_objects(), slot),
                "results": [{"ok": ok, "reason": reason} for ok, reason in self._results[slot]],
            }
        return self._observations[slot]

    def end_message(self, slot: int) -> JsonObject:
        assert self.result is not None
        return {
            "t": "end",
            "winner": self.result.winner,
            "endedBy": self.result.ended_by,
            "result": self.result.for_slot(slot),
            "last": self.observe(slot),
        }

    def play(self, acts: Acts) -> TickRecord:
        """Advance by one tick, and return its record."""
        tick, seconds = self.tick, self.game_ms / 1000
        state_hash = None if tick % TICKS_PER_HASH else self.field.state_hash()
        seen = [_summary(self.observe(slot)) for slot in SLOTS]
        self.advance(acts)
        slots = [{**seen[s], **_slot_record(acts[s], self._results[s])} for s in SLOTS]
        return TickRecord(tick=tick, game_seconds=seconds, hash=state_hash, slots=slots)

    def advance(self, acts: Acts) -> None:
        """`play` without the record, which saves making the observations."""
        self.has_acted = [was or bool(act) for was, act in zip(self.has_acted, acts, strict=True)]
        self._results = [self._carry_out(slot, act) for slot, act in enumerate(acts)]
        for _ in range(self._steps):
            self.field.step()
        self.tick += 1
        self._objects = None
        self._observations.clear()
        self.result = self.field.result(time_is_up=self.game_ms >= self.limit_ms)

    def forfeit(self) -> None:
        """End the match as a loss for each slot that has never acted. There must be one."""
        acted = next((slot for slot in SLOTS if self.has_acted[slot]), None)
        self.result = ArenaResult.won_by(acted, "forfeit")

    def closing_record(self, status: Json = None) -> ArenaEndRecord:
        assert self.result is not None
        return ArenaEndRecord(
            tick=self.tick,
            game_seconds=self.game_ms / 1000,
            winner=self.result.winner,
            ended_by=self.result.ended_by,
            state_hash=self.field.state_hash(),
            status=status,
        )

    def _carry_out(self, slot: int, act: Act | None) -> list[ActionStatus]:
        budget = self._actions_left(slot)
        self._spent[slot].append(min(budget, len(act.actions)) if act else 0)
        if act is None or not act.actions:
            return []
        owned = {each.ids[slot] for each in self._map_objects() if each.owner == slot}
        screened = screen_actions(act, owned, budget, self.field.lane)
        return [self.field.command(slot, r) if isinstance(r, BotAction) else r for r in screened]

    def _actions_left(self, slot: int) -> int:
        a_tick, a_minute = self.rules.actions_per_tick, self.rules.actions_per_minute
        return a_tick if a_minute is None else min(a_tick, a_minute - sum(self._spent[slot]))

    def _map_objects(self) -> Sequence[MapObject]:
        if self._objects is None:
            self._objects = self.field.objects()
        return self._objects

    def close(self) -> None:
        self.field.close()


def _summary(observation: JsonObject) -> JsonObject:
    counts = {name: len(observation[name]) for name in ("units", "visibleEnemies")}
    return {"res": observation["res"], **counts}


def _slot_record(act: Act | None, results: Sequence[ActionStatus]) -> JsonObject:
    """A missed tick has null for its actions, and a malformed action is told by its reason."""
    if act is None or not act.actions:
        return {"actions": None if act is None else []}
    return {
        "actions": [a.to_json() if isinstance(a, BotAction) else a.reason for a in act.actions],
        "results": [result.reason for result in results[: len(act.actions)]],
        "cut": act.cut,
    }
