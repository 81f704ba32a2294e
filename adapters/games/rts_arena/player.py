"""`rules` or a bot file in an Arena slot, run and coached just as `warcoach play` would.

Its `ArenaGame` is the bot API over the wire, which answers from the last observation.
"""

import logging
import traceback
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from functools import cached_property

from ....application.advisor import Advisor
from ....domain.arena.rules import MAX_ORDERS
from ....domain.errors import SetupError
from ....domain.frozen import JsonObject
from ....domain.llm.options import ModelOptions, default_timeout
from ....domain.observation import Observation
from ....games.rts import UNITS, Command, Desk, Event, Production, Receipt, Status, Unit, parse_map
from ....games.rts.api.knowledge import FallenHero, Stock
from ....games.rts.api.values import EVENT_KINDS, TREE_ADDR
from ....games.rts.tables import BUILDINGS, MINE_CODES
from ...arena.environment import bot_luck, bot_settings, bot_strategy, bot_tick_limit
from ..rts.bot_file import BotFile
from ..rts.bot_scope import BotHost, Script
from ..rts.match import ObservedGame
from ..rts.players import Player, Rules, TickResult
from ..warcraft.bot import ReferenceBot
from ..warcraft.coached import OBSERVE_EVERY_SECONDS
from . import wire

log = logging.getLogger(__name__)

_OVER_BUDGET = Receipt(Status.REJECTED, "this tick's budget of actions is spent")


class _Moment:
    """One observation, decoded as far as the bot reads it."""

    def __init__(self, obs: JsonObject) -> None:
        self.obs = obs

    @cached_property
    def own(self) -> Sequence[list[Unit]]:
        groups: list[list[Unit]] = [[], [], []]
        for told in self.obs["units"]:
            groups[UNITS[told["type"]].group].append(wire.own_unit(told, self.obs["tick"]))
        return groups

    @cached_property
    def in_sight(self) -> Sequence[Unit]:
        obs = self.obs
        seen = (*obs["visibleEnemies"], *obs["creeps"], *obs["mines"])
        return sorted(wire.foreign_unit(told, obs["me"] - 1) for told in seen)

    @cached_property
    def by_addr(self) -> Mapping[int, Unit]:
        return {unit.addr: unit for units in (*self.own, self.in_sight) for unit in units}

    @cached_property
    def remembered(self) -> Mapping[int, tuple[Unit, int]]:
        return {
            told["id"]: (wire.foreign_unit(told, None), told["seenMs"] // wire.STEP_MS)
            for told in self.obs["remembered"]
        }

    @cached_property
    def production(self) -> Mapping[int, JsonObject]:
        return {told["building"]: told for told in self.obs["production"]}

    @cached_property
    def tree_life(self) -> Mapping[int, int]:
        return {addr - TREE_ADDR: life for addr, life in self.obs["trees"]}


class WireKnowledge:
    """The engine's `Knowledge`, filled from observations."""

    full_sight = False

    def __init__(self, hello: JsonObject) -> None:
        self.player: int = hello["me"] - 1
        self.game_map = parse_map(hello["map"]["source"])
        self._now = _Moment({"gameMs": 0})
        self._result: str | None = None
        self._listens: Collection[str] = EVENT_KINDS
        self._events: list[Event] = []  # `ArenaGame` drains them after each update
        self._events_kept = 0

    def update(self, obs: JsonObject, result: str | None = None) -> None:
        self._now, self._result = _Moment(obs), result
        ended = [{"kind": "game.ended", "gameMs": obs["gameMs"], "extra": result}] if result else []
        for told in (*obs["events"], *ended):
            if told["kind"] in self._listens:
                self._events_kept += 1
                self._events.append(wire.event_in(told, self._events_kept))

    def tick(self) -> int:
        game_ms: int = self._now.obs["gameMs"]
        return game_ms // wire.STEP_MS

    def result(self) -> str | None:
        return self._result

    def stock(self) -> Stock:
        return wire.stock_in(self._now.obs["res"])

    def tech(self) -> Mapping[str, int]:
        tech: Mapping[str, int] = self._now.obs["tech"]
        return tech

    def own(self, group: int) -> Sequence[Unit]:
        return self._now.own[group]

    def own_of_types(self, group: int, types: Container[str]) -> list[Unit]:
        return [unit for unit in self._now.own[group] if unit.type in types]

    def in_sight(self, owner: int | None = None) -> Sequence[Unit]:
        return [unit for unit in self._now.in_sight if owner in (None, unit.owner)]

    def mines(self) -> Sequence[Unit]:
        memories = (unit for unit, _ in self.remembered().values())
        known = (*self.own(BUILDINGS), *self._now.in_sight, *memories)
        return sorted(unit for unit in known if unit.type in MINE_CODES)

    def find(self, addr: int) -> Unit | None:
        return self._now.by_addr.get(addr)

    def remembered(self) -> Mapping[int, tuple[Unit, int]]:
        return self._now.remembered

    def production(self, addr: int) -> Production | None:
        told = self._now.production.get(addr)
        return None if told is None else wire.production_in(told)

    def all_production(self) -> list[tuple[Unit, Production]]:
        return [(b, work) for b in self.own(BUILDINGS) if (work := self.production(b.addr))]

    def fallen(self) -> Iterable[FallenHero]:
        return [wire.fallen_in(told) for told in self._now.obs["fallenHeroes"]]

    def tree_life(self) -> Mapping[int, int]:
        return self._now.tree_life

    def listen(self, kinds: Collection[str]) -> None:
        self._listens = frozenset(kinds)
        self._events = [event for event in self._events if event.kind in kinds]

    def drain_events(self) -> list[Event]:
        events, self._events = self._events, []
        return events


class _BudgetedDesk(Desk):
    """Refuses what the referee would cut off, so that a bot's receipts stay true."""

    actions_left = 0
    _warned = False

    def submit(self, command: Command) -> list[Receipt]:
        wanted = [*self.accepted, command]
        orders = sum(len(each.units) for each in wanted)
        if orders <= self.actions_left or (
            orders <= MAX_ORDERS and len(_packed(wanted)) <= self.actions_left
        ):
            return super().submit(command)
        if not self._warned:
            self._warned = True
            log.warning(
                "A command went over the budget of %d actions in a tick, and was refused. "
                "Give a list of units to one command where you can.",
                self.actions_left,
            )
        return [_OVER_BUDGET] * len(command.units)


class ArenaGame(ObservedGame):
    """Commands are judged here by the referee's own rules, and sent at the end of the tick."""

    def __init__(self, hello: JsonObject) -> None:
        self._wire = WireKnowledge(hello)
        self.desk = _BudgetedDesk(self._wire)
        super().__init__(self.desk)

    def update(self, obs: JsonObject, result: str | None = None) -> None:
        self._wire.update(obs, result)
        self.desk.actions_left = obs["actionsLeft"]
        self.catch_up()

    def take_actions(self) -> list[JsonObject]:
        """This tick's accepted commands, as the `actions` of an act."""
        actions: list[JsonObject] = []
        busy: set[tuple[str, int]] = set()
        for command in _packed(self.desk.take()):
            lane = wire.command_lane(command)
            places = {(lane, unit) for unit in command.units}
            # Two soldiers trained in one tick are both wanted.
            again = lane != "order" and not busy.isdisjoint(places)
            busy |= places
            actions.append((command._replace(queue="after") if again else command).to_json())
        return actions


def _packed(commands: Iterable[Command]) -> list[Command]:
    """The fewest actions that give the same units the same commands in the same sequence."""
    packed: list[tuple[Command, list[int]]] = []
    for command in commands:
        bare = command._replace(units=())
        for unit in command.units:
            joins = packed and packed[-1][0] == bare and command.do not in wire.ONE_UNIT_ONLY
            if joins and unit not in packed[-1][1]:
                packed[-1][1].append(unit)
            else:
                packed.append((bare, [unit]))
    return [bare._replace(units=tuple(units)) for bare, units in packed]


class RtsArenaPlayer:
    """The reference bot or a bot file, as an `ArenaPlayer`.

    A bot file with `on_advice` is advised by the model that the command line names.
    """

    def __init__(self, bot: str, hello: JsonObject) -> None:
        self._game = game = ArenaGame(hello)
        self._tick = 0
        self.errors, self.last_error = 0, ""
        self._player = _player(bot, game)
        own = None if bot == "rules" else self._player.coach_options()
        self._advisor = _advisor(own, lockstep=hello["lockstep"]) if own else None
        if self._advisor:
            self._player.attach(self._advisor)

    def see(self, obs: JsonObject) -> None:
        self._tick = obs["tick"]
        self._game.update(obs)

    def act(self) -> Sequence[JsonObject]:
        game, advisor = self._game, self._advisor
        plan = advisor.tick(game.clock(), self._observe) if advisor else None
        self._report(self._player.play(self._tick, plan))
        return game.take_actions()

    def finish(self, end: JsonObject) -> None:
        self._game.update(end["last"], end["result"])
        self._report(self._player.end(end["result"]))
        if self._advisor and self._advisor.llm:
            status, name = self._advisor.status(), bot_settings().llm_name
            self._tell([f"advice from {name}: {status.ok} of {status.asked} replies usable"])
            self._advisor.close()

    def _observe(self) -> Observation:
        return self._game.observer.observe().with_facts(self._player.facts(self._tick))

    def _report(self, result: TickResult) -> None:
        self._tell(result.notices)
        if result.errors:
            self.errors, self.last_error = self._player.errors, result.errors[-1]

    def _tell(self, notices: Sequence[str]) -> None:
        for notice in notices:
            log.info("[%.1f s] %s", self._game.clock(), notice)


def _player(bot: str, game: ArenaGame) -> Player:
    if bot == "rules":
        return Rules(ReferenceBot(), game)
    host, script = BotHost(bot_tick_limit()), Script(bot, "the bot", bot_luck())
    try:
        return BotFile(host, script, game, game.desk, own_output=True)
    except SetupError as error:
        if raised := error.__context__:
            traceback.print_exception(raised.__cause__ or raised)
        raise


def _advisor(own: ModelOptions, *, lockstep: bool) -> Advisor:
    from ...wiring import open_llm  # most bots need no model, and start sooner without it

    assert own.contract is not None
    settings = bot_settings()
    return Advisor(
        open_llm(settings),
        own.contract,
        every=own.every,
        timeout=settings.timeout_or(default_timeout(live=not lockstep)),
        strategy=bot_strategy() or own.strategy,
        latency=ModelOptions().latency if lockstep else None,
        observe_every=OBSERVE_EVERY_SECONDS,
    )
