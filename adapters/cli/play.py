"""`warcoach play`"""

import sys
from contextlib import ExitStack, closing, redirect_stdout
from pathlib import Path
from typing import Annotated

import attrs
import typer

from ...application.match.agents import Counsel
from ...application.match.run import MatchResult, MatchRun
from ...domain.errors import SetupError
from ...domain.frozen import JsonObject
from ...domain.game import Setup
from ...domain.policy.strategy import StrategySpec
from ...ports.game import Match
from ...ports.turns import TurnMatch
from ..llm import is_model
from ..settings import Settings
from ..storage.live_publisher import Publication
from ..storage.replay_file import JsonlSink
from ..wiring import open_game, open_llm
from .options import MatchOptions
from .output import clock, emit, say, warn
from .timeline import Timeline, summary

_ADD_A_MODEL = "To add one: --llm chat --base-url http://127.0.0.1:1234/v1 --model NAME"
_NOT_MODELS = {
    "off": "the rules play alone",
    "heuristic": "advice comes from the built-in heuristic, a set of offline rules",
    "fake": "replies come from the fake client, which draws them at random",
}


def play(
    match: MatchOptions,
    settings: Settings,
    side: Annotated[int, typer.Option(help="Your start position or seat: 0 or 1.")] = 0,
    realtime: Annotated[
        bool, typer.Option("--realtime", help="Keep to the clock, and ask in the background.")
    ] = False,
    speed: Annotated[
        float | None, typer.Option(help="Like --realtime, but this many times as fast.")
    ] = None,
) -> None:
    """Play one match, and save its replay.

    Example: warcoach play --race orc --llm chat --base-url http://127.0.0.1:1234/v1 --model qwen3
    """
    if speed is not None and not speed >= 0.01:
        raise SetupError(f"--speed must be 0.01 or more, not {speed:g}.")
    speed = speed or (1.0 if realtime else None)
    game = open_game(match.game)
    if settings.llm_name == "heuristic" and not game.info.has_heuristic:
        settings = attrs.evolve(settings, llm="off")
    model_options = match.model_options(settings)
    # A user's bot may print, and with --json standard output holds only JSON.
    with redirect_stdout(sys.stderr if settings.json else sys.stdout), ExitStack() as opened:
        setup = game.resolve(match.setup(side))
        if llm := open_llm(settings):
            opened.enter_context(closing(llm))
        file = opened.enter_context(
            JsonlSink.in_folder(settings.out_folder, f"{setup.game}-seed{setup.seed}")
        )
        counsel = Counsel(model_options=model_options, llm=llm, live=speed is not None)
        timeline = None if settings.json else Timeline()
        sink = _Watched(file, timeline)
        run = opened.enter_context(MatchRun(game, setup, counsel, sink))
        takes_advice = run.agent.status().state != "off"
        in_effect = settings if takes_advice else attrs.evolve(settings, llm="off")
        _introduce(setup, in_effect)
        opened.enter_context(_publish(run, setup, in_effect))
        if llm and not takes_advice and settings.llm:
            warn("this bot takes no advice, so --llm is unused.")
        if warning := _unused(
            model_options.strategy, run.match, asks_a_model=is_model(settings.llm_name)
        ):
            warn(warning)
        result = run.finish(
            speed, timeline.draw if timeline and isinstance(run.match, TurnMatch) else None
        )
        if timeline:
            timeline.draw(run.match)
    if settings.json:
        emit({**result.to_dict(), "replay": str(file.path), "llm": settings.llm_name})
    else:
        _conclude(result, file.path, settings)


@attrs.frozen
class _Watched:
    file: JsonlSink
    timeline: Timeline | None

    def write(self, record: JsonObject) -> None:
        try:
            self.file.write(record)
        finally:
            if self.timeline:
                self.timeline.show(record)

    def close(self) -> None:
        self.file.close()


def _publish(run: MatchRun, setup: Setup, settings: Settings) -> Publication:
    real = is_model(settings.llm_name)
    return Publication(
        run.agent,
        name=f"play {setup.game}, seed {setup.seed}",
        advisor=(real and settings.model) or settings.llm_name,
        is_model=real,
    )


def _unused(strategy: StrategySpec, match: Match, *, asks_a_model: bool) -> str | None:
    has_levers = any(strategy.levers())
    if has_levers and not isinstance(match, TurnMatch):
        return "this game takes a strategy's text, and none of its levers."
    if strategy.text.strip() and not (has_levers or asks_a_model):
        return "only a model reads the text of a strategy, so --strategy is unused."
    return None


def _introduce(setup: Setup, settings: Settings) -> None:
    details = {"map": setup.map, "opponent": setup.opponent, "seed": setup.seed, **setup.options}
    shown = (f"{name} {value}" for name, value in details.items() if type(value) in (str, int))
    say(f"{setup.game}: {', '.join(shown)}", "bold")
    name = settings.llm_name
    if is_model(name):
        say(f"Model: {settings.model or 'the default of the server'}, through {name}.\n")
        return
    say(f"No model is in use: {_NOT_MODELS[name]}.", "yellow")
    say(_ADD_A_MODEL)
    if name == "heuristic" and settings.base_url:
        say("The heuristic does not use --base-url.", "yellow")


def _conclude(result: MatchResult, replay: Path, settings: Settings) -> None:
    outcome = result.outcome
    ending = "" if outcome.ended_by == "victory" else ", at the time limit,"
    say()
    say(f"Result: {outcome.result}{ending} after {clock(result.game_seconds)}.", "bold")
    for line in summary(result.status, is_model=is_model(settings.llm_name)):
        say(line)
    if not is_model(settings.llm_name):
        say(f"No model was used. {_ADD_A_MODEL}", "yellow")
    say(f"Replay: {replay}")
