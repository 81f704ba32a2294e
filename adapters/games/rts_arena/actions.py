"""An action of the wire as the engine's commands."""

from collections.abc import Sequence

from ....domain.arena.messages import BotAction
from ....domain.frozen import Json
from ....games.rts import Command, is_order

_ALIASES = {"research": "train", "upgrade": "train"}
_SEQUENCES = ("path", "build_queue")
# Finding out whether a site is free is costly, and a second builder would gain nothing.
ONE_UNIT_ONLY = ("build", "build_near", "build_queue")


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
