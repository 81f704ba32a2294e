"""`Game`: what a bot is handed. This file has its commands, and its base classes the rest."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any

import attrs

from ..ground import Point
from ..placement import Plot, plot_at, site_fault
from ..tables import UNITS, WORKERS
from .derived_reads import DerivedReads
from .desk import Desk
from .knowledge import Command
from .legality import can_build
from .order_ids import ALIASES, ORDER_NAME
from .reads import Place, UnitRef, addr_given, addr_of, xy
from .sdk_gaps import not_in_sdk, note, refuse
from .values import NotSimulated, Receipt, Status, Tree, Unit, code_of, new_tuple, rawcode

log = logging.getLogger(__name__)

Units = UnitRef | Iterable[UnitRef]
# A Receipt for one unit and a list of them for a list; inside a batch, Pending ones.
Answer = Any

FAILED_SPOT_SECONDS = 45
_RING_GAP = 200
_MAX_RINGS = 120  # wider than any map
_COS_30 = 0.8660254037844386
_HALF_CIRCLE = [(1, 0), (_COS_30, 0.5), (0.5, _COS_30), (0, 1), (-0.5, _COS_30), (-_COS_30, 0.5)]
_DIRECTIONS = [*_HALF_CIRCLE, *((-dx, -dy) for dx, dy in _HALF_CIRCLE)]
_BUILD_ORDERS = {rawcode(code) for code, kind in UNITS.items() if kind.is_building}


class Pending:
    """Stands for a receipt until its batch ends, and then behaves as that receipt."""

    def __init__(self, receipt: Receipt | None = None) -> None:
        self.receipt = receipt

    @property
    def done(self) -> bool:
        return self.receipt is not None

    def __bool__(self) -> bool:
        return bool(self.ok)

    def __getattr__(self, name: str) -> Any:
        if self.receipt is None:
            raise RuntimeError("This command is in a batch that has not ended yet.")
        return getattr(self.receipt, name)


@attrs.define
class Batch:
    """What `with g.batch() as batch` gives. Its receipts are there once the block has ended."""

    items: list[tuple[Command, list[Pending]]] = attrs.Factory(list)
    receipts: list[Receipt] = attrs.Factory(list)
    sent: int = 0
    wait_ms: float = 0.0


def _unsimulated(name: str) -> Callable[..., Answer]:
    def command(self: "Game", units: Units, *args: object, **kwargs: object) -> Answer:
        return self._send(name, units)

    return command


def _coordinate(value: Any) -> Any:
    """Any kind of number becomes a float. Other values are left for the desk to refuse."""
    try:
        return value if value is None or isinstance(value, str) else float(value)
    except (TypeError, OverflowError):
        return value


@not_in_sdk("g.messages as a list", "__iter__", "__getitem__", "__len__")
class Messages(deque[tuple[float, str]]):
    """The latest texts given to `Game.message`, with their times. Call it for the SDK's answer."""

    def __init__(self) -> None:
        super().__init__(maxlen=100)
        self._unread: deque[dict[str, Any]] = deque(maxlen=128)
        self._count = 0

    def post(self, seconds: float, text: str) -> None:
        self.append((seconds, text))
        self._count += 1
        game_ms = round(seconds * 1000)
        self._unread.append(
            {"seq": self._count, "text": text, "frame": 0, "repeat": 0, "game_ms": game_ms}
        )

    def __call__(self) -> list[dict[str, Any]]:
        """Those that are new since the last call."""
        unread = list(self._unread)
        self._unread.clear()
        return unread


class Game(DerivedReads):
    """One player's view of a match, with the names and answers of OpenWar3's `Game`."""

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.messages = Messages()
        self.last_receipts: list[Receipt] = []  # of the latest command or batch
        self._batch: Batch | None = None
        self._spots_tried: dict[Point, float] = {}
        self._warned: set[str] = set()

    def message(self, text: str) -> bool:
        """There is no screen, so the latest texts are kept in `messages` with their times."""
        self.messages.post(self.clock(), str(text))
        return True

    def move(self, units: Units, x: float, y: float, queue: str | None = None) -> Answer:
        return self._send("move", units, x, y, queue=queue)

    def attack_move(self, units: Units, x: float, y: float, queue: str | None = None) -> Answer:
        return self._send("attack_move", units, x, y, queue=queue)

    def patrol(self, units: Units, x: float, y: float, queue: str | None = None) -> Answer:
        return self._send("patrol", units, x, y, queue=queue)

    def attack(
        self, units: Units, target: UnitRef, force: bool = False, queue: str | None = None
    ) -> Answer:
        return self._send(
            "attack", units, target=addr_given(target), queue=queue, force=bool(force)
        )

    def stop(self, units: Units) -> Answer:
        return self._send("stop", units)

    def hold(self, units: Units, queue: str | None = None) -> Answer:
        return self._send("hold", units, queue=queue)

    def path(self, units: Units, points: Iterable[Place], attack: bool = False) -> list[Answer]:
        go = self.attack_move if attack else self.move
        return _in_sequence(points, lambda point, queue: go(units, *xy(point), queue))

    def gather(self, workers: Units, target: UnitRef, queue: str | None = None) -> Answer:
        return self._send("gather", workers, target=addr_given(target), queue=queue)

    def repair(self, workers: Units, building: UnitRef, queue: str | None = None) -> Answer:
        return self._send("repair", workers, target=addr_given(building), queue=queue)

    def build(
        self, worker: UnitRef, code: str, x: float, y: float, queue: str | None = None
    ) -> Answer:
        return self._send("build", worker, x, y, code=code, queue=queue)

    def build_queue(
        self, worker: UnitRef, plan: Iterable[tuple[str, float, float]]
    ) -> list[Answer]:
        return _in_sequence(plan, lambda s, queue: self.build(worker, s[0], s[1], s[2], queue))

    def build_near(
        self,
        worker: UnitRef,
        code: str,
        x: float,
        y: float,
        min_r: float = 450,
        max_r: float = 1500,
        max_tries: int = 24,
    ) -> Point | None:
        """Order *code* built on a free spot around the point, and return the spot.

        While a builder is on its way with the same code, return its spot and order nobody.
        """
        pending, builder, planned = self._pending, self._now(worker), self._planned_sites()
        for plot in planned:
            if plot.kind.code == code:
                return plot.x, plot.y
        if builder is None:
            return None
        if (refused := can_build(pending, builder, code)) is not None:
            self._warn_if_unsimulated(refused)
            if self._desk.on_refusal:
                self._desk.on_refusal(Command("build", (builder.addr,), code=code), refused)
            return None
        spots = self._free_spots(code, x, y, min_r, max_r, planned)
        for spot in islice(spots, max(0, max_tries)):
            if self._submit(Command("build", (builder.addr,), *spot, code=code))[0]:
                self._spots_tried[spot] = self.clock()
                return spot
        return None

    def train(self, building: UnitRef, code: str) -> Answer:
        return self._send("train", building, code=code)

    research = upgrade = train

    def cancel(self, building: UnitRef) -> Answer:
        return self._send("cancel", building)

    def rally(
        self,
        building: Units,
        x: float | None = None,
        y: float | None = None,
        target: UnitRef = None,
    ) -> Answer:
        return self._send("rally", building, x, y, _optional_addr(target))

    def learn(self, hero: UnitRef, ability: str) -> Answer:
        return self._send("learn", hero, code=ability)

    def revive(self, altar: UnitRef, hero: UnitRef = None) -> Answer:
        return self._send("revive", altar, target=_optional_addr(hero))

    def cast(
        self,
        u: Units,
        spell: str | int,
        target: UnitRef = None,
        x: float | None = None,
        y: float | None = None,
    ) -> Answer:
        if isinstance(spell, int):
            spell = ORDER_NAME(spell) or str(spell)
        elif isinstance(spell, str):
            spell = ALIASES.get(spell, spell)
        if isinstance(target, Tree):
            return self._send("cast", u, target.x, target.y, code=spell)
        return self._send("cast", u, x, y, _optional_addr(target), spell)

    def call_to_arms(self, hall: UnitRef, on: bool = True) -> Answer:
        return self._send("call_to_arms", hall, on=bool(on))

    attack_ground = _unsimulated("attack_ground")
    buy = _unsimulated("buy")
    pick_up = _unsimulated("pick_up")
    use_item = _unsimulated("use_item")
    drop_item = _unsimulated("drop_item")
    give_item = _unsimulated("give_item")
    sell_item = _unsimulated("sell_item")
    move_item = _unsimulated("move_item")

    @contextmanager
    def batch(self) -> Iterator[Batch]:
        """Hold commands back until the block ends. An exception cancels them all."""
        if self._batch is not None:
            yield self._batch
            return
        batch = self._batch = Batch()
        completed = False
        try:
            yield batch
            completed = True
        finally:
            self._batch = None
            cancelled = Receipt(Status.CANCELLED, "the batch raised")
            for command, pendings in batch.items:
                receipts = self._submit(command) if completed else [cancelled] * len(pendings)
                for pending, receipt in zip(pendings, receipts, strict=True):
                    pending.receipt = receipt
                batch.receipts += receipts if completed else ()
            if batch.receipts:
                batch.sent, self.last_receipts = len(batch.receipts), batch.receipts.copy()

    def _send(
        self,
        do: str,
        units: Any,
        x: float | None = None,
        y: float | None = None,
        target: int | None = None,
        code: str | None = None,
        queue: str | None = None,
        force: bool = False,
        on: bool = True,
    ) -> Answer:
        if queue is not None and queue != "after":
            raise ValueError(f"queue is {queue!r}; it must be None or 'after'.")
        many = type(units) is not Unit and isinstance(units, list | tuple) and not _is_handle(units)
        addrs = tuple(map(_commanded, units)) if many else (_commanded(units),)
        if x is not None or y is not None:
            x, y = _coordinate(x), _coordinate(y)
        command = new_tuple(Command, (do, addrs, x, y, target, code, queue, force, on))
        answers: Sequence[Receipt | Pending]
        if self._batch is None:
            answers = self._submit(command)
        else:
            answers = pendings = [Pending() for _ in addrs]
            self._batch.items.append((command, pendings.copy()))
        return answers if many else answers[0]

    def _submit(self, command: Command) -> list[Receipt]:
        receipts = self.last_receipts = self._desk.submit(command)
        if receipts and receipts[0].status:
            self._warn_if_unsimulated(receipts[0])
        return receipts

    def _warn_if_unsimulated(self, receipt: Receipt) -> None:
        # Most bots never read a receipt's reason, and their authors would be left guessing.
        unsimulated = receipt.status == Status.UNSUPPORTED
        if unsimulated and receipt.note not in self._warned and len(self._warned) < 50:
            self._warned.add(receipt.note)
            log.warning("Player %d's command was refused: %s.", self.me(), receipt.note)

    def _planned_sites(self) -> list[Plot]:
        on_the_way = [
            Plot(UNITS[code_of(worker.order)], *worker.goal)
            for worker in self._know.own(WORKERS)
            if worker.order in _BUILD_ORDERS and worker.addr not in self._pending.orders
        ]
        return on_the_way + self._pending.sites

    def _free_spots(
        self, code: str, x: float, y: float, min_r: float, max_r: float, planned: list[Plot]
    ) -> Iterator[Point]:
        pending, game_map, kind = self._pending, self._know.game_map, UNITS[code]
        standing, finished = pending.standing() + planned, pending.finished()
        # Both halves of the map try their directions in the same order, as seen from its centre.
        turn = 1 if (x, y) < (0, 0) else -1
        radii = (min_r + _RING_GAP * step for step in range(_MAX_RINGS))
        for radius in [0.0] if kind.role == "mine" else (r for r in radii if r <= max_r):
            for dx, dy in _DIRECTIONS:
                plot = plot_at(game_map, kind, x + turn * dx * radius, y + turn * dy * radius)
                if site_fault(pending.ground, plot, standing, finished) is None:
                    tried = self._spots_tried.get((plot.x, plot.y))
                    if tried is None or not radius or self.clock() - tried > FAILED_SPOT_SECONDS:
                        yield plot.x, plot.y


@attrs.frozen
class _Absent:
    """A member of the SDK's `Game` that ours lacks. A `__getattr__` would slow all the others."""

    name: str

    def __get__(self, game: Game | None, owner: type) -> "_Absent":
        if game is None:
            return self
        raise NotSimulated(f"Game.{self.name} is not simulated. docs/bot-api.md lists what is.")


_ABSENT = """buff_info canvas claims close end_game fair grid inst jass lane map_data pause pid
player player_slots press_to_continue priority set_alliance set_player_name set_publish_period
show_text spawn ui world BAD_SPOT_S GRID_TTL RECENT_S TECH_TTL"""
for _name in _ABSENT.split():
    setattr(Game, _name, _Absent(_name))


def _is_handle(units: Sequence[object]) -> bool:
    return type(units) is Tree or (type(units) is tuple and len(units) == 2 and units[1] == 0)


def _commanded(unit: object) -> int:
    if type(unit) is Unit:
        return unit.addr
    if type(unit) is tuple:
        refuse("As in the SDK, a command takes a unit and not its handle. Use g.unit(handle).")
    elif type(unit) is int:
        note("an addr in place of the commanded unit")
    return addr_of(unit)


def _optional_addr(unit: UnitRef) -> int | None:
    return None if unit is None else addr_given(unit)


def _in_sequence(steps: Iterable[Any], send: Callable[[Any, str | None], Answer]) -> list[Answer]:
    """An order queued "after" goes right behind the current one, so send the rest last first."""
    every = list(steps)
    first = [send(step, None) for step in every[:1]]
    return first + [send(step, "after") for step in every[:0:-1]][::-1]
