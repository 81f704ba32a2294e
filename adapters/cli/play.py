"""`warcoach play`"""

import signal
import threading
from contextlib import ExitStack

from ...application.advisor import Advisor
from ...application.match.run import MatchResult, MatchRun
from ...application.watcher import Watcher
from ...domain.game import Setup
from ...domain.replay.records import Header, Record
from ...domain.text import clock
from ...ports.turns import TurnMatch
from ..library import play as library
from ..library.match_options import strategy_from
from ..llm import is_model
from ..settings import Model
from ..storage.live_publisher import Publication
from ..wiring import describe_llm
from .options import call
from .output import emit, say, warn
from .timeline import Timeline, summary

_ADD_A_MODEL = "To add one: --llm chat --base-url http://127.0.0.1:1234/v1 --model NAME"
_NOT_MODELS = {
    "off": "the rules play alone",
    "heuristic": "advice comes from the heuristic, which plays the contract's playbook",
    "fake": "replies come from the fake client, which draws them at random",
}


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
        real, advisor = llm.is_model, llm.name
        name = f"play {setup.game}, seed {setup.seed}"
        subject = run.agent.subject
        publication = Publication(subject, name=name, advisor=advisor, is_model=real)
        _close_when_told_to_stop(self._opened.enter_context(publication), self._opened)
        if settings.llm_name not in ("off", "heuristic") and not takes_advice:
            warn("this bot takes no advice, so the model is unused. See warcoach.Coached.")
        elif (
            advisor == "heuristic" and isinstance(subject, Advisor) and not subject.contract.lessons
        ):
            say("This contract has no playbook, so it stays silent. `warcoach learn` writes one.")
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
