"""How a model is doing, as a value that each request moves on."""

from collections.abc import Iterable, Mapping
from typing import Literal

import attrs

from ..advisor.plan import Correction, Verdict
from ..frozen import Json, JsonObject
from .exchange import Reply


@attrs.frozen
class Latency:
    """Wall seconds of the replies that came from a server, not from the cache."""

    count: int = 0
    last: float | None = None
    mean: float | None = None
    max: float | None = None

    def add(self, seconds: float) -> "Latency":
        mean = ((self.mean or 0.0) * self.count + seconds) / (self.count + 1)
        return Latency(self.count + 1, seconds, mean, max(self.max or 0.0, seconds))


@attrs.frozen
class Tokens:
    """As servers reported them. *unreported* counts the replies that came with no figures."""

    input: int = 0
    output: int = 0
    unreported: int = 0


@attrs.frozen
class BotErrors:
    """A bot's own exceptions: the *last*, *at* a Unix time, and why it has *stopped* if it has."""

    count: int = 0
    last: str = ""
    at: float = 0.0
    stopped: str = ""


@attrs.frozen(kw_only=True)
class Status:
    """How a model is doing, as `Advisor.status` and `Policy.status` give it.

    The advisor's guide explains each attribute. *failed* includes *timeouts*, unusable replies and
    requests that were *skipped* after repeated failures. *ok* includes *silent* and *cached*
    replies. A cached reply says nothing of the server, so it moves neither *state* nor
    *last_success*. That, *last_failure_at* and *next_try* are Unix times. *cost* is None unless
    every reply had a price.
    """

    state: Literal["off", "waiting", "ok", "down"] = "off"
    in_flight: bool = False
    budget_spent: bool = False
    recent: tuple[bool, ...] = ()
    asked: int = 0
    ok: int = 0
    silent: int = 0
    failed: int = 0
    timeouts: int = 0
    skipped: int = 0
    cached: int = 0
    clamped: int = 0
    dropped: int = 0
    corrections: Mapping[str, Mapping[str, int]] = attrs.field(factory=dict)
    adopted: Mapping[str, int] = attrs.field(factory=dict)
    vetoed: Mapping[str, int] = attrs.field(factory=dict)
    observations: int = 0
    rules: tuple[JsonObject, ...] = ()
    last_success: float | None = None
    last_failure: str | None = None
    last_failure_at: float | None = None
    next_try: float | None = None
    last_input: str | None = None
    last_reply: str | None = None
    last_corrections: tuple[JsonObject, ...] = ()
    last_veto: str | None = None
    plan: Json = None
    plan_age: float | None = None
    playbook_plan: Json = None
    latency: Latency = Latency()
    tokens: Tokens = Tokens()
    cost: float | None = None
    flags: Mapping[str, str] = attrs.field(factory=dict)
    counters: Mapping[str, int] = attrs.field(factory=dict)

    @property
    def trouble(self) -> str:
        """What a *state* of "down" comes from, in a few words."""
        if self.budget_spent:
            return "the budget is spent"
        if not self.last_input:
            return "there is no advice"
        return "the model is down" if self.last_reply is None else "the reply was of no use"

    def to_dict(self) -> dict[str, Json]:
        """Plain JSON values, with each of *counters* as a key of its own."""
        plain = attrs.asdict(self)
        lists = {key: list(plain[key]) for key in ("recent", "rules", "last_corrections")}
        return {**plain.pop("counters"), **plain, **lists}

    def with_reply(self, reply: Reply) -> "Status":
        completion = reply.completion
        if completion is None:
            timeouts, skipped = self.timeouts + reply.timed_out, self.skipped + reply.skipped
            return attrs.evolve(self, timeouts=timeouts, skipped=skipped, last_reply=None)
        if completion.cached:
            return attrs.evolve(self, cached=self.cached + 1, last_reply=completion.text)
        spent = self.cost if self.latency.count else 0.0
        return attrs.evolve(
            self,
            last_reply=completion.text,
            latency=self.latency.add(reply.seconds),
            tokens=Tokens(
                self.tokens.input + (completion.input_tokens or 0),
                self.tokens.output + (completion.output_tokens or 0),
                self.tokens.unreported + (completion.output_tokens is None),
            ),
            cost=None if spent is None or completion.cost is None else spent + completion.cost,
        )

    def with_corrections(self, corrections: Iterable[Correction]) -> "Status":
        made = tuple(corrections)
        counts = dict(self.corrections)
        for correction in made:
            counts[correction.field] = bump(counts.get(correction.field, {}), correction.kind.value)
        dropped = sum(correction.dropped for correction in made)
        return attrs.evolve(
            self,
            clamped=self.clamped + len(made) - dropped,
            dropped=self.dropped + dropped,
            corrections=counts,
            last_corrections=tuple(correction.to_dict() for correction in made),
        )

    def with_verdict(self, verdict: Verdict) -> "Status":
        if verdict.adopted:
            return attrs.evolve(self, adopted=bump(self.adopted, verdict.field))
        return attrs.evolve(
            self,
            vetoed=bump(self.vetoed, verdict.field),
            last_veto=f"{verdict.field}: {verdict.reason}",
        )


def bump(counts: Mapping[str, int], name: str) -> Mapping[str, int]:
    return {**counts, name: counts.get(name, 0) + 1}
