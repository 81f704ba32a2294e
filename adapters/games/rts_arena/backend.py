"""The RTS behind the referee's port."""

from collections.abc import Sequence
from operator import itemgetter

from ....domain.arena.messages import BotAction, MapObject
from ....domain.arena.orders import ACCEPTED, ActionStatus
from ....domain.arena.rules import SLOTS, ArenaResult
from ....domain.frozen import JsonObject
from ....domain.game import Board, Scene, Setup
from ....games.rts import RACES, UNITS, Command, Match, Receipt, Status, Unit
from ....games.rts.api.values import TREE_ADDR
from ....games.rts.match import MAX_MINUTES
from ....games.rts.sim.entity import Entity
from ....games.rts.sim.snapshots import foreign_unit, own_unit
from ....games.rts.tables import CREEP_PLAYER, NEUTRAL_PLAYER
from ..rts import RtsGame
from ..rts.render import Painter
from ..rts.review import RtsReviewer
from ..rts.setups import map_of, options_of, resolve
from . import wire

_LISTS = {CREEP_PLAYER: "creeps", NEUTRAL_PLAYER: "mines"}
_SEEN_BY = ((False, False), (True, False), (False, True), (True, True))
_WIDEST_SEARCH = 1100
_ids = itemgetter(0, 1)
_TYPES = {
    code: {
        "name": kind.name,
        "kind": kind.kind,
        "role": kind.role,
        "race": kind.race,
        "gold": kind.gold,
        "lumber": kind.lumber,
        "food": kind.food,
        "madeBy": kind.made_by,
        "requires": kind.requires,
    }
    for code, kind in UNITS.items()
}


class RtsArena:
    """The `ArenaBackend` of the simulated RTS."""

    info = RtsGame.info
    factions: Sequence[str] = tuple(RACES)
    faction_options: Sequence[str] = ("race", "enemy_race")
    step_ms = wire.STEP_MS
    bot_runner = str(__package__)

    def resolve(self, setup: Setup) -> Setup:
        return resolve(setup)

    def start(self, setup: Setup) -> "RtsField":
        return RtsField(setup)


class RtsField:
    """One simulated RTS match, as the referee's `Field`."""

    def __init__(self, setup: Setup) -> None:
        options, self._map = options_of(setup), map_of(setup)
        races = options.race, options.enemy_race
        self.match = Match(self._map, races, setup.seed, setup.side == 1, MAX_MINUTES)
        self._mines = [self.match.game(slot).gold_mines() for slot in SLOTS]
        self._searched: set[int] = set()  # the slots that have used build_near in this tick
        # The inside and outside of each unit, which hold for as long as its snapshot does.
        self._described: dict[Entity, tuple[Unit, JsonObject, JsonObject]] = {}

    def briefing(self, slot: int) -> JsonObject:
        board, trees = self.match.board(), self._map.ground.trees
        return {
            "race": self.match.races[slot],
            "map": {
                **{key: board[key] for key in ("name", "bounds", "cell", "terrain")},
                "starts": self._map.starts,
                "mines": [{"id": one.addr, "x": one.x, "y": one.y} for one in self._mines[slot]],
                "camps": [camp._asdict() for camp in self._map.camps],
                "trees": [{"id": TREE_ADDR + at, "x": x, "y": y} for at, (x, y) in trees.items()],
                "source": self._map.to_dict(),
            },
            "types": _TYPES,
        }

    def objects(self) -> Sequence[MapObject]:
        objects, known, self._described = [], self._described, {}
        for entity in self.match.world.entities():
            if not (seen := entity.shown & 3):
                continue
            owner = entity.side.player
            if owner in SLOTS:
                snapshot = entity.snapshot or own_unit(entity, self.match.tick)
                was = known.get(entity)
                if was is None or was[0] is not snapshot:
                    was = snapshot, wire.inside(snapshot), self._outside(entity)
                self._described[entity] = was
                objects.append(MapObject(owner, _ids(entity.addrs), _SEEN_BY[seen], was[1], was[2]))
            else:
                ids, outside = _ids(entity.addrs), self._outside(entity)
                objects.append(MapObject(None, ids, _SEEN_BY[seen], {}, outside, _LISTS[owner]))
        return objects

    def _outside(self, entity: Entity) -> JsonObject:
        """It is the same from either side."""
        return wire.outside(foreign_unit(entity, self.match.world.players[0], True))

    def report(self, slot: int) -> JsonObject:
        know = self.match.desk(slot).pending.know
        return {
            "res": wire.stock_out(know.stock()),
            "creeps": [],
            "mines": [],
            "remembered": [
                {"id": addr, **wire.outside(unit), "seenMs": tick * wire.STEP_MS}
                for addr, (unit, tick) in know.remembered().items()
            ],
            "trees": [[TREE_ADDR + cell, life] for cell, life in know.tree_life().items()],
            "production": [wire.production_out(work) for _, work in know.all_production()],
            "tech": dict(know.tech()),
            "fallenHeroes": [wire.fallen_out(hero) for hero in know.fallen()],
            # The referee alone says that the match is over, and how.
            "events": [wire.event_out(e) for e in know.drain_events() if e.kind != "game.ended"],
        }

    def lane(self, action: BotAction) -> str:
        return wire.lane(action)

    def command(self, slot: int, action: BotAction) -> ActionStatus:
        try:
            commands = wire.commands(action)
        except ValueError as error:
            return ActionStatus(False, Receipt(Status.BAD_ARGS, str(error)).reason)
        if action.do == "build_near":
            return self._build_near(slot, commands[0], action.params)
        desk = self.match.desk(slot)
        receipts = [receipt for command in commands for receipt in desk.submit(command)]
        refused = [receipt for receipt in receipts if receipt.status]
        return ActionStatus(any(receipts), refused[0].reason) if refused else ACCEPTED

    def _build_near(self, slot: int, command: Command, params: JsonObject) -> ActionStatus:
        near = params.get("min_r", 450)
        x, y, far = params.get("x"), params.get("y"), params.get("max_r", 1500)
        numbers = all(isinstance(n, int | float) and abs(n) < 1e6 for n in (x, y, near, far))
        if not numbers or not isinstance(command.code, str) or command.code not in UNITS:
            return ActionStatus(False, "bad_args: build_near needs a building's code, x and y")
        if slot in self._searched:
            return ActionStatus(False, "over_budget: one build_near a tick")
        self._searched.add(slot)
        far = min(far, near + _WIDEST_SEARCH)
        game = self.match.game(slot)
        if game.build_near(command.units[0], command.code, x or 0, y or 0, near, far):
            return ACCEPTED
        return ActionStatus(False, "rejected: it cannot build that now, or no site is free")

    def step(self) -> None:
        self._searched.clear()
        self.match.step()

    def result(self, *, time_is_up: bool) -> ArenaResult | None:
        """A slot with no buildings is out. At the limit the army decides, and then resources."""
        if (ended := self.match.outcome) and ended.ended_by == "victory":
            return ArenaResult.won_by(ended.winner, "victory")
        return ArenaResult.won_by(self.match.leader(), "time") if time_is_up else None

    def state_hash(self) -> str:
        return self.match.state_hash()

    def reviewer(self, slot: int = 0) -> RtsReviewer:
        races = {"race": self.match.races[slot], "enemy_race": self.match.races[1 - slot]}
        return RtsReviewer(self.match, slot, races)

    def board(self) -> Board:
        return Painter(self.match).board()

    def scene(self) -> Scene:
        return Painter(self.match).scene()

    def close(self) -> None:
        pass
