"""What a fighter can be told to do, and what can come of it."""

from collections.abc import Sequence
from enum import StrEnum

import attrs

MOVES = ("move", "run", "step", "withdraw")
STRIKES = ("full_attack", "charge", "attack", "shoot")
CASTS = ("cast", "cast_defensively")
READY_ACTIONS = ("attack", "shoot", "magic_missile")
TRIGGERS = ("moves", "attacks", "casts")
KINDS = (*STRIKES, *CASTS, *MOVES, "stand", "defend", "ready", "delay", "end_turn")


@attrs.frozen
class Order:
    """One action of a fighter.

    *to* is a square. *target* is a name or, for a spell with an area, a name or a square.
    """

    kind: str
    to: str = ""
    spell: str = ""
    target: str = ""
    action: str = ""
    trigger: str = ""
    after: str = ""

    @property
    def params(self) -> dict[str, str]:
        return {
            name: value for name, value in attrs.asdict(self).items() if value and name != "kind"
        }


class Reason(StrEnum):
    """What came of an order.

    Every result carries one of these. The first seven mean that the order was allowed.
    """

    DONE = "done"
    HIT = "hit"
    CRITICAL = "critical"
    MISSED = "missed"
    RESISTED = "resisted"
    SPELL_LOST = "spell_lost"
    INTERRUPTED = "interrupted"

    BATTLE_OVER = "battle_over"
    UNKNOWN_ACTION = "unknown_action"
    INCAPACITATED = "incapacitated"
    NO_ACTION_LEFT = "no_action_left"
    PRONE = "prone"
    NOT_PRONE = "not_prone"
    NOT_THREATENED = "not_threatened"
    UNKNOWN_SQUARE = "unknown_square"
    OCCUPIED = "occupied"
    UNREACHABLE = "unreachable"
    UNKNOWN_TARGET = "unknown_target"
    WRONG_TARGET = "wrong_target"
    NO_WEAPON = "no_weapon"
    SINGLE_ATTACK = "single_attack"
    OUT_OF_RANGE = "out_of_range"
    NO_LINE = "no_line"
    NO_CHARGE_LANE = "no_charge_lane"
    NO_SPELL = "no_spell"
    UNKNOWN_TRIGGER = "unknown_trigger"
    CANNOT_DELAY = "cannot_delay"

    FORBIDDEN = "forbidden"
    AGGRESSION = "aggression"
    TARGET_PREFERENCE = "target_preference"
    RETREATING = "retreating"


EXPLANATIONS = {
    Reason.BATTLE_OVER: "the battle is over",
    Reason.UNKNOWN_ACTION: "there is no such action",
    Reason.INCAPACITATED: "this fighter cannot act",
    Reason.NO_ACTION_LEFT: "what is left of the turn does not allow it",
    Reason.PRONE: "stand up first",
    Reason.NOT_PRONE: "this fighter is already standing",
    Reason.NOT_THREATENED: "no enemy threatens this fighter",
    Reason.UNKNOWN_SQUARE: "the map has no such square",
    Reason.OCCUPIED: "somebody is on that square",
    Reason.UNREACHABLE: "that square is too far or cut off",
    Reason.UNKNOWN_TARGET: "nobody has that name",
    Reason.WRONG_TARGET: "it cannot be aimed at that fighter",
    Reason.NO_WEAPON: "this fighter has no weapon for it",
    Reason.SINGLE_ATTACK: "this fighter has only one attack, so use attack or shoot",
    Reason.OUT_OF_RANGE: "the target is out of reach",
    Reason.NO_LINE: "a wall is in the way",
    Reason.NO_CHARGE_LANE: "there is no clear, straight run of the right length",
    Reason.NO_SPELL: "this fighter does not have that spell now",
    Reason.UNKNOWN_TRIGGER: "the triggers are moves, attacks and casts",
    Reason.CANNOT_DELAY: "delay first thing, once a round, after someone who has yet to act",
    Reason.FORBIDDEN: "the strategy forbids it",
    Reason.AGGRESSION: "it goes against the strategy's aggression",
    Reason.TARGET_PREFERENCE: "the strategy prefers another target that is in range",
    Reason.RETREATING: "the strategy has this wounded fighter retreat",
}


@attrs.frozen
class Result:
    """An order, what came of it, and the events that it caused."""

    order: Order
    reason: Reason
    events: Sequence[str] = ()

    @property
    def refused(self) -> bool:
        """True if the order broke a rule, and so changed nothing."""
        return self.reason in EXPLANATIONS
