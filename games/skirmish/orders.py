"""What a fighter can be told to do, and what can come of it."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Self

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

    Every result carries one of these. Those that refuse the order have an *explanation*.
    """

    explanation: str

    def __new__(cls, value: str, explanation: str = "") -> Self:
        reason = str.__new__(cls, value)
        reason._value_, reason.explanation = value, explanation
        return reason

    DONE = "done"
    HIT = "hit"
    CRITICAL = "critical"
    MISSED = "missed"
    RESISTED = "resisted"
    SPELL_LOST = "spell_lost"
    INTERRUPTED = "interrupted"

    BATTLE_OVER = "battle_over", "the battle is over"
    UNKNOWN_ACTION = "unknown_action", "there is no such action"
    INCAPACITATED = "incapacitated", "this fighter cannot act"
    NO_ACTION_LEFT = "no_action_left", "what is left of the turn does not allow it"
    PRONE = "prone", "stand up first"
    NOT_PRONE = "not_prone", "this fighter is already standing"
    NOT_THREATENED = "not_threatened", "no enemy threatens this fighter"
    UNKNOWN_SQUARE = "unknown_square", "the map has no such square"
    OCCUPIED = "occupied", "somebody is on that square"
    UNREACHABLE = "unreachable", "that square is too far or cut off"
    UNKNOWN_TARGET = "unknown_target", "nobody has that name"
    WRONG_TARGET = "wrong_target", "it cannot be aimed at that fighter"
    NO_WEAPON = "no_weapon", "this fighter has no weapon for it"
    SINGLE_ATTACK = "single_attack", "this fighter has only one attack, so use attack or shoot"
    OUT_OF_RANGE = "out_of_range", "the target is out of reach"
    NO_LINE = "no_line", "a wall is in the way"
    NO_CHARGE_LANE = "no_charge_lane", "there is no clear, straight run of the right length"
    NO_SPELL = "no_spell", "this fighter does not have that spell now"
    UNKNOWN_TRIGGER = "unknown_trigger", "the triggers are moves, attacks and casts"
    CANNOT_DELAY = (
        "cannot_delay",
        "delay first thing, once a round, after someone who has yet to act",
    )

    FORBIDDEN = "forbidden", "the strategy forbids it"
    AGGRESSION = "aggression", "it goes against the strategy's aggression"
    TARGET_PREFERENCE = "target_preference", "the strategy prefers another target that is in range"
    RETREATING = "retreating", "the strategy has this wounded fighter retreat"


@attrs.frozen
class Result:
    """An order, what came of it, and the events that it caused."""

    order: Order
    reason: Reason
    events: Sequence[str] = ()

    @property
    def refused(self) -> bool:
        """True if the order broke a rule, and so changed nothing."""
        return bool(self.reason.explanation)
