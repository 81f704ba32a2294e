"""Play a recorded match up to one decision, and on from there another way."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal

import attrs

from ...domain.errors import ProviderError, ProviderTimeout, SetupError
from ...domain.frozen import Json, JsonObject, digest
from ...domain.game import GameInfo, Outcome, Setup
from ...domain.model.exchange import Completion, Prompt, Reply
from ...domain.study.forks import Decision, ForkSource
from ...ports.game import GameFacade, Match
from ...ports.llm import LLMClient
from ...ports.runner import WorkerContext
from ..consult import request_reply
from ..match.agents import Counsel
from ..match.run import MatchRun
from ..sources import Courier, Deliver, RecordedCourier
from .games import MemorySink, OutOfBudget, UsageCounter

# The names of a fork's advisors: the one asked at the decision, and the one that plays on.
ASKED, THEN = "asked", "then"

_NONE = Reply(failure="no reply in this fork")


@attrs.frozen
class Change:
    """What happens at the decision: the same, *replies* in its place, or a question to ASKED.

    With no replies, no new plan arrives, or the rules take the turn.
    """

    kind: Literal["keep", "replace", "ask"] = "replace"
    replies: Sequence[Reply] = ()


@attrs.frozen(kw_only=True)
class BranchResult:
    """*record* is the replay's record of the decision, and *replies* are those that it had."""

    outcome: Outcome
    state_hash: str
    record: JsonObject
    vetoes: Sequence[str]
    replies: Sequence[Reply]
    replay: bytes


@attrs.frozen(kw_only=True)
class Branch:
    """A task. With *seed* None, chance goes on as recorded, and the ending has a replay.

    After the decision, a recorded reply is used only where the model would see just what it saw
    then. Elsewhere THEN answers, if *plays_on*.
    """

    script: ForkSource
    number: int
    change: Change
    seed: int | None = None
    plays_on: bool = True
    runs_bots: bool = False

    def __call__(self, context: WorkerContext) -> BranchResult:
        script, transcript = self.script, MemorySink()
        game = context.game(script.setup.game)
        voice = _Voice(self, context, transcript, lambda seed: run.match.reseed(seed))
        counsel = Counsel(
            model_options=script.model_options, llm=voice, courier=_VoiceCourier(voice)
        )
        seated = game if self.runs_bots else _WithoutBots(game)
        try:
            with MatchRun(seated, game.resolve(script.setup), counsel, transcript) as run:
                result = run.finish()
        except OutOfBudget as stop:
            raise SetupError(f"{stop}.") from None
        record, *verdicts = _records_of(self.number, transcript.records) or [{}]
        return BranchResult(
            outcome=result.outcome,
            state_hash=result.state_hash,
            record=record,
            vetoes=[f"{v['field']}: {v['reason']}" for v in verdicts if not v["adopted"]],
            replies=voice.given,
            replay=transcript.to_bytes() if self.seed is None else b"",
        )


def _records_of(number: int, records: Sequence[JsonObject]) -> list[JsonObject]:
    """A decision's own record, then the rules' verdicts on it."""
    found, current = [], 0
    for record in records:
        if record["t"] in ("reply", "turn"):
            current = record["decision"]
        if current == number and record["t"] in ("reply", "turn", "verdict"):
            found.append(record)
    return found


class _Voice:
    """Decides who answers each request. A turn-based seat sees it as a client."""

    def __init__(
        self,
        branch: Branch,
        context: WorkerContext,
        transcript: MemorySink,
        reseed: Callable[[int], None],
    ) -> None:
        self.given: list[Reply] = []
        self.model_options = branch.script.model_options
        self._branch = branch
        self._context = context
        self._transcript = transcript
        self._reseed = reseed
        self._number = 0
        self._source: list[Reply] | LLMClient = []

    def begin(self, number: int, prompt: Prompt) -> Decision | None:
        """Turn to a decision. Returns the recorded one, if this is the same moment."""
        branch, self._number = self._branch, number
        recorded = branch.script.decisions.get(number)
        if recorded and number > branch.number and recorded.view_digest != digest(prompt.view):
            recorded = None
        if number == branch.number and branch.seed is not None:
            self._reseed(branch.seed)
        if number == branch.number and branch.change.kind != "keep":
            asks = branch.change.kind == "ask"
            self._source = self._client(ASKED) if asks else list(branch.change.replies)
        elif recorded:
            self._source = list(recorded.replies)
        else:
            self._source = self._client(THEN) if branch.plays_on else []
        return recorded

    def reply(self, prompt: Prompt, timeout: float) -> Reply:
        if isinstance(self._source, list):
            reply = self._source.pop(0) if self._source else _NONE
        else:
            seed = self._branch.seed
            sample = prompt.sample if seed is None else f"fork/{seed}"
            reply = request_reply(self._source, attrs.evolve(prompt, sample=sample), timeout)
        if self._number == self._branch.number:
            self.given.append(reply)
        return reply

    def complete(self, prompt: Prompt, *, timeout: float) -> Completion:
        turns = (record for record in reversed(self._transcript.records) if record["t"] == "turn")
        number = next(turns, {"decision": 0})["decision"] + 1
        if number != self._number:
            self.begin(number, prompt)
        scripted = isinstance(self._source, list)
        reply = self.reply(prompt, timeout)
        if reply.completion is None:
            raise (ProviderTimeout if reply.timed_out else ProviderError)(reply.failure)
        # A deadline that passed is in the script already, as a failure.
        return attrs.evolve(reply.completion, seconds=0.0) if scripted else reply.completion

    def close(self) -> None:
        pass

    def _client(self, advisor: str) -> LLMClient | list[Reply]:
        client = self._context.client(advisor)
        return UsageCounter(client) if client else []


class _VoiceCourier:
    """Lands a recorded decision's reply when it landed then, even if that match was live."""

    def __init__(self, voice: _Voice) -> None:
        self._voice = voice
        self._sent = 0
        self._carrier: Courier = RecordedCourier(())

    def send(self, prompt: Prompt, now: float, deliver: Deliver) -> None:
        voice = self._voice
        self._sent += 1
        recorded = voice.begin(self._sent, prompt)
        reply = voice.reply(prompt, voice.model_options.timeout)
        on_time = recorded is not None and recorded.asked_at == now
        lands_at = recorded.landed_at if recorded and on_time else now + voice.model_options.latency
        self._carrier = RecordedCourier([(lands_at, reply)])
        self._carrier.send(prompt, now, deliver)

    def poll(self, now: float) -> float:
        return self._carrier.poll(now)

    def close(self) -> None:
        self._carrier.close()


@attrs.frozen
class _WithoutBots:
    """A replay may come from anyone, so the code that it names is not run unasked."""

    game: GameFacade

    @property
    def info(self) -> GameInfo:
        return self.game.info

    def resolve(self, setup: Setup) -> Setup:
        return self.game.resolve(setup)

    def start(self, setup: Setup, inputs: Mapping[int, Json] | None = None) -> Match:
        return self.game.start(setup, {})
