"""The policy that a turn-based game embeds."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from ..domain.errors import SetupError
from ..domain.model.exchange import Prompt, Reply
from ..domain.model.health import RequestOutcome
from ..domain.model.options import ModelOptions
from ..domain.model.status import Status
from ..domain.observation import Observation
from ..domain.policy.actions import Action, Refusal
from ..domain.policy.decision import Attempt, TurnDecision
from ..domain.policy.prompt import prompt_version, repair_prompt, schema_version, turn_prompt
from ..domain.policy.rulebook import Rulebook, Turn
from ..domain.policy.strategy import StrategySpec
from ..domain.policy.validation import ActionReader, ChosenActions, fallback
from ..ports.llm import LLMClient
from .consult import request_reply
from .monitor import Monitor

Ask: TypeAlias = Callable[[Prompt], Reply]

_MOST_NOTES = 256
_COUNTERS = ("turns", "invalid", "repairs", "fallbacks")


class Policy:
    """Turns an observation into legal actions, and never raises because of the model.

    A rejected reply goes back with its reason up to *repairs* times, all within *timeout*
    wall-clock seconds; then the game's default moves. With *llm* None it always does.
    Use one policy a match, from one thread; `status` is safe from any.
    """

    def __init__(
        self,
        llm: LLMClient | None,
        rulebook: Rulebook,
        strategy: StrategySpec | str = "",
        *,
        timeout: float = 8.0,
        repairs: int = 2,
        sample: str = "",
    ) -> None:
        if llm is not None and not callable(getattr(llm, "complete", None)):
            raise SetupError('llm must be a client, as from connect("fake"), or None')
        self.rulebook = rulebook
        self.strategy = ModelOptions(strategy=strategy, timeout=timeout, repairs=repairs).strategy
        rulebook.manual.check(self.strategy)
        self.llm = llm
        self._timeout = timeout
        self._repairs = repairs
        self._sample = sample
        self._reader = ActionReader(rulebook.manual)
        self._monitor = Monitor(rulebook.manual.name, enabled=llm is not None, counters=_COUNTERS)
        self._notes: dict[str, str] = {}

    def act(self, observation: Observation) -> Sequence[Action]:
        return self.decide(observation).actions

    def decide(self, observation: Observation, ask: Ask | None = None) -> TurnDecision:
        """The actions, with how they came about. *ask* stands in for the model, as in a replay."""
        manual = self.rulebook.manual
        turn = self.rulebook.turn(observation, self.strategy)
        ask = ask or self._within_deadline()
        prompt, choice, attempts = None, None, list[Attempt]()
        if ask is not None and sum(offer.size for offer in turn.offers) > 1:
            prompt = turn_prompt(manual, turn, self._notes.get(turn.actor, ""), self._sample)
            choice, attempts = self._deliberate(turn, prompt, ask)
            self._review(turn, prompt.view, choice, attempts)
        return TurnDecision(
            round=turn.round,
            actor=turn.actor,
            schema_version=schema_version(manual),
            prompt_version=prompt_version(manual),
            view=prompt.view if prompt else turn.view(),
            source="model" if choice else "fallback" if prompt else "forced" if ask else "rules",
            actions=choice.actions if choice else fallback(turn),
            attempts=attempts,
            prefix=prompt.messages[:-1] if prompt else (),
        )

    def status(self) -> Status:
        return self._monitor.status

    def _within_deadline(self) -> Ask | None:
        llm, left = self.llm, self._timeout
        if llm is None:
            return None

        def ask(prompt: Prompt) -> Reply:
            nonlocal left
            if left <= 0:
                failure = f"the turn's {self._timeout:g} s ran out; raise the timeout"
                return Reply(failure=failure, timed_out=True)
            reply = request_reply(llm, prompt, left)
            # Not the clock: time spent queueing for a sweep's limit on requests is not the turn's.
            left = round(left - reply.seconds, 2)
            return reply

        return ask

    def _deliberate(
        self, turn: Turn, prompt: Prompt, ask: Ask
    ) -> tuple[ChosenActions | None, list[Attempt]]:
        monitor, view, attempts = self._monitor, prompt.view, list[Attempt]()
        for repairs_left in range(self._repairs, -1, -1):
            monitor.asked(f"{view}\n\n{prompt.view}" if attempts else view)
            if attempts:
                monitor.count("repairs")
            reply = ask(prompt)
            if reply.completion is None:
                # The client has already retried whatever was worth it.
                monitor.failed(reply.failure or "no reply", reply)
                return None, [*attempts, Attempt(reply)]
            read = self._reader.read(reply.completion.text, turn, reply.completion.truncated)
            if not isinstance(read, Refusal):
                monitor.succeeded(reply, {"actions": [a.to_dict() for a in read.actions]})
                return read, [*attempts, Attempt(reply)]
            monitor.count("invalid")
            monitor.failed(f"unusable reply: {read.reason}", reply, down=not repairs_left)
            attempts.append(Attempt(reply, read))
            prompt = repair_prompt(prompt, reply.completion.text, read)
        return None, attempts

    def _review(
        self, turn: Turn, view: str, choice: ChosenActions | None, attempts: Sequence[Attempt]
    ) -> None:
        self._monitor.count("turns")
        if choice is None:
            self._monitor.count("fallbacks")
        elif self.strategy.notes and choice.note:
            self._notes.pop(turn.actor, None)
            self._notes[turn.actor] = choice.note
            if len(self._notes) > _MOST_NOTES:
                del self._notes[next(iter(self._notes))]
        advice = {"actions": choice.actions} if choice else None
        late = attempts[-1].reply.timed_out
        self._monitor.reviewed(RequestOutcome(view=view, advice=advice, late=late, adopted=True))
