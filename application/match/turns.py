"""The seat that plays a turn-based match through a policy."""

from collections.abc import Callable, Sequence

import attrs

from ...domain.errors import SetupError
from ...domain.frozen import JsonObject
from ...domain.game import Step
from ...domain.model.exchange import Message, Prompt, Reply
from ...domain.model.status import Status
from ...domain.policy.decision import Attempt
from ...domain.replay.recording import Recording
from ...domain.structuring import structure
from ...ports.turns import TurnMatch
from ..policy import Ask, Policy
from .agents import Counsel


class PolicyAgent:
    """In a replay, each recorded reply is read and judged again; no clock is consulted."""

    steps_per_hash = 4

    def __init__(
        self, match: TurnMatch, counsel: Counsel, record: Callable[[JsonObject], None]
    ) -> None:
        model_options = counsel.model_options
        self._match = match
        self._record = record
        self._recording = counsel.recording
        self._turns = counsel.recording.of_type("turn") if counsel.recording else []
        self._policy = Policy(
            counsel.llm,
            match.rulebook,
            model_options.strategy,
            timeout=model_options.timeout,
            repairs=model_options.repairs,
            sample=model_options.sample,
        )
        self._prefix: Sequence[Message] = ()
        self._decision = 0
        self.details: JsonObject = {"manual": match.rulebook.manual.name}

    def advance(self) -> Step:
        match = self._match
        if not match.awaits_actions:
            return match.advance()
        ask = self._recorded_replies(self._recording) if self._recording else None
        decision = self._policy.decide(match.observe(), ask)
        self._decision += 1
        if decision.prefix and decision.prefix != self._prefix:
            self._prefix = decision.prefix
            self._record({"t": "prefix", "messages": [attrs.asdict(m) for m in decision.prefix]})
        played = match.play(decision.actions)
        results = [attrs.asdict(result) for result in played.results]
        self._record(
            {"t": "turn", "decision": self._decision, **decision.to_dict(), "results": results}
        )
        if played.results[0].refused:
            # The match has not moved, so going on would ask the same question for ever.
            raise SetupError(
                f"the game refused {decision.actions[0]} ({played.results[0].reason}), though its "
                "rulebook offered it. Run warcoach.testing.check_game on the game."
            )
        return Step(events=played.events)

    def _recorded_replies(self, recording: Recording) -> Ask | None:
        if not self._turns or self._turns[0].get("source") == "rules":
            return None
        record = self._turns[self._decision] if self._decision < len(self._turns) else {}
        where = f"{recording.source}: decision {self._decision + 1}"
        attempts = iter(structure(record.get("attempts", []), list[Attempt], where))

        def ask(prompt: Prompt) -> Reply:
            return next(attempts, Attempt(Reply(failure="the replay has no such reply"))).reply

        return ask

    def status(self) -> Status:
        return self._policy.status()

    def close(self) -> None:
        pass
