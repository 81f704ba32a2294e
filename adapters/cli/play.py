"""`warcoach play`, which tells the match as it happens, from its records."""

import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack

from rich.text import Text

from ...application.advisor import Advisor
from ...application.match.run import MatchResult, MatchRun
from ...application.watcher import Watcher
from ...domain.advisor.contract import Contract
from ...domain.advisor.playbook import NO_LESSONS, Rule
from ...domain.frozen import JsonObject
from ...domain.game import Setup
from ...domain.llm.status import Status
from ...domain.observation import Observation
from ...domain.policy.strategy import StrategySpec
from ...domain.replay.decisions import AdviceNews
from ...domain.replay.records import (
    AskRecord,
    EventRecord,
    ForbiddenRecord,
    Header,
    NoticeRecord,
    PlaybookRecord,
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
from ..library import play as library
from ..library.match_options import strategy_from
from ..llm import is_model
from ..settings import Model
from ..storage.live import Publication
from ..wiring import describe_llm
from .options import call
from .output import emit, plain, say, stdout, warn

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
_ADD_A_MODEL = "To add one: --llm chat --base-url http://127.0.0.1:1234/v1 --model NAME"
_NOT_MODELS = {
    "off": "the rules play alone",
    "heuristic": "advice comes from the heuristic, which plays the contract's playbook",
    "fake": "replies come from the fake client, which draws them at random",
}


class Timeline:
    """Prints what is new: a field of advice, a failure or a veto that only repeats is left out."""

    def __init__(self) -> None:
        self._news = AdviceNews(None)
        self._latest: dict[str, object] = {}
        self._vetoed: set[str] = set()
        self._is_playbook, self._held, self._begun = False, list[Rule](), list[str]()

    def show(self, record: Header | Record) -> None:
        if isinstance(record, Header):
            self._news.contract = Contract.from_stored(record.contract) if record.contract else None
            self._is_playbook = bool(record.options and record.options.llm == "heuristic")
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
            case AskRecord(observation=Observation() as seen) if self._news.contract:
                held = [rule for rule in self._news.contract.lessons if rule.holds(seen)]
                begun = (rule for rule in held if rule not in self._held)
                self._begun = [
                    rule.about or f"When {rule.when}" for rule in begun if rule.about or rule.when
                ]
                self._held = held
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
            case PlaybookRecord() if is_news:
                yield "playbook", f" {self._news.changes or 'no advice'}"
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
        if is_news:
            yield from self._plan(record.plan or {})
        for correction in record.corrections[:_MOST_CORRECTIONS]:
            yield "dropped" if correction.dropped else "clamped", str(correction)
        if (more := len(record.corrections) - _MOST_CORRECTIONS) > 0:
            yield "", f"and {more} more corrections"

    def _plan(self, plan: JsonObject) -> Iterator[tuple[str, str]]:
        before, advice = self._news.before, self._news.advice
        if advice:
            yield "advice", self._news.changes
            remarks = [text for name, text in plan.items() if name not in advice]
            said = self._begun if self._is_playbook else remarks
            yield from (("", f'"{text}"') for text in said if text)
        elif before.keys() - self._vetoed:
            yield "advice", self._news.withdrawn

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
        yield f"At the end, {status.trouble}: {status.last_failure}"
    for flag, message in status.flags.items():
        yield f"Advice is {flag.replace('_', ' ')}: {message}."


def _tally(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {count}" for name, count in counts.items()) or "nothing"


def play(given: library.PlayOptions, as_json: bool) -> None:
    """Play one match, and save its replay.

    Example: warcoach play --race orc --llm chat --base-url http://127.0.0.1:1234/v1 --model qwen3
    """
    with ExitStack() as opened:
        screen = _Screen(given, None if as_json else Timeline(), opened)
        result = call(
            library.play,
            given.overridden({"out": given.out_folder}),
            watcher=screen,
        )
    if result.status.state == "off" and given.llm_name == "heuristic":
        given = given.overridden({"llm": "off"})
    if as_json:
        emit({**result.to_dict(), "llm": given.llm_name})
    else:
        _conclude(result, given)


class _Screen(Watcher):
    """Shows a match in the terminal, and in the console for as long as *opened* is."""

    def __init__(
        self, settings: library.PlayOptions, timeline: Timeline | None, opened: ExitStack
    ) -> None:
        self._settings, self._timeline, self._opened = settings, timeline, opened
        self._turns: TurnMatch | None = None

    def match_began(self, run: MatchRun, setup: Setup) -> None:
        settings, strategy = self._settings, strategy_from(self._settings.strategy)
        takes_advice = run.status().state != "off"
        in_effect = settings if takes_advice else settings.overridden({"llm": "off"})
        _introduce(setup, in_effect, takes_advice or settings.llm_name in ("off", "heuristic"))
        llm = describe_llm(in_effect)
        real, advisor, subject = llm.is_model, llm.name, run.agent.subject
        publication = Publication(subject, f"play {setup.game}, seed {setup.seed}", llm)
        _close_when_told_to_stop(self._opened.enter_context(publication), self._opened)
        if settings.llm_name not in ("off", "heuristic") and not takes_advice:
            warn("this bot takes no advice, so the model is unused. See warcoach.Coached.")
        elif isinstance(subject, Advisor) and not subject.contract.lessons:
            if real:
                say(NO_LESSONS, "yellow")
            elif advisor == "heuristic":
                say("This contract has no playbook, and stays silent. `warcoach learn` writes one.")
        if strategy.text.strip() and not (any(strategy.levers()) or real):
            warn("only a model reads the text of a strategy, so --strategy is unused.")
        self._turns = run.match if isinstance(run.match, TurnMatch) else None

    def recorded(self, record: Header | Record) -> None:
        if self._timeline:
            self._timeline.show(record)

    def stepping(self) -> None:
        if self._timeline and self._turns:
            self._timeline.draw(self._turns)


def _close_when_told_to_stop(publication: Publication, opened: ExitStack) -> None:
    """`kill`, or closing the terminal, is no crash. The process still ends of the signal."""

    def stop(number: int, frame: object) -> None:
        publication.close()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    if threading.current_thread() is not threading.main_thread():
        return
    for name in ("SIGTERM", "SIGHUP", "SIGBREAK"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, stop)
            opened.callback(signal.signal, number, signal.SIG_DFL)


def _introduce(setup: Setup, settings: Model, could_add: bool) -> None:
    details = {"map": setup.map, "opponent": setup.opponent, "seed": setup.seed, **setup.options}
    shown = (f"{name} {value}" for name, value in details.items() if type(value) in (str, int))
    say(f"{setup.game}: {', '.join(shown)}", "bold")
    name = settings.llm_name
    if is_model(name):
        model = describe_llm(settings).model or "the default of the server"
        say(f"Model: {model}, through {name}.\n")
        return
    say(f"No model is in use: {_NOT_MODELS[name]}.", "yellow")
    if could_add:
        say(_ADD_A_MODEL)
    if name == "heuristic" and settings.base_url:
        say("The heuristic does not use --base-url.", "yellow")


def _conclude(result: MatchResult, settings: Model) -> None:
    outcome = result.outcome
    ending = "" if outcome.ended_by == "victory" else ", at the time limit,"
    say()
    say(f"Result: {outcome.result}{ending} after {clock(result.game_seconds)}.", "bold")
    for line in summary(result.status, is_model=is_model(settings.llm_name)):
        say(line)
    if not is_model(settings.llm_name):
        say(f"No model was used. {_ADD_A_MODEL}", "yellow")
    say(f"Replay: {result.replay}")
