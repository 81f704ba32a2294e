"""The policy that a turn-based game embeds: it asks, checks, asks for repairs, and falls back."""

import logging
import time
from collections.abc import Callable, Sequence
from typing import Final

from ..domain.llm.activity import Activity, RequestOutcome
from ..domain.llm.exchange import Message, Prompt, Reply
from ..domain.llm.options import ModelOptions, default_timeout
from ..domain.llm.status import Status
from ..domain.observation import Observation
from ..domain.policy.actions import Action, Refusal
from ..domain.policy.prompt import prompt_version, repair_prompt, schema_version, turn_prompt
from ..domain.policy.rulebook import Rulebook, Turn
from ..domain.policy.strategy import StrategySpec
from ..domain.policy.validation import ActionReader, ChosenActions, fallback
from ..domain.replay.records import Attempt, Header, PrefixRecord, TurnRecord
from ..ports import ClosesOnExit
from ..ports.llm import LLMClient
from ..ports.replay import ReplaySink
from .recorder import Recorder
from .sources import Link, RecordedSource, ReplySource, Request, source_for

log = logging.getLogger("warcoach")

_MOST_NOTES = 256
_COUNTERS = ("turns", "invalid", "repairs", "fallbacks")


class Policy(ClosesOnExit):
    """A model that picks each turn's actions. Only legal ones come out, whatever it says.

    Use one policy for each match, from one thread. `status` is safe from any.

    Args:
        llm: The client, as from `connect`. With None the game's default always moves.
        rulebook: What the model is told of the game, and what is legal on each turn.
        strategy: The player's own words, and any levers that the game declares.
        timeout: The deadline of a whole turn, in wall seconds, repairs included. It holds even
            for a client that ignores it. After it, the game's default moves.
        repairs: How often a rejected reply goes back to the model, with the reason.
        sample: Names this repetition of a match in a cache. Without one, each gets its own.
        sink: Where to record each turn. With no game clock, a turn counts as one second.
        link: For a match that warcoach runs. It replaces the client and all the settings.
    """

    def __init__(
        self,
        llm: LLMClient | None,
        rulebook: Rulebook,
        strategy: StrategySpec | str = "",
        *,
        timeout: float = default_timeout(live=True),
        repairs: int = 2,
        sample: str = "",
        sink: ReplaySink | None = None,
        link: Link | None = None,
    ) -> None:
        options = ModelOptions(strategy=strategy, timeout=timeout, repairs=repairs, sample=sample)
        recorder = Recorder(sink)
        link = link or Link(source_for(llm, latency=0.0), options, recorder.write)
        source, options = link.source, link.options
        rulebook.manual.check(options.strategy)
        self.llm, self.rulebook, self.strategy = llm, rulebook, options.strategy
        self.closed = False
        self.on_close: Callable[[], None] | None = None
        self.last_turn: TurnRecord | None = None  # of those put to the model
        self._source, self._options, self._write = source, options, link.write
        self._reader = ActionReader(rulebook.manual)
        counters = dict.fromkeys(_COUNTERS, 0)
        self._activity = Activity(Status(state="waiting" if source else "off", counters=counters))
        self._notes: dict[str, str] = {}
        self._prefix: Sequence[Message] = ()
        self._decision = 0
        recorder.write(Header(manual=rulebook.manual.name, strategy=self.strategy.text))

    def act(self, observation: Observation) -> Sequence[Action]:
        """The legal actions to play on the turn that *observation* shows."""
        return self.decide(observation).actions

    def decide(self, observation: Observation) -> TurnRecord:
        """As `act`, with how the actions came about: the view, and every attempt."""
        manual, source = self.rulebook.manual, self._source
        turn = self.rulebook.turn(observation, self.strategy)
        self._decision += 1
        prompt, chosen, attempts = None, None, list[Attempt]()
        if source and sum(offer.size for offer in turn.offers) > 1:
            prompt = turn_prompt(
                manual, turn, self._notes.get(turn.actor, ""), self._options.sample
            )
            chosen, attempts = self._ask(source, turn, prompt)
        if prompt and attempts:
            self._review(turn, prompt, chosen, attempts)
        unasked: Final = "forced" if source and not prompt else "rules"
        record = TurnRecord(
            game_seconds=float(self._decision),
            decision=self._decision,
            round=turn.round,
            actor=turn.actor,
            schema_version=schema_version(manual),
            prompt_version=prompt_version(manual),
            view=prompt.view if prompt and attempts else turn.view(),
            source="model" if chosen else "fallback" if attempts else unasked,
            actions=chosen.actions if chosen else fallback(turn),
            attempts=attempts,
        )
        if attempts:
            self.last_turn = record
        self._write(record)
        return record

    def status(self) -> Status:
        """How the model is doing. Its `counters` have the turns, repairs and fallbacks."""
        return self._activity.status

    def close(self) -> None:
        """Stop asking: the game's default moves from now on. The client and the sink stay open."""
        if self._source is not None:
            self._source.close()
        self._source, self.closed = None, True
        if self.on_close:
            self.on_close()

    def _ask(
        self, source: ReplySource, turn: Turn, prompt: Prompt
    ) -> tuple[ChosenActions | None, list[Attempt]]:
        view, left, attempts = prompt.view, self._options.timeout, list[Attempt]()
        for number in range(self._options.repairs + 1):
            self._change(Activity.asked, f"{view}\n\n{prompt.view}" if number else view)
            reply = _reply_to(Request(prompt, left, self._decision, number), source)
            if reply is None:
                self._change(Activity.withdrawn)
                break
            if number:
                self._change(Activity.counted, "repairs")
            if reply.completion is None:
                # The client has already retried whatever was worth it.
                self._change(Activity.failed, reply.failure or "no reply", reply, time.time())
                return None, [*attempts, Attempt(reply)]
            read = self._reader.read(reply.completion.text, turn, reply.completion.truncated)
            if not isinstance(read, Refusal):
                plan = {"actions": [action.to_dict() for action in read.actions]}
                self._change(Activity.succeeded, reply, plan, time.time())
                return read, [*attempts, Attempt(reply)]
            last = number == self._options.repairs
            self._change(Activity.counted, "invalid")
            self._change(
                Activity.failed, f"unusable reply: {read.reason}", reply, time.time(), (), last
            )
            attempts.append(Attempt(reply, read))
            prompt = repair_prompt(prompt, reply.completion.text, read)
            # Not the clock: time spent queueing for a sweep's limit on requests is not the turn's.
            left = round(left - reply.seconds, 2)
        return None, attempts

    def _review(
        self, turn: Turn, prompt: Prompt, chosen: ChosenActions | None, attempts: Sequence[Attempt]
    ) -> None:
        if prompt.messages[:-1] != self._prefix:
            self._prefix = prompt.messages[:-1]
            self._write(PrefixRecord(game_seconds=float(self._decision), messages=self._prefix))
        self._change(Activity.counted, "turns")
        if chosen is None:
            self._change(Activity.counted, "fallbacks")
        elif self.strategy.notes and chosen.note:
            self._notes.pop(turn.actor, None)
            self._notes[turn.actor] = chosen.note
            if len(self._notes) > _MOST_NOTES:
                del self._notes[next(iter(self._notes))]
        advice = {"actions": chosen.actions} if chosen else None
        late = attempts[-1].reply.timed_out
        outcome = RequestOutcome(view=prompt.view, advice=advice, late=late, adopted=True)
        if not attempts[-1].reply.skipped:
            self._change(Activity.reviewed, outcome)

    def _change(self, transition: Callable[..., Activity], *arguments: object) -> None:
        before, self._activity = self._activity, transition(self._activity, *arguments)
        is_replayed = isinstance(self._source, RecordedSource)  # It was all logged at the time.
        for level, text in () if is_replayed else self._activity.news(before):
            getattr(log, level)("%s: %s", self.rulebook.manual.name, text)


def _reply_to(request: Request, source: ReplySource) -> Reply | None:
    """A turn waits, so its source delivers before it returns."""
    delivered: list[Reply | None] = []
    source.send(request, lambda reply, _: delivered.append(reply))
    return delivered[0] if delivered else None
