"""A match told as it happens, from its records."""

from collections.abc import Iterator, Mapping

from rich.text import Text

from ...domain.advisor.contract import Contract
from ...domain.advisor.fields import Notes, Ranking
from ...domain.advisor.plan import advice_words
from ...domain.frozen import Json, JsonObject
from ...domain.llm.status import Status
from ...domain.policy.strategy import StrategySpec
from ...domain.replay.decisions import AdviceNews
from ...domain.replay.records import (
    EventRecord,
    ForbiddenRecord,
    Header,
    NoticeRecord,
    Record,
    ReplyRecord,
    SkippedRecord,
    StaleRecord,
    TurnRecord,
    VerdictRecord,
)
from ...domain.text import clock
from ...ports.game import scene_of
from ...ports.turns import TurnMatch
from .output import plain, say, stdout

_MOST_CORRECTIONS = 8
_STYLES = {
    "advice": "cyan",
    "clamped": "yellow",
    "dropped": "yellow",
    "pending": "dim",
    "veto": "magenta",
    "failed": "red",
    "invalid": "yellow",
    "default": "red",
    "bot": "red",
}


class Timeline:
    """Prints what is new: a field of advice, a failure or a veto that only repeats is left out."""

    def __init__(self) -> None:
        self._news = AdviceNews(None)
        self._latest: dict[str, object] = {}
        self._vetoed: set[str] = set()

    def show(self, record: Header | Record) -> None:
        if isinstance(record, Header):
            self._news.contract = Contract.from_stored(record.contract) if record.contract else None
            return
        for label, text in self._lines(record):
            when = clock(record.game_seconds) if label else ""
            line = Text(f"{when:>6}  ", "dim") + Text(f"{label:<8}", _STYLES.get(label, ""))
            stdout.print(Text.assemble(line, plain(text, "" if label else "italic")))

    def draw(self, match: TurnMatch) -> None:
        """Show the board once a round, and at the end."""
        due = match.outcome or (match.awaits_actions and self._is_new("round", _round(match)))
        if due and (text := scene_of(match).text):
            say(f"\n{text}\n")

    def _lines(self, record: Record) -> Iterator[tuple[str, str]]:
        is_news = self._news.is_news(record)
        match record:
            case ReplyRecord():
                yield from self._reply(record, is_news)
            case VerdictRecord(field=field, adopted=True, reason=reason):
                self._vetoed.discard(field)
                if record.under_way and is_news:
                    yield "pending", f"{field}: waits for {reason}"
            case VerdictRecord(field=field, reason=reason):
                self._vetoed.add(field)
                if is_news:
                    yield "veto", f"{field}: {reason}"
            case ForbiddenRecord():
                yield "dropped", record.text
            case StaleRecord():
                self._latest = {}
                yield "failed", "the last plan is too old, so the rules play alone"
            case SkippedRecord(reason=reason) if self._is_new("reply", reason):
                yield "failed", reason
            case TurnRecord():
                yield from self._turn(record)
            case EventRecord(text=text):
                yield "game", text
            case NoticeRecord(text=text):
                yield "bot", text

    def _reply(self, record: ReplyRecord, is_news: bool) -> Iterator[tuple[str, str]]:
        failure = record.reply and record.reply.failure
        if self._is_new("reply", failure) and failure:
            yield "failed", failure
        if is_news and self._news.contract:
            yield from self._plan(self._news.contract, record.plan or {})
        for correction in record.corrections[:_MOST_CORRECTIONS]:
            yield "dropped" if correction.dropped else "clamped", str(correction)
        if (more := len(record.corrections) - _MOST_CORRECTIONS) > 0:
            yield "", f"and {more} more corrections"

    def _plan(self, contract: Contract, plan: JsonObject) -> Iterator[tuple[str, str]]:
        before, advice = self._news.before, self._news.advice
        changed = [name for name, value in advice.items() if before.get(name) != value]
        told = [_explained(contract, name, plan[name]) for name in changed]
        told += [f"{name} back to the rules" for name in before if name not in advice]
        if advice and told:
            yield "advice", " | ".join(told)
            remarks = (text for name, text in plan.items() if name not in advice)
            yield from (("", f'"{text}"') for text in remarks if text)
        elif not advice and before.keys() - self._vetoed:
            yield "advice", "none, so the rules decide again"

    def _turn(self, record: TurnRecord) -> Iterator[tuple[str, str]]:
        for attempt in record.attempts:
            failure = attempt.reply.failure
            if attempt.refusal:
                yield "invalid", attempt.refusal.reason
            elif self._is_new("reply", failure) and failure:
                yield "failed", failure
        if record.source == "fallback":
            yield "default", f"the game's default policy moves for {record.actor}"

    def _is_new(self, topic: str, value: object) -> bool:
        new = self._latest.get(topic) != value
        self._latest[topic] = value
        return new


def _explained(contract: Contract, name: str, value: Json) -> str:
    """A field's advice, with what each code in a list stands for."""
    field = contract.fields[name]
    if isinstance(field, Notes) and field.vetoes:
        field = contract.fields[field.vetoes]
    if isinstance(field, Ranking) and isinstance(value, list):
        return f"{name} {field.listing(value)}"
    return f"{name} {advice_words(value)}"


def _round(match: TurnMatch) -> int | str:
    return match.rulebook.turn(match.observe(), StrategySpec()).round


def summary(status: Status, *, is_model: bool) -> Iterator[str]:
    """The status at the end of a match, in a few lines."""
    if status.state == "off":
        return
    silent = f" ({status.silent} silent)" * bool(status.silent)
    yield (
        f"Requests: {status.asked} asked, {status.ok} usable{silent}, {status.failed} failed "
        f"({status.timeouts} timed out), {status.cached} from the cache."
    )
    if status.counters:
        yield f"Policy: {_tally(status.counters)}."
    else:
        yield f"Corrections: {status.clamped} clamped, {status.dropped} dropped."
        yield f"Adopted: {_tally(status.adopted)}. Vetoed: {_tally(status.vetoed)}."
    for rule in status.rules if status.observations else ():
        if not rule["held"]:
            when = " ".join(rule["when"].split())
            yield f"Never held in {status.observations} observations: {rule['where']}: {when}"
    if is_model and status.latency.count:
        cost = "unknown" if status.cost is None else f"{status.cost:.4f}"
        tokens = status.tokens
        used = f"{tokens.input:,} in, {tokens.output:,} out" if tokens.output else "not reported"
        yield f"Mean latency {status.latency.mean:.2f} s. Tokens: {used}. Cost: {cost}."
    if status.cached and not status.latency.count:
        yield "Every reply came from the cache, so this says nothing of the server. See --no-cache."
    if status.state == "down":
        yield f"The model is DOWN: {status.last_failure}"
    for flag, message in status.flags.items():
        yield f"Advice is {flag.replace('_', ' ')}: {message}."


def _tally(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {count}" for name, count in counts.items()) or "nothing"
