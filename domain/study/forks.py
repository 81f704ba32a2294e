"""A recorded match as a list of decisions, and what changing one of them was worth."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import attrs

from ..errors import SetupError
from ..frozen import Json, digest
from ..game import Outcome, Setup
from ..model.exchange import Reply
from ..model.options import ModelOptions
from ..policy.decision import Attempt
from ..replay.recording import Recording
from ..structuring import structure
from .records import SCORES
from .statistics import ALPHA, Interval, fixed_interval, mean


@attrs.frozen(kw_only=True)
class Decision:
    """*choice* is the plan or the actions that came of it, or None if the replies gave no plan."""

    number: int
    asked_at: float
    landed_at: float
    view_digest: str
    replies: Sequence[Reply]
    choice: Json


@attrs.frozen(kw_only=True)
class ForkSource:
    """All that a fork needs of a replay."""

    setup: Setup
    model_options: ModelOptions
    decisions: Mapping[int, Decision]
    final_hash: str
    result: str

    @classmethod
    def of(cls, recording: Recording) -> "ForkSource":
        if not (ends := recording.of_type("end")) or recording.damage:
            why = recording.damage or "it stops before the end of the match"
            raise SetupError(f"{recording.source}: only a whole match can be forked, and {why}.")
        try:
            decisions = {d.number: d for d in (*_advice(recording), *_turns(recording))}
        except (KeyError, TypeError) as error:
            raise SetupError(f"{recording.source}: a decision is damaged: {error}.") from None
        return cls(
            setup=recording.setup,
            model_options=recording.model_options,
            decisions=decisions,
            final_hash=str(ends[0].get("state_hash")),
            result=str(ends[0].get("result")),
        )


def _advice(recording: Recording) -> Iterator[Decision]:
    asks = {record["decision"]: record for record in recording.of_type("ask")}
    for record in recording.of_type("reply"):
        ask = asks[record["decision"]]
        yield Decision(
            number=record["decision"],
            asked_at=ask["game_seconds"],
            landed_at=record["game_seconds"],
            view_digest=digest(ask["view"]),
            replies=[recording.reply_in(record)],
            choice=record["plan"],
        )


def _turns(recording: Recording) -> Iterator[Decision]:
    for record in recording.of_type("turn"):
        if record["source"] != "forced":
            attempts = structure(record["attempts"], list[Attempt], recording.source)
            yield Decision(
                number=record["decision"],
                asked_at=record["game_seconds"],
                landed_at=record["game_seconds"],
                view_digest=digest(record["view"]),
                replies=[attempt.reply for attempt in attempts],
                choice=record["actions"],
            )


@attrs.frozen(kw_only=True)
class ForkEffect:
    """Winning chances, in which a draw counts half. *difference* is changed less kept."""

    seeds: int
    kept: float
    changed: float
    difference: float
    interval: Interval
    lead_difference: float


def fork_effect(pairs: Sequence[tuple[Outcome, Outcome]], among: int = 1) -> ForkEffect:
    """Each pair is one seed, kept and changed. The interval allows for *among* such questions."""
    scores = [(SCORES[kept.result], SCORES[changed.result]) for kept, changed in pairs]
    gains = Counter(changed - kept for kept, changed in scores)
    low, high = fixed_interval(gains, ALPHA / among)
    leads = sum(changed.margin - kept.margin for kept, changed in pairs) / 2
    return ForkEffect(
        seeds=len(pairs),
        kept=sum(kept for kept, _ in scores) / len(pairs),
        changed=sum(changed for _, changed in scores) / len(pairs),
        difference=mean(gains),
        interval=(round(low, 6), round(high, 6)),
        lead_difference=round(leads / len(pairs), 6),
    )
