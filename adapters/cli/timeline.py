"""A match told as it happens, from its records."""

from collections.abc import Iterator, Mapping

from rich.text import Text

from ...domain.advisor.plan import Correction, Fault
from ...domain.frozen import Json, JsonObject
from ...domain.model.status import Status
from ...domain.policy.strategy import StrategySpec
from ...ports.game import Match
from ...ports.turns import TurnMatch
from .output import clock, plain, say, stdout

_MOST_CORRECTIONS = 8
_STYLES = {
    "advice": "cyan",
    "clamped": "yellow",
    "dropped": "yellow",
    "veto": "magenta",
    "failed": "red",
    "invalid": "yellow",
    "default": "red",
    "bot": "red",
}


class Timeline:
    """Prints what is new: advice, a failure or a veto that only repeats is left out."""

    def __init__(self) -> None:
        self._text_fields: list[str] = []
        self._latest: dict[str, object] = {}

    def show(self, record: JsonObject) -> None:
        for label, text in self._lines(record):
            when = clock(record["game_seconds"]) if label else ""
            line = Text(f"{when:>6}  ", "dim") + Text(f"{label:<8}", _STYLES.get(label, ""))
            stdout.print(Text.assemble(line, plain(text, "" if label else "italic")))

    def draw(self, match: Match) -> None:
        """Show the board of a turn-based match once a round, and at the end."""
        if not isinstance(match, TurnMatch):
            return
        if match.outcome or (match.awaits_actions and self._is_new("round", _round(match))):
            say(f"\n{match.scene().text}\n")

    def _lines(self, record: JsonObject) -> Iterator[tuple[str, str]]:
        match record["t"]:
            case "header":
                fields = (record.get("contract") or {}).get("fields", {})
                self._text_fields = [name for name in fields if fields[name]["kind"] == "text"]
            case "reply":
                yield from self._reply(record)
            case "verdict":
                if (
                    self._is_new(f"verdict {record['field']}", record["reason"])
                    and not record["adopted"]
                ):
                    yield "veto", f"{record['field']}: {record['reason']}"
            case "stale":
                self._latest.clear()
                yield "failed", "the last plan is too old, so the rules play alone"
            case "skipped" if self._is_new("reply", record["reason"]):
                yield "failed", record["reason"]
            case "turn":
                yield from self._turn(record)
            case "event":
                yield "game", record["text"]
            case "notice":
                yield "bot", record["text"]

    def _reply(self, record: JsonObject) -> Iterator[tuple[str, str]]:
        plan, failure = record["plan"] or {}, record["reply"]["failure"]
        advice = {name: value for name, value in plan.items() if name not in self._text_fields}
        if self._is_new("reply", failure or advice):
            if plan:
                said = (f"{name} {_words(value)}" for name, value in advice.items() if value != [])
                yield "advice", " | ".join(said)
                yield from (("", f'"{plan[name]}"') for name in self._text_fields if plan.get(name))
            elif failure:
                yield "failed", failure
        corrections = record["corrections"]
        for made in corrections[:_MOST_CORRECTIONS]:
            correction = Correction(made["field"], Fault(made["kind"]), made["reason"])
            yield "dropped" if correction.dropped else "clamped", str(correction)
        if len(corrections) > _MOST_CORRECTIONS:
            yield "", f"and {len(corrections) - _MOST_CORRECTIONS} more corrections"

    def _turn(self, record: JsonObject) -> Iterator[tuple[str, str]]:
        for attempt in record["attempts"]:
            failure = attempt["reply"]["failure"]
            if attempt["refusal"]:
                yield "invalid", attempt["refusal"]["reason"]
            elif self._is_new("reply", failure) and failure:
                yield "failed", failure
        if record["source"] == "fallback":
            yield "default", f"the game's default policy moves for {record['actor']}"

    def _is_new(self, topic: str, value: object) -> bool:
        new = self._latest.get(topic) != value
        self._latest[topic] = value
        return new


def _round(match: TurnMatch) -> int:
    return match.rulebook.turn(match.observe(), StrategySpec()).round


def _words(value: Json) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{share} {part}" for part, share in value.items())
    return ", ".join(value) if isinstance(value, list) else str(value)


def summary(status: Status, *, is_model: bool) -> Iterator[str]:
    """The status at the end of a match, in a few lines."""
    if status.state == "off":
        return
    yield (
        f"Requests: {status.asked} asked, {status.ok} usable, {status.failed} failed "
        f"({status.timeouts} timed out), {status.cached} from the cache."
    )
    if status.counters:
        yield f"Policy: {_tally(status.counters)}."
    else:
        yield f"Corrections: {status.clamped} clamped, {status.dropped} dropped."
        yield f"Adopted: {_tally(status.adopted)}. Vetoed: {_tally(status.vetoed)}."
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
