"""What a game gives the policy: a manual that never changes, and the reading of one turn."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

import attrs

from ..errors import SetupError, unknown_name
from ..observation import Observation
from ..text import quote
from ..view import render_facts
from .actions import Action, Offer, OfferSequence, Refusal, is_among
from .strategy import StrategySpec


@attrs.frozen(kw_only=True)
class ActionKind:
    about: str = ""
    params: Sequence[str] = ()


@attrs.frozen(kw_only=True)
class WorkedTurn:
    view: str
    actions: Sequence[Action]


@attrs.frozen(kw_only=True)
class Manual:
    """What a model is told of a game. Raise *version* when the wording changes, and
    *view_version* when the view or the actions do.

    *levers* names those that the game enforces, each with the words that it takes; an empty
    list takes any. An observation may pick one of *briefs*.
    """

    name: str
    actions: Mapping[str, ActionKind]
    instructions: str = ""
    version: int = 1
    view_version: int = 1
    max_actions: int = 1
    max_tokens: int = 200
    levers: Mapping[str, Sequence[str]] = attrs.field(factory=lambda: {"forbidden": ()})
    briefs: Mapping[str, str] = attrs.field(factory=dict)
    examples: Sequence[WorkedTurn] = ()

    def __attrs_post_init__(self) -> None:
        if not self.actions:
            raise SetupError("a manual needs at least one kind of action, such as [actions.move]")
        if self.max_actions < 1 or self.max_tokens < 1:
            raise SetupError("max_actions and max_tokens must be 1 or more")
        for number, example in enumerate(self.examples, 1):
            for action in example.actions:
                kind = self.actions.get(action.kind)
                if kind is None or set(kind.params) != set(action.params):
                    raise SetupError(f"examples[{number}]: {action} fits none of the actions")

    def check(self, strategy: StrategySpec) -> None:
        """Refuse a lever that would bind nothing."""
        for lever, words in strategy.levers():
            if lever not in self.levers:
                raise SetupError(
                    f"the strategy sets {lever}, which {self.name} cannot enforce. "
                    f"Its levers: {', '.join(self.levers) or 'none'}."
                )
            for word in words:
                if self.levers[lever] and word not in self.levers[lever]:
                    raise SetupError(f"{lever}: {unknown_name('value', word, self.levers[lever])}")


class Turn(ABC):
    """One turn, as it follows from an observation and a strategy and from nothing else.

    A game need only say what is legal. The rest suits one whose actions do not affect each other.
    """

    def __init__(self, observation: Observation, strategy: StrategySpec) -> None:
        self.observation = observation
        self.strategy = strategy

    @abstractmethod
    def legal_actions(self) -> Sequence[Offer]:
        """All that may be done next. At the start of a turn there is always something."""

    @property
    def round(self) -> int:
        return int(self.observation.facts.get("round", 0))

    @property
    def actor(self) -> str:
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
    """*turn* is usually a subclass of Turn."""

    manual: Manual
    turn: Callable[[Observation, StrategySpec], Turn]
