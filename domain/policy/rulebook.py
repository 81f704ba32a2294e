"""What a game gives the policy: a manual that never changes, and the reading of one turn."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import attrs

from ..errors import SetupError, unknown_name
from ..observation import Observation, render_facts
from ..structuring import structure
from ..text import quote
from .actions import Action, Offer, OfferSequence, Refusal, compact, is_among
from .strategy import LeverValue, StrategySpec


@attrs.frozen(kw_only=True)
class ActionKind:
    """One kind of action, as a `Manual` describes it.

    Args:
        about: What it does, in a few words for the model.
        params: The names of the values that it takes.
    """

    about: str = ""
    params: Sequence[str] = ()


@attrs.frozen(kw_only=True)
class WorkedTurn:
    """An example for the model: a turn's *view*, and good *actions* for it."""

    view: str
    actions: Sequence[Action]


@attrs.frozen(kw_only=True)
class Lever:
    """A setting of a strategy that a game enforces. Its `Turn` reads it with `strategy.get`.

    Args:
        options: The words that it takes. With none, and no range, it takes any value.
        low: The least number that it takes.
        high: The greatest.
        share_of: Makes it a number from 0 to 1, which the model reads as a percentage of this.

    >>> Lever(share_of="health").describe(0.3)
    '30% health'
    """

    options: Sequence[str] = ()
    low: float | None = None
    high: float | None = None
    share_of: str = ""

    def __attrs_post_init__(self) -> None:
        if (self.low is None) != (self.high is None) or (self.low or 0) > (self.high or 0):
            raise SetupError("a lever's range needs both low and high, with low the smaller")
        if bool(self.options) + (self.low is not None) + bool(self.share_of) > 1:
            raise SetupError("a lever takes only one of options, a range and share_of")

    def problem(self, value: LeverValue) -> str | None:
        """Why the lever cannot be set to *value*."""
        if self.options and value not in self.options:
            return unknown_name("value", value, self.options)
        low, high = (0, 1) if self.share_of else (self.low, self.high)
        if low is None or high is None:
            return None
        if not isinstance(value, str | bool) and low <= value <= high:
            return None
        if self.share_of:
            return f"expected a share of {self.share_of} from 0 to 1, such as 0.3, not {value!r}"
        return f"expected a number from {low:g} to {high:g}, not {value!r}"

    def describe(self, value: LeverValue) -> str:
        """*value* as the model reads it."""
        if self.share_of:
            return f"{value:.0%} {self.share_of}"
        return value if isinstance(value, str) else compact(value)


def _as_levers(levers: Mapping[str, Lever | Sequence[str]]) -> Mapping[str, Lever]:
    return {name: _as_lever(name, lever) for name, lever in levers.items()}


def _as_lever(name: str, given: object) -> Lever:
    if isinstance(given, Lever):
        return given
    return structure(given if isinstance(given, Mapping) else {"options": given}, Lever, name)


@attrs.frozen(kw_only=True)
class Manual:
    """What a model is told about a turn-based game, and which levers a strategy may set in it.

    Args:
        name: The game's name, for replays and errors.
        actions: Every kind of action, by name.
        instructions: The rules and the goal, in a few sentences.
        version: Raise it when the wording changes.
        view_version: Raise it when the view or the actions change.
        max_actions: How many actions one turn may hold.
        max_tokens: The longest reply.
        levers: The levers that the game enforces, each a `Lever` or a list of the words that it
            takes. `Turn` itself enforces `forbidden`, which is the only one by default.
        briefs: Extra instructions by name. An observation picks one with its `brief`.
        examples: Worked turns, which the model sees before the real one.

    >>> manual = Manual(name="nim", actions={"take": ActionKind()}, levers={"style": ["bold"]})
    >>> manual.check(StrategySpec(style="bold"))
    """

    name: str
    actions: Mapping[str, ActionKind]
    instructions: str = ""
    version: int = 1
    view_version: int = 1
    max_actions: int = 1
    max_tokens: int = 200
    # Each is a Lever once it is converted. A file may give a list or a table.
    levers: Mapping[str, Any] = attrs.field(
        factory=lambda: {"forbidden": Lever()}, converter=_as_levers
    )
    briefs: Mapping[str, str] = attrs.field(factory=dict)
    examples: Sequence[WorkedTurn] = ()

    def __attrs_post_init__(self) -> None:
        if not self.actions:
            raise SetupError("a manual needs at least one kind of action, such as [actions.move]")
        if self.max_actions < 1 or self.max_tokens < 1:
            raise SetupError("max_actions and max_tokens must be 1 or more")
        if taken := self.levers.keys() & {"text", "notes"}:
            raise SetupError(f"levers: every strategy has {min(taken)!r}, so choose another name")
        for number, example in enumerate(self.examples, 1):
            for action in example.actions:
                kind = self.actions.get(action.kind)
                if kind is None or set(kind.params) != set(action.params):
                    raise SetupError(f"examples[{number}]: {action} fits none of the actions")

    def check(self, strategy: StrategySpec) -> None:
        """Raise SetupError if *strategy* sets a lever that the game lacks, or to a wrong value."""
        forbidden = (("forbidden", word) for word in strategy.forbidden)
        for name, value in (*strategy.values.items(), *forbidden):
            if name not in self.levers:
                raise SetupError(
                    f"the strategy sets {name}, which {self.name} cannot enforce: "
                    + unknown_name("key", name, ["text", *self.levers, "notes"])
                )
            if problem := self.levers[name].problem(value):
                raise SetupError(f"{name}: {problem}")

    def standing_orders(self, strategy: StrategySpec) -> str:
        """The levers that *strategy* sets, as the model reads them, in the manual's order."""
        orders = [
            f"{name} {lever.describe(strategy.values[name])}"
            for name, lever in self.levers.items()
            if name in strategy.values
        ]
        if strategy.forbidden:
            orders.append(f"forbidden {', '.join(strategy.forbidden)}")
        return "; ".join(orders)


class Turn(ABC):
    """One turn of a game: what is legal in it, and how the model sees it. Subclass it.

    Only `legal_actions` is required. The other methods suit a game whose actions do not affect
    each other. Everything must follow from the two arguments alone, so that a replay repeats.

    Args:
        observation: What the player to move knows.
        strategy: The player's strategy. Read the game's own levers with `strategy.get(name)`.
    """

    def __init__(self, observation: Observation, strategy: StrategySpec) -> None:
        self.observation = observation
        self.strategy = strategy

    @abstractmethod
    def legal_actions(self) -> Sequence[Offer]:
        """All that may be done next. At the start of a turn there is always something."""

    @property
    def round(self) -> int | str:
        """The fact `round`, for the replay: a number, or a name such as "flop"."""
        found = self.observation.facts.get("round") or 0
        return int(found) if isinstance(found, int | float) else str(found)

    @property
    def actor(self) -> str:
        """The fact `actor`: who moves. Each actor has a note of its own."""
        return str(self.observation.facts.get("actor", ""))

    def setting(self) -> str:
        """What stays the same all match. It goes in the part of the prompt that servers reuse."""
        return ""

    def view(self) -> str:
        """What changes, with the last turn's results. The policy adds the legal actions."""
        return render_facts(self.observation.facts)

    def after(self, action: Action) -> "Turn":
        """The rest of the turn once a legal *action* is taken, as far as it can be foreseen."""
        return self

    def sequels(self) -> Sequence[OfferSequence] | None:
        """Sequences that are sure to be legal, for the schema. None if any list of offers is."""
        return None

    def default(self) -> Sequence[Action]:
        """The game's own choice, for when there is no model or no usable reply."""
        return [self.offers[0].first]

    @cached_property
    def offers(self) -> Sequence[Offer]:
        """The legal actions that are not forbidden, or all of them if that would leave none."""
        legal, forbidden = self.legal_actions(), self.strategy.forbidden
        if not forbidden:
            return legal
        return [kept for offer in legal if (kept := offer.without(forbidden))] or legal

    def refusal(self, action: Action) -> Refusal | None:
        """Why *action* may not be done next. It must agree with `offers`."""
        if any(action in offer for offer in self.offers):
            return None
        if any(action in offer for offer in self.legal_actions()):
            return Refusal("forbidden", "the strategy forbids it")
        of_kind = [offer for offer in self.offers if offer.kind == action.kind]
        if not of_kind:
            return Refusal("not_offered", f"{action.kind} is not legal now")
        for name, value in action.params.items():
            if not any(is_among(value, offer.params.get(name, ())) for offer in of_kind):
                return Refusal("not_offered", f"{name} cannot be {quote(value)} now")
        return Refusal("not_offered", "those values do not go together")


@attrs.frozen
class Rulebook:
    """The rules of one turn-based game, as a `Policy` needs them.

    Args:
        manual: What the model is told about the game and its actions.
        turn: Makes a `Turn` from an observation and a strategy. A `Turn` subclass will do.
    """

    manual: Manual
    turn: Callable[[Observation, StrategySpec], Turn]
