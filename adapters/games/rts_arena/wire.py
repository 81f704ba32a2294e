"""The engine's values as JSON and back. Nothing is rounded, so a bot reads as it does locally."""

from collections.abc import Sequence

from ....domain.arena.messages import BotAction
from ....domain.frozen import Json, JsonObject
from ....games.rts import ORDER_NAME, Command, Event, Production, Unit, is_order
from ....games.rts.api.knowledge import FallenHero, Stock
from ....games.rts.api.values import cooldowns_at
from ....games.rts.tables import TICKS_PER_SECOND

STEP_MS = 1000 // TICKS_PER_SECOND
_EVENT_KEYS = {
    "a": "a",
    "b": "b",
    "value": "value",
    "extra": "extra",
    "source_addr": "source",
    "done_code": "doneCode",
    "done_kind": "doneKind",
    "raw_damage": "rawDamage",
    "attack_type": "attackType",
}
_ALIASES = {"research": "train", "upgrade": "train"}
_SEQUENCES = ("path", "build_queue")
# Finding out whether a site is free is costly, and a second builder would gain nothing.
ONE_UNIT_ONLY = ("build", "build_near", "build_queue")


def _owner_out(player: int) -> int:
    """The bot API numbers the players from 0 and the wire from 1. Neutral owners are higher."""
    return player + (player < 2)


def _owner_in(owner: int) -> int:
    return owner - (owner <= 2)


def outside(unit: Unit) -> dict[str, Json]:
    told = {
        "type": unit.type,
        "owner": _owner_out(unit.owner),
        "x": unit.x,
        "y": unit.y,
        "hp": unit.hp,
        "hpMax": unit.hp_max,
        "finished": unit.finished,
    }
    if unit.mana_max:
        told["mana"], told["manaMax"] = unit.mana, unit.mana_max
    if unit.level:
        told["level"] = unit.level
    if unit.is_hero:
        told["hero"] = True
    if unit.gold is not None:
        told["gold"] = unit.gold
    if unit.effects:
        told["effects"] = list(unit.effects)
    return told


def inside(unit: Unit) -> JsonObject:
    told = outside(unit)
    # An order with no name is the code of a building.
    told["order"] = ORDER_NAME.get(unit.order, "build") if unit.order else None
    told["orderId"] = unit.order
    told["busy"] = unit.has_task
    told["bornMs"] = (unit.first_seen or 0) * STEP_MS
    told["task"] = unit.task_target and unit.task_target[0]
    told["target"] = unit.target
    told["goal"] = unit.goal
    if unit.skills or unit.is_hero:
        told["xp"], told["skillPoints"] = unit.xp, unit.skill_points
        told["skills"] = [
            {"code": code, "rank": rank, "readyMs": ready * STEP_MS}
            for code, rank, ready in unit.skills
        ]
    return told


def foreign_unit(told: JsonObject, viewer: int | None) -> Unit:
    addr, given = told["id"], told.get
    return Unit(
        addr, (addr, 0), told["type"], _owner_in(told["owner"]), told["x"], told["y"],
        told["hp"], told["hpMax"], given("mana", 0), given("manaMax", 0), True,
        given("hero", False), given("level", 0), None, None, None, None, None, None, None,
        viewer, told["finished"], given("gold"), None, (0.0, 0.0), (), tuple(given("effects", ())),
    )  # fmt: skip


def own_unit(told: JsonObject, tick: int) -> Unit:
    task = None if told["task"] is None else (told["task"], 0)
    skills = tuple((s["code"], s["rank"], s["readyMs"] // STEP_MS) for s in told.get("skills", ()))
    return foreign_unit(told, _owner_in(told["owner"]))._replace(
        xp=told.get("xp", 0),
        skill_points=told.get("skillPoints", 0),
        order=told["orderId"],
        order_target=task,
        task_target=task,
        has_task=told["busy"],
        first_seen=told.get("bornMs", 0) // STEP_MS,
        target=told["target"],
        goal=tuple(told["goal"]),
        skills=skills,
        cooldowns=cooldowns_at(tick, skills),
    )


def stock_out(stock: Stock) -> JsonObject:
    return {
        "gold": stock.gold,
        "lumber": stock.lumber,
        "food": [stock.food_used, stock.food_cap],
        "gathered": [stock.gold_gathered, stock.lumber_gathered],
    }


def stock_in(told: JsonObject) -> Stock:
    return Stock(told["gold"], told["lumber"], *told["food"], *told["gathered"])


def production_out(work: Production) -> JsonObject:
    return {**work._asdict(), "building": work.building[0]}


def production_in(told: JsonObject) -> Production:
    return Production(**told)._replace(building=(told["building"], 0), queue=list(told["queue"]))


def fallen_out(hero: FallenHero) -> JsonObject:
    addr, code, level, died, reviving = hero
    return {
        "id": addr,
        "type": code,
        "level": level,
        "diedMs": died * STEP_MS,
        "reviving": reviving,
    }


def fallen_in(told: JsonObject) -> FallenHero:
    died = told["diedMs"] // STEP_MS
    return FallenHero(told["id"], told["type"], told["level"], died, told["reviving"])


def event_out(event: Event) -> JsonObject:
    _, kind, clock, addr, _, code, owner, x, y, *details = event
    told: dict[str, Json] = {"kind": kind, "gameMs": round(clock * 1000)}
    if owner is not None:
        told["id"], told["type"], told["owner"] = addr, code, _owner_out(owner)
        told["x"], told["y"] = x, y
    for key, value in zip(_EVENT_KEYS.values(), details, strict=True):
        if value:
            told[key] = value
    return told


def event_in(told: JsonObject, seq: int) -> Event:
    more = {field: told[key] for field, key in _EVENT_KEYS.items() if key in told}
    if "id" in told:
        more.update(addr=told["id"], handle=(told["id"], 0), type=told["type"])
        more.update(owner=_owner_in(told["owner"]), x=told["x"], y=told["y"])
    return Event(seq, told["kind"], told["gameMs"] // STEP_MS / TICKS_PER_SECOND, **more)


def lane(action: BotAction) -> str:
    """An order replaces a unit's other orders. Training, learning and the like leave them be."""
    return "order" if action.do in (*_SEQUENCES, "build_near") else command_lane(_single(action))


def command_lane(command: Command) -> str:
    return "order" if is_order(command) else command.do


def commands(action: BotAction) -> Sequence[Command]:
    """Raises ValueError if a list of steps has the wrong shape. The desk judges the values."""
    if action.do in ONE_UNIT_ONLY and len(action.units) > 1:
        raise ValueError(f"{action.do} takes one worker")
    if action.do not in _SEQUENCES:
        return [_single(action)]
    if action.do == "path":
        do = "attack_move" if action.params.get("attack") is True else "move"
        steps = [Command(do, action.units, x, y) for x, y in _steps(action, "points", "x, y")]
    else:
        plan = _steps(action, "plan", "code, x, y")
        steps = [Command("build", action.units, x, y, code=code) for code, x, y in plan]
    # "after" puts an order right behind the current one, so the last step is queued first.
    queued = [step._replace(queue="after") for step in reversed(steps)]
    return queued if action.params.get("queue") == "after" else [steps[0], *queued[:-1]]


def _single(action: BotAction) -> Command:
    """The engine's JSON has no `building`. `target` may stand for that, and for a `hero`."""
    told = {**action.to_json(), "do": _ALIASES.get(action.do, action.do)}
    if action.do == "repair":
        told["target"] = told.get("building", told.get("target"))
    return Command.from_json({"hero": told.get("target"), **told})


def _steps(action: BotAction, key: str, shape: str) -> Sequence[Sequence[Json]]:
    steps = action.params.get(key)
    if not isinstance(steps, list) or {len(step) for step in steps} != {len(shape.split(","))}:
        raise ValueError(f"{action.do} needs {key}: a list of [{shape}]")
    return steps
